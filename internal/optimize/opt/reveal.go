package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// maxRevealingTrips is the longest loop that is unrolled for what that shows the loops around it.
const maxRevealingTrips = 27

// revealsIndices reports whether unrolling an inner loop makes its subscripts plain to the loops
// around it: it adds entries of a table to their counters, or doubles an index on its way down a tree.
func revealsIndices(l *cfg.Loop, counter *ir.Value) bool {
	if l.Parent == nil {
		return false
	}
	return anyValue(l, func(v *ir.Value) bool {
		if v.Op != ir.OpGEP {
			return false
		}
		var hasOffset, hasCounter, doubles bool
		visitIndex(l.Parent, v, func(part *ir.Value) {
			switch {
			case part.Op == ir.OpLoad:
				a := accessOf(part)
				hasOffset = hasOffset || a.terms[0].value == counter && a.terms[1].value == nil && isInvariant(l.Parent, a.base)
			case part.Op == ir.OpPhi && part.Block == l.Parent.Header:
				hasCounter = true
			case part.Op == ir.OpPhi && part.Block == l.Header:
				doubles = doubles || isDoubled(l, part)
			}
		})
		return hasOffset && hasCounter && movesByOne(l.Parent, v) || doubles
	})
}

// movesByOne reports whether an address may step through neighbouring elements as l goes on.
func movesByOne(l *cfg.Loop, address *ir.Value) bool {
	moves := true
	visitIndex(l, address, func(part *ir.Value) {
		moves = moves && !(part.Op == ir.OpMul && part.Args[0].Block == l.Header && part.Args[0].Op == ir.OpPhi && !part.Args[1].IsConst())
	})
	return moves
}

// isDoubled reports whether phi starts as a constant, and each iteration makes it about twice that.
func isDoubled(l *cfg.Loop, phi *ir.Value) (doubled bool) {
	visitIndex(l, phi.Incoming(l.Latches[0]), func(part *ir.Value) {
		doubled = doubled || len(part.Args) == 2 && part.Args[0] == phi &&
			(part.Op == ir.OpMul && part.Args[1].IsInt(2) || part.Op == ir.OpShl && part.Args[1].IsInt(1) || part.Op == ir.OpAdd && part.Args[1] == phi)
	})
	return doubled && phi.Incoming(l.Preheader()).IsConst()
}

// testsPadding reports whether an inner loop skips work by comparing its counter with an outer
// one. The loop optimizer makes bounds of such a test, which it cannot do for copies of it.
func testsPadding(l *cfg.Loop, counter *ir.Value) bool {
	if l.Parent == nil || l.Parent.Parent == nil {
		return false
	}
	root := l
	for root.Parent != nil {
		root = root.Parent
	}
	return anyValue(l, func(v *ir.Value) bool {
		if v.Op != ir.OpCondBr || v.Block == l.Header {
			return false
		}
		var own, outer, ordered, data bool
		visitIndex(root, v.Args[0], func(part *ir.Value) {
			own, outer = own || part == counter, outer || part.Op == ir.OpPhi && !l.Contains(part.Block)
			ordered = ordered || part.Op == ir.OpICmp && part.Pred != ir.EQ && part.Pred != ir.NE
			data = data || part.Op == ir.OpLoad || part.Op == ir.OpPhi && part != counter && l.Contains(part.Block)
		})
		return own && outer && ordered && !data
	})
}

func anyValue(l *cfg.Loop, is func(*ir.Value) bool) bool {
	return slices.ContainsFunc(l.Blocks, func(b *ir.Block) bool { return slices.ContainsFunc(b.Values, is) })
}

// visitIndex visits v and the first few values in l that it is computed from, up to loads and phis.
func visitIndex(l *cfg.Loop, v *ir.Value, visit func(*ir.Value)) {
	const maxVisits = 48
	for i, work := 0, []*ir.Value{v}; i < min(len(work), maxVisits); i++ {
		visit(work[i])
		for _, arg := range work[i].Args {
			if work[i].Op != ir.OpLoad && work[i].Op != ir.OpPhi && l.Contains(arg.Block) && !slices.Contains(work, arg) {
				work = append(work, arg)
			}
		}
	}
}
