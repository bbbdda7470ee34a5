package exec

import "unsafe"

// A Block points at a call's arguments and results, usually on the caller's stack.
type Block struct{ p unsafe.Pointer }

// BlockOf returns the block that *args is.
func BlockOf[A any](args *A) Block { return Block{unsafe.Pointer(args)} }

// Escape keeps all that the block points to on the heap. To escape analysis, a
// struct's first word stands for all of it.
func (b Block) Escape() {
	if never {
		sink = *(**byte)(b.p)
	}
}

// Word returns the 64-bit integer at an offset.
func (b Block) Word(offset int) uint64 { return *(*uint64)(unsafe.Add(b.p, offset)) }

// Field returns the 64-bit integer at an offset from the pointer at another, unless that is nil.
func (b Block) Field(pointer, offset int) (value uint64, ok bool) {
	object := *(*unsafe.Pointer)(unsafe.Add(b.p, pointer))
	if object == nil {
		return 0, false
	}
	return *(*uint64)(unsafe.Add(object, offset)), true
}

// Uint returns the unsigned integer of 1, 2 or 4 bytes at an offset.
func (b Block) Uint(offset, bytes int) uint64 {
	p := unsafe.Add(b.p, offset)
	switch bytes {
	case 4:
		return uint64(*(*uint32)(p))
	case 2:
		return uint64(*(*uint16)(p))
	}
	return uint64(*(*uint8)(p))
}
