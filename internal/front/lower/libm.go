package lower

import (
	"math"

	"github.com/quern/quern/ir"
)

// doubles builds the functions of libm that have no op from those that have, on
// doubles or vectors of them. It never branches, so loops round them vectorize.
// Each is within 4 ULP, and so within 1 ULP once it is rounded to float.
type doubles struct {
	*ir.Builder
	t *ir.Type
}

func (d doubles) of(x float64) *ir.Value { return ir.ConstFloat(d.t, x) }

func (d doubles) widen(x *ir.Value) *ir.Value {
	if x.Type.Scalar() == ir.Double {
		return x
	}
	return d.Convert(ir.OpFPExt, x, x.Type.WithScalar(ir.Double))
}

func (d doubles) is(x *ir.Value, pred ir.Predicate, y float64) *ir.Value {
	return d.FCmp(pred, x, d.of(y))
}

func (d doubles) isNaN(x *ir.Value) *ir.Value { return d.FCmp(ir.FUNO, x, x) }

func (d doubles) isInf(x *ir.Value) *ir.Value { return d.is(d.abs(x), ir.FOEQ, math.Inf(1)) }

func (d doubles) abs(x *ir.Value) *ir.Value { return d.Op(ir.OpFAbs, x) }

func (d doubles) signed(x, like *ir.Value) *ir.Value { return d.Op(ir.OpCopySign, x, like) }

// unlessNaN returns x, or fallback where x is NaN.
func (d doubles) unlessNaN(x, fallback *ir.Value) *ir.Value { return d.Select(d.isNaN(x), fallback, x) }

// series returns x times the sum over k < terms of coefficient(k)·z^k, where
// coefficient(0) is 1. It leaves zeros as they are.
func (d doubles) series(x, z *ir.Value, terms int, coefficient func(k int) float64) *ir.Value {
	sum := d.of(coefficient(terms - 1))
	for k := terms - 2; k > 0; k-- {
		sum = d.FMA(sum, z, d.of(coefficient(k)))
	}
	return d.signed(d.FMA(d.FMul(sum, z), x, x), x)
}

func inverseFactorial(n int) float64 {
	product := 1.0
	for k := 2; k <= n; k++ {
		product *= float64(k)
	}
	return 1 / product
}

func (d doubles) exp10(x *ir.Value) *ir.Value { return d.Op(ir.OpPow, d.of(10), x) }

func (d doubles) expm1(x *ir.Value) *ir.Value {
	near := d.series(x, x, 19, func(k int) float64 { return inverseFactorial(k + 1) })
	return d.Select(d.is(d.abs(x), ir.FOLT, 1), near, d.FSub(d.Op(ir.OpExp, x), d.of(1)))
}

// log10 is exact for powers of ten, as callers count digits with it.
func (d doubles) log10(x *ir.Value) *ir.Value {
	y := d.FMul(d.Op(ir.OpLog, x), d.of(math.Log10E))
	whole := d.Op(ir.OpRoundEven, y)
	isPower := d.And(d.FCmp(ir.FOEQ, d.exp10(whole), x), d.is(x, ir.FOGE, 0x1p-1022))
	return d.Select(isPower, whole, y)
}

// log1p corrects for what the rounding of 1+x lost.
func (d doubles) log1p(x *ir.Value) *ir.Value {
	u := d.FAdd(x, d.of(1))
	lost := d.FDiv(d.FSub(x, d.FSub(u, d.of(1))), u)
	return d.signed(d.FAdd(d.Op(ir.OpLog, u), d.unlessNaN(lost, d.of(0))), x)
}

// cbrt takes one step of Newton's method, since 1/3 is not a double.
func (d doubles) cbrt(x *ir.Value) *ir.Value {
	y := d.signed(d.Op(ir.OpPow, d.abs(x), d.of(1.0/3)), x)
	excess := d.FSub(y, d.FDiv(x, d.FMul(y, y)))
	return d.unlessNaN(d.FMA(excess, d.of(-1.0/3), y), x)
}

func (d doubles) tan(x *ir.Value) *ir.Value { return d.FDiv(d.Op(ir.OpSin, x), d.Op(ir.OpCos, x)) }

// otherLeg returns sqrt(1 - x²).
func (d doubles) otherLeg(x *ir.Value) *ir.Value {
	return d.Op(ir.OpSqrt, d.FMA(d.FNeg(x), x, d.of(1)))
}

func (d doubles) asin(x *ir.Value) *ir.Value { return d.atan2(x, d.otherLeg(x)) }

func (d doubles) acos(x *ir.Value) *ir.Value { return d.atan2(d.otherLeg(x), x) }

func (d doubles) atan(x *ir.Value) *ir.Value { return d.atan2(x, d.of(1)) }

func (d doubles) phase(re, im *ir.Value) *ir.Value { return d.atan2(im, re) }

// atan2 folds the plane onto slopes from 0 to 1, and turns those above 1/2 back by π/4.
func (d doubles) atan2(y, x *ir.Value) *ir.Value {
	rise, run := d.Op(ir.OpMinimum, d.abs(x), d.abs(y)), d.Op(ir.OpMaximum, d.abs(x), d.abs(y))
	slope := d.Select(d.isInf(rise), d.of(1), d.Select(d.is(run, ir.FOEQ, 0), run, d.FDiv(rise, run)))
	turned := d.is(slope, ir.FOGT, 0.5)
	u := d.Select(turned, d.FDiv(d.FSub(slope, d.of(1)), d.FAdd(slope, d.of(1))), slope)
	angle := d.series(u, d.FNeg(d.FMul(u, u)), 26, func(k int) float64 { return 1 / float64(2*k+1) })
	angle = d.Select(turned, d.FAdd(angle, d.of(math.Pi/4)), angle)
	angle = d.Select(d.FCmp(ir.FOGT, d.abs(y), d.abs(x)), d.FSub(d.of(math.Pi/2), angle), angle)
	angle = d.Select(d.is(d.signed(d.of(1), x), ir.FOLT, 0), d.FSub(d.of(math.Pi), angle), angle)
	return d.signed(angle, y)
}

// halfExps returns (e^|x| + sign·e^-|x|) / 2, which is finite a little beyond where e^|x| is.
func (d doubles) halfExps(x *ir.Value, sign float64) *ir.Value {
	size := d.abs(x)
	huge := d.is(size, ir.FOGT, 709)
	e := d.Op(ir.OpExp, d.Select(huge, d.FMul(size, d.of(0.5)), size))
	half := d.FMul(e, d.of(0.5))
	return d.Select(huge, d.FMul(half, e), d.FAdd(half, d.FDiv(d.of(sign/2), e)))
}

func (d doubles) sinh(x *ir.Value) *ir.Value {
	near := d.series(x, d.FMul(x, x), 10, func(k int) float64 { return inverseFactorial(2*k + 1) })
	return d.Select(d.is(d.abs(x), ir.FOLT, 1), near, d.signed(d.halfExps(x, -1), x))
}

func (d doubles) cosh(x *ir.Value) *ir.Value { return d.halfExps(x, 1) }

// logOfSum returns log(1 + excess), or log(2x) where x is so large that the two
// agree and excess may have overflowed.
func (d doubles) logOfSum(x, excess *ir.Value) *ir.Value {
	huge := d.is(x, ir.FOGT, 0x1p60)
	return d.FAdd(d.log1p(d.Select(huge, x, excess)), d.Select(huge, d.of(math.Ln2), d.of(0)))
}

func (d doubles) asinh(x *ir.Value) *ir.Value {
	size := d.abs(x)
	root := d.Op(ir.OpSqrt, d.FMA(x, x, d.of(1)))
	return d.signed(d.logOfSum(size, d.FMA(size, d.FDiv(size, d.FAdd(root, d.of(1))), size)), x)
}

func (d doubles) acosh(x *ir.Value) *ir.Value {
	y := d.logOfSum(x, d.FAdd(d.FSub(x, d.of(1)), d.Op(ir.OpSqrt, d.FMA(x, x, d.of(-1)))))
	return d.Select(d.is(x, ir.FOLT, 1), d.of(math.NaN()), y)
}

func (d doubles) atanh(x *ir.Value) *ir.Value {
	size := d.abs(x)
	return d.signed(d.FMul(d.log1p(d.FDiv(d.FAdd(size, size), d.FSub(d.of(1), size))), d.of(0.5)), x)
}

// hypot scales its operands so that their squares are in range.
func (d doubles) hypot(x, y *ir.Value) *ir.Value {
	larger := d.Op(ir.OpMaxNum, d.abs(x), d.abs(y))
	scale := d.Select(d.is(larger, ir.FOGT, 0x1p400), d.of(0x1p-600), d.Select(d.is(larger, ir.FOLT, 0x1p-400), d.of(0x1p600), d.of(1)))
	x, y = d.FMul(x, scale), d.FMul(y, scale)
	return d.Select(d.isInf(larger), larger, d.FDiv(d.Op(ir.OpSqrt, d.FMA(x, x, d.FMul(y, y))), scale))
}

const (
	fractionBits = 52
	exponentBias = 1023
)

// ldexp multiplies by 2^n in three steps. A step down leaves at least 53 more to
// go, so that only the last can round to anything but zero.
func (d doubles) ldexp(x, n *ir.Value) *ir.Value {
	const least, most = 1 - exponentBias, exponentBias
	times := func(step *ir.Value) {
		power := d.Shl(d.Add(step, like(n, exponentBias)), like(n, fractionBits))
		x, n = d.FMul(x, d.Convert(ir.OpBitcast, power, d.t)), d.Sub(n, step)
	}
	for range 2 {
		down := d.Select(d.ICmp(ir.SLT, n, like(n, least)), like(n, least+fractionBits+1), like(n, 0))
		times(d.Select(d.ICmp(ir.SGT, n, like(n, most)), like(n, most), down))
	}
	times(d.Op(ir.OpSMin, d.Op(ir.OpSMax, n, like(n, least)), like(n, most)))
	return x
}

func (d doubles) frexp(x *ir.Value) (fraction, exponent *ir.Value) {
	tiny := d.is(d.abs(x), ir.FOLT, 0x1p-1022)
	bits := d.Convert(ir.OpBitcast, d.abs(d.Select(tiny, d.FMul(x, d.of(0x1p64)), x)), d.t.WithScalar(ir.I64))
	bias := d.Select(tiny, like(bits, exponentBias-1+64), like(bits, exponentBias-1))
	exponent = d.Sub(d.LShr(bits, like(bits, fractionBits)), bias)
	isOrdinary := d.And(d.is(x, ir.FONE, 0), d.is(d.abs(x), ir.FOLT, math.Inf(1)))
	exponent = d.Select(isOrdinary, exponent, like(bits, 0))
	return d.ldexp(x, d.Sub(like(bits, 0), exponent)), exponent
}

// Complex products and quotients follow annex G of the C standard: where the plain
// formula gives two NaNs although an operand is infinite, or a divisor zero, the
// result is worked out again from that operand's direction.

type complexValue struct{ re, im *ir.Value }

func (z complexValue) each(f func(*ir.Value) *ir.Value) complexValue {
	return complexValue{f(z.re), f(z.im)}
}

func (d doubles) choose(cond *ir.Value, x, y complexValue) complexValue {
	return complexValue{d.Select(cond, x.re, y.re), d.Select(cond, x.im, y.im)}
}

func (d doubles) times(x, y complexValue) complexValue {
	return complexValue{d.FSub(d.FMul(x.re, y.re), d.FMul(x.im, y.im)), d.FAdd(d.FMul(x.re, y.im), d.FMul(x.im, y.re))}
}

func (d doubles) scale(z complexValue, factor *ir.Value) complexValue {
	return z.each(func(x *ir.Value) *ir.Value { return d.FMul(x, factor) })
}

func (d doubles) isInfinite(z complexValue) *ir.Value { return d.Or(d.isInf(z.re), d.isInf(z.im)) }

func (d doubles) isLost(z complexValue) *ir.Value { return d.And(d.isNaN(z.re), d.isNaN(z.im)) }

// direction returns an infinite z with ones for its infinities and zeros otherwise,
// and any other z with zeros for its NaNs.
func (d doubles) direction(z complexValue) complexValue {
	infinite := d.isInfinite(z)
	return z.each(func(x *ir.Value) *ir.Value {
		unit := d.Select(d.isInf(x), d.of(1), d.of(0))
		return d.Select(d.Or(infinite, d.isNaN(x)), d.signed(unit, x), x)
	})
}

func (d doubles) complexProduct(x, y complexValue) complexValue {
	z := d.times(x, y)
	overflows := d.Or(d.isInfinite(d.scale(x, y.re)), d.isInfinite(d.scale(x, y.im)))
	again := d.And(d.isLost(z), d.Or(overflows, d.Or(d.isInfinite(x), d.isInfinite(y))))
	return d.choose(again, d.scale(d.times(d.direction(x), d.direction(y)), d.of(math.Inf(1))), z)
}

func (d doubles) complexQuotient(x, y complexValue) complexValue {
	conjugate := func(z complexValue) complexValue { return complexValue{z.re, d.FNeg(z.im)} }
	size := func(z complexValue) *ir.Value { return d.Op(ir.OpMaxNum, d.abs(z.re), d.abs(z.im)) }
	// Both operands are scaled to about 1, so that nothing overflows on the way.
	normalize := func(z complexValue) (complexValue, *ir.Value) {
		_, exponent := d.frexp(size(z))
		return z.each(func(part *ir.Value) *ir.Value { return d.ldexp(part, d.Sub(like(exponent, 0), exponent)) }), exponent
	}
	top, up := normalize(x)
	bottom, down := normalize(y)
	norm := d.FMA(bottom.re, bottom.re, d.FMul(bottom.im, bottom.im))
	z := d.times(top, conjugate(bottom)).each(func(part *ir.Value) *ir.Value { return d.ldexp(d.FDiv(part, norm), d.Sub(up, down)) })

	infinity := d.of(math.Inf(1))
	isFinite := func(z complexValue) *ir.Value {
		return d.And(d.FCmp(ir.FOLT, d.abs(z.re), infinity), d.FCmp(ir.FOLT, d.abs(z.im), infinity))
	}
	heading := d.times(d.direction(x), conjugate(d.direction(y)))
	again := d.choose(d.And(d.isInfinite(y), isFinite(x)), d.scale(heading, d.of(0)), z)
	again = d.choose(d.And(d.isInfinite(x), isFinite(y)), d.scale(heading, infinity), again)
	again = d.choose(d.is(norm, ir.FOEQ, 0), d.scale(x, d.signed(infinity, y.re)), again)
	return d.choose(d.isLost(z), again, z)
}
