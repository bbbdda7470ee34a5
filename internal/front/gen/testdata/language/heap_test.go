package language

import (
	"context"
	"runtime"
	"testing"
)

// A collector is a context that collects garbage whenever a kernel asks it for its
// error, and then reuses the memory that was freed.
type collector struct {
	context.Context
	peak uint64
	junk []int
}

const churnSize = 1 << 15

func (c *collector) Err() error {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	c.peak = max(c.peak, stats.HeapAlloc)
	for range 4 {
		c.junk = make([]int, churnSize+1)
		c.junk[0] = -1
	}
	return nil
}

func TestLoopsKeepOnlyTheMemoryThatTheyUse(t *testing.T) {
	few, many := &collector{}, &collector{}
	Churn(few, 5, churnSize)
	if got, want := Churn(many, 100, churnSize), churn(nil, 100, churnSize); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
	if many.peak > few.peak+4*8*churnSize {
		t.Errorf("the heap grows from %d bytes in 5 iterations to %d in 100", few.peak, many.peak)
	}
}

func TestSerialArgumentsStayOnTheStack(t *testing.T) {
	var lastError error
	if allocs := testing.AllocsPerRun(100, func() {
		x, y := [300]float32{1, 2}, [300]float32{3, 4}
		var sum float32
		if sum, lastError = Dot(x[:], y[:]); sum != 11 {
			t.Errorf("got %v, want 11", sum)
		}
	}); allocs != 0 || lastError != nil {
		t.Errorf("%v allocations a call, error %v", allocs, lastError)
	}
}
