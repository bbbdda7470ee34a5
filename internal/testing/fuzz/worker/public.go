package main

import (
	"fmt"
	"os"
	osexec "os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/intake"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

// A public kernel is one as a user of the builder or of clang gives it: with
// parameters, and without checks.
type public struct {
	*ir.Function
	module *ir.Module
	// words says where in [arguments] each parameter is.
	words []int
}

// tryPublic compares the way of quern.Compile with the interpreter, which needs no checks put in.
func tryPublic(job *trial.Job, report *trial.Report, cpu *target.CPU) error {
	p, err := newPublic(job)
	if p == nil {
		return err
	}
	report.Public = true
	compiled, interpret, err := p.runners(cpu)
	if err != nil {
		return fmt.Errorf("as a user's module: %w\n%v", withStack(err), p.module)
	}
	exec.SetMaxThreads(manyThreads)
	for i := range job.Inputs {
		in := &job.Inputs[i]
		if in.Work > maxInterpreted {
			continue
		}
		fmt.Fprintf(os.Stderr, "input %d, as a user's module\n", i)
		if difference := job.Disagreement(call(job, in, compiled), call(job, in, interpret)); difference != "" {
			return fmt.Errorf("as a user's module on %v: %s\n%v", cpu.ISA, difference, p.module)
		}
	}
	return nil
}

// newPublic returns nil for a kernel that has no public form, as it loads pointers or makes memory.
func newPublic(job *trial.Job) (*public, error) {
	m, err := llvmtext.Parse(job.Name, job.IR)
	if err != nil {
		return nil, err
	}
	p := &public{Function: m.Funcs[0], module: m}
	p.Trusted = false
	parameters := map[*ir.Value]*ir.Value{}
	possible := true
	p.Expand(func(_ *ir.Builder, v *ir.Value) *ir.Value {
		v.Flags &= ir.Fast &^ ir.Contract // the interpreter would not fuse
		switch {
		case v.Op == ir.OpCheck:
			return nil
		case v.Op == ir.OpLoad && inBlock(v.Args[0]):
			parameters[v] = p.NewValue(ir.OpParam, v.Type)
			p.Params, p.words = append(p.Params, parameters[v]), append(p.words, offsetOf(v.Args[0])/8)
		case v.Op == ir.OpLoad && v.Type == ir.Ptr, v.Op == ir.OpAlloc, v.Op == ir.OpScratch, v.Op == ir.OpStore && inBlock(v.Args[1]):
			possible = false
		case v.Op == ir.OpExp, v.Op == ir.OpLog, v.Op == ir.OpTanh, v.Op == ir.OpSin:
			possible = false // only the compiler would pick their float32 forms
		}
		return v
	})
	if !possible {
		return nil, nil
	}
	p.ReplaceUses(parameters)
	for _, block := range p.Blocks {
		block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool { return parameters[v] != nil || inBlock(v) })
	}
	text := m.String()
	if job.Optimizer != nil {
		optimizer := osexec.Command(job.Optimizer[0], job.Optimizer[1:]...)
		optimizer.Stdin = strings.NewReader(text)
		output, err := optimizer.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%s: %w: %s\n%s", job.Optimizer[0], err, output, text)
		}
		text = string(output)
	}
	if p.module, err = llvmtext.Parse(job.Name, text); err != nil {
		return nil, fmt.Errorf("%w\n%s", err, text)
	}
	p.Function = p.module.Func(p.Name)
	return p, nil
}

func inBlock(address *ir.Value) bool {
	return address.Op == ir.OpArgs || address.Op == ir.OpGEP && inBlock(address.Args[0])
}

func offsetOf(address *ir.Value) int {
	if address.Op == ir.OpArgs {
		return 0
	}
	return offsetOf(address.Args[0]) + int(address.Args[1].Int())*address.Elem.Size()
}

// values returns a number, or else memory, for each parameter.
func (p *public) values(args *trial.Arguments, number func(bits uint64), memory func([]byte)) {
	for i, word := range p.words {
		if t := p.Params[i].Type; t == ir.Ptr {
			memory(args.Slices[word])
		} else {
			number(ir.ConstBits(t, args.Words[word]).Bits)
		}
	}
}

func (p *public) runners(cpu *target.CPU) (compiled, interpreted runner, err error) {
	m, err := intake.Accept(p.module)
	if err != nil {
		return nil, nil, err
	}
	if compiled, err = p.compile(m, cpu); err != nil {
		return nil, nil, err
	}
	f := m.Func(p.Name)
	if err := lower.Function(f); err != nil {
		return nil, nil, err
	}
	program := interp.Load(f)
	return compiled, func(args *trial.Arguments) {
		var words []interp.Word
		p.values(args,
			func(bits uint64) { words = append(words, interp.Word{Bits: bits}) },
			func(memory []byte) { words = append(words, interp.Pointer(memory)) })
		program.Call(f, words...)
	}, nil
}

func (p *public) compile(m *intake.Module, cpu *target.CPU) (runner, error) {
	o := compile.Options{CPU: cpu, Verify: true}
	f, _, err := m.Bind(m.Func(p.Name), o)
	if err == nil {
		err = compile.Settle(f, o)
	}
	if err != nil {
		return nil, err
	}
	b, err := generate("a user's module", f, o)
	return func(args *trial.Arguments) {
		block := make([]uint64, bind.FirstParamWord)
		block[bind.GlobalsWord] = m.Memory.Address()
		p.values(args,
			func(bits uint64) { block = append(block, bits) },
			func(memory []byte) { block = append(block, exec.AddressOf(memory), uint64(len(memory))) })
		b.code.Call(exec.BlockOf(&block[0]), nil)
		runtime.KeepAlive(m)
	}, err
}
