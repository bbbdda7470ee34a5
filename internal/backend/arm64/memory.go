package arm64

import (
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// address returns the addressing mode, with its base and any index, for an access of that size.
func (s *selector) address(pointer *ir.Value, access size) (shape, [2]mach.Reg) {
	sh := shape{size: access}
	base := pointer
	for p, offset := pointer, int64(0); p.Op == ir.OpGEP && p.Args[1].IsConst(); {
		p, offset = p.Args[0], offset+p.Args[1].Int()*int64(p.Elem.Size())
		if isOffset(offset, access) {
			base, sh.imm = p, offset
		}
	}
	if sh.imm == 0 && base.Op == ir.OpGEP && s.Local(base) {
		if stride := base.Elem.Size(); stride == 1 || stride == access.bytes() {
			if sh.mod = atIndex; stride > 1 {
				sh.mod = atScaledIndex
			}
			return sh, [2]mach.Reg{s.Reg(base.Args[0]), s.Reg(base.Args[1])}
		}
	}
	return sh, [2]mach.Reg{s.Reg(base)}
}

func (s *selector) elementAddress(v *ir.Value) mach.Reg {
	sh, base, index, stride := shapeOf(ir.Ptr), s.Reg(v.Args[0]), v.Args[1], int64(v.Elem.Size())
	scale := int64(bits.TrailingZeros64(uint64(stride)))
	switch {
	case index.IsConst():
		return s.addConstant(sh, base, index.Int()*stride)
	case bits.OnesCount64(uint64(stride)) != 1:
		return s.integer(madd, sh, s.Reg(index), s.IntConst(stride), base)
	case scale <= 4 && s.folds(index, ir.OpSExt) && index.Args[0].Type == ir.I32:
		return s.integer(addExtended, sh.modified(extendSigned).with(scale), base, s.Reg(index.Args[0]))
	case scale <= 4 && s.folds(index, ir.OpZExt) && index.Args[0].Type == ir.I32:
		return s.integer(addExtended, sh.modified(extendUnsigned).with(scale), base, s.Reg(index.Args[0]))
	}
	return s.integer(add, sh.with(scale), base, s.Reg(index))
}

// loadVector reads the load v into a vector register, whatever its type.
func (s *selector) loadVector(v *ir.Value) mach.Reg {
	sh, args := s.address(v.Args[0], sizeOf(v.Type.Size()))
	return s.vector(ldrV, sh, args[:]...)
}

func (s *selector) load(v *ir.Value) mach.Reg {
	if inVectorRegister(v.Type) {
		return s.loadVector(v)
	}
	sh, args := s.address(v.Args[0], sizeOf(v.Type.Size()))
	result := s.integer(ldrb+mach.Op(min(sh.size, sizeS)), sh, args[:]...)
	if v.Type == ir.I1 {
		return s.integer(andImm, shape{imm: 1}, result)
	}
	return result
}

func (s *selector) store(x, pointer *ir.Value) {
	access := sizeOf(x.Type.Size())
	isLane := s.folds(x, ir.OpExtractElement)
	if isLane && !isZero(x.Args[1]) {
		s.effect(st1Lane, shape{size: access, imm: x.Args[1].Int()}, s.Reg(x.Args[0]), s.Reg(pointer))
		return
	}
	sh, args := s.address(pointer, access)
	switch {
	case isLane:
		s.effect(strV, sh, s.Reg(x.Args[0]), args[0], args[1])
	case inVectorRegister(x.Type) && !(isZero(x) && access <= sizeD):
		s.effect(strV, sh, s.Reg(x), args[0], args[1])
	default:
		s.effect(strb+mach.Op(min(access, sizeS)), sh, s.orZero(x), args[0], args[1])
	}
}

func (s *selector) prefetch(pointer *ir.Value, level int64) {
	sh, args := s.address(pointer, sizeD)
	in := sh.instr(prfm, args[:]...)
	in.Disp = int32(min(max(level, 1), 3))
	s.Emit(in)
}
