package kernel

import "math"

// smallLU factors a in place, with partial pivoting. It reports whether no pivot is zero.
//
//quern:kernel SmallLU serial
func smallLU(m, n int, data []float64, stride int, pivots []int) (ok bool) {
	a := Matrix{data, m, n, stride}
	ok = true
	for k := range pivots {
		p, most := k, math.Abs(a.At(k, k))
		for i := k + 1; i < a.Rows; i++ {
			if v := math.Abs(a.At(i, k)); v > most {
				p, most = i, v
			}
		}
		pivots[k] = p
		if most == 0 {
			ok = false
			continue
		}
		if p != k {
			swap(a.Row(k), a.Row(p))
		}
		pivot := a.At(k, k)
		for i := k + 1; i < a.Rows; i++ {
			l := a.At(i, k) / pivot
			a.Set(i, k, l)
			for j := k + 1; j < a.Cols; j++ {
				a.Set(i, j, a.At(i, j)-l*a.At(k, j))
			}
		}
	}
	return ok
}

// panelLU is [SmallLU] for a tall matrix, given its transpose t. In Crout's order, each
// long column is written once.
//
//quern:kernel PanelLU serial
func panelLU(t Matrix, pivots []int) (ok bool) {
	ok = true
	for k := range pivots {
		column := t.Row(k)
		subtractRows(Matrix{t.Data[k:], k, t.Cols - k, t.Stride}, column, 1, column[k:])
		p, most := k, math.Abs(column[k])
		for i := k; i < len(column); i++ {
			if v := math.Abs(column[i]); v > most {
				p, most = i, v
			}
		}
		pivots[k] = p
		for j := range t.Rows {
			upper, lower := t.At(j, k), t.At(j, p)
			t.Set(j, k, lower)
			t.Set(j, p, upper)
		}
		if pivot := column[k]; pivot == 0 {
			ok = false
		} else {
			for i := k + 1; i < len(column); i++ {
				column[i] /= pivot
			}
		}
		for j := k + 1; j < t.Rows; j++ {
			rest := t.At(j, k)
			for q := range k {
				rest -= t.At(j, q) * t.At(q, k)
			}
			t.Set(j, k, rest)
		}
	}
	return ok
}

// cholesky sets the upper triangle of a to the U with Uᵀ·U = a, and reports whether there is one.
//
//quern:kernel Cholesky serial
func cholesky(n int, data []float64, stride int) bool {
	a := Matrix{data, n, n, stride}
	for k := range a.Rows {
		row := a.Row(k)[k:]
		subtractRows(Matrix{a.Data[k:], k, len(row), a.Stride}, a.Data[k:], a.Stride, row)
		if !(row[0] > 0) {
			return false
		}
		root := math.Sqrt(row[0])
		scale(1/root, row)
		row[0] = root
	}
	return true
}

// invertUpper sets x, which is zero, to the inverse of the upper triangle of a, and then copies
// it there. If unit is set, the diagonal counts as ones and is left alone.
//
//quern:kernel InvertUpper serial
func invertUpper(a, x Matrix, unit bool) {
	n := a.Rows
	for i := n - 1; i >= 0; i-- {
		reciprocal, first := 1.0, i+1
		if !unit {
			reciprocal, first = 1/a.At(i, i), i
		}
		for j := i + 1; j < n; j++ {
			var sum float64
			for p := i + 1; p < n; p++ {
				sum -= a.At(i, p) * x.At(p, j)
			}
			x.Set(i, j, sum*reciprocal)
		}
		x.Set(i, i, reciprocal)
		for j := first; j < n; j++ {
			a.Set(i, j, x.At(i, j))
		}
	}
}

// upperTimesTranspose sets the upper triangle U of a to that of U·Uᵀ.
//
//quern:kernel UpperTimesTranspose reassociate serial
func upperTimesTranspose(a Matrix) {
	for i := range a.Rows {
		for j := i; j < a.Rows; j++ {
			a.Set(i, j, dot(a.Row(i)[j:], a.Row(j)[j:]))
		}
	}
}
