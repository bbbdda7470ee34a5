package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/quern/quern/lapack/internal/kernel"
)

// gonum works out Frobenius norms, and decides between NaN and Inf where a matrix has both.

// Dlange returns a norm of the m×n matrix A.
func (impl Implementation) Dlange(norm lapack.MatrixNorm, m, n int, a []float64, lda int, work []float64) float64 {
	if holds(a, m, n, lda) {
		if value := bandNorm(norm, m, n, a, lda, -m, n, 0, work); !math.IsNaN(value) {
			return value
		}
	}
	return impl.stock.Dlange(norm, m, n, a, lda, work)
}

// Dlantr returns a norm of the m×n trapezoid A.
func (impl Implementation) Dlantr(norm lapack.MatrixNorm, uplo blas.Uplo, diag blas.Diag, m, n int, a []float64, lda int, work []float64) float64 {
	if isTriangle(uplo) && isDiagonal(diag) && holds(a, m, n, lda) {
		first, last, diagonal := band(uplo, diag, m, n)
		if value := bandNorm(norm, m, n, a, lda, first, last, diagonal, work); !math.IsNaN(value) {
			return value
		}
	}
	return impl.stock.Dlantr(norm, uplo, diag, m, n, a, lda, work)
}

// Dlansy returns a norm of the symmetric matrix A, of which it reads one triangle.
func (impl Implementation) Dlansy(norm lapack.MatrixNorm, uplo blas.Uplo, n int, a []float64, lda int, work []float64) float64 {
	if isTriangle(uplo) && holds(a, n, n, lda) {
		if norm == lapack.MaxAbs {
			first, last, _ := band(uplo, blas.NonUnit, n, n)
			return kernel.Largest(view(a, n, n, lda), first, last)
		}
		if isSumNorm(norm) && len(work) >= n {
			return kernel.SymmetricNorm(a, lda, uplo == blas.Upper, work[:n])
		}
	}
	return impl.stock.Dlansy(norm, uplo, n, a, lda, work)
}

// bandNorm returns a norm of a band and of a constant diagonal outside it, or NaN if it cannot.
func bandNorm(norm lapack.MatrixNorm, m, n int, a []float64, lda, first, last int, diagonal float64, work []float64) float64 {
	switch {
	case norm == lapack.MaxAbs:
		return max(kernel.Largest(view(a, m, n, lda), first, last), diagonal)
	case norm == lapack.MaxRowSum:
		return kernel.LargestRowSum(m, n, a, lda, first, last, diagonal)
	case norm == lapack.MaxColumnSum && len(work) >= n:
		return kernel.ColumnSums(view(a, m, n, lda), first, last, diagonal, work)
	}
	return math.NaN()
}
