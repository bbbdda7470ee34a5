package elementary

import (
	"math"
	"slices"

	"github.com/quern/quern/ir"
)

// A cheapPower is an exponent that takes a few instructions.
type cheapPower struct {
	exponent float64
	of       func(x num) num
}

var cheapPowers = []cheapPower{
	{0, func(x num) num { return x.c(1) }},
	{1, func(x num) num { return x }},
	{2, func(x num) num { return x.mul(x) }},
	{-1, func(x num) num { return x.c(1).div(x) }},
	{0.5, root},
	{3, func(x num) num {
		square := exactProduct(x, x)
		return ifFinite(square.high.mul(x), square.high.fma(x, square.low.mul(x)))
	}},
	{4, func(x num) num {
		square := exactProduct(x, x)
		return ifFinite(square.high.mul(square.high), square.high.fma(square.high, square.low.mul(square.high.times(2))))
	}},
	{-0.5, func(x num) num {
		rough := x.c(1).div(root(x))
		near := exactProduct(x, rough)
		excess := near.low.fma(rough, near.high.fma(rough, x.c(-1)))
		return excess.compare(ir.FORD, excess).pick(rough.times(-0.5).fma(excess, rough), rough)
	}},
}

// root differs from a square root for -0 and -Inf.
func root(x num) num {
	return x.is(ir.FOEQ, math.Inf(-1)).pick(x.c(math.Inf(1)), x.op1(ir.OpSqrt).abs())
}

// ifFinite returns exact, unless rough shows that its parts have overflowed.
func ifFinite(rough, exact num) num { return rough.abs().is(ir.FOLT, math.Inf(1)).pick(exact, rough) }

func cheapPowerOf(y *ir.Value) int {
	return slices.IndexFunc(cheapPowers, func(p cheapPower) bool { return y.IsConst() && y.Float() == p.exponent })
}

// IsCheapExponent reports whether y is a constant for which [Build] makes a power of a few instructions, with no branch.
func IsCheapExponent(y *ir.Value) bool { return cheapPowerOf(y) >= 0 && y.Type.Scalar().Bits > 16 }

// pow gives each lane the same bits whether its exponent is known now or only at run time.
func pow(x, y num) num {
	if i := cheapPowerOf(y.v); i >= 0 {
		return cheapPowers[i].of(x)
	} else if y.v.IsConst() {
		return anyPower(x, y)
	}
	cheap := y.is(ir.FOEQ, cheapPowers[0].exponent)
	for _, p := range cheapPowers[1:] {
		cheap = cheap.or(y.is(ir.FOEQ, p.exponent))
	}
	result := ifAny(x.with(x.b.Not(cheap.v)), x, func() num { return anyPower(x, y) })
	return rarely(cheap, []num{result}, func() []num {
		for _, p := range cheapPowers {
			wanted := y.is(ir.FOEQ, p.exponent)
			result = ifAny(wanted, result, func() num { return wanted.pick(p.of(x), result) })
		}
		return []num{result}
	})[0]
}

// ifAny returns what then builds if the mask holds in some lane, and else otherwise.
func ifAny(mask, otherwise num, then func() num) num {
	return mask.with(mask.b.If(mask.anyLane(), func() []*ir.Value { return []*ir.Value{then().v} }, func() []*ir.Value { return []*ir.Value{otherwise.v} })[0])
}

func anyPower(x, y num) num {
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
