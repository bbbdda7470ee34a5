// Package language holds a kernel for each construct of Go that kernels may use.
package language

import (
	"encoding/binary"
	"math"
	"math/bits"
	"math/cmplx"

	"github.com/quern/quern/half"
)

type integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

type float interface{ ~float32 | ~float64 }

//quern:kernel Arithmetic
func arithmetic[T integer](x, y T) [14]T {
	return [...]T{x + y, x - y, x * y, x & y, x | y, x ^ y, x &^ y, -x, ^x, +x, min(x, y, 7), max(x, y), x / 7, x % 10}
}

//quern:kernel Divide
func divide[T integer](x, y T) (T, T) { return x / y, x % y }

//quern:kernel Shift
func shift[T ~int8 | ~uint16 | ~int32 | ~uint64, C int8 | uint8 | int64 | uint64](x T, n C) (T, T, T, T) {
	return x << n, x >> n, x << 3, 1 << n
}

//quern:kernel ShiftFar
func shiftFar(x int32, y uint8) (int32, uint8, int32) {
	const far = 1 << 40
	y >>= 2.0
	return x >> (far >> 36), y, x << (far >> 36)
}

//quern:kernel Compare
func compare[T integer | float](x, y T) (bool, bool, bool, bool, bool, bool) {
	return x == y, x != y, x < y, x <= y, x > y, x >= y
}

//quern:kernel Convert
func convert[T integer](x T) (int8, uint16, int32, uint64, int, uintptr, float32, float64) {
	return int8(x), uint16(x), int32(x), uint64(x), int(x), uintptr(x), float32(x), float64(x)
}

//quern:kernel ConvertFloat
func convertFloat[T float](x T) (int8, uint8, int16, uint16, int32, uint32, int64, uint64, float32, float64) {
	return int8(x), uint8(x), int16(x), uint16(x), int32(x), uint32(x), int64(x), uint64(x), float32(x), float64(x)
}

//quern:kernel Floats nofuse
func floats[T float](x, y T) [9]T {
	x++
	return [...]T{x + y, x - y, x * y, x / y, -y, min(x, y), max(x, y), x * 0.1, T(1) / 3}
}

// The conversions forbid every fusion here, so the twin needs no nofuse to match.
//
//quern:kernel Barriers
func barriers(x, y, z float32, memory []float32, pick bool) [6]float32 {
	product, chosen := x*z, y
	if pick {
		chosen = y * y
	}
	memory[0] = x * x
	return [...]float32{
		float32(x*y) + z, float32(product) - y, float32(chosen) + x, float32(-(z * z)) + x,
		float32(memory[0]) + y, float32(float64(y*z)) + x,
	}
}

type celsius float32

const (
	scale            = 1 << 10
	third            = 1.0 / 3
	freezing celsius = -0.0
	smallest         = math.SmallestNonzeroFloat32
)

const (
	red = iota * 2
	green
	blue
)

//quern:kernel Constants nofuse
func constants(c celsius, n uint64) (celsius, float64, uint64, int, float32, rune, bool) {
	const local = scale * third
	return c*third + freezing, local, n & math.MaxUint64 >> blue, math.MinInt64 + green + red, smallest, 'é', scale > 3
}

//quern:kernel Logic
func logic(a, b bool, flags []bool, x []int) (bool, bool, bool) {
	flags[0] = a != b
	return a && !b || flags[1], len(x) > 3 && x[3] > 2, a == b || x[len(flags)] > 0
}

//quern:kernel ExactMath
func exactMath(x, y, z float64, sign int) ([14]float64, [3]bool) {
	return [...]float64{
			math.Sqrt(x), math.Abs(x), math.FMA(x, y, z), math.Floor(x), math.Ceil(x), math.Round(x), math.RoundToEven(x),
			math.Trunc(x), math.Min(x, y), math.Max(x, y), math.Copysign(x, float64(sign)), math.Mod(x, y), math.Inf(sign), math.NaN(),
		},
		[...]bool{math.IsNaN(x), math.IsInf(x, sign), x == x && math.Signbit(x)}
}

//quern:kernel BitCasts
func bitCasts(i uint32, j uint64) (uint32, uint64) {
	return math.Float32bits(-math.Float32frombits(i)), math.Float64bits(math.Abs(math.Float64frombits(j)))
}

//quern:kernel ApproxMath
func approxMath(x, y float64) [12]float64 {
	x = max(min(x, 50), -50)
	size := math.Abs(x) + 1e-9
	sin, cos := math.Sincos(x)
	return [...]float64{
		math.Exp(x), math.Log(size), math.Tanh(x), math.Erf(x), math.Sin(x), math.Cos(x), math.Pow(size, y), math.Log2(size),
		math.Exp2(x), sin, cos, float64(float32(math.Exp(float64(float32(x))))),
	}
}

//quern:kernel ApproxInlinedMath
func approxInlinedMath(x, y float64) [15]float64 {
	x = max(min(x, 50), -50)
	whole, fraction := math.Modf(x)
	mantissa, exponent := math.Frexp(x)
	return [...]float64{
		math.Hypot(x, y), math.Atan2(x, y), math.Log10(math.Abs(x) + 1e-9), math.Log1p(x), math.Expm1(x), math.Cbrt(x), math.Asin(x),
		math.Sinh(x), math.Cosh(x), math.Erfc(x), whole, fraction, math.Ldexp(mantissa, exponent+1), math.Dim(x, y), math.Tan(x),
	}
}

//quern:kernel Bits
func bitCounts(a uint8, b uint16, c uint32, d uint64, k int) ([16]int, uint8, uint16, uint32, uint64, uint) {
	return [...]int{
			bits.OnesCount8(a), bits.OnesCount16(b), bits.OnesCount32(c), bits.OnesCount64(d),
			bits.LeadingZeros8(a), bits.LeadingZeros16(b), bits.LeadingZeros32(c), bits.LeadingZeros(uint(d)),
			bits.TrailingZeros8(a), bits.TrailingZeros16(b), bits.TrailingZeros32(c), bits.TrailingZeros64(d),
			bits.Len8(a), bits.Len16(b), bits.Len32(c), bits.Len64(d),
		},
		bits.Reverse8(a) ^ bits.RotateLeft8(a, k), bits.ReverseBytes16(b) ^ bits.RotateLeft16(b, -k),
		bits.Reverse32(c) ^ bits.RotateLeft32(c, 5*k), bits.ReverseBytes64(d) ^ bits.RotateLeft64(d, k), bits.Reverse(uint(d))
}

//quern:kernel WideArithmetic
func wideArithmetic(x, y, z uint64) (r [9]uint64) {
	r[0], r[1] = bits.Mul64(x, y)
	r[2], r[3] = bits.Add64(x, y, z&1)
	r[4], r[5] = bits.Sub64(x, y, z&1)
	r[6] = bits.Rem64(x, y, z|1)
	r[7], r[8] = bits.Div64(x&7, y, z)
	return r
}

//quern:kernel Bytes
func bytesInOrder(b []byte, at int, v uint64) (uint16, uint32, uint64) {
	binary.BigEndian.PutUint32(b[at:], uint32(v))
	binary.LittleEndian.PutUint16(b[at+3:], uint16(v))
	binary.NativeEndian.PutUint64(b[at+9:], v)
	first := binary.BigEndian.Uint16(b)
	second := binary.LittleEndian.Uint32(b[2*at:])
	return first, second, binary.BigEndian.Uint64(b[3*at:])
}

//quern:kernel Complex nofuse
func complexes[T complex64 | complex128](x, y T) ([7]T, bool) {
	x += 1i
	return [...]T{x + y, x - y, x * y, x / y, -x, y * 2, T(complex64(y))}, x == y
}

//quern:kernel ComplexQuotient nofuse
func complexQuotient(x, y []complex128) {
	for i := range min(len(x), len(y)) {
		x[i] /= y[i]
	}
}

//quern:kernel ApproxComplexParts
func approxComplexParts(x complex128, re, im float32) (complex64, float64, complex128, float64) {
	return complex(re, im), real(x) - imag(x), cmplx.Conj(x), cmplx.Abs(x)
}

type halfFloat[T any] interface {
	half.Float16 | half.BFloat16
	Add(T) T
	Sub(T) T
	Mul(T) T
	Div(T) T
	Rem(T) T
	Min(T) T
	FMA(y, z T) T
	Neg() T
	Abs() T
	Sqrt() T
	Less(T) bool
	Equal(T) bool
	IsNaN() bool
	IsInf() bool
	Float32() float32
	Float64() float64
}

//quern:kernel Half
func halves[T halfFloat[T]](x, y, z T) ([10]T, [5]bool, float32, float64) {
	return [...]T{x.Add(y), x.Sub(y), x.Mul(y).Add(z), x.Div(y), x.Rem(y), x.Min(y), x.FMA(y, z), x.Neg(), x.Abs(), x.Sqrt()},
		[...]bool{x.Less(y), x.Equal(y), x == y, x.IsNaN(), x.IsInf()}, x.Float32(), x.Float64()
}

//quern:kernel HalfConversions
func halfConversions(x float32, y float64, n int64, b uint16) ([4]half.Float16, [3]half.BFloat16, uint16) {
	var zero half.Float16
	return [...]half.Float16{half.Float16From(x), half.Float16From(y), half.Float16FromInt(n), zero},
		[...]half.BFloat16{half.BFloat16From(x), half.BFloat16From(y), half.BFloat16(half.Float16FromBits(b))},
		half.BFloat16FromBits(b).Bits()
}
