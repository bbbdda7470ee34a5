package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
)

// Up to so many elements, gonum's routines are done before a kernel is well under way.
// They mishandle negative increments.
const (
	stockProduct = 700
	stockRankOne = 2000
)

// Dgemv sets y to alpha·op(A)·x + beta·y, where A is m×n and op transposes or not.
func (impl Implementation) Dgemv(tA blas.Transpose, m, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	if m*n <= stockProduct && min(incX, incY) > 0 && alpha != 0 {
		impl.stock.Dgemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
}

// Sgemv is [Implementation.Dgemv] for float32.
func (Implementation) Sgemv(tA blas.Transpose, m, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	gemv(tA, m, n, alpha, a, lda, x, incX, beta, y, incY)
}

func gemv[T float](tA blas.Transpose, m, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) {
	transposed := isTransposed(tA)
	lenY, lenX := stored(transposed, m, n)
	require(m >= 0, negativeM)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	require(incY != 0, zeroIncY)
	if m == 0 || n == 0 {
		return
	}
	require(holdsVector(len(x), lenX, incX), shortX)
	require(holdsVector(len(y), lenY, incY), shortY)
	require(holdsMatrix(len(a), m, n, lda), shortA)
	matVec(lenY, lenX, alpha, view(a, lda, transposed), x, incX, beta, y, incY)
}

// matVec sets y to alpha·a·x + beta·y, for an m×n view.
func matVec[T float](m, n int, alpha T, a matrix[T], x []T, incX int, beta T, y []T, incY int) {
	if min(incX, incY) < 0 {
		in, out := gather(n, x, incX), gather(m, y, incY)
		matVec(m, n, alpha, a, in.Data, 1, beta, out.Data, 1)
		scatter(out, y, incY)
		in.Release()
		return
	}
	if alpha != 0 && !a.transposed() {
		in := gather(n, x, incX)
		kernel.MatVec(m, alpha, a.data, a.ld(), in.Data, beta, y, incY)
		in.Release()
		return
	}
	out := gather(m, y, incY)
	if beta != 1 {
		kernel.Scale(beta, out.Data)
	}
	if alpha != 0 {
		kernel.VecMat(n, alpha, a.data, a.ld(), x, incX, out.Data)
	}
	scatter(out, y, incY)
}

// Dsymv sets y to alpha·A·x + beta·y. It reads one triangle of the symmetric matrix A.
func (Implementation) Dsymv(ul blas.Uplo, n int, alpha float64, a []float64, lda int, x []float64, incX int, beta float64, y []float64, incY int) {
	symv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
}

// Ssymv is [Implementation.Dsymv] for float32.
func (Implementation) Ssymv(ul blas.Uplo, n int, alpha float32, a []float32, lda int, x []float32, incX int, beta float32, y []float32, incY int) {
	symv(ul, n, alpha, a, lda, x, incX, beta, y, incY)
}

func symv[T float](ul blas.Uplo, n int, alpha T, a []T, lda int, x []T, incX int, beta T, y []T, incY int) {
	upper := isUpper(ul)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	require(incY != 0, zeroIncY)
	if n == 0 {
		return
	}
	require(holdsMatrix(len(a), n, n, lda), shortA)
	require(holdsVector(len(x), n, incX), shortX)
	require(holdsVector(len(y), n, incY), shortY)
	if n <= shortTriangle && min(incX, incY) > 0 && alpha != 0 {
		shortSymv(upper, n, alpha, a, lda, x, incX, beta, y, incY)
		return
	}
	in, out := gather(n, x, incX), gather(n, y, incY)
	if beta != 1 {
		kernel.Scale(beta, out.Data)
	}
	switch {
	case alpha == 0:
	case upper:
		kernel.UpperSymmetricVec(alpha, a, lda, in.Data, out.Data)
	default:
		kernel.LowerSymmetricVec(alpha, a, lda, in.Data, out.Data)
	}
	scatter(out, y, incY)
	in.Release()
}

// Dger adds alpha·x·yᵀ to the m×n matrix A.
func (impl Implementation) Dger(m, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	if m*n <= stockRankOne && min(incX, incY) > 0 {
		impl.stock.Dger(m, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	ger(m, n, alpha, x, incX, y, incY, a, lda)
}

// Sger is [Implementation.Dger] for float32.
func (Implementation) Sger(m, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	ger(m, n, alpha, x, incX, y, incY, a, lda)
}

func ger[T float](m, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) {
	require(m >= 0, negativeM)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	require(incY != 0, zeroIncY)
	if m == 0 || n == 0 {
		return
	}
	require(holdsVector(len(x), m, incX), shortX)
	require(holdsVector(len(y), n, incY), shortY)
	require(holdsMatrix(len(a), m, n, lda), shortA)
	if alpha == 0 {
		return
	}
	if incX < 0 {
		u := gather(m, x, incX)
		ger(m, n, alpha, u.Data, 1, y, incY, a, lda)
		u.Release()
		return
	}
	v := gather(n, y, incY)
	kernel.RankOne(m, alpha, x, incX, v.Data, a, lda)
	v.Release()
}

// Dsyr adds alpha·x·xᵀ to one triangle of A.
func (Implementation) Dsyr(ul blas.Uplo, n int, alpha float64, x []float64, incX int, a []float64, lda int) {
	syr(ul, n, alpha, x, incX, a, lda)
}

// Ssyr is [Implementation.Dsyr] for float32.
func (Implementation) Ssyr(ul blas.Uplo, n int, alpha float32, x []float32, incX int, a []float32, lda int) {
	syr(ul, n, alpha, x, incX, a, lda)
}

func syr[T float](ul blas.Uplo, n int, alpha T, x []T, incX int, a []T, lda int) {
	below, above := band(isUpper(ul), n)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	if n == 0 {
		return
	}
	require(holdsVector(len(x), n, incX), shortX)
	require(holdsMatrix(len(a), n, n, lda), shortA)
	if alpha == 0 {
		return
	}
	if n <= shortTriangle && incX > 0 {
		shortSyr(below, above, n, alpha, x, incX, a, lda)
		return
	}
	u := gather(n, x, incX)
	kernel.RankOneBand(below, above, alpha, u.Data, a, lda)
	u.Release()
}

// Dsyr2 adds alpha·(x·yᵀ + y·xᵀ) to one triangle of A.
func (Implementation) Dsyr2(ul blas.Uplo, n int, alpha float64, x []float64, incX int, y []float64, incY int, a []float64, lda int) {
	syr2(ul, n, alpha, x, incX, y, incY, a, lda)
}

// Ssyr2 is [Implementation.Dsyr2] for float32.
func (Implementation) Ssyr2(ul blas.Uplo, n int, alpha float32, x []float32, incX int, y []float32, incY int, a []float32, lda int) {
	syr2(ul, n, alpha, x, incX, y, incY, a, lda)
}

func syr2[T float](ul blas.Uplo, n int, alpha T, x []T, incX int, y []T, incY int, a []T, lda int) {
	below, above := band(isUpper(ul), n)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	require(incY != 0, zeroIncY)
	if n == 0 {
		return
	}
	require(holdsVector(len(x), n, incX), shortX)
	require(holdsVector(len(y), n, incY), shortY)
	require(holdsMatrix(len(a), n, n, lda), shortA)
	if alpha == 0 {
		return
	}
	if n <= shortTriangle && min(incX, incY) > 0 {
		shortSyr2(below, above, n, alpha, x, incX, y, incY, a, lda)
		return
	}
	u, v := gather(n, x, incX), gather(n, y, incY)
	kernel.RankTwoBand(below, above, alpha, u.Data, v.Data, a, lda)
	v.Release()
	u.Release()
}
