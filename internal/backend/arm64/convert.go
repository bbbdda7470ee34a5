package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

func selectsConversion(op ir.Op, from, to *ir.Type) bool {
	isVector := from.IsVector()
	from, to = from.Scalar(), to.Scalar()
	switch op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt, ir.OpPtrToInt, ir.OpIntToPtr:
		return true
	case ir.OpFPExt, ir.OpFPTrunc:
		return from != ir.BFloat && to != ir.BFloat && (!isVector || from == ir.Float || to == ir.Float)
	case ir.OpFPToUI: // Go converts to a uint32 by way of an int64
		return to.Bits == 64 && from.Bits >= 32 && (!isVector || from.Bits == 64)
	case ir.OpFPToSI:
		return to.Bits >= 32 && from.Bits >= 32 && (!isVector || from.Bits >= to.Bits)
	}
	return to.Bits >= 32 && from.Bits >= 32 && (!isVector || from.Bits == to.Bits)
}

var numberConversions = [ir.NumOps][2]mach.Op{
	ir.OpSIToFP: {scvtf, scvtfV}, ir.OpUIToFP: {ucvtf, ucvtfV}, ir.OpFPToSI: {fcvtzs, fcvtzsV}, ir.OpFPToUI: {fcvtzu, fcvtzuV},
}

func (s *selector) convert(v *ir.Value) mach.Reg {
	x := v.Args[0]
	if v.Op == ir.OpBitcast {
		return s.bitcast(x, v.Type)
	}
	if v.Type.IsVector() {
		return s.convertLanes(v)
	}
	from, to := shapeOf(x.Type), shapeOf(v.Type)
	switch v.Op {
	case ir.OpZExt, ir.OpIntToPtr:
		return s.extend(x, false)
	case ir.OpSExt:
		return s.extend(x, true)
	case ir.OpFPExt, ir.OpFPTrunc:
		return s.vector(fcvtToH+mach.Op(to.size-sizeH), from, s.Reg(x))
	case ir.OpSIToFP, ir.OpUIToFP:
		return s.vector(numberConversions[v.Op][0], shape{size: to.size, full: from.full}, s.Reg(x))
	case ir.OpFPToSI, ir.OpFPToUI:
		return s.integer(numberConversions[v.Op][0], shape{size: from.size, full: to.full}, s.Reg(x))
	}
	if v.Type == ir.I1 {
		return s.integer(andImm, shape{imm: 1}, s.Reg(x))
	}
	return s.Reg(x)
}

func (s *selector) bitcast(x *ir.Value, to *ir.Type) mach.Reg {
	switch {
	case inVectorRegister(to):
		return s.asVector(x)
	case inVectorRegister(x.Type):
		return s.integer(fmovToGPR, crossing(to), s.Reg(x))
	}
	return s.Reg(x)
}

// asVector returns a vector register that starts with x's bits.
func (s *selector) asVector(x *ir.Value) mach.Reg {
	switch {
	case inVectorRegister(x.Type):
		return s.Reg(x)
	case s.folds(x, ir.OpLoad):
		return s.loadVector(x)
	}
	return s.vector(fmovFromGPR, crossing(x.Type), s.Reg(x))
}

// crossing is the shape of a move of an integer to or from a vector register.
func crossing(t *ir.Type) shape {
	sh := shapeOf(t)
	sh.size = max(sh.size, sizeS)
	return sh
}

func (s *selector) convertLanes(v *ir.Value) mach.Reg {
	x := v.Args[0]
	from, to := shapeOf(x.Type), shapeOf(v.Type)
	lengthen := ushll
	switch v.Op {
	case ir.OpSIToFP, ir.OpUIToFP, ir.OpFPToSI, ir.OpFPToUI:
		result := s.vector(numberConversions[v.Op][1], from, s.Reg(x))
		if to.size < from.size {
			return s.vector(sqxtn, shape{size: to.size}, result)
		}
		return result
	case ir.OpFPTrunc:
		return s.vector(fcvtn, shape{size: to.size}, s.Reg(x))
	case ir.OpFPExt:
		lengthen = fcvtl
	case ir.OpSExt:
		lengthen = sshll
	}
	switch {
	case isMask(v.Type):
		return s.vector(cmtst, from, s.Reg(x), s.each(from.size, 1))
	case isMask(x.Type) && v.Op == ir.OpSExt:
		return s.mask(x, to.size.bytes())
	case isMask(x.Type):
		return s.vector(negV, to, s.mask(x, to.size.bytes()))
	case from.size >= to.size:
		return s.resizeLanes(0, s.Reg(x), from.size, to.size)
	}
	narrow := halfOf(x)
	return s.resizeLanes(lengthen, s.vector(lengthen, shape{size: from.size, full: narrow.upper}, s.Reg(narrow.source)), from.size+1, to.size)
}
