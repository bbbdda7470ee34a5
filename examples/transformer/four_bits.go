package main

import (
	"math"

	"github.com/quern/quern/half"
)

const blockSize = 32

// A weightBlock holds 32 weights in 18 bytes, as GGUF's Q4_0 does. The low nibbles come first.
type weightBlock struct {
	scale   half.Float16
	nibbles [blockSize / 2]uint8
}

type inputBlock struct {
	scale  float32
	levels [blockSize]int8
}

// linearFourBits is [linear] for quantized weights. It quantizes x into blocks first.
func linearFourBits(n, inputs, outputs int, y, x []float32, weights []weightBlock, blocks []inputBlock) {
	perRow := inputs / blockSize
	for p := range n * perRow {
		values := x[p*blockSize:][:blockSize]
		blocks[p].scale = largest(values) / math.MaxInt8
		inverse := 1 / blocks[p].scale
		for i, v := range values {
			blocks[p].levels[i] = int8(round(v * inverse))
		}
	}
	for t := range n {
		for o := range outputs {
			var sum float32
			for p := range perRow {
				w, b := &weights[o*perRow+p], &blocks[t*perRow+p]
				var dot int32
				for i, pair := range &w.nibbles {
					dot += (int32(pair&15)-8)*int32(b.levels[i]) + (int32(pair>>4)-8)*int32(b.levels[i+blockSize/2])
				}
				sum += float32(dot) * w.scale.Float32() * b.scale
			}
			y[t*outputs+o] = sum
		}
	}
}

func quantizeWeights(weights []float32) []weightBlock {
	blocks := make([]weightBlock, len(weights)/blockSize)
	for p := range blocks {
		values := weights[p*blockSize:][:blockSize]
		scale := largest(values) / 7
		blocks[p].scale = half.Float16From(scale)
		for i, v := range values {
			blocks[p].nibbles[i%(blockSize/2)] |= uint8(round(v/scale)+8) << (i / (blockSize / 2) * 4)
		}
	}
	return blocks
}

// largest returns the largest magnitude, or a tiny one for zeros.
func largest(values []float32) float32 {
	top := float32(1e-20)
	for _, v := range values {
		top = max(top, float32(math.Abs(float64(v))))
	}
	return top
}

func round(x float32) int32 { return int32(math.RoundToEven(float64(x))) }
