package half_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/ir"
)

var exhaustive = flag.Bool("exhaustive", false, "try all 2**32 pairs and float32 values, not a sample")

// backends returns the instruction sets that this machine runs. "off" is the interpreter.
func backends() []string {
	best, _ := quern.Backend()
	all := []string{best, "off"}
	if best == "avx512" {
		all = append(all, "avx2")
	}
	return slices.Compact(all)
}

// upperHalves returns the upper 16 bits of the 32-bit cases to try. Each goes with
// all values of the lower 16.
func upperHalves(isa string, edges ...uint16) []uint16 {
	if best, _ := quern.Backend(); *exhaustive && isa == best {
		edges = make([]uint16, 1<<16)
		for i := range edges {
			edges[i] = uint16(i)
		}
		return edges
	}
	if isa == "off" {
		return edges
	}
	random := rand.New(rand.NewPCG(7, 8))
	for range 4 {
		edges = append(edges, uint16(random.Uint32()))
	}
	return edges
}

// orderings are the comparisons whose results ir.OpFCmp stands for here, one bit each.
var orderings = []ir.Predicate{ir.FOEQ, ir.FOLT, ir.FOLE, ir.FOGT, ir.FOGE}

func compareAll[T number[T]](x, y T) (bits uint16) {
	for i, holds := range [...]bool{x.Equal(y), x.Less(y), x.LessEqual(y), x.Greater(y), x.GreaterEqual(y)} {
		if holds {
			bits |= 1 << i
		}
	}
	return bits
}

func emit(b *ir.Builder, op ir.Op, to *ir.Type, args []*ir.Value) *ir.Value {
	if op != ir.OpFCmp {
		return b.Emit(op, to, args...)
	}
	bits := ir.Zero(ir.I16)
	for i, p := range orderings {
		bits = b.Or(bits, b.Select(b.FCmp(p, args[0], args[1]), ir.ConstInt(ir.I16, 1<<i), ir.Zero(ir.I16)))
	}
	return b.Convert(ir.OpBitcast, bits, to)
}

// compile returns the loop out[i] = op(x[i], y[i], z[i]), less the operands that op lacks.
func compile[Out, In any](t *testing.T, isa string, op ir.Op, operands int, to, from *ir.Type) func(out []Out, x, y, z []In) {
	t.Helper()
	m := ir.NewModule()
	f := m.NewFunc("loop", ir.Void, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr, ir.Ptr)
	b := ir.NewBuilder(f.NewBlock(""))
	b.For(ir.Zero(ir.I64), f.Params[0], func(i *ir.Value) {
		var args []*ir.Value
		for _, operand := range f.Params[2:][:operands] {
			args = append(args, b.Load(from, b.GEP(from, operand, i)))
		}
		b.Store(emit(b, op, to, args), b.GEP(to, f.Params[1], i))
	})
	b.Ret()
	defer quern.SetStrict(quern.SetStrict(isa != "off"))
	program, err := quern.Compile(m, quern.MaxISA(isa))
	if err != nil {
		t.Fatal(err)
	}
	loop, err := quern.Func[func(int, []Out, []In, []In, []In)](program, "loop")
	if err != nil {
		t.Fatal(err)
	}
	return func(out []Out, x, y, z []In) { loop(len(out), out, x, y, z) }
}

func alike[T number[T]](x, y T) bool { return x == y || x.IsNaN() && y.IsNaN() }

func TestKernelsMatchMethods(t *testing.T) {
	for _, isa := range backends() {
		t.Run(isa+"/Float16", func(t *testing.T) { testKernels(t, f16, ir.Half, isa) })
		t.Run(isa+"/BFloat16", func(t *testing.T) { testKernels(t, bf16, ir.BFloat, isa) })
	}
}

func testKernels[T number[T]](t *testing.T, k kind[T], typ *ir.Type, isa string) {
	x := slices.Collect(k.all)
	z := slices.Clone(x)
	rand.New(rand.NewPCG(5, 6)).Shuffle(len(z), func(i, j int) { z[i], z[j] = z[j], z[i] })
	for _, c := range []struct {
		name     string
		op       ir.Op
		operands int
		method   func(x, y, z T) T
	}{
		{"Neg", ir.OpFNeg, 1, func(x, _, _ T) T { return x.Neg() }},
		{"Abs", ir.OpFAbs, 1, func(x, _, _ T) T { return x.Abs() }},
		{"Sqrt", ir.OpSqrt, 1, func(x, _, _ T) T { return x.Sqrt() }},
		{"Add", ir.OpFAdd, 2, func(x, y, _ T) T { return x.Add(y) }},
		{"Sub", ir.OpFSub, 2, func(x, y, _ T) T { return x.Sub(y) }},
		{"Mul", ir.OpFMul, 2, func(x, y, _ T) T { return x.Mul(y) }},
		{"Div", ir.OpFDiv, 2, func(x, y, _ T) T { return x.Div(y) }},
		{"Rem", ir.OpFRem, 2, func(x, y, _ T) T { return x.Rem(y) }},
		{"Min", ir.OpMinimum, 2, func(x, y, _ T) T { return x.Min(y) }},
		{"Max", ir.OpMaximum, 2, func(x, y, _ T) T { return x.Max(y) }},
		{"Compare", ir.OpFCmp, 2, func(x, y, _ T) T { return k.fromBits(compareAll(x, y)) }},
		{"FMA", ir.OpFMA, 3, func(x, y, z T) T { return x.FMA(y, z) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			loop := compile[T, T](t, isa, c.op, c.operands, typ, typ)
			t.Parallel()
			y, got, seconds := make([]T, len(x)), make([]T, len(x)), []uint16{0}
			if c.operands > 1 {
				seconds = upperHalves(isa, 0x8000, 0x0003, k.from(1.5).Bits(), uint16(k.format.Inf()))
			}
			for _, second := range seconds {
				operand := k.fromBits(second)
				for i := range y {
					y[i] = operand
				}
				loop(got, x, y, z)
				for i := range got {
					want := c.method(x[i], y[i], z[i])
					if onlySign := c.op == ir.OpFNeg || c.op == ir.OpFAbs; got[i] != want && (onlySign || !alike(got[i], want)) {
						t.Fatalf("%#04x, %#04x, %#04x give %#04x, want %#04x", x[i].Bits(), second, z[i].Bits(), got[i].Bits(), want.Bits())
					}
				}
			}
		})
	}

	t.Run("FromInt", func(t *testing.T) {
		random, integers, got := rand.New(rand.NewPCG(1, 2)), make([]int64, len(x)), make([]T, len(x))
		for i := range integers {
			integers[i] = (random.Int64N(1<<13)-1<<12)<<random.IntN(52) + random.Int64N(3) - 1
		}
		compile[T, int64](t, isa, ir.OpSIToFP, 1, typ, ir.I64)(got, integers, nil, nil)
		for i, n := range integers {
			if want := uint16(k.format.FromInt(n)); got[i].Bits() != want {
				t.Fatalf("%d gives %#04x, want %#04x", n, got[i].Bits(), want)
			}
		}
	})
}

func TestBulkConversions(t *testing.T) {
	isa, _ := quern.Backend()
	defer quern.SetStrict(quern.SetStrict(isa != "off"))
	testBulk(t, f16, half.Float16sFrom[float32], half.Float16sTo[float32], math.Nextafter32)
	testBulk(t, f16, half.Float16sFrom[float64], half.Float16sTo[float64], math.Nextafter)
	testBulk(t, bf16, half.BFloat16sFrom[float32], half.BFloat16sTo[float32], math.Nextafter32)
	testBulk(t, bf16, half.BFloat16sFrom[float64], half.BFloat16sTo[float64], math.Nextafter)
}

// testBulk widens every value, and narrows every tie and its two neighbours.
func testBulk[T number[T], F float32 | float64](t *testing.T, k kind[T], from func([]T, []F), to func([]F, []T), next func(F, F) F) {
	all := slices.Collect(k.all)
	wide := make([]F, len(all))
	to(wide, all)
	for i, x := range all {
		if !same(float64(wide[i]), x.Float64()) {
			t.Fatalf("%T %#04x widens to %v", x, x.Bits(), wide[i])
		}
	}
	for _, x := range all {
		low, high := x.Float64(), k.fromBits(x.Bits()+1).Float64()
		tie := F((low + high) / 2)
		wide = append(wide, next(tie, F(low)), tie, next(tie, F(high)))
	}
	checkNarrowing(t, k, from, wide)
}

func checkNarrowing[T number[T], F float32 | float64](t *testing.T, k kind[T], from func([]T, []F), wide []F) {
	got := make([]T, len(wide))
	from(got, wide)
	for i, x := range wide {
		if want := k.from(float64(x)); !alike(got[i], want) {
			t.Fatalf("%T %x narrows to %T %#04x, want %#04x", x, x, want, got[i].Bits(), want.Bits())
		}
	}
}

func TestBulkConversionsNextToUnreadablePages(t *testing.T) {
	testEdges(t, f16, half.Float16sFrom[float32], half.Float16sTo[float32])
	testEdges(t, f16, half.Float16sFrom[float64], half.Float16sTo[float64])
	testEdges(t, bf16, half.BFloat16sFrom[float32], half.BFloat16sTo[float32])
	testEdges(t, bf16, half.BFloat16sFrom[float64], half.BFloat16sTo[float64])
}

func testEdges[T number[T], F float32 | float64](t *testing.T, k kind[T], from func([]T, []F), to func([]F, []T)) {
	for n := range 150 {
		wide, narrow, back := testenv.AtPageEdge[F](n), testenv.AtPageEdge[T](n), testenv.AtPageEdge[F](n)
		for i := range wide {
			wide[i] = F(i + 1)
		}
		from(narrow, wide)
		if to(back, narrow); !slices.Equal(back, wide) || n > 0 && narrow[n-1] != k.from(float64(n)) {
			t.Fatalf("%T %v become %T %v, and then %v", wide, wide, narrow, narrow, back)
		}
	}
}

func TestBulkConversionOfFloat32s(t *testing.T) {
	isa, _ := quern.Backend()
	wide := make([]float32, 1<<16)
	for _, upper := range upperHalves(isa, 0x0001, 0x3300, 0x477f, 0x7f7f, 0x7f80, 0x7fff, 0xffff) {
		for lower := range wide {
			wide[lower] = math.Float32frombits(uint32(upper)<<16 | uint32(lower))
		}
		checkNarrowing(t, f16, half.Float16sFrom, wide)
		checkNarrowing(t, bf16, half.BFloat16sFrom, wide)
	}
}

func TestBulkConversionIntoAShortSlice(t *testing.T) {
	dst := make([]half.Float16, 2, 3)
	defer func() {
		if recover() == nil || dst[1].Float32() != 2 || dst[:3][2].Bits() != 0 {
			t.Errorf("want a panic after two elements, got %v", dst[:3])
		}
	}()
	half.Float16sFrom(dst, []float32{1, 2, 3})
}
