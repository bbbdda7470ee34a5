// Package mach turns trusted IR into machine code. It holds the stages that all
// architectures share, and calls a [Backend] for the rest:
//
//	schedule  the order of instructions within blocks
//	select    IR to machine instructions on virtual registers, in SSA form
//	allocate  virtual registers to physical ones and to slots of the frame
//	lay out   the order of blocks
//	encode    instructions to bytes
package mach

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// A Machine says what a back end can do by itself. Package legalize rewrites the rest.
type Machine interface {
	// VectorBytes returns the width of a vector register. No vector may be wider,
	// nor any mask have more lanes.
	VectorBytes() int
	// Selects reports whether the back end has code for v. It is asked only about
	// instructions whose result and operands are scalars, or vectors with a
	// power-of-two lane count that fit a register; it may look at v's predicate,
	// indices and constant operands. Phis, branches, checks and host
	// operations are always selected.
	Selects(v *ir.Value) bool
}

// A Backend generates code for one instruction set. It holds no state, so
// goroutines may share it.
type Backend interface {
	Machine
	// Registers lists the physical registers of a class that the allocator may
	// give out, the preferred ones first.
	Registers(Class) []Reg
	// Place returns the class of register that holds a t, and how many of its
	// bytes a move or spill must keep: a power of two.
	Place(t *ir.Type) (class Class, size int)
	// Selector returns the instruction selector for one function.
	Selector(*Selection) Selector
	// Encode turns a function with physical registers and ordered blocks into
	// code. With listing set it fills in [Code.Listing].
	Encode(f *Func, listing bool) *Code
}

// Code is a compiled function.
type Code struct {
	exec.Image
	Listing Listing
	// DataOffset is where the instructions end in the text, and any constants follow.
	DataOffset int
}

// Compile generates code for a trusted function, all of whose instructions the
// back end selects. It does not change f.
func Compile(f *ir.Function, backend Backend, listing bool) (*Code, error) {
	fn, err := selectInstructions(f, backend, false)
	if err != nil {
		return nil, err
	}
	layOut(fn, allocate(fn, backend))
	code := backend.Encode(fn, listing)
	code.FrameBytes = fn.frameSize + maxRegisterBytes // an operand may be read wider than it was spilled
	code.NeedsGo = f.Has(func(v *ir.Value) bool { return IsHostOp(v.Op) && v.Op != ir.OpCountChecked || v.Op == ir.OpCaches })
	return code, nil
}
