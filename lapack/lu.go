package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dgetrf factors the m×n matrix A as P·L·U in place, with partial pivoting: row i was
// exchanged with row ipiv[i]. It reports whether the diagonal of U is free of zeros.
func (impl Implementation) Dgetrf(m, n int, a []float64, lda int, ipiv []int) (ok bool) {
	if !holds(a, m, n, lda) || len(ipiv) != min(m, n) {
		return impl.stock.Dgetrf(m, n, a, lda, ipiv)
	}
	w := borrow()
	defer w.release()
	if max(m, n) <= smallLU {
		return kernel.SmallLU(m, n, a, lda, ipiv, w.floats(m*roundUp(n, lineFloats)))
	}
	whole := view(a, m, n, lda)
	ok = w.factorColumns(whole, ipiv, 0, len(ipiv))
	if n > m {
		unitLower(square(whole, 0, m)).solve(plain, whole.From(0, m))
	}
	return ok
}

const (
	smallLU = 48 // the most rows and columns that are factored in one kernel
	luPanel = 16 // the columns that are factored at a time in a larger matrix
)

// factorColumns factors a range of columns that has had the updates from those before it.
// It exchanges whole rows.
func (w *workspace) factorColumns(a matrix, pivots []int, from, to int) (ok bool) {
	if to-from > luPanel {
		middle := from + halve(to-from, luPanel)
		ok = w.factorColumns(a, pivots, from, middle)
		beside := a.Block(from, middle, middle-from, to-middle)
		unitLower(square(a, from, middle)).solve(plain, beside)
		under := rows(a, middle, a.Rows)
		multiply(-1, plain, columns(under, from, middle), plain, beside, 1, columns(under, middle, to))
		return w.factorColumns(a, pivots, middle, to) && ok
	}
	defer w.takeBack(w.mark())
	panel := a.Block(from, from, a.Rows-from, to-from)
	t := w.transposeOf(panel)
	ok = kernel.PanelLU(t, pivots[from:to])
	for i := from; i < to; i++ {
		pivots[i] += from
	}
	kernel.SwapRows(a, from, pivots[:to], false)
	kernel.Transpose(panel, t)
	return ok
}

// Dgetrs sets the n×nrhs matrix B to A⁻¹·B, or to A⁻ᵀ·B, given the factors of A from
// [Implementation.Dgetrf].
func (impl Implementation) Dgetrs(trans blas.Transpose, n, nrhs int, a []float64, lda int, ipiv []int, b []float64, ldb int) {
	if !isTranspose(trans) || !holds(a, n, n, lda) || !holds(b, n, nrhs, ldb) || len(ipiv) != n {
		impl.stock.Dgetrs(trans, n, nrhs, a, lda, ipiv, b, ldb)
		return
	}
	if trans == plain {
		exchangeRows(nrhs, b, ldb, ipiv, false)
		solve(blas.Lower, plain, blas.Unit, n, nrhs, a, lda, b, ldb)
		solve(blas.Upper, plain, blas.NonUnit, n, nrhs, a, lda, b, ldb)
	} else {
		solve(blas.Upper, transposed, blas.NonUnit, n, nrhs, a, lda, b, ldb)
		solve(blas.Lower, transposed, blas.Unit, n, nrhs, a, lda, b, ldb)
		exchangeRows(nrhs, b, ldb, ipiv, true)
	}
}

// exchangeRows is [kernel.SwapRows] for all rows, and quick for one column.
func exchangeRows(columns int, b []float64, ldb int, pivots []int, undo bool) {
	if columns > 1 || undo {
		kernel.SwapRows(view(b, len(pivots), columns, ldb), 0, pivots, undo)
		return
	}
	for i, p := range pivots {
		b[i*ldb], b[p*ldb] = b[p*ldb], b[i*ldb]
	}
}

// Dgetri replaces the factors of A from [Implementation.Dgetrf] with its inverse, and
// reports whether there is one.
func (impl Implementation) Dgetri(n int, a []float64, lda int, ipiv []int, work []float64, lwork int) (ok bool) {
	if spans(n, n, lda) && answered(work, lwork, n) {
		return true
	}
	if !holds(a, n, n, lda) || len(ipiv) != n || !accepts(work, lwork, n) {
		return impl.stock.Dgetri(n, a, lda, ipiv, work, lwork)
	}
	lu := view(a, n, n, lda)
	if upper(lu).isSingular() {
		return false
	}
	w := borrow()
	defer w.release()
	// In the transpose of U⁻¹·L⁻¹·Pᵀ, the solves are from the left and the exchanges are of rows.
	x := w.identity(n)
	solveTriangular(upper(lu), x)
	unitLower(lu).solve(transposed, x)
	kernel.SwapRows(x, 0, ipiv, true)
	kernel.Transpose(lu, x)
	return true
}

// solveTriangular sets the lower triangular matrix b to u⁻ᵀ·b, skipping most of its zeros.
func solveTriangular(u triangle, b matrix) {
	const leaf = 64
	n := b.Rows
	if n <= leaf {
		u.solve(transposed, b)
		return
	}
	h := halve(n, leaf/2)
	first, second, under := upper(square(u.matrix, 0, h)), upper(square(u.matrix, h, n)), b.Block(h, 0, n-h, h)
	solveTriangular(first, square(b, 0, h))
	multiply(-1, transposed, u.Block(0, h, h, n-h), plain, square(b, 0, h), 1, under)
	second.solve(transposed, under)
	solveTriangular(second, square(b, h, n))
}
