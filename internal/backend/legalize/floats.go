package legalize

import (
	"math"

	"github.com/quern/quern/ir"
)

func (e emitter) expandFloat(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	sign := uint64(1) << (width(x) - 1)
	switch v.Op {
	case ir.OpFCmp:
		return e.compareFloats(v)
	case ir.OpFNeg:
		return e.bitcast(e.withConst(ir.OpXor, e.asInts(x), sign), v.Type)
	case ir.OpFAbs:
		return e.bitcast(e.withConst(ir.OpAnd, e.asInts(x), ^sign), v.Type)
	case ir.OpCopySign:
		return e.bitcast(e.Or(e.withConst(ir.OpAnd, e.asInts(x), ^sign), e.withConst(ir.OpAnd, e.asInts(y), sign)), v.Type)
	case ir.OpFMulAdd:
		return e.FAdd(e.FMul(x, v.Args[1]), y)
	case ir.OpMinimum:
		// The two choices differ only for zeros and NaNs, and then their union is
		// -0 or a NaN.
		lesser := func(x, y *ir.Value) *ir.Value { return e.asInts(e.Select(e.FCmp(ir.FOLT, x, y), x, y)) }
		return e.bitcast(e.Or(lesser(x, y), lesser(y, x)), v.Type)
	case ir.OpMaximum:
		return e.FNeg(e.Op(ir.OpMinimum, e.FNeg(x), e.FNeg(y)))
	case ir.OpMinNum:
		return e.Op(ir.OpMinimum, e.unlessNaN(x, y), e.unlessNaN(y, x))
	case ir.OpMaxNum:
		return e.Op(ir.OpMaximum, e.unlessNaN(x, y), e.unlessNaN(y, x))
	}
	return nil
}

func (e emitter) unlessNaN(x, otherwise *ir.Value) *ir.Value {
	if x.IsConst() && !math.IsNaN(x.Float()) {
		return x
	}
	return e.Select(e.FCmp(ir.FOEQ, x, x), x, otherwise)
}

func (e emitter) compareFloats(v *ir.Value) *ir.Value {
	if v.Pred == ir.FFalse || v.Pred == ir.FTrue {
		return ir.ConstBits(v.Type, uint64(v.Pred))
	}
	if c := e.compareAnotherWay(v); c != nil {
		return c
	}
	x, y := v.Args[0], v.Args[1]
	switch v.Pred {
	case ir.FONE:
		return e.Or(e.FCmp(ir.FOGT, x, y), e.FCmp(ir.FOGT, y, x))
	case ir.FORD:
		return e.And(e.FCmp(ir.FOEQ, x, x), e.FCmp(ir.FOEQ, y, y))
	case ir.FUEQ, ir.FUNO:
		return e.Not(e.FCmp(v.Pred.Not(), x, y))
	}
	return nil
}
