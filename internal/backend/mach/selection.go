package mach

import (
	"github.com/quern/quern/ir"
)

// A Selector chooses machine instructions for one function.
//
// It is called for the last instruction first, and only for those that have an
// effect or whose register was asked for. So to fold an operand into its user,
// it is enough to look through it and not to call [Selection.Reg] on it.
type Selector interface {
	// Select emits code for v, in running order, and returns the register that
	// holds the result, or 0 for none. That may be an operand's register or a
	// constant. For OpCondBr the last instruction is the conditional branch. Select
	// sees OpCheck, but no other terminator, phi, freeze or host operation.
	Select(v *ir.Value) Reg
	// Operand returns a register with v, which may be a constant, in the form that
	// phis and the host expect. It may emit code, for instance to give a mask its
	// usual lane width. A phi's own register holds that form.
	Operand(v *ir.Value) Reg
}

// A Selection is the state that a [Selector] works on.
type Selection struct {
	Func *Func

	backend  Backend
	selector Selector
	values   []valueInfo // by ID
	aliases  [][2]Reg    // a value's register, and the one that turned out to hold the value
	consts   map[constKey]Reg
	current  *ir.Value
	pending  []Instr  // what has been emitted for the current block
	starts   []int    // where in pending the code for each value starts
	blocks   []*Block // by ID of the IR block
}

type valueInfo struct {
	reg       Reg
	uses      int32
	epoch     int32 // equal for neighbours in a block with no write or yield between them
	maskBytes uint8
	feedsPhi  bool

	// For the scheduler:
	stage    stage
	ready    bool // it is in the new order
	usesLeft int32
}

type constKey struct {
	Const
	class Class
	size  int
}

// Emit adds an instruction and returns its Dst.
//
//go:noinline
func (s *Selection) Emit(in Instr) Reg {
	in.Source = s.current.ID
	s.pending = append(s.pending, in)
	return in.Dst
}

// NewReg returns a fresh virtual register for a value of type t.
func (s *Selection) NewReg(t *ir.Type) Reg { return s.Func.NewReg(s.backend.Place(t)) }

// Reg returns the register that holds v, which may be a constant. A constant
// mask is laid out by [Selection.MaskConst] with the usual lane width.
func (s *Selection) Reg(v *ir.Value) Reg {
	if v.ID == 0 {
		return s.constant(v)
	}
	info := &s.values[v.ID]
	if info.reg == 0 {
		info.reg = s.NewReg(v.Type)
	}
	return info.reg
}

// Const returns the register that stands for a constant.
func (s *Selection) Const(class Class, size int, c Const) Reg {
	key := constKey{c, class, size}
	r, known := s.consts[key]
	if !known {
		r = s.Func.NewReg(class, size)
		s.Func.consts = append(s.Func.consts, c)
		s.Func.virtuals[r].constant = int32(len(s.Func.consts))
		s.consts[key] = r
	}
	return r
}

// IntConst returns the Int register that stands for n.
func (s *Selection) IntConst(n int64) Reg { return s.Const(Int, 8, Const{Bits: uint64(n)}) }

// constant lays out an IR constant. Integers are zero-extended.
func (s *Selection) constant(v *ir.Value) Reg {
	class, size := s.backend.Place(v.Type)
	switch {
	case v.Op == ir.OpGlobal:
		table := make([]byte, max(v.Global.Type.Size(), 1))
		v.Global.Init.PutBytes(table)
		return s.Const(Int, size, Const{Data: string(table)})
	case class == Int:
		return s.Const(Int, size, Const{Bits: v.Bits})
	case v.Type.Scalar() == ir.I1:
		return s.MaskConst(v, s.MaskBytes(v))
	case v.Op == ir.OpAggregate:
		data := make([]byte, v.Type.Size())
		v.PutBytes(data)
		return s.Const(class, size, Const{Data: string(data)})
	}
	return s.Const(class, size, Const{Bits: v.Bits, Elem: v.Type.Scalar().Size()})
}

// LaneBits returns one lane of a constant vector, zero-extended.
func LaneBits(v *ir.Value, lane int) uint64 {
	if v.Op == ir.OpAggregate {
		return v.Args[lane].Bits
	}
	return v.Bits
}

// MaskConst returns the register for a constant mask: one bit a lane in a Mask
// register, or else lanes of that many bytes with all or no bits set.
func (s *Selection) MaskConst(v *ir.Value, laneBytes int) Reg {
	class, size := s.backend.Place(v.Type)
	switch {
	case class == Mask:
		var bits uint64
		for lane := range v.Type.Len {
			bits |= LaneBits(v, lane) << lane
		}
		return s.Const(Mask, size, Const{Bits: bits})
	case v.Op != ir.OpAggregate:
		return s.Const(Vector, size, Const{Bits: -v.Bits, Elem: 8})
	}
	data := make([]byte, v.Type.Len*laneBytes)
	for i := range data {
		data[i] = -byte(LaneBits(v, i/laneBytes))
	}
	return s.Const(Vector, size, Const{Data: string(data)})
}

// UsualMaskBytes returns the lane width of a mask of type t in a phi, on
// machines that keep masks in Vector registers: the widest that fits.
func (s *Selection) UsualMaskBytes(t *ir.Type) int { return min(8, s.backend.VectorBytes()/t.Len) }

// MaskBytes returns the lane width in which such a machine should compute the
// mask v: that of the values which a comparison or truncation looks at, kept
// through logic, and otherwise the usual one.
func (s *Selection) MaskBytes(v *ir.Value) int {
	if known := s.values[v.ID].maskBytes; known != 0 {
		return int(known)
	}
	return s.UsualMaskBytes(v.Type)
}

func (s *Selection) inferMaskBytes(v *ir.Value) {
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp, ir.OpTrunc:
		if elem := v.Args[0].Type.Elem; elem != ir.I1 {
			s.values[v.ID].maskBytes = uint8(elem.Size())
		}
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		for _, arg := range v.Args {
			if known := s.values[arg.ID].maskBytes; known != 0 {
				s.values[v.ID].maskBytes = known
				return
			}
		}
	}
}

// Uses returns the number of operands that refer to the instruction v.
func (s *Selection) Uses(v *ir.Value) int { return int(s.values[v.ID].uses) }

// Local reports whether v is an instruction in the block being selected.
func (s *Selection) Local(v *ir.Value) bool { return v.Block == s.current.Block }

// SameLoop reports whether v is an instruction whose innermost loop is that of
// the block being selected, so that computing it again undoes no hoisting.
func (s *Selection) SameLoop(v *ir.Value) bool {
	return v.Block != nil && s.blocks[v.Block.ID].loop == s.blocks[s.current.Block.ID].loop
}

// FeedsPhi reports whether v is an operand of a phi. Looking through such a v,
// say a counter's next value, keeps the old value alive and costs a move.
func (s *Selection) FeedsPhi(v *ir.Value) bool { return v.ID != 0 && s.values[v.ID].feedsPhi }

// Foldable reports whether v may be computed as part of the instruction being
// selected at no loss: it has one use, is in the same block, and if it reads
// memory, nothing between the two may change that.
//
//go:noinline
func (s *Selection) Foldable(v *ir.Value) bool {
	return s.Local(v) && s.Uses(v) == 1 &&
		(!v.Op.ReadsMemory() || s.values[v.ID].epoch == s.values[s.current.ID].epoch)
}
