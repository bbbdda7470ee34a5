package exec_test

import (
	"bytes"
	"context"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// forking runs n tasks and then returns the number of threads.
func forking(task func(k kernel, index *ir.Value)) func(kernel) {
	return func(k kernel) {
		threads := k.Emit(ir.OpThreads, ir.I64, i64(0))
		task(k, k.Emit(ir.OpFork, ir.I64, k.n))
		k.Emit(ir.OpJoin, ir.Void)
		k.Store(threads, k.field("result"))
	}
}

// addIndex adds each task's index plus one to its element, by way of scratch memory.
var addIndex = forking(func(k kernel, index *ir.Value) {
	own := k.Emit(ir.OpScratch, ir.Ptr, i64(8))
	k.Store(i64(1), own)
	k.For(i64(0), index, func(*ir.Value) {
		k.addTo(own, i64(0), i64(1))
		k.addTo(k.x, index, i64(0))
	})
	k.addTo(k.x, index, k.Load(ir.I64, own))
})

func checkAddIndex(t *testing.T, code *exec.Code, tasks int) (threads int64) {
	x := make([]int64, tasks)
	threads = call(code, args{x: x, n: int64(tasks)}, nil)
	for i, got := range x {
		if got != int64(i+1) {
			t.Errorf("task %d of %d left %d", i, tasks, got)
			break
		}
	}
	return threads
}

// meet makes each of n tasks wait until all have begun, and then at the gate.
var meet = forking(func(k kernel, index *ir.Value) {
	k.Store(i64(1), k.GEP(ir.I64, k.y, index))
	k.For(i64(0), k.n, func(other *ir.Value) {
		loop, after := k.NewBlock("meet"), k.NewBlock("met")
		k.Br(loop)
		k.SetBlock(loop)
		k.Store(index, k.x)
		k.CondBr(k.ICmp(ir.EQ, k.Load(ir.I64, k.GEP(ir.I64, k.y, other)), i64(0)), loop, after)
		k.SetBlock(after)
	})
	k.waitAtGate()
})

func meetAt(code *exec.Code, tasks int, g *gate) {
	call(code, args{x: make([]int64, 1), y: make([]int64, tasks), n: int64(tasks), gate: g}, nil)
}

func TestEachTaskRunsOnce(t *testing.T) {
	setProcs(t, 4)
	code := build(t, false, addIndex)
	var callers sync.WaitGroup
	for range 3 {
		callers.Go(func() {
			for tasks := 1; tasks < 300; tasks++ {
				checkAddIndex(t, code, tasks)
			}
		})
	}
	callers.Wait()
}

// tally counts the runs of each task.
type tally []int

func (t tally) Run(task int) { t[task]++ }

func TestSharedGoTasksRunOnce(t *testing.T) {
	setProcs(t, 4)
	for tasks := range 200 {
		runs := make(tally, tasks)
		exec.Share(runs, tasks)
		if i := slices.IndexFunc(runs, func(n int) bool { return n != 1 }); i >= 0 {
			t.Fatalf("task %d of %d ran %d times", i, tasks, runs[i])
		}
	}
}

func TestThreadsFollowTheLimits(t *testing.T) {
	code := build(t, false, addIndex)
	defer exec.SetMaxThreads(0)
	for _, c := range []struct{ procs, limit, want int }{{3, 0, 3}, {1, 0, 1}, {4, 2, 2}, {2, 8, 2}, {5, -1, 5}} {
		setProcs(t, c.procs)
		exec.SetMaxThreads(c.limit)
		if got := checkAddIndex(t, code, 20); got != int64(c.want) {
			t.Errorf("%+v: %d threads", c, got)
		}
	}
}

// The first call holds every worker until the second has returned.
func TestNoCallWaitsForABusyWorker(t *testing.T) {
	setProcs(t, 4)
	other := build(t, false, addIndex)
	meetAt(build(t, false, meet), 4, whileWaiting(func() {
		collectTwice()
		if threads := checkAddIndex(t, other, 50); threads != 2 {
			t.Errorf("the second call's share is %d threads", threads)
		}
	}))
}

func TestWorkersCarryTheCallersLabels(t *testing.T) {
	if !exec.VerifiedRuntime {
		t.Skip("labels are not read on this Go release")
	}
	setProcs(t, 2)
	code := build(t, false, meet)
	for _, name := range []string{"first", "second"} {
		var profile bytes.Buffer
		g := whileWaiting(func() { pprof.Lookup("goroutine").WriteTo(&profile, 1) })
		pprof.Do(context.Background(), pprof.Labels("caller", name), func(context.Context) { meetAt(code, 2, g) })
		got := 0 // a worker that has yet to start has the label too, from its go statement
		for stack := range strings.SplitSeq(profile.String(), "\n\n") {
			if strings.Contains(stack, `"caller":"`+name+`"`) && strings.Contains(stack, "runTasks") {
				got++
			}
		}
		if got != 2 {
			t.Errorf("%d tasks have the label %s:\n%s", got, name, &profile)
		}
	}
}

func TestIdleWorkersEnd(t *testing.T) {
	setProcs(t, 3)
	code := build(t, false, addIndex)
	checkAddIndex(t, code, 10)
	eventually(t, "the workers end", func() bool { return exec.LiveWorkers() == 0 })

	synctest.Test(t, func(t *testing.T) { checkAddIndex(t, code, 10) })
	if exec.LiveWorkers() != 0 {
		t.Error("a worker was started inside a synctest bubble")
	}
}

func BenchmarkForkJoin(b *testing.B) {
	code := build(b, false, forking(func(kernel, *ir.Value) {}))
	for b.Loop() {
		call(code, args{n: int64(runtime.GOMAXPROCS(0))}, nil)
	}
}

func BenchmarkCall(b *testing.B) {
	code := build(b, false, func(kernel) {})
	for b.Loop() {
		call(code, args{}, nil)
	}
}

func TestBriefWorkWakesNoWorkerUnlessItKeepsComing(t *testing.T) {
	setProcs(t, 4)
	code := build(t, false, func(k kernel) { k.Store(k.Emit(ir.OpThreads, ir.I64, i64(1)), k.field("result")) })
	granted := func(calls int, gap time.Duration) (count int) {
		for range calls {
			if time.Sleep(gap); call(code, args{}, nil) > 1 {
				count++
			}
		}
		return count
	}
	for granted(1, time.Millisecond) > 0 { // until the workers of other tests sleep
	}
	if n := granted(200, 100*time.Microsecond); n > 0 {
		t.Errorf("%d calls far apart got threads", n)
	}
	if n := granted(100_000, 0); n == 0 {
		t.Error("no call of a long run got threads")
	}
}
