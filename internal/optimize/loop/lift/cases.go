package lift

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxCases bounds the versions that unswitching makes of one nest.
const maxCases = 8

// A Case is what one version of a nest takes for granted.
type Case struct {
	// Period, if not zero, asks for whole rounds of that many iterations: see [Period].
	Period int
	// Count, unless nil, asks for that many iterations of the root, of which none leaves it.
	Count *ir.Value
	// Then lists the loops that follow the root, to be lifted with it. Intermediates is the memory that only these loops use.
	Then          []*cfg.Loop
	Intermediates []*ir.Value
	// Known holds conditions from before the nest, and what they are in this case.
	Known []Outcome
	// Hopeful allows for what is nearly always so, such as that a copy has room or
	// that an index wraps around once at most. The guard tests it.
	Hopeful bool
	// Hoped is set once anything rests on that.
	Hoped bool
}

// An Outcome is the value of a condition.
type Outcome struct {
	Cond  *ir.Value
	Holds bool
}

// Cases returns the outcomes of the conditions that are fixed for a nest and choose among
// its subscripts, as an image's subsampling does. Together they cover all calls.
func Cases(forest *cfg.Forest, root *cfg.Loop) [][]Outcome {
	cases := [][]Outcome{nil}
	for i := 0; i < len(cases) && len(cases) < maxCases; {
		if cond := newFlow(forest, root, cases[i]).firstSwitch(); cond != nil {
			with := func(holds bool) []Outcome { return append(slices.Clip(cases[i]), Outcome{cond, holds}) }
			cases = slices.Replace(cases, i, i+1, with(true), with(false))
		} else {
			i++
		}
	}
	return cases
}

// A flow is what runs in one case of a nest.
type flow struct {
	forest *cfg.Forest
	root   *cfg.Loop
	known  map[*ir.Value]bool
	live   map[*ir.Block]bool
	// indexing holds the values that addresses are computed from.
	indexing map[*ir.Value]bool
}

func newFlow(forest *cfg.Forest, root *cfg.Loop, known []Outcome) *flow {
	f := &flow{forest, root, map[*ir.Value]bool{}, map[*ir.Block]bool{root.Header: true}, map[*ir.Value]bool{}}
	for _, outcome := range known {
		f.known[outcome.Cond] = outcome.Holds
	}
	for _, b := range root.Blocks {
		for _, succ := range f.succs(b) {
			f.live[succ] = true
		}
	}
	for _, b := range root.Blocks {
		for _, v := range b.Values {
			if f.live[b] && v.Op == ir.OpGEP {
				f.markIndexing(v)
			}
		}
	}
	return f
}

// succs returns where b may go on.
func (f *flow) succs(b *ir.Block) []*ir.Block {
	end := b.Terminator()
	if !f.live[b] {
		return nil
	} else if end.Op == ir.OpCondBr {
		return picked(f, end.Args[0], end.Blocks)
	}
	return end.Blocks
}

// picked returns those of two things that cond may pick.
func picked[T any](f *flow, cond *ir.Value, both []T) []T {
	if holds, ok := f.known[cond]; !ok {
		return both
	} else if holds {
		return both[:1]
	}
	return both[1:]
}

// sources returns the operands that may give v its value.
func (f *flow) sources(v *ir.Value) (args []*ir.Value) {
	if v.Op == ir.OpSelect {
		return picked(f, v.Args[0], v.Args[1:])
	}
	for i, arg := range v.Args {
		if v.Op != ir.OpPhi || !f.root.Contains(v.Blocks[i]) || slices.Contains(f.succs(v.Blocks[i]), v.Block) {
			args = append(args, arg)
		}
	}
	return args
}

func (f *flow) markIndexing(v *ir.Value) {
	for work := []*ir.Value{v}; len(work) > 0; {
		v, work = work[len(work)-1], work[:len(work)-1]
		if !f.indexing[v] && f.root.Contains(v.Block) && v.Op != ir.OpLoad && !v.Type.IsFloat() {
			f.indexing[v], work = true, append(work, f.sources(v)...)
		}
	}
}

// firstSwitch returns a condition from before the nest that picks an index in an inner loop, or nil.
func (f *flow) firstSwitch() *ir.Value {
	var first, cond *ir.Value
	for v := range maps.Keys(f.indexing) {
		if l := f.forest.Of(v.Block); l == f.root && len(l.Children) > 0 || first != nil && v.ID < first.ID {
			continue
		}
		if own := f.chooser(v); own != nil && !f.root.Contains(own.Block) && own.Type == ir.I1 {
			first, cond = v, own
		}
	}
	return cond
}

// chooser returns the first condition that is open and picks v's value, or nil.
func (f *flow) chooser(v *ir.Value) *ir.Value {
	switch {
	case v.Op != ir.OpSelect && v.Op != ir.OpPhi || len(f.sources(v)) < 2:
		return nil
	case v.Op == ir.OpSelect:
		return v.Args[0]
	}
	l := f.forest.Of(v.Block)
	for b := f.forest.Graph.Idom(v.Block); f.forest.Of(b) == l && f.forest.Graph.Index(b) < f.forest.Graph.Index(v.Block); {
		succs := f.succs(b)
		if len(succs) == 2 && b.Terminator().Op == ir.OpCondBr && l.Contains(succs[0]) && l.Contains(succs[1]) {
			return b.Terminator().Args[0]
		}
		next := slices.IndexFunc(succs, l.Contains)
		if next < 0 || f.forest.Graph.Index(succs[next]) <= f.forest.Graph.Index(b) {
			break
		}
		b = succs[next]
	}
	return nil
}
