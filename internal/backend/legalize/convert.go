package legalize

import (
	"math"

	"github.com/quern/quern/ir"
)

func (e emitter) expandConversion(op ir.Op, x *ir.Value, to *ir.Type) *ir.Value {
	switch op {
	case ir.OpTrunc:
		return e.truncate(x, to)
	case ir.OpZExt, ir.OpSExt:
		return e.extend(op, x, to)
	case ir.OpSIToFP:
		return e.signedToFloat(x, to)
	case ir.OpUIToFP:
		return e.unsignedToFloat(x, to)
	case ir.OpFPToSI, ir.OpFPToUI:
		return e.floatToInt(op, x, to)
	case ir.OpFPExt:
		if width(x) == 16 && to == ir.Double {
			return e.convert(op, e.convert(op, x, ir.Float), to)
		}
	}
	return nil
}

// truncate halves the lanes step by step. On a vector of several registers, each
// step packs two registers into one.
func (e emitter) truncate(x *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case to == ir.I1:
		return e.ICmp(ir.EQ, e.withConst(ir.OpAnd, x, 1), ir.ConstInt(x.Type, 1))
	case !x.Type.IsVector():
		return nil
	}
	return e.convert(ir.OpTrunc, e.permute(e.regroup(x, width(x)/2), sequence(0, 2, x.Type.Len)), to)
}

func (e emitter) extend(op ir.Op, x *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case width(x) == 1 && op == ir.OpZExt:
		return e.withConst(ir.OpAnd, e.convert(ir.OpSExt, x, to), 1)
	case width(x) == 1 && !x.Type.IsVector():
		return e.Select(x, ir.ConstInt(to, -1), ir.Zero(to))
	case width(x) == 1 || !x.Type.IsVector():
		return nil
	case to.Bits > 2*width(x):
		return e.convert(op, e.convert(op, x, ir.Int(2*width(x))), to)
	}
	return nil
}

// wordFor returns the integers through which narrow ones become floats. If those are as wide
// as the floats, lanes move only once.
func (e emitter) wordFor(x *ir.Value, to *ir.Type) *ir.Type {
	if to != ir.Double || !x.Type.IsVector() || width(x) < 8 {
		return ir.I32
	}
	words := &ir.Value{Op: ir.OpParam, Type: x.Type.WithScalar(ir.I64)}
	if e.fits(words.Type) && e.machine.Selects(&ir.Value{Op: ir.OpSIToFP, Type: x.Type.WithScalar(to), Args: []*ir.Value{words}}) {
		return ir.I64
	}
	return ir.I32
}

func (e emitter) signedToFloat(x *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case width(x) < 32:
		return e.convert(ir.OpSIToFP, e.resize(ir.OpSExt, x, e.wordFor(x, to)), to)
	case to == ir.Half: // a float holds every integer that does not overflow a half
		return e.convert(ir.OpFPTrunc, e.convert(ir.OpSIToFP, x, ir.Float), to)
	case width(x) == 32 && to == ir.Double:
		return e.convert(ir.OpSIToFP, e.resize(ir.OpSExt, x, ir.I64), to)
	case width(x) == 64 && to == ir.Double && x.Type.IsVector():
		return e.wordsToDouble(e.withConst(ir.OpXor, x, 1<<63), 0x1p63)
	case width(x) == 64 && x.Type.IsVector(): // by way of 32 bits, which nearly all numbers fit
		large := e.ICmp(ir.NE, e.shift(ir.OpLShr, e.withConst(ir.OpAdd, x, 1<<31), 32), ir.Zero(x.Type))
		whole := &ir.Value{Op: ir.OpSIToFP, Type: x.Type.WithScalar(to), Args: []*ir.Value{x}}
		return e.unlessAny(large, whole, func() *ir.Value { return e.convert(ir.OpSIToFP, e.convert(ir.OpTrunc, x, ir.I32), to) })
	}
	return nil
}

func (e emitter) unsignedToFloat(x *ir.Value, to *ir.Type) *ir.Value {
	signed := func(x *ir.Value) *ir.Value { return e.convert(ir.OpSIToFP, x, to) }
	switch {
	case width(x) < 32:
		return signed(e.resize(ir.OpZExt, x, e.wordFor(x, to)))
	case to == ir.Half:
		return e.convert(ir.OpFPTrunc, e.convert(ir.OpUIToFP, x, ir.Float), to)
	case width(x) == 32 && !x.Type.IsVector():
		return signed(e.resize(ir.OpZExt, x, ir.I64))
	case width(x) == 32 && to == ir.Double:
		centred := signed(e.withConst(ir.OpXor, x, 1<<31))
		return e.FAdd(centred, ir.ConstFloat(centred.Type, 0x1p31))
	case width(x) == 32: // both halves convert exactly, so only their sum rounds
		low, high := e.halves(ir.OpLShr, x)
		return e.FMA(signed(high), ir.ConstFloat(x.Type.WithScalar(to), 0x1p16), signed(low))
	case to == ir.Double && x.Type.IsVector():
		return e.wordsToDouble(x, 0)
	}
	// Halve what is too large for a signed conversion, and keep its last bit for the rounding.
	large := e.ICmp(ir.SGT, ir.Zero(x.Type), x)
	halved := e.Or(e.shift(ir.OpLShr, x, 1), e.withConst(ir.OpAnd, x, 1))
	result := signed(e.Select(large, halved, x))
	return e.Select(large, e.FAdd(result, result), result)
}

// wordsToDouble returns the unsigned x less bias. Each 32-bit word goes into the
// fraction of a power of two, and only the final sum rounds.
func (e emitter) wordsToDouble(x *ir.Value, bias float64) *ir.Value {
	embed := func(word *ir.Value, power float64) *ir.Value {
		return e.convert(ir.OpBitcast, e.withConst(ir.OpOr, word, math.Float64bits(power)), ir.Double)
	}
	low, high := e.halves(ir.OpLShr, x)
	upper := embed(high, 0x1p84)
	return e.FAdd(e.FSub(upper, ir.ConstFloat(upper.Type, 0x1p84+0x1p52+bias)), embed(low, 0x1p52))
}

// floatToInt takes the steps that Go's compiler takes where an instruction is
// missing, so that a value out of range gives what Go gives.
func (e emitter) floatToInt(op ir.Op, x *ir.Value, to *ir.Type) *ir.Value {
	switch {
	case to.Bits < 32:
		return e.convert(ir.OpTrunc, e.convert(ir.OpFPToSI, x, ir.I32), to)
	case width(x) == 16:
		return e.convert(op, e.convert(ir.OpFPExt, x, ir.Float), to)
	case to.Bits == 64 && width(x) == 32 && x.Type.IsVector():
		return e.convert(op, e.convert(ir.OpFPExt, x, ir.Double), to)
	case op == ir.OpFPToUI && to.Bits == 32:
		return e.convert(ir.OpTrunc, e.convert(ir.OpFPToSI, x, ir.I64), to)
	case op == ir.OpFPToSI && to.Bits == 64 && x.Type.IsVector():
		return e.doublesToInts(x)
	case op == ir.OpFPToSI || x.Type.IsVector():
		return nil
	}
	limit := ir.ConstFloat(x.Type, 0x1p63)
	above := e.withConst(ir.OpOr, e.convert(ir.OpFPToSI, e.FSub(x, limit), to), 1<<63)
	return e.Select(e.FCmp(ir.FOLT, x, limit), e.convert(ir.OpFPToSI, x, to), above)
}

// doublesToInts converts by way of 32 bits, which nearly all numbers fit, and else lane by lane.
func (e emitter) doublesToInts(x *ir.Value) *ir.Value {
	large := e.FCmp(ir.FUGE, e.Op(ir.OpFAbs, x), ir.ConstFloat(x.Type, 0x1p31))
	whole := &ir.Value{Op: ir.OpFPToSI, Type: x.Type.WithScalar(ir.I64), Args: []*ir.Value{x}}
	return e.unlessAny(large, whole, func() *ir.Value { return e.convert(ir.OpSExt, e.convert(ir.OpFPToSI, x, ir.I32), ir.I64) })
}
