// Package quant holds the arithmetic of 8-bit values that dense and sparse layers share, so
// that both give the same bits.
package quant

//go:generate go run ../../../tool/quern gen

import (
	"fmt"
	"math"

	"github.com/quern/quern/internal/library/activation"
)

// Byte lists the types of quantized values.
type Byte interface{ uint8 | int8 }

// Group is how many weights of one output lie side by side, for a dot instruction.
const Group = 4

// A Row describes one row of quantized inputs.
type Row struct {
	Scale float32
	Zero  int32
	// Sum adds up the row's stored values. It matters only where a weight's zero point is not 0.
	Sum int32
	// Excess is what each of the row's sums has too much, if they are made by Winograd's method.
	Excess int32
}

// Result lists the types in which an integer product is stored: the exact sum, the
// real number that it stands for, or that number quantized.
type Result interface{ int32 | float32 | uint8 }

// An Output says how the sums of an integer product become its results.
type Output struct {
	// Activation is not for int32 results, and a curve is for float32 only.
	Activation activation.Func
	// Quantizer is for uint8 results.
	Quantizer Quantizer
}

// Finish returns the result for a sum of products of values with those scales. Each
// step is rounded, so every CPU and plain Go give the same bits. The caller applies
// a curve afterwards, with [activation.Bend].
func Finish[C Result](sum int32, scaleA, scaleW, bias float32, o Output) C {
	if isSigned[C]() && !IsFloat[C]() {
		return C(sum)
	}
	x := float32(float32(sum)*scaleA*scaleW) + bias
	if floor := o.Activation.Floor(); x < floor {
		x = floor
	}
	if IsFloat[C]() {
		return C(x)
	}
	return C(uint8(level(x, 0, o.Quantizer)))
}

// IsFloat stands in for a type switch, and folds to a constant.
func IsFloat[T Result]() bool { return T(1)/2 != 0 }

func isSigned[T Result | int8]() bool {
	var zero T
	return zero-1 < 0
}

// Lowest returns the least value of T. The greatest is 255 more.
func Lowest[T Byte]() int32 {
	if isSigned[T]() {
		return math.MinInt8
	}
	return 0
}

// A Quantizer maps x to round(x·Inverse) + Zero.
type Quantizer struct {
	Inverse float32
	Zero    int32
}

// Level returns x quantized. A NaN gives T's least value.
func Level[T Byte](x float32, q Quantizer) T { return T(level(x, Lowest[T](), q)) }

// level clamps before it converts, which could overflow.
func level(x float32, lowest int32, q Quantizer) int32 {
	least := float32(lowest - q.Zero)
	most := least + math.MaxUint8
	x *= q.Inverse
	if !(x > least) {
		x = least
	}
	if !(x < most) {
		x = most
	}
	return int32(math.RoundToEven(float64(x))) + q.Zero
}

// LeastScale is the least normal float32. Its inverse is still finite.
const LeastScale = 0x1p-126

// CheckScale says why a number cannot be the scale of quantized values.
func CheckScale(scale float32) error {
	if !(scale >= LeastScale && scale <= math.MaxFloat32) {
		return fmt.Errorf("a scale of %v is not a positive, finite and normal number", scale)
	}
	return nil
}
