package sparse_test

import (
	"fmt"
	"log"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/sparse"
)

func Example() {
	m, err := sparse.FromTriplets(2, 3, []sparse.Triplet[float64]{
		{Row: 1, Col: 2, Value: 4},
		{Row: 0, Col: 0, Value: 2},
	})
	if err != nil {
		log.Fatal(err)
	}
	a := sparse.Prepare(m)

	y := make([]float64, 2)
	a.MultiplyVector(y, []float64{1, 2, 3})
	fmt.Println(y)

	c := gemm.NewMatrix[float64](2, 2, nil)
	a.Multiply(c, gemm.NewMatrix(3, 2, []float64{1, 2, 3, 4, 5, 6}))
	fmt.Println(c.Data)
	// Output:
	// [2 12]
	// [2 4 20 24]
}

func ExamplePrepareInt8() {
	weights, err := sparse.FromDense(2, 8, []int8{
		1, 2, 3, 4, 0, 0, 0, 0,
		0, 0, 0, 0, -1, -1, -1, -1,
	})
	if err != nil {
		log.Fatal(err)
	}
	layer, err := sparse.PrepareInt8(weights, []gemm.Quantization[int8]{{Scale: 0.5}},
		sparse.Options{Bias: []float32{1, 1}, Activation: gemm.ReLU})
	if err != nil {
		log.Fatal(err)
	}
	input := gemm.Quantized[uint8]{
		Matrix:       gemm.NewMatrix(8, 1, []uint8{12, 12, 12, 12, 12, 12, 12, 12}),
		Quantization: gemm.Quantization[uint8]{Scale: 1, Zero: 10},
	}
	output := gemm.NewMatrix[float32](2, 1, nil)
	sparse.MultiplyFloat32(layer, output, input)
	fmt.Println(output.Data)
	// Output: [11 0]
}

// A pruned layer takes the same options and operands as a dense one.
func ExamplePack() {
	weights, err := sparse.FromDense(3, 2, []float32{
		1, 0,
		0, 0,
		3, -3,
	})
	if err != nil {
		log.Fatal(err)
	}
	var layer gemm.Multiplier[float32]
	if layer, err = sparse.Pack(weights, gemm.Options[float32]{Bias: []float32{0.5, 1}, Activation: gemm.ReLU}); err != nil {
		log.Fatal(err)
	}
	outputs := gemm.NewMatrix[float32](2, 2, nil)
	layer.Multiply(outputs, gemm.NewMatrix(2, 3, []float32{
		1, 0, 0,
		1, 1, 1,
	}))
	fmt.Println(outputs.Data)
	// Output: [1.5 1 4.5 0]
}
