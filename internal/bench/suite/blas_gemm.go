package suite

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/quern/quern/bench"
	quernblas "github.com/quern/quern/blas"
	"github.com/quern/quern/internal/bench/peers"
)

// A library is what gonum's blas32 and blas64 call. Going through it makes each
// timed call pay for the interface, as a user's does.
type library interface {
	blas.Float32
	blas.Float64
}

var ourBLAS, gonumBLAS library = quernblas.Implementation{}, gonum.Implementation{}

// A gemmForm is an element type, and whether each operand is stored transposed.
type gemmForm struct {
	wide           bool
	transA, transB bool
}

const gemmForms = 8

func nthGemmForm(i int) gemmForm { return gemmForm{i&4 != 0, i&2 != 0, i&1 != 0} }

// gemmCases has each shape in every form.
func gemmCases(group string, list ...Shape) func(seed uint64) []bench.Case {
	return func(seed uint64) (cases []bench.Case) {
		for _, s := range list {
			for i := range gemmForms {
				cases = append(cases, nthGemmForm(i).benchCase(group, s, seed))
			}
		}
		return cases
	}
}

// randomGemmCases has 100 random shapes, which take the forms in turn.
func randomGemmCases(seed uint64) (cases []bench.Case) {
	for i, s := range randomShapes(100, seed) {
		cases = append(cases, nthGemmForm(i%gemmForms).benchCase("blas-random", s, seed))
	}
	return cases
}

func (f gemmForm) benchCase(group string, s Shape, seed uint64) bench.Case {
	c := bench.Case{Group: group, Name: fmt.Sprintf("gemm-%c%c", transposition(f.transA), transposition(f.transB)), Size: s.String()}
	tA, tB, n, k := transposition(f.transA), transposition(f.transB), s.N, s.K
	lda, ldb := either(f.transA, s.M, k), either(f.transB, k, n)
	c.Type, c.Prepare = "float32", gemmProblem(f, s, seed, float32Product, func(l library, m int, a, b, c []float32) func() {
		return func() { l.Sgemm(tA, tB, m, n, k, 1, a, lda, b, ldb, 0, c, n) }
	})
	if f.wide {
		c.Type, c.Prepare = "float64", gemmProblem(f, s, seed, float64Product, func(l library, m int, a, b, c []float64) func() {
			return func() { l.Dgemm(tA, tB, m, n, k, 1, a, lda, b, ldb, 0, c, n) }
		})
	}
	return c
}

// gemmProblem takes a function that makes the call for the first m rows.
func gemmProblem[T float](f gemmForm, s Shape, seed uint64, t denseType[T], call func(l library, m int, a, b, c []T) func()) func() (*bench.Problem, error) {
	return func() (*bench.Problem, error) {
		random := bench.NewGenerator(seed)
		d := dense[T]{denseType: t, Shape: s, a: bench.Uniform[T](random, s.M*s.K, -1, 1), b: bench.Uniform[T](random, s.K*s.N, -1, 1), c: bench.Aligned[T](s.M * s.N)}
		for i := range d.c {
			d.c[i] = T(math.NaN())
		}
		d.want = expect(s, d.a, d.b)
		if f.transA {
			d.a = transposed(s.M, s.K, d.a)
		}
		if f.transB {
			d.b = transposed(s.K, s.N, d.b)
		}
		sizes := []int{s.M, s.N, s.K}
		defines := []string{"REAL=" + t.ir.String(), fmt.Sprint("TRANS_A=", either(f.transA, 1, 0)), fmt.Sprint("TRANS_B=", either(f.transB, 1, 0))}
		return &bench.Problem{
			Operands: []bench.Operand{bench.NewOperand(bench.Read, d.a), bench.NewOperand(bench.Read, d.b), bench.NewOperand(bench.Write, d.c)},
			Ops:      s.Ops(),
			Check:    func() error { return checkRows(d.want, d.c) },
			Contenders: []bench.Contender{
				d.onPart(vectorOps, func(m int) bench.Contender { return stockContender(call(gonumBLAS, m, d.a, d.b, d.c)) }),
				ourContender(call(ourBLAS, s.M, d.a, d.b, d.c)),
				peers.OpenBLAS.Driver("product/openblas.c", sizes, defines...),
				peers.OneDNN.Driver("product/onednn.c", sizes, defines...),
			},
		}, nil
	}
}

func ourContender(call func()) bench.Contender {
	return bench.Contender{Name: "quern", Role: bench.Subject, Start: bench.Func(call)}
}

func stockContender(call func()) bench.Contender {
	return bench.Contender{Name: "gonum", Role: bench.Baseline, Start: bench.Compiled(func() (func(), bench.Build, error) {
		return call, bench.Build{Version: bench.ModuleVersion("gonum.org/v1/gonum")}, nil
	})}
}

func transposed[T any](rows, columns int, a []T) []T {
	t := bench.Aligned[T](len(a))
	for i := range rows {
		for j := range columns {
			t[j*rows+i] = a[i*columns+j]
		}
	}
	return t
}

func transposition(transposed bool) blas.Transpose {
	return either(transposed, blas.Trans, blas.NoTrans)
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}
