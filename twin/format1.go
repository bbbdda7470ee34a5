// Package twin runs the generated files of format 1. Programs do not use it directly, and
// newer files import [github.com/quern/quern/twin/v2], which describes these names.
package twin

import (
	"reflect"
	"slices"
	"sync"

	"github.com/quern/quern/internal/runtime/decls/format1"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/twin/v2"
	"github.com/quern/quern/twin/v2/compiler"
)

// A Kernel is one function's IR and, from its first call, its machine code.
type Kernel struct {
	Name   string
	Format int
	IR     string
	// Stale, unless nil, says why the IR no longer stands for the Go function.
	Stale func() error

	once  sync.Once
	inner twin.Kernel
}

func (k *Kernel) current() *twin.Kernel {
	k.once.Do(func() {
		k.inner.Name, k.inner.Format, k.inner.Stale, k.inner.IR, k.inner.Compiler = k.Name, k.Format, k.Stale, &k.IR, compiler.JIT{}
	})
	return &k.inner
}

// Ready reports whether k has machine code.
func (k *Kernel) Ready() bool { return k.inner.Ready() }

// MaySkip reports whether a call that is too short to gain from k may stay in Go.
func (k *Kernel) MaySkip() bool { return k.Ready() && !process.Strict().Load() }

// Run runs k on a block of arguments, or returns false.
func Run[A any](k *Kernel, args *A, callback func(index int)) bool {
	return twin.Run(k.current(), args, callback)
}

// RunSerial is [Run] for operands that may stay on the stack.
func RunSerial[A any](k *Kernel, args *A, callback func(index int)) bool {
	return twin.RunSerial(k.current(), args, callback)
}

// Rerun runs a kernel that is ready and has no callbacks.
func Rerun[A any](k *Kernel, args *A) { twin.Rerun(&k.inner, args) }

// RerunGeneral is [Rerun].
func RerunGeneral[A any](k *Kernel, args *A) { twin.Rerun(&k.inner, args) }

// Escape keeps all that x points to on the heap.
func Escape[T any](x T) { exec.Escape(x) }

// EscapePointee keeps all that *p points to on the heap, but not *p itself.
func EscapePointee[T any](p *T) { exec.EscapePointee(p) }

// EscapeElements keeps all that the elements of s point to on the heap, but not s itself.
func EscapeElements[T any](s []T) { exec.EscapeElements(s) }

// Detach returns a field of the block, and hides that from escape analysis.
func Detach[T any](field T) T { return exec.Detach(field) }

// Basic has a field of each basic type.
type Basic = twin.Basic

// Unfused says that Go's compiler never fuses a multiply and an add in this build.
const Unfused = twin.Unfused

// SameDeclarations checks that a source file still holds the named declarations
// with these hashes. Under the build tag quern_nosource it checks nothing, and the
// linker leaves the source out.
func SameDeclarations(source string, hashes map[string]uint64) error {
	if !twin.ChecksSource {
		return nil
	}
	return sameDeclarations(source, hashes)
}

func sameDeclarations(source string, hashes map[string]uint64) error {
	present := map[uint64]bool{}
	for _, d := range format1.Split(source) {
		present[d.Hash] = true
	}
	var missing []string
	for name, hash := range hashes {
		if !present[hash] {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return twin.Changed(slices.Min(missing))
	}
	return nil
}

// SameConstant checks a constant that the twin has compared with its old value.
func SameConstant(name string, equal bool) error {
	if !equal {
		return twin.Changed(name)
	}
	return nil
}

// SameLayout checks the fields and size of T, or of the private type that a path leads
// to from T. A step is a field's number, or -1 for an element.
func SameLayout[T any](layout string, path ...int) error {
	t := reflect.TypeFor[T]()
	if inner := format1.Inner(t, path); inner == nil || format1.Layout(inner) != layout {
		return twin.Changed(t.String())
	}
	return nil
}

// Keep returns x, and adds it to a list that keeps it alive while only the kernel
// points to it.
func Keep[T any](list *[]any, x T) T {
	if !reflect.ValueOf(&x).Elem().IsZero() {
		list = Detach(list)
		*list = append(*list, x)
	}
	return x
}

// Recycle is [Keep] for the slices that one call of make or append gives. It drops
// those that none of the live addresses points into.
func Recycle[E any](list *[]any, fresh []E, live ...uintptr) []E {
	list = Detach(list)
	*list = append(slices.DeleteFunc(*list, func(kept any) bool {
		old := reflect.ValueOf(kept)
		first, bytes := old.Pointer(), uintptr(old.Cap())*old.Type().Elem().Size()
		return !slices.ContainsFunc(live, func(address uintptr) bool { return address-first <= bytes })
	}), fresh)
	return fresh
}
