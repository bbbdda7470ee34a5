package gguf

import (
	"math"

	"github.com/quern/quern/half"
)

// The blocks of weights, as a file has them.
type (
	q80 struct {
		scale  half.Float16
		levels [32]int8
	}
	q40 struct {
		scale  half.Float16
		levels [16]uint8
	}
	q4K struct {
		scale, minScale half.Float16
		groups          groupScales
		levels          [128]uint8
	}
	q5K struct {
		scale, minScale half.Float16
		groups          groupScales
		tops            [32]uint8
		lows            [128]uint8
	}
	q6K struct {
		lows   [128]uint8
		tops   [64]uint8
		groups [16]int8
		scale  half.Float16
	}
)

// groupScales holds a scale and a minimum of six bits for each of eight groups.
type groupScales [12]uint8

func (s *groupScales) of(g int) (scale, least int32) {
	if g < 4 {
		return int32(s[g] & 63), int32(s[g+4] & 63)
	}
	return int32(s[g+4]&15 | s[g-4]>>6<<4), int32(s[g+4]>>4 | s[g]>>6<<4)
}

// The blocks of inputs.
type (
	shortInputs struct {
		scale  float32
		levels [32]int8
	}
	longInputs struct {
		scale  float32
		levels [256]int8
	}
)

func quantize(levels []int8, values []float32) (scale float32) {
	var largest float32
	for _, v := range values {
		largest = max(largest, float32(math.Abs(float64(v))))
	}
	var inverse float32
	if largest > 0 {
		inverse = 127 / largest
	}
	for i, v := range values {
		levels[i] = int8(math.RoundToEven(float64(v * inverse)))
	}
	return largest / 127
}

//quern:kernel quantizeShort
func quantizeShortGo(x []shortInputs, a []float32) {
	for i := range x {
		x[i].scale = quantize(x[i].levels[:], a[i*32:][:32])
	}
}

//quern:kernel quantizeLong
func quantizeLongGo(x []longInputs, a []float32) {
	for i := range x {
		x[i].scale = quantize(x[i].levels[:], a[i*256:][:256])
	}
}

func multiply[W, X any](c []float32, w []W, x []X, tokens, rows, blocks int, dot func(*W, *X) float32) {
	for r := range rows {
		for t := range tokens {
			var sum float32
			for p := range blocks {
				sum += dot(&w[r*blocks+p], &x[t*blocks+p])
			}
			c[t*rows+r] = sum
		}
	}
}

//quern:kernel multiplyQ80
func multiplyQ80Go(c []float32, w []q80, x []shortInputs, tokens, rows, blocks int) {
	multiply(c, w, x, tokens, rows, blocks, func(w *q80, x *shortInputs) float32 {
		var sum int32
		for j, q := range w.levels {
			sum += int32(q) * int32(x.levels[j])
		}
		return float32(sum) * w.scale.Float32() * x.scale
	})
}

//quern:kernel multiplyQ40
func multiplyQ40Go(c []float32, w []q40, x []shortInputs, tokens, rows, blocks int) {
	multiply(c, w, x, tokens, rows, blocks, func(w *q40, x *shortInputs) float32 {
		var sum int32
		for j, q := range w.levels {
			sum += (int32(q&15)-8)*int32(x.levels[j]) + (int32(q>>4)-8)*int32(x.levels[j+16])
		}
		return float32(sum) * w.scale.Float32() * x.scale
	})
}

//quern:kernel multiplyQ4K
func multiplyQ4KGo(c []float32, w []q4K, x []longInputs, tokens, rows, blocks int) {
	multiply(c, w, x, tokens, rows, blocks, func(w *q4K, x *longInputs) float32 {
		var sum, mins int32
		for g := range 8 {
			var products, inputs int32
			for j := range 32 {
				input := int32(x.levels[g*32+j])
				products += int32(w.levels[g/2*32+j]>>(g%2*4)&15) * input
				inputs += input
			}
			scale, least := w.groups.of(g)
			sum += scale * products
			mins += least * inputs
		}
		return x.scale * (w.scale.Float32()*float32(sum) - w.minScale.Float32()*float32(mins))
	})
}

//quern:kernel multiplyQ5K
func multiplyQ5KGo(c []float32, w []q5K, x []longInputs, tokens, rows, blocks int) {
	multiply(c, w, x, tokens, rows, blocks, func(w *q5K, x *longInputs) float32 {
		var sum, mins int32
		for g := range 8 {
			scale, least := w.groups.of(g)
			for j := range 32 {
				level := int32(w.lows[g/2*32+j] >> (g % 2 * 4) & 15)
				if w.tops[j]&(1<<g) != 0 {
					level += 16
				}
				sum += scale * level * int32(x.levels[g*32+j])
				mins += least * int32(x.levels[g*32+j])
			}
		}
		return x.scale * (w.scale.Float32()*float32(sum) - w.minScale.Float32()*float32(mins))
	})
}

//quern:kernel multiplyQ6K
func multiplyQ6KGo(c []float32, w []q6K, x []longInputs, tokens, rows, blocks int) {
	multiply(c, w, x, tokens, rows, blocks, func(w *q6K, x *longInputs) float32 {
		var sum int32
		for part := range 2 {
			lows, tops := w.lows[part*64:], w.tops[part*32:]
			for quarter := range 4 {
				for j := range 32 {
					at := part*128 + quarter*32 + j
					level := lows[quarter%2*32+j]>>(quarter/2*4)&15 | tops[j]>>(quarter*2)&3<<4
					sum += int32(w.groups[at/16]) * (int32(level) - 32) * int32(x.levels[at])
				}
			}
		}
		return float32(sum) * w.scale.Float32() * x.scale
	})
}
