package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

const (
	// maxTrips is the longest constant loop that is too short for vectors.
	maxTrips = 4
	// maxLocalTrips is the longest that is unrolled so that a local array can live in registers.
	maxLocalTrips = 8
	// maxLocalBytes is the size of the largest such array.
	maxLocalBytes = 256
	// maxUnrolled bounds the instructions that unrolling makes of one nest.
	maxUnrolled = 1600
)

// unrollTinyLoops replaces the innermost loops with few, constant iterations by
// copies of their bodies, and reports whether there were any. Unless all, it takes
// only those that hide the subscripts of the loops around them.
func unrollTinyLoops(f *ir.Function, loops *cfg.Forest, all bool) bool {
	trips := make([]int, len(loops.All))
	for i, l := range loops.All {
		trips[i] = tripsToUnroll(l, all)
	}
	unrolled := false
	for i, l := range loops.All {
		if trips[i] > 0 {
			unroll(f, l, trips[i])
			unrolled = true
		}
	}
	return unrolled
}

// tripsToUnroll returns how often l runs, or 0 if it should stay a loop.
func tripsToUnroll(l *cfg.Loop, all bool) int {
	t, ok := exitTestOf(l, l.Header)
	if !ok || len(l.Children) > 0 || t.tested != t.phi || !t.start.IsConst() || !t.step.IsConst() || !t.bound.IsConst() {
		return 0
	}
	if l.Header == l.Latches[0] || len(l.Exits()) != 1 {
		return 0
	}
	isWorthIt := func(trips int) bool {
		switch {
		case trips <= 1 && all, revealsIndices(l, t.phi):
			return true
		case indexesLocal(l):
			// A count that is no whole number of vectors gains more from the loop around it.
			return all && (trips <= maxLocalTrips || trips%4 != 0 && l.Parent != nil)
		}
		return all && trips <= maxTrips && !testsPadding(l, t.phi)
	}
	limit := min(maxRevealingTrips, maxUnrolled/countInstructions(l.Blocks))
	test := &ir.Value{Op: ir.OpICmp, Pred: t.pred, Type: ir.I1, Args: []*ir.Value{t.phi, t.bound}}
	for trips, i := 0, t.start.Bits; trips <= limit; trips++ {
		if eval.Lane(test, i, t.bound.Bits, 0) == 0 {
			if !isWorthIt(trips) {
				break
			}
			return trips
		}
		i = eval.Lane(t.next, i, t.step.Bits, 0)
	}
	return 0
}

// indexesLocal reports whether l steps through a local array small enough to promote.
func indexesLocal(l *cfg.Loop) bool {
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if v.Op != ir.OpGEP {
				continue
			}
			if object := objectOf(v); object.Op == ir.OpAlloca && len(object.Args) == 0 && object.Elem.Size() <= maxLocalBytes {
				return true
			}
		}
	}
	return false
}

// unroll peels off every iteration. The header stays for the final test, so values
// that are used after the loop keep their place.
func unroll(f *ir.Function, l *cfg.Loop, trips int) {
	t, _ := exitTestOf(l, l.Header)
	header, latch, before := l.Header, l.Latches[0], l.Preheader()
	for range trips {
		c := f.CopyBlocks(l.Blocks, nil)
		first, last := c.Block(header), c.Block(latch)
		before.ReplaceSucc(header, first)
		removeIncoming(first, last)
		jump(first, c.Block(t.stay))
		last.ReplaceSucc(first, header)
		for _, phi := range header.Phis() {
			setIncoming(phi, before, c.Value(phi.Incoming(latch)))
		}
		header.ReplacePred(before, last)
		before = last
	}
	t.branch.Args[0] = ir.ConstBool(t.branch.Blocks[0] == t.exit)
}
