package opt

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// ShortenChains takes scalar selects off the chains by which each iteration of a loop
// waits for the last. A running minimum or maximum seldom changes, so it gets a branch,
// which the CPU predicts. A conditional sum adds in every iteration, and selects what.
// Of several integers, the one that the last iteration left is added last.
func ShortenChains(f *ir.Function) {
	if hasForeignEdges(f) {
		return
	}
	removeDead(f)
	c := chains{rare: map[*ir.Value]bool{}, uses: countUses(f)}
	var blocks []*ir.Block
	for _, l := range cfg.New(f).Loops().All {
		if len(l.Children) > 0 || len(l.Latches) != 1 {
			continue
		}
		known := len(c.rare)
		for _, phi := range l.Header.Phis() {
			if !phi.Type.IsVector() {
				c.follow(l, phi)
				c.addLast(l, phi)
			}
		}
		if len(c.rare) > known {
			blocks = append(blocks, l.Blocks...)
		}
	}
	for _, b := range blocks {
		rebuild(b, func(b *ir.Builder, values []*ir.Value) { placeSelects(b, values, nil, c.isRare, c.branch) })
	}
	c.replaced.apply(f)
	removeDead(f)
}

type chains struct {
	// rare holds the conditions that get a branch, each with the outcome that is rare.
	rare     map[*ir.Value]bool
	replaced replacements
	uses     []int32 // by ID
}

// keptBy returns the operand of a select that makes its way to phi unchanged, and its number.
func keptBy(v, phi *ir.Value) (kept *ir.Value, arm int) {
	const longest = 16
	var keeps func(v *ir.Value, depth int) bool
	budget := 4 * longest
	keeps = func(v *ir.Value, depth int) bool {
		budget--
		switch {
		case v == phi || depth == 0 || budget < 0:
			return v == phi
		case v.Op == ir.OpSelect:
			return keeps(v.Args[2], depth-1) || keeps(v.Args[1], depth-1)
		case v.Op >= ir.OpSMin && v.Op <= ir.OpUMax:
			return keeps(v.Args[1], depth-1) || keeps(v.Args[0], depth-1)
		}
		return false
	}
	if v.Op == ir.OpSelect || v.Op >= ir.OpSMin && v.Op <= ir.OpUMax {
		for arm = len(v.Args) - 1; arm >= len(v.Args)-2; arm-- {
			if keeps(v.Args[arm], longest) {
				return v.Args[arm], arm
			}
		}
	}
	return nil, 0
}

// follow goes back along the updates of a variable that l carries.
func (c *chains) follow(l *cfg.Loop, phi *ir.Value) {
	last := phi.Incoming(l.Latches[0])
	for v := last; v != phi; {
		kept, arm := keptBy(v, phi)
		switch {
		case kept == nil:
			return
		case v.Op != ir.OpSelect:
			c.asSelect(v, kept, v.Args[1-arm])
		case compares(v.Args[0], kept, v.Args[3-arm]):
			// By itself, it is one short instruction.
			if v != last || kept != phi || selectsOn(v.Block, v.Args[0]) > 1 {
				c.rare[v.Args[0]] = arm == 2
			}
		case ranks(v.Args[0], kept, v.Args[3-arm], maxBoundsDepth):
			c.rare[v.Args[0]] = arm == 2
		default:
			addAlways(v, kept, arm)
		}
		v = kept
	}
}

// addLast turns (x + a) + b into x + (a + b), where only x waits for phi and phi for the sum.
func (c *chains) addLast(l *cfg.Loop, phi *ir.Value) {
	const maxVisits = 256
	waits := map[*ir.Value]bool{phi: true}
	var visit func(v *ir.Value) bool
	visit = func(v *ir.Value) bool {
		if known, ok := waits[v]; ok || v.Op == ir.OpPhi || !l.Contains(v.Block) || len(waits) > maxVisits {
			return known
		}
		waits[v] = false
		var late []int
		for i, arg := range v.Args {
			if visit(arg) {
				late = append(late, i)
			}
		}
		if waits[v] = late != nil; v.Op != ir.OpAdd || len(late) != 1 {
			return waits[v]
		}
		sum, b := v.Args[late[0]], v.Args[1-late[0]]
		if sum.Op != ir.OpAdd || sum.Block != v.Block || c.uses[sum.ID] != 1 || waits[sum.Args[0]] == waits[sum.Args[1]] {
			return true
		}
		x, a := sum.Args[0], sum.Args[1]
		if waits[a] {
			x, a = a, x
		}
		sum.Args, sum.Flags, v.Args, v.Flags, waits[sum] = []*ir.Value{a, b}, 0, []*ir.Value{x, sum}, 0, false
		from, to := slices.Index(v.Block.Values, sum), slices.Index(v.Block.Values, v)
		copy(v.Block.Values[from:], v.Block.Values[from+1:to])
		v.Block.Values[to-1] = sum
		return true
	}
	if _, isCounter := counterOf(l, phi); phi.Type.IsInt() && !isCounter {
		visit(phi.Incoming(l.Latches[0]))
	}
}

func compares(cond, x, y *ir.Value) bool {
	return isCompare(cond) && (cond.Args[0] == x && cond.Args[1] == y || cond.Args[0] == y && cond.Args[1] == x)
}

// ranks reports whether cond holds a comparison of the best so far with its challenger,
// or of an element that the best so far is the index of.
func ranks(cond, best, challenger *ir.Value, depth int) bool {
	if isCompare(cond) {
		isElement := func(v *ir.Value) bool {
			return v.Op == ir.OpLoad && v.Args[0].Op == ir.OpGEP && v.Args[0].Args[1] == best
		}
		return compares(cond, best, challenger) || slices.ContainsFunc(cond.Args, isElement)
	}
	return depth > 0 && cond.Type == ir.I1 && isPure(cond) && slices.ContainsFunc(cond.Args, func(part *ir.Value) bool { return ranks(part, best, challenger, depth-1) })
}

func selectsOn(b *ir.Block, cond *ir.Value) (count int) {
	for _, v := range b.Values {
		if v.Op == ir.OpSelect && v.Args[0] == cond {
			count++
		}
	}
	return count
}

// asSelect has an integer minimum or maximum share the branch of selects that make the same comparison.
func (c *chains) asSelect(v, kept, challenger *ir.Value) {
	values := v.Block.Values
	at := slices.IndexFunc(values, func(cond *ir.Value) bool { return compares(cond, kept, challenger) && selectsOn(v.Block, cond) > 0 })
	if at < 0 {
		return
	}
	cond, wins := values[at], [...]ir.Predicate{ir.SLT, ir.SGT, ir.ULT, ir.UGT}[v.Op-ir.OpSMin]
	pred := cond.Pred
	if cond.Args[0] == kept {
		pred = pred.Swapped()
	}
	holds := pred == wins || pred == orEqual(wins)
	if !holds && pred.Not() != wins && pred.Not() != orEqual(wins) {
		return
	}
	if own := slices.Index(values, v); own < at {
		copy(values[own+1:at+1], values[own:at])
		values[own] = cond
	}
	if v.Op, v.Args, c.rare[cond] = ir.OpSelect, []*ir.Value{cond, challenger, kept}, holds; !holds {
		slices.Reverse(v.Args[1:])
	}
}

// addAlways turns c ? s+x : s into s + (c ? x : -0), which has the same bits.
func addAlways(v, sum *ir.Value, arm int) {
	add, nothing := v.Args[3-arm], 0.0
	if add.Op != ir.OpFAdd && add.Op != ir.OpFSub || width(v) < 32 {
		return
	}
	side := slices.Index(add.Args, sum)
	if add.Op == ir.OpFAdd {
		nothing = math.Copysign(0, -1)
	}
	if side < 0 || side == 1 && add.Op == ir.OpFSub {
		return
	}
	term := v.Block.Func.CopyValue(v)
	term.Args[arm], term.Args[3-arm] = ir.ConstFloat(v.Type, nothing), add.Args[1-side]
	insertAt(v.Block, slices.Index(v.Block.Values, v), term)
	v.Op, v.Args = add.Op, []*ir.Value{sum, term}
}

func (c *chains) isRare(cond *ir.Value) bool {
	_, ok := c.rare[cond]
	return ok
}

// placeSelects adds a block's values, with one branch for the selects on each chosen condition.
// The nested selects are left for the branch of their user to place.
func placeSelects(b *ir.Builder, values []*ir.Value, nested map[*ir.Value]bool, chosen func(cond *ir.Value) bool, branch func(*ir.Builder, []*ir.Value)) {
	waiting := map[*ir.Value]bool{}
	for _, v := range values {
		waiting[v] = !nested[v]
	}
	// early moves v ahead, if it is plain arithmetic on what is there already.
	var early func(v *ir.Value, depth int) bool
	early = func(v *ir.Value, depth int) bool {
		if nested[v] {
			return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !early(arg, depth) })
		} else if !waiting[v] {
			return true
		}
		if depth == 0 || !isPure(v) || v.Op == ir.OpSelect || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !early(arg, depth-1) }) {
			return false
		}
		delete(waiting, b.Insert(v))
		return true
	}
	for i, v := range values {
		if !waiting[v] {
			continue
		}
		if v.Op != ir.OpSelect || !chosen(v.Args[0]) {
			delete(waiting, b.Insert(v))
			continue
		}
		var selects []*ir.Value
		for _, other := range values[i:] {
			if waiting[other] && other.Op == ir.OpSelect && other.Args[0] == v.Args[0] && early(other.Args[1], maxBoundsDepth) && early(other.Args[2], maxBoundsDepth) {
				selects = append(selects, other)
			}
		}
		branch(b, selects)
		for _, done := range selects {
			delete(waiting, done)
		}
	}
}

func (c *chains) branch(b *ir.Builder, selects []*ir.Value) {
	cond, arm, from := selects[0].Args[0], 1, b.Block()
	if b.Pos = selects[0].Pos; !c.rare[cond] {
		cond, arm = b.Not(cond), 2
	}
	rare, after := b.NewBlock("record"), b.NewBlock("usual")
	b.CondBr(cond, rare, after).With(ir.Unlikely)
	b.SetBlock(rare)
	b.Br(after)
	b.SetBlock(after)
	for _, v := range selects {
		phi := b.Phi(v.Type)
		phi.AddIncoming(v.Args[arm], rare)
		phi.AddIncoming(v.Args[3-arm], from)
		c.replaced.set(v, phi)
	}
}
