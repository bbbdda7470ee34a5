package bench

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// An evictor empties the caches by reading a buffer several times their size.
// It only reads: dirty lines would make the next call pay for writing them back.
type evictor struct{ filler []byte }

func (e *evictor) evict() {
	if e.filler == nil {
		e.filler = filler(beyondCaches(1))
	}
	// Every CPU reads, because each has private caches and a call may run on any.
	together(runtime.NumCPU(), 1, func(int) {
		runtime.KeepAlive(bytes.IndexByte(e.filler, 0))
	})
}

// filler returns n bytes that are all written, as untouched pages would map to
// one page of zeros.
func filler(n int) []byte {
	s := Aligned[byte](n)
	for i := range s {
		s[i] = 1
	}
	return s
}

// together runs work on n threads at once, so many times over, and returns the
// least time that they took. They spin between tries: the system often wakes two
// threads on one CPU, and moves one only if both stay busy.
func together(n, tries int, work func(thread int)) time.Duration {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	var arrived atomic.Int64
	var running sync.WaitGroup
	epoch, starts, ends := exec.Clock(), make([]time.Duration, tries*n), make([]time.Duration, tries*n)
	for thread := range n {
		running.Go(func() {
			for try := range tries {
				arrived.Add(1)
				for arrived.Load() < int64((try+1)*n) {
					runtime.Gosched()
				}
				starts[try*n+thread] = exec.Clock()
				work(thread)
				ends[try*n+thread] = exec.Clock()
			}
		})
	}
	running.Wait()
	least := exec.Clock() - epoch
	for try := range tries {
		least = min(least, slices.Max(ends[try*n:][:n])-slices.Min(starts[try*n:][:n]))
	}
	return least
}
