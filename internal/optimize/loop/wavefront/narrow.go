package wavefront

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// Go programs count in int. Where a step only adds small numbers and picks among its
// inputs, the count of steps bounds the values, and 32 bits hold them.

// A growth bounds a 64-bit value: by states times the greatest value that changes, plus
// sizes times the greatest that does not, plus constant.
type growth struct{ states, sizes, constant int64 }

func (g growth) max(h growth) growth {
	return growth{max(g.states, h.states), max(g.sizes, h.sizes), max(g.constant, h.constant)}
}

// Bits of the values that a band starts from, of those that stay, and of all that its steps may add.
const stateBits, sizeBits, gainBits = 29, 16, 30

// growth returns what one step may add to any value, and whether lanes can be narrow.
func (w *Wavefront) growth() (most growth, ok bool) {
	ok = slices.ContainsFunc(w.outputs, func(o *output) bool { return o.Type == ir.I64 }) &&
		!slices.ContainsFunc(w.outputs, func(o *output) bool { return o.Type == ir.Double })
	for _, s := range w.sweeps {
		g := grower{w, s, &ok, map[*nest.Expr]growth{}}
		for _, v := range s.Carried() {
			g.of[w.Read(v)] = growth{states: 1}
		}
		// Each statement may build on those before it.
		var total growth
		for stmt := range nest.Walk(s.Body) {
			var own growth
			w.Exprs(stmt, w.Visitor(func(e *nest.Expr) bool {
				if e.Type == ir.I64 {
					own = own.max(g.bound(e))
				} else if len(e.Args) > 0 && e.Args[0].Type == ir.I64 {
					ok = ok && (e.Is(ir.OpTrunc) || e.Is(ir.OpSIToFP) || e.Is(ir.OpICmp) && !e.Pred.IsUnsigned())
				}
				ok = ok && e.Kind != nest.KindHolds
				return e.Kind != nest.KindLoad && !g.isFixed(e)
			}))
			total = growth{max(total.states, own.states), total.sizes + own.sizes, total.constant + own.constant}
		}
		most = most.max(total)
	}
	return most, ok && most.states <= 1 && most.sizes < 1<<8 && most.constant < 1<<sizeBits
}

type grower struct {
	*Wavefront
	*sweep
	ok *bool
	of map[*nest.Expr]growth
}

// isFixed reports whether e is the same all along a row, and is computed before it.
func (g grower) isFixed(e *nest.Expr) bool { return g.isSteady(g.sweep, e) && e.Type != ir.I1 }

func (g grower) bound(e *nest.Expr) growth {
	if _, known := g.of[e]; !known {
		g.of[e] = g.compute(e)
		*g.ok = *g.ok && g.of[e].states <= 1 && g.of[e].sizes < 1<<8 && g.of[e].constant < 1<<sizeBits
	}
	return g.of[e]
}

func (g grower) compute(e *nest.Expr) growth {
	c, isConst := e.Int()
	switch {
	case isConst:
		*g.ok = *g.ok && c > -1<<sizeBits
		return growth{constant: max(c, -c)}
	case e.Kind == nest.KindIndex && e.Uses.Meets(nest.Writes(g.rows)):
		step, isConst := e.Poly.Coef(g.Counter.Atom).Const()
		*g.ok = *g.ok && isConst
		return growth{states: 1, constant: max(step, -step)}
	case g.isFixed(e):
		return growth{sizes: 1}
	case e.Kind == nest.KindRead:
		return growth{states: 1}
	case e.Kind == nest.KindLoad:
		_, flows := g.sources[e.Access]
		*g.ok = *g.ok && flows
		return growth{states: 1}
	}
	switch e.Op {
	case ir.OpZExt, ir.OpSExt:
		if bits := e.Args[0].Type.Bits; bits <= 8 {
			return growth{constant: 1 << bits}
		}
	case ir.OpAbs:
		return g.bound(e.Args[0])
	case ir.OpSelect, ir.OpSMin, ir.OpSMax:
		return g.bound(e.Args[len(e.Args)-2]).max(g.bound(e.Args[len(e.Args)-1]))
	case ir.OpAdd, ir.OpSub:
		x, y := g.bound(e.Args[0]), g.bound(e.Args[1])
		return growth{x.states + y.states, x.sizes + y.sizes, x.constant + y.constant}
	}
	*g.ok = false
	return growth{}
}

// laneType returns the type in which vectors hold t.
func (b *builder) laneType(t *ir.Type) *ir.Type {
	if b.narrow && t == ir.I64 {
		return ir.I32
	}
	return t
}

func (b *builder) vectorOf(t *ir.Type) *ir.Type { return ir.Vector(b.laneType(t), b.lanes) }

// toLane converts a scalar or a vector to its lane type, and fromLane back to t.
func (b *builder) toLane(e *nest.Expr) *nest.Expr {
	if t := b.laneType(e.Type.Scalar()); t != e.Type.Scalar() {
		return b.Op(ir.OpTrunc, e.Type.WithScalar(t), e)
	}
	return e
}

func (b *builder) fromLane(e *nest.Expr, t *ir.Type) *nest.Expr {
	if e.Type != t {
		return b.Op(ir.OpSExt, t, e)
	}
	return e
}

// sizes measures what enters a band with narrow lanes. Its variables collect the bits of magnitudes.
type sizes struct {
	*builder
	growth
	states, fixed *nest.Var
}

func (b *builder) newSizes(g growth) *sizes {
	s := &sizes{b, g, b.NewVar(ir.I64), b.NewVar(ir.I64)}
	s.states.Carried, s.fixed.Carried = b.Counters(), b.Counters()
	return s
}

func (s *sizes) start() (stmts []nest.Stmt) {
	if !s.narrow {
		return nil
	}
	stmts = []nest.Stmt{&nest.Assign{Var: s.states, Value: s.Const(ir.I64, 0)}, &nest.Assign{Var: s.fixed, Value: s.Const(ir.I64, 0)}}
	for _, e := range s.invariants {
		stmts = append(stmts, s.measure(e, false)...)
	}
	return stmts
}

// measure notes a value that steps start from, or else one that they add.
func (s *sizes) measure(e *nest.Expr, isState bool) []nest.Stmt {
	if !s.narrow || e.Type != ir.I64 {
		return nil
	}
	v := s.fixed
	if isState {
		v = s.states
	}
	magnitude := s.Op(ir.OpXor, ir.I64, e, s.Op(ir.OpAShr, ir.I64, e, s.Const(ir.I64, 63)))
	return []nest.Stmt{&nest.Assign{Var: v, Value: s.Op(ir.OpOr, ir.I64, s.Read(v), magnitude)}}
}

// measureAbove notes what the first lane will take from the band above.
func (s *sizes) measureAbove() (stmts []nest.Stmt) {
	for _, l := range s.lines {
		if l.above != nil {
			stmts = append(stmts, s.measure(s.Load(l.element(nil, s.within.Poly().Plus(-l.least))), true)...)
		}
	}
	if stmts == nil {
		return nil
	}
	l := nest.Range(s.within, nil, s.steps, stmts...)
	l.Leftover = true
	l.Lanes, l.Copies, l.Reductions = s.lanes/2, 2, []*nest.Reduction{{Var: s.states, Op: ir.OpOr}}
	return []nest.Stmt{l}
}

// fit returns whether no value of the band's steps can outgrow its lanes.
func (s *sizes) fit() *nest.Expr {
	if !s.narrow {
		return s.Bool(true)
	}
	below := func(e *nest.Expr, bits int) *nest.Expr { return s.Compare(ir.ULT, e, s.Const(ir.I64, 1<<bits)) }
	each := s.Opaque(s.Read(s.fixed)).Plus(1).Scale(s.growth.sizes).Plus(s.constant)
	gain := s.Op(ir.OpMul, ir.I64, s.Index(each), s.Index(s.steps.Add(poly.Const(1))))
	return s.And(below(s.Read(s.states), stateBits), below(s.Read(s.fixed), sizeBits), below(s.Index(s.steps), gainBits), below(gain, gainBits))
}
