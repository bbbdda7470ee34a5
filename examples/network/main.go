// Network runs one small network in float32, f16, int8, 4-bit and pruned form, and prints
// the speed and error of each.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"text/tabwriter"
	"time"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/sparse"
)

const batch = 64

// widths are those of the inputs, and then of each layer's outputs.
var widths = []int{512, 1024, 1024, 16}

type matrix = gemm.Matrix[float32]

// A layer has a row of weights for each output, as in PyTorch.
type layer struct {
	weights matrix
	options gemm.Options[float32]
}

// A form gets a network ready for some inputs. It returns a function that runs it, and
// the matrix in which that leaves a row of outputs for each row of inputs.
type form func(network []layer, inputs matrix) (run func(), outputs matrix, err error)

func main() {
	random := rand.New(rand.NewPCG(1, 2))
	network, inputs := randomNetwork(random), gemm.NewMatrix[float32](batch, widths[0], nil)
	for i := range inputs.Data {
		inputs.Data[i] = random.Float32()
	}
	want := exactOutputs(network, inputs)

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "form\tinputs a second\trelative error")
	for _, f := range []struct {
		name    string
		prepare form
	}{
		{"float32", packedBy(gemm.Pack[float32])},
		{"f16", packedBy(packHalves)},
		{"int8", packedBy(gemm.PackQuantized)},
		{"4 bits", packedBy(packFourBits)},
		{"float32, pruned", packedBy(pruned(sparse.Pack[float32]))},
		{"int8, pruned", packedBy(pruned(sparse.PackQuantized))},
	} {
		run, outputs, err := f.prepare(network, inputs)
		if err != nil {
			log.Fatal(err)
		}
		speed := batch / shortest(run).Seconds()
		fmt.Fprintf(table, "%s\t%.0f\t%.1e\n", f.name, speed, relativeError(outputs.Data, want))
	}
}

// randomNetwork stands in for one that was trained to be pruned: most blocks of its
// weights are near zero.
func randomNetwork(random *rand.Rand) (network []layer) {
	for i, outputs := range widths[1:] {
		l := layer{gemm.NewMatrix[float32](outputs, widths[i], nil), gemm.Options[float32]{Transposed: true, Bias: make([]float32, outputs)}}
		if i < len(widths)-2 {
			l.options.Activation = gemm.ReLU
		}
		var size float64
		for j := range l.weights.Data {
			if j%blockWidth == 0 {
				if size = math.Sqrt(2 / (kept * float64(widths[i]))); random.Float64() > 0.8*kept {
					size /= 200
				}
			}
			l.weights.Data[j] = float32(size * random.NormFloat64())
		}
		for j := range l.options.Bias {
			l.options.Bias[j] = float32(random.NormFloat64() / 10)
		}
		network = append(network, l)
	}
	return network
}

// exactOutputs runs the network in plain Go and float64.
func exactOutputs(network []layer, inputs matrix) []float64 {
	x := make([]float64, len(inputs.Data))
	for i, v := range inputs.Data {
		x[i] = float64(v)
	}
	for _, l := range network {
		n, k := l.weights.Rows, l.weights.Cols
		y := make([]float64, batch*n)
		for i := range y {
			sum := float64(l.options.Bias[i%n])
			for p, v := range x[i/n*k:][:k] {
				sum += v * float64(l.weights.Data[i%n*k+p])
			}
			if l.options.Activation == gemm.ReLU {
				sum = max(sum, 0)
			}
			y[i] = sum
		}
		x = y
	}
	return x
}

// shortest returns the best time of several runs. The first compiles the kernels.
func shortest(run func()) time.Duration {
	best := time.Duration(math.MaxInt64)
	for range 20 {
		start := time.Now()
		run()
		best = min(best, time.Since(start))
	}
	return best
}

// relativeError returns the norm of the differences over that of the right values.
func relativeError(got []float32, want []float64) float64 {
	var difference, norm float64
	for i, v := range want {
		difference, norm = math.Hypot(difference, float64(got[i])-v), math.Hypot(norm, v)
	}
	return difference / norm
}
