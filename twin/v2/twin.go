// Package twin is what the files that "quern gen" writes call. Programs do not
// use it directly. A generated twin looks like this:
//
//	var scaleKernel = twin.Kernel{Name: "example.com/p.Scale", Format: 2, Sum: 0x…, IR: &text, Compiler: compiler.JIT{}}
//
//	func Scale(x []float32, by float32) {
//		var args struct {
//			x  []float32
//			by float32
//		}
//		args.x, args.by = x, by
//		if scaleKernel.Ready() {
//			twin.Rerun(&scaleKernel, &args)
//		} else {
//			if scaleKernel.IsNew() {
//				scaleKernel.SetSource(scaleSource())
//			}
//			if !twin.Run(&scaleKernel, &args, nil) {
//				scale(x, by)
//			}
//		}
//	}
//
// This package links no compiler. A kernel that was compiled ahead of time has an
// [Assembly] in place of those last two fields.
//
// The code is trusted, as the Go code around it is: it can touch any memory.
package twin

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
)

// Format is the newest version of generated files that this package runs.
const Format = 2

// A Kernel is one function's portable IR or assembly and, from its first call, the way
// into its machine code. It is a package-level variable that needs no work at start-up.
type Kernel struct {
	// Name is the twin's import path and name, such as "example.com/p.MatMul",
	// followed by any type arguments in brackets.
	Name string
	// Format is the version of the generated file.
	Format int
	// IR holds the kernel's text, in trusted form, after its [Heading]. A mixed twin has
	// neither IR nor Assembly: it runs in Go, and has a kernel for each compiled loop.
	IR *string
	// Compiler is nil if the kernel was compiled ahead of time.
	Compiler Compiler
	Assembly *Assembly
	// Sum is a hash of the IR, which ties the files that were generated together. In
	// format 1 it is 0, and the IR has no heading.
	Sum uint64
	// Words, unless empty, lists the types in IR of what a [Shortcut] gets and returns, for the JIT.
	Words string
	// Of is the mixed twin that the kernel is a loop of, or nil.
	Of *Kernel
	// Stale stands in format 1 for [Kernel.SetSource]. An error says why the IR no
	// longer stands for the Go function.
	Stale func() error

	door          atomic.Pointer[exec.Door]
	shortcut      atomic.Pointer[exec.Shortcut]
	usable        atomic.Bool
	source        atomic.Pointer[Source]
	once, watched sync.Once
	outcome       process.Outcome
}

// A Compiler gives kernels their machine code.
type Compiler interface {
	// Check returns why this process cannot run such code, or nil.
	Check() error
	// Compile stores the way into k's code in the linkage.
	Compile(k *Kernel, linkage process.Linkage) (process.Counters, error)
}

// Heading returns the comment that comes before a kernel's IR.
func Heading(sum uint64) string { return fmt.Sprintf("; kernel %016x", sum) }

// twin returns the kernel that has k's name and source.
func (k *Kernel) twin() *Kernel {
	if k.Of != nil {
		return k.Of
	}
	return k
}

// Run runs k on a block of arguments and results, a struct on the twin's stack. It
// returns false, having done nothing, if the twin must call its Go function instead.
//
// The kernel never overwrites an argument, and may write pointers into the block
// with plain stores. All that the arguments point to escapes to the heap.
//
// Callback, which may be nil, runs the Go code of an ir.OpCallback on the calling
// goroutine. It may panic. What it hands to the kernel, it puts on the heap (see
// [Escape]) and keeps reachable until Run returns.
func Run[A any](k *Kernel, args *A, callback func(index int)) bool {
	return k.run(exec.BlockOf(args), callback)
}

// RunSerial is [Run] for a serial kernel that stores no pointer outside the block.
// The pointers and slices in the block itself do not escape. If the kernel loads
// further ones through them, the twin first calls [EscapePointee] or [EscapeElements].
func RunSerial[A any](k *Kernel, args *A, callback func(index int)) bool {
	if !exec.VerifiedRuntime {
		return Run(k, args, callback)
	}
	return k.runOnStack(exec.BlockOf(args), callback, (*A)(nil))
}

// run and runOnStack are apart because escape analysis sums up a function as a whole.
func (k *Kernel) run(args exec.Block, callback func(int)) bool {
	if !exec.HasTrampoline {
		return k.open(nil) != nil // never, and so nothing need escape
	}
	args.Escape()
	door := k.open(nil)
	if door != nil {
		door.Call(args, callback)
	}
	return door != nil
}

// runOnStack takes a nil pointer to the block's type.
func (k *Kernel) runOnStack(args exec.Block, callback func(int), blockType any) bool {
	door := k.open(blockType)
	if door != nil {
		door.Call(args, callback)
	}
	return door != nil
}

func (k *Kernel) open(blockType any) *exec.Door {
	if k.door.Load() == nil {
		k.prepare(blockType)
	}
	return k.door.Load()
}

// Escape keeps all that x points to on the heap.
func Escape[T any](x T) { exec.Escape(x) }

// EscapePointee keeps all that *p points to on the heap, but not *p itself.
func EscapePointee[T any](p *T) { exec.EscapePointee(p) }

// EscapeElements keeps all that the elements of s point to on the heap, but not s itself.
func EscapeElements[T any](s []T) { exec.EscapeElements(s) }
