package fuzz

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quern/quern/internal/testing/fuzz/trial"
)

// A Case is a program and the calls to try it on.
type Case struct {
	*Program
	Recipes []Recipe
}

// NewCase returns the case for a seed.
func NewCase(seed uint64) Case {
	p := Generate(seed)
	return Case{p, p.recipes(seed)}
}

func (c Case) String() string {
	var text strings.Builder
	text.WriteString(formatted(c.Source("kernel")))
	if c.disguise != nil {
		_, method, _ := strings.Cut(c.methodSource(""), "//quern:")
		method, _, _ = strings.Cut(method, "\nfunc call")
		text.WriteString(formatted("//quern:" + method))
	}
	if c.Public {
		fmt.Fprintf(&text, "// and as a user's module, after the passes %q\n", c.Passes)
	}
	if c.Cramped {
		text.WriteString("// with cramped caches\n")
	}
	for _, r := range c.Recipes {
		fmt.Fprintf(&text, "// %v\n", r)
	}
	return text.String()
}

// A Verdict is what came of a case.
type Verdict struct {
	// Problem is "" if all agreed.
	Problem string
	// AgainstGo says that only the Go compiler's code disagreed.
	AgainstGo bool
	// Passed counts the calls that went well, and Panicked those of them that panicked.
	Passed, Panicked int
	// Slow lists the calls that took the checked path, although all their operands were in order.
	Slow []Recipe
	// Vectors and Threads say whether the generated code uses those.
	Vectors, Threads bool
	// Method and Public say that it was tried in those forms too.
	Method, Public bool
	// CompileTime is that of its slowest build.
	CompileTime time.Duration
}

// A Checker runs cases. Its files go into one scratch folder.
type Checker struct {
	module module
	worker process
	opt    string
	// hasOracle says that Go here rounds every product, as nofuse does, and converts
	// floats that are out of range as the worker's architecture does. Yields need no second opinion.
	hasOracle bool
}

// A Machine says how to build and start the worker.
type Machine struct {
	Arch string
	// Emulator, if any, is the command that runs it.
	Emulator []string
	// Yielding makes generated code save its registers and yield at every poll.
	Yielding bool
	// Opt, if set, is the path of LLVM's optimizer.
	Opt string
}

// NewChecker builds the worker from this package's source folder.
func NewChecker(source, scratch string, m Machine) (*Checker, error) {
	worker := filepath.Join(scratch, "worker.exe")
	module, err := newModule(source, filepath.Join(scratch, "oracle"))
	if err != nil {
		return nil, err
	}
	c := &Checker{module: module, opt: m.Opt, hasOracle: m.Arch == "amd64" && !m.Yielding}
	c.worker.command = append(m.Emulator, worker)
	env := []string{"GOARCH=" + m.Arch}
	if m.Yielding {
		env = append(env, "GOFLAGS=-tags=quern_unverified")
	}
	return c, goBuild(filepath.Join(source, "worker"), env, "-o", worker)
}

// Close ends the worker.
func (c *Checker) Close() error { return c.worker.stop() }

// Check runs a batch of cases, which share the cost of starting Go's tools.
// With againstGo it also compares those that do not fuse with the Go compiler.
func (c *Checker) Check(cases []Case, againstGo bool) ([]Verdict, error) {
	againstGo = againstGo && c.hasOracle
	texts, err := c.module.lower(cases, againstGo)
	if err != nil {
		return nil, err
	}
	// Twins use the best instruction set, or for cramped cases AVX2.
	oracles := map[bool]*process{false: {}, true: {env: []string{"QUERN_ISA=avx2"}}}
	if againstGo {
		program, err := c.module.build()
		if err != nil {
			return nil, err
		}
		for _, oracle := range oracles {
			oracle.command = []string{program}
			defer oracle.stop()
		}
	}
	verdicts := make([]Verdict, len(cases))
	for i, each := range cases {
		job := c.jobFor(each, kernelName(i), texts[i])
		report, err := c.worker.ask(job)
		if err != nil {
			return nil, err
		}
		v := &verdicts[i]
		if *v = each.verdictOf(report); againstGo && each.NoFuse && v.Problem == "" {
			want, err := oracles[each.Cramped].ask(job)
			if err != nil {
				return nil, err
			}
			v.compare(job, report, want)
			if v.Method = each.disguise != nil; v.Slow == nil {
				v.Slow = each.needlesslyChecked(want)
			}
		}
	}
	return verdicts, nil
}

func (c *Checker) jobFor(each Case, name, text string) *trial.Job {
	job := &trial.Job{Name: name, IR: text, Seed: each.Seed, Types: each.Types, Reassociate: each.Reassociate, Cramped: each.Cramped, Public: each.Public}
	if each.Passes != "" && c.opt != "" {
		// The target makes LLVM vectorize, as clang's does.
		job.Optimizer = []string{c.opt, "-S", "-mtriple=x86_64", "-mcpu=haswell", "-passes=" + each.Passes}
	}
	for _, recipe := range each.Recipes {
		job.Inputs = append(job.Inputs, each.input(recipe))
	}
	return job
}

func (c Case) verdictOf(report trial.Report) Verdict {
	v := Verdict{
		Problem: report.Problem, Passed: len(report.Outcomes), Slow: c.needlesslyChecked(report),
		Vectors: report.Vectors, Threads: report.Threads, Public: report.Public, CompileTime: report.CompileTime,
	}
	for _, outcome := range report.Outcomes {
		if outcome.Panic != "" {
			v.Panicked++
		}
	}
	return v
}

func (c Case) needlesslyChecked(report trial.Report) (recipes []Recipe) {
	for _, i := range report.Checked {
		if r := c.Recipes[i]; i < len(report.Outcomes) && !r.Overlap && !r.Short && !r.Special && report.Outcomes[i].Panic == "" && slices.Min(r.Sizes[:]) > 2 {
			recipes = append(recipes, r)
		}
	}
	return recipes
}

func (v *Verdict) compare(job *trial.Job, report, fromGo trial.Report) {
	v.Problem, v.AgainstGo = fromGo.Problem, fromGo.Problem != ""
	for i, want := range fromGo.Outcomes {
		if difference := job.Disagreement(report.Outcomes[i], want); difference != "" {
			v.Problem, v.AgainstGo, v.Passed = "against the Go compiler: "+difference, true, i
			return
		}
	}
}
