// Package round converts between binary floating-point formats and computes
// fused multiply-adds, rounding once, to nearest with ties to even.
package round

import (
	"math"
	"math/bits"
)

// A Format is a binary floating-point format. Its values travel as bit patterns,
// zero-extended to 64 bits.
type Format uint8

// The formats.
const (
	Half Format = iota
	BFloat
	Single
	Double
)

var layouts = [...]struct{ width, fraction uint8 }{
	Half: {16, 10}, BFloat: {16, 7}, Single: {32, 23}, Double: {64, 52},
}

// Fraction returns the number of stored significand bits.
func (f Format) Fraction() int { return int(layouts[f].fraction) }

// Sign returns the mask of the sign bit.
func (f Format) Sign() uint64 { return 1 << (layouts[f].width - 1) }

// Inf returns positive infinity, which is also the mask of the exponent.
func (f Format) Inf() uint64 { return f.Sign() - 1<<f.Fraction() }

// Bias returns the exponent field of 1.
func (f Format) Bias() int { return int(f.Inf() >> (f.Fraction() + 1)) }

// Widen returns the value of a bit pattern, which float64 always holds exactly.
func (f Format) Widen(x uint64) float64 {
	switch f {
	case Half:
		return float64(WidenHalf(uint16(x)))
	case BFloat:
		return float64(WidenBFloat(uint16(x)))
	case Single:
		return float64(math.Float32frombits(uint32(x)))
	}
	return math.Float64frombits(x)
}

// WidenHalf returns the value of a half. Like hardware, it makes a NaN quiet.
func WidenHalf(x uint16) float32 {
	sign, magnitude := uint32(x&0x8000)<<16, uint32(x&0x7fff)
	switch {
	case magnitude < 0x0400:
		magnitude = math.Float32bits(float32(magnitude) * 0x1p-24)
	case magnitude < 0x7c00:
		magnitude = magnitude<<13 + (127-15)<<23
	case magnitude == 0x7c00:
		magnitude = 0x7f800000
	default:
		magnitude = magnitude<<13 | 0x7fc00000
	}
	return math.Float32frombits(sign | magnitude)
}

// WidenBFloat returns the value of a bfloat.
func WidenBFloat(x uint16) float32 { return math.Float32frombits(uint32(x) << 16) }

// Round returns the value of the format that is nearest to x. A NaN keeps its
// sign and the top of its payload, and is made quiet.
func (f Format) Round(x float64) uint64 {
	switch f {
	case Half:
		return uint64(ToHalf(x))
	case BFloat:
		return uint64(ToBFloat(x))
	case Single:
		return uint64(math.Float32bits(float32(x)))
	}
	return math.Float64bits(x)
}

// ToHalf is Half.Round.
func ToHalf(x float64) uint16 {
	if bits, ok := narrowNormal(x, 10, 15); ok {
		return bits
	}
	return Half.narrowExtreme(x)
}

// ToBFloat is BFloat.Round.
func ToBFloat(x float64) uint16 {
	if bits, ok := narrowNormal(x, 7, 127); ok {
		return bits
	}
	return BFloat.narrowExtreme(x)
}

// narrowNormal rounds x to a 16-bit format, if its exponent is a normal one there.
// A carry out of the fraction moves on to the next exponent, as it should.
func narrowNormal(x float64, fraction, bias uint64) (bits uint16, ok bool) {
	wide := math.Float64bits(x)
	rebased := wide&^(1<<63) - (1023-bias)<<52
	rounded := (rebased + 1<<(51-fraction) - 1 + rebased>>(52-fraction)&1) >> (52 - fraction)
	return uint16(wide>>48&0x8000 | rounded), rebased>>52-1 < 2*bias
}

// narrowExtreme rounds what narrowNormal does not.
func (f Format) narrowExtreme(x float64) uint16 {
	wide, fraction := math.Float64bits(x), f.Fraction()
	sign := uint16(wide >> 48 & 0x8000)
	switch {
	case math.Abs(x) < 1:
		// The last place of this number is that of the subnormals, so the sum rounds x.
		shifter := math.Float64frombits(uint64(1023+53-f.Bias()-fraction) << 52)
		return sign | uint16(math.Float64bits(shifter+math.Abs(x)))
	case math.IsNaN(x):
		return sign | 1<<(fraction-1) | uint16(wide>>(52-fraction))&0x7fff
	}
	return sign | uint16(f.Inf())
}

// FromUint returns the value of the format that is nearest to n.
func (f Format) FromUint(n uint64) uint64 {
	if extra := bits.Len64(n) - 53; extra > 0 && f != Double {
		// Round to odd, so that the conversion to float64 cannot create a tie.
		if lost := n & (1<<extra - 1); lost != 0 {
			n = (n - lost) | 1<<extra
		}
	}
	return f.Round(float64(n))
}

// FromInt returns the value of the format that is nearest to n.
func (f Format) FromInt(n int64) uint64 {
	if n < 0 {
		return f.Sign() | f.FromUint(-uint64(n))
	}
	return f.FromUint(uint64(n))
}

// FMA returns x*y + z, rounded once.
func (f Format) FMA(x, y, z uint64) uint64 {
	if f == Double {
		return f.Round(math.FMA(f.Widen(x), f.Widen(y), f.Widen(z)))
	}
	product := f.Widen(x) * f.Widen(y) // exact: it has at most 48 bits
	return f.Round(addToOdd(product, f.Widen(z)))
}

// addToOdd returns x + y if that is exact, and else its neighbour with an odd
// significand. Rounding that to a narrower format equals rounding the true sum.
func addToOdd(x, y float64) float64 {
	sum := x + y
	partOfY := sum - x
	lost := (x - (sum - partOfY)) + (y - partOfY)
	if lost == 0 || math.IsNaN(lost) {
		return sum
	}
	pattern := math.Float64bits(sum)
	if (lost < 0) != (sum < 0) {
		pattern--
	}
	return math.Float64frombits(pattern | 1)
}
