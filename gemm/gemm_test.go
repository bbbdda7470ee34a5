package gemm_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/testing/testenv"
)

type shape struct{ m, n, k int }

func (s shape) String() string { return fmt.Sprintf("%dx%dx%d", s.m, s.n, s.k) }

// shapes passes every tile, panel, block of the sums and threshold for threads. With
// -short, all have an edge alone, so that few kernels are compiled.
func shapes() []shape {
	list := []shape{{1, 1, 1}, {3, 5, 7}, {7, 19, 38}, {0, 3, 3}, {3, 0, 3}, {3, 3, 0}}
	if testing.Short() {
		return list
	}
	list = append(list, shape{1, 64, 4}, shape{2, 128, 0}, shape{1, 1100, 1030}, shape{5, 63, 3001}, shape{130, 321, 67}, shape{53, 193, 2600}, shape{400, 64, 256})
	random := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		list = append(list, shape{1 + random.IntN(40), 1 + random.IntN(200), 1 + random.IntN(200)})
	}
	return list
}

func forShapes(t *testing.T, test func(t *testing.T, s shape, nth int, random *rand.Rand)) {
	for i, s := range shapes() {
		t.Run(s.String(), func(t *testing.T) { test(t, s, i, rand.New(rand.NewPCG(3, uint64(i)))) })
	}
}

func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("compiles more kernels than -short has time for")
	}
}

// filled returns a matrix with gaps between its rows, which are drawn like the elements.
// It lies next to an unreadable page.
func filled[T any](rows, cols, gap int, draw func() T) gemm.Matrix[T] {
	m := gemm.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + gap}
	m.Data = testenv.AtPageEdge[T](max(rows*m.Stride-gap, 0))
	for i := range m.Data {
		m.Data[i] = draw()
	}
	return m
}

func always[T any](x T) func() T { return func() T { return x } }

func uniform[T gemm.Float](random *rand.Rand) func() T {
	return func() T { return T(2*random.Float64() - 1) }
}

func at[T any](m gemm.Matrix[T], i, j int) T { return m.Data[i*m.Stride+j] }

// weightsFor returns k×n weights as the options store them, and a way to read them.
func weightsFor[W any](s shape, transposed bool, draw func() W) (gemm.Matrix[W], func(p, j int) W) {
	if transposed {
		w := filled(s.n, s.k, 2, draw)
		return w, func(p, j int) W { return at(w, j, p) }
	}
	w := filled(s.k, s.n, 2, draw)
	return w, func(p, j int) W { return at(w, p, j) }
}

// nthOptions takes each layout, each activation and a missing bias in turn.
func nthOptions[T gemm.Float](nth, n int, random *rand.Rand) gemm.Options[T] {
	o := gemm.Options[T]{Transposed: nth%2 == 1, Activation: gemm.Activation(nth % 5)}
	if nth%3 != 0 {
		o.Bias = filled(1, n, 0, uniform[T](random)).Data
	}
	return o
}

func biasOf[T gemm.Float](o gemm.Options[T], j int) T {
	if o.Bias == nil {
		return 0
	}
	return o.Bias[j]
}

func activate(f gemm.Activation, x float64) float64 {
	switch f {
	case gemm.ReLU:
		return max(x, 0)
	case gemm.GELU:
		return x / 2 * math.Erfc(-x/math.Sqrt2)
	case gemm.Sigmoid:
		return (1 + math.Tanh(x/2)) / 2
	case gemm.Tanh:
		return math.Tanh(x)
	}
	return x
}

type number interface {
	gemm.Float | gemm.Byte | int32
}

// untouched fills results beforehand, and must stay in the gaps between their rows.
const untouched = 77

func results[T number](s shape) gemm.Matrix[T] { return filled(s.m, s.n, 3, always[T](untouched)) }

// verify compares each element of c with what is wanted, within a tolerance.
func verify[T number](t *testing.T, c gemm.Matrix[T], want func(i, j int) (x, tolerance float64)) {
	t.Helper()
	for index, got := range c.Data {
		i, j := index/c.Stride, index%c.Stride
		x, tolerance := float64(untouched), 0.0
		if j < c.Cols {
			x, tolerance = want(i, j)
		}
		if !(math.Abs(float64(got)-x) <= tolerance) {
			t.Fatalf("c[%d,%d] = %v, want %v ± %g", i, j, got, x, tolerance)
		}
	}
}

// dot returns a sum of k products in float64, and how far a sum in T may be from it.
func dot[T gemm.Float](k int, first float64, product func(p int) float64) (sum, tolerance float64) {
	sum, size := first, 1+math.Abs(first)
	for p := range k {
		x := product(p)
		sum, size = sum+x, size+math.Abs(x)
	}
	gap := 0x1p-52
	if T(1+gap) == 1 {
		gap = 0x1p-23
	}
	return sum, (math.Sqrt(float64(k)) + 4) * gap * size
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}
