package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// An induction is a phi that grows by the same step in each iteration.
type induction struct {
	phi   *ir.Value
	start *nest.Expr
	step  poly.Poly
}

func (l *lifter) grows(source *cfg.Loop, phi *ir.Value) bool {
	_, ok := l.step(source, phi)
	return ok
}

// step returns what one iteration adds to phi, if that is always the same.
func (l *lifter) step(source *cfg.Loop, phi *ir.Value) (form, bool) {
	if phi.Type != ir.I64 && phi.Type != ir.I32 && !phi.Type.IsPointer() {
		return form{}, false
	}
	return l.growth(source, source, phi, phi.Incoming(source.Latches[0]))
}

// growth returns v - phi, if that is fixed throughout the loop outer.
func (l *lifter) growth(outer, source *cfg.Loop, phi, v *ir.Value) (form, bool) {
	add := func(v, amount *ir.Value, times int) (form, bool) {
		step, isFixed := l.fixed(outer, source, amount)
		if !isFixed {
			return form{}, false
		}
		return l.grown(outer, source, phi, v, form{step.poly.Scale(int64(times)), step.needs})
	}
	switch inner := l.forest.Of(v.Block); {
	case v == phi:
		return form{}, true
	case !source.Contains(v.Block):
	case v.Op == ir.OpGEP && len(v.Args) == 2:
		return add(v.Args[0], v.Args[1], v.Elem.Size())
	case v.Op == ir.OpAdd:
		if f, ok := add(v.Args[0], v.Args[1], 1); ok {
			return f, true
		}
		return add(v.Args[1], v.Args[0], 1)
	case v.Op == ir.OpSub:
		return add(v.Args[0], v.Args[1], -1)
	case v.Op == ir.OpPhi && inner.Header == v.Block && inner.Parent == source:
		// A position that goes on counting through an inner loop.
		step, stepOK := l.growth(outer, inner, v, v.Incoming(inner.Latches[0]))
		if trips, ok := l.trips(outer, inner); ok && stepOK {
			return l.grown(outer, source, phi, v.Incoming(inner.Preheader()), step.combine(poly.Poly.Mul, trips))
		}
	}
	return form{}, false
}

// grown is like growth for v plus an amount.
func (l *lifter) grown(outer, source *cfg.Loop, phi, v *ir.Value, amount form) (form, bool) {
	f, ok := l.growth(outer, source, phi, v)
	f = f.combine(poly.Poly.Add, amount)
	return f, ok && f.poly.IsInvariant()
}

// fixed returns v as seen in the loop source, if it is the same throughout the loop
// outer: a value from before that, or where an inner loop's counter ends.
func (l *lifter) fixed(outer, source *cfg.Loop, v *ir.Value) (form, bool) {
	if !outer.Contains(v.Block) {
		return l.affine(l.expr(v)), true
	}
	inner := l.forest.Of(v.Block)
	if v.Op != ir.OpPhi || inner.Header != v.Block || inner.Parent != source {
		return form{}, false
	}
	trips, ok := l.trips(outer, inner)
	if !ok || inner.Header.Terminator().Args[0].Args[0] != v {
		return form{}, false
	}
	return trips.combine(poly.Poly.Add, l.affine(l.expr(v.Incoming(inner.Preheader())))), true
}

// trips returns the count of an inner loop for i := a; i < b; i++ whose a and b
// are fixed throughout the loop outer.
func (l *lifter) trips(outer, inner *cfg.Loop) (form, bool) {
	end := inner.Header.Terminator()
	if end.Op != ir.OpCondBr || !inner.Contains(end.Blocks[0]) || len(l.innerExits(inner)) != 1 {
		return form{}, false
	}
	test := end.Args[0]
	if test.Op != ir.OpICmp || test.Pred != ir.SLT || test.Args[0].Op != ir.OpPhi || test.Args[0].Block != inner.Header {
		return form{}, false
	}
	i, bound := test.Args[0], test.Args[1]
	start := i.Incoming(inner.Preheader())
	step, ok := l.growth(outer, inner, i, i.Incoming(inner.Latches[0]))
	if !ok || !slices.Equal(step.poly, poly.Const(1)) || outer.Contains(start.Block) || outer.Contains(bound.Block) {
		return form{}, false
	}
	count, ok := l.difference(ir.SLT, l.expr(start), l.expr(bound))
	count.needs = withNeed(count.needs, nest.Assume{Poly: count.poly})
	return count, ok
}

// valueAt returns an induction's value after that many iterations.
func (l *lifter) valueAt(iv induction, iterations poly.Poly) *nest.Expr {
	gain := iv.step.Mul(iterations)
	if iv.phi.Type.IsPointer() {
		return l.n.Op(ir.OpGEP, iv.phi.Type, iv.start, l.index(gain, ir.I64))
	}
	return l.index(l.settle(l.affine(iv.start)).Add(gain), iv.phi.Type)
}

func (l *lifter) index(p poly.Poly, t *ir.Type) *nest.Expr {
	if !p.IsAffine() {
		l.refuse("a counter's step is too complicated")
	}
	if t == ir.I64 {
		return l.n.Index(p)
	}
	e := l.n.Op(ir.OpTrunc, t, l.n.Index(p))
	l.forms[e] = form{poly: p}
	return e
}

// leave gives the header's values what they hold once the loop has ended.
func (l *lifter) leave(loop *nest.Loop, first poly.Poly, inductions []induction) {
	for _, v := range loop.Counter.Source.Values {
		if v.Op.IsPure() {
			delete(l.values, v)
		}
	}
	span := l.n.Min(loop.Hi...).Sub(first)
	for _, iv := range inductions {
		last := l.valueAt(iv, l.n.Max(span, nil))
		// As a subscript it is of more use without the maximum.
		simple := l.valueAt(iv, span)
		if l.values[iv.phi] = last; last != simple {
			if last.Is(ir.OpGEP) {
				last, simple = last.Args[1], simple.Args[1]
			}
			l.forms[last] = form{l.affine(simple).poly, []nest.Assume{{Poly: span}}}
		}
	}
}
