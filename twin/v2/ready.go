package twin

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

// Each function here is just small enough to be inlined, which saves a twin's usual
// call a frame or two. TestTheUsualCallIsInlined keeps them so.

// Ready reports whether k has machine code.
func (k *Kernel) Ready() bool { return k.door.Load() != nil }

// MaySkip reports whether a call that is too short to gain from k may stay in Go.
// The first call may not, so that it still finds a stale twin, nor any in strict mode.
func (k *Kernel) MaySkip() bool { return k.Ready() && !process.Strict().Load() }

// Rerun runs a kernel that is ready and has no callbacks. The twin must
// still call [Run] or [RunSerial] otherwise, as those decide what escapes.
func Rerun[A any](k *Kernel, args *A) { exec.Enter(*k.door.Load(), args) }

// Shortcut returns the way into k for short calls, or nil if it has none yet. F has the twin's
// parameters, and its results after a bool. If that is false, the call has done nothing.
func Shortcut[F any](k *Kernel) F { return exec.Func[F](k.shortcut.Load()) }

// AtMost reports whether a size is from 0 to the limit.
func AtMost[T ~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr](size T, limit uint64) bool {
	return uint64(size) <= limit
}

// Usable reports whether a mixed twin may run, and not its Go function.
func (k *Kernel) Usable() bool { return k.usable.Load() || k.prepare(nil) }

// MaySkipLoop is [Kernel.MaySkip] for a loop of a mixed twin, whose bits may differ in Go.
// So it does not depend on earlier calls.
func MaySkipLoop() bool { return !process.Strict().Load() }
