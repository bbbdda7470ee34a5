package lapack

import (
	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dgeqrf factors the m×n matrix A as Q·R. It leaves R in the upper triangle, and Q as
// reflectors in the columns below it and in tau.
func (impl Implementation) Dgeqrf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	switch {
	case spans(m, n, lda) && answered(work, lwork, n):
	case holds(a, m, n, lda) && len(tau) == min(m, n) && accepts(work, lwork, n):
		w := borrow()
		defer w.release()
		if isSmallQR(m, n) {
			w.smallQR(m, n, a, lda, 1, tau)
		} else {
			w.factorQR(view(a, m, n, lda), tau)
		}
	default:
		impl.stock.Dgeqrf(m, n, a, lda, tau, work, lwork)
	}
}

// Dgelqf factors the m×n matrix A as L·Q. It leaves L in the lower triangle, and Q as
// reflectors in the rows beside it and in tau.
func (impl Implementation) Dgelqf(m, n int, a []float64, lda int, tau, work []float64, lwork int) {
	switch {
	case spans(m, n, lda) && answered(work, lwork, m):
	case holds(a, m, n, lda) && len(tau) >= min(m, n) && accepts(work, lwork, m):
		w := borrow()
		defer w.release()
		if isSmallQR(n, m) {
			w.smallQR(n, m, a, 1, lda, tau[:min(m, n)])
		} else {
			w.factorLQ(view(a, m, n, lda), tau[:min(m, n)])
		}
	default:
		impl.stock.Dgelqf(m, n, a, lda, tau, work, lwork)
	}
}

// smallQR is the most rows and columns that are worked on with vectors along the rows.
const smallQR = 40

// isSmallQR reports whether an m×n matrix suits one kernel.
func isSmallQR(m, n int) bool { return m <= smallQR && n <= smallQR }

func (w *workspace) smallQR(m, n int, a []float64, down, along int, tau []float64) {
	width := roundUp(n, lineFloats)
	x := w.floats(m*width + m)
	if along == 1 {
		kernel.SmallQR(m, n, a, down, tau, x[:m*width], width, x[m*width:])
	} else {
		kernel.TransposedQR(m, n, a, along, tau, x[:m*width], width, x[m*width:])
	}
}

func (w *workspace) smallQ(m, n int, a []float64, down, along int, tau []float64) {
	width := roundUp(n, lineFloats)
	kernel.SmallQ(m, n, a, down, along, tau, w.floats(m*width), width)
}

// factorQR factors the transposes of a's panels, in which the reflectors are rows.
func (w *workspace) factorQR(a matrix, tau []float64) reflectors {
	for from := 0; from < len(tau); {
		rest, before := a.From(from, from), w.mark()
		if isSmallQR(rest.Rows, rest.Cols) {
			w.smallQR(rest.Rows, rest.Cols, rest.Data, rest.Stride, 1, tau[from:])
			w.takeBack(before)
			break
		}
		width := blockSize(rest.Rows, rest.Cols)
		if rest.Cols <= 2*width || isSmallLQ(rest.Cols, rest.Rows) {
			width = rest.Cols
		}
		to, panel := min(from+width, len(tau)), columns(rest, 0, width)
		t := w.transposeOf(panel)
		q := w.factorLQ(t, tau[from:to])
		kernel.Transpose(panel, t)
		w.reflect(q, blas.Left, transposed, rest.From(0, width))
		w.takeBack(before)
		from = to
	}
	return reflectors{columns(a, 0, len(tau)), tau, true}
}

// lqLeaf is how many rows are factored in one kernel, however long they are.
const lqLeaf = 16

func isSmallLQ(rows, cols int) bool {
	return rows <= lqLeaf || float64(rows)*float64(rows)*float64(cols) <= 1<<15
}

// factorLQ returns the Q with a·Q = L.
func (w *workspace) factorLQ(a matrix, tau []float64) reflectors {
	for from := 0; from < len(tau); {
		rest := a.From(from, from)
		if isSmallLQ(rest.Rows, rest.Cols) {
			kernel.SmallLQ(rest, tau[from:])
			break
		}
		height := min(blockSize(rest.Cols, rest.Rows), halve(rest.Rows, lqLeaf), len(tau)-from)
		q := w.factorLQ(rows(rest, 0, height), tau[from:from+height])
		w.reflect(q, blas.Right, plain, rest.From(height, 0))
		from += height
	}
	return reflectors{rows(a, 0, len(tau)), tau, false}
}

// Dormqr sets the m×n matrix C to op(Q)·C, or on the right to C·op(Q), where Q is the
// k reflectors that [Implementation.Dgeqrf] left in A and tau.
func (impl Implementation) Dormqr(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	length, vectors := extents(side, m, n)
	valid := isSide(side) && isRealTranspose(trans) && k <= length
	switch {
	case valid && spans(length, k, lda) && spans(m, n, ldc) && answered(work, lwork, vectors):
	case valid && holds(a, length, k, lda) && holds(c, m, n, ldc) && len(tau) == k && accepts(work, lwork, vectors):
		if side == blas.Left && n == 1 && m <= smallQR {
			kernel.ReflectVector(m, a, lda, tau, trans == plain, c, ldc)
			return
		}
		w := borrow()
		defer w.release()
		w.reflect(reflectors{view(a, length, k, lda), tau, true}, side, trans, view(c, m, n, ldc))
	default:
		impl.stock.Dormqr(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
	}
}

// Dormlq is [Implementation.Dormqr] for the Q from [Implementation.Dgelqf].
func (impl Implementation) Dormlq(side blas.Side, trans blas.Transpose, m, n, k int, a []float64, lda int, tau, c []float64, ldc int, work []float64, lwork int) {
	length, vectors := extents(side, m, n)
	valid := isSide(side) && isRealTranspose(trans) && k <= length
	switch {
	case valid && spans(k, length, lda) && spans(m, n, ldc) && answered(work, lwork, vectors):
	case valid && holds(a, k, length, lda) && holds(c, m, n, ldc) && len(tau) >= k && accepts(work, lwork, vectors):
		w := borrow()
		defer w.release()
		w.reflect(reflectors{view(a, k, length, lda), tau[:k], false}, side, transposedIf(trans == plain), view(c, m, n, ldc))
	default:
		impl.stock.Dormlq(side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork)
	}
}

// extents returns the length and the number of the vectors of an m×n matrix, as seen from a side.
func extents(side blas.Side, m, n int) (length, vectors int) {
	if side == blas.Left {
		return m, n
	}
	return n, m
}

// Dorgqr sets the m×n matrix A to the first columns of the Q whose k reflectors
// [Implementation.Dgeqrf] left there and in tau.
func (impl Implementation) Dorgqr(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	valid := 0 <= k && k <= n && n <= m
	switch {
	case valid && n > 0 && answered(work, lwork, n):
	case valid && holds(a, m, n, lda) && len(tau) == k && accepts(work, lwork, n):
		w := borrow()
		defer w.release()
		if isSmallQR(m, n) {
			w.smallQ(m, n, a, lda, 1, tau)
		} else {
			w.form(reflectors{w.transposeOf(view(a, m, k, lda)), tau, false}, blas.Left, view(a, m, n, lda))
		}
	default:
		impl.stock.Dorgqr(m, n, k, a, lda, tau, work, lwork)
	}
}

// Dorglq sets the m×n matrix A to the first rows of the Q whose k reflectors
// [Implementation.Dgelqf] left there and in tau.
func (impl Implementation) Dorglq(m, n, k int, a []float64, lda int, tau, work []float64, lwork int) {
	valid := 0 <= k && k <= m && m <= n
	switch {
	case valid && spans(m, n, lda) && answered(work, lwork, m):
	case valid && holds(a, m, n, lda) && len(tau) >= k && accepts(work, lwork, m):
		w := borrow()
		defer w.release()
		if isSmallQR(n, m) {
			w.smallQ(n, m, a, 1, lda, tau[:k])
		} else {
			w.form(reflectors{w.copyOf(view(a, k, n, lda)), tau[:k], false}, blas.Right, view(a, m, n, lda))
		}
	default:
		impl.stock.Dorglq(m, n, k, a, lda, tau, work, lwork)
	}
}

// Dgels sets the first rows of B to the X that makes op(A)·X − B least, or of those that make it
// zero the least one, column by column. A is m×n, and is left factored. It reports whether
// A has full rank.
func (impl Implementation) Dgels(trans blas.Transpose, m, n, nrhs int, a []float64, lda int, b []float64, ldb int, work []float64, lwork int) bool {
	short, long := min(m, n), max(m, n)
	least := short + max(short, nrhs)
	if isTranspose(trans) && spans(m, n, lda) && spans(long, nrhs, ldb) && answered(work, lwork, least) {
		return true
	}
	system, x, equations := view(a, m, n, lda), view(b, long, nrhs, ldb), m
	if trans != plain {
		equations = n
	}
	// gonum scales what is near the ends of the range, and knows what to do with zero.
	isModerate := func(a matrix) bool { most := largest(a); return most > 0x1p-900 && most < 0x1p900 }
	if !isTranspose(trans) || !holds(a, m, n, lda) || !holds(b, long, nrhs, ldb) || !accepts(work, lwork, least) ||
		!isModerate(system) || !isModerate(rows(x, 0, equations)) {
		return impl.stock.Dgels(trans, m, n, nrhs, a, lda, b, ldb, work, lwork)
	}
	w := borrow()
	defer w.release()
	var q reflectors
	t := upper(square(system, 0, short))
	if m >= n {
		q = w.factorQR(system, w.floats(short))
	} else {
		q, t = w.factorLQ(system, w.floats(short)), lower(t.matrix)
	}
	if t.isSingular() {
		return false
	}
	if (m >= n) == (trans == plain) {
		w.reflect(q, blas.Left, transposed, x)
		t.solve(trans, rows(x, 0, short))
	} else {
		t.solve(trans, rows(x, 0, short))
		kernel.SetDiagonal(rows(x, short, long), 0)
		w.reflect(q, blas.Left, plain, x)
	}
	return true
}
