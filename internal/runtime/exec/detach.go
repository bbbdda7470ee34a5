package exec

import "unsafe"

// Detach returns x, and hides from escape analysis where it came from. The caller
// makes sure by other means that what x points to lives long enough.
//
//go:nocheckptr
func Detach[T any](x T) T {
	// No call lies between these lines, so the stack cannot move.
	address := uintptr(unsafe.Pointer(&x))
	return **(**T)(unsafe.Pointer(&address))
}
