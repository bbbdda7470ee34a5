// Package eval says what every lanewise operation computes. The interpreter and
// the constant folder both use it, so they cannot disagree.
//
// Operands and results are bit patterns, zero-extended to 64 bits.
package eval

import (
	"github.com/quern/quern/internal/base/round"
	"github.com/quern/quern/ir"
)

// An Op is a lanewise operation together with the types of its lanes.
type Op struct {
	op       ir.Op
	pred     ir.Predicate
	from, to lane // of the first operand and of the result
}

type lane struct {
	width  uint8
	float  bool
	format round.Format
}

func laneOf(t *ir.Type) lane {
	t = t.Scalar()
	return lane{uint8(t.Bits), t.IsFloat(), t.FloatFormat()}
}

func (l lane) wrap(x uint64) uint64  { return x & (1<<l.width - 1) }
func (l lane) signed(x uint64) int64 { return int64(x) << (64 - l.width) >> (64 - l.width) }

// Of returns the operation of an instruction whose op is lanewise. Pointers count
// as integers, and a bitcast must keep the number of lanes.
func Of(v *ir.Value) Op { return Op{v.Op, v.Pred, laneOf(v.Args[0].Type), laneOf(v.Type)} }

// Lane returns one lane of v's result from that lane of its operands; those that
// v lacks are ignored. A division by zero, which the caller must rule out, gives 0.
func Lane(v *ir.Value, x, y, z uint64) uint64 { return Of(v).Apply(x, y, z) }

// Apply is [Lane] for an operation that is used many times.
func (o Op) Apply(x, y, z uint64) uint64 {
	switch {
	case o.op == ir.OpSelect:
		if x != 0 {
			return y
		}
		return z
	case o.op == ir.OpICmp:
		return truth(o.from.compareInts(o.pred, x, y))
	case o.op == ir.OpFCmp:
		return truth(compareFloats(o.pred, o.from.format.Widen(x), o.from.format.Widen(y)))
	case o.op.IsConversion():
		return o.to.wrap(o.convert(x))
	case o.to.float:
		return floatOp(o.op, o.to.format, x, y, z)
	}
	return o.to.wrap(o.to.intOp(o.op, x, y, z))
}

func truth(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

func (o Op) convert(x uint64) uint64 {
	switch o.op {
	case ir.OpSExt:
		return uint64(o.from.signed(x))
	case ir.OpFPTrunc, ir.OpFPExt:
		if o.from.format == round.BFloat && o.to.format == round.Single {
			return x << 16 // keeps a signalling NaN, as generated code does
		}
		return o.to.format.Round(o.from.format.Widen(x))
	case ir.OpSIToFP:
		return o.to.format.FromInt(o.from.signed(x))
	case ir.OpUIToFP:
		return o.to.format.FromUint(x)
	case ir.OpFPToSI:
		return toSigned(o.from.format.Widen(x), o.to.width)
	case ir.OpFPToUI:
		return toUnsigned(o.from.format.Widen(x), o.to.width)
	}
	return x
}

// toSigned and toUnsigned use Go's conversion of each width, so that a value out
// of range gives what Go gives on this architecture.
func toSigned(x float64, width uint8) uint64 {
	switch {
	case width <= 8:
		return uint64(int8(x))
	case width <= 16:
		return uint64(int16(x))
	case width <= 32:
		return uint64(int32(x))
	}
	return uint64(int64(x))
}

func toUnsigned(x float64, width uint8) uint64 {
	switch {
	case width <= 8:
		return uint64(uint8(x))
	case width <= 16:
		return uint64(uint16(x))
	case width <= 32:
		return uint64(uint32(x))
	}
	return uint64(x)
}
