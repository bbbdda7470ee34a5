//go:build !plan9 && !purego

package exec

import "unsafe"

// CPUID runs that instruction.
func CPUID(leaf, subleaf uint32) (a, b, c, d uint32)

func leafStub(c *Code, args unsafe.Pointer, callback func(int))
func enterLeaf(c *Code, args unsafe.Pointer, callback func(int))

// Only the assembly uses these.
var _, _ = leafStub, enterLeaf
