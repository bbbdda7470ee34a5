package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// wrapped returns an index like (i+1) % n without its division, hoping that it passes
// either end by less than n. It returns nil for any other value.
func (l *lifter) wrapped(v *ir.Value) *nest.Expr {
	if !l.given.Hopeful || v.Type != ir.I64 || !l.flow.indexing[v] || l.corrected[v] {
		return nil
	}
	dividend, divisor, floors := asRemainder(v)
	if dividend == nil || len(l.expr(divisor).Uses) > 0 {
		return nil
	}
	x, size := l.affine(l.expr(dividend)), l.affine(l.expr(divisor))
	needs := withNeed(x.needs, size.needs...)
	if v.Op == ir.OpAnd {
		size.poly = size.poly.Plus(1)
		mask := l.expr(divisor)
		if c, isConst := mask.Int(); isConst && c&(c+1) != 0 {
			return nil
		} else if !isConst {
			spare := l.n.Op(ir.OpAnd, ir.I64, mask, l.n.Index(size.poly))
			needs = withNeed(needs, nest.Assume{Poly: l.n.Opaque(spare).Scale(-1)})
		}
	}
	counted, offsets := l.withoutOffsets(x.poly)
	if !l.n.IsPlain(counted) || x.poly.IsWild() || size.poly.IsWild() || slices.Equal(x.poly, poly.Of(x.poly.Top())) || !l.turnsOnce(counted, size.poly) {
		return nil
	}
	l.relyOn(offsets)
	if !floors {
		needs = withNeed(needs, nest.Assume{Poly: x.poly})
	}
	p := lessWholeTurns(x.poly, size.poly)
	index := l.n.Wrap(p, size.poly)
	l.require(l.n.Unknown(index.Top()).Expr, withNeed(needs, nest.Assume{Poly: size.poly.Plus(-1)}, nest.Assume{Poly: p.Add(size.poly)}, nest.Assume{Poly: size.poly.Scale(2).Plus(-1).Sub(p)}))
	l.given.Hoped = true
	return l.n.Index(index)
}

// asRemainder takes apart the ways to write x modulo n, and for x & mask returns the mask.
// It floors if the result is never negative.
func asRemainder(v *ir.Value) (x, n *ir.Value, floors bool) {
	if inner := correctedBy(v); inner != nil {
		return inner.Args[0], inner.Args[1], true
	}
	if v.Op == ir.OpSRem || v.Op == ir.OpURem || v.Op == ir.OpAnd {
		return v.Args[0], v.Args[1], v.Op == ir.OpAnd
	}
	return nil, nil, false
}

// correctedBy returns the remainder r, if v is (r+n) % n, or r plus n where r is negative.
func correctedBy(v *ir.Value) *ir.Value {
	raised := func(sum *ir.Value) *ir.Value {
		for i, r := range sum.Args {
			if sum.Op == ir.OpAdd && r.Op == ir.OpSRem && isSame(r.Args[1], sum.Args[1-i]) {
				return r
			}
		}
		return nil
	}
	switch v.Op {
	case ir.OpSRem, ir.OpURem:
		if r := raised(v.Args[0]); r != nil && isSame(r.Args[1], v.Args[1]) {
			return r
		}
	case ir.OpSelect:
		test, r := v.Args[0], raised(v.Args[1])
		if r != nil && v.Args[2] == r && test.Op == ir.OpICmp && test.Pred == ir.SLT && test.Args[0] == r && test.Args[1].IsInt(0) {
			return r
		}
	}
	return nil
}

func isSame(v, w *ir.Value) bool { return v == w || v.IsConst() && w.IsInt(v.Int()) }

// turnsOnce reports whether p is an offset from a counter that seems to have no more values than size.
func (l *lifter) turnsOnce(p, size poly.Poly) bool {
	varying, _ := p.SplitInvariant()
	if len(varying) == 0 {
		return false
	}
	limit, isConst := size.Const()
	return !slices.ContainsFunc(varying, func(t poly.Term) bool {
		loop := l.loops[l.forest.Of(l.n.Unknown(t.Mono[0]).Counter.Source)]
		trips, _ := loop.MaxTrips()
		if t.Mono[1] != 0 || t.Coef != 1 && t.Coef != -1 || len(loop.Hi) == 0 {
			return true
		} else if isConst {
			return trips > limit || trips < 0 && len(varying) == 1
		}
		turns, _ := loop.Hi[0].Divide(size[0].Mono)
		return len(turns) > 0 && !slices.Equal(turns, poly.Const(size[0].Coef))
	})
}

// lessWholeTurns takes from p the multiple of size that keeps a dividend positive.
func lessWholeTurns(p, size poly.Poly) poly.Poly {
	if n, isConst := size.Const(); isConst && n > 0 {
		_, offset := p.SplitConst()
		return p.Plus(-(offset + n/2) / n * n)
	}
	for _, t := range p {
		if len(size) > 0 && t.Mono == size[0].Mono {
			return p.Sub(size.Scale(t.Coef / size[0].Coef))
		}
	}
	return p
}
