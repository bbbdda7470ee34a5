package elementary_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/optimize/elementary"
	"github.com/quern/quern/ir"
)

var exhaustive = flag.Bool("exhaustive", false, "try every float32, not a sample")

// compile returns the loop out[i] = op(x[i], y[i]) as machine code.
func compile[T float32 | float64](t testing.TB, op ir.Op, typ *ir.Type, options ...quern.Option) func(n int, out, x, y []T) {
	t.Helper()
	if isa, why := quern.Backend(); isa == "off" {
		t.Skip(why)
	}
	m := ir.NewModule()
	f := m.NewFunc("loop", ir.Void, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	b := ir.NewBuilder(f.NewBlock(""))
	b.For(ir.Zero(ir.I64), f.Params[0], func(i *ir.Value) {
		args := []*ir.Value{b.Load(typ, b.GEP(typ, f.Params[2], i))}
		if op == ir.OpPow || op == ir.OpFRem {
			args = append(args, b.Load(typ, b.GEP(typ, f.Params[3], i)))
		}
		b.Store(b.Emit(op, typ, args...), b.GEP(typ, f.Params[1], i))
	})
	b.Ret()
	defer quern.SetStrict(quern.SetStrict(true))
	program, err := quern.Compile(m, options...)
	if err != nil {
		t.Fatal(err)
	}
	loop, err := quern.Func[func(int, []T, []T, []T)](program, "loop")
	if err != nil {
		t.Fatal(err)
	}
	return loop
}

func TestMachineCodeMatchesTheInterpreter(t *testing.T) {
	for op := range ir.NumOps {
		if elementary.Has(op) {
			t.Run(op.String(), func(t *testing.T) {
				testMachineCode[float32](t, op, ir.Float)
				testMachineCode[float64](t, op, ir.Double)
			})
		}
	}
}

func testMachineCode[T float32 | float64](t *testing.T, op ir.Op, typ *ir.Type) {
	const n = 3001
	random := rand.New(rand.NewPCG(7, 8))
	x, y, got, want := make([]T, n), make([]T, n), make([]T, n), make([]float64, n)
	for i := range n {
		x[i], y[i] = T(mixedValue(random, typ)), T(mixedValue(random, typ))
		if i < n/2 { // whole vectors without a rare lane
			x[i] = T(20 * random.Float64())
		}
		want[i] = apply(op, typ, float64(x[i]), float64(y[i]))
	}
	for name, option := range map[string]quern.Option{"best": quern.NoThreads(), "avx2": quern.MaxISA("avx2"), "scalar": quern.NoLoopOptimizer()} {
		compile[T](t, op, typ, option)(n, got, x, y)
		for i := range got {
			if !same(float64(got[i]), want[i]) {
				t.Fatalf("%s code gives %v for %T %v, %v; want %v", name, got[i], x[i], x[i], y[i], want[i])
			}
		}
	}
}

// TestFloat32Sweep takes Go's float64 functions, which have 29 more bits, as true.
func TestFloat32Sweep(t *testing.T) {
	const batch = 1 << 16
	stride := uint64(8191)
	if *exhaustive {
		stride = 1
	}
	x, got := make([]float32, batch), make([]float32, batch)
	for _, f := range functions {
		t.Run(f.op.String(), func(t *testing.T) {
			loop := compile[float32](t, f.op, ir.Float)
			worst, at := 0.0, float32(0)
			for start := uint64(0); start < 1<<32; start += batch * stride {
				for i := range x {
					x[i] = math.Float32frombits(uint32(start + uint64(i)*stride))
				}
				loop(batch, got, x, nil)
				for i, x := range x {
					if miss := singleULPs(got[i], f.plain(float64(x))); miss > worst {
						worst, at = miss, x
					}
				}
			}
			report(t, f.op, ir.Float, worst, float64(at))
		})
	}
}

func singleULPs(got float32, want float64) float64 {
	nearest := float64(float32(want))
	if math.IsNaN(float64(got)-nearest) || math.IsInf(nearest, 0) {
		if same(float64(got), nearest) {
			return 0
		}
		return math.Inf(1)
	}
	lastPlace := max(math.Float64frombits(math.Float64bits(want)&(0x7ff<<52))*0x1p-23, 0x1p-149)
	return math.Abs(float64(got)-want) / lastPlace
}

func BenchmarkFunctions(b *testing.B) {
	for op := range ir.NumOps {
		if elementary.Has(op) {
			b.Run(op.String()+"/float32", func(b *testing.B) { benchmark[float32](b, op, ir.Float) })
			b.Run(op.String()+"/float64", func(b *testing.B) { benchmark[float64](b, op, ir.Double) })
		}
	}
}

func benchmark[T float32 | float64](b *testing.B, op ir.Op, typ *ir.Type) {
	const n = 1024
	x, y, out := make([]T, n), make([]T, n), make([]T, n)
	for i := range x {
		x[i], y[i] = T(0.1+5*rand.Float64()), T(0.1+5*rand.Float64())
	}
	loop := compile[T](b, op, typ, quern.NoThreads())
	for b.Loop() {
		loop(n, out, x, y)
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*n), "ns/element")
}
