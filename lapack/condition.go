package lapack

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"

	"github.com/quern/quern/lapack/internal/kernel"
)

// The solves here are not scaled. Where they overflow, gonum's slower ones take over.

// Dgecon estimates the reciprocal of a matrix's condition number, from its norm anorm and
// the factors that [Implementation.Dgetrf] left in A.
func (impl Implementation) Dgecon(norm lapack.MatrixNorm, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if isSumNorm(norm) && holds(a, n, n, lda) && len(work) >= 4*n && len(iwork) >= n {
		lu := factored{n, a, kernel.Factor{Down: lda, Along: 1, Unit: true}, kernel.Factor{Down: lda, Along: 1}}
		if r, ok := lu.reciprocalCondition(norm, anorm, work); ok {
			return r
		}
	}
	return impl.stock.Dgecon(norm, n, a, lda, anorm, work, iwork)
}

// Dpocon is [Implementation.Dgecon] for the factor from [Implementation.Dpotrf].
func (impl Implementation) Dpocon(uplo blas.Uplo, n int, a []float64, lda int, anorm float64, work []float64, iwork []int) float64 {
	if isTriangle(uplo) && holds(a, n, n, lda) && len(work) >= 3*n && len(iwork) >= n {
		f := factored{n, a, kernel.Factor{Down: lda, Along: 1}, kernel.Factor{Down: 1, Along: lda}}
		if uplo == blas.Upper {
			f.lower, f.upper = f.upper, f.lower
		}
		if r, ok := f.reciprocalCondition(lapack.MaxColumnSum, anorm, work); ok {
			return r
		}
	}
	return impl.stock.Dpocon(uplo, n, a, lda, anorm, work, iwork)
}

// Dtrcon estimates the reciprocal of the condition number of the triangular matrix A.
func (impl Implementation) Dtrcon(norm lapack.MatrixNorm, uplo blas.Uplo, diag blas.Diag, n int, a []float64, lda int, work []float64, iwork []int) float64 {
	if isSumNorm(norm) && isTriangle(uplo) && isDiagonal(diag) && holds(a, n, n, lda) && len(work) >= 3*n && len(iwork) >= n {
		f := factored{n: n, data: a, upper: kernel.Factor{Down: lda, Along: 1, Unit: diag == blas.Unit}}
		if uplo == blas.Lower {
			f.lower, f.upper = f.upper, f.lower
		}
		if r, ok := f.reciprocalCondition(norm, impl.Dlantr(norm, uplo, diag, n, n, a, lda, work), work); ok {
			return r
		}
	}
	return impl.stock.Dtrcon(norm, uplo, diag, n, a, lda, work, iwork)
}

// factored is a matrix of order n, as the product of two triangles among the same elements.
type factored struct {
	n            int
	data         []float64
	lower, upper kernel.Factor
}

func (f *factored) transpose() {
	f.lower, f.upper = kernel.Factor{Down: f.upper.Along, Along: f.upper.Down, Unit: f.upper.Unit}, kernel.Factor{Down: f.lower.Along, Along: f.lower.Down, Unit: f.lower.Unit}
}

// solve multiplies x by the inverse. The order must be more than 1, which tells the strides apart.
func (f *factored) solve(x []float64) {
	for _, t := range [...]struct {
		kernel.Factor
		isUpper bool
	}{{f.lower, false}, {f.upper, true}} {
		uplo, diag := blas.Lower, blas.NonUnit
		if t.isUpper == (t.Along == 1) {
			uplo = blas.Upper
		}
		if t.Unit {
			diag = blas.Unit
		}
		if t.Down != 0 {
			ours.Dtrsv(uplo, transposedIf(t.Along != 1), diag, f.n, f.data, max(t.Down, t.Along), x, 1)
		}
	}
}

// exactOrder is the largest at which the whole inverse takes less time than an estimate of its norm.
const exactOrder = 48

// reciprocalCondition takes the norm of the matrix, and fails near the ends of the range.
func (f *factored) reciprocalCondition(norm lapack.MatrixNorm, ofMatrix float64, work []float64) (_ float64, ok bool) {
	if !(ofMatrix > 0 && ofMatrix < 0x1p900) {
		return 0, false
	}
	if norm == lapack.MaxRowSum {
		f.transpose()
	}
	var ofInverse float64
	if f.n <= exactOrder {
		w, width := borrow(), min(roundUp(f.n, lineFloats), 4*lineFloats)
		ofInverse = kernel.InverseNorm(f.n, f.data, f.lower, f.upper, width, w.floats((f.n+1)*width))
		w.release()
	} else {
		ofInverse = f.estimateNorm(work[:f.n], work[f.n:2*f.n])
	}
	return 1 / ofInverse / ofMatrix, ofInverse > 0 && ofInverse < 0x1p960
}

// estimateNorm returns a lower bound, mostly a tight one, for the 1-norm of the inverse.
// It is Hager's ascent from column to column, with Higham's safeguards.
func (f *factored) estimateNorm(x, signs []float64) float64 {
	n := len(x)
	transposed := *f
	transposed.transpose()
	stretch := func() float64 {
		f.solve(x)
		return ours.Dasum(n, x, 1)
	}
	fill(x, 1/float64(n))
	clear(signs)
	estimate, chosen := stretch(), -1
	for range 4 {
		if kernel.TakeSigns(x, signs) == 0 {
			break
		}
		transposed.solve(x)
		steepest := ours.Idamax(n, x, 1)
		if !isFinite(x[steepest]) {
			return math.NaN()
		}
		if chosen >= 0 && x[chosen] == math.Abs(x[steepest]) {
			break
		}
		chosen = steepest
		clear(x)
		x[chosen] = 1
		before := estimate
		if estimate = max(before, stretch()); !(estimate > before) {
			break
		}
	}
	// A ramp of alternating signs catches the matrices that mislead the ascent.
	slope := 1 / float64(n-1)
	for i := range x {
		x[i] = (1 + float64(i)*slope) * float64(1-2*(i&1))
	}
	return max(estimate, stretch()/(1.5*float64(n)))
}
