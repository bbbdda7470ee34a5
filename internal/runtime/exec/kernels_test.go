package exec_test

import (
	"reflect"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// args is the block of every kernel in these tests.
type args struct {
	x, y   []int64
	n      int64
	gate   *gate
	result int64
}

// A gate holds a kernel in a loop until a test opens it.
type gate struct{ open, spins atomic.Int64 }

// A kernel is a trusted function being built, with its arguments loaded.
type kernel struct {
	*ir.Builder
	x, y, n, gate *ir.Value
}

func i64(n int64) *ir.Value { return ir.ConstInt(ir.I64, n) }

func (k kernel) field(name string) *ir.Value {
	field, _ := reflect.TypeFor[args]().FieldByName(name)
	return k.GEP(ir.I8, k.Emit(ir.OpArgs, ir.Ptr), i64(int64(field.Offset)))
}

func (k kernel) addTo(slice, index, value *ir.Value) {
	at := k.GEP(ir.I64, slice, index)
	k.Store(k.Add(k.Load(ir.I64, at), value), at)
}

// waitAtGate counts its spins in x[0] too, and so keeps using that address.
func (k kernel) waitAtGate() {
	loop, after := k.NewBlock("wait"), k.NewBlock("open")
	k.Br(loop)
	k.SetBlock(loop)
	k.addTo(k.gate, i64(1), i64(1))
	k.addTo(k.x, i64(0), i64(1))
	k.CondBr(k.ICmp(ir.EQ, k.Load(ir.I64, k.gate), i64(0)), loop, after)
	k.SetBlock(after)
}

// build compiles a kernel. With onStack its operands may be on the stack.
func build(t testing.TB, onStack bool, body func(kernel)) *exec.Code {
	t.Helper()
	cpu, why := jit.Host()
	if cpu.ISA == target.Off {
		t.Skip(why)
	}
	if onStack && !exec.VerifiedRuntime {
		t.Skip("operands always escape on this Go release")
	}
	f := ir.NewModule().NewFunc("test", ir.Void)
	f.Trusted = true
	k := kernel{Builder: ir.NewBuilder(f.NewBlock("entry"))}
	load := func(t *ir.Type, name string) *ir.Value { return k.Load(t, k.field(name)).With(ir.Invariant) }
	k.x, k.y, k.n, k.gate = load(ir.Ptr, "x"), load(ir.Ptr, "y"), load(ir.I64, "n"), load(ir.Ptr, "gate")
	body(k)
	k.Ret()
	result, err := compile.Generate(f, compile.Options{CPU: cpu, NoLoops: true, Verify: true})
	if err != nil {
		t.Fatal(err)
	}
	code, err := exec.Load(t.Name(), result.Image)
	if err != nil {
		t.Fatal(err)
	}
	if onStack {
		code.AllowStack(exec.LayoutOf(reflect.TypeFor[args]()))
	}
	return code
}

// call runs code with its operands on the heap.
func call(code *exec.Code, a args, callback func(int)) int64 {
	exec.Escape(a)
	code.Call(exec.BlockOf(&a), callback)
	if a.gate != nil {
		a.gate.open.Load() // the race detector did not see the kernel read it
	}
	return a.result
}

// whileWaiting opens the gate after doing something while a kernel spins at it.
func whileWaiting(do func()) *gate {
	g := new(gate)
	go func() {
		for g.spins.Load() == 0 {
			time.Sleep(time.Millisecond)
		}
		do()
		g.open.Store(1)
	}()
	return g
}

func collectTwice() {
	runtime.GC()
	runtime.GC()
}

func setProcs(t *testing.T, n int) {
	old := runtime.GOMAXPROCS(n)
	t.Cleanup(func() { runtime.GOMAXPROCS(old) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
