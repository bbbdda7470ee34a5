package decls

import (
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// A Type is what [Fingerprint] asks of a type. Package reflect answers at run time,
// and the type checker when the twin is generated.
type Type[T any] interface {
	comparable
	// Name is that of a declared type, as in "geo.Body" and without type arguments, or "".
	Name() string
	Kind() reflect.Kind
	Size() int64
	// Parts are a struct's fields, or the element of a pointer, slice or array.
	Parts() []Part[T]
}

// A Part is a field, or an element, which has no name.
type Part[T any] struct {
	Name   string
	Offset int64
	Type   T
}

// Fingerprint sums up a type's memory. It looks inside the declared types that are
// listed as opened, in order, and takes the others by their names.
func Fingerprint[T Type[T]](t T, opened []string) uint64 {
	var text []byte
	seen := map[T]bool{}
	var describe func(t T)
	describe = func(t T) {
		if name := t.Name(); name != "" {
			text = append(text, name...)
			if _, isOpen := slices.BinarySearch(opened, name); !isOpen || seen[t] {
				return
			}
			seen[t] = true
		}
		text = append(append(text, ' '), t.Kind().String()...)
		text = append(strconv.AppendInt(append(text, ' '), t.Size(), 10), '(')
		for _, part := range t.Parts() {
			text = strconv.AppendInt(append(append(text, part.Name...), ' '), part.Offset, 10)
			describe(part.Type)
			text = append(text, ',')
		}
		text = append(text, ')')
	}
	describe(t)
	hash := fnv.New64a()
	hash.Write(text)
	return hash.Sum64()
}

// Reflected is a [Type] of the running program.
type Reflected struct{ Type reflect.Type }

// Name is part of [Type].
func (r Reflected) Name() string {
	if r.Type.PkgPath() == "" || r.Kind() == reflect.UnsafePointer {
		return ""
	}
	name, _, _ := strings.Cut(r.Type.String(), "[")
	return name
}

// Kind is part of [Type].
func (r Reflected) Kind() reflect.Kind { return r.Type.Kind() }

// Size is part of [Type].
func (r Reflected) Size() int64 { return int64(r.Type.Size()) }

// Parts is part of [Type]. An array's element has its length for an offset.
func (r Reflected) Parts() (parts []Part[Reflected]) {
	switch r.Kind() {
	case reflect.Array:
		return []Part[Reflected]{{Offset: int64(r.Type.Len()), Type: Reflected{r.Type.Elem()}}}
	case reflect.Pointer, reflect.Slice:
		return []Part[Reflected]{{Type: Reflected{r.Type.Elem()}}}
	case reflect.Struct:
		for field := range r.Type.Fields() {
			parts = append(parts, Part[Reflected]{field.Name, int64(field.Offset), Reflected{field.Type}})
		}
	}
	return parts
}
