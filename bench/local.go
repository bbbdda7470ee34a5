package bench

import (
	"fmt"
	"runtime"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
)

// Func starts a contender that is a Go function over the problem's operands.
// It runs with GOMAXPROCS set to its number of threads.
func Func(call func()) Starter {
	return Compiled(func() (func(), Build, error) { return call, Build{}, nil })
}

// Compiled is [Func] for a function that has to be built first.
func Compiled(build func() (func(), Build, error)) Starter {
	return func(operands []Operand, threads int) (_ Runner, _ Build, err error) {
		defer panicToError(&err)
		call, built, err := build()
		if err != nil {
			return nil, built, err
		}
		r := &localRunner{call: call, operands: operands, threads: threads}
		for _, o := range operands {
			if o.Access == Update {
				r.updated = append(r.updated, o)
			}
		}
		return r, built, nil
	}
}

// FirstCall calls a function twice and returns how much longer the first call
// took. For a twin that has not run yet, that is its compile time.
func FirstCall(call func()) time.Duration {
	start := exec.Clock()
	call()
	first := exec.Clock() - start
	call()
	second := exec.Clock() - start - first
	return max(first-second, 0)
}

type localRunner struct {
	call              func()
	operands, updated []Operand
	threads           int
}

func (r *localRunner) Collect() error { return nil }
func (r *localRunner) Close() error   { return nil }

func (r *localRunner) Restore() error {
	restore(r.operands)
	return nil
}

func (r *localRunner) Run(warmups, calls int) (total time.Duration, err error) {
	defer panicToError(&err)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(r.threads))
	call := r.call
	for range warmups {
		call()
		restore(r.updated)
	}
	if len(r.updated) == 0 {
		start := exec.Clock()
		for range calls {
			call()
		}
		return exec.Clock() - start, nil
	}
	for i := range calls {
		if i > 0 {
			restore(r.updated)
		}
		start := exec.Clock()
		call()
		total += exec.Clock() - start
	}
	return total, nil
}

func restore(operands []Operand) {
	for _, o := range operands {
		o.Restore()
	}
}

// panicToError lets the other contenders go on when one panics.
func panicToError(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("panic: %v", p)
	}
}
