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

// prepare compiles k, once. It returns nil if the twin must run as plain Go.
func (k *Kernel) prepare(blockType any) *jit.Kernel {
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
			k.general = o.Kernel.General()
			k.ready.Store(o.Kernel)
		}
	})
	if k.outcome.Fallback != nil && jit.Strict().Load() {
		panic(fmt.Errorf("quern: strict mode forbids running %s as plain Go: %w", k.Name, k.outcome.Fallback))
	}
	return k.outcome.Kernel
}

func (k *Kernel) compile(cpu *target.CPU, blockType any) (_ *jit.Kernel, err error) {
	defer compile.Recover("set-up", &err)
	if k.Format < 1 || k.Format > Format {
		return nil, fmt.Errorf("its generated file has format %d, and this release of quern reads up to %d", k.Format, Format)
	}
	if k.Stale != nil {
		if err := k.Stale(); err != nil {
			return nil, err
		}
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
	var stack *exec.Layout
	if blockType != nil {
		stack, o.NoThreads = exec.LayoutOf(reflect.TypeOf(blockType).Elem()), true
	}
	return jit.New(k.Name, f, o, stack)
}
