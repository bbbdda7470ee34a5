// Package compiler is how a generated file links the JIT. Programs do not use it directly.
package compiler

import (
	"errors"
	"strings"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin/v2"
)

// JIT compiles a twin's IR for this CPU, on its first call.
type JIT struct{}

// Check returns why this process cannot run new code, or nil.
func (JIT) Check() error {
	if cpu, why := jit.Host(); cpu.ISA == target.Off {
		return errors.New(why)
	}
	return nil
}

// Compile compiles a kernel that has IR.
func (JIT) Compile(k *twin.Kernel, linkage process.Linkage) (_ process.Counters, err error) {
	defer compile.Recover("set-up", &err)
	text, found := *k.IR, true
	if k.Sum != 0 {
		if _, text, found = strings.Cut(text, twin.Heading(k.Sum)); !found {
			return nil, errors.New("its IR and its Go file were not generated together; run quern gen")
		}
		text, _, _ = strings.Cut(text, "\n;")
	}
	o := compile.Options{CPU: target.Host(), NoThreads: linkage.Stack != nil, Shortcut: k.Words}
	settled := func() (*ir.Function, error) {
		m, err := llvmtext.Parse(k.Name, text)
		if err != nil {
			return nil, err
		}
		f := m.Funcs[0]
		if err := f.Verify(); err != nil {
			return nil, &compile.InternalError{Pass: "quern gen", Cause: err}
		}
		return f, compile.Settle(f, o)
	}
	f, err := settled()
	if err != nil {
		return nil, err
	}
	code, err := jit.NewRemade(k.Name, f, settled, o, linkage)
	if err != nil {
		return nil, err
	}
	return code, nil
}
