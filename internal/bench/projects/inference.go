package projects

import (
	"encoding/binary"
	"math"

	"github.com/quern/quern/half"
)

// A block of weights is a float16 scale, then 32 weights of 8 or 4 bits.
const (
	blockWeights = 32
	q8Bytes      = 2 + blockWeights
	q4Bytes      = 2 + blockWeights/2
)

func scaleOf(block []byte) float32 {
	return half.Float16FromBits(binary.LittleEndian.Uint16(block)).Float32()
}

//quern:kernel MatVecQ8 reassociate serial
//quern:kernel SharedMatVecQ8 reassociate
func matVecQ8(y []float32, weights []byte, x []float32) {
	blocks := len(x) / blockWeights
	for row := range y {
		var sum float32
		for b := range blocks {
			block := weights[(row*blocks+b)*q8Bytes:][:q8Bytes]
			var part float32
			for i, q := range block[2:] {
				part += float32(int8(q)) * x[b*blockWeights+i]
			}
			sum += scaleOf(block) * part
		}
		y[row] = sum
	}
}

// matVecQ4 finds a block's first 16 weights in its low nibbles, and the others in the high ones.
//
//quern:kernel MatVecQ4 reassociate serial
func matVecQ4(y []float32, weights []byte, x []float32) {
	blocks := len(x) / blockWeights
	for row := range y {
		var sum float32
		for b := range blocks {
			block, xs := weights[(row*blocks+b)*q4Bytes:][:q4Bytes], x[b*blockWeights:]
			var part float32
			for i, q := range block[2:] {
				part += float32(int32(q&15)-8)*xs[i] + float32(int32(q>>4)-8)*xs[i+16]
			}
			sum += scaleOf(block) * part
		}
		y[row] = sum
	}
}

//quern:kernel RMSNorm reassociate serial
func rmsNorm(y, x, gain []float32) {
	var squares float32
	for _, v := range x {
		squares += v * v
	}
	scale := float32(1 / math.Sqrt(float64(squares)/float64(len(x))+1e-5))
	for i := range y {
		y[i] = gain[i] * scale * x[i]
	}
}
