//go:build !(amd64 || arm64) || plan9 || purego

package exec

import "unsafe"

// Without a trampoline no [Code] can be made, so nothing reaches the functions below.
// HasTrampoline says whether this build can enter generated code at all.
const HasTrampoline = false

func enter(*Code, unsafe.Pointer, func(int))        {}
func resume(*frame, unsafe.Pointer, *guard) Request { return Done }
func yield()                                        {}
func stackBounds() (low, high uintptr)              { return 0, 0 }
func pause()                                        {}
func funcStubAddress() uintptr                      { return 0 }
func doorStubs() (general, leaf uintptr)            { return 0, 0 }
