package half

import (
	"math"

	"github.com/quern/quern/internal/base/round"
)

// BFloat16 is the upper half of a float32: 8 significant bits, with the same range.
// Its zero value is 0. The operator == compares bit patterns; to compare numbers,
// use [BFloat16.Equal].
type BFloat16 struct{ bits uint16 }

// BFloat16FromBits returns the value with this bit pattern.
func BFloat16FromBits(bits uint16) BFloat16 { return BFloat16{bits} }

// BFloat16From returns the value nearest to x.
func BFloat16From[T float32 | float64](x T) BFloat16 {
	return BFloat16{round.ToBFloat(float64(x))}
}

// BFloat16FromInt returns the value nearest to n.
func BFloat16FromInt(n int64) BFloat16 { return BFloat16{uint16(round.BFloat.FromInt(n))} }

// Bits returns x's bit pattern.
func (x BFloat16) Bits() uint16 { return x.bits }

// Float32 returns x, exactly.
func (x BFloat16) Float32() float32 { return round.WidenBFloat(x.bits) }

// Float64 returns x, exactly.
func (x BFloat16) Float64() float64 { return float64(x.Float32()) }

// Add returns x + y.
func (x BFloat16) Add(y BFloat16) BFloat16 { return BFloat16From(x.Float64() + y.Float64()) }

// Sub returns x - y.
func (x BFloat16) Sub(y BFloat16) BFloat16 { return BFloat16From(x.Float64() - y.Float64()) }

// Mul returns x * y.
func (x BFloat16) Mul(y BFloat16) BFloat16 { return BFloat16From(x.Float64() * y.Float64()) }

// Div returns x / y.
func (x BFloat16) Div(y BFloat16) BFloat16 { return BFloat16From(x.Float64() / y.Float64()) }

// Rem returns the remainder of x / y with the sign of x, as [math.Mod] does.
func (x BFloat16) Rem(y BFloat16) BFloat16 { return BFloat16From(remainder(x.Float64(), y.Float64())) }

// Sqrt returns the square root of x.
func (x BFloat16) Sqrt() BFloat16 { return BFloat16From(math.Sqrt(x.Float64())) }

// FMA returns x*y + z, rounded once.
func (x BFloat16) FMA(y, z BFloat16) BFloat16 {
	return BFloat16{uint16(round.BFloat.FMA(uint64(x.bits), uint64(y.bits), uint64(z.bits)))}
}

// Neg returns x with its sign bit flipped, even if it is a NaN.
func (x BFloat16) Neg() BFloat16 { return BFloat16{x.bits ^ signBit} }

// Abs returns x with its sign bit cleared, even if it is a NaN.
func (x BFloat16) Abs() BFloat16 { return BFloat16{x.bits &^ signBit} }

// Min is like Go's min: NaN if either operand is, and -0 is less than 0.
func (x BFloat16) Min(y BFloat16) BFloat16 { return BFloat16From(min(x.Float32(), y.Float32())) }

// Max is like Go's max: NaN if either operand is, and -0 is less than 0.
func (x BFloat16) Max(y BFloat16) BFloat16 { return BFloat16From(max(x.Float32(), y.Float32())) }

// Equal reports whether x == y as numbers: -0 equals 0, and NaN equals nothing.
func (x BFloat16) Equal(y BFloat16) bool { return x.Float32() == y.Float32() }

// Less reports whether x < y.
func (x BFloat16) Less(y BFloat16) bool { return x.Float32() < y.Float32() }

// LessEqual reports whether x <= y.
func (x BFloat16) LessEqual(y BFloat16) bool { return x.Float32() <= y.Float32() }

// Greater reports whether x > y.
func (x BFloat16) Greater(y BFloat16) bool { return x.Float32() > y.Float32() }

// GreaterEqual reports whether x >= y.
func (x BFloat16) GreaterEqual(y BFloat16) bool { return x.Float32() >= y.Float32() }

// IsNaN reports whether x is not a number.
func (x BFloat16) IsNaN() bool { return uint64(x.Abs().bits) > round.BFloat.Inf() }

// IsInf reports whether x is an infinity of either sign.
func (x BFloat16) IsInf() bool { return uint64(x.Abs().bits) == round.BFloat.Inf() }
