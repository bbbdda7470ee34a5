package kernel

import "math"

// SweepsPerValue bounds the QR iterations. Two or three are usual.
const SweepsPerValue = 30

// Unreduced returns where the block of a symmetric tridiagonal matrix ends that starts at from,
// and the factor that brings its elements near to 1.
func Unreduced(d, e []float64, from int) (to int, factor float64) {
	most := math.Abs(d[from])
	for to = from + 1; to < len(d); to++ {
		link, next := math.Abs(e[to-1]), math.Abs(d[to])
		if link <= Eps/2*math.Sqrt(math.Abs(d[to-1]))*math.Sqrt(next) {
			break
		}
		most = greater(greater(most, link), next)
	}
	return to, UnitFactor(most)
}

// tridiagonalQR sets the diagonal d of a symmetric matrix to its eigenvalues, in no order, and turns
// the rows of z into their vectors. It reports whether they converged. Each unreduced block is
// solved at its own scale.
//
//quern:kernel TridiagonalQR serial
func tridiagonalQR(d, e []float64, z Matrix) bool {
	for from := 0; from < len(d); {
		to, factor := Unreduced(d, e, from)
		for i := from; i < to-1; i++ {
			d[i], e[i] = d[i]*factor, e[i]*factor
		}
		d[to-1] *= factor
		// The values emerge at the end with the smaller element, which suits graded matrices.
		whole := Path{to - 1, from}
		if math.Abs(d[to-1]) < math.Abs(d[from]) {
			whole = Path{from, to - 1}
		}
		if !converge(d, e, whole, z) {
			return false
		}
		for unscale := 1 / factor; from < to; from++ {
			d[from] *= unscale
		}
	}
	return true
}

// converge sweeps along a path with Wilkinson's shifts, until its links are negligible.
func converge(d, e []float64, whole Path, z Matrix) bool {
	step, sweeps := whole.Step(), 0
	for end := whole.To; (end-whole.From)*step > 0; {
		start := end
		for ; start != whole.From; start -= step {
			if link := whole.Link(start - step); e[link]*e[link] <= Eps*Eps/4*math.Abs(d[link]*d[link+1])+Tiny {
				e[link] = 0
				break
			}
		}
		switch link := whole.Link(end - step); {
		case start == end:
			end -= step
		case start == end-step:
			diagonalizePair(d, e[link], link, z)
			end -= 2 * step
		case sweeps == SweepsPerValue*len(d):
			return false
		default:
			half := (d[end-step] - d[end]) / 2
			shift := d[end] - e[link]*e[link]/(half+math.Copysign(math.Sqrt(half*half+e[link]*e[link]), half))
			tridiagonalSweep(d, e, Path{start, end}, shift, z)
			sweeps++
		}
	}
	return true
}

// diagonalizePair solves the 2×2 block at i by Jacobi's rotation. As in LAPACK, the eigenvalue of
// greater magnitude comes first.
func diagonalizePair(d []float64, link float64, i int, z Matrix) {
	a, b := d[i], d[i+1]
	half := (a - b) / 2
	root := math.Sqrt(half*half + link*link)
	if half < 0 {
		root = -root
	}
	tangent := link / (half + root)
	c := 1 / math.Sqrt(1+tangent*tangent)
	s := tangent * c
	if half == 0 && link > 0 {
		c, s = -c, -s
	}
	if (a+b < 0) == (half < 0) {
		d[i], d[i+1], c, s = a+tangent*link, b-tangent*link, -c, -s
	} else {
		d[i], d[i+1], c, s = b-tangent*link, a+tangent*link, -s, c
	}
	rotate(z, i, i+1, c, s)
}

// tridiagonalSweep makes an implicit QR step on a symmetric tridiagonal matrix, and rotates the
// rows of z with it. The eigenvalue nearest to the shift emerges at the end of the path.
func tridiagonalSweep(d, e []float64, path Path, shift float64, z Matrix) {
	step := path.Step()
	c, s, moved, lead := 1.0, 1.0, 0.0, d[path.From]-shift
	for i := path.From; i != path.To; i += step {
		link := path.Link(i)
		bulge, kept := s*e[link], c*e[link]
		var r float64
		c, s, r = Givens(lead, bulge)
		if i != path.From {
			e[link-step] = r
		}
		here := d[i] - moved
		mixed := (d[i+step]-here)*s + 2*kept*c
		moved = s * mixed
		d[i], lead = here+moved, c*mixed-kept
		rotate(z, i, i+step, c, s)
	}
	d[path.To] -= moved
	e[path.Link(path.To-step)] = lead
}

// smallSymmetricEigen sets values to the eigenvalues of the matrix that [Symmetrize] makes, in rising
// order, and if wantVectors is set the columns of a to their vectors. It reports whether they
// converged. The scratch has 2n+4 rows of at least n elements, which had best be whole vectors.
//
//quern:kernel SmallSymmetricEigen reassociate serial
func smallSymmetricEigen(a Matrix, factor float64, reversed, wantVectors bool, values []float64, scratch Matrix) bool {
	n, stride := a.Rows, scratch.Stride
	b, z := Matrix{scratch.Data, n, n, stride}, Matrix{scratch.Data[n*stride:], n, 0, stride}
	d, e, tau := scratch.Row(2 * n)[:n], scratch.Row(2*n + 1)[:n-1], scratch.Row(2*n+2)
	symmetrize(b, factor, a, reversed)
	smallTridiagonal(b, d, e, tau, scratch.Row(2*n+3))
	if wantVectors {
		// z starts as the transpose of the reduction's Q.
		z.Cols = scratch.Cols
		for i := range n {
			for j := range z.Cols {
				one := 0.0
				if j == nth(i, n, reversed) {
					one = 1
				}
				z.Set(i, j, one)
			}
		}
		for k := range n - 2 {
			reflectColumnsBy(b.Row(k)[k+1:], tau[k], z, k+1, 0)
		}
	}
	if reversed {
		reverseRows(z)
		reverseRows(Matrix{d, n, 1, 1})
		reverseRows(Matrix{e, n - 1, 1, 1})
	}
	if !tridiagonalQR(d, e, z) {
		return false
	}
	for i, value := range d {
		rank := 0
		for j, other := range d {
			if other < value || other == value && j < i {
				rank++
			}
		}
		values[rank] = value / factor
		for j := range min(n, z.Cols) {
			a.Set(j, rank, z.At(i, j))
		}
	}
	return true
}
