package blas

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// Dtrmm sets the m×n matrix B to alpha·op(A)·B, or with A on the right to
// alpha·B·op(A), where A is triangular.
func (Implementation) Dtrmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	triangularMatrix(multiplying, s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

// Strmm is [Implementation.Dtrmm] for float32.
func (Implementation) Strmm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	triangularMatrix(multiplying, s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

// Dtrsm sets the m×n matrix B to alpha·op(A)⁻¹·B, or with A on the right to
// alpha·B·op(A)⁻¹, where A is triangular. It does not check that A has an inverse.
func (Implementation) Dtrsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float64, a []float64, lda int, b []float64, ldb int) {
	triangularMatrix(solving, s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

// Strsm is [Implementation.Dtrsm] for float32.
func (Implementation) Strsm(s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha float32, a []float32, lda int, b []float32, ldb int) {
	triangularMatrix(solving, s, ul, tA, d, m, n, alpha, a, lda, b, ldb)
}

// Dtrmv sets x to op(A)·x, where A is triangular.
func (Implementation) Dtrmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	triangularVector(multiplying, ul, tA, d, n, a, lda, x, incX)
}

// Strmv is [Implementation.Dtrmv] for float32.
func (Implementation) Strmv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	triangularVector(multiplying, ul, tA, d, n, a, lda, x, incX)
}

// Dtrsv sets x to op(A)⁻¹·x, where A is triangular. It does not check that A has an inverse.
func (Implementation) Dtrsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float64, lda int, x []float64, incX int) {
	triangularVector(solving, ul, tA, d, n, a, lda, x, incX)
}

// Strsv is [Implementation.Dtrsv] for float32.
func (Implementation) Strsv(ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []float32, lda int, x []float32, incX int) {
	triangularVector(solving, ul, tA, d, n, a, lda, x, incX)
}

// An action is what a triangle does to another matrix.
type action bool

const (
	multiplying action = false
	solving     action = true
)

func triangularMatrix[T float](act action, s blas.Side, ul blas.Uplo, tA blas.Transpose, d blas.Diag, m, n int, alpha T, a []T, lda int, b []T, ldb int) {
	left, upper, transposed, unit := isLeft(s), isUpper(ul), isTransposed(tA), isUnit(d)
	// B·A is the transpose of Aᵀ·Bᵀ.
	order, others := stored(!left, m, n)
	transposed = transposed == left
	require(m >= 0, negativeM)
	require(n >= 0, negativeN)
	require(holdsRow(lda, order), badLdA)
	require(holdsRow(ldb, n), badLdB)
	if m == 0 || n == 0 {
		return
	}
	require(holdsMatrix(len(a), order, order, lda), shortA)
	require(holdsMatrix(len(b), m, n, ldb), shortB)
	if alpha == 0 {
		rowMajor(b, ldb).scale(m, n, 0)
		return
	}
	t := triangle[T]{act, upper != transposed, unit}
	if alpha == 1 && (others == 1 || max(m, n) < shortProduct) {
		inc, next := stored(!left, ldb, 1)
		for j := range others {
			t.applyToVector(order, view(a, lda, transposed), b[j*next:], inc)
		}
		return
	}
	t.applyOnThreads(order, others, alpha, view(a, lda, transposed), view(b, ldb, !left))
}

func triangularVector[T float](act action, ul blas.Uplo, tA blas.Transpose, d blas.Diag, n int, a []T, lda int, x []T, incX int) {
	upper, transposed, unit := isUpper(ul), isTransposed(tA), isUnit(d)
	require(n >= 0, negativeN)
	require(holdsRow(lda, n), badLdA)
	require(incX != 0, zeroIncX)
	if n == 0 {
		return
	}
	require(holdsMatrix(len(a), n, n, lda), shortA)
	require(holdsVector(len(x), n, incX), shortX)
	triangle[T]{act, upper != transposed, unit}.applyToVector(n, view(a, lda, transposed), x, incX)
}

func (t triangle[T]) applyToVector(n int, a matrix[T], x []T, incX int) {
	if incX > 0 && (n <= shortTriangle || n <= shortSolve && t.action == solving) {
		down, along := a.strides()
		t.applyShort(n, a.data, down, along, x, incX)
		return
	}
	v := gather(n, x, incX)
	switch {
	case t.action == solving && a.transposed():
		kernel.SolveByColumns(t.upper, t.unit, a.data, a.ld(), v.Data)
	case t.action == solving:
		kernel.SolveByDots(t.upper, t.unit, a.data, a.ld(), v.Data)
	case a.transposed():
		kernel.MultiplyByColumns(t.upper, t.unit, a.data, a.ld(), v.Data)
	default:
		kernel.MultiplyByDots(t.upper, t.unit, a.data, a.ld(), v.Data)
	}
	scatter(v, x, incX)
}

// A triangle says how to apply a triangular matrix from the left.
type triangle[T float] struct {
	action
	upper, unit bool
}

const (
	// triangleLeaf is the order of the blocks on the diagonal. All else is general products.
	triangleLeaf = 32
	// leafColumns is how many columns of a transposed operand are copied at a time.
	leafColumns = 128
)

// apply sets the m×n matrix b to alpha·a·b or alpha·a⁻¹·b.
func (t triangle[T]) apply(m, n int, alpha T, a, b matrix[T]) {
	if m <= triangleLeaf {
		t.leaf(m, n, alpha, a, b)
		return
	}
	alone, aloneRows, both, bothRows := t.halves(m, triangleLeaf)
	corner, bAlone, bBoth := a.from(both, alone), b.from(alone, 0), b.from(both, 0)
	if t.action == solving {
		t.apply(aloneRows, n, alpha, a.from(alone, alone), bAlone)
		multiply(bothRows, n, aloneRows, -1, corner, bAlone, alpha, bBoth)
		t.apply(bothRows, n, 1, a.from(both, both), bBoth)
	} else {
		t.apply(bothRows, n, alpha, a.from(both, both), bBoth)
		multiply(bothRows, n, aloneRows, alpha, corner, bAlone, 1, bBoth)
		t.apply(aloneRows, n, alpha, a.from(alone, alone), bAlone)
	}
}

// halves cuts m rows into two parts, of which one depends on itself alone and the other on both.
// It returns the first row and the size of each.
func (t triangle[T]) halves(m, leaf int) (alone, aloneRows, both, bothRows int) {
	h := halve(m, leaf)
	if t.upper {
		return h, m - h, 0, h
	}
	return 0, h, h, m - h
}

func (t triangle[T]) leaf(m, n int, alpha T, a, b matrix[T]) {
	switch {
	case b.transposed():
		t.leafOnCopies(m, n, alpha, a, b)
	case t.action == solving && t.upper:
		kernel.SolveUpper(a.transposed(), t.unit, m, n, alpha, a.data, a.ld(), b.data, b.ld())
	case t.action == solving:
		kernel.SolveLower(a.transposed(), t.unit, m, n, alpha, a.data, a.ld(), b.data, b.ld())
	case t.upper:
		kernel.MultiplyUpper(a.transposed(), t.unit, m, n, alpha, a.data, a.ld(), b.data, b.ld())
	default:
		kernel.MultiplyLower(a.transposed(), t.unit, m, n, alpha, a.data, a.ld(), b.data, b.ld())
	}
}

// leafOnCopies lays the independent columns of a transposed b side by side, for vectors.
func (t triangle[T]) leafOnCopies(m, n int, alpha T, a, b matrix[T]) {
	ld := min(n, leafColumns)
	s := exec.Borrow[T](m * ld)
	for j := 0; j < n; j += ld {
		columns, part := min(ld, n-j), b.from(0, j)
		kernel.Transpose(columns, m, part.data, part.ld(), s.Data, ld)
		t.leaf(m, columns, alpha, a, rowMajor(s.Data, ld))
		kernel.Transpose(m, columns, s.Data, ld, part.data, part.ld())
	}
	s.Release()
}
