// Package gguf multiplies by weights in GGUF's block formats with loops as a user would write them.
package gguf

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/runtime/exec"
)

//go:generate go run ../../../tool/quern gen

// Product returns a function that quantizes the rows of a, and sets c to them times a copy of w.
func Product(c, a []float32, w gemm.Blocks) func() {
	switch w.Format {
	case gemm.Q8_0:
		return product(c, a, w, quantizeShort, multiplyQ80)
	case gemm.Q4_0:
		return product(c, a, w, quantizeShort, multiplyQ40)
	case gemm.Q4_K:
		return product(c, a, w, quantizeLong, multiplyQ4K)
	case gemm.Q5_K:
		return product(c, a, w, quantizeLong, multiplyQ5K)
	}
	return product(c, a, w, quantizeLong, multiplyQ6K)
}

func product[W, X any](c, a []float32, w gemm.Blocks, quantize func([]X, []float32), multiply func(c []float32, w []W, x []X, tokens, rows, blocks int)) func() {
	size, _ := w.Format.Block()
	tokens, blocks := len(a)/w.Cols, w.Cols/size
	weights, inputs := make([]W, w.Rows*blocks), make([]X, tokens*blocks)
	copy(exec.AsBytes(weights), w.Data)
	return func() {
		quantize(inputs, a)
		multiply(c, weights, inputs, tokens, w.Rows, blocks)
	}
}
