package lapack_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/mat"
)

func TestLU(t *testing.T)       { onAllKinds(t, checkLU, squares, tall, veryWide) }
func TestQR(t *testing.T)       { onAllKinds(t, checkQR, squares, tall, veryTall) }
func TestCholesky(t *testing.T) { onAllKinds(t, checkCholesky, squares) }

// part returns the elements of a with first ≤ j−i ≤ last, in a matrix of that size.
func part(a *mat.Dense, m, n, first, last int) *mat.Dense {
	return build(m, n, func(i, j int) float64 {
		if j-i < first || j-i > last {
			return 0
		}
		return a.At(i, j)
	})
}

func checkLU(t *testing.T, a *mat.Dense) {
	m, n := a.Dims()
	k, lu := min(m, n), mat.DenseCopyOf(a)
	pivots := make([]int, k)
	ok := impl.Dgetrf(m, n, lu.RawMatrix().Data, n, pivots)
	l, u, regular := part(lu, m, k, -m, -1), part(lu, k, n, 0, n), true
	for i := range k {
		l.Set(i, i, 1)
		regular = regular && u.At(i, i) != 0
	}
	if ok != regular || mat.Max(l) > 1 || mat.Min(l) < -1 {
		t.Errorf("it reports %v for a regular U: %v, and L reaches from %v to %v", ok, regular, mat.Min(l), mat.Max(l))
	}
	back := product(l, u)
	stock.Dlaswp(n, back.RawMatrix().Data, n, 0, k-1, pivots, -1)
	near(t, "P·L·U", back, a, a.Norm(1))

	var inverse mat.Dense
	if m != n || inverse.Inverse(a) != nil {
		return
	}
	near(t, "A⁻¹·A", product(&inverse, a), identity(n), a.Norm(1)*inverse.Norm(1))
	for _, norm := range []float64{1, math.Inf(1)} {
		checkCondition(t, mat.Cond(a, norm), a.Norm(norm)*inverse.Norm(norm))
	}
	var f mat.LU
	f.Factorize(a)
	for _, count := range []int{1, 9} {
		var x, y mat.Dense
		if b := random(7, n, count); f.SolveTo(&x, false, b) == nil && f.SolveTo(&y, true, b) == nil {
			near(t, "A·X", product(a, &x), b, a.Norm(1)*x.Norm(1))
			near(t, "Aᵀ·X", product(a.T(), &y), b, a.Norm(math.Inf(1))*y.Norm(1))
		}
	}
}

// checkCondition allows for the matrices that mislead any estimate. gonum's suites check the usual ones.
func checkCondition(t *testing.T, estimate, exact float64) {
	t.Helper()
	if exact < 1e12 && !(exact/1000 <= estimate && estimate <= 1.01*exact) {
		t.Errorf("the condition number is estimated at %g, and is %g", estimate, exact)
	}
}

func checkQR(t *testing.T, a *mat.Dense) {
	_, n := a.Dims()
	var qr mat.QR
	var q, r mat.Dense
	qr.Factorize(a)
	qr.QTo(&q)
	qr.RTo(&r)
	orthonormal(t, "Q", &q)
	near(t, "Q·R", product(&q, &r), a, a.Norm(1))

	var lq mat.LQ
	var l mat.Dense
	lq.Factorize(a.T())
	lq.QTo(&q)
	lq.LTo(&l)
	orthonormal(t, "Q of LQ", &q)
	near(t, "L·Q", product(&l, &q).T(), a, a.Norm(1))

	if qr.Cond() > 1e6 {
		return
	}
	for _, count := range []int{1, 12} {
		// A solution in the range of A is the shortest, and a right-hand side in it leaves no residual.
		short := random(8, n, count)
		long := product(a, short)
		long.Scale(1/a.Norm(1), long)
		for _, c := range []struct {
			system mat.Matrix
			want   *mat.Dense
		}{{a, short}, {a.T(), long}} {
			var x mat.Dense
			b := product(c.system, c.want)
			if err := x.Solve(c.system, b); err != nil {
				t.Fatal(err)
			}
			near(t, "the solution", &x, c.want, qr.Cond()*c.want.Norm(1))
			near(t, "Dgels's solution", gels(blas.NoTrans, c.system, b), c.want, qr.Cond()*c.want.Norm(1))
			near(t, "Dgels's solution by the transpose", gels(blas.Trans, c.system.T(), b), c.want, qr.Cond()*c.want.Norm(1))
		}
	}
}

func gels(op blas.Transpose, a mat.Matrix, b *mat.Dense) mat.Matrix {
	m, n := a.Dims()
	equations, count := b.Dims()
	x, work := mat.NewDense(max(m, n), count, nil), make([]float64, 2*n+count)
	x.Copy(b)
	impl.Dgels(op, m, n, count, mat.DenseCopyOf(a).RawMatrix().Data, n, x.RawMatrix().Data, count, work, len(work))
	return x.Slice(0, m+n-equations, 0, count)
}

func checkCholesky(t *testing.T, general *mat.Dense) {
	n, _ := general.Dims()
	a := mat.DenseCopyOf(symmetric(general))
	shift := max(1.001*a.Norm(1), 1e-290)
	for i := range n {
		a.Set(i, i, a.At(i, i)+shift)
	}
	for uplo, band := range map[blas.Uplo][2]int{blas.Upper: {0, n}, blas.Lower: {-n, 0}} {
		f := part(a, n, n, band[0], band[1])
		data := f.RawMatrix().Data
		if !impl.Dpotrf(uplo, n, data, n) {
			t.Fatal("failed")
		}
		u := mat.Matrix(f)
		if uplo == blas.Lower {
			u = f.T()
		}
		near(t, "Uᵀ·U", product(u.T(), u), a, a.Norm(1))
		inverse, work := identity(n), make([]float64, 3*n)
		impl.Dpotrs(uplo, n, n, data, n, inverse.RawMatrix().Data, n)
		condition := a.Norm(1) * inverse.Norm(1)
		near(t, "A·A⁻¹", product(a, inverse), identity(n), condition)
		norm := impl.Dlansy(lapack.MaxColumnSum, uplo, n, a.RawMatrix().Data, n, work)
		checkCondition(t, 1/impl.Dpocon(uplo, n, data, n, norm, work, make([]int, n)), condition)
		impl.Dpotri(uplo, n, data, n)
		near(t, "the inverse", f, part(inverse, n, n, band[0], band[1]), condition*inverse.Norm(1))

		indefinite := mat.DenseCopyOf(a)
		indefinite.Set(n-1, n-1, -shift)
		if impl.Dpotrf(uplo, n, indefinite.RawMatrix().Data, n) {
			t.Error("an indefinite matrix was factored")
		}
	}
}
