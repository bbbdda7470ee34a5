// Package convolutions is the suite of padded convolutions and their gradients,
// written as the textbook has them, against oneDNN.
package convolutions

import (
	"fmt"
	"math"
	"slices"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/peers"
)

//go:generate go run ../../../tool/quern gen

// A tensor is one of a layer's three, in the order of the kernels' parameters.
type tensor int

const (
	input tensor = iota
	weights
	output
)

// A pass computes one tensor from the other two.
type pass struct {
	name          string
	result        tensor
	channelsFirst bool
	plain, twin   func(l *layer, in, w, out []float32)
}

var passes = []pass{
	{"forward-nhwc", output, false, (*layer).forwardNHWC, (*layer).ForwardNHWC},
	{"forward-nchw", output, true, (*layer).forwardNCHW, (*layer).ForwardNCHW},
	{"input-gradient-nhwc", input, false, (*layer).inputGradientNHWC, (*layer).InputGradientNHWC},
	{"input-gradient-nchw", input, true, (*layer).inputGradientNCHW, (*layer).InputGradientNCHW},
	{"weight-gradient-nhwc", weights, false, (*layer).weightGradientNHWC, (*layer).WeightGradientNHWC},
	{"weight-gradient-nchw", weights, true, (*layer).weightGradientNCHW, (*layer).WeightGradientNCHW},
}

// layers are three of ResNet-18's.
var layers = []layer{{1, 56, 64, 64, 3, 1, 1}, {1, 56, 64, 128, 3, 2, 1}, {1, 14, 256, 256, 3, 1, 1}}

// Cases returns the suite.
func Cases(seed uint64) (cases []bench.Case) {
	for _, p := range passes {
		for _, l := range layers {
			cases = append(cases, bench.Case{
				Group: "convolutions", Name: p.name, Type: "float32", Size: fmt.Sprintf("%dx%dx%d/%d", l.side, l.inputs, l.outputs, l.stride),
				Prepare: func() (*bench.Problem, error) { return p.problem(&l, l.tensors(bench.NewGenerator(seed))), nil },
			})
		}
	}
	return cases
}

func (l *layer) positions() int { return l.batch * l.outputSide() * l.outputSide() }

func (l *layer) tensors(random *bench.Generator) (data [3][]float32) {
	for t, length := range []int{l.batch * l.side * l.side * l.inputs, l.taps * l.taps * l.inputs * l.outputs, l.positions() * l.outputs} {
		data[t] = bench.Uniform[float32](random, length, -1, 1)
	}
	return data
}

// problem takes the plain Go function's result as the right one.
func (p pass) problem(l *layer, data [3][]float32) *bench.Problem {
	var operands []bench.Operand
	for t := range data {
		access := bench.Read
		if tensor(t) == p.result {
			access = bench.Write
		}
		operands = append(operands, bench.NewOperand(access, data[t]))
	}
	p.plain(l, data[input], data[weights], data[output])
	want := slices.Clone(data[p.result])
	tolerance := 1e-4 * float64(slices.Max(want))
	sizes := []int{l.batch, l.side, l.outputSide(), l.inputs, l.outputs, l.taps, l.stride, l.pad, int(p.result), 0}
	if p.channelsFirst {
		sizes[len(sizes)-1] = 1
	}
	rival := peers.OneDNN
	rival.Link = append(slices.Clip(rival.Link), "-lstdc++")
	return &bench.Problem{
		Operands: operands,
		Ops:      2 * float64(l.positions()*len(data[weights])),
		Check: func() error {
			for i, got := range data[p.result] {
				if !(math.Abs(float64(got-want[i])) <= tolerance) {
					return fmt.Errorf("element %d of the result is %v, and plain Go gives %v", i, got, want[i])
				}
			}
			return nil
		},
		Contenders: []bench.Contender{
			{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(func() { p.plain(l, data[input], data[weights], data[output]) })},
			{Name: "quern", Role: bench.Subject, Start: bench.Func(func() { p.twin(l, data[input], data[weights], data[output]) })},
			rival.Driver("product/convolution.cc", sizes),
		},
	}
}
