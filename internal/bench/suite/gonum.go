package suite

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	stocklapack "gonum.org/v1/gonum/lapack/gonum"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/peers"
	quernlapack "github.com/quern/quern/lapack"
)

// A matJob is a call of gonum's package mat, on a matrix a of n columns and a column b.
type matJob struct {
	group, name string
	tall        int     // rows for each column
	symmetric   bool    // and positive definite
	opsPerCube  float64 // by the textbook's count
	// start returns the call, which reuses its receivers, and what writes to out a part of
	// its result that has one right value. That part needs no vectors.
	start func(a *mat.Dense, b *mat.Dense, vectors bool) (call func() bool, collect func(out []float64))
}

var matJobs = []matJob{
	{"gonum-solve", "LU", 1, false, 2. / 3, func(a, b *mat.Dense, _ bool) (func() bool, func([]float64)) {
		var f mat.LU
		var x mat.Dense
		return func() bool { f.Factorize(a); return f.SolveTo(&x, false, b) == nil }, func(out []float64) { copy(out, x.RawMatrix().Data) }
	}},
	{"gonum-solve", "Cholesky", 1, true, 1. / 3, func(a, _ *mat.Dense, _ bool) (func() bool, func([]float64)) {
		var f mat.Cholesky
		s := asSymmetric(a)
		return func() bool { return f.Factorize(s) }, func(out []float64) { diagonalMagnitudes(out, f.RawU()) }
	}},
	{"gonum-solve", "QR", 1, false, 4. / 3, func(a, _ *mat.Dense, _ bool) (func() bool, func([]float64)) {
		var f mat.QR
		return func() bool { f.Factorize(a); return true }, func(out []float64) {
			var r mat.Dense
			f.RTo(&r)
			diagonalMagnitudes(out, &r)
		}
	}},
	{"gonum-solve", "LeastSquares", 2, false, 10. / 3, func(a, b *mat.Dense, _ bool) (func() bool, func([]float64)) {
		var f mat.QR
		var x mat.Dense
		return func() bool { f.Factorize(a); return f.SolveTo(&x, false, b) == nil }, func(out []float64) { copy(out, x.RawMatrix().Data) }
	}},
	{"gonum-spectra", "EigenSym", 1, true, 9, func(a, _ *mat.Dense, vectors bool) (func() bool, func([]float64)) {
		var f mat.EigenSym
		s := asSymmetric(a)
		return func() bool { return f.Factorize(s, vectors) }, func(out []float64) { copy(out, f.RawValues()) }
	}},
	{"gonum-spectra", "SVD", 1, false, 21, func(a, _ *mat.Dense, vectors bool) (func() bool, func([]float64)) {
		var f mat.SVD
		return func() bool { return f.Factorize(a, either(vectors, mat.SVDThin, mat.SVDNone)) }, func(out []float64) { copy(out, f.Values(nil)) }
	}},
	{"gonum-eigen", "Eigen", 1, false, 26, func(a, _ *mat.Dense, vectors bool) (func() bool, func([]float64)) {
		var f mat.Eigen
		return func() bool { return f.Factorize(a, either(vectors, mat.EigenRight, mat.EigenNone)) }, func(out []float64) {
			for i, value := range f.Values(nil) {
				out[i] = real(value)
			}
		}
	}},
}

func asSymmetric(a *mat.Dense) *mat.SymDense {
	return mat.NewSymDense(a.RawMatrix().Rows, a.RawMatrix().Data)
}

func diagonalMagnitudes(out []float64, a mat.Matrix) {
	for i := range out {
		out[i] = math.Abs(a.At(i, i))
	}
}

const (
	// largestSmall is the last order whose cases count as small.
	largestSmall = 64
	// maxStockMatOps is the most work that gonum's own LAPACK is timed on.
	maxStockMatOps = 4e8
)

func gonumCases(seed uint64) (cases []bench.Case) {
	for _, n := range []int{3, 4, 8, 16, 32, 64, 200, 500, 1000, 2000} {
		for _, job := range matJobs {
			if job.name != "Eigen" || n <= 1000 {
				cases = append(cases, bench.Case{
					Group: either(n <= largestSmall, "gonum-small", job.group), Name: job.name, Type: "float64", Size: fmt.Sprintf("%dx%d", job.tall*n, n),
					Prepare: func() (*bench.Problem, error) { return job.problem(n, seed) },
				})
			}
		}
	}
	return append(cases, complexCases(seed)...)
}

func (job matJob) problem(n int, seed uint64) (*bench.Problem, error) {
	random, m := bench.NewGenerator(seed), job.tall*n
	a, b, out := bench.Uniform[float64](random, m*n, -1, 1), bench.Uniform[float64](random, m, -1, 1), bench.Aligned[float64](n)
	for i := 0; job.symmetric && i < n; i++ {
		for j := range i {
			a[i*n+j] = a[j*n+i]
		}
		a[i*n+i] += 2 * math.Sqrt(float64(n))
	}
	// on returns a contender that runs mat on a BLAS and a LAPACK.
	on := func(c bench.Contender, blas library, lapack lapack.Float64, vectors bool) bench.Contender {
		c.Start = func(operands []bench.Operand, threads int) (bench.Runner, bench.Build, error) {
			call, collect := job.start(mat.NewDense(m, n, a), mat.NewDense(m, 1, b), vectors)
			r, _, err := bench.Func(func() {
				if !call() {
					panic(errNoFactors)
				}
			})(operands, threads)
			return matRunner{r, blas, lapack, func() { collect(out) }}, bench.Build{Version: either(c.Role == bench.Baseline, bench.ModuleVersion("gonum.org/v1/gonum"), "")}, err
		}
		return c
	}
	want, err := job.expected(on(bench.Contender{}, ourBLAS, gonumLAPACK, false), out)
	if err != nil {
		return nil, err
	}
	peer := func(defines ...string) bench.Contender {
		return peers.OpenBLAS.Driver("product/openblas_lapack.c", []int{m, n}, append(defines, strings.ToUpper(job.name))...)
	}
	ops := job.opsPerCube * float64(n) * float64(n) * float64(n)
	contenders := []bench.Contender{on(ourContender(nil), ourBLAS, quernlapack.Implementation{}, true), peer()}
	if job.group == "gonum-solve" {
		// mat always estimates the condition number. The rival is spared that.
		estimating := peer("ESTIMATE")
		estimating.Name, estimating.Role = "OpenBLAS, estimating", bench.Reference
		contenders = append(contenders, estimating)
	}
	if ops <= maxStockMatOps {
		contenders = slices.Insert(contenders, 0, on(stockContender(nil), gonumBLAS, gonumLAPACK, true))
		contenders = append(contenders, on(bench.Contender{Name: "quern, BLAS only", Role: bench.Reference}, ourBLAS, gonumLAPACK, true))
	}
	return &bench.Problem{
		Operands:   []bench.Operand{bench.NewOperand(bench.Read, a), bench.NewOperand(bench.Read, b), bench.NewOperand(bench.Write, out)},
		Ops:        ops,
		Check:      func() error { return checkClose(job.inOrder(out), want, 1e-8) },
		Contenders: contenders,
	}, nil
}

var gonumLAPACK lapack.Float64 = stocklapack.Implementation{}

var errNoFactors = errors.New("the factorization failed")

// expected returns what a contender leaves in out, and clears that.
func (job matJob) expected(c bench.Contender, out []float64) ([]float64, error) {
	r, _, err := c.Start(nil, 1)
	if err == nil {
		_, err = r.Run(0, 1)
	}
	if err != nil {
		return nil, err
	}
	defer clear(out)
	err = r.Collect()
	return job.inOrder(out), err
}

// inOrder returns a copy of a result, sorted if its order is open.
func (job matJob) inOrder(out []float64) []float64 {
	if out = slices.Clone(out); job.name == "Eigen" {
		slices.Sort(out)
	}
	return out
}

// A matRunner has gonum use its libraries while it runs.
type matRunner struct {
	bench.Runner
	blas    library
	lapack  lapack.Float64
	collect func()
}

func (r matRunner) Run(warmups, calls int) (time.Duration, error) {
	defer blas64.Use(blas64.Implementation())
	defer lapack64.Use(gonumLAPACK)
	blas64.Use(r.blas)
	lapack64.Use(r.lapack)
	return r.Runner.Run(warmups, calls)
}

func (r matRunner) Collect() error {
	r.collect()
	return nil
}
