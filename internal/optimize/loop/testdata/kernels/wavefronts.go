package kernels

// want: vectorized as a wavefront
//
//quern:kernel Relax
func relax(n int, u []float32) {
	w := n + 70
	for i := 1; i < n; i++ {
		for j := 1; j < w-1; j++ {
			u[i*w+j] = (u[(i-1)*w+j] + u[(i-1)*w+j+1] + u[i*w+j-1] + u[i*w+j+1] + u[(i+1)*w+j]) / 4
		}
	}
}

// want: of 32 bits while its values are small
//
//quern:kernel TwoRows
func twoRows(n int, prev, cur []int, a, b []uint8) {
	for i := range n + 30 {
		cur[0] = i + 1
		for j := range n + 60 {
			cost := 1
			if a[i]&3 == b[j]&3 {
				cost = 0
			}
			cur[j+1] = min(prev[j+1]+1, cur[j]+1, prev[j]+cost)
		}
		prev, cur = cur, prev
	}
}

// Its values are too large for narrow lanes, and wrap around.
//
// want: vectorized as a wavefront
//
//quern:kernel OneRow
func oneRow(n, gap int, row []int64, a, b []uint8) {
	for i := range n + 30 {
		diagonal := row[0]
		row[0] = int64(i)
		for j := 1; j < n+70; j++ {
			above := row[j]
			if a[i]&3 == b[j]&3 {
				row[j] = diagonal + 1
			} else {
				row[j] = max(above, row[j-1]) - int64(gap)
			}
			diagonal = above
		}
	}
}

// want: vectorized as a wavefront
//
//quern:kernel CopiedRow
func copiedRow(n int, prev, cur, x, y []float64) {
	for i := range n + 20 {
		for j := range n + 80 {
			cur[j+1] = x[i]*y[j] + min(prev[j], prev[j+1], cur[j])
		}
		for j := range n + 81 {
			prev[j] = cur[j]
		}
	}
}

// want: vectorized as a wavefront
//
//quern:kernel AffineGaps
func affineGaps(n int, h, f []int32, a, b []uint8, score [16][16]int8) (best int32, row, column int) {
	w := n + 70
	for i := 1; i < n+10; i++ {
		var e int32
		for j := 1; j < w; j++ {
			e = max(e-1, h[i*w+j-1]-3)
			f[j] = max(f[j]-1, h[(i-1)*w+j]-3)
			v := max(0, e, f[j], h[(i-1)*w+j-1]+int32(score[a[i]&15][b[j]&15]))
			if h[i*w+j] = v; v > best {
				best, row, column = v, i, j
			}
		}
	}
	return best, row, column
}

// want: vectorized as a wavefront
//
//quern:kernel TestsItsBorders
func testsItsBorders(n int, cost, p, q []float32) {
	w := n + 70
	for i := range n + 30 {
		for j := range w {
			switch d := p[i] * q[j]; {
			case i == 0 && j == 0:
				cost[0] = d
			case i == 0:
				cost[j] = max(cost[j-1], d)
			case j == 0:
				cost[i*w] = max(cost[(i-1)*w], d)
			default:
				cost[i*w+j] = max(min(cost[(i-1)*w+j], cost[(i-1)*w+j-1], cost[i*w+j-1]), d)
			}
		}
	}
}

// want: vectorized as a wavefront
//
//quern:kernel CommonInRows
func commonInRows(n int, table [][]int32, a, b []uint8) {
	for i := 0; i <= n; i++ {
		for j := 0; j <= n; j++ {
			if i == 0 || j == 0 {
				table[i][j] = 0
			} else if a[i-1]&3 == b[j-1]&3 {
				table[i][j] = table[i-1][j-1] + 1
			} else {
				table[i][j] = max(table[i-1][j], table[i][j-1])
			}
		}
	}
}

// Peeling the first cell leaves a loop outside all others, whose bounds are data.
//
//quern:kernel RaggedCells
func raggedCells(m, n int, c, a, at []int32) {
	for i := range m {
		for j := range n {
			if i == 0 && j == 0 {
				c[i*n+j] = 1
			} else if i == 0 {
				c[i*n+j] = c[i*n+j-1] + 1
			} else if j == 0 {
				c[i*n+j] = c[i*n-n+j] - 1
			}
			for r := at[j]; r < at[j+1]; r++ {
				c[i*n+j] += a[r]
			}
		}
	}
}
