package main

import (
	"math"
	"slices"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/sparse"
)

// Pruning keeps this share of the blocks of 1×blockWidth weights.
const (
	kept       = 0.1
	blockWidth = 4
)

// pruned returns a function like gemm.Pack, which keeps the largest blocks of weights and packs them in that way.
func pruned(pack func(*sparse.Matrix[float32], gemm.Options[float32]) (*sparse.Layer[float32], error)) func(matrix, gemm.Options[float32]) (*sparse.Layer[float32], error) {
	return func(w matrix, o gemm.Options[float32]) (*sparse.Layer[float32], error) {
		m, err := sparse.FromDense(w.Rows, w.Cols, prune(w.Data))
		if err != nil {
			return nil, err
		}
		return pack(m, o)
	}
}

func prune(weights []float32) []float32 {
	sizes := make([]float64, len(weights)/blockWidth)
	for i, v := range weights {
		sizes[i/blockWidth] += math.Abs(float64(v))
	}
	least := slices.Sorted(slices.Values(sizes))[int((1-kept)*float64(len(sizes)))]
	weights = slices.Clone(weights)
	for i := range weights {
		if sizes[i/blockWidth] < least {
			weights[i] = 0
		}
	}
	return weights
}
