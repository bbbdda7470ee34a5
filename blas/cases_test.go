package blas_test

import (
	"math"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	gonum "gonum.org/v1/gonum/blas"

	"github.com/quern/quern/internal/testing/testenv"
)

const noTrans, trans = gonum.NoTrans, gonum.Trans

var nan = math.NaN()

func expect[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSymmReadsOneTriangleAndNoOutput(t *testing.T) {
	c := []float64{nan, nan, nan, nan}
	impl.Dsymm(gonum.Left, gonum.Upper, 2, 2, 2, []float64{1, 2, nan, 3}, 2, []float64{1, 0, 4, 5}, 2, 0, c, 2)
	expect(t, c, 18, 20, 28, 30)
}

func TestGemmWithoutTermsOnlyScales(t *testing.T) {
	nans := slices.Repeat([]float32{float32(nan)}, 4)
	for k, alpha := range map[int]float32{2: 0, 0: float32(math.Inf(1))} {
		c := []float32{1, 2, 3, 4}
		impl.Sgemm(noTrans, noTrans, 2, 2, k, alpha, nans, 2, nans, 2, 3, c, 2)
		expect(t, c, 3, 6, 9, 12)
	}
}

func TestZeroTimesNaN(t *testing.T) {
	for _, n := range []int{1, 3, 70} {
		a, b, c := make([]float64, n*n), slices.Repeat([]float64{nan}, n*n), make([]float64, n*n)
		impl.Dgemm(noTrans, noTrans, n, n, n, 1, a, n, b, n, 0, c, n)
		if i := slices.IndexFunc(c, func(v float64) bool { return !math.IsNaN(v) }); i >= 0 {
			t.Errorf("n = %d: c[%d] is %v, want NaN", n, i, c[i])
		}
	}
}

// The zeros outside a triangle are no factors, so an infinity stays in its own row.
func TestTrmmKeepsInfinityInPlace(t *testing.T) {
	b := []float64{math.Inf(1), 1}
	impl.Dtrmm(gonum.Left, gonum.Upper, noTrans, gonum.NonUnit, 2, 1, 1, []float64{1, 2, 0, 3}, 2, b, 1)
	expect(t, b, math.Inf(1), 3)
}

func TestGerWithNegativeIncrements(t *testing.T) {
	a := make([]float64, 4)
	impl.Dger(2, 2, 1, []float64{1, 2}, -1, []float64{1, 10}, -1, a, 2)
	expect(t, a, 20, 2, 10, 1)
}

func TestNormOfExtremeValues(t *testing.T) {
	for _, v := range []float64{0, 0x1p-1070, 0x1p-530, 3, 0x1p600, math.Inf(1)} {
		expect(t, []float64{impl.Dnrm2(64, slices.Repeat([]float64{v}, 64), 1)}, 8*v)
	}
	for _, v := range []float32{0x1p-149, 0x1p120} {
		expect(t, []float32{impl.Snrm2(64, slices.Repeat([]float32{v}, 64), 1)}, 8*v)
	}
}

func TestManyGoroutines(t *testing.T) {
	skipIfShort(t)
	const m = 50000
	var group sync.WaitGroup
	for id := range 8 {
		group.Go(func() {
			x := float64(id)
			a, b, c := slices.Repeat([]float64{x, 1}, m), []float64{1, 2, 3, 4}, make([]float64, 2*m)
			want := slices.Repeat([]float64{x + 3, 2*x + 4}, m)
			for range 30 {
				clear(c)
				if impl.Dgemm(noTrans, noTrans, m, 2, 2, 1, a, 2, b, 2, 0, c, 2); !slices.Equal(c, want) {
					t.Errorf("goroutine %d has a wrong product", id)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestThreadsDoNotChangeTheBits(t *testing.T) {
	skipIfShort(t)
	const m, n = 150, 197
	random := rand.New(rand.NewPCG(3, 3))
	data := tabulate(2*n, n, func(int, int) float64 { return random.NormFloat64() }).data
	on := func(threads int) []float64 {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(threads))
		a, b := data[:n*n], slices.Clone(data[n*n:])
		impl.Dtrmm(gonum.Left, gonum.Upper, noTrans, gonum.NonUnit, m, n, 1, a, n, b, n)
		impl.Dtrsm(gonum.Right, gonum.Lower, trans, gonum.NonUnit, n, m, 1, a, n, b, n)
		impl.Dgemm(trans, noTrans, m, n, n, 1, a, n, a, n, 1, b, n)
		return b
	}
	if !slices.Equal(on(1), on(3)) {
		t.Error("three threads give other bits than one")
	}
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	skipIfShort(t)
	if testenv.Race {
		t.Skip("the race detector makes pools lose memory")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // a collection empties the pools
	for _, n := range []int{4, 40, 270} {
		a, b, c := make([]float64, n*n), make([]float64, n*n), make([]float64, n*n)
		for name, call := range map[string]func(){
			"gemm":  func() { impl.Dgemm(trans, trans, n, n, n, 2, a, n, b, n, 1, c, n) },
			"thin":  func() { impl.Dgemm(trans, trans, 3, n, n, 2, a, n, b, n, 1, c, n) },
			"symm":  func() { impl.Dsymm(gonum.Right, gonum.Lower, n, n, 2, a, n, b, n, 1, c, n) },
			"syr2k": func() { impl.Dsyr2k(gonum.Upper, trans, n, n, 2, a, n, b, n, 1, c, n) },
			"trsm":  func() { impl.Dtrsm(gonum.Right, gonum.Upper, trans, gonum.Unit, n, n, 2, a, n, c, n) },
			"trmv":  func() { impl.Dtrmv(gonum.Upper, noTrans, gonum.Unit, n, a, n, c, -2) },
			"gemv":  func() { impl.Dgemv(trans, n, n, 2, a, n, b, 2, 3, c, -1) },
			"symv":  func() { impl.Dsymv(gonum.Lower, n, 2, a, n, b, 2, 3, c, 1) },
			"ger":   func() { impl.Dger(n, n, 2, a, 2, b, 3, c, n) },
			"axpy":  func() { impl.Daxpy(n, impl.Dnrm2(n, a, 1), a, 1, c, 1) },
		} {
			// A call that finds a shape hot compiles it, and is not warm.
			warm := false
			for try := 0; try < 20 && !warm; try++ {
				warm = testing.AllocsPerRun(1, call) == 0
			}
			if !warm {
				t.Errorf("%s of size %d keeps allocating", name, n)
			}
		}
	}
}
