// Package facts holds kernels whose IR the tests look into.
package facts

import (
	"errors"
	"fmt"
)

//quern:kernel Fusing
//quern:kernel Unfused nofuse
//quern:kernel Regrouped reassociate
func fusing(x, y, z float32) float32 { return x*y + z }

//quern:kernel Rounded
func rounded(x, y, z float32) float32 { return float32(x*y) + z }

type filter struct {
	n     int
	taps  []float32
	inner *struct{ gain float32 }
}

var offset float32

//quern:kernel Fields serial
func (f *filter) fields(out []float32) {
	for i := range out {
		out[i] = f.taps[i%f.n]*f.inner.gain + offset
	}
}

//quern:kernel Rows
func rows(a [][]float32) {
	for i := range a {
		a[i][0] = 1
	}
}

//quern:kernel Swap
func swap(a [][]float32) { a[0], a[1] = a[1], a[0] }

//quern:kernel Temporary
func temporary(n int) []int {
	out := make([]int, n)
	for i := range out {
		row := make([]int, n)
		row[i] = i
		out[i] = row[n/2]
	}
	return out
}

//quern:kernel Triangle
func triangle(n int, x []int32) {
	for i := range n {
		for j := i - 1; j >= 0; j-- {
			x[i] += x[j]
		}
	}
}

//quern:kernel Failing serial
func failing(x []int) (int, error) {
	if len(x) == 0 {
		return 0, errors.New("empty")
	}
	if x[0] < 0 {
		panic(fmt.Sprint("negative: ", x[0]))
	}
	return x[0], nil
}
