package suite

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern/bench"
)

// matCalls are calls of gonum's package mat on a positive definite matrix a and a
// general one b. Each leaves in out something that has one right value.
var matCalls = []struct {
	group, name string
	n           int
	opsPerCube  float64 // by the textbook's count
	run         func(a *mat.SymDense, b, out *mat.Dense) error
}{
	{"gonum", "Solve", 1000, 8. / 3, func(a *mat.SymDense, b, out *mat.Dense) error { return out.Solve(general(a), b) }},
	{"gonum", "Inverse", 1000, 2, func(a *mat.SymDense, _, out *mat.Dense) error { return out.Inverse(general(a)) }},
	{"gonum", "Cholesky", 1000, 1. / 3, func(a *mat.SymDense, _, out *mat.Dense) error {
		var f mat.Cholesky
		if !f.Factorize(a) {
			return errNoFactors
		}
		out.Copy(f.RawU())
		return nil
	}},
	{"gonum", "QR", 1000, 4. / 3, func(_ *mat.SymDense, b, out *mat.Dense) error {
		var f mat.QR
		f.Factorize(b)
		f.RTo(out)
		return nil
	}},
	{"gonum-spectra", "SVD", 400, 21, func(_ *mat.SymDense, b, out *mat.Dense) error {
		var f mat.SVD
		if !f.Factorize(b, mat.SVDThin) {
			return errNoFactors
		}
		f.Values(out.RawRowView(0))
		return nil
	}},
	{"gonum-spectra", "EigenSym", 400, 9, func(a *mat.SymDense, _, out *mat.Dense) error {
		var f mat.EigenSym
		if !f.Factorize(a, true) {
			return errNoFactors
		}
		f.Values(out.RawRowView(0))
		return nil
	}},
}

var errNoFactors = errors.New("the factorization failed")

// general hides from mat that a is symmetric.
func general(a *mat.SymDense) *mat.Dense {
	return mat.NewDense(a.SymmetricDim(), a.SymmetricDim(), a.RawSymmetric().Data)
}

func gonumCases(seed uint64) (cases []bench.Case) {
	for _, c := range matCalls {
		n := c.n
		prepare := func() (*bench.Problem, error) {
			random := bench.NewGenerator(seed)
			a, b, out := bench.Uniform[float64](random, n*n, -1, 1), bench.Uniform[float64](random, n*n, -1, 1), bench.Aligned[float64](n*n)
			for i := range n {
				for j := range i {
					a[i*n+j] = a[j*n+i]
				}
				a[i*n+i] += 2 * math.Sqrt(float64(n))
			}
			with := func(l library, out []float64) func() {
				return func() {
					defer blas64.Use(blas64.Implementation())
					blas64.Use(l)
					if err := c.run(mat.NewSymDense(n, a), mat.NewDense(n, n, b), mat.NewDense(n, n, out)); err != nil {
						panic(err)
					}
				}
			}
			want := make([]float64, n*n)
			with(gonumBLAS, want)()
			return &bench.Problem{
				Operands:   []bench.Operand{bench.NewOperand(bench.Read, a), bench.NewOperand(bench.Read, b), bench.NewOperand(bench.Write, out)},
				Ops:        c.opsPerCube * float64(n*n*n),
				Check:      func() error { return checkClose(out, want, 1e-10) },
				Contenders: []bench.Contender{stockContender(with(gonumBLAS, out)), ourContender(with(ourBLAS, out))},
			}, nil
		}
		cases = append(cases, bench.Case{Group: c.group, Name: c.name, Type: "float64", Size: fmt.Sprintf("%dx%d", n, n), Prepare: prepare})
	}
	return cases
}
