package elementary_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/internal/base/precise"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/elementary"
	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

var samples = flag.Int("samples", 400, "random arguments for each function, type and range")

var functions = []struct {
	op     ir.Op
	plain  func(float64) float64
	exact  func(precise.Real) precise.Real
	ranges [][2]float64
}{
	{ir.OpExp, math.Exp, precise.Exp, [][2]float64{{-2, 2}, {-104, 88.7}, {-746, 709.7}}},
	{ir.OpExp2, math.Exp2, precise.Exp2, [][2]float64{{-2, 2}, {-150, 128}, {-1075, 1024}}},
	{ir.OpLog, math.Log, precise.Log, [][2]float64{{0.25, 0.75}, {0.99, 1.01}, {1, 3}, {0, 1e-39}, {0, 1e-310}, {0, 1e308}}},
	{ir.OpLog2, math.Log2, precise.Log2, [][2]float64{{0.25, 0.75}, {0.99, 1.01}, {1, 3}, {0, 1e-39}, {0, 1e-310}, {0, 1e308}}},
	{ir.OpTanh, math.Tanh, precise.Tanh, [][2]float64{{-1e-3, 1e-3}, {-1, 1}, {0.9, 1.1}, {1, 21}}},
	{ir.OpErf, math.Erf, precise.Erf, [][2]float64{{-1e-3, 1e-3}, {-1, 1}, {0.85, 1.2}, {1, 7}, {0, 1e-39}}},
	{ir.OpSin, math.Sin, precise.Sin, [][2]float64{{-1, 1}, {-10, 10}, {0, 1e8}, {0, 1e17}, {0, 1e38}, {0, 1e100}, {0, 1e308}}},
	{ir.OpCos, math.Cos, precise.Cos, [][2]float64{{-1, 1}, {-10, 10}, {0, 1e8}, {0, 1e17}, {0, 1e38}, {0, 1e200}, {0, 1e308}}},
}

var wideTypes = []*ir.Type{ir.Float, ir.Double}

func rounded(t *ir.Type, x float64) float64 { return ir.ConstFloat(t, x).Float() }

func apply(op ir.Op, t *ir.Type, x, y float64) float64 {
	v := &ir.Value{Op: op, Type: t, Args: []*ir.Value{ir.ConstFloat(t, x), ir.ConstFloat(t, y)}}
	return t.FloatFormat().Widen(eval.Lane(v, v.Args[0].Bits, v.Args[1].Bits, 0))
}

// ulps returns the distance from got to want, in units of want's last place.
func ulps(t *ir.Type, got float64, want precise.Real) float64 {
	switch {
	case got == rounded(t, want.Nearest()) && math.IsInf(got, 0):
		return 0
	case math.IsNaN(got):
		return math.Inf(1)
	}
	return math.Abs(precise.Of(got).Sub(want).Scale(-want.LastPlace(t.FloatFormat())).Nearest())
}

// same is ==, but tells the zeros apart and takes all NaNs as one.
func same(x, y float64) bool {
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}

func TestWithinOneULP(t *testing.T) {
	for _, f := range functions {
		for _, typ := range wideTypes {
			random := rand.New(rand.NewPCG(1, 2))
			worst, at := 0.0, 0.0
			for _, r := range f.ranges {
				for range *samples {
					x := rounded(typ, r[0]+(r[1]-r[0])*random.Float64())
					if x == 0 || math.IsInf(x, 0) {
						continue
					}
					if miss := ulps(typ, apply(f.op, typ, x, 0), f.exact(precise.Of(x))); miss > worst {
						worst, at = miss, x
					}
				}
			}
			report(t, f.op, typ, worst, at)
		}
	}
}

func report(t *testing.T, op ir.Op, typ *ir.Type, worst, at float64) {
	t.Helper()
	t.Logf("%v of %v: at worst %.3f ULP, at %v", op, typ, worst, at)
	if worst >= 1 {
		t.Fail()
	}
}

// TestAnglesNearMultiplesOfHalfPi tries arguments where the reduction cancels most.
func TestAnglesNearMultiplesOfHalfPi(t *testing.T) {
	angles := []float64{math.Ldexp(6381956970095103, 797), math.Ldexp(16367173, 72), 45.553093477052, 5920787228742393 * 0x1p-29}
	for exponent := range 1023 {
		turns := precise.Of(math.Ldexp(1.37, exponent)).Trunc()
		angles = append(angles, turns.Mul(precise.Pi()).Scale(-1).Nearest())
	}
	for _, typ := range wideTypes {
		for _, x := range angles {
			if x = rounded(typ, x); math.IsInf(x, 0) {
				continue
			}
			sin := ulps(typ, apply(ir.OpSin, typ, x, 0), precise.Sin(precise.Of(x)))
			cos := ulps(typ, apply(ir.OpCos, typ, -x, 0), precise.Cos(precise.Of(x)))
			if max(sin, cos) >= 1 {
				t.Errorf("at %v in %d bits, sin is off by %.3g ULP and cos by %.3g", x, typ.Bits, sin, cos)
			}
		}
	}
}

func TestPowWithinOneULP(t *testing.T) {
	for _, typ := range wideTypes {
		random := rand.New(rand.NewPCG(3, 4))
		bias, worst := float64(typ.FloatFormat().Bias()), 0.0
		for _, spread := range []float64{1e-4, 0.5, 4, bias} {
			for range *samples {
				x := rounded(typ, math.Exp2(spread*(2*random.Float64()-1)))
				if x == 1 {
					continue
				}
				y := rounded(typ, 1.1*bias*(2*random.Float64()-1)/math.Log2(x))
				miss := ulps(typ, apply(ir.OpPow, typ, x, y), precise.Pow(precise.Of(x), precise.Of(y)))
				if worst = max(worst, miss); miss >= 1 {
					t.Errorf("pow(%v, %v) in %d bits is off by %.3g ULP", x, y, typ.Bits, miss)
				}
			}
		}
		t.Logf("pow in %d bits: %.3f ULP", typ.Bits, worst)
	}
}

func edgeValues(t *ir.Type) []float64 {
	f := t.FloatFormat()
	all := []float64{math.NaN()}
	for _, x := range []float64{0, f.Widen(1), f.Widen(f.Round(0.5) - 1), 0.5, 1, 2, 3, 2.5, 4, 1e4, 1e4 + 1, 0x1p23 + 1, 0x1p52 + 1, f.Widen(f.Inf() - 1), math.Inf(1)} {
		all = append(all, rounded(t, x), -rounded(t, x))
	}
	return all
}

// mixedValue returns a value of any size, an edge case or an everyday one.
func mixedValue(random *rand.Rand, t *ir.Type) float64 {
	f, edges := t.FloatFormat(), edgeValues(t)
	anyBits := random.Uint64() >> (64 - t.Bits)
	return [...]float64{
		f.Widen(anyBits), f.Widen(anyBits >> random.IntN(t.Bits)),
		edges[random.IntN(len(edges))], rounded(t, 10*random.NormFloat64()),
	}[random.IntN(4)]
}

// isSpecial reports whether Go documents such a result, rather than approximates it.
func isSpecial(x float64) bool {
	return x == 0 || math.Abs(x) == 1 || math.IsInf(x, 0) || math.IsNaN(x)
}

func TestSpecialCasesAreGos(t *testing.T) {
	for _, typ := range []*ir.Type{ir.Half, ir.BFloat, ir.Float, ir.Double} {
		for _, x := range edgeValues(typ) {
			for _, f := range functions {
				if got, want := apply(f.op, typ, x, 0), rounded(typ, f.plain(x)); isSpecial(want) && !same(got, want) {
					t.Errorf("%v(%v) in %d bits = %v, want %v", f.op, x, typ.Bits, got, want)
				}
			}
			for _, y := range edgeValues(typ) {
				got, want := apply(ir.OpPow, typ, x, y), rounded(typ, math.Pow(x, y))
				if (isSpecial(want) || y == 1 || got*want < 0) && !same(got, want) {
					t.Errorf("pow(%v, %v) in %d bits = %v, want %v", x, y, typ.Bits, got, want)
				}
			}
		}
	}
}

func TestExactResultsAreExact(t *testing.T) {
	for _, typ := range wideTypes {
		f := typ.FloatFormat()
		for n := 1 - f.Bias() - f.Fraction(); n <= f.Bias(); n++ {
			k, power := float64(n), math.Ldexp(1, n)
			if apply(ir.OpExp2, typ, k, 0) != power || apply(ir.OpPow, typ, 2, k) != power || apply(ir.OpLog2, typ, power, 0) != k {
				t.Errorf("2**%d in %d bits is inexact", n, typ.Bits)
			}
		}
		for x := 2.0; x < 250; x++ {
			if apply(ir.OpPow, typ, -x, 3) != -x*x*x || apply(ir.OpPow, typ, x*x, 0.5) != x {
				t.Errorf("a power of %v in %d bits is inexact", x, typ.Bits)
			}
		}
	}
}

// TestVectorsMatchScalars mixes usual and rare lanes, which must not affect each
// other. For round and frem the scalar result is that of package math.
func TestVectorsMatchScalars(t *testing.T) {
	const lanes = 4
	for op := range ir.NumOps {
		if !elementary.Has(op) {
			continue
		}
		for _, typ := range wideTypes {
			vector, format := ir.Vector(typ, lanes), typ.FloatFormat()
			f := ir.NewModule().NewFunc("f", vector, vector, vector)
			b := ir.NewBuilder(f.NewBlock(""))
			b.Ret(elementary.Build(b, op, f.Params...))
			program := interp.Load(f)

			random := rand.New(rand.NewPCG(5, 6))
			for range *samples {
				var args [2 * lanes]interp.Word
				for i := range args {
					args[i].Bits = format.Round(mixedValue(random, typ))
				}
				for i, lane := range program.Call(f, args[:]...) {
					x, y := format.Widen(args[i].Bits), format.Widen(args[lanes+i].Bits)
					if got, want := format.Widen(lane.Bits), apply(op, typ, x, y); !same(got, want) {
						t.Fatalf("%v(%v, %v) in %d bits = %v in a vector, want %v", op, x, y, typ.Bits, got, want)
					}
				}
			}
		}
	}
}

func TestCheapPowers(t *testing.T) {
	for _, typ := range wideTypes {
		random := rand.New(rand.NewPCG(5, 6))
		for _, y := range []float64{0, 1, 2, 3, 4, -1, 0.5, -0.5} {
			if !elementary.IsCheapExponent(ir.ConstFloat(typ, y)) {
				t.Errorf("the exponent %v takes the long way", y)
			}
			for range 300 {
				x := mixedValue(random, typ)
				got, want := apply(ir.OpPow, typ, x, y), rounded(typ, math.Pow(x, y))
				if isSpecial(x) || math.IsNaN(want) || math.IsInf(want, 0) {
					if !same(got, want) {
						t.Errorf("pow(%v, %v) in %d bits = %v, want %v", x, y, typ.Bits, got, want)
					}
				} else if miss := ulps(typ, math.Abs(got), precise.Pow(precise.Of(math.Abs(x)), precise.Of(y))); miss >= 1 || math.Signbit(got) != math.Signbit(want) {
					t.Errorf("pow(%v, %v) in %d bits = %v, which is off by %.3g ULP", x, y, typ.Bits, got, miss)
				}
			}
		}
	}
}
