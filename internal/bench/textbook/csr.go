package textbook

// PlainCSR computes c = a·b, where a has m compressed rows and b has n columns.
//
//quern:kernel TwinCSR
func PlainCSR[T float32 | float64](m, n int, starts, columns []int32, values, b, c []T) {
	for i := range m {
		row := c[i*n : (i+1)*n]
		clear(row)
		for p := starts[i]; p < starts[i+1]; p++ {
			v, from := values[p], b[int(columns[p])*n:][:n]
			for j := range row {
				row[j] += v * from[j]
			}
		}
	}
}

// PlainCSRVector is [PlainCSR] for one column.
//
//quern:kernel TwinCSRVector
func PlainCSRVector[T float32 | float64](m int, starts, columns []int32, values, x, y []T) {
	for i := range m {
		var sum T
		for p := starts[i]; p < starts[i+1]; p++ {
			sum += values[p] * x[columns[p]]
		}
		y[i] = sum
	}
}
