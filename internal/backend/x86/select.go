package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// A selector chooses instructions for one function.
type selector struct {
	*mach.Selection
	*Backend
}

// Selector implements [mach.Backend].
func (b *Backend) Selector(s *mach.Selection) mach.Selector { return &selector{s, b} }

// Operand implements [mach.Selector].
func (s *selector) Operand(v *ir.Value) mach.Reg {
	if isMask(v.Type) {
		return s.mask(v, s.UsualMaskBytes(v.Type))
	}
	return s.Reg(v)
}

// Select implements [mach.Selector].
func (s *selector) Select(v *ir.Value) mach.Reg {
	switch v.Op {
	case ir.OpCondBr:
		return s.Emit(mach.Instr{Op: opBranch, Cond: uint8(s.flags(v.Args[0]))})
	case ir.OpCheck:
		s.check(v.Args[0], v)
		return 0
	case ir.OpLoad:
		return s.load(v.Type, v.Args[0])
	case ir.OpStore:
		return s.store(v.Args[0], v.Args[1])
	case ir.OpMaskedLoad:
		return s.maskedLoad(v)
	case ir.OpMaskedStore:
		return s.maskedStore(v)
	case ir.OpLookup:
		return s.lookup(v)
	case ir.OpCompress:
		return s.compress(v)
	case ir.OpGather:
		return s.gather(v)
	case ir.OpPrefetch:
		return s.Emit(s.access(prefetch[min(max(v.Args[1].Int(), 1), 3)-1], 0, v.Args[0], memory))
	case ir.OpGEP:
		return s.sum(s.stepAddress(v), 8)
	case ir.OpSplat:
		return s.splat(v.Args[0], v.Type)
	case ir.OpExtractElement:
		return s.extract(v.Args[0], int(v.Args[1].Bits))
	case ir.OpInsertElement:
		return s.insert(v.Args[0], v.Args[1], int(v.Args[2].Bits))
	case ir.OpShuffle:
		return s.shuffle(v)
	case ir.OpFirstLanes:
		return s.firstLanes(v)
	case ir.OpSelect:
		return s.choose(v)
	}
	switch {
	case v.Op.IsConversion():
		return s.convert(v)
	case isMask(v.Type):
		return s.maskOp(v)
	case isComparison(v) || v.Op == ir.OpAnyLane:
		return s.word(mach.Instr{Op: opSet, Cond: uint8(s.compare(v, true))})
	case v.Type.Scalar().IsFloat():
		return s.floatOp(v)
	case v.Type.IsVector():
		return s.vectorOp(v)
	}
	return s.intOp(v)
}

// instr returns an instruction whose result is its form's first operand, and
// whose sources are the others.
func instr(op mach.Op, size int, sources ...mach.Reg) mach.Instr {
	return withMemory(op, size, formOf(op).rm-1, sources)
}

// update returns an instruction whose result overwrites its first source.
func update(op mach.Op, size int, sources ...mach.Reg) mach.Instr {
	in := effect(op, size, sources...)
	in.Tied, in.Memory = first, in.Memory&^first
	return in
}

// effect returns an instruction without a result in a register.
//
//go:noinline
func effect(op mach.Op, size int, sources ...mach.Reg) mach.Instr {
	return withMemory(op, size, formOf(op).rm, sources)
}

func withMemory(op mach.Op, size, rm int, sources []mach.Reg) mach.Instr {
	in := mach.Instr{Op: op, Size: uint8(size)}
	copy(in.Args[:], sources)
	if rm >= 0 && !formOf(op).registerOnly && in.Args[0] != memory && in.Args[1] != memory && in.Args[2] != memory {
		in.Memory = 1 << rm
	}
	return in
}

func withImm(in mach.Instr, imm int64) mach.Instr {
	in.Imm = imm
	return in
}

func withMask(in mach.Instr, mask mach.Reg, how modifiers) mach.Instr {
	in.Args[maskArg] = mask
	in.Cond |= uint8(how)
	return in
}

// word emits in with a result in a general register.
//
//go:noinline
func (s *selector) word(in mach.Instr) mach.Reg {
	in.Dst = s.Func.NewReg(mach.Int, 8)
	return s.Emit(in)
}

// vector emits in with a result in a vector register, or in a k register if its form says so.
func (s *selector) vector(in mach.Instr) mach.Reg {
	size := int(in.Size)
	if in.Op >= firstForm {
		result := formOf(in.Op).operands[0]
		if result.kind == 'k' {
			in.Dst = s.Func.NewReg(mach.Mask, 8)
			return s.Emit(in)
		}
		s.Func.VectorSize = max(s.Func.VectorSize, size)
		size = result.width(size)
	}
	in.Dst = s.Func.NewReg(mach.Vector, max(size, 16))
	return s.Emit(in)
}

func (s *selector) vec(op mach.Op, size int, sources ...mach.Reg) mach.Reg {
	return s.vector(instr(op, size, sources...))
}

func (s *selector) vecImm(op mach.Op, size, imm int, sources ...mach.Reg) mach.Reg {
	return s.vector(withImm(instr(op, size, sources...), int64(imm)))
}

// repeated returns a vector constant with these bits in each element.
func (s *selector) repeated(size, elem int, bits uint64) mach.Reg {
	return s.Const(mach.Vector, size, mach.Const{Bits: bits, Elem: elem})
}

// foldable returns the load that a form could do itself in place of reading v,
// and whether it would broadcast it.
func (s *selector) foldable(op mach.Op, size int, v *ir.Value) (load *ir.Value, how modifiers) {
	f := formOf(op)
	for v.Op == ir.OpBitcast && s.Foldable(v) && !isMask(v.Args[0].Type) {
		v = v.Args[0]
	}
	bytes := f.memoryBytes(size)
	if v.Op == ir.OpSplat && s.avx512 && s.Foldable(v) {
		v, bytes, how = v.Args[0], f.broadcastBytes(), broadcasting
	}
	if v.Op != ir.OpLoad || f.registerOnly || !s.Foldable(v) || v.Type == ir.I1 || v.Type.Lanes()*elemBytes(v.Type) != bytes {
		return nil, 0
	}
	return v, how
}

func (s *selector) folds(op mach.Op, size int, v *ir.Value) bool {
	load, _ := s.foldable(op, size, v)
	return load != nil
}

// read makes v source i of in, whose form is op: as memory if it is a load that folds.
func (s *selector) read(in *mach.Instr, op mach.Op, i int, v *ir.Value) {
	load, how := s.foldable(op, int(in.Size), v)
	if load == nil {
		in.Args[i] = s.Reg(v)
		return
	}
	in.Args[i], in.Memory = memory, 0
	in.Tied &^= 1 << i
	in.Cond |= uint8(how)
	setAddress(in, s.address(load.Args[0]))
}

// reading returns op on some registers and then last, which may fold.
func (s *selector) reading(op mach.Op, size int, last *ir.Value, before ...mach.Reg) mach.Instr {
	in := instr(op, size, before...)
	s.read(&in, op, len(before), last)
	return in
}

// binary returns op on v's two operands, exchanged if that is allowed and helps.
func (s *selector) binary(op mach.Op, size int, v *ir.Value) mach.Instr {
	x, y := v.Args[0], v.Args[1]
	commutes := v.Op.IsCommutative()
	if commutes && !s.folds(op, size, y) && s.folds(op, size, x) {
		x, y = y, x
	}
	in := s.reading(op, size, y, s.Reg(x))
	if commutes && in.Memory != 0 {
		in.Memory = firstTwo
	}
	return in
}

// inverted returns x if v is x with all bits flipped, and else nil.
func inverted(v *ir.Value) *ir.Value {
	if v.Op == ir.OpXor && v.Args[1].IsInt(-1) {
		return v.Args[0]
	}
	return nil
}

func isZero(v *ir.Value) bool { return v.IsConst() && v.Bits == 0 }
