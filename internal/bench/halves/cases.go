package halves

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"

	"github.com/quern/quern"
	"github.com/quern/quern/bench"
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/bench/peers"
	"github.com/quern/quern/ir"
)

// With these sizes every case fits a first-level cache of 32 KiB.
const (
	chainLength   = 2048
	convertLength = 4096
	batchLength   = 128
)

// Cases returns the suite.
func Cases(seed uint64) []bench.Case {
	newCase := func(group, name, element string, size int, problem func(*bench.Generator) *bench.Problem) bench.Case {
		return bench.Case{Group: group, Name: name, Type: element, Size: strconv.Itoa(size), Prepare: func() (*bench.Problem, error) {
			return problem(bench.NewGenerator(seed)), nil
		}}
	}
	return []bench.Case{
		newCase("half-chain", "two-sum", "float16", chainLength, chainProblem),
		newCase("half-convert", "from-float32", "float16", convertLength, narrowProblem),
		newCase("half-convert", "to-float32", "float16", convertLength, widenProblem),
		newCase("small-matrices", "3x3", "float32", batchLength, batch{3, 3, 3, products3x3, Products3x3}.problem),
		newCase("small-matrices", "4x3", "float32", batchLength, batch{4, 3, 3, products4x3, Products4x3}.problem),
		newCase("small-matrices", "4x4", "float32", batchLength, batch{4, 4, 4, products4x4, Products4x4}.problem),
	}
}

// newProblem takes plain Go's results as the right ones, to the last bit.
func newProblem(ops int, plain, twin func(), operands ...bench.Operand) *bench.Problem {
	plain()
	var want [][]byte
	for _, o := range operands {
		want = append(want, slices.Clone(o.Memory))
	}
	return &bench.Problem{
		Operands:   operands,
		Ops:        float64(ops),
		Arithmetic: "float32",
		Check: func() error {
			for i, o := range operands {
				if !slices.Equal(o.Memory, want[i]) {
					return fmt.Errorf("operand %d differs from what plain Go gives", i+1)
				}
			}
			return nil
		},
		Contenders: []bench.Contender{
			{Name: "plain Go", Role: bench.Baseline, Serial: true, Start: bench.Func(plain)},
			{Name: "quern", Role: bench.Subject, Start: bench.Func(twin)},
		},
	}
}

func randomHalves(random *bench.Generator, n int) []half.Float16 {
	s := bench.Aligned[half.Float16](n)
	for i, x := range bench.Uniform[float32](random, n, -4, 4) {
		s[i] = half.Float16From(x)
	}
	return s
}

func chainProblem(random *bench.Generator) *bench.Problem {
	fresh := func() []half.Float16 { return randomHalves(random, chainLength) }
	x, y, z, sum, lost := fresh(), fresh(), fresh(), fresh(), fresh()
	p := newProblem(7*chainLength, func() { chain(x, y, z, sum, lost) }, func() { Chain(x, y, z, sum, lost) },
		bench.NewOperand(bench.Read, x), bench.NewOperand(bench.Read, y), bench.NewOperand(bench.Read, z),
		bench.NewOperand(bench.Write, sum), bench.NewOperand(bench.Write, lost))
	p.Contenders = append(p.Contenders, peers.ClangExactHalf.Loop("half/chain.c", fmt.Sprint("N=", chainLength)))
	return p
}

func narrowProblem(random *bench.Generator) *bench.Problem {
	src, dst := bench.Uniform[float32](random, convertLength, -4, 4), randomHalves(random, convertLength)
	p := newProblem(convertLength, func() {
		for i, x := range src {
			dst[i] = half.Float16From(x)
		}
	}, func() { half.Float16sFrom(dst, src) }, bench.NewOperand(bench.Read, src), bench.NewOperand(bench.Write, dst))
	return withX448(p, func() {
		for i, x := range src {
			dst[i] = half.Float16FromBits(float16.Fromfloat32(x).Bits())
		}
	})
}

func widenProblem(random *bench.Generator) *bench.Problem {
	src, dst := randomHalves(random, convertLength), bench.Aligned[float32](convertLength)
	p := newProblem(convertLength, func() {
		for i, x := range src {
			dst[i] = x.Float32()
		}
	}, func() { half.Float16sTo(dst, src) }, bench.NewOperand(bench.Read, src), bench.NewOperand(bench.Write, dst))
	return withX448(p, func() {
		for i, x := range src {
			dst[i] = float16.Frombits(x.Bits()).Float32()
		}
	})
}

func withX448(p *bench.Problem, call func()) *bench.Problem {
	p.Contenders = append(p.Contenders, bench.Contender{
		Name: "x448/float16", Role: bench.Peer, Serial: true,
		Start: bench.Compiled(func() (func(), bench.Build, error) {
			return call, bench.Build{Version: bench.ModuleVersion("github.com/x448/float16")}, nil
		}),
	})
	return p
}

// A batch multiplies m×k matrices by k×n ones.
type batch struct {
	m, n, k     int
	plain, twin func(a, b, c []float32)
}

func (s batch) problem(random *bench.Generator) *bench.Problem {
	// Small whole numbers make the sums exact, fused or not.
	matrices := func(size int) []float32 {
		all := bench.Uniform[float32](random, batchLength*size, 1, 100)
		for i, x := range all {
			all[i] = float32(math.Floor(float64(x)))
		}
		return all
	}
	a, b, c := matrices(s.m*s.k), matrices(s.k*s.n), matrices(s.m*s.n)
	p := newProblem(2*batchLength*s.m*s.n*s.k, func() { s.plain(a, b, c) }, func() { s.twin(a, b, c) },
		bench.NewOperand(bench.Read, a), bench.NewOperand(bench.Read, b), bench.NewOperand(bench.Write, c))
	p.Contenders = append(p.Contenders, bench.Contender{
		Name: "quern, matrix types", Role: bench.Subject,
		Start: bench.Compiled(func() (func(), bench.Build, error) {
			program, err := quern.Compile(s.module())
			if err != nil {
				return nil, bench.Build{}, err
			}
			f, err := quern.Func[func(count int, a, b, c []float32)](program, "products")
			return func() { f(batchLength, a, b, c) }, bench.Build{Compile: program.CompileTime()}, err
		}),
	})
	for _, compiler := range []peers.Compiler{peers.GCC, peers.Clang, peers.Polly} {
		p.Contenders = append(p.Contenders, compiler.Loop("half/products.c",
			fmt.Sprint("COUNT=", batchLength), fmt.Sprint("M=", s.m), fmt.Sprint("N=", s.n), fmt.Sprint("K=", s.k)))
	}
	return p
}

// module is products with the IR's matrix types.
func (s batch) module() *ir.Module {
	m := ir.NewModule()
	f := m.NewFunc("products", ir.Void, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	b := ir.NewBuilder(f.NewBlock("entry"))
	b.For(ir.Zero(ir.I64), f.Params[0], func(item *ir.Value) {
		load := func(matrices *ir.Value, rows, cols int) *ir.Value {
			t := ir.Matrix(ir.Float, rows, cols)
			return b.LoadMatrix(t, b.GEP(t, matrices, item), ir.RowMajor)
		}
		product := b.MatrixMul(load(f.Params[1], s.m, s.k), load(f.Params[2], s.k, s.n)).With(ir.Contract)
		b.StoreMatrix(product, b.GEP(product.Type, f.Params[3], item), ir.RowMajor)
	})
	b.Ret()
	return m
}
