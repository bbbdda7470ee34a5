package exec_test

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"weak"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// The kernel ends only after the collections do, so without polls this hangs.
func TestCollectionsFinishWhileAKernelRuns(t *testing.T) {
	setProcs(t, 1)
	code := build(t, false, kernel.waitAtGate)
	x, g := make([]int64, 1), whileWaiting(collectTwice)
	call(code, args{x: x, gate: g}, nil)
	if x[0] != g.spins.Load() {
		t.Errorf("counted %d of %d spins", x[0], g.spins.Load())
	}
}

func TestYieldingAtEveryPoll(t *testing.T) {
	exec.YieldAtEveryPoll(t)
	code := build(t, false, func(k kernel) {
		sum := k.Loop(i64(0), k.n, i64(1), []*ir.Value{i64(0)}, func(i *ir.Value, sum []*ir.Value) []*ir.Value {
			return []*ir.Value{k.Add(sum[0], k.Mul(i, i))}
		})
		k.Store(sum[0], k.field("result"))
	})
	if got := call(code, args{n: 1000}, nil); got != 999*1000*1999/6 {
		t.Errorf("got %d", got)
	}
}

// manyLive keeps that many values alive across a callback, and adds them up after it.
func manyLive(values int) func(kernel) {
	return func(k kernel) {
		live := make([]*ir.Value, values)
		for i := range live {
			live[i] = k.Load(ir.I64, k.GEP(ir.I64, k.x, i64(int64(i))))
		}
		k.Emit(ir.OpCallback, ir.Void, i64(7))
		sum := i64(0)
		for _, v := range live {
			sum = k.Add(k.Mul(sum, i64(3)), v)
		}
		k.Store(sum, k.field("result"))
	}
}

func TestFrameSurvivesAMovingStack(t *testing.T) {
	for _, values := range []int{40, exec.StackFrameBytes / 4} {
		code, x, want := build(t, false, manyLive(values)), make([]int64, values), int64(0)
		for i := range x {
			x[i] = int64(i * i)
			want = 3*want + x[i]
		}
		got := make(chan int64)
		go func() {
			got <- call(code, args{x: x}, func(index int) {
				clear(x[:index])
				exec.GrowStack(200)
			})
		}()
		if got := <-got; got != want {
			t.Errorf("%d values: got %d, want %d", values, got, want)
		}
	}
}

func TestAllocIsZeroedAndScratchIsKeptApart(t *testing.T) {
	code := build(t, false, func(k kernel) {
		bytes := k.Mul(k.n, i64(8))
		buffers := []*ir.Value{
			k.Emit(ir.OpAlloc, ir.Ptr, bytes), k.Emit(ir.OpAlloc, ir.Ptr, bytes),
			k.Emit(ir.OpScratch, ir.Ptr, bytes), k.Emit(ir.OpScratch, ir.Ptr, bytes),
		}
		for which, buffer := range buffers {
			k.addTo(k.y, i64(0), k.And(k.Convert(ir.OpPtrToInt, buffer, ir.I64), i64(63)))
			k.For(i64(0), k.n, func(i *ir.Value) {
				if which >= 2 {
					k.Store(i64(0), k.GEP(ir.I64, buffer, i))
				}
				k.addTo(buffer, i, i64(1<<(8*which)))
			})
		}
		k.Emit(ir.OpCallback, ir.Void, i64(0))
		for _, buffer := range buffers {
			k.For(i64(0), k.n, func(i *ir.Value) { k.addTo(k.x, i, k.Load(ir.I64, k.GEP(ir.I64, buffer, i))) })
		}
	})
	for _, n := range []int{0, 1, 100, 100, 100, 50000, 3} {
		x, misaligned := make([]int64, n), make([]int64, 1)
		call(code, args{x: x, y: misaligned, n: int64(n)}, func(int) { runtime.GC() })
		if !slices.Equal(x, slices.Repeat([]int64{0x01010101}, n)) || misaligned[0] != 0 {
			t.Errorf("n = %d: got %x..., misaligned by %d", n, x[:min(n, 4)], misaligned[0])
		}
	}
}

func TestSwappedPointersStayAlive(t *testing.T) {
	code := build(t, false, func(k kernel) {
		first, second := k.x, k.GEP(ir.Ptr, k.x, i64(1))
		a, b := k.Load(ir.Ptr, first), k.Load(ir.Ptr, second)
		k.Emit(ir.OpStorePointer, ir.Void, b, first)
		k.Emit(ir.OpCallback, ir.Void, i64(0))
		k.Emit(ir.OpStorePointer, ir.Void, a, second)
	})
	block := struct {
		rows []*[100]int
		rest args
	}{rows: []*[100]int{{1}, {2}}}
	exec.Escape(block)
	held := weak.Make(block.rows[0])
	code.Call(exec.BlockOf(&block), func(int) { collectTwice() })
	if held.Value() == nil || block.rows[0][0] != 2 || block.rows[1][0] != 1 {
		t.Error("the row that only the kernel held was lost")
	}
}

// protection returns the permissions of the mapping that holds an address, or "".
func protection(t *testing.T, address uintptr) string {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil || runtime.GOOS != "linux" { // Wine shows its own
		t.Skip("only Linux lists a process's mappings")
	}
	for line := range strings.Lines(string(maps)) {
		var start, end uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err == nil && start <= address && address < end {
			return access
		}
	}
	return ""
}

func TestCodeIsNotWritable(t *testing.T) {
	code := build(t, false, func(kernel) {})
	if got := protection(t, code.Entry()); got != "r-xp" {
		t.Errorf("code is mapped %q", got)
	}
	runtime.KeepAlive(code)
}

func TestCodeIsFreedButNotWhileItRuns(t *testing.T) {
	noCode := func() bool { runtime.GC(); return exec.MappedBytes() == 0 }
	eventually(t, "earlier code is freed", noCode)
	var freedEarly bool
	g := whileWaiting(func() {
		for range 5 {
			freedEarly = freedEarly || noCode()
		}
	})
	call(build(t, false, kernel.waitAtGate), args{x: make([]int64, 1), gate: g}, nil)
	if freedEarly {
		t.Error("running code was freed")
	}
	eventually(t, "the code is freed", noCode)
}

func TestGuardedFaultsPastTheEdge(t *testing.T) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	for edge, outside := range map[exec.Edge]int{exec.Start: -1, exec.End: 12} {
		s, free, err := exec.Guarded[int32](3, edge)
		if err != nil {
			t.Skip(err)
		}
		s[0], s[2] = 1, 1
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("byte %d can be written", outside)
				}
			}()
			exec.Bytes(exec.AddressOf(s)+exec.Address(outside), 1)[0] = 1
		}()
		free()
	}
}
