package suite

import (
	"fmt"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/quern/quern/bench"
	quernblas "github.com/quern/quern/blas"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/internal/runtime/exec"
)

// complexGemm is Cgemm or Zgemm.
type complexGemm[C complex64 | complex128] func(tA, tB blas.Transpose, m, n, k int, alpha C, a []C, lda int, b []C, ldb int, beta C, c []C, ldc int)

// complexCases are square products. Their type is that of the numbers' parts.
func complexCases(seed uint64) (cases []bench.Case) {
	ours, stock := quernblas.Implementation{}, gonum.Implementation{}
	for _, n := range []int{8, 16, 32, 64, 200, 500, 1000, 2000} {
		for _, form := range []string{"NN", "CN", "NC"} {
			c := bench.Case{Group: "gonum-complex", Name: "complex-" + form, Size: Shape{n, n, n}.String()}
			c.Type, c.Prepare = "float32", complexProblem[float32](form, n, seed, "float", 1e-6, ours.Cgemm, stock.Cgemm)
			cases = append(cases, c)
			c.Type, c.Prepare = "float64", complexProblem[float64](form, n, seed, "double", 1e-15, ours.Zgemm, stock.Zgemm)
			cases = append(cases, c)
		}
	}
	return cases
}

func complexProblem[T float, C complex64 | complex128](form string, n int, seed uint64, cType string, roundoff float64, ours, stock complexGemm[C]) func() (*bench.Problem, error) {
	return func() (*bench.Problem, error) {
		random, tA, tB := bench.NewGenerator(seed), blas.Transpose(form[0]), blas.Transpose(form[1])
		aParts, bParts, cParts := bench.Uniform[T](random, 2*n*n, -1, 1), bench.Uniform[T](random, 2*n*n, -1, 1), bench.Aligned[T](2*n*n)
		a, b, c := exec.Reinterpret[C](aParts), exec.Reinterpret[C](bParts), exec.Reinterpret[C](cParts)
		with := func(gemm complexGemm[C]) func() { return func() { gemm(tA, tB, n, n, n, 1, a, n, b, n, 0, c, n) } }
		at := func(x []C, op blas.Transpose, i, j int) complex128 {
			if op == blas.ConjTrans {
				return cmplx.Conj(complex128(x[j*n+i]))
			}
			return complex128(x[i*n+j])
		}
		// One element of each row and of each column is checked.
		check := func() error {
			for i, j := 0, n/3; i < n; i, j = i+1, (j+1)%n {
				var want complex128
				for p := range n {
					want += at(a, tA, i, p) * at(b, tB, p, j)
				}
				if got := complex128(c[i*n+j]); !(cmplx.Abs(got-want) <= roundoff*float64(n)) {
					return fmt.Errorf("element (%d, %d) is %v, and plain Go gives %v", i, j, got, want)
				}
			}
			return nil
		}
		sizes, ops := []int{n, either(tA == blas.NoTrans, 0, 1), either(tB == blas.NoTrans, 0, 1)}, 4*Shape{n, n, n}.Ops()
		contenders := []bench.Contender{ourContender(with(ours)), peers.OpenBLAS.Driver("product/openblas_complex.c", sizes, "REAL="+cType)}
		if ops <= maxStockMatOps {
			contenders = slices.Insert(contenders, 0, stockContender(with(stock)))
		}
		return &bench.Problem{
			Operands: []bench.Operand{bench.NewOperand(bench.Read, aParts), bench.NewOperand(bench.Read, bParts), bench.NewOperand(bench.Write, cParts)},
			Ops:      ops, Check: check, Contenders: contenders,
		}, nil
	}
}
