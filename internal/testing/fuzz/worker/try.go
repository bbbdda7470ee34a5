package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/fuzz/trial"
	"github.com/quern/quern/ir"
)

const (
	// maxInterpreted is the most work for the interpreter. Beyond it the reference is
	// code without the loop optimizer, which agreed with it on the smaller inputs.
	maxInterpreted = 2e5
	// minThreaded is well below the work at which threads start to pay.
	minThreaded = 5e4
	manyThreads = 3
)

// A build is one compilation of the kernel.
type build struct {
	name    string
	source  *ir.Function
	options compile.Options
	looped  *ir.Function // after the first pass, the loop optimizer
	code    *exec.Code   // nil if looped is to be interpreted
	// regroups says that the loop optimizer owns to grouping a float sum in another way.
	regroups bool
}

func (b *build) run(args *trial.Arguments) { b.code.Call(exec.BlockOf(&args.Words), nil) }

// try compares all forms of a job's kernel, and returns the first disagreement.
func try(job *trial.Job, report *trial.Report) error {
	m, err := llvmtext.Parse(job.Name, job.IR)
	if err != nil {
		return err
	}
	settled := m.Funcs[0]
	if err := compile.Settle(settled, compile.Options{Verify: true}); err != nil {
		return withStack(err)
	}
	cpus := cpusFor(job)
	builds, err := buildAll(settled, cpus, report)
	if err != nil {
		return err
	}
	others, err := strangers(job, settled, cpus[job.Seed/2%uint64(len(cpus))])
	if err != nil {
		return err
	}
	builds = append(builds, others...)
	interpret := interpreter(settled, 1)
	for i := range job.Inputs {
		in, reference, compared := &job.Inputs[i], interpret, builds
		if in.Work > maxInterpreted {
			reference, compared = builds[0].run, builds[1:]
		}
		general := builds[1+in.Sizes[3]%len(cpus)]
		alike := []*build{general}
		if i%3 == 1 || len(job.Inputs) == 1 || job.Reassociate && i%3 == 0 {
			special, err := specialize(settled, in.Sizes, general.options.CPU)
			if err != nil {
				return err
			}
			compared, alike = append(slices.Clip(compared), special), append(alike, special)
		}
		fmt.Fprintf(os.Stderr, "input %d, the reference\n", i)
		want := call(job, in, reference)
		checked := builds[1].code.Checked.Load()
		for _, b := range compared {
			if err := b.check(job, i, want); err != nil {
				return err
			}
		}
		if builds[1].code.Checked.Load() > checked {
			report.Checked = append(report.Checked, i)
		}
		if in.Work < 10*maxInterpreted {
			if err := audit(job, in, general.looped); err != nil {
				return fmt.Errorf("%s, from the loop optimizer: %w", general.name, err)
			}
		}
		if job.Reassociate {
			if !general.regroups {
				alike = append(alike, builds[0]) // the run time may then race it
			}
			if err := checkGrouping(*job, *in, alike); err != nil {
				return err
			}
		}
		report.Outcomes = append(report.Outcomes, want)
	}
	if job.Public {
		return tryPublic(job, report, cpus[job.Seed/2%uint64(len(cpus))])
	}
	return nil
}

// cpusFor returns records that this machine can run the code of.
func cpusFor(job *trial.Job) []*target.CPU {
	cpus := []*target.CPU{new(*target.Host())}
	if cpus[0].ISA == target.AVX512 {
		cpus = append(cpus, target.Baseline(target.AVX2))
	}
	if job.Cramped {
		cpus[0] = target.Baseline(cpus[0].ISA)
		for _, cpu := range cpus {
			cpu.L1, cpu.L2, cpu.L3 = 2<<10, 8<<10, 32<<10
		}
	}
	return cpus
}

func buildAll(settled *ir.Function, cpus []*target.CPU, report *trial.Report) ([]*build, error) {
	plain, err := generate("scalar code", settled, compile.Options{CPU: target.Host(), NoLoops: true})
	if err != nil {
		return nil, err
	}
	builds := []*build{plain}
	for _, cpu := range cpus {
		start := time.Now()
		b, err := generate(cpu.ISA.String(), settled, compile.Options{CPU: cpu})
		if err != nil {
			return nil, err
		}
		report.CompileTime = max(report.CompileTime, time.Since(start))
		for v := range b.looped.Instructions {
			report.Vectors = report.Vectors || v.Type.IsVector()
			report.Threads = report.Threads || v.Op == ir.OpFork
		}
		builds = append(builds, b)
	}
	return builds, nil
}

// specialize compiles for exact sizes, as is done for shapes that come up often.
func specialize(settled *ir.Function, sizes [4]int, cpu *target.CPU) (*build, error) {
	f := settled.Clone()
	constants := map[*ir.Value]*ir.Value{}
	for _, v := range f.Entry().Values {
		if offset, ok := compile.ArgumentOffset(v); ok && offset < 8*len(sizes) {
			constants[v] = ir.ConstInt(v.Type, int64(sizes[offset/8]))
		}
	}
	o := compile.Options{CPU: cpu, Verify: true}
	if err := compile.Specialize(f, constants, &o); err != nil {
		return nil, withStack(err)
	}
	return generate(o.CPU.ISA.String()+" for exact sizes", f, o)
}

func generate(name string, f *ir.Function, o compile.Options) (*build, error) {
	fmt.Fprintf(os.Stderr, "compiling %s\n", name)
	b := &build{name: name, source: f, options: o}
	o.Verify = true
	o.After = func(_ string, f *ir.Function) {
		if b.looped == nil {
			b.looped = f.Clone()
		}
	}
	result, err := compile.Generate(f.Clone(), o)
	if err == nil {
		b.regroups = slices.ContainsFunc(result.Remarks, func(r loop.Remark) bool { return r.Regroups })
		b.code, err = exec.Load(name, result.Image)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, withStack(err))
	}
	return b, nil
}

func withStack(err error) error {
	if internal, ok := errors.AsType[*compile.InternalError](err); ok {
		return fmt.Errorf("%w\n%s", err, internal.Stack)
	}
	return err
}

func (b *build) check(job *trial.Job, input int, want trial.Outcome) error {
	in := &job.Inputs[input]
	if b.code == nil {
		if in.Work > maxInterpreted {
			return nil
		}
		fmt.Fprintf(os.Stderr, "input %d, %s\n", input, b.name)
		if difference := differ(job, call(job, in, interpreter(b.looped, manyThreads)), want); difference != "" {
			return fmt.Errorf("%s: %s", b.name, difference)
		}
		return nil
	}
	for _, threads := range []int{1, manyThreads} {
		if threads > 1 && in.Work < minThreaded {
			break
		}
		fmt.Fprintf(os.Stderr, "input %d, %s on %d threads\n", input, b.name, threads)
		exec.SetMaxThreads(threads)
		if difference := differ(job, call(job, in, b.run), want); difference != "" {
			return fmt.Errorf("%s on %d threads, from %s: %s", b.name, threads, b.blame(job, in, threads, want), difference)
		}
	}
	return nil
}

func differ(job *trial.Job, got, want trial.Outcome) string {
	if got.Panic != want.Panic {
		return fmt.Sprintf("the panic is %q, want %q", got.Panic, want.Panic)
	}
	return job.Difference(got, want)
}

// blame names the first pass whose output the interpreter finds wrong.
func (b *build) blame(job *trial.Job, in *trial.Input, threads int, want trial.Outcome) string {
	if in.Work > 10*maxInterpreted {
		return "some pass"
	}
	culprit, o := "", b.options
	o.After = func(pass string, f *ir.Function) {
		if culprit == "" && differ(job, call(job, in, interpreter(f, threads)), want) != "" {
			culprit = "pass " + pass
		}
	}
	if _, err := compile.Generate(b.source.Clone(), o); err != nil {
		return err.Error()
	}
	return cmp.Or(culprit, "the back end")
}
