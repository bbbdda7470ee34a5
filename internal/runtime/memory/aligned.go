package memory

import "reflect"

const cacheLine = 64

// Aligned returns n zeroed elements that start on a 64-byte boundary.
func Aligned[T any](n int) []T {
	// Large blocks are aligned already, and room to spare would cost them another page.
	if s := make([]T, n); reflect.ValueOf(s).Pointer()%cacheLine == 0 {
		return s
	}
	size := reflect.TypeFor[T]().Size()
	s := make([]T, n+cacheLine)
	skip := 0
	for at := reflect.ValueOf(s).Pointer(); at%cacheLine != 0 && skip < cacheLine; at += size {
		skip++
	}
	return s[skip : skip+n : skip+n]
}
