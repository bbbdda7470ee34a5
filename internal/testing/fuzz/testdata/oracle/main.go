// This program runs kernels as the Go compiler builds them, and compares the twins of methods with those.
package main

import (
	"encoding/gob"
	"fmt"
	"log"
	"os"
	"reflect"
	"slices"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/testing/fuzz/scratch/kernels"
	"github.com/quern/quern/internal/testing/fuzz/trial"
)

func main() {
	quern.SetStrict(true)
	jobs, reports := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for {
		var job trial.Job
		if jobs.Decode(&job) != nil {
			return
		}
		if err := reports.Encode(try(&job)); err != nil {
			log.Fatal(err)
		}
	}
}

func try(job *trial.Job) (report trial.Report) {
	for i, in := range job.Inputs {
		if method := kernels.Methods[job.Name]; method != nil {
			fmt.Fprintf(os.Stderr, "input %d, the method and its twin\n", i)
			before := checkedRuns()
			if difference := job.Disagreement(callMethod(job, in, method, true), callMethod(job, in, method, false)); difference != "" {
				report.Problem = "the method's twin: " + difference
				break
			}
			if checkedRuns() > before {
				report.Checked = append(report.Checked, i)
			}
		}
		report.Outcomes = append(report.Outcomes, call(job, in, kernels.Functions[job.Name]))
	}
	return report
}

func checkedRuns() (runs uint64) {
	for _, twin := range quern.Twins() {
		runs += twin.CheckedRuns
	}
	return runs
}

func callMethod(job *trial.Job, in trial.Input, caller any, twin bool) trial.Outcome {
	var results string
	outcome := call(job, in, caller, reflect.ValueOf(twin), reflect.ValueOf(&results))
	outcome.Results = results
	return outcome
}

// call runs a function on some first arguments, and a copy of an input that lies between pages which fault.
func call(job *trial.Job, in trial.Input, function any, args ...reflect.Value) (outcome trial.Outcome) {
	for i, contents := range in.Buffers {
		memory, free := trial.Guarded(contents, in.AtEnd)
		defer free()
		in.Buffers[i] = memory
	}
	f := reflect.ValueOf(function)
	for _, size := range in.Sizes {
		args = append(args, reflect.ValueOf(size))
	}
	args = append(args, reflect.NewAt(f.Type().In(len(args)), reflect.ValueOf(&in.Alpha).UnsafePointer()).Elem())
	for i, windows := range in.Operands {
		t := f.Type().In(len(args))
		view := func(t reflect.Type, w trial.Window) reflect.Value {
			if w.Length == 0 {
				return reflect.Zero(t)
			}
			first := reflect.ValueOf(&in.Buffers[w.Buffer][w.Offset*job.ElemSize(i)]).UnsafePointer()
			if t.Kind() == reflect.Pointer {
				return reflect.NewAt(t.Elem(), first)
			}
			return reflect.SliceAt(t.Elem(), first, w.Length)
		}
		if trial.Operands[i].Form != trial.Matrix {
			args = append(args, view(t, windows[0]))
			continue
		}
		rows := reflect.MakeSlice(t, len(windows), len(windows))
		for row, w := range windows {
			rows.Index(row).Set(view(t.Elem(), w))
		}
		args = append(args, rows)
	}
	defer func() {
		if fault := recover(); fault != nil {
			outcome.Panic = fmt.Sprint(fault)
		}
		for i, memory := range in.Buffers {
			outcome.Buffers[i] = slices.Clone(memory)
		}
	}()
	f.Call(args)
	return outcome
}
