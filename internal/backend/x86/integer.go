package x86

import (
	"math"
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

func aluOf(op ir.Op) *alu {
	switch op {
	case ir.OpAdd:
		return &add
	case ir.OpSub:
		return &sub
	case ir.OpAnd:
		return &and
	case ir.OpOr:
		return &or
	case ir.OpXor:
		return &xor
	}
	return nil
}

func isImmediate(v *ir.Value) bool { return v.IsConst() && fitsInt32(v.Int()) }

// immediate returns a constant as instructions take it.
func immediate(v *ir.Value) int64 {
	if v.Type == ir.I1 {
		return int64(v.Bits)
	}
	return v.Int()
}

// intOp selects arithmetic on a scalar integer.
func (s *selector) intOp(v *ir.Value) mach.Reg {
	size, x, y := wordSize(v.Type), v.Args[0], v.Args[len(v.Args)-1]
	if v.Op.IsCommutative() && x.IsConst() {
		x, y = y, x
	}
	switch v.Op {
	case ir.OpAdd:
		return s.add(x, y, size)
	case ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor:
		return s.logic(v.Op, x, y, size)
	case ir.OpMul:
		if y.IsConst() {
			return s.multiplyByConst(s.Reg(x), y.Int(), size)
		}
		return s.twoAddress(imul, size, x, y, true)
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.shift(v.Op, x, y)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		kind := bit(v.Op == ir.OpSDiv || v.Op == ir.OpSRem)*signedDivision | bit(v.Op == ir.OpSRem || v.Op == ir.OpURem)*remainder
		return s.inAccumulator(mach.Instr{Op: opDivide, Size: uint8(size), Cond: kind}, x, y)
	case ir.OpSMulHigh:
		return s.inAccumulator(mach.Instr{Op: opMulHigh, Imm: int64(imulWide)}, y, x)
	case ir.OpUMulHigh:
		return s.inAccumulator(mach.Instr{Op: opMulHigh, Imm: int64(mulWide)}, y, x)
	case ir.OpSMin:
		return s.extreme(less, s.Reg(x), s.Reg(y), elemBytes(v.Type))
	case ir.OpSMax:
		return s.extreme(greater, s.Reg(x), s.Reg(y), elemBytes(v.Type))
	case ir.OpUMin:
		return s.extreme(below, s.Reg(x), s.Reg(y), elemBytes(v.Type))
	case ir.OpUMax:
		return s.extreme(aboveOrEqual, s.Reg(x), s.Reg(y), elemBytes(v.Type))
	case ir.OpAbs:
		return s.pick(sign, s.Reg(x), s.word(update(neg, size, s.Reg(x))), size)
	case ir.OpBSwap:
		return s.word(update(bswap, size, s.Reg(x)))
	case ir.OpFShl:
		return s.word(withImm(instr(rorx, size, s.Reg(x)), -y.Int()&int64(8*size-1)))
	case ir.OpFShr:
		return s.word(withImm(instr(rorx, size, s.Reg(x)), y.Int()&int64(8*size-1)))
	case ir.OpCtPop:
		return s.word(s.reading(popcnt, size, x))
	case ir.OpCtlz:
		return s.word(s.reading(lzcnt, size, x))
	}
	return s.word(s.reading(tzcnt, size, x))
}

// twoAddress emits an instruction that overwrites x, or y if they commute.
func (s *selector) twoAddress(op mach.Op, size int, x, y *ir.Value, commutes bool) mach.Reg {
	if commutes && s.folds(op, size, x) {
		x, y = y, x
	}
	in := update(op, size, s.Reg(x))
	if commutes {
		in.Tied, in.Memory = firstTwo, firstTwo
	}
	s.read(&in, op, 1, y)
	return s.word(in)
}

func (s *selector) inAccumulator(in mach.Instr, x, y *ir.Value) mach.Reg {
	in.Args[0], in.Args[1] = s.Reg(x), s.Reg(y)
	in.Memory, in.Clobbers = firstTwo, mach.SetOf(rax, rdx)
	return s.word(in)
}

// isCarry reports whether v is 1 if one integer is below another, and has no other use.
func (s *selector) isCarry(v *ir.Value) bool {
	return v.Op == ir.OpZExt && s.Foldable(v) && v.Args[0].Op == ir.OpICmp && v.Args[0].Pred == ir.ULT && s.Foldable(v.Args[0]) && v.Args[0].Args[0].Type.Bits >= 32
}

func (s *selector) add(x, y *ir.Value, size int) mach.Reg {
	if s.isCarry(x) {
		x, y = y, x
	}
	if s.isCarry(y) {
		var more int64
		if x.Op == ir.OpAdd && isImmediate(x.Args[1]) && s.Foldable(x) {
			x, more = x.Args[0], x.Args[1].Int()
		}
		s.Emit(effect(cmp.from, elemBytes(y.Args[0].Args[0].Type), s.Reg(y.Args[0].Args[0]), s.Reg(y.Args[0].Args[1])))
		return s.word(withImm(update(adcImm, size, s.Reg(x)), more))
	}
	a := sum{base: x, index: y, scale: 1}
	if isImmediate(y) {
		a = sum{base: x, scale: 1, disp: y.Int()}
		if x.Op == ir.OpAdd && s.Foldable(x) && !x.Args[1].IsConst() {
			a.base, a.index = x.Args[0], x.Args[1]
		}
	} else if s.folds(add.from, size, x) || s.folds(add.from, size, y) {
		return s.twoAddress(add.from, size, x, y, true)
	}
	isScaled := func(v *ir.Value) bool {
		return v != nil && v.Op == ir.OpShl && s.Foldable(v) && v.Args[1].IsConst() && v.Args[1].Bits <= 3
	}
	if a.index != nil && isScaled(a.base) && !isScaled(a.index) {
		a.base, a.index = a.index, a.base
	}
	if isScaled(a.index) {
		a.index, a.scale = a.index.Args[0], 1<<a.index.Args[1].Bits
	}
	at := address{base: s.Reg(a.base), scale: uint8(a.scale), disp: int32(a.disp)}
	if a.index != nil {
		at.index = s.Reg(a.index)
	}
	return s.sum(at, size)
}

// logic selects and, or, xor and subtraction.
func (s *selector) logic(op ir.Op, x, y *ir.Value, size int) mach.Reg {
	if op == ir.OpAnd && inverted(y) != nil {
		x, y = y, x
	}
	switch {
	case op == ir.OpSub && isZero(x):
		return s.word(update(neg, size, s.Reg(y)))
	case op == ir.OpSub && y.IsConst() && fitsInt32(-y.Int()):
		return s.sum(address{base: s.Reg(x), disp: int32(-y.Int())}, size)
	case op == ir.OpXor && y.IsInt(-1) && y.Type != ir.I1:
		return s.word(update(not, size, s.Reg(x)))
	case op == ir.OpAnd && y.IsConst() && (y.Bits == math.MaxUint8 || y.Bits == math.MaxUint16 || y.Bits == math.MaxUint32):
		return s.word(instr(movzx.at(bits.Len64(y.Bits)/8), 4, s.Reg(x)))
	case isImmediate(y):
		return s.word(withImm(update(aluOf(op).imm, size, s.Reg(x)), immediate(y)))
	case op == ir.OpAnd && inverted(x) != nil && s.Foldable(x):
		return s.word(s.reading(andn, size, y, s.Reg(inverted(x))))
	}
	return s.twoAddress(aluOf(op).from, size, x, y, op != ir.OpSub)
}

func (s *selector) multiplyByConst(x mach.Reg, n int64, size int) mach.Reg {
	switch {
	case n == -1:
		return s.word(update(neg, size, x))
	case isScale(n - 1):
		return s.sum(address{base: x, index: x, scale: uint8(n - 1)}, size)
	case n > 1 && n&(n-1) == 0:
		return s.word(withImm(update(shl, size, x), int64(log2(int(n)))))
	case n > 2 && n < 128 && n&(n+1) == 0: // hashes wait for such products, and these two are done sooner
		return s.word(update(sub.from, size, s.multiplyByConst(x, n+1, size), x))
	case n > 2 && n < 128 && (n-1)&(n-2) == 0:
		return s.word(update(add.from, size, s.multiplyByConst(x, n-1, size), x))
	case fitsInt32(n):
		return s.word(withImm(instr(imulImm, size, x), n))
	}
	return s.word(update(imul, size, x, s.IntConst(n)))
}

// shift gives what Go gives for a count of the width or more, which the
// instructions would reduce.
func (s *selector) shift(op ir.Op, x, count *ir.Value) mach.Reg {
	size, width := wordSize(x.Type), uint64(x.Type.Bits)
	byConst, byRegister := shl, shlx
	switch op {
	case ir.OpLShr:
		byConst, byRegister = shr, shrx
	case ir.OpAShr:
		byConst, byRegister = sar, sarx
	}
	if count.IsConst() && count.Bits >= width && op != ir.OpAShr {
		return s.IntConst(0)
	}
	var value mach.Reg
	if op != ir.OpShl && width < 32 {
		value = s.extend(x, op == ir.OpAShr)
	} else {
		value = s.Reg(x)
	}
	switch {
	case count.IsConst() && op == ir.OpShl && count.Bits == 1:
		return s.multiplyByConst(value, 2, size)
	case count.IsConst():
		return s.word(withImm(update(byConst, size, value), int64(min(count.Bits, width-1))))
	case upperBound(count) < width:
		if count.Op == ir.OpAnd && count.Args[1].IsInt(int64(8*size-1)) {
			count = count.Args[0]
		}
		return s.word(instr(byRegister, size, value, s.Reg(count)))
	case op == ir.OpAShr:
		return s.word(instr(byRegister, size, value, s.extreme(below, s.Reg(count), s.IntConst(int64(width-1)), int(width/8))))
	}
	shifted := s.word(instr(byRegister, size, value, s.Reg(count)))
	s.Emit(withImm(effect(cmp.imm, int(width/8), s.Reg(count)), int64(width)))
	return s.pick(below, shifted, s.IntConst(0), size)
}

// upperBound returns a number that the unsigned v cannot exceed.
func upperBound(v *ir.Value) uint64 {
	switch v.Op {
	case ir.OpConst:
		return v.Bits
	case ir.OpZExt, ir.OpTrunc:
		return min(upperBound(v.Args[0]), 1<<v.Type.Scalar().Bits-1)
	case ir.OpAnd, ir.OpUMin:
		if v.Args[1].IsConst() {
			return v.Args[1].Bits
		}
	case ir.OpLShr:
		if v.Args[1].IsConst() {
			return (1<<v.Type.Scalar().Bits - 1) >> v.Args[1].Bits
		}
	}
	return 1<<v.Type.Scalar().Bits - 1
}

// extreme returns x if it stands to y as the condition says, and else y.
func (s *selector) extreme(when condition, x, y mach.Reg, size int) mach.Reg {
	s.Emit(effect(cmp.from, size, x, y))
	return s.pick(when, x, y, max(size, 4))
}

// pick returns x if the flags meet a condition, and else y.
func (s *selector) pick(when condition, x, y mach.Reg, size int) mach.Reg {
	if when == equalAndOrdered {
		when, x, y = when.not(), y, x
	}
	in := mach.Instr{Op: opChoose, Size: uint8(size), Cond: uint8(when), Args: [mach.MaxArgs]mach.Reg{x, y}, Tied: firstTwo, Memory: firstTwo}
	if when == notEqualOrUnordered { // two moves can add up to this condition, but not to its opposite
		in.Tied, in.Memory = firstTwo&^first, first
	}
	return s.word(in)
}

// extend returns a scalar integer in 64 bits.
func (s *selector) extend(v *ir.Value, signed bool) mach.Reg {
	switch {
	case v.IsConst() && signed:
		return s.IntConst(v.Int())
	case v.Type == ir.I1 && signed:
		return s.word(update(neg, 8, s.Reg(v)))
	case v.Type.Bits == 64, !signed && isZeroExtended(v):
		return s.Reg(v)
	case signed:
		return s.word(s.reading(movsx.at(elemBytes(v.Type)), 8, v))
	}
	return s.word(instr(movzx.at(elemBytes(v.Type)), 4, s.Reg(v)))
}

// isZeroExtended reports whether the code for v clears the rest of its register.
func isZeroExtended(v *ir.Value) bool {
	switch v.Op {
	case ir.OpConst, ir.OpLoad, ir.OpZExt:
		return true
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return v.Type == ir.I32 || v.Type == ir.I1
	case ir.OpLShr:
		return v.Type.Bits < 32 || !isZero(v.Args[1])
	}
	return v.Type == ir.I1
}
