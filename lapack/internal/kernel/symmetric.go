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
// solved at its own scale. There is scratch for a rotation of each row.
//
//quern:kernel TridiagonalQR serial
func tridiagonalQR(d, e []float64, z Matrix, rotations []Rotation) bool {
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
		if !converge(d, e, whole, z, rotations) {
			return false
		}
		for unscale := 1 / factor; from < to; from++ {
			d[from] *= unscale
		}
	}
	return true
}

// converge sweeps along a path with Wilkinson's shifts, until its links are negligible.
func converge(d, e []float64, whole Path, z Matrix, rotations []Rotation) bool {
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
			tridiagonalSweep(d, e, Path{start, end}, shift, rotations)
			if z.Cols > 0 {
				rotateAlong(z, Path{start, end}, rotations)
			}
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

// tridiagonalSweep makes an implicit QR step on a symmetric tridiagonal matrix, and records its
// rotations. The eigenvalue nearest to the shift emerges at the end of the path.
//
// Each rotation waits for the one before. So the next is found from the squares of (f, g), with
// one division, while the root for this one is under way.
func tridiagonalSweep(d, e []float64, path Path, shift float64, rotations []Rotation) {
	step := path.Step()
	f, g := d[path.From]-shift, e[path.Link(path.From)]
	gSquared, kept, moved := g*g, g, 0.0
	for n, i := 0, path.From; i != path.To; n, i = n+1, i+step {
		link := path.Link(i)
		squares, unscale := f*f+gSquared, 1.0
		if !(squares > 0x1p-300) {
			factor := UnitFactor(math.Abs(f) + math.Abs(g))
			if f, g, unscale = f*factor, g*factor, 1/factor; f == 0 && g == 0 {
				f, unscale = 1, 0
			}
			squares = f*f + g*g
		}
		r, inverse := math.Copysign(math.Sqrt(squares), f), 1/squares
		c, s := f*inverse*r, g*inverse*r
		if i != path.From {
			e[link-step] = r * unscale
		}
		here := d[i] - moved
		mixed := (d[i+step]-here)*g + 2*kept*f
		moved, f = g*mixed*inverse, f*mixed*inverse-kept
		d[i] = here + moved
		rotations[n] = Rotation{c, s}
		if i+step != path.To {
			next := e[link+step]
			g, gSquared, kept = s*next, (g*next)*(g*next)*inverse, c*next
		}
	}
	d[path.To] -= moved
	e[path.Link(path.To-step)] = f
}

// smallSymmetricEigen sets values to the eigenvalues of the matrix that [Symmetrize] makes, in rising
// order, and if wantVectors is set the columns of a to their vectors. It reports whether they
// converged. The scratch has 2n+4 rows of whole vectors, and n is at least 2.
//
//quern:kernel SmallSymmetricEigen reassociate serial
func smallSymmetricEigen(a Matrix, factor float64, reversed, wantVectors bool, values []float64, scratch Matrix, rotations []Rotation) bool {
	n, stride := a.Rows, scratch.Stride
	b, z := Matrix{scratch.Data, n, n, stride}, Matrix{scratch.Data[n*stride:], n, 0, stride}
	d, e, tau := scratch.Row(2 * n)[:n], scratch.Row(2*n + 1)[:n-1], scratch.Row(2*n+2)
	clear(scratch.Data[:n*stride])
	symmetrize(b, factor, a, reversed)
	smallTridiagonal(b, d, e, tau, scratch.Row(2*n+3))
	if wantVectors {
		z.Cols = scratch.Cols
		transposedProduct(z, b, tau[:n-2], 1)
	}
	if reversed {
		reverseRows(z)
		reverseRows(Matrix{d, n, 1, 1})
		reverseRows(Matrix{e, n - 1, 1, 1})
	}
	if !tridiagonalQR(d, e, z, rotations) {
		return false
	}
	for i, value := range d {
		place := rank(d, i, 1)
		values[place] = value / factor
		for j := range min(n, z.Cols) {
			a.Set(nth(j, n, reversed), place, z.At(i, j))
		}
	}
	return true
}
