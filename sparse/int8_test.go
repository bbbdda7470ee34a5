package sparse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/sparse"
)

var unscaled = []gemm.Quantization[int8]{{Scale: 1}}

// extreme draws bytes of which most are at an end of their range.
func extreme[T gemm.Byte](random *rand.Rand) func() T {
	return func() T { return T([]int{0, 127, 128, 255, random.Int()}[random.IntN(5)]) }
}

func TestIntegerProductsAreExact(t *testing.T) {
	staysFast(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	random := rand.New(rand.NewPCG(1, 2))
	for _, p := range patterns() {
		m, entries := draw(random, p, extreme[int8](random))
		l := must(sparse.PrepareInt8(m, unscaled, sparse.Options{}))
		for _, n := range p.widths() {
			testIntegers(t, l, entries, n, extreme[uint8](random))
			if !testing.Short() {
				testIntegers(t, l, entries, n, extreme[int8](random))
			}
		}
	}
}

func testIntegers[B gemm.Byte](t *testing.T, l *sparse.Int8Layer, entries []sparse.Triplet[int8], n int, value func() B) {
	rows, cols := l.Dims()
	b, c, zero := dense(cols, n, n%3, value), dense(rows, n, n%2, always[int32](77)), value()
	want := product(c, entries, b, zero)
	sparse.MultiplyInt32(l, c, b, zero)
	equal(t, fmt.Sprintf("%d×%d by %d columns of %T", rows, cols, n, zero), c.Data, want)
}

func transposed[T any](m gemm.Matrix[T]) gemm.Matrix[T] {
	t := gemm.NewMatrix[T](m.Cols, m.Rows, nil)
	for i := range m.Rows {
		for j := range m.Cols {
			t.Data[j*t.Stride+i] = m.Data[i*m.Stride+j]
		}
	}
	return t
}

func TestFusedOutputIsThatOfADenseLayer(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles many kernels")
	}
	staysFast(t)
	// The last has several tiles, so its sums are finished apart.
	for _, p := range []pattern{{70, 70, 0.05, 1, 4, true}, {72, 72, 0.1, 1, 4, false}, {72, 72, 0.05, 4, 4, false}, {1000, 1000, 0.1, 1, 4, false}} {
		testFusedOutput(t, p, 1)
		testFusedOutput(t, p, 67)
	}
}

func testFusedOutput(t *testing.T, p pattern, n int) {
	size := p.rows
	random := rand.New(rand.NewPCG(3, 4))
	m, entries := draw(random, p, extreme[int8](random))
	w, bias := gemm.NewMatrix[int8](size, size, nil), dense(1, size, 0, random.Float32).Data
	for _, e := range entries {
		w.Data[e.Row*size+e.Col] = e.Value
	}
	scales := dense(1, size, 0, func() gemm.Quantization[int8] { return gemm.Quantization[int8]{Scale: (1 + random.Float32()) / 300} }).Data
	in, out := gemm.Quantization[uint8]{Scale: 0.01, Zero: 120}, gemm.Quantization[uint8]{Scale: 0.02, Zero: 90}
	out.Scale *= float32(size) / 70
	for _, f := range []gemm.Activation{gemm.Identity, gemm.ReLU, gemm.GELU} {
		l := must(sparse.PrepareInt8(m, scales, sparse.Options{Bias: bias, Activation: f}))
		reference := must(gemm.PackInt8(w, scales, gemm.Options[float32]{Transposed: true, Bias: bias, Activation: f}))
		b := gemm.Quantized[uint8]{Matrix: dense(size, n, 0, extreme[uint8](random)), Quantization: in}
		a := gemm.Quantized[uint8]{Matrix: transposed(b.Matrix), Quantization: in}

		got, want := gemm.NewMatrix[float32](size, n, nil), gemm.NewMatrix[float32](n, size, nil)
		sparse.MultiplyFloat32(l, got, b)
		gemm.MultiplyFloat32(reference, want, a)
		equal(t, fmt.Sprint("float32 through activation ", f), got.Data, transposed(want).Data)

		sparse.MultiplyUint8(l, gemm.Quantized[uint8]{Matrix: b.Matrix, Quantization: out}, b)
		gemm.MultiplyUint8(reference, gemm.Quantized[uint8]{Matrix: a.Matrix, Quantization: out}, a)
		equal(t, fmt.Sprint("uint8 in place through activation ", f), b.Data, transposed(a.Matrix).Data)
	}
}

func TestLongestRow(t *testing.T) {
	if testing.Short() {
		t.Skip("the row is long")
	}
	const most = 65793
	row := func(k int) *sparse.Matrix[int8] { return must(sparse.FromDense(1, k, slices.Repeat([]int8{-128}, k))) }
	c := gemm.NewMatrix[int32](1, 1, nil)
	sparse.MultiplyInt32(must(sparse.PrepareInt8(row(most), unscaled, sparse.Options{})), c, dense(most, 1, 0, always[uint8](255)), 0)
	equal(t, "the sum", c.Data, []int32{-128 * 255 * most})
	if _, err := sparse.PrepareInt8(row(most+1), unscaled, sparse.Options{}); !strings.Contains(fmt.Sprint(err), "row 0 could overflow") {
		t.Errorf("got %v", err)
	}
}

func TestBadLayers(t *testing.T) {
	type quantizations = []gemm.Quantization[int8]
	for want, c := range map[string]struct {
		q quantizations
		o sparse.Options
	}{
		"take 1 or 2 quantizations, not 0": {},
		"row 1 have a zero point of 3":     {q: quantizations{{Scale: 1}, {Scale: 1, Zero: 3}}},
		"row 0: a scale of NaN":            {q: quantizations{{Scale: float32(math.NaN())}}},
		"the bias has 1 values":            {unscaled, sparse.Options{Bias: []float32{1}}},
	} {
		if _, err := sparse.PrepareInt8(must(sparse.FromDense(2, 1, []int8{1, 2})), c.q, c.o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
