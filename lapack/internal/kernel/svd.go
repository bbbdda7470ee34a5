package kernel

// smallSVD sets s to the singular values of a, in falling order, and the columns of u and the rows
// of vt, which may be empty, to the vectors. It reports whether they converged. The scratch has
// 2·(rows+columns)+4 rows, which are whole vectors and as long as either side of a.
//
//quern:kernel SmallSVD reassociate serial
func smallSVD(a Matrix, s []float64, u, vt, scratch Matrix, rotations []Rotation) bool {
	m, n, stride := max(a.Rows, a.Cols), len(s), scratch.Stride
	part := func(top, rows, cols int) Matrix { return Matrix{scratch.Data[top*stride:], rows, cols, stride} }
	p, tall, reflectors, q := part(0, n, 0), part(n, m, n), part(n+m, n, m), part(2*n+m, m, 0)
	lists := part(2*m+2*n, 4, n)
	d, e, leftTau, rightTau := lists.Row(0), lists.Row(1)[:n-1], lists.Row(2), lists.Row(3)
	wide, down, along, wantQ, wantP := a.Rows < a.Cols, a.Stride, 1, u.Cols > 0, vt.Rows > 0
	if wide {
		down, along, wantQ, wantP = along, down, wantP, wantQ
	}
	load(tall, a.Data, down, along)
	smallBidiagonal(tall, reflectors, d, e, leftTau, rightTau)
	if wantQ {
		q.Cols = roundUp(m)
		transposedProduct(q, reflectors, leftTau, 0)
	}
	if wantP {
		p.Cols = roundUp(n)
		transposedProduct(p, tall, rightTau[:n-1], 1)
	}
	if wide { // the bidiagonal of a is lower, and rotations make it upper
		for i := range e {
			c, sine, r := Givens(d[i], e[i])
			d[i], e[i], d[i+1] = r, sine*d[i+1], c*d[i+1]
			rotate(p, i, i+1, c, sine)
		}
		q, p = p, q
	}
	if !bidiagonalQR(d, e, q, p, rotations) {
		return false
	}
	for i := range m {
		place := i
		if i < n {
			place = rank(d, i, -1)
			s[place] = d[i]
		}
		if place < u.Cols {
			for j := range u.Rows {
				u.Set(j, place, q.At(i, j))
			}
		}
		if place < vt.Rows {
			for j := range vt.Cols {
				vt.Set(place, j, p.At(i, j))
			}
		}
	}
	return true
}
