package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// conditions says which flags mean a predicate, after cmp or vucomiss. Float
// predicates that are missing need their operands exchanged.
var conditions = [...]condition{
	ir.EQ: equal, ir.NE: notEqual,
	ir.SLT: less, ir.SLE: lessOrEqual, ir.SGT: greater, ir.SGE: greaterOrEqual,
	ir.ULT: below, ir.ULE: belowOrEqual, ir.UGT: above, ir.UGE: aboveOrEqual,
	ir.FOEQ: equalAndOrdered, ir.FUNE: notEqualOrUnordered, ir.FONE: notEqual, ir.FUEQ: equal,
	ir.FOGT: above, ir.FOGE: aboveOrEqual, ir.FULT: below, ir.FULE: belowOrEqual,
	ir.FORD: notParity, ir.FUNO: parity,
}

// flags sets the flags from an i1, and returns the condition that means true.
func (s *selector) flags(v *ir.Value) condition {
	var flip condition
	for inverted(v) != nil && s.Foldable(v) {
		v, flip = inverted(v), flip.not()
	}
	switch v.Op {
	case ir.OpICmp, ir.OpFCmp, ir.OpAnyLane:
		if s.Local(v) || s.SameLoop(v) && s.Uses(v) == 1 {
			return s.compare(v, s.Foldable(v)) ^ flip
		}
	case ir.OpAnd:
		if s.Foldable(v) {
			s.Emit(effect(test, 1, s.Reg(v.Args[0]), s.Reg(v.Args[1])))
			return notEqual ^ flip
		}
	}
	s.Emit(withImm(effect(testImm, 1, s.Reg(v)), 1))
	return notEqual ^ flip
}

// check fails unless ok, with the fault and operands of the check v.
func (s *selector) check(ok, v *ir.Value) {
	switch {
	case ok.IsInt(-1):
	case ok.Op == ir.OpAnd && s.Foldable(ok):
		s.check(ok.Args[0], v)
		s.check(ok.Args[1], v)
	default:
		s.Emit(mach.Instr{
			Op: opCheck, Cond: uint8(s.flags(ok)), Imm: v.Args[1].Int(),
			Args: [mach.MaxArgs]mach.Reg{s.Reg(v.Args[2]), s.Reg(v.Args[3])}, Cold: firstTwo,
		})
	}
}

// compare sets the flags for a comparison. If this is the only time that it is
// made, loads may fold into it.
func (s *selector) compare(v *ir.Value, alone bool) condition {
	if v.Op == ir.OpAnyLane {
		return s.anyLane(v.Args[0])
	}
	p, x, y := v.Pred, v.Args[0], v.Args[1]
	op, size := cmp.from, elemBytes(x.Type)
	if v.Op == ir.OpFCmp {
		op, size = vucomi.of(x.Type), 16
		if conditions[p] == 0 {
			p, x, y = p.Swapped(), y, x
		}
	} else if x.IsConst() || alone && !isImmediate(y) && s.folds(op, size, x) {
		p, x, y = p.Swapped(), y, x
	}

	in, last := effect(op, size), 1
	switch {
	case v.Op == ir.OpFCmp:
	case isZero(y) && (p == ir.EQ || p == ir.NE) && x.Op == ir.OpAnd && alone && s.Foldable(x):
		s.testBits(x.Args[0], x.Args[1])
		return conditions[p]
	case isImmediate(y):
		in, last, y = withImm(effect(cmp.imm, size), y.Int()), 0, x
	default:
		in.Memory = firstTwo
	}
	if last == 1 {
		in.Args[0] = s.Reg(x)
	}
	if alone {
		s.read(&in, in.Op, last, y)
	} else {
		in.Args[last] = s.Reg(y)
	}
	s.Emit(in)
	return conditions[p]
}

func (s *selector) testBits(x, y *ir.Value) {
	if size := elemBytes(x.Type); isImmediate(y) {
		s.Emit(withImm(effect(testImm, size, s.Reg(x)), y.Int()))
	} else {
		s.Emit(effect(test, size, s.Reg(x), s.Reg(y)))
	}
}

// choose selects a select.
func (s *selector) choose(v *ir.Value) mach.Reg {
	cond, x, y := v.Args[0], v.Args[1], v.Args[2]
	for inverted(cond) != nil {
		cond, x, y = inverted(cond), y, x
	}
	if class, _ := s.Place(v.Type); class == mach.Int {
		return s.pick(s.flags(cond), s.Reg(x), s.Reg(y), wordSize(v.Type))
	}
	if r := s.chooseExtreme(cond, x, y); r != 0 {
		return r
	}
	elem, size := elemBytes(v.Type), registerSize(v.Type)
	var mask mach.Reg
	switch {
	case v.Type.IsVector():
		mask = s.mask(cond, elem)
	case cond.Op == ir.OpFCmp && s.SameLoop(cond) && elemBytes(cond.Args[0].Type) >= elem:
		mask = s.vector(s.compareFloats(cond, false))
	default:
		mask = s.splatBit(cond, size)
	}
	if s.avx512 && v.Type.IsVector() {
		if r := s.underMask(x, y, mask); r != 0 {
			return r
		}
	}
	switch {
	case s.avx512 && isZero(y):
		return s.vector(withMask(s.reading(vmovdqu.at(elem), size, x), mask, zeroing))
	case s.avx512:
		return s.vector(withMask(s.reading(vpblendm.at(elem), size, x, s.Reg(y)), mask, 0))
	case isZero(y):
		return s.vector(s.reading(vand[0], size, x, mask))
	case isZero(x):
		return s.vector(s.reading(vandn[0], size, y, mask))
	}
	return s.vec(vblendv.at(elem), size, s.Reg(y), s.Reg(x), mask)
}

// underMask computes x only in the lanes of a k register, with y in the others.
// It returns 0 unless x is one instruction that can do that.
func (s *selector) underMask(x, y *ir.Value, mask mach.Reg) mach.Reg {
	var op mach.Op
	switch x.Op {
	case ir.OpFMA:
		if x.Args[2] == y && s.Foldable(x) {
			in := s.fma(x, firstTwo)
			in.Tied = 1 << 2
			return s.vector(withMask(in, mask, 0))
		}
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv:
		op = floatForms[x.Op].of(x.Type)
	case ir.OpAdd, ir.OpSub, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		op = integerForms[x.Op].at(elemBytes(x.Type))
	}
	size := registerSize(x.Type)
	switch {
	case op == 0 || !s.Foldable(x):
		return 0
	case isZero(y):
		return s.vector(withMask(s.binary(op, size, x), mask, zeroing))
	case y != x.Args[0] && y != x.Args[1]:
		return 0 // y is likely to live on, and would have to be copied
	}
	in := update(op, size, s.Reg(y), s.Reg(x.Args[0]))
	in.Memory = 1 << 2
	s.read(&in, op, 2, x.Args[1])
	return s.vector(withMask(in, mask, 0))
}
