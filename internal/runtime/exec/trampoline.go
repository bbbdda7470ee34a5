//go:build (amd64 || arm64) && !plan9 && !purego

package exec

import "unsafe"

// HasTrampoline says whether this build can enter generated code at all.
const HasTrampoline = true

// enter runs c with a frame on its own stack, which Go code would have to zero.
// At the first request it hands over to [finish].
//
//go:noescape
func enter(c *Code, args unsafe.Pointer, callback func(int))

// resume runs the code at f.resume until its next request. A nil limit stands for
// the goroutine's own.
//
//go:noescape
func resume(f *frame, args unsafe.Pointer, limit *guard) Request

// yield does nothing but let Go's function prologue preempt the goroutine. Its
// frame is large, so that the next poll does not fire for want of stack.
func yield()

// stackBounds returns where the goroutine's stack lies now.
func stackBounds() (low, high uintptr)

// pause tells the CPU that it is in a spin loop.
func pause()

// funcStub is the code of the functions that [Direct] makes. It is entered with
// Go's register convention, and never called by name.
func funcStub()

func funcStubAddress() uintptr

// doorStub is the code of a [Door] into a Code. It puts Go's argument registers where the
// caller has left room for them, which is where enter takes its own, and jumps there.
func doorStub(c *Code, args unsafe.Pointer, callback func(int))

// doorStubs returns its address, and that of a shorter way for code that needs no detour,
// and nothing from Go unless it faults or is polled.
func doorStubs() (general, leaf uintptr)

// Only the assembly uses these, which checkers of Go code cannot see.
var _, _, _, _, _, _, _ = detour, finish, callDirect, funcStub, doorStub, neverYield.stackLow, neverYield.stackHigh
