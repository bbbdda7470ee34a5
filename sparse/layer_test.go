package sparse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/sparse"
)

func denseOf(m *sparse.Matrix[float32]) gemm.Matrix[float32] {
	rows, cols := m.Dims()
	w := gemm.NewMatrix[float32](rows, cols, nil)
	m.DoNonZero(func(i, j int, v float64) { w.Data[i*cols+j] = float32(v) })
	return w
}

// Small whole numbers add up to the same floats in any order.
func TestLayersStandInForDenseOnes(t *testing.T) {
	staysFast(t)
	random := rand.New(rand.NewPCG(7, 8))
	small := func() float32 { return float32(random.IntN(15) - 7) }
	for nth, p := range patterns()[:min(len(patterns()), 14)] {
		m, _ := draw(random, p, small)
		o, outputs := gemm.Options[float32]{Transposed: nth%2 == 0, Activation: gemm.Activation(nth % 5)}, p.cols
		if o.Transposed {
			outputs = p.rows
		}
		if nth%3 != 0 {
			o.Bias = dense(1, outputs, 0, small).Data
		}
		for name, pair := range map[string][2]gemm.Multiplier[float32]{
			"Pack":          {must(gemm.Pack(denseOf(m), o)), must(sparse.Pack(m, o))},
			"PackQuantized": {must(gemm.PackQuantized(denseOf(m), o)), must(sparse.PackQuantized(m, o))},
		} {
			k, n := pair[0].Dims()
			if inputs, outputs := pair[1].Dims(); inputs != k || outputs != n {
				t.Fatalf("%s %v: the layer is %d×%d, want %d×%d", name, p, inputs, outputs, k, n)
			}
			for _, rows := range []int{0, 1, 5, 131} {
				a, want, got := dense(rows, k, 2, small), dense(rows, n, 3, always[float32](77)), dense(rows, n, 3, always[float32](77))
				pair[0].Multiply(want, a)
				pair[1].Multiply(got, a)
				equal(t, fmt.Sprint(name, p, rows), got.Data, want.Data)
			}
		}
	}
}

func TestLayersInPlace(t *testing.T) {
	const n = 40
	random := rand.New(rand.NewPCG(9, 10))
	m, _ := draw(random, pattern{n, n, 0.2, 1, 1, false}, random.Float32)
	for _, l := range []*sparse.Layer[float32]{must(sparse.Pack(m, gemm.Options[float32]{})), must(sparse.PackQuantized(m, gemm.Options[float32]{}))} {
		for _, rows := range []int{1, 9, 300} {
			data := dense(rows+1, n, 0, random.Float32).Data
			a, c, want := gemm.NewMatrix(rows, n, data), gemm.NewMatrix(rows, n, data[n-1:]), gemm.NewMatrix[float32](rows, n, nil)
			l.Multiply(want, a)
			l.Multiply(c, a)
			equal(t, fmt.Sprint(rows, " rows"), c.Data, want.Data)
			// A call that finds its shape hot compiles code for it.
			allocates := func(int) bool { return testing.AllocsPerRun(5, func() { l.Multiply(want, a) }) > 0 }
			if !testenv.Race && !slices.ContainsFunc(make([]int, 20), func(i int) bool { return !allocates(i) }) {
				t.Errorf("calls with %d rows keep allocating", rows)
			}
		}
		if l.Bytes() < m.Stored() || l.Bytes() > 4*n*n {
			t.Errorf("%d weights take %d bytes", m.Stored(), l.Bytes())
		}
	}
}

func TestBadPacking(t *testing.T) {
	w := must(sparse.FromDense(2, 3, []float32{1, 0, float32(math.Inf(1)), 0, 0, 0}))
	l := must(sparse.Pack(w, gemm.Options[float32]{}))
	for want, got := range map[string]any{
		"the bias has 2 values, but the weights have 3 outputs": errorOf(sparse.Pack(w, gemm.Options[float32]{Bias: make([]float32, 2)})),
		"the weight of input 0 and output 2 is +Inf":            errorOf(sparse.PackQuantized(w, gemm.Options[float32]{})),
		"weights with 3 outputs take 1 or 3 quantizations":      errorOf(sparse.PackInt8(must(sparse.FromDense(1, 3, []int8{1, 2, 3})), nil, gemm.Options[float32]{})),
		"cannot set a 1×2 matrix to the product of 1×2 and 2×3": panicOf(func() { l.Multiply(gemm.NewMatrix[float32](1, 2, nil), gemm.NewMatrix[float32](1, 2, nil)) }),
		"a is 1×2 with a stride of 2, but its data has only 1":  panicOf(func() { l.Multiply(gemm.NewMatrix[float32](1, 3, nil), gemm.NewMatrix(1, 2, []float32{0})) }),
	} {
		if !strings.Contains(fmt.Sprint(got), want) {
			t.Errorf("got %v, want %q", got, want)
		}
	}
}
