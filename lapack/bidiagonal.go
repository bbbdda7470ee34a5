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

// divideBidiagonal is Gu and Eisenstat's method: without its middle row, the matrix is two halves.
// The vectors must start as identities.
func (w *workspace) divideBidiagonal(b bidiagonal) (ok bool) {
	n, width := len(b.d), len(b.e)+1
	if n <= divideLeaf {
		if width > n {
			b.dropColumn()
		}
		return kernel.BidiagonalQR(b.d, b.e[:n-1], b.left, b.right, w.rotations(2*n))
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
	w.solve(&merge{d: b.d, z: z[:n], right: b.right, left: b.left, split: h, pinned: middle})
	scale(1/factor, b.d)
	return true
}
