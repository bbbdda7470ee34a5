package lapack

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
)

// holds reports whether data is a matrix of that size, and not an empty one.
func holds(data []float64, rows, cols, stride int) bool {
	return spans(rows, cols, stride) && len(data) >= (rows-1)*stride+cols
}

// spans is [holds] for a workspace query, which needs no data.
func spans(rows, cols, stride int) bool { return rows > 0 && cols > 0 && stride >= cols }

// query is the lwork that asks for the best length of work.
const query = -1

// roomy is how many times the least workspace a query asks for. Callers expect the best length to
// have room for some rows or columns more.
const roomy = 4

// answered reports whether a call is a query, and if so answers it.
func answered(work []float64, lwork, least int) bool {
	if lwork != query || len(work) == 0 {
		return false
	}
	work[0] = float64(roomy * least)
	return true
}

// accepts reports whether a workspace is long enough. If so it leaves the best length there.
func accepts(work []float64, lwork, least int) bool {
	return least <= lwork && lwork <= len(work) && answered(work, query, least)
}

func isTriangle(ul blas.Uplo) bool { return ul == blas.Upper || ul == blas.Lower }
func isDiagonal(d blas.Diag) bool  { return d == blas.Unit || d == blas.NonUnit }
func isSide(s blas.Side) bool      { return s == blas.Left || s == blas.Right }

func isRealTranspose(t blas.Transpose) bool { return t == blas.NoTrans || t == blas.Trans }
func isTranspose(t blas.Transpose) bool     { return isRealTranspose(t) || t == blas.ConjTrans }

func isSumNorm(n lapack.MatrixNorm) bool { return n == lapack.MaxRowSum || n == lapack.MaxColumnSum }
