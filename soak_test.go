package quern_test

import (
	"flag"
	"io"
	"math/rand/v2"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/runtime/exec"
)

var (
	long = flag.Bool("long", false, "try every small shape, 100,000 compiles and a million distinct shapes")
	soak = flag.Duration("soak", time.Second, "how long TestSoak runs")
)

// effort picks a size for -short, for a plain run, or for -long.
func effort(short, usual, thorough int) int {
	switch {
	case *long:
		return thorough
	case testing.Short():
		return short
	}
	return usual
}

// atDepth calls f with about that many kilobytes of stack in use.
//
//go:noinline
func atDepth(kilobytes int, f func()) byte {
	var pad [1024]byte
	if kilobytes == 0 {
		f()
	} else {
		pad[kilobytes] = atDepth(kilobytes-1, f)
	}
	return pad[kilobytes/2]
}

// smooth asks nothing of Go, so its twin runs in place on a slice on the stack.
//
//quern:kernel serialSmooth serial
func smooth(x []uint32, rounds int) {
	for range rounds {
		for i := 1; i < len(x); i++ {
			x[i] += x[i-1] >> 1
		}
	}
}

// checkOnStack calls the serial twins on arrays that stay on the stack.
func checkOnStack(t *testing.T, random *rand.Rand) {
	var a, b, got, want [48 * 48]float32
	m, n, k := random.IntN(49), random.IntN(49), random.IntN(49)
	goProduct(m, n, k, fill(random, a[:]), fill(random, b[:]), want[:])
	serialProduct(m, n, k, a[:], b[:], got[:])
	x := [200]uint32{random.Uint32()}
	y, rounds := x, random.IntN(1000)
	smooth(x[:], rounds)
	serialSmooth(y[:], rounds)
	if got != want || x != y {
		t.Errorf("on the stack, %d×%d×%d or %d rounds are wrong", m, n, k, rounds)
	}
}

// TestSoak calls twins and built kernels from 64 goroutines, while programs are replaced
// and freed, under collections, moving stacks, the profiler, the tracer and changes of GOMAXPROCS.
func TestSoak(t *testing.T) {
	needMachineCode(t)
	setProcs(t, 4)
	defer quern.SetStrict(quern.SetStrict(true))
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	var current atomic.Pointer[product[float32]]
	replace := func() {
		f, _ := mustCompile[product[float32]](t, productModule[float32](0))
		current.Store(&f)
	}
	replace()

	var callers sync.WaitGroup
	end := time.Now().Add(*soak)
	for seed := range uint64(64) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 5))
			for time.Now().Before(end) && !t.Failed() {
				limit := []int{3, 40, 160}[random.IntN(3)]
				m, n, k := random.IntN(limit), random.IntN(limit), random.IntN(limit)
				a, b := fill(random, make([]float32, m*k)), fill(random, make([]float32, k*n))
				got, want := make([]float32, m*n), make([]float32, m*n)
				goProduct(m, n, k, a, b, want)
				for _, f := range slices.Repeat([]product[float32]{*current.Load(), twinProduct[float32]}, 5) {
					clear(got)
					atDepth(random.IntN(100), func() { f(m, n, k, a, b, got) })
					if !slices.Equal(got, want) {
						t.Errorf("%d×%d×%d is wrong", m, n, k)
					}
				}
				atDepth(random.IntN(500), func() {})
				checkOnStack(t, random)
			}
		})
	}
	for i := 1; time.Now().Before(end); i++ {
		runtime.GC()
		if i%8 == 0 {
			replace()
			runtime.GOMAXPROCS(1 + i/8%5)
		}
	}
	callers.Wait()
}

// memoryInUse returns the bytes of heap and code that survive collection.
func memoryInUse() int64 {
	for range 4 {
		runtime.GC()
		time.Sleep(5 * time.Millisecond) // code is freed by another goroutine
	}
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc) + exec.MappedBytes()
}

func TestMemoryStaysFlatOverCompiles(t *testing.T) {
	needMachineCode(t)
	compiles := effort(100, 500, 100_000)
	m, x := productModule[float32](0), make([]float32, 3)
	compile := func() {
		f, _ := mustCompile[product[float32]](t, m, quern.NoLoopOptimizer())
		f(1, 1, 1, x[:1], x[1:2], x[2:])
	}
	compile()
	before := memoryInUse()
	for range compiles {
		compile()
	}
	grown := memoryInUse() - before
	if t.Logf("%d compiles left %d bytes behind", compiles, grown); grown > 256<<10 {
		t.Fail()
	}
}

func TestMemoryStaysFlatOverShapes(t *testing.T) {
	needMachineCode(t)
	side := effort(12, 30, 100)
	f, p := mustCompile[product[float32]](t, productModule[float32](0), quern.NoThreads())
	a, b, c := make([]float32, side*side), make([]float32, side*side), make([]float32, side*side)
	before := memoryInUse()
	for i := range side * side * side {
		f(1+i%side, 1+i/side%side, 1+i/side/side, a, b, c)
	}
	grown, shapes := memoryInUse()-before, p.Kernels()[0].Shapes
	if t.Logf("%d shapes have code, and memory grew by %d bytes", shapes, grown); grown > 2<<20 || shapes > 512 {
		t.Fail()
	}
	runtime.KeepAlive(f)
}

// BenchmarkStopTheWorld reports how long a running kernel keeps the world from stopping.
func BenchmarkStopTheWorld(b *testing.B) {
	setProcs(b, 2)
	const n = 2000
	f, _ := mustCompile[product[float32]](b, productModule[float32](0), quern.NoThreads())
	x, y, z := make([]float32, n*n), make([]float32, n*n), make([]float32, n*n)
	var stop atomic.Bool
	var kernel sync.WaitGroup
	kernel.Go(func() {
		for !stop.Load() {
			f(n, n, n, x, y, z)
		}
	})
	var waits []time.Duration
	for b.Loop() {
		time.Sleep(time.Millisecond)
		start := time.Now()
		runtime.ReadMemStats(new(runtime.MemStats))
		waits = append(waits, time.Since(start))
	}
	stop.Store(true)
	kernel.Wait()
	slices.Sort(waits)
	b.ReportMetric(float64(waits[len(waits)/2].Microseconds()), "µs-median")
	b.ReportMetric(float64(waits[len(waits)*99/100].Microseconds()), "µs-p99")
}
