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

type arguments struct {
	// words has the layout of [trial.Parameters] as a struct, with room to spare.
	words   [80]uint64
	buffers [len(trial.Operands)][]byte
	// slices has the memory of each word that points to elements.
	slices map[int][]byte
}

// A runner runs one form of a kernel.
type runner func(*arguments)

func interpreter(f *ir.Function, threads int) runner {
	f = f.Clone()
	program := interp.Load(f)
	return func(args *arguments) {
		program.Run(f, &interp.Host{Args: exec.PointerAddress(&args.words), Threads: threads})
	}
}

// call runs a kernel on a copy of an input that lies between pages which fault.
func call(job *trial.Job, in *trial.Input, run runner) (outcome trial.Outcome) {
	var buffers [len(trial.Operands)][]byte
	for i, contents := range in.Buffers {
		memory, free := trial.Guarded(contents, in.AtEnd)
		defer free()
		buffers[i] = memory
	}
	args := &arguments{buffers: buffers, slices: map[int][]byte{}}
	words := []uint64{uint64(in.Sizes[0]), uint64(in.Sizes[1]), uint64(in.Sizes[2]), uint64(in.Sizes[3]), in.Alpha}
	for i, windows := range in.Operands {
		var headers []uint64
		for _, w := range windows {
			size := job.ElemSize(i)
			args.slices[len(words)] = buffers[w.Buffer][w.Offset*size:][:w.Length*size]
			headers = append(headers, exec.AddressOf(buffers[w.Buffer])+uint64(w.Offset*size), uint64(w.Length), uint64(w.Length))
		}
		switch trial.Operands[i].Form {
		case trial.Table:
			headers = headers[:1]
		case trial.Matrix:
			rows, free := trial.Guarded(headers, in.AtEnd)
			defer free()
			headers = []uint64{exec.AddressOf(rows), uint64(len(windows)), uint64(len(windows))}
		}
		words = append(words, headers...)
	}
	copy(args.words[:], words)
	defer func() {
		if fault := recover(); fault != nil {
			outcome.Panic = fmt.Sprint(fault)
		}
		for i, memory := range buffers {
			outcome.Buffers[i] = slices.Clone(memory)
		}
		runtime.KeepAlive(args)
	}()
	run(args)
	return outcome
}
