package blas

import (
	"gonum.org/v1/gonum/blas"
)

// Zgemv sets y to alpha·op(A)·x + beta·y, where A is m×n and op may transpose, and conjugate too.
func (impl Implementation) Zgemv(tA blas.Transpose, m, n int, alpha complex128, a []complex128, lda int, x []complex128, incX int, beta complex128, y []complex128, incY int) {
	if !complexGemv(tA, m, n, alpha, parts64(a), lda, parts64(x), incX, beta, parts64(y), incY) {
		impl.stock.Zgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Cgemv is [Implementation.Zgemv] for complex64.
func (impl Implementation) Cgemv(tA blas.Transpose, m, n int, alpha complex64, a []complex64, lda int, x []complex64, incX int, beta complex64, y []complex64, incY int) {
	if !complexGemv(tA, m, n, complex128(alpha), parts32(a), lda, parts32(x), incX, complex128(beta), parts32(y), incY) {
		impl.stock.Cgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Zhemv sets y to alpha·A·x + beta·y. It reads one triangle of the Hermitian matrix A.
func (impl Implementation) Zhemv(ul blas.Uplo, n int, alpha complex128, a []complex128, lda int, x []complex128, incX int, beta complex128, y []complex128, incY int) {
	if !complexSymm(hermitian, blas.Left, ul, n, 1, alpha, parts64(a), lda, parts64(x), incX, beta, parts64(y), incY) {
		impl.stock.Zhemv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Chemv is [Implementation.Zhemv] for complex64.
func (impl Implementation) Chemv(ul blas.Uplo, n int, alpha complex64, a []complex64, lda int, x []complex64, incX int, beta complex64, y []complex64, incY int) {
	if !complexSymm(hermitian, blas.Left, ul, n, 1, complex128(alpha), parts32(a), lda, parts32(x), incX, complex128(beta), parts32(y), incY) {
		impl.stock.Chemv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
	}
}

// Zgeru adds alpha·x·yᵀ to the m×n matrix A.
func (impl Implementation) Zgeru(m, n int, alpha complex128, x []complex128, incX int, y []complex128, incY int, a []complex128, lda int) {
	if !complexGer(false, m, n, alpha, parts64(x), incX, parts64(y), incY, parts64(a), lda) {
		impl.stock.Zgeru(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Cgeru is [Implementation.Zgeru] for complex64.
func (impl Implementation) Cgeru(m, n int, alpha complex64, x []complex64, incX int, y []complex64, incY int, a []complex64, lda int) {
	if !complexGer(false, m, n, complex128(alpha), parts32(x), incX, parts32(y), incY, parts32(a), lda) {
		impl.stock.Cgeru(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Zgerc adds alpha·x·yᴴ to the m×n matrix A.
func (impl Implementation) Zgerc(m, n int, alpha complex128, x []complex128, incX int, y []complex128, incY int, a []complex128, lda int) {
	if !complexGer(true, m, n, alpha, parts64(x), incX, parts64(y), incY, parts64(a), lda) {
		impl.stock.Zgerc(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Cgerc is [Implementation.Zgerc] for complex64.
func (impl Implementation) Cgerc(m, n int, alpha complex64, x []complex64, incX int, y []complex64, incY int, a []complex64, lda int) {
	if !complexGer(true, m, n, complex128(alpha), parts32(x), incX, parts32(y), incY, parts32(a), lda) {
		impl.stock.Cgerc(m, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Zher adds alpha·x·xᴴ to one triangle of A.
func (impl Implementation) Zher(ul blas.Uplo, n int, alpha float64, x []complex128, incX int, a []complex128, lda int) {
	if !complexUpdate(hermitian, 1, ul, blas.NoTrans, n, 1, complex(alpha, 0), parts64(x), incX, parts64(x), incX, 1, parts64(a), lda) {
		impl.stock.Zher(ul, n, alpha, x, incX, a, lda)
	}
}

// Cher is [Implementation.Zher] for complex64.
func (impl Implementation) Cher(ul blas.Uplo, n int, alpha float32, x []complex64, incX int, a []complex64, lda int) {
	if !complexUpdate(hermitian, 1, ul, blas.NoTrans, n, 1, complex(float64(alpha), 0), parts32(x), incX, parts32(x), incX, 1, parts32(a), lda) {
		impl.stock.Cher(ul, n, alpha, x, incX, a, lda)
	}
}

// Zher2 adds alpha·x·yᴴ and its conjugate transpose to one triangle of A.
func (impl Implementation) Zher2(ul blas.Uplo, n int, alpha complex128, x []complex128, incX int, y []complex128, incY int, a []complex128, lda int) {
	if !complexUpdate(hermitian, 2, ul, blas.NoTrans, n, 1, alpha, parts64(x), incX, parts64(y), incY, 1, parts64(a), lda) {
		impl.stock.Zher2(ul, n, alpha, x, incX, y, incY, a, lda)
	}
}

// Cher2 is [Implementation.Zher2] for complex64.
func (impl Implementation) Cher2(ul blas.Uplo, n int, alpha complex64, x []complex64, incX int, y []complex64, incY int, a []complex64, lda int) {
	if !complexUpdate(hermitian, 2, ul, blas.NoTrans, n, 1, complex128(alpha), parts32(x), incX, parts32(y), incY, 1, parts32(a), lda) {
		impl.stock.Cher2(ul, n, alpha, x, incX, y, incY, a, lda)
	}
}

// A vector with a positive increment is a matrix of one column.

// fewElements is the fewest in a matrix that pay for a call with vectors.
const fewElements = 400

func complexGemv[T float](tA blas.Transpose, m, n int, alpha complex128, a []T, lda int, x []T, incX int, beta complex128, y []T, incY int) bool {
	rows, terms := stored(tA != blas.NoTrans, m, n)
	return m*n >= fewElements && complexGemm(tA, blas.NoTrans, rows, 1, terms, alpha, a, lda, x, incX, beta, y, incY)
}

func complexGer[T float](conjugate bool, m, n int, alpha complex128, x []T, incX int, y []T, incY int, a []T, lda int) bool {
	op := blas.Trans
	if conjugate {
		op = blas.ConjTrans
	}
	return m*n >= fewElements && complexGemm(blas.NoTrans, op, m, n, 1, alpha, x, incX, y, incY, 1, a, lda)
}
