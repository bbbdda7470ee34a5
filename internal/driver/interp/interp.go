// Package interp runs IR directly. It is the reference that passes and generated
// code are compared with, and what runs built IR where no code can be generated.
//
// In public functions every pointer remembers the memory it came from, and every
// access is checked against that. In trusted functions pointers are plain addresses.
// Faults panic just as they do in generated code.
package interp

import (
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// A Word is one scalar. A vector, matrix, array or struct is the words of its
// scalars, in order.
type Word struct {
	// Bits is a number's bit pattern, zero-extended, or a pointer's address.
	Bits   uint64
	region *region
}

// Pointer returns a pointer to the start of memory, which it may not reach beyond.
func Pointer(memory []byte) Word {
	r := &region{bytes: memory, start: exec.AddressOf(memory)}
	return Word{r.start, r}
}

// A Program is a set of functions that are ready to run, with their globals.
// Several goroutines may use it at once, unless they write a global.
type Program struct {
	funcs   map[*ir.Function]*function
	globals map[*ir.Global]Word
}

// Load prepares verified functions and all that they refer to. They must not
// change afterwards.
func Load(funcs ...*ir.Function) *Program {
	p := &Program{funcs: map[*ir.Function]*function{}, globals: map[*ir.Global]Word{}}
	for _, f := range funcs {
		p.function(f)
	}
	return p
}

// Call runs a public function on the words of its arguments, and returns those of
// its result.
func (p *Program) Call(f *ir.Function, args ...Word) []Word {
	return p.funcs[f].call(args, &Host{}, 0)
}

// A Host is what a trusted function sees of its caller.
type Host struct {
	// Args is the address of the block of arguments and results.
	Args exec.Address
	// Callback serves ir.OpCallback.
	Callback func(index int)
	// Threads is the answer to ir.OpThreads, if above 1. Tasks still run in turn.
	Threads int
	// Checked counts the ir.OpCountChecked that ran.
	Checked int
	// Watch, unless nil, sees each access before it is made.
	Watch func(Access)
}

// Run runs a trusted function.
func (p *Program) Run(f *ir.Function, host *Host) { p.funcs[f].call(nil, host, 0) }

// words returns the number of scalars in a value of type t.
func words(t *ir.Type) int {
	switch t.Kind {
	case ir.VoidKind:
		return 0
	case ir.VectorKind, ir.ArrayKind, ir.MatrixKind:
		return t.Len * words(t.Elem)
	case ir.StructKind:
		n := 0
		for _, field := range t.Fields {
			n += words(field)
		}
		return n
	}
	return 1
}
