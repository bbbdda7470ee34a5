package twin

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/quern/quern/internal/base/fault"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/internal/runtime/target"
)

// Assembly is the type of the variable by which generated assembly hands over a kernel's
// machine code. It stays zero in a build that has none.
type Assembly uintptr

// linker is the [Compiler] of kernels that were compiled ahead of time.
type linker struct{}

func (linker) Check() error {
	if cpu, why := target.Detect(); cpu.ISA == target.Off {
		return errors.New(why)
	}
	if !hasCode {
		return fault.Errorf("this build for %s/%s leaves machine code out", runtime.GOOS, runtime.GOARCH)
	}
	return nil
}

func (linker) Compile(k *Kernel, linkage process.Linkage) (process.Counters, error) {
	cpu := target.Host()
	code, shortcut, err := exec.Link(uintptr(*k.Assembly), k.Sum, uint32(cpu.Offers()))
	if err != nil {
		return nil, err
	}
	code.SetCaches(cpu.L1, cpu.L2, cpu.L3)
	linkage.Attach(code)
	linkage.Door.Store(code.Door())
	linkage.Shortcut.Store(shortcut)
	return linked{code.Checked}, nil
}

type linked struct{ checked *atomic.Uint64 }

func (l linked) CheckedRuns() uint64 { return l.checked.Load() }
func (linked) Shapes() int           { return 0 }
