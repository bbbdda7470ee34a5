package twin

import (
	"reflect"

	"github.com/quern/quern/internal/base/fault"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

const hasCode = exec.HasTrampoline

// prepare compiles k, once. It reports false if the twin must run as plain Go.
func (k *Kernel) prepare(blockType any) bool {
	strict := process.Strict().Load()
	if tool := thisBuild().tool; tool != "" && !strict && !isLibrary(k.Name) {
		k.watched.Do(func() {
			process.AddTwin(&process.Outcome{Name: k.Name, Fallback: fault.Errorf("the program was built with %s, which sees only Go", tool)})
		})
		return false
	}
	k.once.Do(func() {
		start, o := exec.Clock(), &k.outcome
		compiler := k.Compiler
		if compiler == nil {
			compiler = linker{}
		}
		if o.Fallback = compiler.Check(); o.Fallback != nil {
			// That is so for every twin, and no news.
		} else if o.Counters, o.Fallback = k.compile(compiler, blockType); o.Fallback != nil {
			process.Warn("%s runs as plain Go: %v", k.Name, o.Fallback)
		}
		o.Name, o.CompileTime = k.Name, exec.Clock()-start
		process.AddTwin(o)
		k.usable.Store(o.Fallback == nil)
	})
	why := k.outcome.Fallback
	switch _, isStale := why.(staleError); {
	case why == nil:
		return true
	case strict:
		panic(fault.Wrap(why, "quern: strict mode forbids running %s as plain Go", k.Name))
	case thisBuild().isTest && isStale:
		panic(fault.Wrap(why, "quern: %s cannot be tested", k.Name))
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
			err = fault.Errorf("internal error in its set-up: %v", cause)
		}
	}()
	if k.Format < 1 || k.Format > Format {
		return nil, fault.Errorf("its generated file has format %d, and this release of quern reads up to %d", k.Format, Format)
	}
	if err := k.checkSource(); err != nil || k.IR == nil && k.Assembly == nil {
		return nil, err
	}
	linkage := process.Linkage{Locate: k.Locate, Door: &k.door, Shortcut: &k.shortcut}
	if blockType != nil {
		linkage.Stack = exec.LayoutOf(reflect.TypeOf(blockType).Elem())
	}
	return compiler.Compile(k, linkage)
}
