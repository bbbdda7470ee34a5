package hardcases

//go:generate go run ../../../../tool/quern gen

//quern:kernel Differences
func differences(n int, c, r []int) {
	for i := range n {
		c[i] = i * i
	}
	for i := range n - 1 {
		r[i] = c[i+1] - c[i]
	}
}

//quern:kernel AddTransposed
func addTransposed(n int, dst, src []int) {
	for i := range n {
		for j := range n {
			dst[i*n+j] += src[j*n+i]
		}
	}
}

//quern:kernel AddElement
func addElement(a []int, p int) {
	for v := range a {
		a[v] += a[p]
	}
}

//quern:kernel Fibonacci
func fibonacci(out []int) {
	x, y := 0, 1
	for i := range out {
		out[i] = x
		x, y = y, x+y
	}
}

//quern:kernel NoIteration
func noIteration(a []int) {
	for i := 9; i < 4; i++ {
		a[i] = 1
	}
}

//quern:kernel Divide
func divide(y, d []int) {
	for i := range y {
		y[i] = 60 / d[i]
	}
}

//quern:kernel Product
func product(m, n, k int, a, b, c []float32) {
	for i := range m {
		for j := range n {
			var s float32
			for p := range k {
				s += a[i*k+p] * b[p*n+j]
			}
			c[i*n+j] = s
		}
	}
}

//quern:kernel ProductOfRows
func productOfRows(a, b, c [][]float64) {
	for i := range c {
		for j := range c[i] {
			for p := range b {
				c[i][j] += a[i][p] * b[p][j]
			}
		}
	}
}

//quern:kernel ProductOfArrays
func productOfArrays(a, b, c *[64][64]float64) {
	for i := range c {
		for j := range c[i] {
			for p := range b {
				c[i][j] += a[i][p] * b[p][j]
			}
		}
	}
}

//quern:kernel CountFrom
func countFrom(k int, y []int) {
	for i := k; i-k < len(y); i++ {
		y[i-k] = i
	}
}

//quern:kernel SweepWindow
func sweepWindow(steps, top, bottom, left, right, stride int, a, b []int) {
	for t := range steps {
		for i := top; i < bottom; i++ {
			for j := left; j < right; j++ {
				b[i*stride+j] += a[(i-1)*stride+j] + a[i*stride+j] + a[(i+1)*stride+j] + t
			}
		}
		for i := top; i < bottom; i++ {
			for j := left; j < right; j++ {
				a[i*stride+j] = b[(i-1)*stride+j] + b[i*stride+j] + b[(i+1)*stride+j]
			}
		}
	}
}

//quern:kernel ShiftByQuotient
func shiftByQuotient(a, b int, x, t, y []int) {
	for i := range x {
		if x[i] > 0 && b != 0 {
			y[i] = t[i+a/b]
		}
	}
}

//quern:kernel AddClamped
func addClamped(n int, a []int32) {
	for i := range n {
		for j := range n {
			a[i*n+n-1-j] += a[i*n+max(j, n-4)]
		}
	}
}

//quern:kernel SumSlicedRows
func sumSlicedRows(n int, starts, ids, x, y []int) {
	for i := range len(starts) - 1 {
		for _, id := range ids[starts[i]:starts[i+1]] {
			for j := range n {
				y[i*n+j] += x[(id&7)*n+j]
			}
		}
	}
}

//quern:kernel SumUnlessPadding
func sumUnlessPadding(n int, ids, x, y []int) {
	for i, id := range ids {
		if id < 0 {
			continue
		}
		for j := range n {
			y[i*n+j] += x[id*n+j]
		}
	}
}

//quern:kernel SumChunks
func sumChunks(x, y []int) {
	for i := 0; i < len(x); i += 32 {
		sum := 0
		for _, v := range x[i:min(i+32, len(x))] {
			sum += v
		}
		y[i/32] = sum
	}
}

//quern:kernel CountAndLeast
func countAndLeast(text []byte, x []int) (zeros, least int) {
	for _, b := range text {
		if b == 0 {
			zeros++
		}
	}
	for _, v := range x {
		least = min(least, v)
	}
	return zeros, least
}

//quern:kernel UpdateTable
func updateTable(m, k int, x []int, table [][]int) {
	for range m {
		for i := 1; i < k-1; i++ {
			table[i][0] += x[i]
		}
		for j := range 8 {
			for p := range k {
				for q := range k {
					table[j][p] -= x[p*k+q]
				}
			}
		}
	}
}

//quern:kernel SumDiagonal
func sumDiagonal(n int, a []int) {
	for i := 1; i < n; i++ {
		a[i*n+i] += a[(i-1)*n+i-1]
	}
}
