package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

type selector struct {
	*mach.Selection
	// laneUses counts, for each splat, the users that read only its first lane.
	laneUses map[*ir.Value]int
}

func (backend) Selector(s *mach.Selection) mach.Selector {
	return &selector{s, map[*ir.Value]int{}}
}

// A shape is the variant of an instruction, as in [inst].
type shape struct {
	size size
	full bool
	mod  uint8
	imm  int64
}

// shapeOf returns the shape of instructions that work on a t.
func shapeOf(t *ir.Type) shape {
	lane := t.Scalar().Size()
	if t.IsVector() {
		return vectorShape(lane, t.Len)
	}
	return shape{size: sizeOf(lane), full: lane == 8}
}

func vectorShape(laneBytes, lanes int) shape {
	return shape{size: sizeOf(laneBytes), full: laneBytes*lanes > 8}
}

func (sh shape) with(imm int64) shape {
	sh.imm = imm
	return sh
}

func (sh shape) modified(mod uint8) shape {
	sh.mod = mod
	return sh
}

func (sh shape) when(c cond) shape { return sh.modified(uint8(c)) }

func (sh shape) instr(op mach.Op, args ...mach.Reg) mach.Instr {
	in := mach.Instr{Op: op, Size: uint8(sh.size), Scale: uint8(flag(sh.full, 0)), Cond: sh.mod, Imm: sh.imm}
	copy(in.Args[:], args)
	return in
}

// effect emits an instruction with no result.
func (s *selector) effect(op mach.Op, sh shape, args ...mach.Reg) { s.Emit(sh.instr(op, args...)) }

// integer emits an instruction with a result in a general register.
func (s *selector) integer(op mach.Op, sh shape, args ...mach.Reg) mach.Reg {
	in := sh.instr(op, args...)
	in.Dst = s.Func.NewReg(mach.Int, wordBytes)
	return s.Emit(in)
}

// vector emits an instruction with a result in a vector register.
func (s *selector) vector(op mach.Op, sh shape, args ...mach.Reg) mach.Reg {
	in := sh.instr(op, args...)
	in.Dst = s.Func.NewReg(mach.Vector, vectorBytes)
	return s.Emit(in)
}

// update emits a vector instruction that overwrites its first argument.
func (s *selector) update(op mach.Op, sh shape, args ...mach.Reg) mach.Reg {
	in := sh.instr(op, args...)
	in.Dst, in.Tied = s.Func.NewReg(mach.Vector, vectorBytes), 1
	return s.Emit(in)
}

// each returns a vector constant with these bits in every lane.
func (s *selector) each(lane size, bits uint64) mach.Reg {
	return s.Const(mach.Vector, vectorBytes, mach.Const{Bits: bits, Elem: lane.bytes()})
}

// folds reports whether v is an op that its user may absorb.
func (s *selector) folds(v *ir.Value, op ir.Op) bool { return v.Op == op && s.Foldable(v) }

// inverted returns x if v is the complement of x, and else nil.
func inverted(v *ir.Value) *ir.Value {
	if v.Op == ir.OpXor && v.Args[1].IsInt(-1) {
		return v.Args[0]
	}
	return nil
}

func isZero(v *ir.Value) bool { return v.IsConst() && v.Bits == 0 }

// operands returns those of a binary op. If it commutes, one that is preferred comes second.
func operands(v *ir.Value, preferred func(*ir.Value) bool) (x, y *ir.Value) {
	x, y = v.Args[0], v.Args[1]
	if v.Op.IsCommutative() && !preferred(y) && preferred(x) {
		return y, x
	}
	return x, y
}

func (s *selector) Operand(v *ir.Value) mach.Reg {
	if isMask(v.Type) {
		return s.mask(v, s.UsualMaskBytes(v.Type))
	}
	return s.Reg(v)
}

func (s *selector) Select(v *ir.Value) mach.Reg {
	switch v.Op {
	case ir.OpCondBr:
		s.Emit(s.test(opBranch, v.Args[0]))
		return 0
	case ir.OpCheck:
		in := s.test(opCheck, v.Args[0])
		in.Imm, in.Args[1], in.Args[2], in.Cold = v.Args[1].Int(), s.Reg(v.Args[2]), s.Reg(v.Args[3]), 1<<1|1<<2
		s.Emit(in)
		return 0
	case ir.OpLoad:
		return s.load(v)
	case ir.OpStore:
		s.store(v.Args[0], v.Args[1])
		return 0
	case ir.OpPrefetch:
		s.prefetch(v.Args[0], v.Args[1].Int())
		return 0
	case ir.OpGEP:
		return s.elementAddress(v)
	case ir.OpSplat:
		return s.splat(v)
	case ir.OpExtractElement:
		return s.extract(v.Args[0], v.Args[1].Int())
	case ir.OpInsertElement:
		return s.insert(v.Args[0], v.Args[1], v.Args[2].Int())
	case ir.OpDotSquare:
		return s.update(usmmla, shapeOf(v.Type), s.Reg(v.Args[0]), s.Reg(v.Args[1]), s.Reg(v.Args[2]))
	case ir.OpDotSquareS:
		return s.update(smmla, shapeOf(v.Type), s.Reg(v.Args[0]), s.Reg(v.Args[1]), s.Reg(v.Args[2]))
	case ir.OpLookup:
		return s.vector(tbl, shapeOf(v.Type), s.Reg(v.Args[0]), s.Reg(v.Args[1]))
	case ir.OpShuffle:
		return s.shuffle(v)
	case ir.OpSelect:
		return s.choose(v)
	case ir.OpAnyLane:
		return s.truth(s.compare(v))
	case ir.OpICmp, ir.OpFCmp:
		if v.Type.IsVector() {
			return s.compareLanes(v)
		}
		return s.truth(s.compare(v))
	}
	switch {
	case v.Op.IsConversion():
		return s.convert(v)
	case v.Type.Scalar().IsFloat():
		return s.floatOp(v)
	case v.Type.IsVector():
		return s.vectorOp(v)
	}
	return s.integerOp(v)
}
