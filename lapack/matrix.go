package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

type matrix = kernel.Matrix

const eps = kernel.Eps

func view(data []float64, rows, cols, stride int) matrix {
	return matrix{Data: data, Rows: rows, Cols: cols, Stride: stride}
}

func rowVector(x []float64) matrix { return view(x, 1, len(x), len(x)) }

func rows(a matrix, from, to int) matrix    { return a.Block(from, 0, to-from, a.Cols) }
func columns(a matrix, from, to int) matrix { return a.Block(0, from, a.Rows, to-from) }
func square(a matrix, from, to int) matrix  { return a.Block(from, from, to-from, to-from) }

func copyMatrix(to, from matrix) { kernel.Copy(to, 1, from) }

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// halve returns where to cut n > unit rows in two, so that the first part is whole units.
func halve(n, unit int) int { return roundUp(n, unit) / unit / 2 * unit }

const (
	plain      = blas.NoTrans
	transposed = blas.Trans
)

func transposedIf(condition bool) blas.Transpose {
	if condition {
		return transposed
	}
	return plain
}

// multiply sets c to alpha·op(a)·op(b) + beta·c.
func multiply(alpha float64, opA blas.Transpose, a matrix, opB blas.Transpose, b matrix, beta float64, c matrix) {
	terms := a.Cols
	if opA == transposed {
		terms = a.Rows
	}
	if terms == 0 && beta == 0 {
		kernel.SetDiagonal(c, 0)
	} else if terms > 0 {
		ours.Dgemm(opA, opB, c.Rows, c.Cols, terms, alpha, a.Data, a.Stride, b.Data, b.Stride, beta, c.Data, c.Stride)
	}
}

// A triangle is one half of a square matrix.
type triangle struct {
	matrix
	uplo blas.Uplo
	diag blas.Diag
}

func upper(a matrix) triangle     { return triangle{a, blas.Upper, blas.NonUnit} }
func lower(a matrix) triangle     { return triangle{a, blas.Lower, blas.NonUnit} }
func unitLower(a matrix) triangle { return triangle{a, blas.Lower, blas.Unit} }

// solve sets b to op(t)⁻¹·b.
func (t triangle) solve(op blas.Transpose, b matrix) {
	solve(t.uplo, op, t.diag, b.Rows, b.Cols, t.Data, t.Stride, b.Data, b.Stride)
}

func solve(uplo blas.Uplo, op blas.Transpose, diag blas.Diag, n, columns int, a []float64, lda int, b []float64, ldb int) {
	if columns == 1 {
		ours.Dtrsv(uplo, op, diag, n, a, lda, b, ldb)
	} else {
		ours.Dtrsm(blas.Left, uplo, op, diag, n, columns, 1, a, lda, b, ldb)
	}
}

// multiply sets b to alpha·op(t)·b, or on the right to alpha·b·op(t).
func (t triangle) multiply(side blas.Side, alpha float64, op blas.Transpose, b matrix) {
	ours.Dtrmm(side, t.uplo, op, t.diag, b.Rows, b.Cols, alpha, t.Data, t.Stride, b.Data, b.Stride)
}

func (t triangle) isSingular() bool { return isSingular(t.diag, t.Rows, t.Data, t.Stride) }

func isSingular(diag blas.Diag, n int, a []float64, lda int) bool {
	for i := 0; diag == blas.NonUnit && i < n; i++ {
		if a[i*lda+i] == 0 {
			return true
		}
	}
	return false
}

// band returns the least and the greatest j−i of the elements that an m×n triangle stores, and the
// value of a diagonal that it does not store.
func band(uplo blas.Uplo, diag blas.Diag, m, n int) (first, last int, diagonal float64) {
	gap := 0
	if diag == blas.Unit {
		gap = 1
	}
	if uplo == blas.Upper {
		return gap, n, float64(gap)
	}
	return -m, -gap, float64(gap)
}

func clearBelowDiagonal(a matrix) { kernel.FillBand(a, -a.Rows, -1, 0) }
func clearAboveDiagonal(a matrix) { kernel.FillBand(a, 1, a.Cols, 0) }

// largest returns the greatest magnitude in a, or NaN.
func largest(a matrix) float64 { return kernel.Largest(a, -a.Rows, a.Cols) }

func isFinite(v float64) bool { return math.Abs(v) <= math.MaxFloat64 }

// rangeFactor returns the power of two by which to scale a matrix with that largest element, so
// that products of two elements neither overflow nor vanish. It shrinks no more than it must.
func rangeFactor(largest float64) float64 {
	const least, most = 0x1p-100, 0x1p400
	switch {
	case largest > most:
		return most * kernel.UnitFactor(largest)
	case largest < least && largest > 0:
		return kernel.UnitFactor(largest)
	}
	return 1
}

func scale(factor float64, x []float64) {
	if factor != 1 {
		ours.Dscal(len(x), factor, x, 1)
	}
}

func fill(x []float64, v float64) {
	for i := range x {
		x[i] = v
	}
}
