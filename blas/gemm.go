package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
	_ "github.com/quern/quern/twin/v2" // so that Go inlines it into the generic twins that are instantiated here
)

// Dgemm sets the m×n matrix C to alpha·op(A)·op(B) + beta·C, where op transposes or not.
func (Implementation) Dgemm(tA, tB blas.Transpose, m, n, k int, alpha float64, a []float64, lda int, b []float64, ldb int, beta float64, c []float64, ldc int) {
	switch {
	case !areModest(m, n, k) || alpha == 0 || !fits(len(a), tA, m, k, lda) || !fits(len(b), tB, k, n, ldb) || !fits(len(c), blas.NoTrans, m, n, ldc):
		gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case k >= shortSums:
		product(tA != blas.NoTrans, tB != blas.NoTrans, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tA == blas.NoTrans && tB == blas.NoTrans:
		kernel.ProductNN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tB == blas.NoTrans:
		kernel.ProductTN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tA == blas.NoTrans:
		kernel.ProductNT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	default:
		kernel.ProductTT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// Sgemm is [Implementation.Dgemm] for float32.
func (Implementation) Sgemm(tA, tB blas.Transpose, m, n, k int, alpha float32, a []float32, lda int, b []float32, ldb int, beta float32, c []float32, ldc int) {
	switch {
	case !areModest(m, n, k) || alpha == 0 || !fits(len(a), tA, m, k, lda) || !fits(len(b), tB, k, n, ldb) || !fits(len(c), blas.NoTrans, m, n, ldc):
		gemm(tA, tB, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case k >= shortSums:
		product(tA != blas.NoTrans, tB != blas.NoTrans, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tA == blas.NoTrans && tB == blas.NoTrans:
		kernel.ProductNN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tB == blas.NoTrans:
		kernel.ProductTN(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	case tA == blas.NoTrans:
		kernel.ProductNT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	default:
		kernel.ProductTT(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc)
	}
}

// modest bounds the sizes of products whose time may be mostly that of the call. The methods
// above take those the shortest way to a kernel: each function between would add a tenth.
const modest = 512

func areModest(m, n, k int) bool { return uint(m-1)|uint(n-1)|uint(k-1) < modest }

// fits reports whether an operand of that many rows and columns, after op, is in order.
func fits(length int, op blas.Transpose, rows, columns, ld int) bool {
	return op == blas.NoTrans && ld >= columns && holdsMatrix(length, rows, columns, ld) ||
		op == blas.Trans && ld >= rows && holdsMatrix(length, columns, rows, ld)
}

func gemm[T float](tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int) {
	transA, transB := isTransposed(tA), isTransposed(tB)
	aRows, aColumns := stored(transA, m, k)
	bRows, bColumns := stored(transB, k, n)
	require(m >= 0, negativeM)
	require(n >= 0, negativeN)
	require(k >= 0, negativeK)
	require(holdsRow(lda, aColumns), badLdA)
	require(holdsRow(ldb, bColumns), badLdB)
	require(holdsRow(ldc, n), badLdC)
	if m == 0 || n == 0 {
		return
	}
	require(holdsMatrix(len(a), aRows, aColumns, lda), shortA)
	require(holdsMatrix(len(b), bRows, bColumns, ldb), shortB)
	require(holdsMatrix(len(c), m, n, ldc), shortC)
	multiply(m, n, k, alpha, view(a, lda, transA), view(b, ldb, transB), beta, rowMajor(c, ldc))
}
