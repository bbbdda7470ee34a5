package suite

import (
	"fmt"
	"math"
	"sync"
	"time"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/gonum"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
	"github.com/quern/quern/internal/bench/matfile"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/internal/bench/textbook"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

type float interface{ float32 | float64 }

// multiply computes c = a·b for row-major operands.
type multiply[T float] = func(m, n, k int, a, b, c []T)

// blasGemm is the BLAS routine gemm.
type blasGemm[T float] = func(tA, tB blas.Transpose, m, n, k int, alpha T, a []T, lda int, b []T, ldb int, beta T, c []T, ldc int)

// A denseType is an element type of dense float products.
type denseType[T float] struct {
	ir          *ir.Type // its name in LLVM's text is its name in C too
	gonum       blasGemm[T]
	compileTime func() time.Duration // of the twin
}

var (
	float32Product = newDenseType(ir.Float, gonum.Implementation{}.Sgemm)
	float64Product = newDenseType(ir.Double, gonum.Implementation{}.Dgemm)
)

func newDenseType[T float](t *ir.Type, gonum blasGemm[T]) denseType[T] {
	return denseType[T]{t, gonum, sync.OnceValue(func() time.Duration {
		const n = 24
		a, b, c := make([]T, n*n), make([]T, n*n), make([]T, n*n)
		return bench.FirstCall(func() { textbook.Twin(n, n, n, a, b, c) })
	})}
}

// The most operations that one call of a slow contender is given.
const (
	interpretedOps = 2e6
	scalarOps      = 2e8
	vectorOps      = 2e9
)

// dense is a product with its operands.
type dense[T float] struct {
	denseType[T]
	Shape
	a, b, c []T
	want    *expected
}

func (t denseType[T]) problem(p Product, o Options) (*bench.Problem, error) {
	d, err := t.operands(p, o)
	if err != nil {
		return nil, err
	}
	d.want = expect(p.Shape, d.a, d.b)
	return d.problem(append(d.inGo(p.EveryWay), d.inC()...)), nil
}

// operands returns the product without its expected result.
func (t denseType[T]) operands(p Product, o Options) (d dense[T], err error) {
	d = dense[T]{denseType: t, Shape: p.Shape, c: bench.Aligned[T](p.M * p.N)}
	random := bench.NewGenerator(o.Seed)
	if d.a, err = operand[T](p.A, p.M*p.K, random); err != nil {
		return d, err
	}
	d.b, err = operand[T](p.B, p.K*p.N, random)
	for i := range d.c {
		d.c[i] = T(math.NaN()) // fails the check wherever nothing is written
	}
	return d, err
}

func (d dense[T]) problem(contenders []bench.Contender) *bench.Problem {
	return &bench.Problem{
		Operands:   []bench.Operand{bench.NewOperand(bench.Read, d.a), bench.NewOperand(bench.Read, d.b), bench.NewOperand(bench.Write, d.c)},
		Ops:        d.Ops(),
		Check:      func() error { return checkRows(d.want, d.c) },
		Contenders: contenders,
	}
}

func operand[T float](file *matfile.Matrix, n int, random *bench.Generator) ([]T, error) {
	if file == nil {
		return bench.Uniform[T](random, n, -1, 1), nil
	}
	s := bench.Aligned[T](n)
	for i, v := range file.Values {
		if s[i] = T(v); s[i]-s[i] != 0 {
			return nil, fmt.Errorf("%s: %v at row %d, column %d is not a finite %T, so no result could be checked", file.Name, v, i/file.Cols+1, i%file.Cols+1, s[i])
		}
	}
	return s, nil
}

func (d dense[T]) plainGo() bench.Contender {
	n, k, a, b, c := d.N, d.K, d.a, d.b, d.c
	return d.onPart(scalarOps, func(m int) bench.Contender {
		return bench.Contender{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(func() { textbook.Plain(m, n, k, a, b, c) })}
	})
}

func (d dense[T]) inGo(everyWay bool) []bench.Contender {
	n, k, a, b, c := d.N, d.K, d.a, d.b, d.c
	contenders := []bench.Contender{
		d.plainGo(),
		d.onPart(vectorOps, func(m int) bench.Contender {
			return bench.Contender{Name: "gonum", Role: bench.Reference, Start: bench.Compiled(func() (func(), bench.Build, error) {
				call := func() { d.gonum(blas.NoTrans, blas.NoTrans, m, n, k, 1, a, k, b, n, 0, c, n) }
				return call, bench.Build{Version: bench.ModuleVersion("gonum.org/v1/gonum")}, nil
			})}
		}),
	}
	twinOps, builtOps := math.Inf(1), math.Inf(1)
	if target.Host().ISA == target.Off {
		twinOps, builtOps = scalarOps, interpretedOps
	}
	twin := d.onPart(twinOps, func(m int) bench.Contender {
		return bench.Contender{Name: "quern", Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
			return func() { textbook.Twin(m, n, k, a, b, c) }, bench.Build{Compile: d.compileTime()}, nil
		})}
	})
	if !everyWay {
		return append(contenders, twin)
	}
	module, text := textbook.Module(d.ir), textbook.Text(d.ir)
	unoptimized := d.compiled("quern, loop optimizer off", min(scalarOps, builtOps), func() (*quern.Program, error) {
		return quern.Compile(module, quern.NoLoopOptimizer())
	})
	unoptimized.Role, unoptimized.Serial = bench.Reference, true
	return append(contenders, unoptimized, twin,
		d.compiled("quern, builder", builtOps, func() (*quern.Program, error) { return quern.Compile(module) }),
		d.compiled("quern, LLVM text", builtOps, func() (*quern.Program, error) { return quern.CompileLL(text) }),
	)
}

// compiled is the contender that runs a program's product. Its compile time
// runs until there is a function to call.
func (d dense[T]) compiled(name string, ops float64, compile func() (*quern.Program, error)) bench.Contender {
	return d.onPart(ops, func(m int) bench.Contender {
		return bench.Contender{Name: name, Role: bench.Subject, Start: bench.Compiled(func() (func(), bench.Build, error) {
			start := time.Now()
			program, err := compile()
			if err != nil {
				return nil, bench.Build{}, err
			}
			f, err := quern.Func[multiply[T]](program, textbook.Name)
			return func() { f(m, d.N, d.K, d.a, d.b, d.c) }, bench.Build{Compile: time.Since(start)}, err
		})}
	})
}

func (d dense[T]) inC() []bench.Contender {
	element, sizes := "REAL="+d.ir.String(), d.sizes()
	loop := func(compiler peers.Compiler) func(int) bench.Contender {
		return func(m int) bench.Contender {
			return compiler.Loop("product/textbook.c", element, fmt.Sprint("M=", m), fmt.Sprint("N=", d.N), fmt.Sprint("K=", d.K))
		}
	}
	return []bench.Contender{
		peers.OpenBLAS.Driver("product/openblas.c", sizes, element),
		peers.OneDNN.Driver("product/onednn.c", sizes, element),
		peers.LibXSMM.Driver("product/libxsmm.c", sizes, element),
		d.onPart(scalarOps, loop(peers.GCC)),
		d.onPart(scalarOps, loop(peers.Clang)),
		d.onPart(2*vectorOps, loop(peers.Polly)), // enough rows to pay for its packing
	}
}

// onPart gives a slow contender only as many rows of the output as take about
// so many operations.
func (d dense[T]) onPart(ops float64, contender func(m int) bench.Contender) bench.Contender {
	m := d.rowsFor(ops)
	c := contender(m)
	c.Part = float64(m) / float64(d.M)
	c.Check = func() error { return checkRows(d.want, d.c[:m*d.N]) }
	return c
}
