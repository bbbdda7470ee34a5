package arm64

import (
	"math"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// floatOps gives the instruction for scalars and for vectors.
var floatOps = [ir.NumOps][2]mach.Op{
	ir.OpFAdd: {fadd, faddV}, ir.OpFSub: {fsub, fsubV}, ir.OpFMul: {fmul, fmulV}, ir.OpFDiv: {fdiv, fdivV},
	ir.OpMinimum: {fmin, fminV}, ir.OpMaximum: {fmax, fmaxV}, ir.OpMinNum: {fminnm, fminnmV}, ir.OpMaxNum: {fmaxnm, fmaxnmV},
	ir.OpFNeg: {fneg, fnegV}, ir.OpFAbs: {fabs, fabsV}, ir.OpSqrt: {fsqrt, fsqrtV},
	ir.OpFloor: {frintm, frintmV}, ir.OpCeil: {frintp, frintpV}, ir.OpFTrunc: {frintz, frintzV},
	ir.OpRoundEven: {frintn, frintnV},
}

func floatInstruction(op ir.Op, t *ir.Type) mach.Op { return floatOps[op][flag(t.IsVector(), 0)] }

func (b backend) selectsFloat(v *ir.Value) bool {
	switch elem := v.Args[0].Type.Scalar(); {
	case v.Op == ir.OpCopySign:
		return true
	case elem == ir.BFloat, elem == ir.Half && !b.cpu.Has(target.HalfArithmetic):
		return false
	case v.Op == ir.OpFCmp && v.Type.IsVector():
		op, _, _ := comparison(v.Pred)
		return op != 0
	case v.Op == ir.OpFCmp:
		return v.Pred != ir.FFalse && v.Pred != ir.FTrue && v.Pred != ir.FONE && v.Pred != ir.FUEQ
	}
	return v.Op == ir.OpFMA || floatInstruction(v.Op, v.Type) != 0
}

func (s *selector) floatOp(v *ir.Value) mach.Reg {
	sh, op, x := shapeOf(v.Type), floatInstruction(v.Op, v.Type), v.Args[0]
	switch {
	case v.Op == ir.OpFMA:
		return s.fusedMultiplyAdd(v)
	case v.Op == ir.OpCopySign:
		return s.blend(sh, s.each(sh.size, 1<<(sh.size.bits()-1)), s.Reg(v.Args[1]), s.Reg(x))
	case v.Op == ir.OpMinNum, v.Op == ir.OpMaxNum:
		return s.vector(op, sh, s.quiet(x), s.quiet(v.Args[1]))
	case op == fmulV:
		return s.product(fmulV, fmulLane, 0, x, v.Args[1])
	case op == fabsV && s.folds(x, ir.OpFSub):
		return s.vector(fabdV, sh, s.Reg(x.Args[0]), s.Reg(x.Args[1]))
	case len(v.Args) == 1:
		return s.vector(op, sh, s.Reg(x))
	}
	return s.vector(op, sh, s.Reg(x), s.Reg(v.Args[1]))
}

// quiet returns x with no signalling NaN, which fminnm and fmaxnm would not ignore.
func (s *selector) quiet(x *ir.Value) mach.Reg {
	switch x.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFMA, ir.OpMinNum, ir.OpMaxNum:
		return s.Reg(x)
	}
	if x.IsConst() && !math.IsNaN(x.Float()) {
		return s.Reg(x)
	}
	return s.vector(floatInstruction(ir.OpMaximum, x.Type), shapeOf(x.Type), s.Reg(x), s.Reg(x))
}

func (s *selector) fusedMultiplyAdd(v *ir.Value) mach.Reg {
	factors, subtract := [2]*ir.Value(v.Args), mach.Op(0)
	for i, x := range factors {
		if x.Op == ir.OpFNeg && s.Local(x) {
			factors[i], subtract = x.Args[0], subtract^1
		}
	}
	sum := s.Reg(v.Args[2])
	if v.Type.IsVector() {
		return s.product(fmla+subtract, fmlaLane+subtract, sum, factors[0], factors[1])
	}
	return s.vector(fmadd+subtract, shapeOf(v.Type), s.Reg(factors[0]), s.Reg(factors[1]), sum)
}
