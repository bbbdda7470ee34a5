package exec_test

import (
	"runtime"
	"testing"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// onShrinkableStack runs f on a stack that is far too large, so that every
// collection would like to move it.
func onShrinkableStack(f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		exec.GrowStack(2000)
		f()
	}()
	<-done
}

func TestStackOperandsDuringCollections(t *testing.T) {
	setProcs(t, 1)
	for name, body := range map[string]func(kernel){
		"in place": func(k kernel) {
			k.Emit(ir.OpCountChecked, ir.Void)
			k.waitAtGate()
			k.Emit(ir.OpCountChecked, ir.Void)
		},
		"on copies": func(k kernel) {
			k.Emit(ir.OpCountChecked, ir.Void)
			k.Store(k.n, k.Emit(ir.OpScratch, ir.Ptr, i64(8)))
			k.Emit(ir.OpCallback, ir.Void, i64(0))
			k.waitAtGate()
			k.Emit(ir.OpCountChecked, ir.Void)
		},
	} {
		code, g := build(t, true, body), whileWaiting(collectTwice)
		onShrinkableStack(func() {
			var x [4]int64
			code.Call(exec.BlockOf(&args{x: x[:], gate: g}), func(int) {})
			if x[0] != g.spins.Load() || code.Checked.Load() != 2 {
				t.Errorf("%s: counted %d of %d spins, and %d checked runs", name, x[0], g.spins.Load(), code.Checked.Load())
			}
		})
	}
}

func TestCopiesOverlapAndFollowAGrowingStack(t *testing.T) {
	code := build(t, true, func(k kernel) {
		k.For(i64(0), k.n, func(i *ir.Value) {
			k.addTo(k.y, i, k.Load(ir.I64, k.GEP(ir.I64, k.x, i)))
			k.Emit(ir.OpCallback, ir.Void, i64(0))
		})
		k.Store(i64(99), k.field("result"))
	})
	done := make(chan struct{})
	go func() {
		defer close(done)
		s, depth := [5]int64{1, 2, 3, 4, 5}, 8
		a := args{x: s[:4], y: s[1:], n: 4}
		code.Call(exec.BlockOf(&a), func(int) {
			depth *= 3
			exec.GrowStack(depth)
			s[4] += 100
		})
		if want := [5]int64{1, 3, 6, 10, 415}; s != want || a.result != 99 || &a.x[0] != &s[0] {
			t.Errorf("got %v and %d, want %v and 99", [5]int64(s), a.result, want)
		}
	}()
	<-done
}

func TestStackOperandsKeepWritesBeforeAPanic(t *testing.T) {
	for _, viaGo := range []bool{false, true} {
		code := build(t, true, func(k kernel) {
			if viaGo {
				k.Emit(ir.OpCallback, ir.Void, i64(0))
			}
			k.Store(i64(5), k.x)
			k.Check(k.ICmp(ir.ULT, k.n, i64(2)), ir.FaultIndex, k.n, i64(2))
		})
		func() {
			var x [2]int64
			defer func() {
				if _, ok := recover().(runtime.Error); !ok || x[0] != 5 {
					t.Errorf("panicked: %v, x[0] = %d", ok, x[0])
				}
			}()
			code.Call(exec.BlockOf(&args{x: x[:], n: 2}), func(int) {})
		}()
	}
}
