package eval

import (
	"math"

	"github.com/quern/quern/internal/base/round"
	"github.com/quern/quern/ir"
)

func floatOp(op ir.Op, f round.Format, x, y, z uint64) uint64 {
	switch op {
	case ir.OpFNeg:
		return x ^ f.Sign()
	case ir.OpFAbs:
		return x &^ f.Sign()
	case ir.OpCopySign:
		return x&^f.Sign() | y&f.Sign()
	case ir.OpFMA:
		return f.FMA(x, y, z)
	case ir.OpExp, ir.OpExp2, ir.OpLog, ir.OpLog2, ir.OpPow, ir.OpTanh, ir.OpErf, ir.OpSin, ir.OpCos:
		return approximate(op, f, x, y)
	case ir.OpFMulAdd:
		return floatOp(ir.OpFAdd, f, floatOp(ir.OpFMul, f, x, y, 0), z, 0)
	}
	// float64 has more than twice the bits of each narrower format, so rounding
	// its result again is the same as rounding the true result once.
	return f.Round(doubleOp(op, f.Widen(x), f.Widen(y)))
}

func doubleOp(op ir.Op, x, y float64) float64 {
	switch op {
	case ir.OpFAdd:
		return x + y
	case ir.OpFSub:
		return x - y
	case ir.OpFMul:
		return x * y
	case ir.OpFDiv:
		return x / y
	case ir.OpFRem:
		return math.Mod(x, y)
	case ir.OpSqrt:
		return math.Sqrt(x)
	case ir.OpFloor:
		return math.Floor(x)
	case ir.OpCeil:
		return math.Ceil(x)
	case ir.OpFTrunc:
		return math.Trunc(x)
	case ir.OpRound:
		return math.Round(x)
	case ir.OpRoundEven:
		return math.RoundToEven(x)
	case ir.OpMinimum:
		return min(x, y)
	case ir.OpMaximum:
		return max(x, y)
	case ir.OpMinNum:
		return min(unlessNaN(x, y), unlessNaN(y, x))
	case ir.OpMaxNum:
		return max(unlessNaN(x, y), unlessNaN(y, x))
	}
	panic("eval: " + op.String() + " is not a float operation")
}

func unlessNaN(x, otherwise float64) float64 {
	if math.IsNaN(x) {
		return otherwise
	}
	return x
}

func compareFloats(p ir.Predicate, x, y float64) bool {
	outcome := ir.FUNO
	switch {
	case x < y:
		outcome = ir.FOLT
	case x > y:
		outcome = ir.FOGT
	case x == y:
		outcome = ir.FOEQ
	}
	return p&outcome != 0
}
