// Package gemm multiplies matrices for inference.
//
// A layer packs its weights once, and then computes f(a·w + bias) for any number of
// inputs a, one in each row. [Pack] takes float32 or float64 weights, [PackHalf]
// two-byte ones, [PackInt8] quantized ones, and [PackBlocks] those of GGUF files. Each
// gives a [Multiplier], as do the functions of the same names in package sparse.
// [MultiplyBatch] is for many products of one shape.
//
// Packing returns an error for bad arguments. Multiplying panics before it writes, and
// once warm it allocates nothing. Many goroutines may use a layer at once.
package gemm

//go:generate go run ../tool/quern gen

import (
	"fmt"

	"github.com/quern/quern/internal/library/activation"
)

// Float lists the types in which float products are summed.
type Float interface{ float32 | float64 }

// A Multiplier is a layer with any kind of weights.
type Multiplier[T Float] interface {
	// Dims returns how many columns the layer's inputs and outputs have.
	Dims() (inputs, outputs int)
	// Bytes returns about how much memory it holds.
	Bytes() int
	// Multiply sets c to f(a·w + bias), for one input in each row of a.
	Multiply(c, a Matrix[T])
}

// An Activation is the function applied to each result. All of them keep a NaN.
type Activation = activation.Func

// The activations.
const (
	Identity = activation.Identity // x
	ReLU     = activation.ReLU     // max(x, 0)
	GELU     = activation.GELU     // x·(1 + erf(x/√2))/2
	Sigmoid  = activation.Sigmoid  // 1/(1 + e⁻ˣ)
	Tanh     = activation.Tanh     // tanh x
)

// Options describe a layer, apart from its weights.
type Options[T Float] struct {
	// Transposed says that the weights have a row for each output, as in PyTorch.
	// Otherwise they have a column for each.
	Transposed bool
	// Bias is nil, or has a value for each output. It is copied.
	Bias       []T
	Activation Activation
}

// biasFor checks the options, and returns a bias of the layer's own.
func (o Options[T]) biasFor(outputs int) ([]T, error) {
	bias, err := activation.OwnBias(o.Bias, o.Activation, outputs)
	if err != nil {
		return nil, fmt.Errorf("gemm: %w", err)
	}
	return bias, nil
}
