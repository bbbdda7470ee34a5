package lapack_test

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"
	"testing"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/mat"
)

func TestSymmetricEigen(t *testing.T) { onAllKinds(t, checkSymmetricEigen, squares) }
func TestSVD(t *testing.T)            { onAllKinds(t, checkSVD, squares, tall, wide, veryTall, veryWide) }
func TestEigen(t *testing.T)          { onAllKinds(t, checkEigen, squares) }

func checkSymmetricEigen(t *testing.T, general *mat.Dense) {
	a := symmetric(general)
	n, size := a.SymmetricDim(), a.Norm(1)
	for _, uplo := range []blas.Uplo{blas.Upper, blas.Lower} {
		half := func() *mat.Dense {
			return build(n, n, func(i, j int) float64 {
				if i != j && i < j != (uplo == blas.Upper) {
					return math.NaN()
				}
				return a.At(i, j)
			})
		}
		v, values, alone, work := half(), make([]float64, n), make([]float64, n), make([]float64, 3*n)
		if !impl.Dsyev(lapack.EVCompute, uplo, n, v.RawMatrix().Data, n, values, work, len(work)) ||
			!impl.Dsyev(lapack.EVNone, uplo, n, half().RawMatrix().Data, n, alone, work, len(work)) || !slices.IsSorted(values) {
			t.Fatalf("failed, with values %v", values)
		}
		orthonormal(t, "V", v)
		near(t, "V·Λ·Vᵀ", product(scaled(mat.DenseCopyOf(v), func(_, j int) float64 { return values[j] }), v.T()), a, size)
		near(t, "the values alone", mat.NewDense(1, n, alone), mat.NewDense(1, n, values), size)
	}
}

func checkSVD(t *testing.T, a *mat.Dense) {
	m, n := a.Dims()
	k, size := min(m, n), max(a.Norm(1), a.Norm(math.Inf(1)))
	factor := func(kind mat.SVDKind) (values []float64, u, v *mat.Dense) {
		var f mat.SVD
		if !f.Factorize(a, kind) {
			t.Fatal("failed")
		}
		if u = new(mat.Dense); kind&(mat.SVDThinU|mat.SVDFullU) != 0 {
			f.UTo(u)
			orthonormal(t, "U", u)
		}
		if v = new(mat.Dense); kind&(mat.SVDThinV|mat.SVDFullV) != 0 {
			f.VTo(v)
			orthonormal(t, "V", v)
		}
		return f.Values(nil), u, v
	}
	values, u, v := factor(mat.SVDThin)
	if values[k-1] < 0 || !slices.IsSortedFunc(values, func(x, y float64) int { return cmp.Compare(y, x) }) {
		t.Errorf("the values are %v", values)
	}
	near(t, "U·Σ·Vᵀ", product(scaled(mat.DenseCopyOf(u), func(_, j int) float64 { return values[j] }), v.T()), a, size)
	alone, _, _ := factor(mat.SVDNone)
	near(t, "the values alone", mat.NewDense(1, k, alone), mat.NewDense(1, k, values), 3*size) // the qd algorithm stops at 100 roundings
	if m != n && k < 1000 {
		_, fullU, _ := factor(mat.SVDFullU)
		_, _, fullV := factor(mat.SVDFullV)
		near(t, "the full U", fullU.Slice(0, m, 0, k), u, 1)
		near(t, "the full V", fullV.Slice(0, n, 0, k), v, 1)
	}
}

func checkEigen(t *testing.T, a *mat.Dense) {
	n, _ := a.Dims()
	var f, alone mat.Eigen
	if !f.Factorize(a, mat.EigenBoth) || !alone.Factorize(a, mat.EigenNone) {
		t.Fatal("failed")
	}
	values, size := f.Values(nil), max(a.Norm(1), a.Norm(math.Inf(1)))
	for _, found := range [][]complex128{values, alone.Values(nil)} {
		var sum complex128
		for _, value := range found {
			sum += value
		}
		if !(cmplx.Abs(sum-complex(a.Trace(), 0)) <= 20*eps*float64(n)*size) {
			t.Errorf("the values add up to %v, and the trace is %v", sum, a.Trace())
		}
	}
	var left, right mat.CDense
	f.LeftVectorsTo(&left)
	f.VectorsTo(&right)
	checkVectors(t, "right", a, &right, size, func(j int) complex128 { return values[j] })
	checkVectors(t, "left", a.T(), &left, size, func(j int) complex128 { return cmplx.Conj(values[j]) })
}

func checkVectors(t *testing.T, side string, a mat.Matrix, v *mat.CDense, size float64, value func(j int) complex128) {
	n, _ := a.Dims()
	parts := func(at func(i, j int) complex128) *mat.Dense {
		return build(n, 2*n, func(i, j int) float64 { z := at(i, j/2); return [2]float64{real(z), imag(z)}[j%2] })
	}
	vectors := parts(v.At)
	near(t, "A·V on the "+side, product(a, vectors), parts(func(i, j int) complex128 { return v.At(i, j) * value(j) }), size)
	for j := range n {
		if length := mat.Norm(vectors.Slice(0, n, 2*j, 2*j+2), 2); !(math.Abs(length-1) < float64(n+10)*eps) {
			t.Fatalf("%s vector %d has length %v", side, j, length)
		}
	}
}

// The singular values of a bidiagonal matrix multiply to its determinant, however small some are.
func TestSmallSingularValuesKeepTheirDigits(t *testing.T) {
	for _, n := range []int{12, 70} {
		element := func(i int) float64 { return fall(100, i, n) }
		var f mat.SVD
		f.Factorize(banded(n, n, element, element, constant(0)), mat.SVDThin)
		ratio := 1.0
		for i, value := range f.Values(nil) {
			ratio *= value / element(i)
		}
		if !(math.Abs(ratio-1) < 1e-12) {
			t.Errorf("order %d: the values multiply to %v times the determinant", n, ratio)
		}
	}
}

func TestBlocksKeepTheirOwnScales(t *testing.T) {
	const n, small = 40, 1e-200
	link := func(i int) float64 { return [2]float64{-1, -small}[i/n] * float64(min(1, (i+1)%n)) }
	a := banded(2*n, 2*n, func(i int) float64 { return [2]float64{2, 2 * small}[i/n] }, link, link)
	var f mat.EigenSym
	f.Factorize(symmetric(a), true)
	for i, got := range f.Values(nil)[:n] {
		if want := small * (2 - 2*math.Cos(float64(i+1)*math.Pi/(n+1))); !(math.Abs(got/want-1) < 1e-12) {
			t.Errorf("value %d is %v, want %v", i, got, want)
		}
	}
}

// Programs print vectors, and would notice other signs.
func TestSmallVectorsHaveGonumsSigns(t *testing.T) {
	work := make([]float64, 1000)
	for name, vectors := range map[string]func(on lapack.Float64, m, n int, a []float64) []float64{
		"Dsyev": func(on lapack.Float64, m, n int, a []float64) []float64 {
			on.Dsyev(lapack.EVCompute, blas.Upper, min(m, n), a, n, make([]float64, n), work, len(work))
			return a
		},
		"Dgesvd": func(on lapack.Float64, m, n int, a []float64) []float64 {
			u, vt := make([]float64, m*m), make([]float64, n*n)
			on.Dgesvd(lapack.SVDAll, lapack.SVDAll, m, n, a, n, make([]float64, n), u, m, vt, n, work, len(work))
			return append(u, vt...)
		},
		"Dgeev": func(on lapack.Float64, m, n int, a []float64) []float64 {
			k := min(m, n, 6)
			re, im, vl, vr := make([]float64, k), make([]float64, k), make([]float64, k*k), make([]float64, k*k)
			on.Dgeev(lapack.LeftEVCompute, lapack.RightEVCompute, k, a, n, re, im, vl, k, vr, k, work, len(work))
			return slices.Concat(re, im, vl, vr)
		},
	} {
		const most = 14
		differ := 0
		for m := 1; m <= most; m++ {
			for n := 1; n <= most; n++ {
				if !floats.EqualApprox(vectors(impl, m, n, random(m, m, n).RawMatrix().Data), vectors(stock, m, n, random(m, m, n).RawMatrix().Data), 1e-9) {
					differ++
				}
			}
		}
		if differ > most*most/7 { // rounding may decide whether there is one more sweep
			t.Errorf("%s differs from gonum's on %d of %d matrices", name, differ, most*most)
		}
	}
}
