package suite

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas"

	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/peers"
)

// A routine is one call of the BLAS on operands a, b and c, of which it changes c.
// Its form has a letter for each option: the side (L, R), the triangle (L, U) and the
// transposition (N, T), or '-' for one that it lacks. For syrk, m×n is op(A).
type routine struct {
	name, form string
	m, n       int
}

func routineCases(seed uint64) (cases []bench.Case) {
	add := func(name, forms string, sizes ...int) {
		for _, n := range sizes {
			for form := range strings.FieldsSeq(forms) {
				r := routine{name, form, n, n}
				c := bench.Case{Group: "blas-" + name, Name: name + "-" + strings.ReplaceAll(form, "-", ""), Size: fmt.Sprintf("%dx%d", r.m, r.n)}
				c.Type, c.Prepare = "float32", routineProblem(r, seed, float32Product, float32Routines)
				cases = append(cases, c)
				c.Type, c.Prepare = "float64", routineProblem(r, seed, float64Product, float64Routines)
				cases = append(cases, c)
			}
		}
	}
	add("syrk", "-LN -LT -UN -UT", 64, 256, 1000, 2000)
	add("symm", "LL- LU- RL- RU-", 64, 256, 1000, 2000)
	add("trmm", "LLN LLT LUN LUT RLN RLT RUN RUT", 64, 256, 1000, 2000)
	add("trsm", "LLN LLT LUN LUT RLN RLT RUN RUT", 64, 256, 1000, 2000)
	add("gemv", "--N --T", 64, 256, 1000, 4000)
	return cases
}

func (r routine) flags() (right, upper, transposed bool) {
	return r.form[0] == 'R', r.form[1] == 'U', r.form[2] == 'T'
}

// routines are a library's methods for one type.
type routines[T float] struct {
	syrk       func(blas.Uplo, blas.Transpose, int, int, T, []T, int, T, []T, int)
	symm       func(blas.Side, blas.Uplo, int, int, T, []T, int, []T, int, T, []T, int)
	trmm, trsm func(blas.Side, blas.Uplo, blas.Transpose, blas.Diag, int, int, T, []T, int, []T, int)
	gemv       func(blas.Transpose, int, int, T, []T, int, []T, int, T, []T, int)
}

func float32Routines(l library) routines[float32] {
	return routines[float32]{l.Ssyrk, l.Ssymm, l.Strmm, l.Strsm, l.Sgemv}
}

func float64Routines(l library) routines[float64] {
	return routines[float64]{l.Dsyrk, l.Dsymm, l.Dtrmm, l.Dtrsm, l.Dgemv}
}

func (l routines[T]) call(r routine, a, b, c []T) func() {
	right, upper, transposed := r.flags()
	side, uplo, op := either(right, blas.Right, blas.Left), either(upper, blas.Upper, blas.Lower), transposition(transposed)
	m, n, order := r.m, r.n, either(right, r.n, r.m)
	return map[string]func(){
		"syrk": func() { l.syrk(uplo, op, m, n, 1, a, either(transposed, m, n), 0, c, m) },
		"symm": func() { l.symm(side, uplo, m, n, 1, a, order, b, n, 0, c, n) },
		"trmm": func() { l.trmm(side, uplo, op, blas.NonUnit, m, n, 1, a, order, c, n) },
		"trsm": func() { l.trsm(side, uplo, op, blas.NonUnit, m, n, 1, a, order, c, n) },
		"gemv": func() { l.gemv(op, m, n, 1, a, n, b, 1, 0, c, 1) },
	}[r.name]
}

// operands returns a, b and c, what the routine does with c, and its operations.
func operands[T float](r routine, random *bench.Generator) (a, b, c []T, access bench.Access, ops float64) {
	right, _, transposed := r.flags()
	m, n, order := r.m, r.n, either(right, r.n, r.m)
	uniform := func(n int) []T { return bench.Uniform[T](random, n, -1, 1) }
	area := float64(m) * float64(n)
	switch r.name {
	case "syrk":
		return uniform(m * n), uniform(1), uniform(m * m), bench.Write, area * float64(m+1)
	case "symm":
		return uniform(order * order), uniform(m * n), uniform(m * n), bench.Write, 2 * area * float64(order)
	case "gemv":
		return uniform(m * n), uniform(either(transposed, m, n)), uniform(either(transposed, n, m)), bench.Write, 2 * area
	}
	a = uniform(order * order)
	for i := range order {
		a[i*order+i] += T(2 + math.Sqrt(float64(order))) // so that a solve is well conditioned
	}
	return a, uniform(1), uniform(m * n), bench.Update, area * float64(order)
}

// maxStockOps is the most work that gonum's own routines are timed on.
const maxStockOps = 3e9

func routineProblem[T float](r routine, seed uint64, t denseType[T], of func(library) routines[T]) func() (*bench.Problem, error) {
	return func() (*bench.Problem, error) {
		a, b, c, access, ops := operands[T](r, bench.NewGenerator(seed))
		want := widen(c)
		float64Routines(gonumBLAS).call(r, widen(a), widen(b), want)()
		right, upper, transposed := r.flags()
		sizes := []int{r.m, r.n, either(right, 1, 0), either(upper, 1, 0), either(transposed, 1, 0)}
		contenders := []bench.Contender{
			ourContender(of(ourBLAS).call(r, a, b, c)),
			peers.OpenBLAS.Driver("product/openblas_routines.c", sizes, "REAL="+t.ir.String(), strings.ToUpper(r.name)),
		}
		if ops <= maxStockOps {
			contenders = slices.Insert(contenders, 0, stockContender(of(gonumBLAS).call(r, a, b, c)))
		}
		return &bench.Problem{
			Operands:   []bench.Operand{bench.NewOperand(bench.Read, a), bench.NewOperand(bench.Read, b), bench.NewOperand(access, c)},
			Ops:        ops,
			Check:      func() error { return checkClose(c, want, either(t.ir.Bits == 32, 1e-4, 1e-11)) },
			Contenders: contenders,
		}, nil
	}
}

// checkClose takes a tolerance as a share of the largest expected value.
func checkClose[T float](got []T, want []float64, tolerance float64) error {
	tolerance *= max(slices.Max(want), -slices.Min(want))
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= tolerance) {
			return fmt.Errorf("element %d is %v, and gonum's own BLAS gives %v", i, got[i], want[i])
		}
	}
	return nil
}
