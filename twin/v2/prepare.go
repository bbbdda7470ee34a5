package twin

import (
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

const hasCode = exec.HasTrampoline

// prepare compiles k, once. It reports false if the twin must run as plain Go.
func (k *Kernel) prepare(blockType any) bool {
	strict := process.Strict().Load()
	if tool := thisBuild().tool; tool != "" && !strict && !isLibrary(k.Name) {
		k.watched.Do(func() {
			process.AddTwin(&process.Outcome{Name: k.Name, Fallback: fmt.Errorf("the program was built with %s, which sees only Go", tool)})
		})
		return false
	}
	k.once.Do(func() {
		start, o := time.Now(), &k.outcome
		compiler := k.Compiler
		if compiler == nil {
			compiler = linker{}
		}
		if o.Fallback = compiler.Check(); o.Fallback != nil {
			// That is so for every twin, and no news.
		} else if o.Counters, o.Fallback = k.compile(compiler, blockType); o.Fallback != nil {
			process.Warn("%s runs as plain Go: %v", k.Name, o.Fallback)
		}
		o.Name, o.CompileTime = k.Name, time.Since(start)
		process.AddTwin(o)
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

func (k *Kernel) compile(compiler Compiler, blockType any) (_ process.Counters, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in its set-up: %v", cause)
		}
	}()
	if k.Format < 1 || k.Format > Format {
		return nil, fmt.Errorf("its generated file has format %d, and this release of quern reads up to %d", k.Format, Format)
	}
	if err := k.checkSource(); err != nil || k.IR == nil && k.Assembly == nil {
		return nil, err
	}
	linkage := process.Linkage{Locate: k.Locate, Door: &k.door}
	if blockType != nil {
		linkage.Stack = exec.LayoutOf(reflect.TypeOf(blockType).Elem())
	}
	return compiler.Compile(k, linkage)
}
