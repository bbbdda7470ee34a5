package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A loop over a table of neighbours adds each entry to the counters of the loops around it. Once
// the guard has the least and greatest entry, tests of such sums are like those of counters.

// isInTable reports whether a load moves with an inner loop alone, in memory that the nest does not store to.
func (l *lifter) isInTable(a *nest.Access, load *ir.Value) bool {
	loop := l.forest.Of(load.Block)
	return loop != l.root && l.loops[loop] != nil && !a.Array.Rows && !l.stored[l.origin(load.Args[0])] &&
		len(a.Uses) > 0 && a.Uses.Within(nest.Set{}.With(l.loops[loop].Counter.Place))
}

// withoutOffsets takes such entries out of p, if they are added to the counter of another loop.
func (l *lifter) withoutOffsets(p poly.Poly) (rest poly.Poly, offsets []*nest.Var) {
	if !l.n.Uses(p).Meets(l.offsets) {
		return p, nil
	}
	var own nest.Set
	rest = slices.DeleteFunc(slices.Clone(p), func(t poly.Term) bool {
		if !t.Mono[0].IsVariable() || t.Mono[1] != 0 || max(t.Coef, -t.Coef) > 1 {
			return false
		}
		e := l.n.Unknown(t.Mono[0]).Expr
		if e == nil || e.Var == nil || !l.offsets.Has(e.Var.Place) {
			return false
		}
		offsets, own = append(offsets, e.Var), own.Union(l.loaded[e.Var].Uses)
		return true
	})
	if l.n.Uses(rest).Meets(own) {
		return p, nil
	}
	return rest, offsets
}

// relyOn has the guard bound the offsets.
func (l *lifter) relyOn(offsets []*nest.Var) {
	for _, v := range offsets {
		v.IsOffset, l.given.Hoped = true, true
	}
}
