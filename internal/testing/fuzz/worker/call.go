package main

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

// A runner runs one form of a kernel.
type runner func(*trial.Arguments)

func interpreter(f *ir.Function, threads int) runner {
	f = f.Clone()
	program := interp.Load(f)
	return func(args *trial.Arguments) {
		program.Run(f, &interp.Host{Args: exec.PointerAddress(&args.Words), Threads: threads})
	}
}

// call runs a kernel on a copy of an input that lies between pages which fault.
func call(job *trial.Job, in *trial.Input, run runner) (outcome trial.Outcome) {
	args, free := job.Arguments(in)
	defer free()
	defer func() {
		if fault := recover(); fault != nil {
			outcome.Panic = fmt.Sprint(fault)
		}
		for i, memory := range args.Buffers {
			outcome.Buffers[i] = slices.Clone(memory)
		}
		runtime.KeepAlive(args)
	}()
	run(args)
	return outcome
}
