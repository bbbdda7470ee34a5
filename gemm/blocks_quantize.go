package gemm

import (
	"fmt"
	"math"
	"slices"
)

// QuantizeBlocks returns w in a format. It has a column for each output, or a row if transposed.
// It is an error if its inputs are not whole blocks, or a weight is not finite or too large.
//
// Each group of weights gets the finest scale that covers it, and each weight the nearest level.
func QuantizeBlocks(w Matrix[float32], transposed bool, f Format) (Blocks, error) {
	view, err := viewWeights(w, transposed)
	if err != nil {
		return Blocks{}, err
	}
	q := Blocks{Format: f, Rows: view.n, Cols: view.k}
	size, err := q.size()
	if err != nil {
		return Blocks{}, err
	}
	q.Data = make([]byte, size)
	weights, bytes := f.Block()
	values := make([]float32, weights)
	for at := range size / bytes {
		output, first := at/(q.Cols/weights), at%(q.Cols/weights)*weights
		for j := range values {
			values[j] = view.data[(first+j)*view.down+output*view.along]
		}
		if worst := extreme(values); !f.quantize(q.Data[at*bytes:][:bytes], values) {
			return Blocks{}, fmt.Errorf("gemm: a weight of inputs %d to %d and output %d is %v, which %v cannot hold", first, first+weights-1, output, worst, f)
		}
	}
	return q, nil
}

// extreme returns the value with the largest magnitude, or a NaN if there is one.
func extreme(values []float32) float32 {
	var bits uint32
	for _, x := range values {
		if own := math.Float32bits(x); own<<1 > bits<<1 {
			bits = own
		}
	}
	return math.Float32frombits(bits)
}

// nearest returns how many steps come closest to x, within limits.
func nearest(x, step float32, least, most int32) int32 {
	if step == 0 {
		return 0
	}
	return min(max(int32(math.RoundToEven(float64(x/step))), least), most)
}

// maxGroups is the most groups in a block.
const maxGroups = 16

// quantize fills a block, and reports whether its units are finite.
func (f Format) quantize(b []byte, values []float32) bool {
	size := f.groupSize()
	least, most := f.levels()
	var steps, mins [maxGroups]float32
	groups := len(values) / size
	for g := range groups {
		group := values[g*size:][:size]
		if f.hasMins() {
			mins[g] = -min(slices.Min(group), 0)
			steps[g] = (slices.Max(group) + mins[g]) / float32(most)
		} else {
			steps[g] = extreme(group) / float32(least) // the side with more levels takes the extreme
		}
	}
	switch step := extreme(steps[:]); {
	case f.hasMins():
		const mostScale = 63
		putHalf(b, 0, step/mostScale)
		putHalf(b, 2, extreme(mins[:])/mostScale)
		for g := range groups {
			putSixBits(b, g, 0, nearest(steps[g], f.unit(b), 0, mostScale))
			putSixBits(b, g, 1, nearest(mins[g], minUnit(b), 0, mostScale))
			mins[g] = minUnit(b) * float32(groupMin(b, g))
		}
	case f == Q6_K:
		putHalf(b, unitOf6, step/math.MaxInt8)
		for g := range groups {
			b[scalesOf6+g] = byte(nearest(steps[g], f.unit(b), -math.MaxInt8, math.MaxInt8))
		}
	default:
		putHalf(b, 0, step)
	}
	for g := range groups {
		step := f.unit(b) * float32(f.scale(b, g))
		for j, x := range values[g*size:][:size] {
			f.putLevel(b, g, j, nearest(x+mins[g], step, least, most))
		}
	}
	sum := f.unit(b) + extreme(mins[:])
	return sum-sum == 0
}
