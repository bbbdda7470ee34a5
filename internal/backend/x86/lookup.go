package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// lookupForm returns the instruction for a look-up, or 0. As the table repeats,
// one that stays within blocks will do if a block holds all entries.
func (b *Backend) lookupForm(v *ir.Value) mach.Op {
	elem := elemBytes(v.Type)
	switch inBlock := int(v.Args[2].Int())*elem <= blockBytes; {
	case inBlock && elem == 1:
		return vpshufb
	case inBlock && elem == 4:
		return vpermilps
	case elem == 1 && !b.cpu.Has(target.BytePermute), elem >= 4 && registerSize(v.Type) == blockBytes, !b.has(vperm.at(elem)):
		return 0
	}
	return vperm.at(elem)
}

func (s *selector) lookup(v *ir.Value) mach.Reg {
	op, table, indices := s.lookupForm(v), s.Reg(v.Args[0]), s.Reg(v.Args[1])
	if op == vpshufb || op == vpermilps {
		return s.vec(op, registerSize(v.Type), table, indices)
	}
	return s.vec(op, registerSize(v.Type), indices, table)
}

// compress works between registers, as the form that stores is microcode on Zen 4.
func (s *selector) compress(v *ir.Value) mach.Reg {
	in := instr(vpcompress.at(elemBytes(v.Type)), registerSize(v.Type), s.Reg(v.Args[0]))
	return s.vector(withMask(in, s.vec(kmovIn, 0, s.Reg(v.Args[1])), zeroing))
}
