package main

import (
	"math"
	"math/rand/v2"
)

// The model is a decoder in the style of Llama, with 14 million weights.
const (
	width      = 384
	hidden     = 1024
	heads      = 6
	headWidth  = width / heads
	depth      = 6
	vocabulary = 8192
)

// A matrix has one row of weights for each output, in both forms.
type matrix struct {
	floats []float32
	blocks []weightBlock
}

type layer struct {
	attentionGain, feedGain   []float32
	query, key, value, output matrix
	gate, up, down            matrix
}

type model struct {
	embedding matrix // also turns the last state into scores
	layers    [depth]layer
	finalGain []float32
}

func randomModel() *model {
	random := rand.New(rand.NewPCG(1, 2))
	normal := func(n int, mean, deviation float64) []float32 {
		x := make([]float32, n)
		for i := range x {
			x[i] = float32(mean + deviation*random.NormFloat64())
		}
		return x
	}
	gain := func() []float32 { return normal(width, 1, 0.1) }
	matrix := func(outputs, inputs int) matrix {
		floats := normal(outputs*inputs, 0, 1/math.Sqrt(float64(inputs)))
		return matrix{floats, quantizeWeights(floats)}
	}
	m := &model{embedding: matrix(vocabulary, width), finalGain: gain()}
	for i := range m.layers {
		m.layers[i] = layer{
			attentionGain: gain(), feedGain: gain(),
			query: matrix(width, width), key: matrix(width, width), value: matrix(width, width), output: matrix(width, width),
			gate: matrix(hidden, width), up: matrix(hidden, width), down: matrix(width, hidden),
		}
	}
	return m
}

// A session holds what the model has read so far, and room to work in.
type session struct {
	length       int
	keys, values [depth][]float32

	state, normed, queries, mixed, change, gates, ups []float32
	blocks                                            []inputBlock
	// scores has one entry for each token that could come next.
	scores []float32
}

func newSession(mostTokens int) *session {
	rows := func(columns int) []float32 { return make([]float32, mostTokens*columns) }
	s := &session{
		state: rows(width), normed: rows(width), queries: rows(width), mixed: rows(width), change: rows(width),
		gates: rows(hidden), ups: rows(hidden), blocks: make([]inputBlock, mostTokens*hidden/blockSize), scores: make([]float32, vocabulary),
	}
	for i := range depth {
		s.keys[i], s.values[i] = rows(width), rows(width)
	}
	return s
}
