package twin

import (
	"reflect"
	"slices"

	"github.com/quern/quern/internal/runtime/decls"
)

// Only generated files of format 1 call these functions. The first three make up a
// [Kernel]'s Stale, and return nil if nothing has changed.

// SameDeclarations checks that a source file still holds the named declarations
// with these hashes. Under the build tag quern_nosource it checks nothing, and the
// linker leaves the source out.
func SameDeclarations(source string, hashes map[string]uint64) error {
	if !checksSource {
		return nil
	}
	return sameDeclarations(source, hashes)
}

func sameDeclarations(source string, hashes map[string]uint64) error {
	present := map[uint64]bool{}
	for _, d := range decls.Split(source) {
		present[d.Hash] = true
	}
	var missing []string
	for name, hash := range hashes {
		if !present[hash] {
			missing = append(missing, name)
		}
	}
	if missing != nil {
		return changed(slices.Min(missing))
	}
	return nil
}

// SameConstant checks a constant that the twin has compared with its old value.
func SameConstant(name string, equal bool) error {
	if !equal {
		return changed(name)
	}
	return nil
}

// SameLayout checks the fields and size of T, or of the private type that a path leads
// to from T. A step is a field's number, or -1 for an element.
func SameLayout[T any](layout string, path ...int) error {
	t := reflect.TypeFor[T]()
	if inner := decls.Inner(t, path); inner == nil || decls.Layout(inner) != layout {
		return changed(t.String())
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
