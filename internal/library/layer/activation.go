package layer

import "math"

// An Activation is the function applied to each result.
type Activation uint8

// The activations.
const (
	Identity Activation = iota
	ReLU
	GELU
	Sigmoid
	Tanh
)

// IsCurve reports whether f is left to [bend], being too long to repeat for each
// register of a tile.
func (f Activation) IsCurve() bool { return f > ReLU }

// Floor returns the least value that f lets through.
func (f Activation) Floor() float32 {
	if f == ReLU {
		return 0
	}
	return float32(math.Inf(-1))
}

// atLeast keeps a NaN, as max does, but takes one instruction.
func atLeast[T Float](x, floor T) T {
	if x < floor {
		return floor
	}
	return x
}

// bend applies f, if it is a curve, to n columns of m rows from the first one on.
// They are still in the cache from the product. T is the type to compute in.
func bend[T Float, C Result | float64](f Activation, m, first, n int, c Rows[C]) {
	if !f.IsCurve() {
		return
	}
	for i := range m {
		for j := range n {
			x := &c.Data[i*c.Stride+first+j]
			*x = C(curve(f, T(*x)))
		}
	}
}

func curve[T Float](f Activation, x T) T {
	switch f {
	case GELU:
		return gelu(x)
	case Sigmoid:
		return 1 / (1 + T(math.Exp(float64(-x))))
	}
	return T(math.Tanh(float64(x)))
}
