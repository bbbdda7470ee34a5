package twin

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/quern/quern/internal/runtime/decls"
)

// These functions make up a [Kernel]'s Stale. Each returns nil if nothing has changed.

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

// Basic has a field of each basic type, by which a generated file asserts that its
// package has not given that name another meaning.
type Basic struct {
	Bool       bool
	String     string
	Int        int
	Int8       int8
	Int16      int16
	Int32      int32
	Int64      int64
	Uint       uint
	Uint8      uint8
	Uint16     uint16
	Uint32     uint32
	Uint64     uint64
	Uintptr    uintptr
	Byte       byte
	Rune       rune
	Float32    float32
	Float64    float64
	Complex64  complex64
	Complex128 complex128
}

func changed(name string) error {
	return fmt.Errorf("the twin is stale, as %s has changed; run quern gen", name)
}
