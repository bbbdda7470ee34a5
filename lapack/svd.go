package lapack

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dgesvd factors the m×n matrix A as U·Σ·Vᵀ. It sets s to the singular values, in falling order,
// and u and vt to all, the first min(m, n) or none of the vectors, as the jobs say. A may be
// overwritten. It fails, and sets s to NaN, if an element is not finite.
func (impl Implementation) Dgesvd(jobU, jobVT lapack.SVDJob, m, n int, a []float64, lda int, s, u []float64, ldu int, vt []float64, ldvt int, work []float64, lwork int) (ok bool) {
	short := min(m, n)
	least := max(3*short+max(m, n), 5*short)
	left, right := view(u, m, vectorCount(jobU, m, short), ldu), view(vt, vectorCount(jobVT, n, short), n, ldvt)
	valid := spans(m, n, lda) && left.Cols >= 0 && right.Rows >= 0 && ldu >= max(1, left.Cols) && ldvt >= 1 && (right.Rows == 0 || ldvt >= n)
	if valid && answered(work, lwork, least) {
		return true
	}
	if !valid || !holds(a, m, n, lda) || len(s) < short || !isAbsentOrWhole(left) || !isAbsentOrWhole(right) || !accepts(work, lwork, least) {
		return impl.stock.Dgesvd(jobU, jobVT, m, n, a, lda, s, u, ldu, vt, ldvt, work, lwork)
	}
	whole, s := view(a, m, n, lda), s[:short]
	most := largest(whole)
	if !isFinite(most) {
		fill(s, math.NaN())
		return false
	}
	w := borrow()
	defer w.release()
	factor := rangeFactor(most)
	if factor != 1 {
		for i := range m {
			scale(factor, whole.Row(i))
		}
	}
	if short > 1 && max(m, n) >= max(short*8/5, short+1) {
		ok = w.longSVD(whole, s, left, right)
	} else {
		ok = w.svd(whole, s, left, right)
	}
	scale(1/factor, s)
	return ok
}

// vectorCount returns −1 for a job that gonum refuses.
func vectorCount(job lapack.SVDJob, all, thin int) int {
	switch job {
	case lapack.SVDAll:
		return all
	case lapack.SVDStore:
		return thin
	case lapack.SVDNone:
		return 0
	}
	return -1
}

func isEmpty(a matrix) bool         { return a.Rows == 0 || a.Cols == 0 }
func isAbsentOrWhole(a matrix) bool { return isEmpty(a) || holds(a.Data, a.Rows, a.Cols, a.Stride) }

// longSVD first reduces a long matrix to a square one, all in products.
func (w *workspace) longSVD(a matrix, s []float64, u, vt matrix) (ok bool) {
	n := len(s)
	if a.Rows > a.Cols {
		q := w.factorQR(a, w.floats(n))
		r := w.copyOf(square(a, 0, n))
		clearBelowDiagonal(r)
		kernel.SetDiagonal(u, 1)
		ok = w.svd(r, s, square(u, 0, min(n, u.Cols)), vt)
		w.reflect(q, blas.Left, plain, u)
		return ok
	}
	q := w.factorLQ(a, w.floats(n))
	l := w.copyOf(square(a, 0, n))
	clearAboveDiagonal(l)
	kernel.SetDiagonal(vt, 1)
	ok = w.svd(l, s, u, square(vt, 0, min(n, vt.Rows)))
	w.reflect(q, blas.Right, transposed, vt)
	return ok
}

// svd leaves out the vectors of a side whose matrix is empty.
func (w *workspace) svd(a matrix, s []float64, u, vt matrix) (ok bool) {
	defer w.takeBack(w.mark())
	m, n, wide := max(a.Rows, a.Cols), len(s), a.Rows < a.Cols
	if m <= iteratedOrder {
		return kernel.SmallSVD(a, s, u, vt, w.matrix(2*(m+n)+4, m), w.rotations(2*n))
	}
	tall := w.padded(m, n)
	if wide {
		kernel.Transpose(tall, a)
	} else {
		copyMatrix(tall, a)
	}
	b := bidiagonal{d: w.floats(n), e: w.floats(n - 1)}
	q, p := w.bidiagonalize(tall, b.d, b.e)
	if isEmpty(u) && isEmpty(vt) {
		return w.singularValues(b, s)
	}
	b.left, b.right = w.identity(n), w.identity(n)
	original := bidiagonal{d: append(w.floats(n)[:0], b.d...), e: append(w.floats(n)[:0], b.e...)}
	if ok = w.divideBidiagonal(b); !ok {
		return false
	}
	skipLeft, skipRight := 0, 1 // the coordinates that q and p leave alone
	if wide {
		q, p, skipLeft, skipRight = p, q, 1, 0
		b.left, b.right = b.right, b.left
	}
	order := w.sortedIndices(b.d)
	slices.Reverse(order)
	for i, at := range order {
		s[i] = b.d[at]
	}
	// Divide and conquer finds values only to a share of the greatest. Of a graded matrix, more is known.
	if s[n-1] < 0x1p-20*s[0] {
		ok = w.singularValues(original, s)
	}
	if !isEmpty(u) {
		if u.Rows > n {
			kernel.SetDiagonal(u, 1)
		}
		w.gatherColumns(square(u, 0, n), b.left, order)
		w.reflect(q, blas.Left, plain, u.From(skipLeft, 0))
	}
	if !isEmpty(vt) {
		if vt.Cols > n {
			kernel.SetDiagonal(vt, 1)
		}
		for i, at := range order {
			copy(vt.Row(i), b.right.Row(at))
		}
		w.reflect(p, blas.Right, transposed, vt.From(0, skipRight))
	}
	return ok
}

// singularValues sets s to those of b, in falling order, by gonum's qd algorithm.
func (w *workspace) singularValues(b bidiagonal, s []float64) (ok bool) {
	copy(s, b.d)
	return stock{}.Dbdsqr(blas.Upper, len(s), 0, 0, 0, s, b.e, nil, 1, nil, 1, nil, 1, w.floats(4*len(s)))
}
