package quern

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/intake"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/ir"
)

// A Program is a compiled module. It is safe for concurrent use. Its code is freed
// once the Program and the functions that [Func] gave for it are unreachable.
type Program struct {
	settings settings

	mu          sync.Mutex // guards the rest
	module      *intake.Module
	functions   []*function
	compileTime time.Duration
}

// A function is one of a Program's that is ready to be called.
type function struct {
	process.Outcome
	Kernel    *jit.Kernel
	signature *bind.Signature
	globals   *bind.Globals
	// Without a kernel, the interpreter runs the settled function.
	interpreter *interp.Program
	settled     *ir.Function
}

// Compile verifies a module and compiles it for this machine. It does not change
// or keep m. A function that others call is inlined into them, and is compiled by
// itself only if [Func] asks for it.
//
// Where no code can be generated, the Program runs in an interpreter and gives the
// same results, unless [SetStrict] makes that an error.
func Compile(m *ir.Module, options ...Option) (*Program, error) {
	return newProgram(options, func() (*ir.Module, error) { return m, nil })
}

// CompileLL is [Compile] for a module in LLVM's text, such as clang writes.
func CompileLL(text string, options ...Option) (*Program, error) {
	return newProgram(options, func() (*ir.Module, error) { return llvmtext.Parse("", text) })
}

func newProgram(options []Option, source func() (*ir.Module, error)) (*Program, error) {
	start := time.Now()
	p := &Program{}
	if err := p.load(options, source); err != nil {
		return nil, fmt.Errorf("quern: %w", err)
	}
	p.compileTime = time.Since(start)
	return p, nil
}

func (p *Program) load(options []Option, source func() (*ir.Module, error)) (err error) {
	defer compile.Recover("set-up", &err)
	if p.settings, err = newSettings(options); err != nil {
		return err
	}
	m, err := source()
	if err != nil {
		return err
	}
	if p.module, err = intake.Accept(m); err != nil {
		return err
	}
	for _, f := range p.module.Uncalled() {
		if bind.Callable(f) == nil {
			if _, err := p.add(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// function returns the function of that name, and compiles it if need be.
func (p *Program) function(name string) (*function, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.functions, func(f *function) bool { return f.Name == name }); i >= 0 {
		return p.functions[i], nil
	}
	source := p.module.Func(name)
	if source == nil {
		return nil, fmt.Errorf("the module has no function named %q", name)
	}
	f, err := p.add(source)
	if err == nil {
		p.compileTime += f.CompileTime
	}
	return f, err
}

func (p *Program) add(source *ir.Function) (*function, error) {
	start, o := time.Now(), p.settings.Options
	trusted, signature, err := p.module.Bind(source, o)
	if err != nil {
		return nil, err
	}
	if err := compile.Settle(trusted, o); err != nil {
		return nil, err
	}
	f := &function{signature: signature, globals: p.module.Memory}
	if f.Name, f.Fallback = source.Name, p.settings.fallback; f.Fallback != nil {
		f.interpreter, f.settled = interp.Load(trusted), trusted
	} else if f.Kernel, err = jit.New(source.Name, trusted, o, process.Linkage{}); err != nil {
		return nil, err
	} else {
		f.Counters = f.Kernel
	}
	f.CompileTime = time.Since(start)
	p.functions = append(p.functions, f)
	return f, nil
}

// CompileTime returns how long p took to read, verify and compile. It leaves out
// the code that hot shapes get later.
func (p *Program) CompileTime() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.compileTime
}

// Kernels describes the functions of p that have been compiled.
func (p *Program) Kernels() []Kernel {
	p.mu.Lock()
	defer p.mu.Unlock()
	kernels := make([]Kernel, len(p.functions))
	for i, f := range p.functions {
		kernels[i] = describe(&f.Outcome)
	}
	return kernels
}
