package lower

import (
	"math"

	"github.com/quern/quern/ir"
)

// floatBuiltins holds the float functions whose name or form is not that of libm.
var floatBuiltins = map[string]builtin{
	"llvm.minimumnum":       {"f:ff", direct(ir.OpMinNum)},
	"llvm.maximumnum":       {"f:ff", direct(ir.OpMaxNum)},
	"llvm.canonicalize":     {"f:f", firstArgument},
	"llvm.arithmetic.fence": {"f:f", func(c call) *ir.Value { return c.Op(ir.OpFreeze, c.args[0]) }},
	"llvm.is.fpclass":       {"i:fn", isInClass},
	"llvm.fptosi.sat":       {"i:f", saturatedInt(ir.OpFPToSI)},
	"llvm.fptoui.sat":       {"i:f", saturatedInt(ir.OpFPToUI)},
	"llvm.powi":             {"f:fn", integerPower},
	"llvm.sincos":           {"2:f", sineAndCosine},
	"__sincos_stret":        {"2:f", sineAndCosine},
	"__sincosf_stret":       {"2:f", sineAndCosine},
	"llvm.modf": {"2:f", func(c call) *ir.Value {
		fraction, whole := c.modf()
		return pair(c.Builder, c.result, fraction, whole)
	}},
	"llvm.frexp": {"2:f", func(c call) *ir.Value {
		fraction, exponent := c.frexp(c.result.Part(1))
		return pair(c.Builder, c.result, fraction, exponent)
	}},

	// C compilers call these for complex numbers. How a pair is passed depends on the target.
	"__muldc3": {"*", complexOp(doubles.complexProduct)},
	"__mulsc3": {"*", complexOp(doubles.complexProduct)},
	"__divdc3": {"*", complexOp(doubles.complexQuotient)},
	"__divsc3": {"*", complexOp(doubles.complexQuotient)},
	"cabs":     {"f:?*", ofComplex(doubles.hypot)},
	"cabsf":    {"f:?*", ofComplex(doubles.hypot)},
	"carg":     {"f:?*", ofComplex(doubles.phase)},
	"cargf":    {"f:?*", ofComplex(doubles.phase)},
}

// mathLibrary holds the functions of libm by their names for double, which LLVM's
// intrinsics share.
var mathLibrary = map[string]builtin{
	"fabs":      {"f:f", direct(ir.OpFAbs)},
	"sqrt":      {"f:f", direct(ir.OpSqrt)},
	"floor":     {"f:f", direct(ir.OpFloor)},
	"ceil":      {"f:f", direct(ir.OpCeil)},
	"trunc":     {"f:f", direct(ir.OpFTrunc)},
	"round":     {"f:f", direct(ir.OpRound)},
	"roundeven": {"f:f", direct(ir.OpRoundEven)},
	"rint":      {"f:f", direct(ir.OpRoundEven)},
	"nearbyint": {"f:f", direct(ir.OpRoundEven)},
	"exp":       {"f:f", direct(ir.OpExp)},
	"exp2":      {"f:f", direct(ir.OpExp2)},
	"log":       {"f:f", direct(ir.OpLog)},
	"log2":      {"f:f", direct(ir.OpLog2)},
	"tanh":      {"f:f", direct(ir.OpTanh)},
	"erf":       {"f:f", direct(ir.OpErf)},
	"sin":       {"f:f", direct(ir.OpSin)},
	"cos":       {"f:f", direct(ir.OpCos)},
	"pow":       {"f:ff", direct(ir.OpPow)},
	"fmod":      {"f:ff", direct(ir.OpFRem)},
	"fmin":      {"f:ff", direct(ir.OpMinNum)},
	"fmax":      {"f:ff", direct(ir.OpMaxNum)},
	"copysign":  {"f:ff", direct(ir.OpCopySign)},
	"fma":       {"f:fff", direct(ir.OpFMA)},

	"lround":  {"i:f", roundedInt(ir.OpRound)},
	"llround": {"i:f", roundedInt(ir.OpRound)},
	"lrint":   {"i:f", roundedInt(ir.OpRoundEven)},
	"llrint":  {"i:f", roundedInt(ir.OpRoundEven)},
	"ldexp":   {"f:fi", scaled},
	"scalbn":  {"f:fi", scaled},
	"fdim": {"f:ff", func(c call) *ir.Value {
		return c.Select(c.FCmp(ir.FOLE, c.args[0], c.args[1]), ir.Zero(c.result), c.FSub(c.args[0], c.args[1]))
	}},
	"modf": {"f:fp", func(c call) *ir.Value {
		fraction, whole := c.modf()
		c.Store(whole, c.args[1])
		return fraction
	}},
	"frexp": {"f:fp", func(c call) *ir.Value {
		fraction, exponent := c.frexp(ir.I32)
		c.Store(exponent, c.args[1])
		return fraction
	}},
	"sincos": {"-:fpp", func(c call) *ir.Value {
		c.Store(c.Op(ir.OpSin, c.args[0]), c.args[1])
		c.Store(c.Op(ir.OpCos, c.args[0]), c.args[2])
		return nil
	}},

	"exp10": {"f:f", unary(doubles.exp10)},
	"expm1": {"f:f", unary(doubles.expm1)},
	"log10": {"f:f", unary(doubles.log10)},
	"log1p": {"f:f", unary(doubles.log1p)},
	"cbrt":  {"f:f", unary(doubles.cbrt)},
	"tan":   {"f:f", unary(doubles.tan)},
	"asin":  {"f:f", unary(doubles.asin)},
	"acos":  {"f:f", unary(doubles.acos)},
	"atan":  {"f:f", unary(doubles.atan)},
	"sinh":  {"f:f", unary(doubles.sinh)},
	"cosh":  {"f:f", unary(doubles.cosh)},
	"asinh": {"f:f", unary(doubles.asinh)},
	"acosh": {"f:f", unary(doubles.acosh)},
	"atanh": {"f:f", unary(doubles.atanh)},
	"atan2": {"f:ff", binary(doubles.atan2)},
	"hypot": {"f:ff", binary(doubles.hypot)},
}

// inDouble returns the means to compute on the first argument's lanes in double.
func (c call) inDouble() doubles { return doubles{c.Builder, c.args[0].Type.WithScalar(ir.Double)} }

func (c call) wide(i int) *ir.Value { return c.inDouble().widen(c.args[i]) }

// narrow rounds x to the first argument's type.
func (c call) narrow(x *ir.Value) *ir.Value {
	if t := c.args[0].Type; t != x.Type {
		return c.Convert(ir.OpFPTrunc, x, t)
	}
	return x
}

func sineAndCosine(c call) *ir.Value {
	return pair(c.Builder, c.result, c.Op(ir.OpSin, c.args[0]), c.Op(ir.OpCos, c.args[0]))
}

func unary(f func(doubles, *ir.Value) *ir.Value) func(call) *ir.Value {
	return func(c call) *ir.Value { return c.narrow(f(c.inDouble(), c.wide(0))) }
}

func binary(f func(d doubles, x, y *ir.Value) *ir.Value) func(call) *ir.Value {
	return func(c call) *ir.Value { return c.narrow(f(c.inDouble(), c.wide(0), c.wide(1))) }
}

// ofComplex takes a complex number as two arguments or as one pair. On Windows, a pair of
// floats is an integer, and one of doubles is behind a pointer.
func ofComplex(f func(d doubles, re, im *ir.Value) *ir.Value) func(call) *ir.Value {
	return func(c call) *ir.Value {
		z := c.args[0]
		if z.Type == ir.I64 {
			z = bitcast(c.Builder, z, ir.Vector(ir.Float, 2))
		} else if z.Type.IsPointer() {
			z = c.Load(ir.Vector(ir.Double, 2), z)
		}
		if inClass('2', z.Type) {
			c.args = []*ir.Value{element(c.Builder, z, 0), element(c.Builder, z, 1)}
		}
		if !(builtin{shape: "f:ff"}).fits(c.result, c.args) {
			return c.kept
		}
		return binary(f)(c)
	}
}

// complexOp gives its result in any of the ways that ofComplex takes one.
func complexOp(f func(d doubles, x, y complexValue) complexValue) func(call) *ir.Value {
	return func(c call) *ir.Value {
		has := func(shape string) bool { return builtin{shape: shape}.fits(c.result, c.args) }
		compute := func(t *ir.Type) *ir.Value {
			z := f(c.inDouble(), complexValue{c.wide(0), c.wide(1)}, complexValue{c.wide(2), c.wide(3)})
			return pair(c.Builder, t, c.narrow(z.re), c.narrow(z.im))
		}
		switch {
		case has("2:ffff"):
			return compute(c.result)
		case has("n:ffff") && c.result == ir.I64 && c.args[0].Type == ir.Float:
			return bitcast(c.Builder, compute(ir.Vector(ir.Float, 2)), ir.I64)
		case has("-:pffff"):
			to := c.args[0]
			c.args = c.args[1:]
			c.Store(compute(ir.Array(c.args[0].Type, 2)), to)
			return nil
		}
		return c.kept
	}
}

func roundedInt(round ir.Op) func(call) *ir.Value {
	return func(c call) *ir.Value { return c.Convert(ir.OpFPToSI, c.Op(round, c.args[0]), c.result) }
}

func integerPower(c call) *ir.Value {
	n := c.Convert(ir.OpSIToFP, c.args[1], ir.Double)
	if c.result.IsVector() {
		n = c.Splat(n, c.result.Len)
	}
	return c.narrow(c.Op(ir.OpPow, c.wide(0), n))
}

func scaled(c call) *ir.Value {
	n := resize(c.Builder, ir.OpSExt, c.args[1], c.result.WithScalar(ir.I64))
	return c.narrow(c.inDouble().ldexp(c.wide(0), n))
}

func (c call) frexp(exponentType *ir.Type) (fraction, exponent *ir.Value) {
	fraction, exponent = c.inDouble().frexp(c.wide(0))
	return c.narrow(fraction), resize(c.Builder, ir.OpSExt, exponent, exponentType)
}

func (c call) modf() (fraction, whole *ir.Value) {
	x := c.args[0]
	whole = c.Op(ir.OpFTrunc, x)
	fraction = c.Select(c.FCmp(ir.FOEQ, x, whole), ir.Zero(x.Type), c.FSub(x, whole))
	return c.Op(ir.OpCopySign, fraction, x), whole
}

// saturatedInt converts to the nearest integer in range, and NaN to zero.
func saturatedInt(op ir.Op) func(call) *ir.Value {
	return func(c call) *ir.Value {
		d, x := c.inDouble(), c.wide(0)
		least, most := ir.Zero(c.result), ir.ConstInt(c.result, -1)
		floor, ceiling := 0.0, math.Ldexp(1, c.result.Scalar().Bits)
		if op == ir.OpFPToSI {
			most = c.LShr(most, like(most, 1))
			least, floor, ceiling = c.Not(most), -ceiling/2, ceiling/2
		}
		n := c.Select(d.is(x, ir.FOGT, floor), c.Convert(op, x, c.result), least)
		n = c.Select(d.is(x, ir.FOGE, ceiling), most, n)
		return c.Select(d.isNaN(x), ir.Zero(c.result), n)
	}
}

// isInClass tests a float against LLVM's set of ten classes. From bit 0 they are
// the two kinds of NaN, and then the numbers in order: infinite, normal,
// subnormal and zero when negative, and the same in reverse when positive.
func isInClass(c call) *ir.Value {
	t, format := c.args[0].Type, c.args[0].Type.FloatFormat()
	bits := c.Convert(ir.OpBitcast, c.args[0], t.WithScalar(ir.Int(t.Scalar().Bits)))
	size := c.And(bits, ir.ConstBits(bits.Type, format.Sign()-1))
	from := func(least uint64) *ir.Value { return c.ICmp(ir.UGE, size, ir.ConstBits(bits.Type, least)) }
	count := func(cond *ir.Value) *ir.Value { return c.Convert(ir.OpZExt, cond, t.WithScalar(ir.I32)) }

	rank := c.Add(count(from(1)), c.Add(count(from(1<<format.Fraction())), count(from(format.Inf()))))
	class := c.Select(isNegative(c.Builder, bits), c.Sub(like(rank, 5), rank), c.Add(like(rank, 6), rank))
	class = c.Select(from(format.Inf()+1), count(from(format.Inf()|1<<(format.Fraction()-1))), class)
	set := resize(c.Builder, ir.OpZExt, c.args[1], ir.I32)
	if t.IsVector() {
		set = c.Splat(set, t.Len)
	}
	return c.Convert(ir.OpTrunc, c.LShr(set, class), c.result)
}
