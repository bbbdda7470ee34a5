package elementary

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/round"
	"github.com/quern/quern/ir"
)

// A num is a value with its builder, so that formulas read from left to right.
// It is a float unless it came from bits or a comparison.
type num struct {
	b *ir.Builder
	v *ir.Value
}

func (x num) with(v *ir.Value) num { return num{x.b, v} }

// c returns a float constant of x's type, and n an integer one.
func (x num) c(value float64) num { return x.with(ir.ConstFloat(x.v.Type, value)) }
func (x num) n(value uint64) num  { return x.with(ir.ConstBits(x.v.Type, value)) }

func (x num) format() round.Format { return x.v.Type.FloatFormat() }
func (x num) isSingle() bool       { return x.format() == round.Single }

// byType returns the one that suits x's type.
func byType[T any](x num, single, double T) T {
	if x.isSingle() {
		return single
	}
	return double
}

func (x num) op1(op ir.Op) num        { return x.with(x.b.Op(op, x.v)) }
func (x num) op2(op ir.Op, y num) num { return x.with(x.b.Op(op, x.v, y.v)) }

func (x num) add(y num) num      { return x.op2(ir.OpFAdd, y) }
func (x num) sub(y num) num      { return x.op2(ir.OpFSub, y) }
func (x num) mul(y num) num      { return x.op2(ir.OpFMul, y) }
func (x num) div(y num) num      { return x.op2(ir.OpFDiv, y) }
func (x num) fma(y, z num) num   { return x.with(x.b.FMA(x.v, y.v, z.v)) }
func (x num) neg() num           { return x.op1(ir.OpFNeg) }
func (x num) abs() num           { return x.op1(ir.OpFAbs) }
func (x num) withSign(y num) num { return x.op2(ir.OpCopySign, y) }
func (x num) plus(c float64) num { return x.add(x.c(c)) }

func (x num) times(c float64) num { return x.mul(x.c(c)) }

func (x num) shl(count int) num { return x.op2(ir.OpShl, x.n(uint64(count))) }
func (x num) shr(count int) num { return x.op2(ir.OpLShr, x.n(uint64(count))) }

func (x num) convert(op ir.Op, scalar *ir.Type) num {
	return x.with(x.b.Convert(op, x.v, x.v.Type.WithScalar(scalar)))
}

func (x num) extend(scalar *ir.Type) num { return x.convert(ir.OpFPExt, scalar) }
func (x num) narrow(scalar *ir.Type) num { return x.convert(ir.OpFPTrunc, scalar) }
func (x num) bits() num                  { return x.convert(ir.OpBitcast, byType(x, ir.I32, ir.I64)) }

// float undoes bits.
func (x num) float() num {
	if x.v.Type.Scalar() == ir.I32 {
		return x.convert(ir.OpBitcast, ir.Float)
	}
	return x.convert(ir.OpBitcast, ir.Double)
}

func (x num) compare(p ir.Predicate, y num) num { return x.with(x.b.FCmp(p, x.v, y.v)) }
func (x num) is(p ir.Predicate, c float64) num  { return x.compare(p, x.c(c)) }
func (x num) or(y num) num                      { return x.op2(ir.OpOr, y) }
func (x num) and(y num) num                     { return x.op2(ir.OpAnd, y) }

// pick returns yes in the lanes where the mask x holds, and no in the others.
func (x num) pick(yes, no num) num { return x.with(x.b.Select(x.v, yes.v, no.v)) }

// atLeast, atMost and within clamp x, and let a NaN through.
func (x num) atLeast(c float64) num        { return x.is(ir.FOLT, c).pick(x.c(c), x) }
func (x num) atMost(c float64) num         { return x.is(ir.FOGT, c).pick(x.c(c), x) }
func (x num) within(low, high float64) num { return x.atLeast(low).atMost(high) }

// polynomial evaluates one whose coefficients start with the constant. A long one
// has two chains, of even and of odd powers, so that each step waits less. They meet
// before the last steps, which decide the error.
func (x num) polynomial(coefficients []float64) num {
	const long, lastSteps = 10, 2
	if len(coefficients) < long {
		return x.horner(coefficients)
	}
	var chains [2][]float64
	for i, c := range coefficients[lastSteps:] {
		chains[i%2] = append(chains[i%2], c)
	}
	z := x.mul(x)
	return x.hornerFrom(z.horner(chains[1]).fma(x, z.horner(chains[0])), coefficients[:lastSteps])
}

func (x num) horner(coefficients []float64) num {
	last := len(coefficients) - 1
	return x.hornerFrom(x.c(coefficients[last]), coefficients[:last])
}

func (x num) hornerFrom(sum num, coefficients []float64) num {
	for _, c := range slices.Backward(coefficients) {
		sum = sum.fma(x, x.c(c))
	}
	return sum
}

// shifter returns a number whose last place is worth 1. Adding it rounds a value to
// an integer, which can then be read from the low bits of the sum.
func (x num) shifter() float64 { return math.Ldexp(1.5, x.format().Fraction()) }

func (x num) smallestNormal() float64 { return math.Ldexp(1, 1-x.format().Bias()) }

// anyLane returns an i1: whether the mask x holds in any lane.
func (x num) anyLane() *ir.Value {
	if x.v.Type.IsVector() {
		return x.b.Emit(ir.OpAnyLane, ir.I1, x.v)
	}
	return x.v
}

// rarely returns usual, unless the mask holds in some lane: then it returns what
// mend builds, out of line. In the other lanes mend must give the usual values.
func rarely(mask num, usual []num, mend func() []num) []num {
	b := mask.b
	from, rare, after := b.Block(), b.NewBlock("rare"), b.NewBlock("usual")
	b.CondBr(mask.anyLane(), rare, after).With(ir.Unlikely)
	b.SetBlock(rare)
	mended := mend()
	rare = b.Block()
	b.Br(after)
	b.SetBlock(after)
	merged := make([]num, len(usual))
	for i, x := range usual {
		merged[i] = x.with(b.Phi(x.v.Type))
		merged[i].v.AddIncoming(x.v, from)
		merged[i].v.AddIncoming(mended[i].v, rare)
	}
	return merged
}

// A pair is an unrounded sum of two floats, which holds about twice their bits.
type pair struct{ high, low num }

func constantPair(like num, parts []float64) pair { return pair{like.c(parts[0]), like.c(parts[1])} }

func exactSum(x, y num) pair {
	sum := x.add(y)
	partOfY := sum.sub(x)
	return pair{sum, x.sub(sum.sub(partOfY)).add(y.sub(partOfY))}
}

// orderedSum is exactSum for an x that is zero or at least as large as y.
func orderedSum(x, y num) pair {
	sum := x.add(y)
	return pair{sum, x.sub(sum).add(y)}
}

func exactProduct(x, y num) pair {
	product := x.mul(y)
	return pair{product, x.fma(y, product.neg())}
}

func (p pair) scaled(y num) pair {
	q := exactProduct(p.high, y)
	return pair{q.high, p.low.fma(y, q.low)}
}

func (p pair) mul(q pair) pair {
	r := p.scaled(q.high)
	return pair{r.high, p.high.fma(q.low, r.low)}
}

// addSmaller returns p + q, for a p that is zero or at least as large as q.
func (p pair) addSmaller(q pair) pair {
	sum := orderedSum(p.high, q.high)
	return pair{sum.high, sum.low.add(p.low.add(q.low))}
}
