package half

import (
	"math"

	"github.com/quern/quern/internal/base/round"
)

// Float16 is an IEEE 754 binary16 number: 11 significant bits, up to 65504.
// Its zero value is 0. The operator == compares bit patterns; to compare numbers,
// use [Float16.Equal].
type Float16 struct{ bits uint16 }

// Float16FromBits returns the value with this bit pattern.
func Float16FromBits(bits uint16) Float16 { return Float16{bits} }

// Float16From returns the value nearest to x.
func Float16From[T float32 | float64](x T) Float16 {
	return Float16{round.ToHalf(float64(x))}
}

// Float16FromInt returns the value nearest to n.
func Float16FromInt(n int64) Float16 { return Float16{uint16(round.Half.FromInt(n))} }

// Bits returns x's bit pattern.
func (x Float16) Bits() uint16 { return x.bits }

// Float32 returns x, exactly.
func (x Float16) Float32() float32 { return round.WidenHalf(x.bits) }

// Float64 returns x, exactly.
func (x Float16) Float64() float64 { return float64(x.Float32()) }

// Add returns x + y.
func (x Float16) Add(y Float16) Float16 { return Float16From(x.Float64() + y.Float64()) }

// Sub returns x - y.
func (x Float16) Sub(y Float16) Float16 { return Float16From(x.Float64() - y.Float64()) }

// Mul returns x * y.
func (x Float16) Mul(y Float16) Float16 { return Float16From(x.Float64() * y.Float64()) }

// Div returns x / y.
func (x Float16) Div(y Float16) Float16 { return Float16From(x.Float64() / y.Float64()) }

// Rem returns the remainder of x / y with the sign of x, as [math.Mod] does.
func (x Float16) Rem(y Float16) Float16 { return Float16From(remainder(x.Float64(), y.Float64())) }

// Sqrt returns the square root of x.
func (x Float16) Sqrt() Float16 { return Float16From(math.Sqrt(x.Float64())) }

// FMA returns x*y + z, rounded once.
func (x Float16) FMA(y, z Float16) Float16 {
	return Float16{uint16(round.Half.FMA(uint64(x.bits), uint64(y.bits), uint64(z.bits)))}
}

// Neg returns x with its sign bit flipped, even if it is a NaN.
func (x Float16) Neg() Float16 { return Float16{x.bits ^ signBit} }

// Abs returns x with its sign bit cleared, even if it is a NaN.
func (x Float16) Abs() Float16 { return Float16{x.bits &^ signBit} }

// Min is like Go's min: NaN if either operand is, and -0 is less than 0.
func (x Float16) Min(y Float16) Float16 { return Float16From(min(x.Float32(), y.Float32())) }

// Max is like Go's max: NaN if either operand is, and -0 is less than 0.
func (x Float16) Max(y Float16) Float16 { return Float16From(max(x.Float32(), y.Float32())) }

// Equal reports whether x == y as numbers: -0 equals 0, and NaN equals nothing.
func (x Float16) Equal(y Float16) bool { return x.Float32() == y.Float32() }

// Less reports whether x < y.
func (x Float16) Less(y Float16) bool { return x.Float32() < y.Float32() }

// LessEqual reports whether x <= y.
func (x Float16) LessEqual(y Float16) bool { return x.Float32() <= y.Float32() }

// Greater reports whether x > y.
func (x Float16) Greater(y Float16) bool { return x.Float32() > y.Float32() }

// GreaterEqual reports whether x >= y.
func (x Float16) GreaterEqual(y Float16) bool { return x.Float32() >= y.Float32() }

// IsNaN reports whether x is not a number.
func (x Float16) IsNaN() bool { return uint64(x.Abs().bits) > round.Half.Inf() }

// IsInf reports whether x is an infinity of either sign.
func (x Float16) IsInf() bool { return uint64(x.Abs().bits) == round.Half.Inf() }
