// Package format2 holds generated files of format 2, with assembly for version 1 of the
// runtime's contract, which every later release must run. Never generate them again.
// Between them, the kernels make every request that the code of twins can.
//
//quern:aot
package format2

import "fmt"

//quern:kernel MatMul
func matMul(m, n, k int, a, b, c []float64) {
	for i := range m {
		for j := range n {
			var s float64
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

//quern:kernel Mean reassociate serial
func mean(x []float32) (float32, error) {
	if len(x) == 0 {
		return 0, fmt.Errorf("no mean of %d elements", len(x))
	}
	var sum float32
	for _, v := range x {
		sum += v
	}
	return sum / float32(len(x)), nil
}

//quern:kernel Dot serial
func dot(x, y []int32) (sum int32) {
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

//quern:kernel Transpose
func transpose(n int, dst, src [][]int64) {
	for i := range n {
		for j := range n {
			dst[i][j] = src[j][i]
		}
	}
}

//quern:kernel Sieve
func sieve(n int) (primes []int) {
	crossed := make([]bool, n)
	cross := func(step int) {
		for i := step * step; i < n; i += step {
			crossed[i] = true
		}
	}
	for i := 2; i < n; i++ {
		if !crossed[i] {
			cross(i)
			primes = append(primes, i)
		}
	}
	return primes
}

//quern:kernel Pivot
func pivot(rows [][]int64) {
	best := 0
	for i := range rows {
		if rows[i][0] > rows[best][0] {
			best = i
		}
	}
	rows[0], rows[best] = rows[best], rows[0]
}

// The map stays in Go, and the inner loop is a kernel of its own.
//
//quern:kernel Totals
func totals(columns map[string][]int64) map[string]int64 {
	sums := map[string]int64{}
	for name, column := range columns {
		var sum int64
		for _, v := range column {
			sum += v
		}
		sums[name] = sum
	}
	return sums
}
