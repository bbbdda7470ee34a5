package kernel

import "math"

// backSubstitute finds the rows from top up to bottom of x, whose columns are the eigenvectors of
// the Schur form t. A complex one takes two columns. The rows come in holding what those below
// them contribute, and zeros elsewhere. Nothing is scaled, so elements may overflow.
//
//quern:kernel BackSubstitute serial
func backSubstitute(t, x Matrix, top, bottom int, re, im []float64) {
	for end := bottom; end > top; {
		i := end - 1
		if im[i] != 0 {
			i--
		}
		for r := i; r < end; r++ {
			row := x.Row(r)[end:]
			for j, rest := range row {
				for p := end; p < bottom; p++ {
					rest -= t.At(r, p) * x.At(p, end+j)
				}
				row[j] = rest
			}
		}
		double := end-i == 2
		for j := end; j < x.Cols; j++ {
			value, paired := complex(re[j], im[j]), im[j] != 0
			least := max(Eps*size(value), Tiny/Eps)
			first, corner := element(x, i, j, paired), complex(t.At(i, i), 0)-value
			if double {
				var second complex128
				first, second = solvePair(corner, t.At(i, i+1), t.At(i+1, i), first, element(x, i+1, j, paired), least)
				setElement(x, i+1, j, paired, second)
			} else {
				first *= reciprocal(corner, least)
			}
			setElement(x, i, j, paired, first)
			if paired {
				j++
			}
		}
		x.Set(i, i, 1)
		if double {
			x.Set(i+1, i+1, 1)
			if above, below := t.At(i, i+1), t.At(i+1, i); math.Abs(above) >= math.Abs(below) {
				x.Set(i+1, i+1, im[i]/above)
			} else {
				x.Set(i, i, -im[i]/below)
			}
		}
		end = i
	}
}

func element(x Matrix, i, j int, paired bool) complex128 {
	if paired {
		return complex(x.At(i, j), x.At(i, j+1))
	}
	return complex(x.At(i, j), 0)
}

func setElement(x Matrix, i, j int, paired bool, v complex128) {
	x.Set(i, j, real(v))
	if paired {
		x.Set(i, j+1, imag(v))
	}
}

func size(v complex128) float64 { return math.Abs(real(v)) + math.Abs(imag(v)) }

// reciprocal takes a pivot smaller than least, as at a repeated eigenvalue, to be least.
func reciprocal(pivot complex128, least float64) complex128 {
	if size(pivot) < least {
		pivot = complex(least, 0)
	}
	shrink := 1 / size(pivot)
	re, im := real(pivot)*shrink, imag(pivot)*shrink
	factor := shrink / (re*re + im*im)
	return complex(re*factor, -im*factor)
}

// solvePair solves [diagonal above; below diagonal]·(x, y) = (p, q), with complete pivoting.
func solvePair(diagonal complex128, above, below float64, p, q complex128, least float64) (x, y complex128) {
	mirrored := math.Abs(above) > math.Abs(below)
	if mirrored {
		above, below, p, q = below, above, q, p
	}
	a, b, c, d := diagonal, complex(above, 0), complex(below, 0), diagonal
	if math.Abs(below) > size(diagonal) {
		a, b, c, d, p, q = c, d, a, b, q, p
	}
	inverse := reciprocal(a, least)
	multiplier := c * inverse
	y = (q - multiplier*p) * reciprocal(d-multiplier*b, least)
	x = (p - b*y) * inverse
	if mirrored {
		return y, x
	}
	return x, y
}

// normalize multiplies the columns of v by factors, if there are any. Then it gives length 1 to each
// vector, which is a row or, where im is not zero, two. It turns a complex one's largest element real.
//
//quern:kernel Normalize reassociate serial
func normalize(v Matrix, im, factors []float64) {
	for i := 0; i < v.Rows; i++ {
		vector := Matrix{v.Data[i*v.Stride:], 1, v.Cols, v.Stride}
		if im[i] != 0 {
			vector.Rows, i = 2, i+1
		}
		shrink, squares := 1/largest(vector, -1, v.Cols), 0.0
		if len(factors) > 0 {
			for r := range vector.Rows {
				for j, factor := range factors {
					vector.Set(r, j, vector.At(r, j)*shrink*factor)
				}
			}
			shrink = 1 / largest(vector, -1, v.Cols)
		}
		for r := range vector.Rows {
			for _, e := range vector.Row(r) {
				squares += (e * shrink) * (e * shrink)
			}
		}
		for r := range vector.Rows {
			scale(shrink/math.Sqrt(squares), vector.Row(r))
		}
		if vector.Rows == 1 {
			continue
		}
		re, im := vector.Row(0), vector.Row(1)
		at, most := 0, 0.0
		for j := range re {
			if square := re[j]*re[j] + im[j]*im[j]; square > most {
				at, most = j, square
			}
		}
		c, s, _ := Givens(re[at], im[at])
		rotate(vector, 0, 1, c, s)
		im[at] = 0
	}
}

// MostGrowth is the largest element of an unscaled eigenvector that is of use.
const MostGrowth = 0x1p500

// smallEigenvectors sets the columns of v to the right eigenvectors that belong to the Schur form t
// and its vectors z, unless they grow too much. The scratch has twice their rows, of whole vectors.
//
//quern:kernel SmallEigenvectors reassociate serial
func smallEigenvectors(t, z Matrix, re, im, factors []float64, v, scratch Matrix) (ok bool) {
	n, stride := t.Rows, scratch.Stride
	x, vectors := Matrix{scratch.Data, n, n, stride}, Matrix{scratch.Data[n*stride:], n, n, stride}
	clear(x.Data[:n*stride])
	backSubstitute(t, x, 0, n, re, im)
	if !(largestOf(x.Data[:n*stride]) < MostGrowth) {
		return false
	}
	for i := range n {
		for j := range roundUp(n) {
			var sum float64
			for p := range n {
				sum += x.At(p, i) * z.At(p, j)
			}
			vectors.Set(i, j, sum)
		}
	}
	normalize(vectors, im, factors)
	transpose(v, vectors)
	return true
}
