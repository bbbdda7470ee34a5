package legalize

import (
	"math"

	"github.com/quern/quern/ir"
)

func (e emitter) expandInteger(v *ir.Value) *ir.Value {
	var args [3]*ir.Value
	copy(args[:], v.Args)
	x, y, z := args[0], args[1], args[2]
	switch v.Op {
	case ir.OpICmp:
		return e.compareInts(v)
	case ir.OpSMin:
		return e.Select(e.ICmp(ir.SGT, x, y), y, x)
	case ir.OpSMax:
		return e.Select(e.ICmp(ir.SGT, x, y), x, y)
	case ir.OpUMin:
		return e.Select(e.ICmp(ir.UGT, x, y), y, x)
	case ir.OpUMax:
		return e.Select(e.ICmp(ir.UGT, x, y), x, y)
	case ir.OpAbs:
		sign := e.signs(x)
		return e.Sub(e.Xor(x, sign), sign)
	case ir.OpMul:
		return e.multiply(v)
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return e.multiplyHigh(v)
	case ir.OpSDiv, ir.OpUDiv:
		return e.divideAsFloats(v)
	case ir.OpSRem:
		return e.Sub(x, e.Mul(e.SDiv(x, y), y))
	case ir.OpURem:
		return e.Sub(x, e.Mul(e.UDiv(x, y), y))
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		return e.expandShift(v)
	case ir.OpFShl, ir.OpFShr:
		return e.funnel(v.Op, x, y, z, width(x))
	case ir.OpCtPop:
		return e.countOnes(x)
	case ir.OpCtlz:
		return e.countLeadingZeros(x)
	case ir.OpCttz:
		return e.countTrailingZeros(x)
	case ir.OpBSwap:
		return e.swapBytes(x)
	case ir.OpBitReverse:
		return e.reverseBits(x)
	case ir.OpDot2:
		return e.dot2(x, y, z)
	case ir.OpDot4, ir.OpDot4S:
		return e.dot4(v.Op, x, y, z)
	case ir.OpDotPairs:
		return e.dotPairs(x, y, z)
	case ir.OpEvenBytes:
		return e.evenBytes(x)
	}
	return nil
}

// expandBit handles arithmetic on i1.
func (e emitter) expandBit(v *ir.Value) *ir.Value {
	switch {
	case v.Op == ir.OpAdd, v.Op == ir.OpSub, v.Op == ir.OpICmp && v.Pred == ir.NE:
		return e.Xor(v.Args[0], v.Args[1])
	case v.Op == ir.OpICmp && v.Pred == ir.EQ:
		return e.Not(e.Xor(v.Args[0], v.Args[1]))
	case v.Type.IsVector():
		return e.widen(v, e.maskLane(v.Type.Len))
	}
	return e.widen(v, ir.I32)
}

// widen computes v in lanes of the integer type elem, which is at least twice as wide.
func (e emitter) widen(v *ir.Value, elem *ir.Type) *ir.Value {
	bits := width(v.Args[0])
	spare := elem.Bits - bits
	args := make([]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = e.resize(extensionFor(v, i), arg, elem)
	}
	x := args[0]
	var wide *ir.Value
	switch v.Op {
	case ir.OpICmp:
		return e.ICmp(v.Pred, x, args[1])
	case ir.OpSMulHigh, ir.OpUMulHigh:
		wide = e.shift(ir.OpLShr, e.Mul(x, args[1]), bits)
	case ir.OpCtlz:
		wide = e.withConst(ir.OpSub, e.Op(v.Op, x), uint64(spare))
	case ir.OpCttz:
		wide = e.Op(v.Op, e.withConst(ir.OpOr, x, 1<<bits))
	case ir.OpBSwap, ir.OpBitReverse:
		wide = e.shift(ir.OpLShr, e.Op(v.Op, x), spare)
	case ir.OpFShl, ir.OpFShr:
		wide = e.funnel(v.Op, x, args[1], args[2], bits)
	default:
		wide = e.Emit(v.Op, x.Type, args...)
	}
	return e.Convert(ir.OpTrunc, wide, v.Type)
}

// extensionFor returns the extension that keeps the meaning of an operand of v.
func extensionFor(v *ir.Value, operand int) ir.Op {
	switch v.Op {
	case ir.OpSDiv, ir.OpSRem, ir.OpSMin, ir.OpSMax, ir.OpSMulHigh, ir.OpAbs:
		return ir.OpSExt
	case ir.OpAShr:
		if operand == 0 {
			return ir.OpSExt
		}
	case ir.OpICmp:
		if !v.Pred.IsUnsigned() {
			return ir.OpSExt
		}
	}
	return ir.OpZExt
}

// signs returns -1 in the negative lanes of x, and 0 in the others.
func (e emitter) signs(x *ir.Value) *ir.Value {
	if !x.Type.IsVector() {
		return e.shift(ir.OpAShr, x, width(x)-1)
	}
	return e.Convert(ir.OpSExt, e.ICmp(ir.SGT, ir.Zero(x.Type), x), x.Type)
}

func (e emitter) compareInts(v *ir.Value) *ir.Value {
	if c := e.compareAnotherWay(v); c != nil || !v.Pred.IsUnsigned() {
		return c
	}
	x, y := v.Args[0], v.Args[1]
	switch {
	case v.Pred == ir.ULE && e.supports(ir.OpUMin, x.Type, 2):
		return e.ICmp(ir.EQ, e.Op(ir.OpUMin, x, y), x)
	case v.Pred == ir.UGE && e.supports(ir.OpUMax, x.Type, 2):
		return e.ICmp(ir.EQ, e.Op(ir.OpUMax, x, y), x)
	}
	sign := uint64(1) << (width(x) - 1)
	return e.ICmp(v.Pred-ir.ULT+ir.SLT, e.withConst(ir.OpXor, x, sign), e.withConst(ir.OpXor, y, sign))
}

func (e emitter) multiply(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	switch {
	case width(x) == 8:
		x, y = e.regroup(x, 16), e.regroup(y, 16)
		even := e.withConst(ir.OpAnd, e.Mul(x, y), 0x00ff)
		odd := e.Mul(e.shift(ir.OpLShr, x, 8), e.withConst(ir.OpAnd, y, 0xff00))
		return e.bitcast(e.Or(even, odd), v.Type)
	case width(x) == 64 && e.multipliesLowHalves(x.Type):
		low := func(x *ir.Value) *ir.Value { return e.withConst(ir.OpAnd, x, lowHalf) }
		high := func(x *ir.Value) *ir.Value { return low(e.shift(ir.OpLShr, x, 32)) }
		cross := e.Add(e.Mul(low(x), high(y)), e.Mul(high(x), low(y)))
		return e.Add(e.Mul(low(x), low(y)), e.shift(ir.OpShl, cross, 32))
	}
	return nil
}

const lowHalf = 1<<32 - 1

// multipliesLowHalves reports whether the machine multiplies i64 lanes that are masked to 32 bits.
func (e emitter) multipliesLowHalves(t *ir.Type) bool {
	low := &ir.Value{Op: ir.OpAnd, Type: t, Args: []*ir.Value{{Op: ir.OpParam, Type: t}, ir.ConstBits(t, lowHalf)}}
	return e.machine.Selects(&ir.Value{Op: ir.OpMul, Type: t, Args: []*ir.Value{low, low}})
}

func (e emitter) multiplyHigh(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	switch {
	case width(x) == 64:
		return nil
	case width(x) < 32 || !x.Type.IsVector():
		return e.widen(v, ir.Int(2*width(x)))
	case v.Op == ir.OpSMulHigh: // a negative factor, read as unsigned, adds the other to the upper half
		excess := e.Add(e.And(e.signs(x), y), e.And(e.signs(y), x))
		return e.Sub(e.Op(ir.OpUMulHigh, x, y), excess)
	}
	x, y = e.regroup(x, 64), e.regroup(y, 64)
	product := func(shift int) *ir.Value {
		return e.Mul(e.withConst(ir.OpAnd, e.shift(ir.OpLShr, x, shift), lowHalf), e.withConst(ir.OpAnd, e.shift(ir.OpLShr, y, shift), lowHalf))
	}
	return e.bitcast(e.Or(e.shift(ir.OpLShr, product(0), 32), e.withConst(ir.OpAnd, product(32), lowHalf<<32)), v.Type)
}

// divideAsFloats divides lanes so narrow that a float quotient truncates to the right integer.
func (e emitter) divideAsFloats(v *ir.Value) *ir.Value {
	switch {
	case width(v) > 16 && !v.Type.IsVector():
		return nil
	case width(v) == 64:
		return e.divideWords(v)
	case width(v) > 16:
		toFloat := ir.OpSIToFP
		if v.Op == ir.OpUDiv {
			toFloat = ir.OpUIToFP
		}
		quotient := e.Op(ir.OpFTrunc, e.FDiv(e.convert(toFloat, v.Args[0], ir.Double), e.convert(toFloat, v.Args[1], ir.Double)))
		// Adding this leaves the integer in the low bits, where MIN / -1 wraps as it should.
		return e.Convert(ir.OpTrunc, e.asInts(e.FAdd(quotient, ir.ConstFloat(quotient.Type, 0x1.8p52))), v.Type)
	}
	float := func(i int) *ir.Value {
		return e.convert(ir.OpSIToFP, e.resize(extensionFor(v, i), v.Args[i], ir.I32), ir.Float)
	}
	return e.Convert(ir.OpTrunc, e.convert(ir.OpFPToSI, e.FDiv(float(0), float(1)), ir.I32), v.Type)
}

// divideWords divides as doubles if those hold all lanes, as they do for indices, and else lane by lane.
func (e emitter) divideWords(v *ir.Value) *ir.Value {
	large := e.ICmp(ir.NE, e.shift(ir.OpLShr, e.Or(v.Args[0], v.Args[1]), 52), ir.Zero(v.Type))
	return e.unlessAny(large, v, func() *ir.Value {
		// Such a number is the fraction of a double that is larger by this.
		bias, biasBits := ir.ConstFloat(v.Type.WithScalar(ir.Double), 0x1p52), math.Float64bits(0x1p52)
		float := func(x *ir.Value) *ir.Value {
			return e.FSub(e.bitcast(e.withConst(ir.OpOr, x, biasBits), bias.Type), bias)
		}
		quotient := e.Op(ir.OpFTrunc, e.FDiv(float(v.Args[0]), float(v.Args[1])))
		return e.withConst(ir.OpXor, e.asInts(e.FAdd(quotient, bias)), biasBits)
	})
}

func (e emitter) expandShift(v *ir.Value) *ir.Value {
	x, count := v.Args[0], v.Args[1]
	uniformBytes := width(x) == 8 && (count.IsConst() || count.Op == ir.OpSplat)
	switch {
	case !x.Type.IsVector():
		return nil
	case v.Op == ir.OpAShr && (uniformBytes || width(x) == 64):
		sign := e.signs(x)
		return e.Xor(e.LShr(e.Xor(x, sign), count), sign)
	case uniformBytes: // shift pairs of bytes, and clear what crosses between them
		pairs, n := e.regroup(x, 16), e.lane(count, 0)
		shifted := e.Op(v.Op, pairs, e.splat(e.resize(ir.OpZExt, n, ir.I16), pairs.Type.Lanes()))
		return e.And(e.bitcast(shifted, v.Type), e.Splat(e.Op(v.Op, ir.ConstInt(ir.I8, -1), n), v.Type.Len))
	case width(x) < 32:
		return e.widen(v, ir.Int(2*width(x)))
	}
	return nil
}

// funnel shifts the low bits of x and y as one number. A shift by all the bits gives zero.
func (e emitter) funnel(op ir.Op, x, y, count *ir.Value, bits int) *ir.Value {
	var rest *ir.Value
	if count.IsConst() {
		count = ir.ConstBits(x.Type, count.Bits%uint64(bits))
		rest = ir.ConstBits(x.Type, uint64(bits)-count.Bits)
	} else {
		count = e.withConst(ir.OpAnd, count, uint64(bits-1))
		rest = e.Sub(ir.ConstInt(x.Type, int64(bits)), count)
	}
	if op == ir.OpFShr {
		count, rest = rest, count
	}
	return e.Or(e.Shl(x, count), e.LShr(y, rest))
}

// halves returns the low and the high half of each lane, extended by a right shift of that kind.
func (e emitter) halves(shift ir.Op, x *ir.Value) (low, high *ir.Value) {
	half := width(x) / 2
	if shift == ir.OpLShr {
		low = e.withConst(ir.OpAnd, x, 1<<half-1)
	} else {
		low = e.shift(shift, e.shift(ir.OpShl, x, half), half)
	}
	return low, e.shift(shift, x, half)
}

func (e emitter) dot2(sum, x, y *ir.Value) *ir.Value {
	xLow, xHigh := e.halves(ir.OpAShr, x)
	yLow, yHigh := e.halves(ir.OpAShr, y)
	return e.Add(sum, e.Add(e.Mul(xLow, yLow), e.Mul(xHigh, yHigh)))
}

func (e emitter) dot4(op ir.Op, sum, x, y *ir.Value) *ir.Value {
	other, extendX := ir.OpDot4S, ir.OpLShr
	if op == ir.OpDot4S {
		other, extendX = ir.OpDot4, ir.OpAShr
	}
	t := sum.Type
	if e.supports(other, t, 3) { // flipping a byte's top bit moves it between signed and unsigned
		bias := ir.ConstBits(t, repeat(0x80, 8))
		return e.Sub(e.Op(other, sum, e.Xor(x, bias), y), e.Op(other, ir.Zero(t), bias, y))
	}
	xEven, xOdd := e.halves(extendX, e.regroup(x, 16))
	yEven, yOdd := e.halves(ir.OpAShr, e.regroup(y, 16))
	add := func(sum, x, y *ir.Value) *ir.Value {
		if e.supports(ir.OpDot2, t, 3) {
			return e.Op(ir.OpDot2, sum, e.bitcast(x, t), e.bitcast(y, t))
		}
		// A product of bytes fits 16 bits, and adding neighbours is the easier Dot2.
		return e.Op(ir.OpDot2, sum, e.bitcast(e.Mul(x, y), t), ir.ConstBits(t, repeat(1, 16)))
	}
	return add(add(sum, xEven, yEven), xOdd, yOdd)
}

func (e emitter) dotPairs(sum, x, y *ir.Value) *ir.Value {
	half := func(shift int) *ir.Value {
		pair := e.Op(ir.OpDot4, ir.Zero(sum.Type), e.withConst(ir.OpAnd, x, 0xffff<<shift), y)
		pair = e.Op(ir.OpSMax, e.withConst(ir.OpSMin, pair, math.MaxInt16), ir.ConstInt(sum.Type, math.MinInt16))
		return e.Add(e.shift(ir.OpLShr, sum, shift), pair)
	}
	return e.Or(e.withConst(ir.OpAnd, half(0), 0xffff), e.shift(ir.OpShl, half(16), 16))
}

func (e emitter) evenBytes(x *ir.Value) *ir.Value {
	if !x.Type.IsVector() { // each sign bit, times the factor, fills the byte above it
		signs := e.withConst(ir.OpMul, e.withConst(ir.OpAnd, x, 0x00800080), 0xff00/0x80)
		return e.Or(e.withConst(ir.OpAnd, x, 0x00ff00ff), signs)
	}
	if x.Op == ir.OpLShr && x.Args[1].IsInt(8) {
		return e.bitcast(e.shift(ir.OpAShr, e.regroup(x.Args[0], 16), 8), x.Type)
	}
	if e.supports(ir.OpDotPairs, x.Type, 3) { // one instruction for two shifts
		return e.Op(ir.OpDotPairs, ir.Zero(x.Type), ir.ConstBits(x.Type, repeat(1, 16)), x)
	}
	even, _ := e.halves(ir.OpAShr, e.regroup(x, 16))
	return e.bitcast(even, x.Type)
}
