package emit

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// shift returns p for an instance, in terms of the counters of the first one.
func (e *emitter) shift(p poly.Poly, at instance) poly.Poly {
	for k, a := range e.axes {
		if c := at.copy(k); c > 0 && p.Has(a.loop.Counter.Atom) {
			p = p.Add(p.Coef(a.loop.Counter.Atom).Scale(int64(c * a.lanes)))
		}
	}
	return p
}

// hidden returns the variance that the polynomials have other than through counters.
func (e *emitter) hidden(polys ...poly.Poly) (v variance) {
	e.n.Hidden(func(x *nest.Expr) {
		if v |= e.variance(x.Uses); x.Risky && e.mask != nil {
			v |= e.mask.variance
		}
	}, polys...)
	return v
}

// byLane splits off the terms of p that vary by lane other than through the counter.
func (e *emitter) byLane(p poly.Poly) (steady, scattered poly.Poly) {
	if e.n.IsPlain(p) {
		return p, nil
	}
	for _, t := range p {
		var x *nest.Expr
		if t.Mono[0].IsVariable() {
			x = e.n.Unknown(t.Mono[0]).Expr
		}
		if a, _ := e.vectorAxis(e.varianceOf(x)); a != nil {
			scattered = append(scattered, t)
		} else {
			steady = append(steady, t)
		}
	}
	return steady, scattered
}

func (e *emitter) varianceOf(x *nest.Expr) variance {
	if x == nil {
		return 0
	}
	return e.variance(x.Uses)
}

// index returns p, cut to the integer type t.
func (e *emitter) index(p poly.Poly, at instance, t *ir.Type) *ir.Value {
	steady, scattered := e.byLane(p)
	first := e.resize(e.sum(e.shift(steady, at), at), t)
	a, _ := e.vectorAxis(e.variance(e.n.Uses(p)))
	if a == nil {
		return first
	}
	return e.b.Add(e.splat(first, a.lanes), e.laneOffsets(a, steady.Coef(a.loop.Counter.Atom), scattered, at, t))
}

// laneOffsets returns, for each lane, its number times step plus the scattered terms.
func (e *emitter) laneOffsets(a *axis, step, scattered poly.Poly, at instance, t *ir.Type) *ir.Value {
	vector := ir.Vector(t, a.lanes)
	times := func(x *ir.Value, factor poly.Poly) *ir.Value {
		if c, ok := factor.Const(); ok && c == 1 {
			return x
		}
		return e.b.Mul(x, e.splat(e.resize(e.sum(factor, at), t), a.lanes))
	}
	var total *ir.Value
	if c, ok := step.Const(); !ok {
		total = times(constants(vector, func(lane int64) int64 { return lane }), step)
	} else if c != 0 || len(scattered) == 0 {
		total = constants(vector, func(lane int64) int64 { return lane * c })
	}
	for _, term := range scattered {
		atom := term.Mono[0]
		part := times(e.resize(e.value(e.n.Unknown(atom).Expr, at), vector), poly.Poly{term}.Coef(atom))
		if total != nil {
			part = e.b.Add(total, part)
		}
		total = part
	}
	return total
}

// resize truncates or sign-extends an integer.
func (e *emitter) resize(x *ir.Value, t *ir.Type) *ir.Value {
	switch from, to := x.Type.Scalar().Bits, t.Scalar().Bits; {
	case from == to:
		return x
	case x.IsConst():
		return ir.ConstInt(t, x.Int())
	case from > to:
		return e.b.Convert(ir.OpTrunc, x, t)
	}
	return e.b.Convert(ir.OpSExt, x, t)
}

// sum returns the scalar p, with counters as in the first instance. It adds the
// terms from the outermost loop's inwards, so that each partial sum can be hoisted.
func (e *emitter) sum(p poly.Poly, at instance) *ir.Value {
	if p.IsWild() {
		panic("emit: a polynomial outgrew its limits")
	}
	p, constant := p.SplitConst()
	if len(p) == 0 {
		return word(constant)
	}
	key := cacheKey{poly: p.Key()}
	if !e.n.IsPlain(p) {
		key.at, key.mask = at.on(e.hidden(p)), e.mask
	}
	total := e.remember(key, e.n.Uses(p), func() *ir.Value {
		last := e.innermost(p)
		coef, rest := p.Divide(poly.Monomial{last})
		term := e.atom(last, at)
		if c, ok := coef.Const(); ok && c == -1 && len(rest) > 0 {
			return e.b.Sub(e.sum(rest, at), term)
		} else if !ok || c != 1 {
			term = e.b.Mul(term, e.sum(coef, at))
		}
		if len(rest) == 0 {
			return term
		}
		return e.b.Add(e.sum(rest, at), term)
	})
	return e.add(total, word(constant))
}

// innermost returns the atom of p that changes most often.
func (e *emitter) innermost(p poly.Poly) poly.Atom {
	best, bestDepth := p.Top(), -1
	for _, t := range p {
		if a := t.Mono[0]; !a.IsVariable() {
			if t.Coef < 0 && bestDepth < 0 {
				best = a // taken last, it is subtracted, not negated
			}
		} else {
			depth := 0
			uses := e.n.Uses(poly.Of(a))
			for c, pos := range e.counters {
				if uses.Has(c.Place) || uses.Meets(e.n.Vars()) {
					depth = max(depth, pos.depth)
				}
			}
			if depth > bestDepth {
				best, bestDepth = a, depth
			}
		}
	}
	return best
}

func (e *emitter) atom(a poly.Atom, at instance) *ir.Value {
	u := e.n.Unknown(a)
	switch {
	case u.Counter != nil:
		return e.counters[u.Counter].value
	case a.IsVariable():
		return e.resize(e.value(u.Expr, at), ir.I64)
	}
	// A symbol is safe to compute anywhere, whatever lanes are active.
	mask := e.mask
	e.mask = nil
	defer func() { e.mask = mask }()
	return e.resize(e.value(u.Expr, 0), ir.I64)
}

// holds returns whether p >= 0. When p moves by one from lane to lane, that is a
// run of lanes, and takes no vector arithmetic.
func (e *emitter) holds(p poly.Poly, at instance) *ir.Value {
	steady, scattered := e.byLane(p)
	if a, _ := e.vectorAxis(e.variance(e.n.Uses(p))); a != nil && len(scattered) == 0 {
		switch step, ok := p.Coef(a.loop.Counter.Atom).Const(); {
		case ok && step == -1:
			return e.firstLanes(e.sum(e.shift(steady, at).Plus(1), at), a.lanes)
		case ok && step == 1:
			return e.b.Not(e.firstLanes(e.sum(e.shift(steady, at).Scale(-1), at), a.lanes))
		}
	}
	p, constant := p.SplitConst()
	if p[0].Coef < 0 && len(p) == 1 {
		x := e.index(p.Scale(-1), at, ir.I64)
		return e.b.ICmp(ir.SLE, x, ir.ConstInt(x.Type, constant))
	}
	x := e.index(p, at, ir.I64)
	return e.b.ICmp(ir.SGE, x, ir.ConstInt(x.Type, -constant))
}

// add and the following fold constants, so that known counts leave no loop behind.
func (e *emitter) add(x, y *ir.Value) *ir.Value {
	switch {
	case x.IsConst() && y.IsConst():
		return word(x.Int() + y.Int())
	case y.IsInt(0):
		return x
	}
	return e.b.Add(x, y)
}

func (e *emitter) sub(x, y *ir.Value) *ir.Value {
	if y.IsConst() {
		return e.add(x, word(-y.Int()))
	}
	return e.b.Sub(x, y)
}

func (e *emitter) extreme(op ir.Op, x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case !x.IsConst() || !y.IsConst():
		return e.b.Op(op, x, y)
	case op == ir.OpSMin:
		return word(min(x.Int(), y.Int()))
	}
	return word(max(x.Int(), y.Int()))
}
