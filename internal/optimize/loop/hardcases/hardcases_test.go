package hardcases

import (
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
)

func TestMain(m *testing.M) {
	isa, _ := quern.Backend()
	quern.SetStrict(isa != "off") // short calls must reach the machine code too
	os.Exit(m.Run())
}

func upTo(n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = i + 1
	}
	return s
}

func expect(t *testing.T, got, want []int) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

// likeGo runs a twin and its function on equal memory of that length.
func likeGo(t *testing.T, n int, twin, plain func(s []int)) {
	t.Helper()
	got, want := upTo(n), upTo(n)
	twin(got)
	plain(want)
	expect(t, got, want)
}

func TestLoopsAreNotFused(t *testing.T) {
	r := make([]int, 5)
	Differences(6, make([]int, 6), r)
	expect(t, r, []int{1, 3, 5, 7, 9})
	const n = 1 << 19
	likeGo(t, n, func(r []int) { Differences(n, make([]int, n), r) }, func(r []int) { differences(n, make([]int, n), r) })
}

func TestTransposeOntoItself(t *testing.T) {
	a := upTo(9)
	AddTransposed(3, a, a)
	expect(t, a, []int{2, 6, 10, 10, 10, 14, 17, 22, 18})
	likeGo(t, 700*700, func(a []int) { AddTransposed(700, a, a) }, func(a []int) { addTransposed(700, a, a) })
}

func TestLaterElementsSeeTheUpdate(t *testing.T) {
	a := upTo(5)
	AddElement(a, 2)
	expect(t, a, []int{4, 5, 6, 10, 11})
	for _, p := range []int{0, 77, 1<<19 - 1} {
		likeGo(t, 1<<19, func(a []int) { AddElement(a, p) }, func(a []int) { addElement(a, p) })
	}
}

func TestVariablesSwapAtOnce(t *testing.T) {
	out := make([]int, 8)
	Fibonacci(out)
	expect(t, out, []int{0, 1, 1, 2, 3, 5, 8, 13})
	likeGo(t, 1000, Fibonacci, fibonacci)
}

func TestLoopWithNoIteration(t *testing.T) { likeGo(t, 12, NoIteration, noIteration) }

func TestDivisionStopsAtZero(t *testing.T) {
	for _, before := range []int{0, 1 << 16} {
		d := append(slices.Repeat([]int{1}, before), 1, 2, 3, 4, 5, 0, 6, 10)
		y := make([]int, len(d))
		func() {
			defer func() {
				if err, ok := recover().(runtime.Error); !ok || !strings.Contains(err.Error(), "divide by zero") {
					t.Errorf("the panic is %v", err)
				}
			}()
			Divide(y, d)
		}()
		expect(t, y, append(slices.Repeat([]int{60}, before), 60, 30, 20, 15, 12, 0, 0, 0))
	}
}

func TestEmptySumStoresZeros(t *testing.T) {
	for _, n := range []int{3, 700} {
		c := slices.Repeat([]float32{7}, n*n)
		if Product(n, n, 0, nil, nil, c); slices.ContainsFunc(c, func(x float32) bool { return x != 0 }) {
			t.Errorf("size %d: old values are left", n)
		}
	}
}

func TestZeroTimesNaN(t *testing.T) {
	for _, n := range []int{2, 300} {
		b, c := make([]float32, n*n), make([]float32, n*n)
		b[n+1] = float32(math.NaN())
		Product(n, n, n, make([]float32, n*n), b, c)
		for i, x := range c {
			if math.IsNaN(float64(x)) != (i%n == 1) {
				t.Fatalf("size %d: c[%d] is %v", n, i, x)
			}
		}
	}
}

func TestOtherSpellingsPassTheirGuards(t *testing.T) {
	var a, b, got, want [64][64]float64
	rows := func(m *[64][64]float64) (rows [][]float64) {
		for i := range m {
			rows = append(rows, m[i][:])
		}
		return rows
	}
	for i := range 64 * 64 {
		a[i/64][i%64], b[i%64][i/64] = float64(i%7), float64(i%5-2)
	}
	ProductOfArrays(&a, &b, &got)
	ProductOfRows(rows(&a), rows(&b), rows(&got))
	productOfArrays(&a, &b, &want)
	if productOfRows(rows(&a), rows(&b), rows(&want)); got != want {
		t.Error("the products differ from Go's")
	}
	for _, k := range quern.Twins() {
		if strings.Contains(k.Name, "ProductOf") && k.CheckedRuns > 0 {
			t.Errorf("%s took its checked path", k.Name)
		}
	}
}

func TestSlicesAndPaddingPassTheirGuards(t *testing.T) {
	const n = 50
	starts, ids, x := []int{0, 3, 3, 20, 21, 40}, slices.Repeat([]int{2, -1, 0, 7, 5}, 8), upTo(8*n)
	likeGo(t, 5*n, func(y []int) { SumSlicedRows(n, starts, ids, x, y) }, func(y []int) { sumSlicedRows(n, starts, ids, x, y) })
	likeGo(t, 40*n, func(y []int) { SumUnlessPadding(n, ids, x, y) }, func(y []int) { sumUnlessPadding(n, ids, x, y) })
	likeGo(t, 13, func(y []int) { SumChunks(x, y) }, func(y []int) { sumChunks(x, y) })
	for _, k := range quern.Twins() {
		if strings.Contains(k.Name, ".Sum") && k.CheckedRuns > 0 {
			t.Errorf("%s took its checked path", k.Name)
		}
	}
}

func TestCounterWrapsAround(t *testing.T) {
	const k = math.MaxInt - 5
	likeGo(t, 100, func(y []int) { CountFrom(k, y) }, func(y []int) { countFrom(k, y) })
}

func TestBackwardWindowIsEmpty(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	const n = 4000
	a, b := upTo(12*n), upTo(12*n)
	for _, top := range []int{1000, 3000} {
		SweepWindow(2, top, 10, 3000, 10, n, a, b)
	}
	expect(t, a, upTo(12*n))
	expect(t, b, upTo(12*n))
}

func TestDivisionStaysUnderItsCondition(t *testing.T) {
	x, table := upTo(500), upTo(600)
	for _, b := range []int{0, 2} {
		likeGo(t, 500, func(y []int) { ShiftByQuotient(5, b, x, table, y) }, func(y []int) { shiftByQuotient(5, b, x, table, y) })
	}
}

func TestClampedColumnStaysInItsRow(t *testing.T) {
	for _, n := range []int{20, 70} {
		got := slices.Repeat([]int32{1, 2, 3, 4, 5, 6, 7}, n*n)
		want := slices.Clone(got)
		AddClamped(n, got)
		if addClamped(n, want); !slices.Equal(got, want) {
			t.Errorf("size %d: the result differs from Go's", n)
		}
	}
}

// Counts pass what narrow lanes hold, and the least lies before, at and after a cache line's start.
func TestLongFoldsFromAnyAddress(t *testing.T) {
	text, x := make([]byte, 200_000), upTo(1200)
	for start := range 70 {
		n := []int{1<<15 - 1, 1 << 15, 1<<16 + 1, 199_000}[start%4]
		for at := range 10 {
			x[start+at] = -5
			if zeros, least := CountAndLeast(text[start:][:n], x[start:]); zeros != n || least != -5 {
				t.Fatalf("from %d: got %d and %d, want %d and -5", start, zeros, least, n)
			}
			x[start+at] = 0
		}
		x[start] = -9 // outside the next slice
	}
}

func TestUnusedTableMayBeNil(t *testing.T) {
	run := func(update func(m, k int, x []int, table [][]int)) func([]int) {
		return func(s []int) {
			update(3, 0, nil, nil)
			update(3, 20, upTo(400), slices.Collect(slices.Chunk(s, 20)))
		}
	}
	likeGo(t, 400, run(UpdateTable), run(updateTable))
}

func TestDiagonalWaitsForItsNeighbour(t *testing.T) {
	likeGo(t, 100*100, func(a []int) { SumDiagonal(100, a) }, func(a []int) { sumDiagonal(100, a) })
}
