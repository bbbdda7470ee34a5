package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

func selectsInteger(v *ir.Value) bool {
	bits := v.Args[0].Type.Bits
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpICmp:
		return true
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return bits >= 32 || v.Args[1].IsConst()
	case ir.OpSDiv, ir.OpUDiv, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax,
		ir.OpAbs, ir.OpCtPop, ir.OpCtlz, ir.OpCttz, ir.OpBSwap, ir.OpBitReverse:
		return bits >= 32
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return bits == 64
	case ir.OpFShl, ir.OpFShr:
		return bits >= 32 && v.Args[2].IsConst()
	}
	return false
}

var integerOps = [ir.NumOps]mach.Op{
	ir.OpAdd: add, ir.OpSub: sub, ir.OpAnd: and, ir.OpOr: orr, ir.OpXor: eor,
	ir.OpMul: mul, ir.OpSMulHigh: smulh, ir.OpUMulHigh: umulh, ir.OpSDiv: sdiv, ir.OpUDiv: udiv,
	ir.OpShl: lsl, ir.OpLShr: lsr, ir.OpAShr: asr, ir.OpCtlz: clz, ir.OpBitReverse: rbit,
}

// keepsFirst is the relation under which a minimum or maximum is its first operand.
var keepsFirst = [ir.NumOps]ir.Predicate{ir.OpSMin: ir.SLT, ir.OpSMax: ir.SGT, ir.OpUMin: ir.ULT, ir.OpUMax: ir.UGT}

func (s *selector) integerOp(v *ir.Value) mach.Reg {
	sh, x := shapeOf(v.Type), v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		return s.addOrSubtract(v, sh)
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.logic(v, sh)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.shift(v, sh)
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		first := s.compareIntegers(keepsFirst[v.Op], x, v.Args[1])
		return s.integer(csel, sh.when(first), s.orZero(x), s.orZero(v.Args[1]))
	case ir.OpAbs:
		s.effect(cmpImm, sh, s.Reg(x))
		return s.integer(csneg, sh.when(ge), s.Reg(x), s.Reg(x))
	case ir.OpCtPop:
		counts := s.vector(cnt, shape{}, s.vector(fmovFromGPR, sh, s.Reg(x)))
		return s.integer(fmovToGPR, shape{size: sizeS}, s.vector(addAcross, shape{}, counts))
	case ir.OpCttz:
		return s.integer(clz, sh, s.integer(rbit, sh, s.Reg(x)))
	case ir.OpCtlz, ir.OpBitReverse:
		return s.integer(integerOps[v.Op], sh, s.Reg(x))
	case ir.OpBSwap:
		return s.integer(revW+mach.Op(flag(sh.full, 0)), sh, s.Reg(x))
	case ir.OpFShl, ir.OpFShr:
		count := int64(v.Args[2].Bits % uint64(v.Type.Bits))
		if v.Op == ir.OpFShl {
			if count == 0 {
				return s.Reg(x)
			}
			count = int64(v.Type.Bits) - count
		}
		return s.integer(extr, sh.with(count), s.Reg(x), s.Reg(v.Args[1]))
	}
	return s.integer(integerOps[v.Op], sh, s.Reg(x), s.Reg(v.Args[1]))
}

// orZero is Reg for an operand that may be the zero register.
func (s *selector) orZero(v *ir.Value) mach.Reg {
	if isZero(v) {
		return zeroReg
	}
	return s.Reg(v)
}

// isShift reports whether v is a shift that an arithmetic instruction can apply to its operand.
func (s *selector) isShift(v *ir.Value) bool {
	return (v.Op == ir.OpShl || (v.Op == ir.OpLShr || v.Op == ir.OpAShr) && v.Type.Bits >= 32) &&
		s.Foldable(v) && v.Args[1].IsConst() && v.Args[1].Bits < uint64(v.Type.Bits)
}

// withShifted emits op on x and y, of which y may be a shift.
func (s *selector) withShifted(op mach.Op, sh shape, x mach.Reg, y *ir.Value) mach.Reg {
	if s.isShift(y) {
		sh.mod, sh.imm = [...]uint8{shiftLeft, shiftRight, shiftSigned}[y.Op-ir.OpShl], int64(y.Args[1].Bits)
		y = y.Args[0]
	}
	return s.integer(op, sh, x, s.Reg(y))
}

func (s *selector) addConstant(sh shape, x mach.Reg, n int64) mach.Reg {
	switch {
	case isAddend(n):
		return s.integer(addImm, sh.with(n), x)
	case isAddend(-n):
		return s.integer(subImm, sh.with(-n), x)
	}
	return s.integer(add, sh, x, s.IntConst(n))
}

func (s *selector) addOrSubtract(v *ir.Value, sh shape) mach.Reg {
	x, y := operands(v, func(y *ir.Value) bool { return y.IsConst() || s.folds(y, ir.OpMul) || s.isShift(y) })
	switch {
	case y.IsConst() && v.Op == ir.OpAdd:
		return s.addConstant(sh, s.Reg(x), y.Int())
	case y.IsConst():
		return s.addConstant(sh, s.Reg(x), -y.Int())
	case s.folds(y, ir.OpMul):
		return s.integer(madd+mach.Op(v.Op-ir.OpAdd), sh, s.Reg(y.Args[0]), s.Reg(y.Args[1]), s.orZero(x))
	}
	return s.withShifted(integerOps[v.Op], sh, s.orZero(x), y)
}

func (s *selector) logic(v *ir.Value, sh shape) mach.Reg {
	if v.Type == ir.I1 {
		if s.setsFlags(v) {
			return s.truth(s.compare(v))
		}
		if x := inverted(v); x != nil {
			return s.integer(eorImm, sh.with(1), s.Reg(x))
		}
		return s.integer(integerOps[v.Op], sh, s.Reg(v.Args[0]), s.Reg(v.Args[1]))
	}
	forms := [...]struct{ immediate, inverting mach.Op }{{andImm, bic}, {orrImm, orn}, {eorImm, eon}}[v.Op-ir.OpAnd]
	x, y := operands(v, func(y *ir.Value) bool { return y.IsConst() || inverted(y) != nil || s.isShift(y) })
	switch {
	case inverted(v) != nil:
		return s.withShifted(orn, sh, zeroReg, inverted(v))
	case y.IsConst() && isBitmask(y.Bits, sh.full):
		return s.integer(forms.immediate, sh.with(int64(y.Bits)), s.Reg(x))
	case inverted(y) != nil && s.Local(y):
		return s.integer(forms.inverting, sh, s.Reg(x), s.Reg(inverted(y)))
	}
	return s.withShifted(integerOps[v.Op], sh, s.Reg(x), y)
}

// isBelow reports whether the unsigned x is plainly less than limit in every lane.
func isBelow(x *ir.Value, limit int) bool {
	return (x.Op == ir.OpAnd || x.Op == ir.OpUMin) && x.Args[1].IsConst() && x.Args[1].Bits < uint64(limit)
}

func (s *selector) shift(v *ir.Value, sh shape) mach.Reg {
	x, count, bits := s.Reg(v.Args[0]), v.Args[1], v.Type.Bits
	if count.IsConst() {
		if count.Bits >= uint64(bits) && v.Op != ir.OpAShr {
			return s.IntConst(0)
		}
		ops := [...]mach.Op{lslImm, lsrImm, asrImm}
		if bits < 32 {
			ops = [...]mach.Op{lslImm, ubfx, sbfx}
		}
		return s.integer(ops[v.Op-ir.OpShl], sh.with(int64(min(count.Bits, uint64(bits-1)))), x)
	}
	op, n := integerOps[v.Op], s.Reg(count)
	if isBelow(count, bits) {
		return s.integer(op, sh, x, n)
	}
	// The instructions take the count modulo the width.
	s.effect(cmpImm, sh.with(int64(bits)), n)
	if v.Op == ir.OpAShr {
		return s.integer(op, sh, x, s.integer(csinv, sh.when(lo), n, zeroReg))
	}
	return s.integer(csel, sh.when(lo), s.integer(op, sh, x, n), zeroReg)
}

// extend returns x with its register filled by zeros or by its sign.
func (s *selector) extend(x *ir.Value, signed bool) mach.Reg {
	sh := shape{size: shapeOf(x.Type).size, full: true}
	switch {
	case sh.size == sizeD:
		return s.Reg(x)
	case x.IsConst() && signed:
		return s.IntConst(x.Int())
	case x.Type == ir.I1 && signed:
		return s.integer(sub, sh, zeroReg, s.Reg(x))
	case signed && s.folds(x, ir.OpLoad):
		access, args := s.address(x.Args[0], sh.size)
		return s.integer(ldrsb+mach.Op(sh.size), access, args[:]...)
	case signed:
		return s.integer(sbfx, sh, s.Reg(x))
	case x.Type == ir.I1, x.IsConst(), x.Op == ir.OpLoad, x.Op == ir.OpZExt:
		return s.Reg(x)
	}
	return s.integer(ubfx, sh, s.Reg(x))
}
