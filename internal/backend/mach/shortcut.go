package mach

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A GoBackend is a [Backend] that can also encode shortcuts; see [exec.Shortcut].
type GoBackend interface {
	Backend
	// ArgumentRegisters lists those of a class in which Go passes arguments and results.
	ArgumentRegisters(Class) []Reg
}

// CompileShortcut generates code for a function that has parameters and no host operations,
// and whose returns list its results. It never polls, and declines where it would fault.
// The code is nil if it would need a frame.
func CompileShortcut(f *ir.Function, backend GoBackend, listing bool) (*Code, error) {
	fn, err := selectInstructions(f, backend, true)
	if err != nil {
		return nil, err
	}
	layOut(fn, allocate(fn, backend))
	if code := backend.Encode(fn, listing); fn.frameSize == leastFrame {
		return code, nil
	}
	return nil, nil
}

// receive starts a shortcut with the definitions of the parameters that it uses.
func (s *Selection) receive(params []*ir.Value) {
	var taken [NumClasses]int
	var definitions []Instr
	for _, param := range params {
		class, _ := s.backend.Place(param.Type)
		if dst := s.values[param.ID].reg; dst != 0 {
			definitions = append(definitions, Instr{Op: OpArgument, Dst: dst, Imm: int64(s.backend.(GoBackend).ArgumentRegisters(class)[taken[class]])})
		}
		taken[class]++
	}
	entry := s.Func.Blocks[0]
	entry.Instrs = slices.Concat(definitions, entry.Instrs)
}

// leaveShortcut selects a return, or declines. No result lies in a register that another goes to.
func (s *Selection) leaveShortcut(v *ir.Value) {
	if v.Op == ir.OpUnreachable {
		s.blocks[v.Block.ID].cold = true
		s.Emit(Instr{Op: OpReturn})
		return
	}
	in := Instr{Op: OpReturn, Imm: 1, Clobbers: SetOf(s.backend.(GoBackend).ArgumentRegisters(Int)[:1+len(v.Args)]...)}
	for i, result := range v.Args {
		in.Args[i] = s.selector.Operand(result)
	}
	s.Emit(in)
}
