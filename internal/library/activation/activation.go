// Package activation holds the functions that dense and sparse layers apply to their results.
// Kernels inline them.
package activation

import (
	"fmt"
	"math"
	"slices"

	"github.com/quern/quern/internal/library/operand"
)

// Float lists the types that activations are computed in.
type Float interface{ float32 | float64 }

// A Func is the function applied to each result.
type Func uint8

// The activations.
const (
	Identity Func = iota
	ReLU
	GELU
	Sigmoid
	Tanh
)

// IsCurve reports whether f is left to [Bend], being too long to repeat for each
// register of a tile.
func (f Func) IsCurve() bool { return f > ReLU }

// Floor returns the least value that f lets through.
func (f Func) Floor() float32 {
	if f == ReLU {
		return 0
	}
	return float32(math.Inf(-1))
}

// AtLeast keeps a NaN, as max does, but takes one instruction.
func AtLeast[T Float](x, floor T) T {
	if x < floor {
		return floor
	}
	return x
}

// Bend applies f, if it is a curve, to n columns of m rows from the first one on.
// They are still in the cache from the product. T is the type to compute in.
func Bend[T Float, C int32 | uint8 | Float](f Func, m, first, n int, c operand.Rows[C]) {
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

func curve[T Float](f Func, x T) T {
	switch f {
	case GELU:
		return gelu(x)
	case Sigmoid:
		return 1 / (1 + T(math.Exp(float64(-x))))
	}
	return T(math.Tanh(float64(x)))
}

// OwnBias checks a layer's bias, which may be nil, and its activation. It returns a
// bias of the layer's own.
func OwnBias[T Float](bias []T, f Func, outputs int) ([]T, error) {
	switch {
	case f > Tanh:
		return nil, fmt.Errorf("%d is not an activation", f)
	case bias == nil:
		return make([]T, outputs), nil
	case len(bias) != outputs:
		return nil, fmt.Errorf("the bias has %d values, but the weights have %d outputs", len(bias), outputs)
	}
	return slices.Clone(bias), nil
}
