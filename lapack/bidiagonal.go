package lapack

import (
	"math"

	"github.com/quern/quern/lapack/internal/kernel"
)

// A bidiagonal has the diagonal d and the superdiagonal e. If those are equally long, it has one
// column more than rows. Solving it leaves its singular values in d, in no order, and turns the
// rows of left and right into their vectors. A spare row of right becomes the null vector.
type bidiagonal struct {
	d, e        []float64
	left, right matrix
}

// iterate solves by the QR algorithm.
func (b *bidiagonal) iterate() (ok bool) {
	n := len(b.d)
	if len(b.e) == n {
		b.dropColumn()
	}
	if !kernel.BidiagonalQR(b.d, b.e[:n-1], b.left, b.right) {
		return false
	}
	for i := range b.d {
		if i+1 < n && b.e[i] != 0 {
			b.solvePair(i)
		}
		if b.d[i] < 0 {
			scale(-1, b.right.Row(i))
		}
		b.d[i] = math.Abs(b.d[i])
	}
	return true
}

// solvePair solves the 2×2 block at i.
func (b *bidiagonal) solvePair(i int) {
	small, large, sinRight, cosRight, sinLeft, cosLeft := stock{}.Dlasv2(b.d[i], b.e[i], b.d[i+1])
	b.d[i], b.e[i], b.d[i+1] = large, 0, small
	kernel.Rotate(b.right, i, i+1, cosRight, sinRight)
	kernel.Rotate(b.left, i, i+1, cosLeft, sinLeft)
}

// dropColumn clears the spare column, by chasing its element up and out.
func (b *bidiagonal) dropColumn() {
	n := len(b.d)
	stray := b.e[n-1]
	for i := n - 1; i >= 0; i-- {
		var c, s float64
		c, s, b.d[i] = kernel.Givens(b.d[i], stray)
		kernel.Rotate(b.right, i, n, c, s)
		if i > 0 {
			stray, b.e[i-1] = -s*b.e[i-1], c*b.e[i-1]
		}
	}
}

// transpose makes a square one into its transpose, and that upper bidiagonal again by rotations.
func (b *bidiagonal) transpose() {
	for i := range b.e {
		var c, s float64
		c, s, b.d[i] = kernel.Givens(b.d[i], b.e[i])
		b.e[i], b.d[i+1] = s*b.d[i+1], c*b.d[i+1]
		kernel.Rotate(b.right, i, i+1, c, s)
	}
	b.left, b.right = b.right, b.left
}

// divideBidiagonal is Gu and Eisenstat's method: without its middle row, the matrix is two halves.
// The vectors must start as identities.
func (w *workspace) divideBidiagonal(b bidiagonal) (ok bool) {
	n, width := len(b.d), len(b.e)+1
	if n <= divideLeaf {
		return b.iterate()
	}
	h := halve(width, lineFloats)
	middle := h - 1
	alpha, beta := b.d[middle], b.e[middle]
	first := bidiagonal{b.d[:middle], b.e[:middle], square(b.left, 0, middle), square(b.right, 0, h)}
	second := bidiagonal{b.d[h:], b.e[h:], square(b.left, h, n), square(b.right, h, width)}
	if !solveHalves(w, n, (*workspace).divideBidiagonal, first, second) {
		return false
	}
	defer w.takeBack(w.mark())
	factor := kernel.UnitFactor(max(largest(rowVector(b.d)), math.Abs(beta)))
	z := w.floats(width)
	for i := range h {
		z[i] = factor * alpha * b.right.At(i, middle)
	}
	for i := h; i < width; i++ {
		z[i] = factor * beta * b.right.At(i, h)
	}
	if width > n { // the halves' null vectors make that of the whole, and one that is pinned
		var c, s float64
		c, s, z[middle] = kernel.Givens(z[middle], z[n])
		kernel.Rotate(b.right, middle, n, c, s)
	}
	b.d[middle] = 0
	scale(factor, b.d)
	w.solve(&merge{d: b.d, z: z[:n], right: b.right, left: b.left, firstRows: h, split: h, pinned: middle})
	scale(1/factor, b.d)
	return true
}
