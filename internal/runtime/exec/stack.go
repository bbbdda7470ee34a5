package exec

import (
	"reflect"
	"unsafe"
)

// Operands on the caller's stack would move under the code whenever Go code runs.
// Code that needs nothing from Go runs on them in place, and holds the stack still
// if it is polled. Other code runs on copies.

// A Layout says where a block of arguments holds pointers.
type Layout struct {
	bytes    int
	pointers []operand // by rising offset
}

// An operand is a pointer in a block, and the memory that the code can reach by it.
type operand struct {
	offset int
	// count is the offset of the number of elements, or 0 for exactly one.
	count     int
	elemBytes int
}

// LayoutOf returns the layout of a block of the given struct type.
func LayoutOf(block reflect.Type) *Layout {
	l := &Layout{bytes: int(block.Size())}
	l.add(block, 0)
	return l
}

const wordBytes = int(unsafe.Sizeof(uintptr(0)))

func (l *Layout) add(t reflect.Type, offset int) {
	switch t.Kind() {
	case reflect.Pointer:
		l.pointers = append(l.pointers, operand{offset, 0, int(t.Elem().Size())})
	case reflect.String:
		l.pointers = append(l.pointers, operand{offset, offset + wordBytes, 1})
	case reflect.Slice:
		l.pointers = append(l.pointers, operand{offset, offset + 2*wordBytes, int(t.Elem().Size())})
	case reflect.Struct:
		for field := range t.Fields() {
			l.add(field.Type, offset+int(field.Offset))
		}
	case reflect.Array:
		for i := 0; i < t.Len() && HoldsPointers(t.Elem()); i++ {
			l.add(t.Elem(), offset+i*int(t.Elem().Size()))
		}
	case reflect.Interface:
		l.pointers = append(l.pointers, operand{offset + wordBytes, 0, 0})
	case reflect.Map, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		l.pointers = append(l.pointers, operand{offset, 0, 0})
	}
}

// HoldsPointers reports whether the collector looks inside a value of type t.
func HoldsPointers(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Array:
		return t.Len() > 0 && HoldsPointers(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if HoldsPointers(field.Type) {
				return true
			}
		}
		return false
	}
	return t.Kind() > reflect.Complex128
}

// AllowStack lets the pointers in c's block point into the caller's stack. The code
// must store no pointer, and must not fork.
func (c *Code) AllowStack(l *Layout) {
	c.stack, c.mayDetour = l, c.mayDetour || c.needsGo
}

//go:nosplit
//go:norace
//go:nocheckptr
func (l *Layout) pointsIntoStack(args unsafe.Pointer) bool {
	low, high := stackBounds()
	for i := range l.pointers {
		if p := *(*uintptr)(unsafe.Add(args, l.pointers[i].offset)); p-low < high-low {
			return true
		}
	}
	return false
}

// runPinned runs c to its end or its fault. From the first poll on it counts as a
// system call, for which the collector neither waits nor moves the stack. A fault in a
// system call is fatal, so where it should panic, the collector has to wait.
//
//go:nosplit
//go:norace
func (c *Code) runPinned(args unsafe.Pointer, f *frame, r Request) Request {
	var checked uint64
	for ; r == RequestCountChecked; r = resume(f, args, nil) {
		checked++
	}
	if r == Poll {
		asSyscall := !panicsOnFault()
		if asSyscall {
			enterSyscall()
		}
		for ; r == Poll || r == RequestCountChecked; r = resume(f, args, &neverYield) {
			if r == RequestCountChecked {
				checked++
			}
		}
		if asSyscall {
			exitSyscall()
		}
	}
	c.Checked.Add(checked)
	return r
}

// A shadow is a copy on the heap of a block and of its operands on the stack. They
// keep their distances, so what overlapped there overlaps here.
type shadow struct {
	layout *Layout
	args   unsafe.Pointer // the original block
	memory []byte
	block  int // where in memory the block's copy starts
}

func (c *Code) callOnCopies(args unsafe.Pointer, callback func(int)) {
	h := hosts.Get().(*host)
	defer h.release()
	low, high := 0, c.stack.bytes
	for _, o := range c.stack.pointers {
		if original, at, ok := o.stackMemory(args); ok {
			low, high = min(low, at&^(alignment-1)), max(high, at+len(original))
		}
	}
	s := shadow{c.stack, args, h.scratchAt(0, high-low+1), -low}

	s.copyIn()
	current := true
	defer func() {
		if current {
			s.copyOut()
		}
	}()
	enter(c, unsafe.Pointer(&s.memory[s.block]), func(index int) {
		s.copyOut()
		current = false
		callback(index)
		s.copyIn()
		current = true
	})
}

// stackMemory returns the operand's memory and its distance from the block, if it
// is on the stack. It is not split, so that the stack stays put for the subtraction.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (o operand) stackMemory(args unsafe.Pointer) (memory []byte, distance int, ok bool) {
	p, bytes := *(*unsafe.Pointer)(unsafe.Add(args, o.offset)), o.elemBytes
	if low, high := stackBounds(); uintptr(p)-low >= high-low {
		return nil, 0, false
	}
	if o.count != 0 {
		bytes *= *(*int)(unsafe.Add(args, o.count))
	}
	return unsafe.Slice((*byte)(p), bytes), int(uintptr(p) - uintptr(args)), true
}

// pointAt undoes stackMemory. A store of a pointer would make the block escape.
//
//go:nosplit
//go:norace
//go:nocheckptr
func (o operand) pointAt(args unsafe.Pointer, distance int) {
	*(*uintptr)(unsafe.Add(args, o.offset)) = uintptr(args) + uintptr(distance)
}

func (s shadow) pointerAt(o operand) *uintptr {
	return (*uintptr)(unsafe.Pointer(&s.memory[s.block+o.offset]))
}

func (s shadow) copyIn() {
	copy(s.memory[s.block:], unsafe.Slice((*byte)(s.args), s.layout.bytes))
	for _, o := range s.layout.pointers {
		if original, at, ok := o.stackMemory(s.args); ok {
			copy(s.memory[s.block+at:], original)
			*s.pointerAt(o) = uintptr(unsafe.Pointer(&s.memory[s.block+at]))
		}
	}
}

func (s shadow) copyOut() {
	for _, o := range s.layout.pointers {
		if original, at, ok := o.stackMemory(s.args); ok {
			copy(original, s.memory[s.block+at:])
		}
	}
	copy(unsafe.Slice((*byte)(s.args), s.layout.bytes), s.memory[s.block:])
	for _, o := range s.layout.pointers {
		if at := *s.pointerAt(o) - uintptr(unsafe.Pointer(&s.memory[0])); at < uintptr(len(s.memory)) {
			o.pointAt(s.args, int(at)-s.block)
		}
	}
}
