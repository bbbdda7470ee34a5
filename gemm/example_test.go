package gemm_test

import (
	"fmt"
	"log"

	"github.com/quern/quern/gemm"
)

func Example() {
	weights := gemm.NewMatrix(3, 2, []float32{
		1, -1,
		2, -2,
		3, -3,
	})
	layer, err := gemm.Pack(weights, gemm.Options[float32]{Bias: []float32{0.5, 4}, Activation: gemm.ReLU})
	if err != nil {
		log.Fatal(err)
	}
	inputs := gemm.NewMatrix(2, 3, []float32{
		1, 0, 0,
		1, 1, 1,
	})
	outputs := gemm.NewMatrix[float32](2, 2, nil)
	layer.Multiply(outputs, inputs)
	fmt.Println(outputs.Data)
	// Output: [1.5 3 6.5 0]
}

// A layer over int8 weights takes a quarter of the memory, and is used the same way.
func ExamplePackQuantized() {
	layer, err := gemm.PackQuantized(gemm.NewMatrix(3, 2, []float32{1, -1, 2, -2, 3, -3}), gemm.Options[float32]{})
	if err != nil {
		log.Fatal(err)
	}
	outputs := gemm.NewMatrix[float32](1, 2, nil)
	layer.Multiply(outputs, gemm.NewMatrix(1, 3, []float32{1, 1, 1}))
	fmt.Printf("%.2f\n", outputs.Data)
	// Output: [6.00 -6.00]
}

func ExampleMultiplyUint8() {
	weights := gemm.NewMatrix(2, 2, []int8{100, -100, 20, 10})
	layer, err := gemm.PackInt8(weights, []gemm.Quantization[int8]{{Scale: 0.01}}, gemm.Options[float32]{Activation: gemm.ReLU})
	if err != nil {
		log.Fatal(err)
	}
	inputs := gemm.Quantized[uint8]{
		Matrix:       gemm.NewMatrix(1, 2, []uint8{138, 178}), // stands for 1 and 5
		Quantization: gemm.Quantization[uint8]{Scale: 0.1, Zero: 128},
	}
	outputs := gemm.Quantized[uint8]{
		Matrix:       gemm.NewMatrix[uint8](1, 2, nil),
		Quantization: gemm.Quantization[uint8]{Scale: 0.05},
	}
	gemm.MultiplyUint8(layer, outputs, inputs)
	fmt.Println(outputs.Data)
	// Output: [40 0]
}

func ExampleMultiplyBatch() {
	points := gemm.NewBatch(1, 2, []float32{1, 0, 0, 1, 2, 3})
	quarterTurn := gemm.Batch[float32]{Matrix: gemm.NewMatrix(2, 2, []float32{0, 1, -1, 0})} // the same for all
	turned := gemm.NewBatch(1, 2, make([]float32, 6))
	gemm.MultiplyBatch(3, turned, points, quarterTurn)
	fmt.Println(turned.Data)
	// Output: [0 1 -1 0 -3 2]
}

// Weights in 4.5 bits each. For a tensor of a GGUF file, fill in a Blocks with its bytes.
func ExamplePackBlocks() {
	weights := gemm.NewMatrix[float32](2, 32, nil) // a row for each output
	for i := range weights.Data {
		weights.Data[i] = float32(i/32*8 - i%4)
	}
	blocks, err := gemm.QuantizeBlocks(weights, true, gemm.Q4_0)
	if err != nil {
		log.Fatal(err)
	}
	layer, err := gemm.PackBlocks(blocks, gemm.Options[float32]{})
	if err != nil {
		log.Fatal(err)
	}
	inputs, outputs := gemm.NewMatrix[float32](1, 32, nil), gemm.NewMatrix[float32](1, 2, nil)
	inputs.Data[3] = 1
	layer.Multiply(outputs, inputs)
	fmt.Printf("%d bytes give %.2f\n", len(blocks.Data), outputs.Data)
	// Output: 36 bytes give [-3.00 5.00]
}
