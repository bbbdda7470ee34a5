package main

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

// An auditor finds the faults that seldom change a result: tasks that touch the
// same memory, and writes that miss their buffer.
type auditor struct {
	buffers [][]byte
	visits  [][]visit // for each byte of each buffer
	finding error
}

// A visit is what the tasks of one fork did to a byte.
type visit struct {
	fork, task      int32
	shared, written bool
}

// audit interprets a kernel that has been through the loop optimizer.
func audit(job *trial.Job, in *trial.Input, f *ir.Function) error {
	var a auditor
	program := interp.Load(f)
	call(job, in, func(args *trial.Arguments) {
		a.buffers, a.visits = args.Buffers[:], make([][]visit, len(args.Buffers))
		program.Run(f, &interp.Host{Args: exec.PointerAddress(&args.Words), Threads: manyThreads, Watch: a.watch})
	})
	return a.finding
}

func (a *auditor) watch(access interp.Access) {
	if a.finding != nil || access.Scratch || access.Allocated {
		return
	}
	i := slices.IndexFunc(a.buffers, access.Within)
	if i < 0 && access.Write {
		a.finding = fmt.Errorf("a write of %d bytes lies outside all memory", access.Bytes)
	}
	if i < 0 || access.Fork == 0 {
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
		v.shared, v.written = v.shared || v.task != now.task, v.written || access.Write
		if v.shared && v.written {
			a.finding = fmt.Errorf("tasks %d and %d race for byte %d of %s's buffer", v.task, now.task, at, trial.Operands[i].Name)
			return
		}
	}
}
