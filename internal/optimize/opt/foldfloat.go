package opt

import (
	"math"
	"slices"

	"github.com/quern/quern/ir"
)

// foldFloat applies only rules that keep every bit of a result, a NaN's aside.
// It keeps multiplications, even by one, as Fuse may join them to an addition.
func (s *sweeper) foldFloat(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[len(v.Args)-1]
	switch {
	case v.Op == ir.OpFNeg && x.Op == ir.OpFNeg:
		return x.Args[0]
	case v.Op == ir.OpFAbs && (x.Op == ir.OpFNeg || x.Op == ir.OpFAbs):
		return s.op(ir.OpFAbs, x.Args[0])
	case v.Op == ir.OpFDiv && y.IsConst() && width(v) >= 32 && s.stage != beforeLoops:
		if fraction, exponent := math.Frexp(y.Float()); math.Abs(fraction) == 0.5 && max(exponent, -exponent) < 120 {
			return s.op(ir.OpFMul, x, ir.ConstFloat(v.Type, 1/y.Float()))
		}
	}
	return nil
}

func (s *sweeper) foldFCmp(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	if s.stage == beforeLoops && x.Type.Scalar() == ir.Double && fitsFloat(x, maxFloatDepth) && fitsFloat(y, maxFloatDepth) {
		return s.compare(v.Pred, s.asFloat(x), s.asFloat(y))
	}
	if s.stage != beforeLoops && v.Type == ir.I1 && y.IsConst() && slices.Contains([]ir.Predicate{ir.FOGE, ir.FUGE, ir.FOLT, ir.FULT}, v.Pred) {
		return s.foldThreshold(v)
	}
	return nil
}

// foldThreshold compares integers in place of a multiple of one as a double, which is how
// plans estimate their work. Such a multiple never falls as the integer rises.
func (s *sweeper) foldThreshold(v *ir.Value) *ir.Value {
	product := v.Args[0]
	if product.Op != ir.OpFMul || product.Type != ir.Double || !product.Args[1].IsConst() || product.Args[0].Op != ir.OpSIToFP {
		return nil
	}
	n, factor, limit := product.Args[0].Args[0], product.Args[1].Float(), v.Args[1].Float()
	least := math.Ceil(limit / factor)
	if n.Type != ir.I64 || !(factor > 0 && math.Abs(least) < 1<<50 && least*factor >= limit && (least-1)*factor < limit) {
		return nil
	}
	if v.Pred == ir.FOLT || v.Pred == ir.FULT {
		return s.compare(ir.SLT, n, ir.ConstInt(ir.I64, int64(least)))
	}
	return s.compare(ir.SGE, n, ir.ConstInt(ir.I64, int64(least)))
}

const maxFloatDepth = 4

// narrowFloat computes a double that is about to be rounded to float in floats, if
// that gives the same bits. Go's math functions make such doubles.
func (s *sweeper) narrowFloat(v *ir.Value) *ir.Value {
	if v.Type.Scalar() != ir.Double {
		return nil
	}
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpSqrt:
		// A double has over twice a float's digits, so rounding twice is rounding once.
		if !v.Flags.Has(ir.Reassoc) && allFitFloat(v.Args, maxFloatDepth) {
			return s.asFloat(v)
		}
	case ir.OpFPExt:
		if v.Args[0].Type.Scalar() == ir.Float {
			return v.Args[0]
		}
	default:
		if fitsFloat(v, maxFloatDepth) {
			return s.asFloat(v)
		}
	}
	return nil
}

// fitsFloat reports whether a double is a float that asFloat can compute.
func fitsFloat(v *ir.Value, depth int) bool {
	switch v.Op {
	case ir.OpConst:
		return float64(float32(v.Float())) == v.Float()
	case ir.OpFPExt:
		return v.Args[0].Type.Scalar() == ir.Float
	case ir.OpSelect:
		return allFitFloat(v.Args[1:], depth-1)
	case ir.OpFNeg, ir.OpFAbs, ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRound, ir.OpRoundEven, ir.OpFRem,
		ir.OpCopySign, ir.OpMinimum, ir.OpMaximum, ir.OpMinNum, ir.OpMaxNum:
		return allFitFloat(v.Args, depth-1)
	}
	return false
}

func allFitFloat(values []*ir.Value, depth int) bool {
	return depth > 0 && !slices.ContainsFunc(values, func(v *ir.Value) bool { return !fitsFloat(v, depth) })
}

// asFloat leaves out v's flags: the rounding that it stands for must not be fused away.
func (s *sweeper) asFloat(v *ir.Value) *ir.Value {
	t := v.Type.WithScalar(ir.Float)
	switch {
	case v.Type.Scalar() == ir.I1:
		return v
	case v.Op == ir.OpConst:
		return ir.ConstFloat(t, v.Float())
	case v.Op == ir.OpFPExt:
		return v.Args[0]
	}
	args := make([]*ir.Value, len(v.Args))
	for i, arg := range v.Args {
		args[i] = s.asFloat(arg)
	}
	return s.emit(v.Op, t, args...)
}
