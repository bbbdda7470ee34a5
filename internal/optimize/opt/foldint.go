package opt

import (
	"math/bits"

	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

func (s *sweeper) foldInteger(v *ir.Value) *ir.Value {
	if len(v.Args) != 2 || width(v) > 64 {
		return nil
	}
	x, y := v.Args[0], v.Args[1]
	if y.IsConst() {
		if same := foldIdentity(v, x, y.Int()); same != nil || !s.mayInvent(v) {
			return same
		}
		return s.foldConstOperand(v, x, y)
	}
	switch v.Op {
	case ir.OpAnd, ir.OpOr, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		if x == y {
			return x
		}
		if v.Op == ir.OpOr && !v.Type.IsVector() && (isComplement(x, y) || isComplement(y, x)) {
			return ir.ConstInt(v.Type, -1)
		}
		if v.Op == ir.OpAnd || v.Op == ir.OpOr {
			return foldBounds(v.Op, x, y)
		}
	case ir.OpXor:
		if x == y {
			return ir.Zero(v.Type)
		}
	case ir.OpAdd:
		if x.Op == ir.OpSub && x.Args[1] == y {
			return x.Args[0]
		}
		if y.Op == ir.OpSub && y.Args[1] == x {
			return y.Args[0]
		}
	case ir.OpSub:
		return foldDifference(x, y)
	}
	return nil
}

// foldBounds returns which of two constant bounds on one side of a value decides their and, or their or.
func foldBounds(op ir.Op, x, y *ir.Value) *ir.Value {
	if x.Op != ir.OpICmp || y.Op != ir.OpICmp || x.Args[0] != y.Args[0] || !x.Args[1].IsConst() || !y.Args[1].IsConst() || width(x.Args[0]) > 64 {
		return nil
	}
	isUpper := func(c *ir.Value) bool { return c.Pred == ir.SLT || c.Pred == ir.SLE }
	isLower := func(c *ir.Value) bool { return c.Pred == ir.SGT || c.Pred == ir.SGE }
	a, b := x.Args[1].Int(), y.Args[1].Int()
	switch {
	case a == b || !(isUpper(x) && isUpper(y) || isLower(x) && isLower(y)):
		return nil
	case (a < b) == isUpper(x) == (op == ir.OpAnd):
		return x
	}
	return y
}

func isComplement(x, of *ir.Value) bool {
	inner, ok := negated(x)
	return ok && inner == of
}

func foldDifference(x, y *ir.Value) *ir.Value {
	switch {
	case x.Op == ir.OpAdd && x.Args[0] == y:
		return x.Args[1]
	case x.Op == ir.OpAdd && x.Args[1] == y:
		return x.Args[0]
	}
	left, a, _ := constOperand(x, ir.OpAdd)
	right, b, _ := constOperand(y, ir.OpAdd)
	if left == right {
		return ir.ConstInt(x.Type, a-b)
	}
	return nil
}

// foldIdentity folds x op c where c leaves x as it is, or decides the result alone.
func foldIdentity(v, x *ir.Value, c int64) *ir.Value {
	var neutral, absorbs bool
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpXor, ir.OpShl, ir.OpLShr, ir.OpAShr:
		neutral = c == 0
	case ir.OpOr, ir.OpUMax:
		neutral, absorbs = c == 0, c == -1
	case ir.OpAnd, ir.OpUMin:
		neutral, absorbs = c == -1, c == 0
	case ir.OpMul:
		neutral, absorbs = c == 1, c == 0
	case ir.OpSDiv, ir.OpUDiv:
		neutral = c == 1
	case ir.OpSMin:
		r := boundsOf(x)
		neutral, absorbs = r.hi <= c, r.lo >= c
	case ir.OpSMax:
		r := boundsOf(x)
		neutral, absorbs = r.lo >= c, r.hi <= c
	}
	switch {
	case neutral:
		return x
	case absorbs:
		return v.Args[1]
	}
	return nil
}

func (s *sweeper) foldConstOperand(v, x, y *ir.Value) *ir.Value {
	c := y.Int()
	if v.Op.IsCommutative() && v.Op != ir.OpSMulHigh && v.Op != ir.OpUMulHigh && x.Op == v.Op && x.Args[1].IsConst() {
		return s.op(v.Op, x.Args[0], ir.ConstBits(v.Type, eval.Lane(v, x.Args[1].Bits, y.Bits, 0)))
	}
	switch v.Op {
	case ir.OpSub:
		return s.opConst(ir.OpAdd, x, -c)
	case ir.OpXor:
		if isCompare(x) && s.stage < afterLegalize {
			return s.compare(x.Pred.Not(), x.Args[0], x.Args[1])
		}
	case ir.OpOr:
		// LLVM writes an addition that cannot carry as an or, which hides a subscript's form.
		if c > 0 && bits.Len64(y.Bits) <= trailingZeros(x) {
			return s.op(ir.OpAdd, x, y)
		}
	case ir.OpAnd:
		if r := boundsOf(x); c&(c+1) == 0 && r.lo >= 0 && r.hi <= c {
			return x
		}
	case ir.OpLShr:
		if c == 63 && v.Type == ir.I64 && s.stage == beforeLoops {
			return s.foldCarry(x)
		}
	case ir.OpSDiv:
		if c == -1 {
			return s.op(ir.OpSub, ir.Zero(v.Type), x)
		}
	case ir.OpSRem:
		if c == 1 || c == -1 {
			return ir.Zero(v.Type)
		}
	case ir.OpMul:
		if s.stage == afterLegalize && bits.OnesCount64(y.Bits) == 1 {
			return s.opConst(ir.OpShl, x, int64(bits.TrailingZeros64(y.Bits)))
		}
	}
	return nil
}

// trailingZeros returns how many of v's low bits are known to be zero.
func trailingZeros(v *ir.Value) int { return trailingZerosWithin(v, maxBoundsDepth) }

func trailingZerosWithin(v *ir.Value, depth int) int {
	if v.IsConst() {
		return min(bits.TrailingZeros64(v.Bits), width(v))
	}
	if depth == 0 {
		return 0
	}
	of := func(i int) int { return trailingZerosWithin(v.Args[i], depth-1) }
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpOr:
		return min(of(0), of(1))
	case ir.OpAnd:
		return max(of(0), of(1))
	case ir.OpMul:
		return min(of(0)+of(1), width(v))
	case ir.OpShl:
		if count := v.Args[1]; count.IsConst() {
			return min(of(0)+int(min(count.Bits, 64)), width(v))
		}
	case ir.OpSExt, ir.OpZExt, ir.OpTrunc:
		return min(of(0), width(v))
	case ir.OpPhi:
		zeros := width(v)
		for _, arg := range v.Args[:min(len(v.Args), 3)] {
			if arg.Op == ir.OpAdd && arg.Args[0] == v {
				arg = arg.Args[1]
			}
			zeros = min(zeros, trailingZerosWithin(arg, depth/2))
		}
		if len(v.Args) <= 3 {
			return zeros
		}
	}
	return 0
}

func (s *sweeper) foldICmp(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	if width(x) > 64 {
		return nil
	}
	if x == y {
		return ir.ConstBits(v.Type, eval.Lane(v, 0, 0, 0))
	}
	if !y.IsConst() || !y.Type.Scalar().IsInt() {
		return nil
	}
	if holds, known := boundsOf(x).compare(v.Pred, exactly(y.Int())); known {
		return ir.ConstBits(v.Type, ir.ConstBool(holds).Bits)
	}
	if (v.Pred != ir.EQ && v.Pred != ir.NE) || !y.IsInt(0) {
		return nil
	}
	if x.Op == ir.OpZExt || x.Op == ir.OpSExt {
		x = x.Args[0]
	}
	switch {
	case x.Type != v.Type:
		return nil
	case v.Pred == ir.NE:
		return x
	case s.mayInvent(v):
		return s.opConst(ir.OpXor, x, -1)
	}
	return nil
}

func isExtension(v *ir.Value) bool { return v.Op == ir.OpSExt || v.Op == ir.OpZExt }

func (s *sweeper) foldConversion(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch {
	case v.Op == ir.OpBitcast && x.Type == v.Type:
		return x
	case v.Op == ir.OpBitcast && x.Op == ir.OpBitcast && x.Args[0].Type == v.Type:
		return x.Args[0]
	case v.Op == ir.OpTrunc && isExtension(x) && x.Args[0].Type == v.Type:
		return x.Args[0]
	case !s.mayInvent(v):
		return nil
	case isExtension(v) && (x.Op == v.Op || x.Op == ir.OpZExt):
		return s.emit(x.Op, v.Type, x.Args[0])
	case v.Op == ir.OpTrunc && (x.Op == ir.OpTrunc || isExtension(x)):
		if width(x.Args[0]) < width(v) {
			return s.emit(x.Op, v.Type, x.Args[0])
		}
		return s.emit(ir.OpTrunc, v.Type, x.Args[0])
	case v.Op == ir.OpFPTrunc && v.Type.Scalar() == ir.Float && s.stage == beforeLoops:
		return s.narrowFloat(x)
	case v.Op == ir.OpFPToSI && x.Type.Scalar() == ir.Double && s.stage == beforeLoops && fitsFloat(x, maxFloatDepth):
		// Go rounds floats as int32(math.Round(float64(x))), which would halve the lanes.
		return s.emit(v.Op, v.Type, s.asFloat(x))
	}
	return nil
}
