package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

var vectorOps = [ir.NumOps]mach.Op{
	ir.OpAdd: addV, ir.OpSub: subV, ir.OpSMin: smin, ir.OpSMax: smax, ir.OpUMin: umin, ir.OpUMax: umax,
	ir.OpAbs: absV, ir.OpCtlz: clzV, ir.OpBitReverse: rbitV,
}

// bothHalves is 1 in each half of an i32. A Dot2 by it adds neighbours.
const bothHalves = 0x00010001

func (b backend) selectsVector(v *ir.Value) bool {
	bits := v.Args[0].Type.Elem.Bits
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpAbs, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpCtPop, ir.OpICmp:
		return true
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax, ir.OpSMulHigh, ir.OpUMulHigh, ir.OpCtlz:
		return bits < 64
	case ir.OpMul:
		_, _, isLong := longFactors(v)
		return bits < 64 || isLong
	case ir.OpBitReverse:
		return bits == 8
	case ir.OpDot2:
		return v.Args[2].IsInt(bothHalves)
	case ir.OpDot4:
		return b.cpu.Has(target.Dot4)
	case ir.OpDot4S:
		return b.cpu.Has(target.Dot4S)
	}
	return false
}

func (s *selector) vectorOp(v *ir.Value) mach.Reg {
	if v.Op == ir.OpAnd || v.Op == ir.OpOr || v.Op == ir.OpXor {
		return s.vectorLogic(v)
	}
	sh, x := shapeOf(v.Type), v.Args[0]
	switch v.Op {
	case ir.OpAdd, ir.OpSub:
		return s.addOrSubtractLanes(v, sh)
	case ir.OpMul:
		return s.multiplyLanes(v, 0)
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return s.multiplyHigh(smull+mach.Op(v.Op-ir.OpSMulHigh), sh, s.Reg(x), s.Reg(v.Args[1]))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return s.shiftLanes(v, sh)
	case ir.OpCtPop:
		counts := s.vector(cnt, sh, s.Reg(x))
		for from := sizeB; from < sh.size; from++ {
			counts = s.vector(uaddlp, shape{size: from, full: sh.full}, counts)
		}
		return counts
	case ir.OpDot2:
		return s.update(sadalp, shape{size: sizeH, full: sh.full}, s.Reg(x), s.Reg(v.Args[1]))
	case ir.OpDot4S:
		return s.product(sdot, sdotLane, s.Reg(x), v.Args[1], v.Args[2])
	case ir.OpDot4:
		if unsigned, signed := v.Args[1], v.Args[2]; isBroadcast(unsigned) && !isBroadcast(signed) {
			return s.product(0, sudotLane, s.Reg(x), signed, unsigned)
		}
		return s.product(usdot, usdotLane, s.Reg(x), v.Args[1], v.Args[2])
	}
	if len(v.Args) == 1 {
		return s.vector(vectorOps[v.Op], sh, s.Reg(x))
	}
	return s.vector(vectorOps[v.Op], sh, s.Reg(x), s.Reg(v.Args[1]))
}

// product multiplies x by y, and adds that to sum if there is one. It uses the
// second instruction if a factor is one lane of a register.
func (s *selector) product(whole, byLane mach.Op, sum mach.Reg, x, y *ir.Value) mach.Reg {
	if isBroadcast(x) && !isBroadcast(y) {
		x, y = y, x
	}
	sh, op := shapeOf(x.Type), whole
	var factor mach.Reg
	if isBroadcast(y) {
		op = byLane
		factor, sh.imm = s.broadcastLane(y)
	} else {
		factor = s.Reg(y)
	}
	if sum == 0 {
		return s.vector(op, sh, s.Reg(x), factor)
	}
	return s.update(op, sh, sum, s.Reg(x), factor)
}

// A narrowOperand is a half of a register whose lanes an instruction doubles in width.
type narrowOperand struct {
	source *ir.Value
	upper  bool
}

// halfOf looks through a shuffle that takes the upper half of a register.
func halfOf(x *ir.Value) narrowOperand {
	if x.Op != ir.OpShuffle || x.Args[0].Type.Size() != vectorBytes || x.Type.Size() != vectorBytes/2 {
		return narrowOperand{x, false}
	}
	for i, lane := range x.Indices {
		if lane != x.Type.Len+i {
			return narrowOperand{x, false}
		}
	}
	return narrowOperand{x.Args[0], true}
}

// doubles reports whether v extends integer lanes to twice their width.
func doubles(v *ir.Value) bool {
	return (v.Op == ir.OpSExt || v.Op == ir.OpZExt) && 2*v.Args[0].Type.Elem.Bits == v.Type.Elem.Bits
}

// longFactors returns the operands of a product of two extensions.
func longFactors(v *ir.Value) (x, y narrowOperand, ok bool) {
	a, b := v.Args[0], v.Args[1]
	if !doubles(a) || !doubles(b) || a.Op != b.Op {
		return x, y, false
	}
	if x, y = halfOf(a.Args[0]), halfOf(b.Args[0]); x.upper != y.upper {
		x, y = narrowOperand{source: a.Args[0]}, narrowOperand{source: b.Args[0]}
	}
	return x, y, true
}

func unsigned(extension *ir.Value) mach.Op { return mach.Op(flag(extension.Op == ir.OpZExt, 0)) }

// multiplyLanes emits the product v, added to sum if there is one.
func (s *selector) multiplyLanes(v *ir.Value, sum mach.Reg) mach.Reg {
	x, y, isLong := longFactors(v)
	sh := shape{size: shapeOf(v.Type).size - 1, full: x.upper}
	switch {
	case isLong && sum == 0:
		return s.vector(smull+unsigned(v.Args[0]), sh, s.Reg(x.source), s.Reg(y.source))
	case isLong:
		return s.update(smlal+unsigned(v.Args[0]), sh, sum, s.Reg(x.source), s.Reg(y.source))
	case sum == 0:
		return s.product(mulV, mulLane, 0, v.Args[0], v.Args[1])
	}
	return s.product(mla, mlaLane, sum, v.Args[0], v.Args[1])
}

func (s *selector) addOrSubtractLanes(v *ir.Value, sh shape) mach.Reg {
	x, y := operands(v, func(y *ir.Value) bool { return s.folds(y, ir.OpMul) || doubles(y) })
	switch {
	case v.Op == ir.OpAdd && s.folds(y, ir.OpMul):
		return s.multiplyLanes(y, s.Reg(x))
	case v.Op == ir.OpAdd && doubles(y) && s.Local(y):
		narrow := halfOf(y.Args[0])
		return s.vector(saddw+unsigned(y), shape{size: sh.size - 1, full: narrow.upper}, s.Reg(x), s.Reg(narrow.source))
	case v.Op == ir.OpSub && isZero(x):
		return s.vector(negV, sh, s.Reg(y))
	case v.Op == ir.OpSub && s.folds(y, ir.OpMul) && sh.size < sizeD:
		return s.product(mls, mlsLane, s.Reg(x), y.Args[0], y.Args[1])
	}
	return s.vector(vectorOps[v.Op], sh, s.Reg(x), s.Reg(y))
}

func (s *selector) multiplyHigh(multiplyLong mach.Op, sh shape, x, y mach.Reg) mach.Reg {
	low := s.vector(multiplyLong, shape{size: sh.size}, x, y)
	high := low
	if sh.full {
		high = s.vector(multiplyLong, sh, x, y)
	}
	return s.vector(uzp2, shape{size: sh.size, full: true}, low, high)
}

func (s *selector) shiftLanes(v *ir.Value, sh shape) mach.Reg {
	x, count, bits := s.Reg(v.Args[0]), v.Args[1], uint64(sh.size.bits())
	switch {
	case isZero(count):
		return x
	case count.IsConst() && v.Op == ir.OpShl && count.Bits >= bits:
		return s.each(sizeB, 0)
	case count.IsConst():
		return s.vector([...]mach.Op{shlV, ushr, sshr}[v.Op-ir.OpShl], sh.with(int64(min(count.Bits, bits))), x)
	}
	// The instructions read a signed byte, and shift right if it is negative.
	n := s.Reg(count)
	switch {
	case isBelow(count, 128):
	case sh.size < sizeD:
		n = s.vector(umin, sh, n, s.each(sh.size, bits))
	default: // saturate to seven bits
		n = s.vector(ushr, sh.with(64-7), s.vector(uqshl, sh.with(64-7), n))
	}
	if v.Op != ir.OpShl {
		n = s.vector(negV, sh, n)
	}
	if v.Op == ir.OpAShr {
		return s.vector(sshl, sh, x, n)
	}
	return s.vector(ushl, sh, x, n)
}
