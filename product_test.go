package quern_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/ir"
)

//go:generate go run ./tool/quern gen

type float interface{ float32 | float64 }

type product[T float] = func(m, n, k int, a, b, c []T)

// productModule builds the textbook matrix product, with flags on its arithmetic.
func productModule[T float](flags ir.Flags) *ir.Module {
	t := ir.Double
	if _, narrow := any(T(0)).(float32); narrow {
		t = ir.Float
	}
	module := ir.NewModule()
	f := module.NewFunc("product", ir.Void, ir.I64, ir.I64, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	m, n, k, x, y, z := f.Params[0], f.Params[1], f.Params[2], f.Params[3], f.Params[4], f.Params[5]
	b, zero := ir.NewBuilder(f.NewBlock("entry")), ir.Zero(ir.I64)
	at := func(matrix, row, cols, col *ir.Value) *ir.Value {
		return b.GEP(t, matrix, b.Add(b.Mul(row, cols), col))
	}
	b.For(zero, m, func(i *ir.Value) {
		b.For(zero, n, func(j *ir.Value) {
			sum := b.Loop(zero, k, ir.ConstInt(ir.I64, 1), []*ir.Value{ir.Zero(t)}, func(p *ir.Value, sum []*ir.Value) []*ir.Value {
				term := b.FMul(b.Load(t, at(x, i, k, p)), b.Load(t, at(y, p, n, j))).With(flags)
				return []*ir.Value{b.FAdd(sum[0], term).With(flags)}
			})
			b.Store(sum[0], at(z, i, n, j))
		})
	})
	b.Ret()
	return module
}

//quern:kernel twinProduct nofuse
//quern:kernel serialProduct nofuse serial
func goProduct[T float](m, n, k int, a, b, c []T) {
	for i := range m {
		for j := range n {
			var sum T
			for p := range k {
				sum += T(a[i*k+p] * b[p*n+j])
			}
			c[i*n+j] = sum
		}
	}
}

func mustCompile[F any](t testing.TB, m *ir.Module, options ...quern.Option) (F, *quern.Program) {
	t.Helper()
	p, err := quern.Compile(m, options...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := quern.Func[F](p, m.Funcs[0].Name)
	if err != nil {
		t.Fatal(err)
	}
	return f, p
}

func needMachineCode(t testing.TB) {
	t.Helper()
	if isa, why := quern.Backend(); isa == "off" {
		t.Skip(why)
	}
}

// eachISA runs a test on each instruction set that this machine has.
func eachISA(t *testing.T, test func(t *testing.T, isa quern.Option)) {
	needMachineCode(t)
	best, _ := quern.Backend()
	t.Run(best, func(t *testing.T) { test(t, quern.MaxISA(best)) })
	if best == "avx512" {
		t.Run("avx2", func(t *testing.T) { test(t, quern.MaxISA("avx2")) })
	}
}

func setProcs(t testing.TB, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func fill[T float](random *rand.Rand, s []T) []T {
	for i := range s {
		s[i] = T(random.NormFloat64())
	}
	return s
}

// checkShape runs f on operands that end or start at an unreadable page, and
// compares up to maxRows of its rows with the oracle's.
func checkShape[T float](t *testing.T, random *rand.Rand, f, oracle product[T], m, n, k, maxRows int) {
	t.Helper()
	edge := exec.Edge(random.IntN(4) > 0)
	var operands [3][]T
	for i, size := range []int{m * k, k * n, m * n} {
		s, free, err := exec.Guarded[T](size, edge)
		if err != nil {
			t.Fatal(err)
		}
		defer free()
		operands[i] = fill(random, s)
	}
	a, b, c := operands[0], operands[1], operands[2]
	f(m, n, k, a, b, c)
	rows, want := random.Perm(m), make([]T, n)
	if m > maxRows {
		rows = append(rows[:maxRows-1], m-1)
	}
	for _, i := range rows {
		oracle(1, n, k, a[i*k:], b, want)
		if !slices.Equal(c[i*n:][:n], want) {
			t.Fatalf("%d×%d×%d: row %d is\n%v, want\n%v", m, n, k, i, c[i*n:][:n], want)
		}
	}
}

func testShapes[T float](t *testing.T, isa quern.Option) {
	random := rand.New(rand.NewPCG(2, 7))
	fused, p := mustCompile[product[T]](t, productModule[T](ir.Contract), isa)
	interpreted, _ := mustCompile[product[T]](t, productModule[T](ir.Contract), quern.MaxISA("off"))
	parsed, err := quern.CompileLL(productModule[T](0).String(), isa)
	if err != nil {
		t.Fatal(err)
	}
	unfused := mustFunc[product[T]](t, parsed, "product")

	const sizes = 41
	step := effort(9973, 997, 1)
	for i := 0; i < sizes*sizes*sizes; i += step {
		m, n, k := i%sizes, i/sizes%sizes, i/sizes/sizes
		checkShape(t, random, fused, interpreted, m, n, k, m)
		checkShape(t, random, unfused, goProduct, m, n, k, m)
	}
	for _, threads := range []int{1, 2, 5} {
		setProcs(t, threads)
		for range effort(1, 2, 50) {
			size := func() int { return 1 + random.IntN(effort(100, 600, 1200)) }
			m, n, k := size(), size(), size()
			checkShape(t, random, fused, interpreted, m, n, k, 3)
			checkShape(t, random, unfused, goProduct, m, n, k, m)
			checkShape(t, random, twinProduct[T], unfused, m, n, k, 20)
		}
	}
	if runs := p.Kernels()[0].CheckedRuns; runs != 0 {
		t.Errorf("sound operands took the checked path %d times", runs)
	}
}

func TestProductShapes(t *testing.T) {
	eachISA(t, func(t *testing.T, isa quern.Option) {
		testShapes[float32](t, isa)
		testShapes[float64](t, isa)
	})
}

func panics(f func()) (cause any) {
	defer func() { cause = recover() }()
	f()
	return nil
}

// All operands are cut from one array, so that they can be short, overlap, or both.
func TestProductOfUnsoundOperands(t *testing.T) {
	eachISA(t, func(t *testing.T, isa quern.Option) {
		random := rand.New(rand.NewPCG(3, 1))
		f, _ := mustCompile[product[float32]](t, productModule[float32](0), isa)
		for range effort(30, 400, 20_000) {
			m, n, k := random.IntN(70)-2, random.IntN(70)-2, random.IntN(70)-2
			got := fill(random, make([]float32, 20000))
			for i := range got {
				got[i] /= 16
			}
			want := slices.Clone(got)
			var from, to [3]int
			for i, size := range []int{m * k, k * n, m * n} {
				from[i] = random.IntN(15000)
				to[i] = from[i] + max(size-random.IntN(6)/5*random.IntN(100), 0)
			}
			run := func(f product[float32], s []float32) (cause any) {
				return panics(func() { f(m, n, k, s[from[0]:to[0]], s[from[1]:to[1]], s[from[2]:to[2]]) })
			}
			_, gotFault := run(f, got).(runtime.Error)
			_, wantFault := run(goProduct, want).(runtime.Error)
			if gotFault != wantFault || !slices.Equal(got, want) {
				t.Fatalf("%d×%d×%d on %v to %v: panicked %v, in Go %v; same memory: %v", m, n, k, from, to, gotFault, wantFault, slices.Equal(got, want))
			}
		}
	})
}

func TestCheckedRunsAreCounted(t *testing.T) {
	needMachineCode(t)
	f, p := mustCompile[product[float64]](t, productModule[float64](ir.Contract))
	const n = 50
	a := make([]float64, n*n)
	for calls := range uint64(3) {
		if got := p.Kernels()[0].CheckedRuns; got != calls {
			t.Fatalf("%d checked runs after %d calls on one slice", got, calls)
		}
		f(n, n, n, a, a, a)
	}
}

func TestWarmProductAllocatesNothing(t *testing.T) {
	needMachineCode(t)
	if !exec.VerifiedRuntime || testenv.Race {
		t.Skip("calls go through reflect, or the race detector empties pools")
	}
	f, _ := mustCompile[product[float32]](t, productModule[float32](ir.Contract))
	for _, n := range []int{4, 200} {
		a, b, c := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
		if allocs := testing.AllocsPerRun(10, func() { f(n, n, n, a, b, c) }); allocs != 0 {
			t.Errorf("n = %d: %v allocations a call", n, allocs)
		}
	}
}

func BenchmarkProduct(b *testing.B) {
	f, _ := mustCompile[product[float32]](b, productModule[float32](ir.Contract))
	for _, n := range []int{0, 4, 8, 16, 32, 64, 128, 256, 2000} {
		x, y, z := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				f(n, n, n, x, y, z)
			}
			b.ReportMetric(2*float64(n*n*n)*float64(b.N)/float64(b.Elapsed()), "GFLOP/s")
		})
	}
}

func BenchmarkCompileProduct(b *testing.B) {
	m := productModule[float32](ir.Contract)
	for b.Loop() {
		mustCompile[product[float32]](b, m)
	}
}

// BenchmarkAllCoresCalling compares twins that may use threads with serial ones.
func BenchmarkAllCoresCalling(b *testing.B) {
	for _, n := range []int{16, 256, 600} {
		for _, c := range []struct {
			name string
			f    product[float32]
		}{{"serial", serialProduct[float32]}, {"threads", twinProduct[float32]}} {
			b.Run(fmt.Sprint(n, "/", c.name), func(b *testing.B) {
				b.RunParallel(func(calls *testing.PB) {
					x, y, z := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
					for calls.Next() {
						c.f(n, n, n, x, y, z)
					}
				})
			})
		}
	}
}
