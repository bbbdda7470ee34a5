package main

import (
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/half"
)

// packedBy returns the form whose layers are packed in that way. All of them take and
// give float32.
func packedBy[L gemm.Multiplier[float32]](pack func(matrix, gemm.Options[float32]) (L, error)) form {
	return func(network []layer, inputs matrix) (func(), matrix, error) {
		layers, values := make([]L, len(network)), []matrix{inputs}
		for i, l := range network {
			var err error
			if layers[i], err = pack(l.weights, l.options); err != nil {
				return nil, matrix{}, err
			}
			values = append(values, gemm.NewMatrix[float32](batch, l.weights.Rows, nil))
		}
		return func() {
			for i, l := range layers {
				l.Multiply(values[i+1], values[i])
			}
		}, values[len(layers)], nil
	}
}

func packHalves(w matrix, o gemm.Options[float32]) (*gemm.Layer[float32], error) {
	halves := gemm.NewMatrix[half.Float16](w.Rows, w.Cols, nil)
	for i, v := range w.Data {
		halves.Data[i] = half.Float16From(v)
	}
	return gemm.PackHalf(halves, o)
}

func packFourBits(w matrix, o gemm.Options[float32]) (*gemm.Layer[float32], error) {
	blocks, err := gemm.QuantizeBlocks(w, o.Transposed, gemm.Q4_0)
	if err != nil {
		return nil, err
	}
	return gemm.PackBlocks(blocks, o)
}
