package elementary

import (
	"math"

	"github.com/quern/quern/ir"
)

// An exponent is an integer n, with a copy that has n plus a bias in its low bits.
type exponent struct{ n, shifted num }

// nearest rounds x*factor to an integer.
func nearest(x num, factor float64, bias int) exponent {
	shifter := x.shifter() + float64(bias)
	var shifted num
	if factor == 1 {
		shifted = x.plus(shifter)
	} else {
		shifted = x.fma(x.c(factor), x.c(shifter))
	}
	return exponent{shifted.plus(-shifter), shifted}
}

// power returns 2**n, given that the bias is the format's and the result is normal.
func (e exponent) power() num { return e.shifted.bits().shl(e.n.format().Fraction()).float() }

// scale returns x * 2**n, given that the bias is twice the format's. It takes two
// steps, so that the result overflows and underflows as it should.
func (e exponent) scale(x num) num {
	biased, fraction := e.shifted.bits(), x.format().Fraction()
	first := biased.shr(1).shl(fraction)
	second := biased.shl(fraction).op2(ir.OpSub, first)
	return x.mul(first.float()).mul(second.float())
}

// clampExponent brings x to where e**(x*unit) has only just become 0 or infinite.
func clampExponent(x num, unit float64) num {
	f := x.format()
	return x.within(-float64(f.Bias()+f.Fraction()+2)*math.Ln2/unit, float64(f.Bias()+2)*math.Ln2/unit)
}

func ln2(like num) pair { return constantPair(like, byType(like, ln2Parts32, ln2Parts64)) }

// minusLn2 returns x - n*(one part of log 2).
func minusLn2(x, n num, part int) num {
	return n.fma(x.c(-byType(x, ln2Parts32, ln2Parts64)[part]), x)
}

// expSlope returns (e**r - 1) / r for |r| up to log(2)/2.
func expSlope(r num) num { return r.polynomial(byType(r, exp32, exp64)).fma(r, r.c(1)) }

// twoTo returns 2**r for |r| up to 1/2.
func twoTo(r num, coefficients []float64) num { return r.polynomial(coefficients).fma(r, r.c(1)) }

func exp(x num) num {
	x = clampExponent(x, 1)
	e := nearest(x, math.Log2E, 2*x.format().Bias())
	r := minusLn2(minusLn2(x, e.n, 0), e.n, 1)
	return e.scale(expSlope(r).fma(r, r.c(1)))
}

func exp2(x num) num {
	x = clampExponent(x, math.Ln2)
	e := nearest(x, 1, 2*x.format().Bias())
	return e.scale(twoTo(x.sub(e.n), byType(x, twoTo32, twoTo64)))
}

// tanh is a polynomial below 1, and 1 - 2/(e**2x + 1) above.
func tanh(x num) num {
	a := x.abs().atMost(byType(x, 10.0, 20.0))
	z := a.mul(a)
	near := z.polynomial(byType(x, tanh32, tanh64)).mul(z).fma(a, a)

	twice := a.add(a)
	e := nearest(twice, math.Log2E, x.format().Bias())
	r := minusLn2(twice, e.n, 0)
	if !x.isSingle() { // float32 happens to hold log 2 almost exactly
		r = minusLn2(r, e.n, 1)
	}
	power := e.power()
	far := x.c(1).sub(x.c(2).div(expSlope(r).fma(r.mul(power), power.plus(1))))
	return a.is(ir.FOLT, 1).pick(near, far).withSign(x)
}

// erf is a polynomial near 0, and 1 - 2**polynomial further out.
func erf(x num) num {
	a := x.abs().atMost(byType(x, 4.0, 6.0))
	near := a.mul(a).polynomial(byType(x, erfNear32, erfNear64)).fma(a, a)

	// The polynomial is 3 too large, which makes it small where its rounding matters.
	logarithm := a.plus(-1).polynomial(byType(x, erfFar32, erfFar64))
	e := nearest(logarithm, 1, x.format().Bias()-3)
	far := twoTo(logarithm.sub(e.n), byType(x, twoTo32, twoTo64)).neg().fma(e.power(), x.c(1))
	return a.is(ir.FOLT, 0.9375).pick(near, far).withSign(x)
}
