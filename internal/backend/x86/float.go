package x86

import (
	"math"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// The immediates of vroundps, which do not signal an inexact result.
const (
	roundToEven = 8 + iota
	roundDown
	roundUp
	roundToZero
)

// The truth tables of vpternlogd's operands; an expression of them is its immediate.
const ternX, ternY, ternZ = 0xF0, 0xCC, 0xAA

var floatForms = [...]*byFloat{ir.OpFAdd: &vadd, ir.OpFSub: &vsub, ir.OpFMul: &vmul, ir.OpFDiv: &vdiv}

// floatOp selects arithmetic on floats, scalar or vector.
func (s *selector) floatOp(v *ir.Value) mach.Reg {
	t, x := v.Type, v.Args[0]
	size := registerSize(t)
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		return s.vector(s.binary(floatForms[v.Op].of(t), size, v))
	case ir.OpFMA:
		return s.vector(s.fma(v, allThree))
	case ir.OpFNeg:
		return s.vec(vxor.of(t), size, s.Reg(x), s.signBits(t, false))
	case ir.OpFAbs:
		return s.vec(vand.of(t), size, s.Reg(x), s.signBits(t, true))
	case ir.OpCopySign:
		if s.avx512 {
			return s.vector(withImm(update(vpternlogd, size, s.Reg(x), s.Reg(v.Args[1]), s.signBits(t, false)), ternX&^ternZ|ternY&ternZ))
		}
		return s.vec(vor.of(t), size, s.vec(vand.of(t), size, s.Reg(x), s.signBits(t, true)),
			s.vec(vand.of(t), size, s.Reg(v.Args[1]), s.signBits(t, false)))
	case ir.OpSqrt:
		return s.unaryFloat(&vsqrt, x, size, 0)
	case ir.OpFloor:
		return s.unaryFloat(&vround, x, size, roundDown)
	case ir.OpCeil:
		return s.unaryFloat(&vround, x, size, roundUp)
	case ir.OpFTrunc:
		return s.unaryFloat(&vround, x, size, roundToZero)
	case ir.OpRoundEven:
		return s.unaryFloat(&vround, x, size, roundToEven)
	}
	return s.minMax(v)
}

// signBits returns the constant with each lane's sign bit set, or all the others.
func (s *selector) signBits(t *ir.Type, others bool) mach.Reg {
	return s.repeated(registerSize(t), elemBytes(t), 1<<(t.Scalar().Bits-1)-uint64(bit(others)))
}

// unaryFloat gives a scalar form its operand twice, so that the lanes it passes
// through make it wait for nothing else.
func (s *selector) unaryFloat(forms *byFloat, x *ir.Value, size int, imm int64) mach.Reg {
	op := forms.of(x.Type)
	if x.Type.IsVector() {
		return s.vector(withImm(s.reading(op, size, x), imm))
	}
	return s.vector(withImm(instr(op, size, s.Reg(x), s.Reg(x)), imm))
}

// fma returns the instruction for v, of whose operands only some may be in memory.
func (s *selector) fma(v *ir.Value, inMemory mach.ArgSet) mach.Instr {
	var operands [3]*ir.Value
	var negated [3]byte
	mayFold := inMemory
	for i, arg := range v.Args {
		if operands[i] = arg; arg.Op == ir.OpFNeg {
			operands[i], negated[i] = arg.Args[0], 1
			if !s.Foldable(arg) {
				mayFold &^= 1 << i
			}
		}
	}
	op := vfma[negated[0]^negated[1]][negated[2]].of(v.Type)
	in := mach.Instr{Op: opFMA, Size: uint8(registerSize(v.Type)), Imm: int64(op), Tied: allThree, Memory: inMemory}
	for i, arg := range operands {
		if in.Memory != 0 && mayFold.Has(i) {
			s.read(&in, op, i, arg)
		} else {
			in.Args[i] = s.Reg(arg)
		}
	}
	return in
}

// minMax selects Go's min and max. The instructions give their second operand
// when one is a NaN or both are zeros, so they are run both ways round.
func (s *selector) minMax(v *ir.Value) mach.Reg {
	t, x, y := v.Type, v.Args[0], v.Args[1]
	size, op, isMax := registerSize(t), vmin.of(t), v.Op == ir.OpMaximum
	if isMax {
		op = vmax.of(t)
	}
	if x.IsConst() {
		x, y = y, x
	}
	if y.IsConst() && !math.IsNaN(y.Float()) {
		switch c := y.Float(); {
		case c != 0 || math.Signbit(c) == isMax:
			return s.vector(s.reading(op, size, x, s.Reg(y)))
		case isMax: // -0 + 0 is +0
			return s.vec(vadd.of(t), size, s.vector(s.reading(op, size, x, s.Reg(y))), s.Reg(y))
		}
	}
	// The two results differ only for zeros and NaNs. Their union is -0 or a NaN.
	one, other := s.vec(op, size, s.Reg(x), s.Reg(y)), s.vec(op, size, s.Reg(y), s.Reg(x))
	switch {
	case !isMax:
		return s.vec(vor.of(t), size, one, other)
	case s.avx512:
		in := withImm(update(vpternlogd, size, one, other, s.signBits(t, false)), (ternX|ternY)&^ternZ|ternX&ternY)
		in.Tied = firstTwo
		return s.vector(in)
	}
	unordered := s.vecImm(vcmp.of(t), size, floatPredicates[ir.FUNO], s.Reg(x), s.Reg(y))
	return s.vec(vor.of(t), size, s.vec(vand.of(t), size, one, other), unordered)
}

// chooseExtreme returns one instruction for the choice of x or y by comparing
// them, or 0 if it is no such choice.
func (s *selector) chooseExtreme(cond, x, y *ir.Value) mach.Reg {
	if cond.Op != ir.OpFCmp {
		return 0
	}
	p := cond.Pred
	if p == ir.FUGE || p == ir.FULE {
		p, x, y = p.Not(), y, x
	}
	if ir.Same(cond.Args[0], y) && ir.Same(cond.Args[1], x) {
		p = p.Swapped()
	} else if !ir.Same(cond.Args[0], x) || !ir.Same(cond.Args[1], y) {
		return 0
	}
	switch p {
	case ir.FOLT:
		return s.vec(vmin.of(x.Type), registerSize(x.Type), s.Reg(x), s.Reg(y))
	case ir.FOGT:
		return s.vec(vmax.of(x.Type), registerSize(x.Type), s.Reg(x), s.Reg(y))
	}
	return 0
}

// floatPredicates holds the immediates of vcmpps.
var floatPredicates = [...]int{
	ir.FOEQ: 0, ir.FOLT: 1, ir.FOLE: 2, ir.FUNO: 3, ir.FUNE: 4, ir.FUGE: 5, ir.FUGT: 6, ir.FORD: 7,
	ir.FUEQ: 8, ir.FULT: 9, ir.FULE: 10, ir.FONE: 12, ir.FOGE: 13, ir.FOGT: 14,
}

// compareFloats returns the instruction that makes the mask of a comparison, even of scalars.
func (s *selector) compareFloats(v *ir.Value, alone bool) mach.Instr {
	forms := &vcmp
	if s.avx512 {
		forms = &vcmpK
	}
	return s.comparison(forms.of(v.Args[0].Type), v, alone, floatPredicates[:])
}

// comparison returns a form that takes v's predicate as an immediate.
func (s *selector) comparison(op mach.Op, v *ir.Value, alone bool, immediates []int) mach.Instr {
	p, x, y := v.Pred, v.Args[0], v.Args[1]
	size := registerSize(x.Type)
	if !alone {
		return withImm(instr(op, size, s.Reg(x), s.Reg(y)), int64(immediates[p]))
	}
	if s.folds(op, size, x) {
		p, x, y = p.Swapped(), y, x
	}
	return withImm(s.reading(op, size, y, s.Reg(x)), int64(immediates[p]))
}
