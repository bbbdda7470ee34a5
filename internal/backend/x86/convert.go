package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// halfToEven makes vcvtps2ph round to nearest, whatever the control state says.
const halfToEven = 0

// convert selects a conversion.
func (s *selector) convert(v *ir.Value) mach.Reg {
	x := v.Args[0]
	from, to := elemBytes(x.Type), elemBytes(v.Type)
	size := max(registerSize(x.Type), registerSize(v.Type))
	switch v.Op {
	case ir.OpBitcast:
		return s.bitcast(x, v.Type)
	case ir.OpFPExt:
		if from == 2 {
			return s.vector(s.reading(vcvtph2ps, size, x))
		}
		return s.unaryFloat(&vcvtFloat, x, size, 0)
	case ir.OpFPTrunc:
		if to == 2 {
			return s.vecImm(vcvtps2ph, size, halfToEven, s.Reg(x))
		}
		return s.unaryFloat(&vcvtFloat, x, size, 0)
	case ir.OpSIToFP, ir.OpUIToFP:
		return s.intToFloat(x, v.Type, v.Op == ir.OpSIToFP)
	case ir.OpFPToUI:
		return s.floatsToUint32(x)
	case ir.OpFPToSI:
		switch {
		case !v.Type.IsVector():
			return s.word(s.reading(vcvtToInt.of(x.Type), to, x))
		case to == 8:
			return s.vector(s.reading(vcvtToInt64.of(x.Type), size, x))
		case x.Op == ir.OpRoundEven && s.Foldable(x):
			// The control state rounds to nearest, as all arithmetic here takes for granted.
			return s.vector(s.reading(vcvtToNearestInt.of(x.Type), size, x.Args[0]))
		}
		return s.vector(s.reading(vcvtToInt.of(x.Type), size, x))
	}
	return s.resize(x, v.Type, v.Op == ir.OpSExt)
}

// resize truncates or extends integers and pointers.
func (s *selector) resize(x *ir.Value, t *ir.Type, signed bool) mach.Reg {
	from, to := elemBytes(x.Type), elemBytes(t)
	switch {
	case t == ir.I1:
		return s.word(withImm(update(and.imm, 4, s.Reg(x)), 1))
	case !t.IsVector() && t.Bits > x.Type.Bits:
		return s.extend(x, signed)
	case isMask(t):
		return s.lowBits(x)
	case isMask(x.Type):
		return s.extendMask(x, t, signed)
	case !t.IsVector() || from == to:
		return s.Reg(x)
	case from < to && signed:
		return s.vector(s.reading(vpmovsx[log2(from)].at(to), registerSize(t), x))
	case from < to:
		return s.vector(s.reading(vpmovzx[log2(from)].at(to), registerSize(t), x))
	case s.avx512:
		return s.vec(vpmov[log2(to)].at(from), registerSize(x.Type), s.Reg(x))
	}
	return s.permute(newPermutation(s.Reg(x), 0, registerSize(x.Type), to, sequence(0, from/to, t.Len)))
}

func (s *selector) bitcast(x *ir.Value, t *ir.Type) mach.Reg {
	from, _ := s.Place(x.Type)
	switch to, _ := s.Place(t); {
	case isMask(x.Type):
		return s.maskBits(x)
	case isMask(t):
		return s.vec(kmovIn, 0, s.Reg(x))
	case from == to:
		return s.Reg(x)
	case x.Op == ir.OpLoad && s.Foldable(x):
		return s.load(t, x.Args[0])
	case to == mach.Vector:
		return s.toVector(s.Reg(x), elemBytes(x.Type))
	}
	return s.toWord(s.Reg(x), elemBytes(t))
}

func (s *selector) intToFloat(x *ir.Value, t *ir.Type, signed bool) mach.Reg {
	from := elemBytes(x.Type)
	forms := [2][2]*byFloat{{&vcvtFromUint, &vcvtFromInt}, {&vcvtFromUint64, &vcvtFromInt64}}
	if t.IsVector() {
		return s.vector(s.reading(forms[from/8][bit(signed)].of(t), max(registerSize(x.Type), registerSize(t)), x))
	}
	op := forms[0][bit(signed)].of(t)
	in := mach.Instr{Op: opConvert, Size: uint8(from), Imm: int64(op), Memory: first}
	s.read(&in, op, 0, x)
	return s.vector(in)
}

// floatsToUint32 takes the low half of a conversion to int64, as Go does.
func (s *selector) floatsToUint32(x *ir.Value) mach.Reg {
	op, lanes := vcvtToInt64.of(x.Type), x.Type.Len
	size := min(8*lanes, 64)
	low, high := s.vec(op, size, s.Reg(x)), mach.Reg(0)
	if 8*lanes > size {
		high = s.vec(op, size, s.vecImm(vextract256, size, 1, s.Reg(x)))
	}
	return s.permute(newPermutation(low, high, size, 4, sequence(0, 2, lanes)))
}
