package exec

import (
	"reflect"
	"runtime"
	"unsafe"
)

// The most words and pointers that a block of [Direct] holds.
const (
	maxDirectWords    = 32
	maxDirectPointers = 12
)

// A direct is a Go function value whose code is funcStub.
type direct struct {
	code     uintptr
	words    []word
	pointers []place
	nilable  []int // which words are the size of what a pointer points to: scale, or 0 for nil
	// takesFloats says that the stub must save the float registers too.
	takesFloats bool
	first       uint64
	kernel      Caller
	owner       any
}

// A Caller is a [Code], or picks one.
type Caller interface {
	Call(args Block, callback func(index int))
}

// A place is where Go passed an argument: a byte offset from the registers that
// funcStub saved, past which lies the caller's stack.
type place = uintptr

// A word of the block is the word at a place, times scale.
type word struct {
	at    place
	scale uint64
}

// Direct returns a function of type F that puts its arguments into a block of 64-bit
// words and calls the kernel, without reflection and without allocating. Word 0 receives
// the result, and word 1 is first, an address that owner keeps valid. A number follows as one word; a slice or pointer
// as its address and its size in bytes. F's other parameters, and its one result at
// most, are numbers, booleans or structs of one integer.
//
// Direct declines if F has very many parameters, or Go's convention is not known.
func Direct[F any](kernel Caller, first uint64, owner any) (f F, ok bool) {
	if !VerifiedRuntime {
		return f, false
	}
	d := &direct{code: funcStubAddress(), first: first, kernel: kernel, owner: owner}
	var params assigner
	for t := range reflect.TypeFor[F]().Ins() {
		at := params.assign(t)
		d.words = append(d.words, word{at, 1})
		switch t.Kind() {
		case reflect.Pointer:
			d.nilable = append(d.nilable, len(d.words))
			d.words = append(d.words, word{at, uint64(t.Elem().Size())})
			d.pointers = append(d.pointers, at)
		case reflect.Slice:
			d.words = append(d.words, word{at + 8, uint64(t.Elem().Size())})
			d.pointers = append(d.pointers, at)
		}
	}
	if 2+len(d.words) > maxDirectWords || len(d.pointers) > maxDirectPointers {
		return f, false
	}
	d.takesFloats = params.floats > 0
	*(**direct)(unsafe.Pointer(&f)) = d
	return f, true
}

// An assigner follows Go's internal ABI: an argument goes into the next registers
// of its kind if all of it fits, or else onto the stack.
type assigner struct{ ints, floats, stack uintptr }

func (a *assigner) assign(t reflect.Type) place {
	var intRegs, floatRegs uintptr = 9, 15
	if runtime.GOARCH == "arm64" {
		intRegs, floatRegs = 16, 16
	}
	size, align := t.Size(), uintptr(t.Align())
	words := (size + 7) / 8
	isFloat := t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64
	switch {
	case isFloat && a.floats < floatRegs:
		a.floats++
		return 8 * (intRegs + a.floats - 1)
	case !isFloat && a.ints+words <= intRegs:
		a.ints += words
		return 8 * (a.ints - words)
	}
	// A frame pointer and a return address lie between the saved registers and the stack.
	a.stack = (a.stack+align-1)/align*align + size
	return 8*(intRegs+floatRegs+2) + a.stack - size
}

// callDirect is called by funcStub. The collector knows nothing of the arguments
// yet, so their pointers are put where it looks before it can run. They all point
// into the heap, as anything does that is passed to a function value.
//
//go:nosplit
//go:norace
//go:nocheckptr
func callDirect(d *direct, registers unsafe.Pointer) uint64 {
	var live [maxDirectPointers]unsafe.Pointer
	for i, at := range d.pointers {
		live[i] = *(*unsafe.Pointer)(unsafe.Add(registers, at))
	}
	result := d.call(registers)
	runtime.KeepAlive(&live)
	return result
}

//go:noinline
//go:norace
//go:nocheckptr
func (d *direct) call(registers unsafe.Pointer) uint64 {
	var block [maxDirectWords]uint64
	block[1] = d.first
	words := block[2:][:len(d.words)]
	for i, w := range d.words {
		words[i] = *(*uint64)(unsafe.Add(registers, w.at)) * w.scale
	}
	for _, i := range d.nilable {
		words[i] = min(words[i-1], 1) * d.words[i].scale
	}
	// Hidden from escape analysis, which cannot see that the kernel does not keep the block.
	hidden := uintptr(unsafe.Pointer(&block))
	d.kernel.Call(*(*Block)(unsafe.Pointer(&hidden)), nil)
	runtime.KeepAlive(d)
	return block[0]
}
