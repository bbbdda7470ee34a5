package layer

import (
	"fmt"
	"math"
	"slices"
)

// LeastScale is the least normal float32. Its inverse is still finite.
const LeastScale = 0x1p-126

// CheckScale says why a number cannot be the scale of quantized values.
func CheckScale(scale float32) error {
	if !(scale >= LeastScale && scale <= math.MaxFloat32) {
		return fmt.Errorf("a scale of %v is not a positive, finite and normal number", scale)
	}
	return nil
}

// OwnBias checks a layer's bias, which may be nil, and its activation. It returns a
// bias of the layer's own.
func OwnBias[T Float](bias []T, f Activation, outputs int) ([]T, error) {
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
