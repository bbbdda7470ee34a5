package twin

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/quern/quern/internal/decls"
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

// SameLayout checks the fields and size of T.
func SameLayout[T any](layout string) error {
	if t := reflect.TypeFor[T](); decls.Layout(t) != layout {
		return changed(t.String())
	}
	return nil
}

func changed(name string) error {
	return fmt.Errorf("the twin is stale, as %s has changed; run quern gen", name)
}
