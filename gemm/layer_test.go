package gemm_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/half"
)

func TestLayers(t *testing.T) {
	t.Run("float32", func(t *testing.T) {
		testLayer(t, gemm.Pack[float32], convert[float64, float32], convert[float32, float64])
	})
	t.Run("float16", func(t *testing.T) {
		testLayer(t, gemm.PackHalf[half.Float16], half.Float16From[float64], half.Float16.Float64)
	})
	if !testing.Short() {
		t.Run("float64", func(t *testing.T) {
			testLayer(t, gemm.Pack[float64], convert[float64, float64], convert[float64, float64])
		})
		t.Run("bfloat16", func(t *testing.T) {
			testLayer(t, gemm.PackHalf[half.BFloat16], half.BFloat16From[float64], half.BFloat16.Float64)
		})
	}
}

func convert[From, To gemm.Float](x From) To { return To(x) }

func testLayer[T gemm.Float, W any](t *testing.T, pack func(gemm.Matrix[W], gemm.Options[T]) (*gemm.Layer[T], error), narrow func(float64) W, widen func(W) float64) {
	forShapes(t, func(t *testing.T, s shape, nth int, random *rand.Rand) {
		o := nthOptions[T](nth, s.n, random)
		w, weight := weightsFor(s, o.Transposed, func() W { return narrow(random.NormFloat64() / 8) })
		a, c := filled(s.m, s.k, nth%3, uniform[T](random)), results[T](s)
		must(pack(w, o)).Multiply(c, a)
		verify(t, c, func(i, j int) (float64, float64) {
			sum, tolerance := dot[T](s.k, float64(biasOf(o, j)), func(p int) float64 { return float64(at(a, i, p)) * widen(weight(p, j)) })
			return activate(o.Activation, sum), tolerance
		})
	})
}

func TestActivationsOfExtremes(t *testing.T) {
	inf, nan := float32(math.Inf(1)), float32(math.NaN())
	inputs := []float32{-inf, -1e30, 0, 1e30, inf, nan}
	for f, want := range map[gemm.Activation][]float32{
		gemm.Identity: inputs,
		gemm.ReLU:     {0, 0, 0, 1e30, inf, nan},
		gemm.GELU:     {0, 0, 0, 1e30, inf, nan},
		gemm.Sigmoid:  {0, 0, 0.5, 1, 1, nan},
		gemm.Tanh:     {-1, -1, 0, 1, 1, nan},
	} {
		c := gemm.NewMatrix[float32](len(inputs), 1, nil)
		must(gemm.Pack(gemm.NewMatrix(1, 1, []float32{1}), gemm.Options[float32]{Activation: f})).Multiply(c, gemm.NewMatrix(len(inputs), 1, inputs))
		if slices.Compare(c.Data, want) != 0 {
			t.Errorf("activation %d of %v = %v, want %v", f, inputs, c.Data, want)
		}
	}
}

// Rounding x alone changes GELU by x² units in the last place, far below zero.
func geluIsAccurate[T gemm.Float](t *testing.T, least, unit float64) {
	var x []T
	for v := least; v < 10; v += 1.0 / 67 {
		x = append(x, T(v), T(v*1e-9))
	}
	c := gemm.NewMatrix[T](len(x), 1, nil)
	must(gemm.Pack(gemm.NewMatrix(1, 1, []T{1}), gemm.Options[T]{Activation: gemm.GELU})).Multiply(c, gemm.NewMatrix(len(x), 1, x))
	for i, got := range c.Data {
		v := float64(x[i])
		if want := activate(gemm.GELU, v); math.Abs(float64(got)-want) > math.Abs(want)*unit*(4+2*v*min(v, 0)) {
			t.Fatalf("GELU(%v) = %v, want %v", x[i], got, want)
		}
	}
}

func TestGELUKeepsItsDigitsInTheTail(t *testing.T) {
	geluIsAccurate[float32](t, -12.5, 0x1p-23)
	geluIsAccurate[float64](t, -37, 0x1p-52)
}

func TestZeroTimesNaN(t *testing.T) {
	c := gemm.NewMatrix[float32](1, 1, nil)
	must(gemm.Pack(gemm.NewMatrix(2, 1, []float32{1, float32(math.NaN())}), gemm.Options[float32]{})).Multiply(c, gemm.NewMatrix(1, 2, []float32{1, 0}))
	if c.Data[0] == c.Data[0] {
		t.Errorf("got %v, want NaN", c.Data[0])
	}
}

// A multiplier is a layer from float32 to float32.
type multiplier interface {
	Multiply(c, a gemm.Matrix[float32])
}

// forSquareLayers gives the test each kind of layer, and inputs for it.
func forSquareLayers(t *testing.T, test func(t *testing.T, l multiplier, a gemm.Matrix[float32])) {
	skipIfShort(t)
	const m, n = 75, 330
	random := rand.New(rand.NewPCG(5, 6))
	o := nthOptions[float32](int(gemm.GELU), n, random)
	w, halves := filled(n, n, 0, uniform[float32](random)), gemm.NewMatrix[half.Float16](n, n, nil)
	half.Float16sFrom(halves.Data, w.Data)
	for name, l := range map[string]multiplier{"float32": must(gemm.Pack(w, o)), "float16": must(gemm.PackHalf(halves, o)), "int8": must(gemm.PackQuantized(w, o))} {
		t.Run(name, func(t *testing.T) { test(t, l, filled(m, n, 0, uniform[float32](rand.New(rand.NewPCG(7, 8))))) })
	}
}

func product(l multiplier, a gemm.Matrix[float32]) []float32 {
	c := gemm.NewMatrix[float32](a.Rows, a.Cols, nil)
	l.Multiply(c, a)
	return c.Data
}

func TestInPlace(t *testing.T) {
	forSquareLayers(t, func(t *testing.T, l multiplier, a gemm.Matrix[float32]) {
		want := product(l, a)
		if l.Multiply(a, a); !slices.Equal(a.Data, want) {
			t.Error("the results differ from those in another matrix")
		}
	})
}

func TestRowsAloneAndAtOnce(t *testing.T) {
	forSquareLayers(t, func(t *testing.T, l multiplier, a gemm.Matrix[float32]) {
		want := product(l, a)
		var group sync.WaitGroup
		for i := range a.Rows {
			group.Go(func() {
				if got := product(l, gemm.NewMatrix(1, a.Cols, a.Data[i*a.Cols:])); !slices.Equal(got, want[i*a.Cols:][:a.Cols]) {
					t.Errorf("row %d alone differs from the same row among others", i)
				}
			})
		}
		group.Wait()
	})
}
