package elementary

import (
	"math"

	"github.com/quern/quern/ir"
)

func pow(x, y num) num {
	a := x.abs()
	// Beyond 2**64 every exponent is even, and gives 0, 1 or infinity.
	result := byType(x, pow32, pow64)(a, y.within(-0x1p64, 0x1p64))
	return rarely(isUnusual(x).or(y.compare(ir.FUNO, y)), []num{result}, func() []num {
		inf, zero := x.c(math.Inf(1)), x.c(0)
		isInf := a.compare(ir.FOEQ, inf)
		result := a.is(ir.FOEQ, 0).pick(y.is(ir.FOGT, 0).pick(zero, inf), result)
		result = isInf.pick(y.is(ir.FOGT, 0).pick(inf, zero), result)

		halved := y.times(0.5)
		odd := isWhole(y).and(halved.compare(ir.FONE, halved.op1(ir.OpFTrunc)))
		result = odd.pick(result.withSign(x), result)
		negative := x.is(ir.FOLT, 0).and(a.compare(ir.FONE, inf))
		result = negative.pick(isWhole(y).pick(result, x.c(math.NaN())), result)
		result = x.compare(ir.FUNO, y).pick(x.add(y), result)
		return []num{x.is(ir.FOEQ, 1).or(y.is(ir.FOEQ, 0)).pick(x.c(1), result)}
	})[0]
}

func isWhole(x num) num { return x.compare(ir.FOEQ, x.op1(ir.OpFTrunc)) }

// pow32 works in float64, which has the extra bits that the logarithm needs.
func pow32(x, y num) num {
	k, f := decompose(x)
	k, f = k.extend(ir.Double), f.extend(ir.Double)
	s := f.div(f.plus(2))
	z := s.mul(s)
	logarithm := z.polynomial(powLog32).fma(z, z.c(2)).fma(s.times(math.Log2E), k)
	t := logarithm.mul(y.extend(ir.Double)).within(-200, 200)
	e := nearest(t, 1, t.format().Bias())
	return twoTo(t.sub(e.n), twoTo32).mul(e.power()).narrow(ir.Float)
}

func pow64(x, y num) num {
	t := longLog(x).scaled(y)
	high := clampExponent(t.high, 1)
	low := high.compare(ir.FOEQ, t.high).pick(t.low, x.c(0))
	e := nearest(high, math.Log2E, 2*x.format().Bias())
	r := orderedSum(minusLn2(high, e.n, 0), minusLn2(low, e.n, 1))
	head := orderedSum(x.c(1), r.high)
	tail := r.high.polynomial(exp64).fma(r.high.mul(r.high), r.low.fma(head.high, head.low))
	return e.scale(head.high.add(tail))
}

// longLog returns log x to about 65 bits, as 2s + s³(2/3 + s²P(s²)) with s = f/(2+f).
func longLog(x num) pair {
	k, f := decompose(x)
	divisor := orderedSum(x.c(2), f)
	inverse := x.c(1).div(divisor.high)
	quotient := f.mul(inverse)
	minus := quotient.neg()
	s := pair{quotient, minus.fma(divisor.low, minus.fma(divisor.high, f)).mul(inverse)}
	z := s.mul(s)
	factor := constantPair(x, twoThirdsParts).addSmaller(z.scaled(z.high.polynomial(powLog64)))
	near := pair{s.high.times(2), s.low.times(2)}.addSmaller(z.mul(s).mul(factor))
	return ln2(x).scaled(k).addSmaller(near)
}
