package exec

import (
	"math"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/quern/quern/ir"
)

func runtimeErrorOf(t *testing.T, f func()) (text string) {
	t.Helper()
	defer func() {
		err, ok := recover().(runtime.Error)
		if !ok {
			t.Fatal("no runtime.Error")
		}
		text = err.Error()
	}()
	f()
	return ""
}

func TestRaiseHasGosText(t *testing.T) {
	var array [5]int
	var nothing *int
	s, nine, seven, zero, minus, huge := make([]int, 5), 9, 7, 0, -3, uint64(math.MaxUint64)
	wide := make([]int, 20)
	for _, c := range []struct {
		fault ir.Fault
		x, y  int64
		inGo  func()
	}{
		{ir.FaultIndex, 9, 5, func() { _ = s[nine] }},
		{ir.FaultIndex, -3, 5, func() { _ = s[minus] }},
		{ir.FaultIndex + ir.FaultUnsigned, -1, 5, func() { _ = s[huge] }},
		{ir.FaultSliceLen, 9, 5, func() { _ = array[:nine] }},
		{ir.FaultSliceLen, -3, 5, func() { _ = array[:minus] }},
		{ir.FaultSliceLen + ir.FaultUnsigned, -1, 5, func() { _ = array[:huge] }},
		{ir.FaultSliceCap, 9, 5, func() { _ = s[:nine] }},
		{ir.FaultSliceOrder, 9, 7, func() { _ = wide[nine:seven] }},
		{ir.FaultSliceOrder, -3, 7, func() { _ = wide[minus:seven] }},
		{ir.FaultSlice3Len, 9, 5, func() { _ = array[:0:nine] }},
		{ir.FaultSlice3Cap, 9, 5, func() { _ = s[:0:nine] }},
		{ir.FaultSlice3Max, 9, 7, func() { _ = wide[:nine:seven] }},
		{ir.FaultSlice3Order, 9, 7, func() { _ = wide[nine:seven:10] }},
		{ir.FaultConvert, 9, 5, func() { _ = [9]int(s) }},
		{ir.FaultDivide, 0, 0, func() { _ = nine / zero }},
		{ir.FaultShift, 0, 0, func() { _ = nine << minus }},
		{ir.FaultMakeLen, 0, 0, func() { s = make([]int, minus) }},
		{ir.FaultMakeCap, 0, 0, func() { s = make([]int, 1, minus) }},
		{ir.FaultNil, 0, 0, func() { zero = *nothing }},
	} {
		got, want := runtimeErrorOf(t, func() { Raise(c.fault, c.x, c.y) }), runtimeErrorOf(t, c.inGo)
		if got != want {
			t.Errorf("fault %d: got %q, want %q", c.fault, got, want)
		}
	}
}

func TestDisjointAgreesWithEveryPair(t *testing.T) {
	random, memory := rand.New(rand.NewPCG(1, 2)), make([]byte, 200)
	type access struct {
		start, end Address
		written    bool
	}
	var spans Spans
	answers := map[bool]int{}
	for range 5000 {
		var operands []uint64
		var all []access
		var tables [][][]byte
		for range 1 + random.IntN(3) {
			bytes, written := random.Uint64N(12), random.Uint64N(2)
			rows := make([][]byte, 1+random.IntN(3))
			for i := range rows {
				rows[i] = memory[random.IntN(180):]
				all = append(all, access{AddressOf(rows[i]), AddressOf(rows[i]) + bytes, written == 1})
			}
			if tables = append(tables, rows); len(rows) == 1 {
				operands = append(operands, AddressOf(rows[0]), math.MaxUint64, bytes, written)
			} else {
				operands = append(operands, AddressOf(rows), uint64(len(rows)), bytes, written)
			}
		}
		want := true
		for i, a := range all {
			for _, b := range all[:i] {
				want = want && !((a.written || b.written) && max(a.start, b.start) < min(a.end, b.end))
			}
		}
		if got := spans.Disjoint(operands); got != want {
			t.Fatalf("Disjoint(%v) = %v", all, got)
		}
		answers[want]++
		runtime.KeepAlive(tables)
	}
	if answers[true] < 500 || answers[false] < 500 {
		t.Errorf("the cases are one-sided: %v", answers)
	}
}

func TestDisjointLeavesItsOperandsOnTheStack(t *testing.T) {
	var spans Spans
	if allocs := testing.AllocsPerRun(10, func() {
		spans.Disjoint([]uint64{64, math.MaxUint64, 8, 1, 128, math.MaxUint64, 8, 0})
	}); allocs != 0 {
		t.Errorf("%v allocations a call", allocs)
	}
}

// Users keep IR and machine code that hold these numbers.
func TestStoredNumbersNeverChange(t *testing.T) {
	for i, fault := range []ir.Fault{
		ir.FaultIndex, ir.FaultSliceLen, ir.FaultSliceCap, ir.FaultSliceOrder, ir.FaultSlice3Len, ir.FaultSlice3Cap, ir.FaultSlice3Max, ir.FaultSlice3Order,
		ir.FaultConvert, ir.FaultDivide, ir.FaultShift, ir.FaultMakeLen, ir.FaultMakeCap, ir.FaultNil, ir.FaultAccess, ir.FaultUnreachable,
	} {
		if int(fault) != i {
			t.Errorf("fault %d has become %d", i, fault)
		}
	}
	if ir.RowSpan != RowSpan {
		t.Errorf("a span has %d operands in the IR, and %d in a request", ir.RowSpan, RowSpan)
	}
}
