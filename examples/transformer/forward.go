package main

import "math"

//go:generate go run github.com/quern/quern/tool/quern gen

// forward reads more tokens, and leaves the scores of the next one in s.
//
//quern:kernel Forward reassociate
func (m *model) forward(s *session, tokens []int) { m.read(pass{s, false}, tokens) }

// forwardFourBits is [model.forward] with the quantized weights.
//
//quern:kernel ForwardFourBits reassociate
func (m *model) forwardFourBits(s *session, tokens []int) { m.read(pass{s, true}, tokens) }

// A pass is a session, and which form of the weights it uses.
type pass struct {
	*session
	fourBits bool
}

func (s pass) linear(n, inputs, outputs int, y, x []float32, weights *matrix) {
	if s.fourBits {
		linearFourBits(n, inputs, outputs, y, x, weights.blocks, s.blocks)
	} else {
		linear(n, inputs, outputs, y, x, weights.floats)
	}
}

func (m *model) read(s pass, tokens []int) {
	n, past := len(tokens), s.length
	for t, token := range tokens {
		copy(s.state[t*width:][:width], m.embedding.floats[token*width:])
	}
	for i := range m.layers {
		l := &m.layers[i]
		keys, values := s.keys[i], s.values[i]

		normalize(n, s.normed, s.state, l.attentionGain)
		s.linear(n, width, width, s.queries, s.normed, &l.query)
		s.linear(n, width, width, keys[past*width:], s.normed, &l.key)
		s.linear(n, width, width, values[past*width:], s.normed, &l.value)
		rotate(n, past, s.queries, keys[past*width:])
		attend(n, past, s.mixed, s.queries, keys, values)
		s.linear(n, width, width, s.change, s.mixed, &l.output)
		add(s.state[:n*width], s.change)

		normalize(n, s.normed, s.state, l.feedGain)
		s.linear(n, width, hidden, s.gates, s.normed, &l.gate)
		s.linear(n, width, hidden, s.ups, s.normed, &l.up)
		gate(s.ups[:n*hidden], s.gates)
		s.linear(n, hidden, width, s.change, s.ups, &l.down)
		add(s.state[:n*width], s.change)
	}
	normalize(1, s.normed, s.state[(n-1)*width:], m.finalGain)
	s.linear(1, width, vocabulary, s.scores, s.normed, &m.embedding)
	s.length += n
}

// linear multiplies each of n rows of x by the weights.
func linear(n, inputs, outputs int, y, x, weights []float32) {
	for t := range n {
		for o := range outputs {
			var sum float32
			for i := range inputs {
				sum += x[t*inputs+i] * weights[o*inputs+i]
			}
			y[t*outputs+o] = sum
		}
	}
}

// normalize scales each of n rows to a root mean square of one, then by the gains.
func normalize(n int, y, x, gains []float32) {
	for t := range n {
		row := x[t*width:][:width]
		var squares float32
		for _, v := range row {
			squares += v * v
		}
		scale := float32(1 / math.Sqrt(float64(squares/width+1e-5)))
		for i, v := range row {
			y[t*width+i] = v * scale * gains[i]
		}
	}
}

// rotate turns each head's pairs of coordinates by angles that grow with the token's position.
func rotate(n, past int, queries, keys []float32) {
	const pairs = headWidth / 2
	for t := range n {
		for p := range pairs {
			angle := float64(past+t) * math.Pow(10000, -float64(p)/pairs)
			sin, cos := float32(math.Sin(angle)), float32(math.Cos(angle))
			for h := range heads {
				i := t*width + h*headWidth + p
				j := i + pairs
				queries[i], queries[j] = queries[i]*cos-queries[j]*sin, queries[i]*sin+queries[j]*cos
				keys[i], keys[j] = keys[i]*cos-keys[j]*sin, keys[i]*sin+keys[j]*cos
			}
		}
	}
}

// attend mixes, for each of n new tokens, the values of all tokens up to it.
func attend(n, past int, mixed, queries, keys, values []float32) {
	for t := range n {
		for h := range heads {
			at := t*width + h*headWidth
			weights := make([]float32, past+t+1)
			for u := range weights {
				var dot float32
				for i := range headWidth {
					dot += queries[at+i] * keys[u*width+h*headWidth+i]
				}
				weights[u] = dot / float32(math.Sqrt(headWidth))
			}
			softmax(weights)
			for i := range headWidth {
				var sum float32
				for u, weight := range weights {
					sum += weight * values[u*width+h*headWidth+i]
				}
				mixed[at+i] = sum
			}
		}
	}
}

func softmax(x []float32) {
	top := x[0]
	for _, v := range x {
		top = max(top, v)
	}
	var total float32
	for i, v := range x {
		x[i] = exp(v - top)
		total += x[i]
	}
	for i := range x {
		x[i] /= total
	}
}

// gate multiplies x by the SiLU of the gates.
func gate(x, gates []float32) {
	for i := range x {
		x[i] *= gates[i] / (1 + exp(-gates[i]))
	}
}

func add(x, y []float32) {
	for i := range x {
		x[i] += y[i]
	}
}

func exp(x float32) float32 { return float32(math.Exp(float64(x))) }
