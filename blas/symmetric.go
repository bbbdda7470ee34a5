package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// Dsymm sets the m×n matrix C to alpha·A·B + beta·C, or with A on the right to
// alpha·B·A + beta·C. It reads one triangle of the symmetric matrix A.
func (Implementation) Dsymm(s blas.Side, ul blas.Uplo, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	symm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
}

// Ssymm is [Implementation.Dsymm] for float32.
func (Implementation) Ssymm(s blas.Side, ul blas.Uplo, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	symm(s, ul, m, n, alpha, a, lda, b, ldb, beta, c, ldc)
}

func symm[T float](s blas.Side, ul blas.Uplo, m, n int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	left, upper := isLeft(s), isUpper(ul)
	// With A on the right, Cᵀ = A·Bᵀ.
	order, others := stored(!left, m, n)
	require(m >= 0, negativeM)
	require(n >= 0, negativeN)
	require(holdsRow(lda, order), badLdA)
	require(holdsRow(ldb, n), badLdB)
	require(holdsRow(ldc, n), badLdC)
	if m == 0 || n == 0 {
		return
	}
	require(holdsMatrix(len(a), order, order, lda), shortA)
	require(holdsMatrix(len(b), m, n, ldb), shortB)
	require(holdsMatrix(len(c), m, n, ldc), shortC)
	if max(m, n) <= shortProduct && alpha != 0 {
		incB, nextB := stored(!left, ldb, 1)
		incC, nextC := stored(!left, ldc, 1)
		for j := range others {
			shortSymv(upper, order, alpha, a, lda, b[j*nextB:], incB, beta, c[j*nextC:], incC)
		}
		return
	}
	symmetricProduct(upper, order, others, alpha, rowMajor(a, lda), view(b, ldb, !left), beta, view(c, ldc, !left))
}

// symmetricLeaf is the largest block on the diagonal that is copied out in full.
const symmetricLeaf = 256

// symmetricProduct sets the m×n matrix c to alpha·a·b + beta·c.
func symmetricProduct[T float](upper bool, m, n int, alpha T, a, b matrix[T], beta T, c matrix[T]) {
	if m <= symmetricLeaf {
		full := exec.Borrow[T](m * m)
		below, above := band(upper, m)
		kernel.Mirror(below, above, m, a.data, a.ld(), full.Data, m)
		multiply(m, n, m, alpha, rowMajor(full.Data, m), b, beta, c)
		full.Release()
		return
	}
	h := halve(m, symmetricLeaf/4)
	symmetricProduct(upper, h, n, alpha, a, b, beta, c)
	symmetricProduct(upper, m-h, n, alpha, a.from(h, h), b.from(h, 0), beta, c.from(h, 0))
	corner := a.from(0, h)
	if !upper {
		corner = a.from(h, 0).transpose()
	}
	multiply(h, n, m-h, alpha, corner, b.from(h, 0), 1, c)
	multiply(m-h, n, h, alpha, corner.transpose(), b, 1, c.from(h, 0))
}

// Dsyrk sets one triangle of the n×n matrix C to alpha·op(A)·op(A)ᵀ + beta·C, where
// op(A) is n×k.
func (Implementation) Dsyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, beta float64, c []float64, ldc int) {
	syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
}

// Ssyrk is [Implementation.Dsyrk] for float32.
func (Implementation) Ssyrk(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, beta float32, c []float32, ldc int) {
	syrk(ul, tA, n, k, alpha, a, lda, beta, c, ldc)
}

// Dsyr2k sets one triangle of the n×n matrix C to
// alpha·(op(A)·op(B)ᵀ + op(B)·op(A)ᵀ) + beta·C, where op(A) and op(B) are n×k.
func (Implementation) Dsyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	syr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

// Ssyr2k is [Implementation.Dsyr2k] for float32.
func (Implementation) Ssyr2k(ul blas.Uplo, tA blas.Transpose, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	syr2k(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
}

func syrk[T float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, beta T, c []T, ldc int) {
	triangleOfProduct(ul, tA, n, k, alpha, a, lda, a, lda, beta, c, ldc)
}

func syr2k[T float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	triangleOfProduct(ul, tA, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	triangleOfProduct(ul, tA, n, k, alpha, b, ldb, a, lda, 1, c, ldc)
}

// triangleOfProduct sets one triangle of c to alpha·op(a)·op(b)ᵀ + beta·c.
func triangleOfProduct[T float](ul blas.Uplo, tA blas.Transpose, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	upper, transposed := isUpper(ul), isTransposed(tA)
	rows, columns := stored(transposed, n, k)
	require(n >= 0, negativeN)
	require(k >= 0, negativeK)
	require(holdsRow(lda, columns), badLdA)
	require(holdsRow(ldb, columns), badLdB)
	require(holdsRow(ldc, n), badLdC)
	if n == 0 {
		return
	}
	require(holdsMatrix(len(a), rows, columns, lda), shortA)
	require(holdsMatrix(len(b), rows, columns, ldb), shortB)
	require(holdsMatrix(len(c), n, n, ldc), shortC)
	below, above := band(upper, n)
	switch {
	case alpha == 0 || k == 0 || isPlainGo():
		left, right := view(a, lda, transposed), view(b, ldb, transposed)
		for i := range n {
			from, to := max(0, i-below), min(n, i+above+1)
			if row := rowMajor(c, ldc).from(i, from); alpha == 0 || k == 0 {
				row.scale(1, to-from, beta)
			} else {
				multiply(1, to-from, k, alpha, left.from(i, 0), right.from(from, 0).transpose(), beta, row)
			}
		}
	case max(n, k) <= shortProduct+1:
		aDown, aAlong := stored(transposed, lda, 1)
		bDown, bAlong := stored(transposed, ldb, 1)
		for i := range n {
			for j := max(0, i-below); j < min(n, i+above+1); j++ {
				blend(&c[i*ldc+j], alpha*shortDot(k, a[i*aDown:], aAlong, b[j*bDown:], bAlong), beta)
			}
		}
	case transposed:
		kernel.BandTN(below, above, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	default:
		kernel.BandNT(below, above, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}
