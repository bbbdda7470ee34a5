package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// leastSpared is how many instructions that only one arm of a select needs repay a branch.
const leastSpared = 3

// RestoreBranches undoes, in loops that have stayed scalar, the selects that were made for vectors.
// It takes those that the next iteration waits for and that Go would branch on, as a
// predicted branch costs that iteration nothing.
func RestoreBranches(f *ir.Function) {
	if hasForeignEdges(f) {
		return
	}
	r := restorer{uses: countUses(f), chosen: map[*ir.Value]bool{}, nested: map[*ir.Value]bool{}}
	var blocks []*ir.Block
	for _, l := range analyse(f).All {
		if len(l.Children) == 0 && len(l.Latches) == 1 && r.choose(l) {
			blocks = append(blocks, l.Blocks...)
		}
	}
	for _, b := range blocks {
		r.findNested(b)
		rebuild(b, r.place)
	}
	r.replaced.apply(f)
	splitPredictable(analyse(f))
	removeDead(f)
}

type restorer struct {
	uses     []int32 // by ID
	chosen   map[*ir.Value]bool
	nested   map[*ir.Value]bool // selects that only one arm of another needs
	replaced replacements
}

// choose notes the conditions in l that get a branch, and reports whether there are any.
func (r *restorer) choose(l *cfg.Loop) (found bool) {
	var selects, addresses, carried []*ir.Value
	waits := map[*ir.Value]bool{}
	for _, phi := range l.Header.Phis() {
		if _, isCounter := counterOf(l, phi); !isCounter {
			waits[phi], carried = true, append(carried, phi)
		}
	}
	if carried == nil {
		return false
	}
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if v.Type.IsVector() {
				return false
			}
			if slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return waits[arg] }) {
				waits[v] = true
			}
			if v.Op == ir.OpSelect && waits[v] && v.Type != ir.I1 {
				selects = append(selects, v)
			} else if v.Op == ir.OpLoad {
				addresses = append(addresses, v.Args[0])
			}
		}
	}
	if selects == nil {
		return false
	}
	awaited, addressing := sources(l, carried), sources(l, addresses)
	for _, v := range selects {
		if awaited[v] && (v.Type.IsFloat() && width(v) >= 32 || addressing[v] || r.spared(v.Args[1], v.Block)+r.spared(v.Args[2], v.Block) >= leastSpared) {
			r.chosen[v.Args[0]], found = true, true
		}
	}
	return found
}

// sources returns the values of l that the given ones are computed from, in any iteration.
func sources(l *cfg.Loop, values []*ir.Value) map[*ir.Value]bool {
	found := map[*ir.Value]bool{}
	for work := slices.Clone(values); len(work) > 0; work = work[1:] {
		if v := work[0]; l.Contains(v.Block) && !found[v] {
			found[v], work = true, append(work, v.Args...)
		}
	}
	return found
}

// spared counts the instructions of a block that only serve one use of v.
func (r *restorer) spared(v *ir.Value, b *ir.Block) (count int) {
	if v.Block != b || r.uses[v.ID] != 1 || !isPure(v) {
		return 0
	}
	for _, arg := range v.Args {
		count += r.spared(arg, b)
	}
	return count + 1
}

func (r *restorer) findNested(b *ir.Block) {
	branches := func(v *ir.Value) bool { return v.Op == ir.OpSelect && v.Block == b && r.chosen[v.Args[0]] }
	for _, v := range b.Values {
		if !branches(v) {
			continue
		}
		for _, arm := range v.Args[1:] {
			if branches(arm) && r.uses[arm.ID] == 1 && arm.Type != ir.I1 {
				r.nested[arm] = true
			}
		}
	}
}

func (r *restorer) place(b *ir.Builder, values []*ir.Value) {
	placeSelects(b, values, r.nested, func(cond *ir.Value) bool { return r.chosen[cond] }, r.branch)
}

// branch gives each arm a block, into which [Sink] moves what only it needs.
func (r *restorer) branch(b *ir.Builder, selects []*ir.Value) {
	b.Pos = selects[0].Pos
	arms, after := []*ir.Block{b.NewBlock("then"), b.NewBlock("else")}, b.NewBlock("after")
	b.CondBr(selects[0].Args[0], arms[0], arms[1])
	for i, arm := range arms {
		var inner []*ir.Value
		for _, v := range selects {
			if value := v.Args[1+i]; r.nested[value] {
				delete(r.nested, value)
				inner = append(inner, value)
			}
		}
		b.SetBlock(arm)
		r.place(b, inner)
		arms[i] = b.Block()
		b.Br(after)
	}
	b.SetBlock(after)
	for _, v := range selects {
		phi := b.Phi(v.Type)
		phi.AddIncoming(v.Args[1], arms[0])
		phi.AddIncoming(v.Args[2], arms[1])
		r.replaced.set(v, phi)
	}
}
