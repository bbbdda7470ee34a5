package main

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

// An auditor finds the faults that seldom change a result: tasks that depend on
// each other's timing, and writes that miss their buffer.
type auditor struct {
	buffers [][]byte
	visits  [][]visit // for each byte of each buffer
	finding error
	// pending is the last access, which is judged once it has been made.
	pending interp.Access
}

// A visit is what the tasks of one fork did to a byte.
type visit struct {
	fork, task      int32
	shared, written bool
	// value is the last that was written, and own says that the latest task has written.
	value byte
	own   bool
	// unsettled says that it has had several values, or that a task has read another's.
	// Otherwise tasks may share it, as the strips of a pipeline do the rows between them.
	unsettled bool
}

// audit interprets a kernel that has been through the loop optimizer.
func audit(job *trial.Job, in *trial.Input, f *ir.Function) error {
	var a auditor
	program := interp.Load(f)
	call(job, in, func(args *trial.Arguments) {
		a.buffers, a.visits = args.Buffers[:], make([][]visit, len(args.Buffers))
		program.Run(f, &interp.Host{Args: exec.PointerAddress(&args.Words), Threads: manyThreads, Watch: a.watch})
		a.judge(a.pending)
	})
	return a.finding
}

func (a *auditor) watch(access interp.Access) {
	a.judge(a.pending)
	a.pending = access
	if a.finding == nil && access.Write && !access.Scratch && !access.Allocated && !slices.ContainsFunc(a.buffers, access.Within) {
		a.finding = fmt.Errorf("a write of %d bytes lies outside all memory", access.Bytes)
	}
}

func (a *auditor) judge(access interp.Access) {
	if a.finding != nil || access.Fork == 0 {
		return
	}
	i := slices.IndexFunc(a.buffers, access.Within)
	if i < 0 {
		return
	}
	if a.visits[i] == nil {
		a.visits[i] = make([]visit, len(a.buffers[i]))
	}
	first, now := int(access.At-exec.AddressOf(a.buffers[i])), visit{fork: int32(access.Fork), task: int32(access.Task)}
	for at := first; at < first+access.Bytes; at++ {
		v := &a.visits[i][at]
		if v.fork != now.fork {
			*v = now
		}
		if v.task != now.task {
			v.task, v.shared, v.own = now.task, true, false
		}
		if value := a.buffers[i][at]; access.Write {
			v.unsettled = v.unsettled || v.written && value != v.value
			v.value, v.written, v.own = value, true, true
		}
		if v.unsettled = v.unsettled || !v.own; v.shared && v.written && v.unsettled {
			a.finding = fmt.Errorf("task %d races with another for byte %d of %s's buffer", now.task, at, trial.Operands[i].Name)
			return
		}
	}
}
