package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dgeev sets wr and wi to the eigenvalues of the matrix A, and if the jobs ask for them the columns
// of vl and vr to its left and right eigenvectors. Conjugate values are neighbours, and their two
// columns hold the parts of the first one's vector. Vectors have length 1, and their largest
// element is real. A may be overwritten.
//
// It returns the index from which the values are valid, which is 0 on success. If an element is
// not finite, it returns n and sets them to NaN.
func (impl Implementation) Dgeev(jobvl lapack.LeftEVJob, jobvr lapack.RightEVJob, n int, a []float64, lda int, wr, wi []float64, vl []float64, ldvl int, vr []float64, ldvr int, work []float64, lwork int) (first int) {
	var left, right matrix
	least := 3 * n
	if jobvl != lapack.LeftEVNone {
		left, least = view(vl, n, n, ldvl), 4*n
	}
	if jobvr != lapack.RightEVNone {
		right, least = view(vr, n, n, ldvr), 4*n
	}
	valid := spans(n, n, lda) && ldvl >= max(1, left.Cols) && ldvr >= max(1, right.Cols) &&
		(jobvl == lapack.LeftEVNone || jobvl == lapack.LeftEVCompute) && (jobvr == lapack.RightEVNone || jobvr == lapack.RightEVCompute)
	if valid && answered(work, lwork, least) {
		return 0
	}
	if !valid || !holds(a, n, n, lda) || len(wr) != n || len(wi) != n || !isAbsentOrWhole(left) || !isAbsentOrWhole(right) || !accepts(work, lwork, least) {
		return impl.stock.Dgeev(jobvl, jobvr, n, a, lda, wr, wi, vl, ldvl, vr, ldvr, work, lwork)
	}
	whole := view(a, n, n, lda)
	most := largest(whole)
	if !isFinite(most) {
		fill(wr, math.NaN())
		fill(wi, math.NaN())
		return n
	}
	w := borrow()
	defer w.release()
	factor := rangeFactor(most)
	s := schur{h: w.padded(n, n), re: wr, im: wi}
	kernel.Copy(s.h, factor, whole)
	if !isEmpty(left) || !isEmpty(right) {
		s.z = w.padded(n, n)
	}
	b := balancing{exchanges: w.floats(n), factors: w.floats(n)}
	b.low, b.high = stock{}.Dgebal(lapack.Permute, n, s.h.Data, s.h.Stride, b.exchanges)
	if !kernel.Balance(s.h, b.low, b.high, b.factors) {
		b.factors = nil
	}
	if n <= unblockedOrder {
		first = kernel.SmallSchur(s.h, s.z, wr, wi, w.matrix(n, withPadding(n)), w.stepStack.take(n))
	} else {
		first = w.schurForm(&s, b.low, b.high)
	}
	if first == 0 && !isEmpty(left) {
		w.eigenvectors(&s, &b, lapack.EVLeft, left)
	}
	if first == 0 && !isEmpty(right) {
		w.eigenvectors(&s, &b, lapack.EVRight, right)
	}
	scale(1/factor, wr)
	scale(1/factor, wi)
	return first
}

// A balancing has moved the eigenvalues that are plain to see out of the rows from low to high, and
// scaled those.
type balancing struct {
	low, high int
	exchanges []float64 // as gonum's Dgebal records them
	factors   []float64 // of the columns, or nil if all are 1
}

// schurForm takes any matrix that is triangular outside a block. It returns 0, or the row after
// the last whose eigenvalue did not converge.
func (w *workspace) schurForm(s *schur, low, high int) (first int) {
	n, before := s.h.Rows, w.mark()
	block := square(s.h, low, high+1)
	reduced := block
	if block.Rows < n {
		reduced = w.padded(block.Rows, block.Rows)
		copyMatrix(reduced, block)
	}
	q := w.hessenberg(reduced)
	if block.Rows < n {
		copyMatrix(block, reduced)
	}
	if !isEmpty(s.z) {
		w.reflect(q, blas.Right, plain, s.h.Block(0, low+1, low, high-low))
		w.reflect(q, blas.Left, transposed, s.h.Block(low+1, high+1, high-low, n-high-1))
		kernel.SetDiagonal(s.z, 1)
		w.form(q, blas.Right, square(s.z, low+1, high+1))
	}
	w.takeBack(before)
	for i := range n {
		s.re[i], s.im[i] = s.h.At(i, i), 0
	}
	if first = w.converge(s, low, high); first == low {
		return 0
	}
	return first
}

// eigenvectors sets the columns of v.
func (w *workspace) eigenvectors(s *schur, b *balancing, side lapack.EVSide, v matrix) {
	defer w.takeBack(w.mark())
	n, factors := v.Rows, b.factors
	if side == lapack.EVLeft {
		factors = w.floats(len(b.factors))
		for i, factor := range b.factors {
			factors[i] = 1 / factor
		}
	}
	if side == lapack.EVLeft || n > unblockedOrder || !kernel.SmallEigenvectors(s.h, s.z, s.re, s.im, factors, v, w.matrix(2*n, n)) {
		x, vectors := w.triangleVectors(s, side), w.copyOf(s.z)
		x.multiply(blas.Left, 1, transposed, vectors)
		kernel.Normalize(vectors, s.im, factors)
		kernel.Transpose(v, vectors)
	}
	if b.high-b.low+1 < n {
		stock{}.Dgebak(lapack.Permute, side, n, b.low, b.high, b.exchanges, n, v.Data, v.Stride)
	}
}

// triangleVectors returns the eigenvectors of a Schur form, as columns.
func (w *workspace) triangleVectors(s *schur, side lapack.EVSide) triangle {
	n := s.h.Rows
	x := upper(w.matrix(n, n))
	defer w.takeBack(w.mark())
	if side == lapack.EVRight {
		backSubstitute(s, x.matrix)
	} else {
		// Transposed and reversed, the form is upper again, and has the left vectors as its right ones.
		x.uplo = blas.Lower
		mirror := schur{h: w.matrix(n, n), re: w.floats(n), im: w.floats(n)}
		reversed := w.transposeOf(s.h)
		kernel.Reverse(mirror.h, reversed)
		for i := range n {
			mirror.re[i], mirror.im[i] = s.re[n-1-i], -s.im[n-1-i]
		}
		backSubstitute(&mirror, reversed)
		kernel.Reverse(x.matrix, reversed)
	}
	if !(largest(x.matrix) < kernel.MostGrowth) { // gonum scales each vector as it grows
		work := w.floats(3 * n)
		stock{}.Dtrevc3(side, lapack.EVAll, nil, n, s.h.Data, s.h.Stride, x.Data, x.Stride, x.Data, x.Stride, n, work, len(work))
	}
	return x
}

// backSubstitute finds all right eigenvectors at once, in bands of rows from the bottom up.
func backSubstitute(s *schur, x matrix) {
	const band, chunk = 32, 256
	n := x.Rows
	kernel.SetDiagonal(x, 0)
	for bottom := n; bottom > 0; {
		top := max(bottom-band, 0)
		if s.im[top] < 0 {
			top--
		}
		for from := bottom; from < n; from += chunk {
			to := min(from+chunk, n)
			multiply(-1, plain, s.h.Block(top, bottom, bottom-top, to-bottom), plain, x.Block(bottom, from, to-bottom, to-from), 0, x.Block(top, from, bottom-top, to-from))
		}
		kernel.BackSubstitute(s.h, x, top, bottom, s.re, s.im)
		bottom = top
	}
}
