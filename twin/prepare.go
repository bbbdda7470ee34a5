package twin

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
)

const hasCode = exec.HasTrampoline

// prepare compiles k, once. It reports false if the twin must run as plain Go.
func (k *Kernel) prepare(blockType any) bool {
	strict := jit.Strict().Load()
	if tool := thisBuild().tool; tool != "" && !strict && !isLibrary(k.Name) {
		k.watched.Do(func() {
			jit.AddTwin(&jit.Outcome{Name: k.Name, Fallback: fmt.Errorf("the program was built with %s, which sees only Go", tool)})
		})
		return false
	}
	k.once.Do(func() {
		start, o := time.Now(), &k.outcome
		if cpu, why := jit.Host(); cpu.ISA == target.Off {
			o.Fallback = errors.New(why)
		} else if o.Kernel, o.Fallback = k.compile(cpu, blockType); o.Fallback != nil {
			jit.Warn("%s runs as plain Go: %v", k.Name, o.Fallback)
		}
		o.Name, o.CompileTime = k.Name, time.Since(start)
		jit.AddTwin(o)
		if o.Kernel != nil {
			k.general = o.Kernel.General().Door()
			k.ready.Store(o.Kernel)
		}
		k.usable.Store(o.Fallback == nil)
	})
	switch why := k.outcome.Fallback; {
	case why == nil:
		return true
	case strict:
		panic(fmt.Errorf("quern: strict mode forbids running %s as plain Go: %w", k.Name, why))
	case thisBuild().isTest && errors.Is(why, errStale):
		panic(fmt.Errorf("quern: %s cannot be tested: %w", k.Name, why))
	}
	return false
}

// checkSource returns why k no longer stands for its Go function, or nil.
func (k *Kernel) checkSource() error {
	if k.Stale != nil {
		return k.Stale()
	}
	if source := k.source.Load(); source != nil {
		return source.check()
	}
	return nil
}

func (k *Kernel) compile(cpu *target.CPU, blockType any) (_ *jit.Kernel, err error) {
	defer compile.Recover("set-up", &err)
	if k.Format < 1 || k.Format > Format {
		return nil, fmt.Errorf("its generated file has format %d, and this release of quern reads up to %d", k.Format, Format)
	}
	if err := k.checkSource(); err != nil || k.IR == "" {
		return nil, err
	}
	m, err := llvmtext.Parse(k.Name, k.IR)
	if err != nil {
		return nil, err
	}
	f, o := m.Funcs[0], compile.Options{CPU: cpu}
	if err := f.Verify(); err != nil {
		return nil, &compile.InternalError{Pass: "quern gen", Cause: err}
	}
	if err := compile.Settle(f, o); err != nil {
		return nil, err
	}
	linkage := jit.Linkage{Locate: k.Locate}
	if blockType != nil {
		linkage.Stack, o.NoThreads = exec.LayoutOf(reflect.TypeOf(blockType).Elem()), true
	}
	return jit.New(k.Name, f, o, linkage)
}
