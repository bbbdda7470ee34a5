package kernels

// want: vectorized
// want: scanning
//
//quern:kernel SparseProduct
func sparseProduct(m, n int, starts, columns []int32, values, b, c []float32) {
	for i := range m {
		for p := starts[i]; p < starts[i+1]; p++ {
			for j := range n {
				c[i*n+j] += values[p] * b[int(columns[p])*n+j]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel ClearedSparseProduct
func clearedSparseProduct(m, n int, starts, columns []int32, values, b, c []float32) {
	for i := range m {
		row := c[i*n : (i+1)*n]
		clear(row)
		for p := starts[i]; p < starts[i+1]; p++ {
			for j := range row {
				row[j] += values[p] * b[int(columns[p])*n+j]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel ScaledSparseProduct
func scaledSparseProduct(m, n int, starts, columns []int32, values, b, bias, c []float32) {
	for i := range m {
		for j := range n {
			c[i*n+j] = 2*c[i*n+j] + bias[j]
		}
		for p := starts[i]; p < starts[i+1]; p++ {
			for j := range n {
				c[i*n+j] += values[p] * b[int(columns[p])*n+j]
			}
		}
	}
}

// want: runs in order for all lanes at once
//
//quern:kernel NarrowSparseProduct
func narrowSparseProduct(m, n int, starts, columns []int32, values, b, c []float32) {
	for i := range int32(m) {
		for p := uint32(starts[i]); p < uint32(starts[i+1]); p++ {
			for j := range int32(n) {
				c[i*int32(n)+j] += values[p] * b[columns[p]*int32(n)+j]
			}
		}
	}
}

// want: vectorized
//
//quern:kernel ScatteredSparseBytes
func scatteredSparseBytes(m, n, last int, rows, starts, values, b []int32, c []uint8) {
	for i := range m {
		for j := range n {
			var sum int32
			for p := starts[i]; p < starts[i+1]; p++ {
				sum += values[p] * b[int(p)*n+j]
			}
			c[min(max(int(rows[i]), 0), last)*n+j] = uint8(sum)
		}
	}
}

// Each element starts from its neighbour as it was before any sum.
//
//quern:kernel ShiftedSparseProduct
func shiftedSparseProduct(m, n int, starts, columns []int32, values, b, c []float32) {
	for i := range m {
		for j := 1; j < n; j++ {
			c[i*n+j] = c[i*n+j-1]
		}
		for p := starts[i]; p < starts[i+1]; p++ {
			for j := 1; j < n; j++ {
				c[i*n+j] += values[p] * b[int(columns[p])*n+j]
			}
		}
	}
}

// want: one guard replaces its checks and rules out overlap
//
//quern:kernel ClampedEnds
func clampedEnds(m, n, last int, ends []uint8, b, c []float32) {
	for i := range m {
		for j := range n {
			for p := range min(int(ends[i]), last) {
				c[i*n+j] += b[p*n+j]
			}
		}
	}
}

// Only the bounds are scanned, since a clamp shows where the indices lie.
//
// want: scanning
//
//quern:kernel ClampedSparseVector
func clampedSparseVector(m int, starts []int32, columns []uint16, values, x, y []float32) {
	for i := range m {
		var sum float32
		for p := starts[i]; p < starts[i+1]; p++ {
			sum += values[p] * x[min(int(columns[p]), len(x)-1)]
		}
		y[i] = sum
	}
}

// want: one guard replaces its checks
//
//quern:kernel ClampedRows
func clampedRows(m, n, last int, rows []int32, b, c []float32) {
	for i := range m {
		for j := range n {
			c[i*n+j] = b[min(max(int(rows[i]), 0), last)*n+j]
		}
	}
}

//quern:kernel NoRanges
func noRanges(n int, starts []int32, values, out []float32) {
	for p := range n - n%2*n {
		for r := starts[p]; r < starts[p+1]; r++ {
			out[p] += values[r] * values[starts[r]]
		}
	}
}

// want: scanning
//
//quern:kernel RepeatedSparse
func repeatedSparse(m, n, times int, starts, columns []int32, values, b, c []float32) {
	for t := range times {
		for i := range m {
			for p := starts[i]; p < starts[i+1]; p++ {
				for j := range n {
					c[(t*m+i)*n+j] += values[p] * b[int(columns[p])*n+j]
				}
			}
		}
	}
}
