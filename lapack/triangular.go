package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dtrtri replaces the triangular matrix A with its inverse, and reports whether there is one.
func (impl Implementation) Dtrtri(uplo blas.Uplo, diag blas.Diag, n int, a []float64, lda int) (ok bool) {
	if !isTriangle(uplo) || !isDiagonal(diag) || !holds(a, n, n, lda) {
		return impl.stock.Dtrtri(uplo, diag, n, a, lda)
	}
	return triangle{view(a, n, n, lda), uplo, diag}.asUpper(invert)
}

// Dtrtrs sets the n×nrhs matrix B to op(A)⁻¹·B, where A is triangular, and reports whether
// A has an inverse.
func (impl Implementation) Dtrtrs(uplo blas.Uplo, trans blas.Transpose, diag blas.Diag, n, nrhs int, a []float64, lda int, b []float64, ldb int) (ok bool) {
	if !isTriangle(uplo) || !isTranspose(trans) || !isDiagonal(diag) || !holds(a, n, n, lda) || !holds(b, n, nrhs, ldb) {
		return impl.stock.Dtrtrs(uplo, trans, diag, n, nrhs, a, lda, b, ldb)
	}
	if isSingular(diag, n, a, lda) {
		return false
	}
	solve(uplo, trans, diag, n, nrhs, a, lda, b, ldb)
	return true
}

// asUpper lets change work on t, or on its transpose if that is the upper triangle.
func (t triangle) asUpper(change func(triangle) bool) (ok bool) {
	if t.uplo == blas.Upper {
		return change(t)
	}
	w := borrow()
	defer w.release()
	u := triangle{w.matrix(t.Rows, t.Rows), blas.Upper, t.diag}
	first, last, _ := band(t.uplo, t.diag, t.Rows, t.Cols)
	kernel.TransposeBand(u.matrix, t.matrix, first, last)
	ok = change(u)
	kernel.TransposeBand(t.matrix, u.matrix, -last, -first)
	return ok
}

// split cuts an upper triangle after h rows.
func (t triangle) split(h int) (first triangle, corner matrix, second triangle) {
	return triangle{square(t.matrix, 0, h), t.uplo, t.diag}, t.Block(0, h, h, t.Cols-h), triangle{t.From(h, h), t.uplo, t.diag}
}

// invert takes an upper triangle.
func invert(u triangle) (ok bool) {
	if u.isSingular() {
		return false
	}
	w := borrow()
	defer w.release()
	w.invert(u)
	return true
}

func (w *workspace) invert(u triangle) {
	const leaf = 32
	if u.Rows <= leaf {
		defer w.takeBack(w.mark())
		kernel.InvertUpper(u.matrix, w.zeros(u.Rows, u.Rows), u.diag == blas.Unit)
		return
	}
	first, corner, second := u.split(halve(u.Rows, leaf))
	w.invert(second)
	second.multiply(blas.Right, -1, plain, corner)
	first.solve(plain, corner)
	w.invert(first)
}
