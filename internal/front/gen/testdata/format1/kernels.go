// Package format1 holds a generated file of format 1, which every later release must
// run at full speed. Never generate it again. Between them, the kernels use all
// that package twin offers to such files.
package format1

import (
	"fmt"
	"image"
	"math"
	"time"

	"github.com/quern/quern/half"
)

//quern:kernel MatMul
func matMul[T ~float32 | ~float64](m, n, k int, a, b, c []T) {
	for i := range m {
		for j := range n {
			var s T
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

//quern:kernel Norm reassociate serial
func norm(x []half.Float16) (float64, error) {
	if len(x) == 0 {
		return 0, fmt.Errorf("no norm of %d elements", len(x))
	}
	var sum float32
	for _, v := range x {
		sum += v.Float32() * v.Float32()
	}
	return math.Sqrt(float64(sum)), nil
}

var levels = [256]uint8{1: 10, 2: 20}

type palette struct{ rows [][]uint8 }

//quern:kernel Recolor serial
func recolor(img *image.Gray, extra [][]uint8, p palette) {
	for i, v := range img.Pix {
		img.Pix[i] = min(levels[v], uint8(time.December)) + extra[0][0] + p.rows[0][0]
	}
}

//quern:kernel Axpy nofuse
func axpy(a float64, x, y []float64) {
	for i := range x {
		y[i] += a * x[i]
	}
}

//quern:kernel Pascal
func pascal(n int) (last []int, firsts [][]int) {
	firsts = make([][]int, n)
	for i := range n {
		row := make([]int, i+1)
		row[0] = 1
		for j, v := range last {
			row[j+1] += v
			row[j] += v * min(j, 1)
		}
		last, firsts[i] = row, []int{i}
	}
	return last, firsts
}
