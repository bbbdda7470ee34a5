package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dpotrf replaces one triangle of the symmetric matrix A with its Cholesky factor: the U with
// A = Uᵀ·U, or the L with A = L·Lᵀ. It reports whether A is positive definite.
func (impl Implementation) Dpotrf(ul blas.Uplo, n int, a []float64, lda int) (ok bool) {
	if !isTriangle(ul) || !holds(a, n, n, lda) {
		return impl.stock.Dpotrf(ul, n, a, lda)
	}
	if ul == blas.Upper && n <= choleskyLeaf {
		return kernel.Cholesky(n, a, lda)
	}
	return triangle{view(a, n, n, lda), ul, blas.NonUnit}.asUpper(cholesky)
}

// choleskyLeaf is the largest order that is factored in one kernel.
const choleskyLeaf = 64

func cholesky(u triangle) (ok bool) {
	n := u.Rows
	if n <= choleskyLeaf {
		return kernel.Cholesky(n, u.Data, u.Stride)
	}
	first, corner, second := u.split(halve(n, choleskyLeaf/2))
	if !cholesky(first) {
		return false
	}
	first.solve(transposed, corner)
	ours.Dsyrk(blas.Upper, transposed, corner.Cols, corner.Rows, -1, corner.Data, corner.Stride, 1, second.Data, second.Stride)
	return cholesky(second)
}

// Dpotrs sets the n×nrhs matrix B to A⁻¹·B, given the factor of A from [Implementation.Dpotrf].
func (impl Implementation) Dpotrs(uplo blas.Uplo, n, nrhs int, a []float64, lda int, b []float64, ldb int) {
	if !isTriangle(uplo) || !holds(a, n, n, lda) || !holds(b, n, nrhs, ldb) {
		impl.stock.Dpotrs(uplo, n, nrhs, a, lda, b, ldb)
		return
	}
	solve(uplo, transposedIf(uplo == blas.Upper), blas.NonUnit, n, nrhs, a, lda, b, ldb)
	solve(uplo, transposedIf(uplo == blas.Lower), blas.NonUnit, n, nrhs, a, lda, b, ldb)
}

// Dpotri replaces the factor of A from [Implementation.Dpotrf] with that triangle of its
// inverse, and reports whether there is one.
func (impl Implementation) Dpotri(uplo blas.Uplo, n int, a []float64, lda int) (ok bool) {
	if !isTriangle(uplo) || !holds(a, n, n, lda) {
		return impl.stock.Dpotri(uplo, n, a, lda)
	}
	return triangle{view(a, n, n, lda), uplo, blas.NonUnit}.asUpper(func(u triangle) bool {
		if !invert(u) {
			return false
		}
		timesTranspose(u)
		return true
	})
}

// timesTranspose sets u to the upper triangle of u·uᵀ.
func timesTranspose(u triangle) {
	const leaf = 16
	if u.Rows <= leaf {
		kernel.UpperTimesTranspose(u.matrix)
		return
	}
	first, corner, second := u.split(halve(u.Rows, leaf))
	timesTranspose(first)
	ours.Dsyrk(blas.Upper, plain, corner.Rows, corner.Cols, 1, corner.Data, corner.Stride, 1, first.Data, first.Stride)
	second.multiply(blas.Right, 1, transposed, corner)
	timesTranspose(second)
}
