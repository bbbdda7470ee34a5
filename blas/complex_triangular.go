package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
)

// Ztrmm is [Implementation.Dtrmm] for complex128, where op may conjugate too.
func (impl Implementation) Ztrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int) {
	if !complexTriangular(multiplying, s, ul, tA, d, m, n, alpha, parts64(a), lda, parts64(b), ldb) {
		impl.stock.Ztrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Ctrmm is [Implementation.Ztrmm] for complex64.
func (impl Implementation) Ctrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int) {
	if !complexTriangular(multiplying, s, ul, tA, d, m, n, complex128(alpha), parts32(a), lda, parts32(b), ldb) {
		impl.stock.Ctrmm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Ztrmv is [Implementation.Dtrmv] for complex128, where op may conjugate too.
func (impl Implementation) Ztrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []complex128, lda int, x []complex128, incX int) {
	if !complexTriangular(multiplying, blas.Left, ul, tA, d, n, 1, 1, parts64(a), lda, parts64(x), incX) {
		impl.stock.Ztrmv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Ctrmv is [Implementation.Ztrmv] for complex64.
func (impl Implementation) Ctrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []complex64, lda int, x []complex64, incX int) {
	if !complexTriangular(multiplying, blas.Left, ul, tA, d, n, 1, 1, parts32(a), lda, parts32(x), incX) {
		impl.stock.Ctrmv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Ztrsm is [Implementation.Dtrsm] for complex128, where op may conjugate too.
func (impl Implementation) Ztrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha complex128, a []complex128, lda int, b []complex128, ldb int) {
	if !complexTriangular(solving, s, ul, tA, d, m, n, alpha, parts64(a), lda, parts64(b), ldb) {
		impl.stock.Ztrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Ctrsm is [Implementation.Ztrsm] for complex64.
func (impl Implementation) Ctrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha complex64, a []complex64, lda int, b []complex64, ldb int) {
	if !complexTriangular(solving, s, ul, tA, d, m, n, complex128(alpha), parts32(a), lda, parts32(b), ldb) {
		impl.stock.Ctrsm(s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
	}
}

// Ztrsv is [Implementation.Dtrsv] for complex128, where op may conjugate too.
func (impl Implementation) Ztrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []complex128, lda int, x []complex128, incX int) {
	if !complexTriangular(solving, blas.Left, ul, tA, d, n, 1, 1, parts64(a), lda, parts64(x), incX) {
		impl.stock.Ztrsv(ul, tA, d, n, a, lda, x, incX)
	}
}

// Ctrsv is [Implementation.Ztrsv] for complex64.
func (impl Implementation) Ctrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []complex64, lda int, x []complex64, incX int) {
	if !complexTriangular(solving, blas.Left, ul, tA, d, n, 1, 1, parts32(a), lda, parts32(x), incX) {
		impl.stock.Ctrsv(ul, tA, d, n, a, lda, x, incX)
	}
}

func complexTriangular[T float](act action, s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha complex128, a []T, lda int, b []T, ldb int) bool {
	order, others := stored(s == blas.Right, m, n)
	factor, okA := complexOperand(a, lda, tA, order, order)
	x, okB := complexOperand(b, ldb, blas.NoTrans, m, n)
	if !okA || !okB || s != blas.Left && s != blas.Right || ul != blas.Upper && ul != blas.Lower || d != blas.Unit && d != blas.NonUnit ||
		alpha == 0 || isSmallTriangle(order, others) || others == 1 && order < 4*complexLeaf {
		return false
	}
	x.scale(m, n, alpha)
	t := triangle[T]{act, (ul == blas.Upper) == (tA == blas.NoTrans), d == blas.Unit}
	if s == blas.Right { // B·A is the transpose of Aᵀ·Bᵀ
		t.upper, factor, x = !t.upper, factor.transpose(), x.transpose()
	}
	t.applyComplex(order, others, factor, x)
	return true
}

// applyComplex is [triangle.apply] without a factor.
func (t triangle[T]) applyComplex(m, n int, a, b complexMatrix[T]) {
	const leaf = 16
	if m <= leaf {
		t.complexLeaf(m, n, a, b)
		return
	}
	alone, aloneRows, both, bothRows := t.halves(m, leaf)
	corner, bAlone, bBoth := a.from(both, alone), b.from(alone, 0), b.from(both, 0)
	if t.action == solving {
		t.applyComplex(aloneRows, n, a.from(alone, alone), bAlone)
		multiplyComplex(bothRows, n, aloneRows, -1, corner, bAlone, 1, bBoth)
		t.applyComplex(bothRows, n, a.from(both, both), bBoth)
	} else {
		t.applyComplex(bothRows, n, a.from(both, both), bBoth)
		multiplyComplex(bothRows, n, aloneRows, 1, corner, bAlone, 1, bBoth)
		t.applyComplex(aloneRows, n, a.from(alone, alone), bAlone)
	}
}

func (t triangle[T]) complexLeaf(m, n int, a, b complexMatrix[T]) {
	weights, weightsCopy := borrowComplex[T](m, m)
	half := complexHalf[T]{upper: t.upper}
	for i := range m {
		for j, to := half.reach(i, m); j < to; j++ {
			switch {
			case i != j:
				weights.set(i, j, a.at(i, j))
			case t.unit:
			case t.action == solving:
				weights.set(i, i, 1/a.at(i, i))
			default:
				weights.set(i, i, a.at(i, i))
			}
		}
	}
	rows, rowsCopy := b.inRows(m, n, 1)
	if t.action == solving {
		kernel.SolvePairs(t.upper, t.unit, m, n, weights.data, rows.data, rows.ld(n))
	} else {
		kernel.MultiplyPairs(t.upper, t.unit, m, n, weights.data, rows.data, rows.ld(n))
	}
	if !b.isInRows() {
		b.add(m, n, rows, 0)
	}
	rowsCopy.Release()
	weightsCopy.Release()
}
