package elementary

import (
	"math"

	"github.com/quern/quern/ir"
)

// roundAway adds just under a half, as a whole half would carry the number below it to 1.
func roundAway(x num) num {
	almostHalf := x.n(x.format().Round(0.5) - 1)
	return x.add(almostHalf.withSign(x)).op1(ir.OpFTrunc)
}

// remainder is long division, with nearly a significand of quotient bits a step.
// Every step is exact.
func remainder(x, y num) num {
	b, format := x.b, x.format()
	fraction := format.Fraction()
	divisor := y.abs()
	normal := divisor.is(ir.FOLT, x.smallestNormal()).pick(divisor.times(math.Ldexp(1, fraction)), divisor).bits()
	smallStep := normal.and(normal.n(1<<fraction - 1)).or(normal.n(format.Round(math.Ldexp(1, 2-fraction)))).float()
	defined := x.abs().is(ir.FOLT, math.Inf(1)).and(divisor.is(ir.FOGT, 0))
	start := defined.pick(x.abs(), x.c(math.NaN()))

	before, header, body, after := b.Block(), b.NewBlock("remainder"), b.NewBlock("subtract"), b.NewBlock("reduced")
	b.Br(header)
	b.SetBlock(header)
	rest := x.with(b.Phi(x.v.Type))
	rest.v.AddIncoming(start.v, before)
	more := rest.compare(ir.FOGE, divisor)
	b.CondBr(more.anyLane(), body, after).With(ir.Bounded)

	b.SetBlock(body)
	bits := rest.bits()
	step := bits.and(bits.n(format.Inf())).float().mul(smallStep) // the divisor times a power of two
	step = step.compare(ir.FOLT, divisor).pick(divisor, step)
	next := rest.div(step).op1(ir.OpFTrunc).neg().fma(step, rest)
	next = next.is(ir.FOLT, 0).pick(next.add(step), next)
	rest.v.AddIncoming(more.pick(next, rest).v, body)
	b.Br(header)

	b.SetBlock(after)
	return rest.withSign(x)
}
