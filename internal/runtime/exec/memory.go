package exec

import (
	"reflect"
	"unsafe"
)

// An Address is a pointer as trusted IR sees it: 64 bits on every platform, and
// invisible to the collector. Whoever holds one keeps its memory reachable.
type Address = uint64

var (
	never bool
	//lint:ignore U1000 escape analysis reads it
	sink any
)

// Escape makes the compiler keep all that x points to on the heap, where it never
// moves. It costs a load and a branch.
func Escape[T any](x T) {
	if never {
		sink = x
	}
}

// EscapePointee is Escape(*p), without reading *p.
func EscapePointee[T any](p *T) {
	if never {
		sink = *p
	}
}

// EscapeElements is Escape for each element of s, without reading them.
func EscapeElements[T any](s []T) {
	if never {
		sink = s[0]
	}
}

// AddressOf returns the address of a slice's first element, which then never moves.
func AddressOf[T any](s []T) Address { return PointerAddress(unsafe.SliceData(s)) }

// PointerAddress returns the address of *p, which then never moves.
func PointerAddress[T any](p *T) Address {
	Escape(p)
	return Address(uintptr(unsafe.Pointer(p)))
}

// pointer turns an address back into a pointer. Going through memory keeps the
// race detector's pointer checks, which cannot know its origin, out of it.
func pointer(at Address) unsafe.Pointer {
	word := uintptr(at)
	return *(*unsafe.Pointer)(unsafe.Pointer(&word))
}

// Bytes returns the n bytes at an address, to read or write.
func Bytes(at Address, n int) []byte {
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*byte)(pointer(at)), n)
}

// AsBytes returns the memory of a slice whose elements hold no pointers.
func AsBytes[T any](s []T) []byte {
	var elem T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(elem)))
}

// Reinterpret returns the memory of a slice as elements of another type, such as the parts of
// complex numbers. Neither type may hold pointers, and the memory must be aligned for both.
func Reinterpret[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(*new(From))/unsafe.Sizeof(*new(To)))
}

// SliceBytes is [AsBytes] for a slice whose type is known only at run time.
func SliceBytes(s reflect.Value) []byte {
	return unsafe.Slice((*byte)(s.UnsafePointer()), s.Len()*int(s.Type().Elem().Size()))
}

// alignment is that of frames, ir.OpAlloc and ir.OpScratch: a cache line.
const alignment = 64

// Aligned returns n zeroed bytes that start at a 64-byte boundary.
func Aligned(n int) []byte {
	b := make([]byte, n+alignment)
	skip := int(-AddressOf(b) % alignment)
	return b[skip : skip+n]
}

// StorePointer stores a Go pointer with the collector's write barrier, and returns
// the one it replaced. The caller keeps that alive while its address may be in use.
func StorePointer(value, at Address) (old *byte) {
	slot := (**byte)(pointer(at))
	old, *slot = *slot, (*byte)(pointer(value))
	return old
}

// TypeAt returns the type whose descriptor lies at an address.
func TypeAt(descriptor Address) reflect.Type {
	var x any
	*(*unsafe.Pointer)(unsafe.Pointer(&x)) = pointer(descriptor)
	return reflect.TypeOf(x)
}

// CodeOf returns where the code of a function value starts, or 0 if it is nil.
func CodeOf[F any](function F) uintptr {
	if closure := *(**uintptr)(unsafe.Pointer(&function)); closure != nil {
		return *closure
	}
	return 0
}

// FirstCaptured returns the first word that a closure has captured.
func FirstCaptured(closure any) uintptr {
	return (*[2]*[2]uintptr)(unsafe.Pointer(&closure))[1][1]
}
