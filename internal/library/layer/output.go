package layer

import "math"

// Result lists the types in which an integer product is stored: the exact sum, the
// real number that it stands for, or that number quantized.
type Result interface{ int32 | float32 | uint8 }

// An Output says how the sums of an integer product become its results.
type Output struct {
	// Activation is not for int32 results, and a curve is for float32 only.
	Activation Activation
	// Quantizer is for uint8 results.
	Quantizer Quantizer
}

// finish returns the result for a sum of products of values with those scales. Each
// step is rounded, so every CPU and plain Go give the same bits. The caller applies
// a curve afterwards, with [bend].
func finish[C Result](sum int32, scaleA, scaleW, bias float32, o Output) C {
	if isSigned[C]() && !isFloat[C]() {
		return C(sum)
	}
	x := atLeast(float32(float32(sum)*scaleA*scaleW)+bias, o.Activation.Floor())
	if isFloat[C]() {
		return C(x)
	}
	return C(quantize[uint8](x, o.Quantizer))
}

// isFloat and isSigned stand in for a type switch, and fold to constants.
func isFloat[T Result]() bool { return T(1)/2 != 0 }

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

// quantize clamps before it converts, which could overflow. A NaN gives T's least value.
func quantize[T Byte](x float32, q Quantizer) T {
	least := float32(Lowest[T]() - q.Zero)
	most := least + math.MaxUint8
	x *= q.Inverse
	if !(x > least) {
		x = least
	}
	if !(x < most) {
		x = most
	}
	return T(int32(math.RoundToEven(float64(x))) + q.Zero)
}

// MaxTerms returns how many products of a byte and an int8 weight, each less its zero
// point, are sure to add up within int32.
func MaxTerms(weightZero int8) int {
	return math.MaxInt32 / (math.MaxUint8 * max(math.MaxInt8-int(weightZero), int(weightZero)-math.MinInt8))
}
