package language

import (
	"image/color"
	"runtime"
	collector "runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
)

// The slice that the kernel starts with is soon reachable from nothing else.
func TestLoopsKeepExactlyTheMemoryThatTheyUse(t *testing.T) {
	const size, steps = 1 << 15, 400
	defer collector.SetGCPercent(collector.SetGCPercent(10))
	holder := func() *[]int { return new(slices.Repeat([]int{7}, size+1)) }
	want := churn(holder(), steps, size)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if got := Churn(holder(), steps, size); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
	if runtime.ReadMemStats(&after); after.HeapSys > before.HeapSys+steps*size*8/2 {
		t.Errorf("the heap grows from %d bytes to %d", before.HeapSys, after.HeapSys)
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

func TestClosuresThatArePassedAreInlined(t *testing.T) {
	x := make([]int, 1000)
	captures(x, x, 3, 4)
	for _, name := range []string{".Tabulate/1", ".Tabulate/2"} {
		if !slices.ContainsFunc(quern.Twins(), func(k quern.Kernel) bool { return strings.HasSuffix(k.Name, name) && k.Fallback == nil }) {
			t.Errorf("%s has not run", name)
		}
	}
}

func TestAReplacedColorModelIsCalled(t *testing.T) {
	defer func(old color.Model) { color.GrayModel = old }(color.GrayModel)
	color.GrayModel = color.ModelFunc(func(color.Color) color.Color { return color.Gray{7} })
	if got := ColorModels(make([]uint8, 4000), 100); got != 7*300 {
		t.Errorf("got %d, want %d", got, 7*300)
	}
}
