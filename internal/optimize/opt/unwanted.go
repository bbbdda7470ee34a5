package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cost"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// SkipUnwanted puts a branch around each costly computation that only a select or
// a masked store uses, so that it runs only if some lane wants it. Vectors then
// run it no more often than the source would, and mispredict no more often either.
func SkipUnwanted(f *ir.Function, cpu *target.CPU) {
	if hasForeignEdges(f) || !f.Has(func(v *ir.Value) bool { return v.Op == ir.OpSelect || v.Op == ir.OpMaskedStore }) {
		return
	}
	removeDead(f)
	s := &skipper{cpu: cpu, escapes: make([]bool, f.NumValues())}
	for v := range f.Instructions {
		for _, arg := range v.Args {
			s.escapes[arg.ID] = s.escapes[arg.ID] || arg.Block != v.Block || v.Op == ir.OpPhi
		}
	}
	for _, b := range slices.Clone(f.Blocks) {
		if always := new(demand); s.survey(b, always) {
			rebuild(b, func(at *ir.Builder, values []*ir.Value) { s.place(at, values, always) })
		}
	}
	if cpu.SlowMaskedStores() && f.Has(storesByData) {
		f.Expand(spareMaskedStore)
	}
	removeDead(f)
}

// A demand is when a value is wanted: where cond has that outcome, within the parent.
type demand struct {
	parent   *demand
	children []*demand
	depth    int
	cond     *ir.Value
	holds    bool
	// cycles is the cost of what is wanted just then, and skipped says that it repays a branch.
	cycles  float64
	skipped bool
}

func (d *demand) within(cond *ir.Value, holds bool) *demand {
	if cond.Block == nil {
		return d
	}
	// Few values lie between the selects that share a condition.
	for _, child := range d.children[max(len(d.children)-64, 0):] {
		if child.cond == cond && child.holds == holds {
			return child
		}
	}
	child := &demand{parent: d, depth: d.depth + 1, cond: cond, holds: holds}
	d.children = append(d.children, child)
	return child
}

// or returns the narrowest demand that covers both. One may be nil.
func (d *demand) or(other *demand) *demand {
	for d != nil && d != other {
		if d.depth < other.depth {
			d, other = other, d
		}
		d = d.parent
	}
	return other
}

// decide settles which of the demands within d get a branch, and reports whether any does.
func (d *demand) decide() (found bool) {
	for _, child := range d.children {
		found = child.decide() || found
		// Go takes half a cycle or more for each lane's test alone.
		if child.skipped = child.cycles >= max(leastSkipped, float64(child.cond.Type.Lanes())/2); !child.skipped {
			d.cycles += child.cycles
		}
		found = found || child.skipped
	}
	return found
}

// branchBelow returns the outermost branch around d that lies within level, or nil.
func (d *demand) branchBelow(level *demand) (branch *demand) {
	for ; d != nil && d.depth > level.depth; d = d.parent {
		if d.skipped {
			branch = d
		}
	}
	return branch
}

// leastSkipped is the fewest cycles that are worth the risk of a misprediction.
const leastSkipped = 4

type skipper struct {
	cpu     *target.CPU
	escapes []bool // by ID: is used outside its block
	demands byValue[*demand]
	// merged holds the phi that stands for a value after its branch.
	merged replacements
}

// survey finds the demand for each of b's values, and reports whether any repays a branch.
func (s *skipper) survey(b *ir.Block, always *demand) bool {
	for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
		d := s.demands.get(v)
		if d == nil || s.escapes[v.ID] || !v.Op.IsLanewise() && !v.Op.IsPure() {
			d = always
			s.demands.set(v, d)
		}
		if d != always && v.Op.IsLanewise() {
			d.cycles += cost.Of(v).Cycles(s.cpu)
		}
		for i, arg := range v.Args {
			if arg.Block != b || arg.Op == ir.OpPhi {
				continue
			}
			wanted := d
			if v.Op == ir.OpSelect && i > 0 {
				wanted = d.within(v.Args[0], i == 1)
			} else if v.Op == ir.OpMaskedStore && i == 0 && storesByData(v) {
				wanted = d.within(v.Args[2], true)
			}
			s.demands.set(arg, s.demands.get(arg).or(wanted))
		}
	}
	return always.decide()
}

// place adds values that are all wanted at that level. Those with a branch of their
// own wait for the first instruction that needs one of them.
func (s *skipper) place(b *ir.Builder, values []*ir.Value, level *demand) {
	waiting := map[*demand][]*ir.Value{}
	for _, v := range values {
		if branch := s.demands.get(v).branchBelow(level); branch != nil {
			waiting[branch] = append(waiting[branch], v)
			continue
		}
		for _, arg := range v.Args {
			if branch := s.demands.get(arg).branchBelow(level); waiting[branch] != nil {
				b.Pos = v.Pos
				s.branch(b, branch, waiting[branch])
				delete(waiting, branch)
			}
		}
		s.merged.resolveArgs(v)
		b.Insert(v)
	}
}

func (s *skipper) branch(b *ir.Builder, d *demand, values []*ir.Value) {
	each := func(of func(*ir.Value) *ir.Value) (results []*ir.Value) {
		for _, v := range values {
			results = append(results, of(v))
		}
		return results
	}
	cond := s.merged.resolve(d.cond)
	if !d.holds {
		cond = b.Not(cond)
	}
	phis := b.If(anyLane(b, cond), func() []*ir.Value {
		s.place(b, values, d)
		return each(s.merged.resolve)
	}, func() []*ir.Value {
		return each(func(v *ir.Value) *ir.Value { return ir.Zero(v.Type) })
	})
	for i, v := range each(s.merged.resolve) {
		s.merged.set(v, phis[i])
	}
}

func anyLane(b *ir.Builder, cond *ir.Value) *ir.Value {
	if cond.Type.IsVector() {
		return b.Emit(ir.OpAnyLane, ir.I1, cond)
	}
	return cond
}

// rebuild takes out a block's body for place to put back, with any branches that it likes.
func rebuild(block *ir.Block, place func(b *ir.Builder, body []*ir.Value)) {
	values, end := slices.Clone(block.Values[len(block.Phis()):]), block.Terminator()
	block.Values = block.Phis()
	b := builderAt(block, end.Pos)
	place(b, values)
	if b.Block() != block {
		block.Terminator().With(end.Flags & ir.Bounded)
		end.Flags &^= ir.Bounded
		for _, succ := range end.Blocks {
			succ.ReplacePred(block, b.Block())
		}
	}
}

// storesByData reports whether v is a store whose mask comes from comparing lanes.
func storesByData(v *ir.Value) bool {
	return v.Op == ir.OpMaskedStore && comparesLanes(v.Args[2], maxBoundsDepth)
}

func comparesLanes(mask *ir.Value, depth int) bool {
	return mask.Type.IsVector() && (depth == 0 || isCompare(mask) || mask.Op == ir.OpPhi || mask.Op == ir.OpTrunc ||
		slices.ContainsFunc(mask.Args, func(arg *ir.Value) bool { return comparesLanes(arg, depth-1) }))
}

// spareMaskedStore keeps a slow masked store for masks with lanes both on and off.
func spareMaskedStore(b *ir.Builder, v *ir.Value) *ir.Value {
	if !storesByData(v) {
		return v
	}
	mask := v.Args[2]
	b.When(anyLane(b, mask), func() {
		b.If(anyLane(b, b.Not(mask)),
			func() []*ir.Value { b.Emit(v.Op, v.Type, v.Args...); return nil },
			func() []*ir.Value { b.Store(v.Args[0], v.Args[1]); return nil })
	})
	return nil
}
