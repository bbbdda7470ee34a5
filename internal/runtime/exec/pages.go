package exec

import (
	"os"
	"unsafe"
)

func wholePages(bytes int) int {
	page := os.Getpagesize()
	return (bytes + page - 1) / page * page
}

// An Edge is one end of a slice.
type Edge bool

// The edges.
const (
	Start Edge = false
	End   Edge = true
)

// Guarded returns n zeroed elements, which must hold no pointers, with one edge
// flush against a page that faults when it is touched. It is for tests.
func Guarded[T any](n int, flush Edge) (s []T, free func(), err error) {
	var elem T
	page, bytes := os.Getpagesize(), n*int(unsafe.Sizeof(elem))
	end := page + wholePages(bytes)
	memory, err := mapWritable(end + page)
	if err != nil {
		return nil, nil, err
	}
	for _, guard := range [][]byte{memory[:page], memory[end:]} {
		if err := makeUnreadable(guard); err != nil {
			unmap(memory)
			return nil, nil, err
		}
	}
	first := page
	if flush == End {
		first = end - bytes
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&memory[first])), n), func() { unmap(memory) }, nil
}
