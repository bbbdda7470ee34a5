package lapack

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/quern/quern/lapack/internal/kernel"
)

// Dsyev sets w to the eigenvalues of the symmetric matrix A, in rising order, and if jobz asks
// for them the columns of A to the eigenvectors. It reads one triangle. It fails, and sets w
// to NaN, if an element is not finite.
func (impl Implementation) Dsyev(jobz lapack.EVJob, uplo blas.Uplo, n int, a []float64, lda int, w, work []float64, lwork int) (ok bool) {
	valid := (jobz == lapack.EVNone || jobz == lapack.EVCompute) && isTriangle(uplo) && n > 1
	if valid && lda >= n && answered(work, lwork, 3*n-1) {
		return false // as gonum's does
	}
	if !valid || !holds(a, n, n, lda) || len(w) < n || !accepts(work, lwork, 3*n-1) {
		return impl.stock.Dsyev(jobz, uplo, n, a, lda, w, work, lwork)
	}
	space := borrow()
	defer space.release()
	return space.symmetricEigen(triangle{view(a, n, n, lda), uplo, blas.NonUnit}, w[:n], jobz == lapack.EVCompute)
}

// iteratedOrder is the largest that is left to the QR algorithm alone. It takes the steps that
// LAPACK's takes, so that vectors get the signs that users of gonum and NumPy know.
const iteratedOrder = 32

func (w *workspace) symmetricEigen(half triangle, values []float64, wantVectors bool) (ok bool) {
	n, most := half.Rows, Implementation{}.Dlansy(lapack.MaxAbs, half.uplo, half.Rows, half.Data, half.Stride, nil)
	if !isFinite(most) {
		fill(values, math.NaN())
		return false
	}
	// An upper triangle is reduced from its last row to its first.
	factor, reversed := rangeFactor(most), half.uplo == blas.Upper
	if n <= iteratedOrder {
		return kernel.SmallSymmetricEigen(half.matrix, factor, reversed, wantVectors, values, w.matrix(2*n+4, roundUp(n, lineFloats)), w.rotations(n))
	}
	a := w.padded(n, n)
	kernel.Symmetrize(a, factor, half.matrix, reversed)
	t := tridiagonal{d: w.floats(n), e: w.floats(n - 1)}
	q := w.tridiagonalize(a, t.d, t.e)
	if !wantVectors {
		ok = kernel.TridiagonalQR(t.d, t.e, matrix{}, w.rotations(n))
		copy(values, t.d)
		slices.Sort(values)
		scale(1/factor, values)
		return ok
	}
	t.z = w.identity(n)
	if !w.solveTridiagonal(t) {
		return false
	}
	order := w.sortedIndices(t.d)
	for i, at := range order {
		values[i] = t.d[at] / factor
	}
	vectors := half.matrix
	w.gatherColumns(vectors, t.z, order)
	w.reflect(q, blas.Left, plain, vectors.From(1, 0))
	if reversed {
		kernel.ReverseRows(vectors)
	}
	return true
}
