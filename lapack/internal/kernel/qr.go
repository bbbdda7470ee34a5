package kernel

// These kernels take an m×n matrix, and work in the scratch x, whose m rows of that width are whole vectors.

// smallQR makes the matrix upper triangular by reflectors from the left, and leaves them in its
// columns. It also needs scratch for a column.
//
//quern:kernel SmallQR serial
func smallQR(m, n int, data []float64, stride int, tau, x []float64, width int, column []float64) {
	triangulate(m, n, data, stride, 1, tau, x, width, column)
}

// transposedQR is [SmallQR] for a matrix that is stored by columns.
//
//quern:kernel TransposedQR serial
func transposedQR(m, n int, data []float64, stride int, tau, x []float64, width int, column []float64) {
	triangulate(m, n, data, 1, stride, tau, x, width, column)
}

func triangulate(m, n int, data []float64, down, along int, tau, x []float64, width int, column []float64) {
	a := Matrix{x, m, n, width}
	loadStrided(a, data, down, along)
	for left := 0; left < len(tau); left += lanes {
		for k := left; k < min(left+lanes, len(tau)); k++ {
			v := column[:m-k]
			r := clearColumn(a, k, left, k, v)
			tau[k], data[k*down+k*along] = r.tau, r.image
			for i := k + 1; i < m; i++ {
				data[i*down+k*along] = r.scale * v[i-k]
			}
		}
	}
	for k := range tau {
		for j := k + 1; j < n; j++ {
			data[k*down+j*along] = a.At(k, j)
		}
	}
}

// smallQ sets the matrix to the first columns of the product of the reflectors in its columns.
// One of the distances between neighbours, down the columns or along the rows, must be 1.
//
//quern:kernel SmallQ serial
func smallQ(m, n int, data []float64, down, along int, tau, x []float64, width int) {
	q := Matrix{x, m, width, width}
	setDiagonal(q, 1)
	for left := roundDown(len(tau) - 1); left >= 0; left -= lanes {
		for k := min(left+lanes, len(tau)) - 1; k >= left; k-- {
			reflector{tau: tau[k], scale: 1}.fromLeft(data[k*down+k*along:], down, q, k, left, width)
		}
	}
	if q.Cols = n; along == 1 {
		copyMatrix(Matrix{data, m, n, down}, 1, q)
	} else {
		transpose(Matrix{data, n, m, along}, q)
	}
}

// ReflectVector is [ReflectColumns] for one column, and for reflectors that [SmallQR] left.
// Its elements lie too far apart for vectors, so it stays in Go.
func ReflectVector(m int, v []float64, stride int, tau []float64, backward bool, x []float64, inc int) {
	for step := range tau {
		k := nth(step, len(tau), backward)
		sum := x[k*inc]
		for i := k + 1; i < m; i++ {
			sum += v[i*stride+k] * x[i*inc]
		}
		sum *= tau[k]
		x[k*inc] -= sum
		for i := k + 1; i < m; i++ {
			x[i*inc] -= sum * v[i*stride+k]
		}
	}
}
