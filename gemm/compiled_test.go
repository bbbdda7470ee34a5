package gemm_test

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/testing/testenv"
)

func isNative() bool {
	isa, _ := quern.Backend()
	return isa != "off"
}

// TestMain fails unless all that the tests did ran as machine code, on its fast path.
func TestMain(m *testing.M) {
	quern.SetStrict(isNative())
	status := m.Run()
	for _, k := range quern.Twins() {
		if k.CheckedRuns > 0 {
			fmt.Printf("%s took the checked path %d times\n", k.Name, k.CheckedRuns)
			status = 1
		}
	}
	os.Exit(status)
}

func TestWarmCallsDoNotAllocate(t *testing.T) {
	if testenv.Race {
		t.Skip("the race detector empties pools at random")
	}
	forSquareLayers(t, func(t *testing.T, l multiplier, a gemm.Matrix[float32]) {
		c, batch := gemm.NewMatrix[float32](a.Rows, a.Cols, nil), gemm.NewBatch(4, 4, a.Data)
		// A call that finds its shape hot compiles code for it.
		for range 20 {
			if testing.AllocsPerRun(10, func() {
				l.Multiply(c, a)
				l.Multiply(c, c)
				gemm.MultiplyBatch(100, gemm.NewBatch(4, 4, c.Data), batch, batch)
			}) == 0 {
				return
			}
		}
		t.Error("the calls keep allocating")
	})
}

func TestPackedSize(t *testing.T) {
	for _, s := range []shape{{0, 256, 256}, {0, 257, 1001}, {0, 800, 320}} {
		w := gemm.NewMatrix[int8](s.k, s.n, nil)
		bytes := uint64(math.MaxUint64)
		for range 5 { // the count includes what other goroutines allocate meanwhile
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			must(plainInt8(w, 0))
			runtime.ReadMemStats(&after)
			bytes = min(bytes, after.TotalAlloc-before.TotalAlloc)
		}
		if float64(bytes) > 1.1*float64(len(w.Data)) {
			t.Errorf("%d×%d weights take %d bytes", s.k, s.n, bytes)
		}
	}
}
