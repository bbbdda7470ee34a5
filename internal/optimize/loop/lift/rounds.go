package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A loop that swaps its buffers has fixed arrays only from round to round, where a round is
// as many iterations as bring them back. Its tree runs the whole rounds, and leaves the rest to the source.

// maxPeriod is the most iterations of a round.
const maxPeriod = 3

// Period returns the iterations of l's rounds, or 0 if it swaps no pointers.
func Period(l *cfg.Loop) (period int) {
	if len(l.Latches) != 1 {
		return 0
	}
	pointers := false
	for _, phi := range l.Header.Phis() {
		if own := cycle(l, phi); own > 1 && period > 0 && own != period {
			return 0
		} else if own > 1 {
			period, pointers = own, pointers || phi.Type.IsPointer()
		}
	}
	if !pointers {
		return 0
	}
	return period
}

// cycle returns after how many iterations of swapping a phi has its value again, or 0.
func cycle(l *cfg.Loop, phi *ir.Value) int {
	v := phi
	for turns := 1; turns <= maxPeriod && v.Op == ir.OpPhi && v.Block == l.Header; turns++ {
		if v = v.Incoming(l.Latches[0]); v == phi {
			return turns
		}
	}
	return 0
}

// withoutSwapped binds the phis that the root swaps, and returns the others.
func (l *lifter) withoutSwapped(source *cfg.Loop, phis []*ir.Value) []*ir.Value {
	if source != l.root || l.given.Period == 0 {
		return phis
	}
	l.swap(0)
	return slices.DeleteFunc(slices.Clone(phis), func(phi *ir.Value) bool { return cycle(source, phi) > 1 })
}

// swap gives the swapped phis their values after that many iterations.
func (l *lifter) swap(turns int) {
	root := l.root
	for _, phi := range root.Header.Phis() {
		if cycle(root, phi) < 2 {
			continue
		}
		from := phi
		for range turns {
			from = from.Incoming(root.Latches[0])
		}
		l.values[phi] = l.expr(from.Incoming(root.Preheader()))
		for v := phi.Incoming(root.Latches[0]); v != phi; v = v.Incoming(root.Latches[0]) {
			l.stored[l.origin(phi)] = l.stored[l.origin(phi)] || l.stored[l.origin(v)]
		}
	}
}

// runs returns the condition under which a loop's body runs. Rounds, pipelines and peeled
// loops take it for granted if they can, so that all their parts share what they load once.
func (l *lifter) runs(loop *nest.Loop) *nest.Expr {
	if l.given.Period == 0 && l.given.Then == nil && l.peeled == nil || l.unsteady > 0 || len(l.n.Uses(loop.Bounds()...)) > 0 {
		return l.n.Runs(loop)
	}
	return l.n.Bool(true)
}

// assumeRuns states what [lifter.runs] takes for granted.
func (l *lifter) assumeRuns(loop *nest.Loop) {
	if l.runs(loop) != l.n.Runs(loop) {
		for _, span := range loop.Spans() {
			l.assume(nest.Assume{Poly: span.Plus(-1)})
		}
	}
}

// rounds turns the root, of which iteration lifts the body again, into a loop over rounds.
// It leaves the phis as they are after those.
func (l *lifter) rounds(loop *nest.Loop, first poly.Poly, inductions []induction, iteration func() []nest.Stmt) {
	header, period := l.root.Header, int64(l.given.Period)
	if len(loop.Lo) > 1 || slices.ContainsFunc(header.Phis(), func(phi *ir.Value) bool { return cycle(l.root, phi) > 1 && mentions(header.Terminator(), phi) }) {
		l.refuse(uncounted)
	}
	c := l.n.NewCounter(header)
	count := l.n.Div(l.n.Max(l.n.Min(loop.Hi...).Sub(first), nil), poly.Const(period))
	rounds := nest.Range(c, nil, count)
	for turn := range period {
		if turn > 0 {
			l.forgetIteration(header)
			l.swap(int(turn))
			loop.Body = iteration()
		}
		rounds.Body = append(rounds.Body, l.n.At(loop.Counter, first.Add(c.Poly().Scale(period)).Plus(turn)).Stmts(loop.Body...)...)
	}
	for s := range nest.All[*nest.Assign](rounds.Body) {
		if s.Var.Carried.Has(loop.Counter.Place) {
			s.Var.Carried = s.Var.Carried.With(c.Place)
		}
	}
	for _, array := range l.n.Arrays {
		if array.Temporary = false; array.MadeIn != nil {
			l.refuse(allocates)
		}
	}
	l.out = append(l.out, rounds)
	l.swap(0)
	for _, iv := range inductions {
		l.values[iv.phi] = l.valueAt(iv, count.Scale(period))
	}
}

// following lifts the loops after the root.
func (l *lifter) following() {
	for _, next := range l.given.Then {
		l.root, l.flow, l.seenOutside = next, newFlow(l.forest, next, nil), nil
		l.survey()
		l.loop(next)
	}
	for _, array := range l.n.Arrays {
		array.Intermediate = slices.Contains(l.given.Intermediates, array.Base.Value)
		array.Temporary = array.Temporary && (l.given.Then == nil && l.peeled == nil || array.MadeIn != nil)
	}
}
