package lift

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// firstValue picks the counter's first value, as its lower bounds and as one
// polynomial. A loop that tests a variable with step 1 or -1 counts in that
// variable, which keeps a triangle's subscripts apart; any other counts from zero.
func (l *lifter) firstValue(source *cfg.Loop, inductions []induction, test *ir.Value) (lo []poly.Poly, first poly.Poly) {
	for _, iv := range inductions {
		step, isConst := iv.step.Const()
		if !isConst || step != 1 && step != -1 || !iv.phi.Type.IsInt() || !mentions(test, iv.phi) {
			continue
		}
		first = l.settle(l.affine(iv.start)).Scale(step)
		l.assume(nest.Assume{Poly: first, AnySign: true}) // a test such as i-k < n does not bound i
		lo = l.alternatives(first, ir.OpSMax)
		if len(lo) > 1 && stores(source) {
			// A band of results is best tiled by its rows and columns, not its diagonals.
			return lo, first
		}
		shift := l.slide(lo, iv.phi, test.Args[0], step)
		for i := range lo {
			lo[i] = lo[i].Sub(shift)
		}
		return lo, first.Sub(shift)
	}
	return []poly.Poly{nil}, nil
}

// slide returns the varying part of where a loop starts, if it ends a fixed
// distance from there. Counting within such a window gives the loop fixed bounds.
func (l *lifter) slide(lo []poly.Poly, phi, test *ir.Value, step int64) poly.Poly {
	if test.Op != ir.OpICmp || test.Args[0] != phi || mentionsPhi(test.Args[1], phi.Block) {
		return nil
	}
	for _, hi := range l.alternatives(l.affine(l.expr(test.Args[1])).poly.Scale(step), ir.OpSMin) {
		for _, start := range lo {
			if varying, _ := start.SplitInvariant(); l.n.IsPlain(start) && len(varying) > 0 && hi.Sub(start).IsInvariant() {
				return varying
			}
		}
	}
	return nil
}

func stores(loop *cfg.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpStore })
	})
}

func mentionsPhi(v *ir.Value, header *ir.Block) bool {
	return slices.ContainsFunc(header.Phis(), func(phi *ir.Value) bool { return mentions(v, phi) })
}

func mentions(v, phi *ir.Value) bool {
	return v == phi || v.Block == phi.Block && v.Op != ir.OpPhi &&
		slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return mentions(arg, phi) })
}

// alternatives returns polynomials whose maximum or minimum, by op, is p.
func (l *lifter) alternatives(p poly.Poly, op ir.Op) []poly.Poly {
	for _, t := range p {
		if !t.Mono[0].IsVariable() || t.Mono[1] != 0 {
			continue
		}
		e := l.n.Unknown(t.Mono[0]).Expr
		if e == nil || e.Type != ir.I64 || !e.Is(ir.OpSMin) && !e.Is(ir.OpSMax) || e.Is(op) != (t.Coef > 0) {
			continue
		}
		var all []poly.Poly
		for _, arg := range e.Args {
			one := l.n.Opaque(arg)
			l.assume(nest.Assume{Poly: one, AnySign: true})
			all = append(all, l.alternatives(p.Substitute(t.Mono[0], one), op)...)
		}
		return all
	}
	return []poly.Poly{p}
}

// mayStepFreely reports whether a loop is worth lifting with a step that is not a
// constant. One around deeper nests cuts them into blocks, and those do better alone.
func (l *lifter) mayStepFreely(source *cfg.Loop) bool {
	return !slices.ContainsFunc(source.Children, func(inner *cfg.Loop) bool { return source != l.root || len(inner.Children) > 0 })
}

// collectBounds sets the loop's upper bounds from its test, and returns what the
// body must assume for the test to mean that.
func (l *lifter) collectBounds(loop *nest.Loop, first poly.Poly, test *ir.Value, want bool) []nest.Stmt {
	switch {
	case test.Op == ir.OpAnd && want, test.Op == ir.OpOr && !want:
		return append(l.collectBounds(loop, first, test.Args[0], want), l.collectBounds(loop, first, test.Args[1], want)...)
	case test.Op != ir.OpICmp:
		l.refuse(uncounted)
	}
	p, c := test.Pred, loop.Counter
	if !want {
		p = p.Not()
	}
	d, ok := l.boundDifference(p, l.expr(test.Args[0]), l.expr(test.Args[1]))
	carriedHere := false
	for _, v := range c.Source.Phis() {
		e := l.values[v]
		carriedHere = carriedHere || e.Kind == nest.KindRead && e.Var.Carried.Has(c.Place) && l.n.Uses(d.poly).Has(e.Var.Place)
	}
	slope, plain := l.n.Stride(d.poly, c, nil)
	if !ok || !plain || carriedHere || p == ir.EQ || len(slope) == 0 {
		l.refuse(uncounted)
	}
	if p == ir.NE {
		// Unequal means less, if the gap starts out positive and closes exactly.
		step, _ := slope.Const()
		gap, whole := d.poly.DivExact(cmp.Or(-step, 1))
		if step == 0 || !whole {
			l.refuse(uncounted)
		}
		p, d.poly = ir.SLT, gap
		l.assume(nest.Assume{Poly: gap.Substitute(c.Atom, first)})
	}
	room := slack(p, d.poly)
	step := room.Coef(c.Atom).Scale(-1)
	if step.Top() != 0 && !l.mayStepFreely(l.forest.Of(c.Source)) {
		l.refuse("it steps by a size that is known only at run time")
	}
	room = room.Substitute(c.Atom, first)
	l.assume(nest.Assume{Poly: step.Plus(-1)}, nest.Assume{Poly: room, AnySign: true})
	l.settle(form{poly: room})
	loop.Hi = append(loop.Hi, l.alternatives(first.Add(l.n.Div(room.Add(step), l.n.Max(step, poly.Const(1)))), ir.OpSMin)...)

	// The test runs on the first value, and on the one after each iteration.
	for _, need := range d.needs {
		l.assume(nest.Assume{Poly: need.Poly.Substitute(c.Atom, first), AnySign: need.AnySign})
	}
	return l.collect(func() {
		for _, need := range d.needs {
			if need.Poly.Has(c.Atom) {
				l.assume(nest.Assume{Poly: need.Poly.Substitute(c.Atom, c.Poly().Plus(1)), AnySign: need.AnySign})
			}
		}
	})
}
