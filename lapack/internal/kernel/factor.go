package kernel

import "math"

// smallLU factors the m×n matrix in data, with partial pivoting. It reports whether no pivot is zero.
// It eliminates in x, a copy whose rows are whole vectors.
//
//quern:kernel SmallLU serial
func smallLU(m, n int, data []float64, stride int, pivots []int, x []float64) (ok bool) {
	a, width := Matrix{data, m, n, stride}, roundUp(n)
	rest := Matrix{x, m, width, width}
	loadStrided(Matrix{x, m, n, width}, data, stride, 1)
	ok = true
	for k := range pivots {
		p, most := k, math.Abs(rest.At(k, k))
		for i := k + 1; i < m; i++ {
			if v := math.Abs(rest.At(i, k)); v > most {
				p, most = i, v
			}
		}
		pivots[k] = p
		if p != k {
			swap(rest.Row(k), rest.Row(p))
			swap(a.Row(k)[:k], a.Row(p))
		}
		for j := k; j < n; j++ {
			a.Set(k, j, rest.At(k, j))
		}
		pivot := rest.At(k, k)
		if pivot == 0 {
			ok, pivot = false, 1
		}
		lift, inverse := reciprocalOf(pivot)
		for i := k + 1; i < m; i++ {
			l := rest.At(i, k) * lift * inverse
			a.Set(i, k, l)
			for j := roundDown(k + 1); j < rest.Cols; j++ {
				rest.Set(i, j, rest.At(i, j)-l*rest.At(k, j))
			}
		}
	}
	return ok
}

// reciprocalOf returns 1/pivot as two factors, so that neither overflows.
func reciprocalOf(pivot float64) (lift, inverse float64) {
	if math.Abs(pivot) < Tiny {
		return 1 / Eps, 1 / (pivot / Eps)
	}
	return 1, 1 / pivot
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
			lift, inverse := reciprocalOf(pivot)
			for i := k + 1; i < len(column); i++ {
				column[i] = column[i] * lift * inverse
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
	ok := true
	for k := range n {
		// The pivot is summed apart, so that its root is under way while the row is.
		pivot := a.At(k, k)
		for p := range k {
			pivot -= a.At(p, k) * a.At(p, k)
		}
		ok = ok && pivot > 0
		root := math.Sqrt(pivot)
		reciprocal := 1 / root
		for j := k + 1; j < n; j++ {
			rest := a.At(k, j)
			for p := range k {
				rest -= a.At(p, k) * a.At(p, j)
			}
			a.Set(k, j, rest*reciprocal)
		}
		a.Set(k, k, root)
	}
	return ok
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
