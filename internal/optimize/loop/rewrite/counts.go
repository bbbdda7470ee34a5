package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// countStrip is how many iterations a 16-bit variable can count.
const countStrip = 1 << 15

// NarrowCounts cuts a loop that only counts the elements that pass some tests into strips.
// Within one, each count fits lanes that are as narrow as the elements, or 16 bits.
func (r *Rewriter) NarrowCounts(l *nest.Loop) (*nest.Loop, bool) {
	writes, bytes := nest.Writes(l), 2
	r.Visit(l.Body, func(e *nest.Expr) bool {
		if e.Kind == nest.KindLoad {
			bytes = max(bytes, e.Type.Size())
		}
		return true
	})
	if l.While != nil || len(l.Lo) != 1 || len(l.Hi) != 1 || len(l.Body) == 0 || len(l.Carried()) != len(l.Body) || r.Uses(l.Bounds()...).Meets(writes) {
		return nil, false
	}
	var before, body, after []nest.Stmt
	for _, s := range l.Body {
		count, ok := s.(*nest.Assign)
		if !ok || !count.Var.Type.IsInt() || count.Var.Type.Size() <= bytes {
			return nil, false
		}
		test := r.countedTest(count)
		if test == nil || slices.ContainsFunc(l.Carried(), func(v *nest.Var) bool { return test.Uses.Has(v.Place) }) {
			return nil, false
		}
		t, wide := ir.Int(8*bytes), count.Var.Type
		part := r.NewVar(t)
		part.Carried = part.Carried.With(l.Counter.Place)
		before = append(before, &nest.Assign{Var: part, Value: r.Const(t, 0)})
		body = append(body, &nest.Assign{Var: part, Value: r.Choose(test, r.Op(ir.OpAdd, t, r.Read(part), r.Const(t, 1)), r.Read(part))})
		after = append(after, &nest.Assign{Var: count.Var, Value: r.Op(ir.OpAdd, wide, r.Read(count.Var), r.Op(ir.OpZExt, wide, r.Read(part)))})
	}
	strips, strip := r.inStrips(l, poly.Const(countStrip))
	strip.Body, strips.Body = body, slices.Concat(before, []nest.Stmt{strip}, after)
	return strips, true
}

// inStrips returns a loop without a body over the strips of l, and l for one of them.
func (r *Rewriter) inStrips(l *nest.Loop, size poly.Poly) (strips, strip *nest.Loop) {
	counter := r.NewCounter(l.Counter.Source)
	for _, v := range l.Carried() {
		v.Carried = v.Carried.With(counter.Place)
	}
	first := l.Lo[0].Add(counter.Poly().Mul(size))
	strip = &nest.Loop{Counter: l.Counter, Lo: []poly.Poly{first}, Hi: append(slices.Clip(l.Hi), first.Add(size)), Body: l.Body}
	strips = nest.Range(counter, nil, r.CeilDiv(r.Min(l.Spans()...), size))
	strip.Estimate = min(l.Trips(), countStrip)
	strips.Estimate = l.Trips() / strip.Estimate
	return strips, strip
}

// countedTest returns the condition under which s adds one to its variable, if that is all it does.
func (r *Rewriter) countedTest(s *nest.Assign) *nest.Expr {
	old, e := r.Read(s.Var), s.Value
	next := r.Op(ir.OpAdd, old.Type, old, r.Const(old.Type, 1))
	switch {
	case e.Is(ir.OpSelect) && e.Args[1] == next && e.Args[2] == old:
		return e.Args[0]
	case e.Is(ir.OpSelect) && e.Args[1] == old && e.Args[2] == next:
		return r.Not(e.Args[0])
	case e.Is(ir.OpAdd) && e.Args[0] == old && e.Args[1].Is(ir.OpZExt) && e.Args[1].Args[0].Type == ir.I1:
		return e.Args[1].Args[0]
	}
	return nil
}
