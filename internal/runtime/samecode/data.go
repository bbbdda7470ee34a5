package samecode

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"strings"

	"github.com/quern/quern/internal/runtime/exec"
)

// The linker merges constants, so two functions name different data only for types that
// each declares for itself, and for the caches of their type assertions. The layouts are
// those of package internal/abi.

func word(at uintptr, i int) uintptr {
	return uintptr(binary.LittleEndian.Uint64(memory(at+8*uintptr(i), 8)))
}

// isNear reports whether p could be an address in the same program as at.
func isNear(p, at uintptr) bool { return p >= 1<<16 && max(p, at)-min(p, at) < 1<<31 }

func sameData(a, b uintptr) bool {
	switch first, second := word(b, 0), word(b, 1); {
	case isType(b):
		return sameDescriptors(a, b)
	case isNear(second, b) && isType(second):
		// A method table starts with its interface and type, and an assertion with its cache and interface.
		isTable := isNear(first, b) && isType(first)
		return sameDescriptors(word(a, 1), second) && (isTable && sameDescriptors(word(a, 0), first) || !isTable && sameAssertion(a, b))
	case second == word(a, 1) && second > 0 && second < 1<<12:
		// A type switch has a cache, a count and that many interfaces.
		for i := range int(second) {
			if !isNear(word(b, 2+i), b) || !sameDescriptors(word(a, 2+i), word(b, 2+i)) {
				return false
			}
		}
		return true
	}
	return false
}

// sameDictionary reports whether two lists of types and further lists first differ in types that
// correspond. No list tells its length, so the rest is not compared.
func sameDictionary(a, b uintptr, seen map[uintptr]bool) bool {
	seen[b] = true
	for i := 0; isNear(word(a, i), a) && isNear(word(b, i), b); i++ {
		switch x, y := word(a, i), word(b, i); {
		case x == y || seen[y]:
		case isType(y):
			return sameDescriptors(x, y)
		default:
			return sameDictionary(x, y, seen)
		}
	}
	return false
}

func sameAssertion(a, b uintptr) bool {
	const canFail = 16
	return exec.TypeAt(exec.Address(word(b, 1))).Kind() == reflect.Interface && bytes.Equal(memory(a+canFail, 1), memory(b+canFail, 1))
}

// isType reports whether a type's descriptor lies at an address.
func isType(at uintptr) bool {
	isAlignment := func(n byte) bool { return n == 1 || n == 2 || n == 4 || n == 8 }
	size, pointerBytes, equal, collectorData, b := word(at, 0), word(at, 1), word(at, 3), word(at, 4), memory(at+21, 3)
	kind := reflect.Kind(b[2] & 31)
	return pointerBytes <= size && isAlignment(b[0]) && b[1] == b[0] && size%uintptr(b[0]) == 0 &&
		kind > reflect.Invalid && kind <= reflect.UnsafePointer && (equal == 0 || isNear(equal, at)) && isNear(collectorData, at)
}

func sameDescriptors(a, b uintptr) bool {
	return isType(b) && (a == b || isType(a) && SameType(exec.TypeAt(exec.Address(a)), exec.TypeAt(exec.Address(b))))
}

// CopyPrefix starts the name of the copy of a declaration. The original's name ends it, after "_".
const CopyPrefix = "quern"

// SameType reports whether a type is the original, or is made of copies of the same declarations.
func SameType(original, copied reflect.Type) bool { return typePairs{}.same(original, copied) }

type typePairs map[[2]reflect.Type]bool

func sameName(original, copied string) bool {
	original, _, _ = strings.Cut(original, "[")
	copied, _, _ = strings.Cut(copied, "[")
	return original == copied || strings.HasPrefix(copied, CopyPrefix) && strings.HasSuffix(copied, "_"+original)
}

func (assumed typePairs) same(t, u reflect.Type) bool {
	if t == u || assumed[[2]reflect.Type{t, u}] {
		return true
	}
	assumed[[2]reflect.Type{t, u}] = true
	if t.Kind() != u.Kind() || t.Size() != u.Size() || !sameName(t.Name(), u.Name()) || t.Name() == u.Name() && t.PkgPath() != u.PkgPath() {
		return false
	}
	all := func(n, m int, same func(i int) bool) bool {
		for i := range min(n, m) {
			if !same(i) {
				return false
			}
		}
		return n == m
	}
	switch t.Kind() {
	case reflect.Array, reflect.Chan, reflect.Pointer, reflect.Slice:
		return assumed.same(t.Elem(), u.Elem())
	case reflect.Map:
		return assumed.same(t.Key(), u.Key()) && assumed.same(t.Elem(), u.Elem())
	case reflect.Struct:
		return all(t.NumField(), u.NumField(), func(i int) bool {
			return sameName(t.Field(i).Name, u.Field(i).Name) && assumed.same(t.Field(i).Type, u.Field(i).Type)
		})
	case reflect.Func:
		return t.IsVariadic() == u.IsVariadic() &&
			all(t.NumIn(), u.NumIn(), func(i int) bool { return assumed.same(t.In(i), u.In(i)) }) &&
			all(t.NumOut(), u.NumOut(), func(i int) bool { return assumed.same(t.Out(i), u.Out(i)) })
	}
	return true
}
