package elementary

import (
	"math"

	"github.com/quern/quern/ir"
)

// huge is where reducing an angle starts to need the long expansion of 2/π.
const huge = 0x1p26

// sine returns sin(x + quarters*π/2), for 0 or 1 quarters.
func sine(x num, quarters int) num {
	if !x.isSingle() {
		return sine64(x, quarters)
	}
	wide := x.extend(ir.Double)
	result, isHuge := sine32(wide, quarters), x.abs().is(ir.FOGE, huge)
	return rarely(isHuge, []num{result}, func() []num {
		return []num{isHuge.pick(sine64(wide, quarters).narrow(ir.Float), result)}
	})[0]
}

// sine32 works in float64, where one short polynomial serves half a turn.
func sine32(x num, quarters int) num {
	var halves exponent
	if quarters == 0 {
		halves = nearest(x, 1/math.Pi, 0)
	} else {
		halves = nearest(x.fma(x.c(1/math.Pi), x.c(0.5)), 1, 0)
		halves.n = halves.n.plus(-0.5)
	}
	r := halves.n.fma(x.c(-2*halfPiParts[1]), halves.n.fma(x.c(-2*halfPiParts[0]), x))
	z := r.mul(r)
	return negateIf(z.polynomial(sin32).fma(z, z.c(1)).mul(r), halves.shifted.bits()).narrow(ir.Float)
}

// negateIf flips the sign of x where an integer is odd.
func negateIf(x, integer num) num { return x.bits().op2(ir.OpXor, integer.shl(63)).float() }

func sine64(x num, quarters int) num {
	count, r := reduce(x, quarters)
	z := r.high.mul(r.high)
	parabola := z.fma(z.c(-0.5), z.c(1))
	sin := r.high.add(z.polynomial(sin64).fma(z.mul(r.high), r.low.mul(parabola)))
	lost := z.fma(z.c(-0.5), z.c(1).sub(parabola))
	cos := parabola.add(z.polynomial(cos64).fma(z.mul(z), r.high.neg().fma(r.low, lost)))

	isEven := x.with(x.b.ICmp(ir.EQ, count.and(count.n(1)).v, count.n(0).v))
	result := negateIf(isEven.pick(sin, cos), count.shr(1))
	if quarters == 0 {
		return x.is(ir.FOEQ, 0).pick(x, result) // keeps the sign of zero
	}
	return result
}

// reduce returns an integer count, right in its low two bits, and an r of at most
// about π/4, with x + quarters*π/2 = count*π/2 + r.
func reduce(x num, quarters int) (count num, r pair) {
	e := nearest(x, 2/math.Pi, quarters)
	second := exactProduct(e.n, x.c(-halfPiParts[1]))
	r = exactSum(e.n.fma(x.c(-halfPiParts[0]), x), second.high)
	r.low = r.low.add(e.n.fma(x.c(-halfPiParts[2]), second.low))

	isHuge := x.abs().is(ir.FOGE, huge)
	mended := rarely(isHuge, []num{e.shifted, r.high, r.low}, func() []num {
		n, long := reduceHuge(x)
		shifted := n.plus(x.shifter() + float64(quarters))
		return []num{isHuge.pick(shifted, e.shifted), isHuge.pick(long.high, r.high), isHuge.pick(long.low, r.low)}
	})
	return mended[0].bits(), pair{mended[1], mended[2]}
}

// reduceHuge is Payne and Hanek's reduction: it multiplies x by just those chunks
// of 2/π that give neither a multiple of 4 nor too little to matter.
func reduceHuge(x num) (n num, r pair) {
	const chunkBits, needed = 48, 5
	var chunks []num
	for _, chunk := range twoOverPiChunks {
		chunks = append(chunks, x.c(chunk))
	}
	for skip := 16; skip > 0; skip /= 2 {
		skips := x.abs().is(ir.FOGE, math.Ldexp(1, 54+chunkBits*skip))
		x = skips.pick(x.times(math.Ldexp(1, -chunkBits*skip)), x)
		for i := range min(needed+skip-1, len(chunks)-skip) {
			chunks[i] = skips.pick(chunks[i+skip], chunks[i])
		}
	}

	n, r = x.c(0), pair{x.c(0), x.c(0)}
	for i, chunk := range chunks[:needed] {
		product := exactProduct(x.times(math.Ldexp(1, -chunkBits*i)), chunk)
		for _, term := range []num{product.high, product.low} {
			term = term.times(0.25).op1(ir.OpRoundEven).fma(x.c(-4), term)
			sum := exactSum(r.high, term)
			whole := sum.high.op1(ir.OpRoundEven)
			n, r = n.add(whole), orderedSum(sum.high.sub(whole), sum.low.add(r.low))
		}
	}
	return n, r.mul(constantPair(x, halfPiParts))
}
