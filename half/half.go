// Package half provides the two 16-bit floating-point types, [Float16] and
// [BFloat16]. Every operation and conversion rounds once, to nearest with ties to
// even, and keeps subnormals.
//
// Kernels take these types, and there the arithmetic, comparisons and conversions
// become vector instructions that give the same results.
package half

import "math"

const signBit = 0x8000

// remainder is [math.Mod] for values of either type, and far faster.
// They have at most 11 significant bits, so each step can take 40 of the quotient.
func remainder(x, y float64) float64 {
	rest, divisor := math.Abs(x), math.Abs(y)
	switch {
	case !(rest <= math.MaxFloat64 && divisor > 0):
		return math.NaN()
	case rest < divisor:
		return x
	}
	step := divisor
	for step*0x1p40 <= rest {
		step *= 0x1p40
	}
	for ; step >= divisor; step *= 0x1p-40 {
		rest -= math.Floor(rest/step) * step
	}
	return math.Copysign(rest, x)
}
