package sparse_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/sparse"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// A pattern is a random sparse matrix.
type pattern struct {
	rows, cols           int
	density              float64
	blockRows, blockCols int
	// skewed gives some rows nothing and one everything.
	skewed bool
}

// patterns reach past one group, tile and stripe, and past the work that takes threads.
func patterns() []pattern {
	list := []pattern{
		{0, 0, 1, 1, 1, false}, {0, 5, 1, 1, 1, false}, {5, 0, 1, 1, 1, false}, {7, 9, 0, 1, 1, false}, {1, 1, 1, 1, 1, false},
		{13, 21, 0.3, 1, 1, true}, {10, 23, 0.1, 4, 4, false}, {9, 30, 0.1, 1, 4, true}, {11, 17, 0.1, 3, 5, false}, {6, 403, 0.5, 1, 1, false},
		{2, 90, 0.1, 1, 4, false}, {24, 35, 0.6, 1, 1, false},
	}
	if testing.Short() {
		return list
	}
	return append(list, pattern{3, 2, 1, 8, 8, false}, pattern{301, 1030, 0.2, 1, 1, true}, pattern{2503, 150, 0.03, 1, 1, true},
		pattern{530, 1101, 0.02, 8, 2, false}, pattern{40, 9001, 0.01, 1, 4, false}, pattern{64, 1203, 0.2, 4, 4, false}, pattern{5, 1500, 0.9, 1, 1, false})
}

// widths reach past the widest panel that the pattern gets.
func (p pattern) widths() []int {
	switch {
	case testing.Short():
		return []int{0, 1, 5, 67}
	case p.rows*p.cols < 1000:
		return []int{0, 1, 2, 3, 16, 29, 64, 131, 1100}
	}
	return []int{0, 1, 3, 16, 29, 64, 131}
}

// draw returns the pattern's matrix, and the entries that it was made from.
func draw[T sparse.Element](random *rand.Rand, p pattern, value func() T) (*sparse.Matrix[T], []sparse.Triplet[T]) {
	var entries []sparse.Triplet[T]
	for i := range p.rows {
		for j := range p.cols {
			if p.skewed && i == 2 || (!p.skewed || i%5 != 0) && random.Float64() < p.density {
				entries = append(entries, sparse.Triplet[T]{Row: i, Col: j, Value: value()})
			}
		}
	}
	random.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
	return must(must(sparse.FromTriplets(p.rows, p.cols, entries)).Blocked(p.blockRows, p.blockCols)), entries
}

// dense returns a matrix with that gap after each row but the last, next to an unreadable page.
func dense[T any](rows, cols, gap int, value func() T) gemm.Matrix[T] {
	m := gemm.Matrix[T]{Rows: rows, Cols: cols, Stride: cols + gap, Data: testenv.AtPageEdge[T](max(rows*(cols+gap)-gap, 0))}
	for i := range m.Data {
		m.Data[i] = value()
	}
	return m
}

func always[T any](x T) func() T { return func() T { return x } }

// product returns c's data with the product of the entries and b − zero in it.
func product[W sparse.Element, B sparse.Element | uint8, C sparse.Float | int32](c gemm.Matrix[C], entries []sparse.Triplet[W], b gemm.Matrix[B], zero B) []C {
	want := slices.Clone(c.Data)
	for i := range c.Rows {
		for j := range c.Cols {
			want[i*c.Stride+j] = 0
		}
	}
	for _, e := range entries {
		for j := range c.Cols {
			want[e.Row*c.Stride+j] += C(e.Value) * (C(b.Data[e.Col*b.Stride+j]) - C(zero))
		}
	}
	return want
}

func equal[T comparable](t *testing.T, what string, got, want []T) {
	t.Helper()
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("%s: element %d is %v, want %v", what, i, got[i], want[i])
		}
	}
}

// staysFast fails the test if it leaves a kernel in Go or on its checked path.
func staysFast(t *testing.T) {
	t.Cleanup(func() {
		if isa, _ := quern.Backend(); isa == "off" {
			return
		}
		for _, k := range quern.Twins() {
			if k.Fallback != nil || k.CheckedRuns > 0 {
				t.Errorf("%s: fallback %v, %d checked runs", k.Name, k.Fallback, k.CheckedRuns)
			}
		}
	})
}

func TestFloatProducts(t *testing.T) {
	staysFast(t)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	t.Run("float32", testFloatProducts[float32])
	if !testing.Short() {
		t.Run("float64", testFloatProducts[float64])
	}
}

func testFloatProducts[T sparse.Float](t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Sums of small whole numbers are exact in any order.
	small := func() T { return T(random.IntN(15) - 7) }
	for _, p := range patterns() {
		m, entries := draw(random, p, small)
		prepared := sparse.Prepare(m)
		for _, n := range p.widths() {
			for _, gap := range []int{0, 3} {
				b, c := dense(p.cols, n, gap, small), dense(p.rows, n, 2*gap, always[T](0.5))
				want := product(c, entries, b, 0)
				prepared.Multiply(c, b)
				equal(t, fmt.Sprintf("%+v by %d columns with gaps of %d", p, n, gap), c.Data, want)
			}
		}
	}
}

func TestVectors(t *testing.T) {
	staysFast(t)
	random := rand.New(rand.NewPCG(13, 14))
	small := func() float32 { return float32(random.IntN(15) - 7) }
	for _, p := range patterns() {
		m, entries := draw(random, p, small)
		x, y := dense(p.cols, 1, 0, small), dense(p.rows, 1, 0, always[float32](0.5))
		want := product(y, entries, x, 0)
		sparse.Prepare(m).MultiplyVector(y.Data, x.Data)
		equal(t, fmt.Sprintf("%+v", p), y.Data, want)
	}
	x := []float32{1, 2, 3}
	sparse.Prepare(must(sparse.FromDense(3, 3, []float32{0, 1, 0, 0, 0, 1, 1, 0, 0}))).MultiplyVector(x, x)
	equal(t, "in place", x, []float32{2, 3, 1})
}

func TestOnlyStoredValuesMeetANaN(t *testing.T) {
	p := sparse.Prepare(must(sparse.FromDense(3, 3, []float32{0, 2, 0, 1, 1, 1, 0, 0, 0})))
	y, nan := make([]float32, 3), float32(math.NaN())
	p.MultiplyVector(y, []float32{nan, 3, nan})
	if got := fmt.Sprint(y); got != "[6 NaN 0]" {
		t.Errorf("got %s", got)
	}
}

func TestProductInPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	small := func() float32 { return float32(random.IntN(9)) }
	m, entries := draw(random, pattern{30, 30, 0.2, 1, 1, false}, small)
	for _, n := range []int{1, 70} {
		x := dense(30, n, 0, small)
		want := product(x, entries, x, 0)
		sparse.Prepare(m).Multiply(x, x)
		equal(t, fmt.Sprint(n, " columns"), x.Data, want)
	}
}

func TestCallersAndThreadsGetTheSameBits(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes much work to get threads")
	}
	random := rand.New(rand.NewPCG(5, 6))
	m, _ := draw(random, pattern{900, 700, 0.2, 1, 1, false}, random.Float32)
	p, b, want := sparse.Prepare(m), dense(700, 100, 0, random.Float32), gemm.NewMatrix[float32](900, 100, nil)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	p.Multiply(want, b)
	runtime.GOMAXPROCS(8)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			c := gemm.NewMatrix[float32](900, 100, nil)
			if p.Multiply(c, b); !slices.Equal(c.Data, want.Data) {
				t.Error("the results differ")
			}
		})
	}
	callers.Wait()
}

func TestPreparedIsNoLargerThanCSR(t *testing.T) {
	if testing.Short() {
		t.Skip("the overhead is small only for large matrices")
	}
	random := rand.New(rand.NewPCG(7, 8))
	for _, p := range []pattern{{256, 256, 0.02, 1, 1, false}, {800, 320, 0.05, 1, 1, false}, {768, 3072, 0.05, 1, 1, false}, {1024, 1024, 0.3, 1, 1, false}} {
		m, _ := draw(random, p, random.Float32)
		prepared := sparse.Prepare(m)
		if csr := 8 * (m.Stored() + p.rows); prepared.Bytes() > csr {
			t.Errorf("%+v takes %d bytes, and as CSR %d", p, prepared.Bytes(), csr)
		}
	}
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	if testenv.Race || testing.Short() {
		t.Skip("the race detector empties pools at random, and hot shapes take time to compile")
	}
	random := rand.New(rand.NewPCG(9, 10))
	floats, _ := draw(random, pattern{200, 200, 0.1, 1, 1, false}, random.Float32)
	bytes, _ := draw(random, pattern{200, 200, 0.1, 1, 1, false}, extreme[int8](random))
	p, l := sparse.Prepare(floats), must(sparse.PrepareInt8(bytes, unscaled, sparse.Options{}))
	x, sums, b := gemm.NewMatrix[float32](200, 70, nil), gemm.NewMatrix[int32](200, 70, nil), gemm.NewMatrix[uint8](200, 70, nil)
	// A call that finds its shape hot compiles code for it.
	for range 20 {
		if testing.AllocsPerRun(10, func() {
			p.Multiply(x, x)
			sparse.MultiplyInt32(l, sums, b, 0)
		}) == 0 {
			return
		}
	}
	t.Error("the calls keep allocating")
}

func TestColumnsPastSixteenBits(t *testing.T) {
	if testing.Short() {
		t.Skip("the operands are large")
	}
	const cols = 300_001
	random := rand.New(rand.NewPCG(11, 12))
	small := func() float32 { return float32(random.IntN(9)) }
	for _, height := range []int{1, 4} {
		floats, entries := draw(random, pattern{6, cols, 1e-4, height, 1, false}, small)
		bytes, weights := draw(random, pattern{6, cols, 1e-4, height, 1, false}, extreme[int8](random))
		for _, n := range []int{1, 3} {
			b, c := dense(cols, n, 0, small), gemm.NewMatrix[float32](6, n, nil)
			sparse.Prepare(floats).Multiply(c, b)
			equal(t, "floats", c.Data, product(c, entries, b, 0))
			testIntegers(t, must(sparse.PrepareInt8(bytes, unscaled, sparse.Options{})), weights, n, extreme[uint8](random))
		}
	}
	// An int8 layer numbers only the columns that it uses.
	full, weights := draw(random, pattern{1, cols, 0.7, 1, 1, false}, func() int8 { return int8(random.IntN(9) - 4) })
	testIntegers(t, must(sparse.PrepareInt8(full, unscaled, sparse.Options{})), weights, 3, extreme[uint8](random))
}

func TestMisfitsPanic(t *testing.T) {
	p := sparse.Prepare(must(sparse.FromDense(2, 3, []float32{1, 0, 0, 0, 0, 1})))
	c, b := gemm.NewMatrix[float32](2, 4, nil), gemm.NewMatrix[float32](3, 4, nil)
	for want, call := range map[string]func(){
		"cannot set a 2×1 matrix to the product of 2×3 and 2×1": func() { p.MultiplyVector(c.Data[:2], b.Data[:2]) },
		"cannot set a 3×4 matrix":                               func() { p.Multiply(b, b) },
		"b is 3×4 with a stride of 4, but its data has only 11": func() { p.Multiply(c, gemm.NewMatrix(3, 4, b.Data[:11])) },
		"c has 4 columns, but a stride of 3":                    func() { p.Multiply(gemm.Matrix[float32]{Rows: 2, Cols: 4, Stride: 3, Data: c.Data}, b) },
	} {
		if got := panicOf(call); !strings.Contains(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func panicOf(call func()) (text string) {
	defer func() { text = fmt.Sprint(recover()) }()
	call()
	return ""
}
