// Package kernels all have one signature. The remark after a directive says
// whether the kernel must have a shortcut.
package kernels

import "math"

//quern:kernel Cosine reassociate // shortcut
func cosine(x, y []float32, k int32, by float64) (float32, float64, int) {
	var xy, xx, yy float32
	for i := range x {
		xy += x[i] * y[i]
		xx += x[i] * x[i]
		yy += y[i] * y[i]
	}
	return xy / float32(math.Sqrt(float64(xx*yy))), by, len(x)
}

//quern:kernel Axpy // shortcut
func axpy(x, y []float32, k int32, by float64) (_ float32, _ float64, _ int) {
	for i, v := range x {
		y[i] += float32(by) * v
	}
	return
}

//quern:kernel Search // shortcut
func search(x, y []float32, k int32, by float64) (float32, float64, int) {
	for i, v := range x {
		if v > y[i]+float32(by) {
			return y[i], float64(v), i
		}
	}
	if k < 0 {
		panic("nothing found")
	}
	return float32(by), 0, int(k)
}

//quern:kernel First serial // shortcut
func first(x, y []float32, k int32, by float64) (low float32, high float64, count int) {
	for i := k - 1; i >= 0; i-- {
		low, high = min(low, x[i]), max(high, float64(x[i]))
	}
	return low, high, 100 / int(k)
}

// It may fault after it has written.
//
//quern:kernel Scatter
func scatter(x, y []float32, k int32, by float64) (_ float32, _ float64, _ int) {
	for i := range x {
		y[int(y[i]*4+4)]++
	}
	return
}

// No size says how long it runs.
//
//quern:kernel Halve
func halve(x, y []float32, k int32, by float64) (_ float32, _ float64, count int) {
	for ; by > 1e-9; by /= 2 {
		count++
	}
	return
}

//quern:kernel Stride
func stride(x, y []float32, k int32, by float64) (sum float32, _ float64, _ int) {
	for i := 0; i < len(x); i += int(k) | 1 {
		sum += x[i]
	}
	return
}
