package elementary

import (
	"math"

	"github.com/quern/quern/ir"
)

// isUnusual returns the mask of the lanes that are not positive, normal and finite.
func isUnusual(x num) num {
	f, bits := x.format(), x.bits()
	smallest := uint64(1) << f.Fraction()
	return x.with(x.b.ICmp(ir.UGE, bits.op2(ir.OpSub, bits.n(smallest)).v, bits.n(f.Inf()-smallest).v))
}

// decompose returns k and f with x = 2**k * (1+f), and 1+f between √½ and √2. For
// an x that is not positive and finite, k is its logarithm and f is finite.
func decompose(x num) (k, f num) {
	format := x.format()
	fraction := format.Fraction()
	unit := math.Ldexp(1, fraction)
	offset := -unit - float64(format.Bias())
	mended := rarely(isUnusual(x), []num{x, x.c(offset)}, func() []num {
		tiny := x.is(ir.FOLT, x.smallestNormal())
		k := tiny.pick(x.c(offset-float64(fraction)), x.c(offset))
		k = x.is(ir.FOEQ, 0).pick(x.c(math.Inf(-1)), k)
		k = x.is(ir.FOEQ, math.Inf(1)).pick(x, k)
		k = x.is(ir.FULT, 0).pick(x.c(math.NaN()), k)
		return []num{tiny.pick(x.times(unit), x), k}
	})
	bits, least := mended[0].bits(), format.Round(math.Sqrt2/2)
	bits = bits.op2(ir.OpAdd, bits.n(format.Round(1)-least))
	k = bits.shr(fraction).or(bits.n(format.Round(unit))).float().add(mended[1])
	return k, bits.and(bits.n(1<<fraction-1)).op2(ir.OpAdd, bits.n(least)).float().plus(-1)
}

// log1p returns log(1+f), as f - f²/2 and the rest.
func log1p(f num) pair {
	minusHalf := f.times(-0.5)
	high := minusHalf.fma(f, f)
	lost := minusHalf.fma(f, f.sub(high))
	if f.isSingle() {
		return pair{high, f.polynomial(log32).mul(f).fma(f.mul(f), lost)}
	}
	s := f.div(f.plus(2))
	z := s.mul(s)
	return pair{high, s.fma(z.polynomial(log64).fma(z, minusHalf.mul(f).neg()), lost)}
}

func log(x num) num {
	k, f := decompose(x)
	unit := ln2(x)
	if x.isSingle() {
		return k.fma(unit.high, f.polynomial(log32).fma(f, f.c(-0.5)).mul(f).fma(f, f))
	}
	p := log1p(f)
	return k.fma(unit.high, p.high.add(k.fma(unit.low, p.low)))
}

func log2(x num) num {
	k, f := decompose(x)
	p, unit := log1p(f), constantPair(x, byType(x, log2EParts32, log2EParts64))
	return k.add(p.high.fma(unit.high, p.low.fma(unit.high, p.high.mul(unit.low))))
}
