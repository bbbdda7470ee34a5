package exec

import (
	"reflect"
	"slices"
	"unsafe"
)

// CodeOfClosure returns where the code of a function literal starts, or 0 unless its closure is
// laid out as the struct C. Make puts the fields of a C into one, or their addresses into both.
func CodeOfClosure[F, C any](make func(*C) F) uintptr {
	// Each word of a field gets a mark of its own, at which the collector knows that no object lies.
	const noObject = 1 << 16
	closure, t := new(C), reflect.TypeFor[C]()
	bytesOf := func(object unsafe.Pointer, field int) []byte {
		return unsafe.Slice((*byte)(unsafe.Add(object, t.Field(field).Offset)), t.Field(field).Type.Size())
	}
	for field := 1; field < t.NumField(); field++ {
		if bytes := bytesOf(unsafe.Pointer(closure), field); t.Field(field).Type.Align() == 8 {
			for at := 0; at < len(bytes); at += 8 {
				*(*uint64)(unsafe.Pointer(&bytes[at])) = noObject + uint64(field)
			}
		} else {
			bytes[0] = byte(field)
		}
	}
	function := make(closure)
	for field := 1; field < t.NumField(); field++ {
		if !slices.Equal(bytesOf(unsafe.Pointer(closure), field), bytesOf(*(*unsafe.Pointer)(unsafe.Pointer(&function)), field)) {
			return 0
		}
	}
	return CodeOf(function)
}
