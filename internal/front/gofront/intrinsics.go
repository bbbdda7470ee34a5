package gofront

import (
	"fmt"
	"go/types"
	"math"

	"github.com/quern/quern/ir"
)

// An intrinsic builds a library function from the parts of its receiver and
// arguments, and returns its results, which are all scalars.
type intrinsic func(l *lowerer, x []*ir.Value) []*ir.Value

// intrinsics holds the functions that are not inlined from their source, by full name.
var intrinsics = map[string]intrinsic{}

func init() {
	addMath()
	addBits()
	addByteOrder("littleEndian", func(_ *lowerer, x *ir.Value) *ir.Value { return x })
	addByteOrder("bigEndian", func(l *lowerer, x *ir.Value) *ir.Value { return l.b.Op(ir.OpBSwap, x) })
	addHalf("Float16", ir.Half)
	addHalf("BFloat16", ir.BFloat)
}

func (l *lowerer) intrinsic(build intrinsic, fn *types.Func, args []value) []value {
	var parts []*ir.Value
	for _, arg := range args {
		parts = append(parts, arg.parts...)
	}
	var results []value
	for i, result := range build(l, parts) {
		results = append(results, scalarValue(fn.Signature().Results().At(i).Type(), result))
	}
	return results
}

// define adds an intrinsic with one result.
func define(name string, build func(l *lowerer, x []*ir.Value) *ir.Value) {
	intrinsics[name] = func(l *lowerer, x []*ir.Value) []*ir.Value { return []*ir.Value{build(l, x)} }
}

// defineOps adds the functions that are one op each.
func defineOps(prefix string, ops map[string]ir.Op) {
	for name, op := range ops {
		define(prefix+name, func(l *lowerer, x []*ir.Value) *ir.Value { return l.b.Op(op, x[0], x[1:]...) })
	}
}

func defineConversion(name string, op ir.Op, to *ir.Type) {
	define(name, func(l *lowerer, x []*ir.Value) *ir.Value { return l.b.Convert(op, x[0], to) })
}

func infinity(t *ir.Type, sign int) *ir.Value { return ir.ConstFloat(t, math.Inf(sign)) }

func addMath() {
	defineOps("math.", map[string]ir.Op{
		"Sqrt": ir.OpSqrt, "Abs": ir.OpFAbs, "FMA": ir.OpFMA, "Copysign": ir.OpCopySign, "Mod": ir.OpFRem,
		"Floor": ir.OpFloor, "Ceil": ir.OpCeil, "Trunc": ir.OpFTrunc, "Round": ir.OpRound, "RoundToEven": ir.OpRoundEven,
		"Exp": ir.OpExp, "Exp2": ir.OpExp2, "Log": ir.OpLog, "Log2": ir.OpLog2, "Pow": ir.OpPow,
		"Tanh": ir.OpTanh, "Erf": ir.OpErf, "Sin": ir.OpSin, "Cos": ir.OpCos,
	})
	defineConversion("math.Float32bits", ir.OpBitcast, ir.I32)
	defineConversion("math.Float64bits", ir.OpBitcast, ir.I64)
	defineConversion("math.Float32frombits", ir.OpBitcast, ir.Float)
	defineConversion("math.Float64frombits", ir.OpBitcast, ir.Double)
	intrinsics["math.Sincos"] = func(l *lowerer, x []*ir.Value) []*ir.Value {
		return []*ir.Value{l.b.Op(ir.OpSin, x[0]), l.b.Op(ir.OpCos, x[0])}
	}
	define("math.Min", func(l *lowerer, x []*ir.Value) *ir.Value { return l.mathExtreme(ir.OpMinimum, -1, x[0], x[1]) })
	define("math.Max", func(l *lowerer, x []*ir.Value) *ir.Value { return l.mathExtreme(ir.OpMaximum, 1, x[0], x[1]) })
	define("math.Inf", func(l *lowerer, x []*ir.Value) *ir.Value {
		return l.b.Select(l.b.ICmp(ir.SGE, x[0], i64(0)), infinity(ir.Double, 1), infinity(ir.Double, -1))
	})
	define("math.IsInf", func(l *lowerer, x []*ir.Value) *ir.Value {
		is := func(sign int, wanted ir.Predicate) *ir.Value {
			return l.b.And(l.b.ICmp(wanted, x[1], i64(0)), l.b.FCmp(ir.FOEQ, x[0], infinity(ir.Double, sign)))
		}
		return l.b.Or(is(1, ir.SGE), is(-1, ir.SLE))
	})
}

// mathExtreme builds math.Min or math.Max. Unlike in min and max, the infinity of
// that sign wins over a NaN.
func (l *lowerer) mathExtreme(op ir.Op, sign int, x, y *ir.Value) *ir.Value {
	limit := infinity(ir.Double, sign)
	reached := l.b.Or(l.b.FCmp(ir.FOEQ, x, limit), l.b.FCmp(ir.FOEQ, y, limit))
	return l.b.Select(reached, limit, l.b.Op(op, x, y))
}

func addBits() {
	for suffix, t := range map[string]*ir.Type{"": ir.I64, "8": ir.I8, "16": ir.I16, "32": ir.I32, "64": ir.I64} {
		defineOps("math/bits.", map[string]ir.Op{"Reverse" + suffix: ir.OpBitReverse, "ReverseBytes" + suffix: ir.OpBSwap})
		for name, op := range map[string]ir.Op{"OnesCount": ir.OpCtPop, "LeadingZeros": ir.OpCtlz, "TrailingZeros": ir.OpCttz} {
			define("math/bits."+name+suffix, func(l *lowerer, x []*ir.Value) *ir.Value {
				return l.resize(l.b.Op(op, x[0]), ir.I64, false)
			})
		}
		define("math/bits.Len"+suffix, func(l *lowerer, x []*ir.Value) *ir.Value {
			return l.b.Sub(i64(int64(t.Bits)), l.resize(l.b.Op(ir.OpCtlz, x[0]), ir.I64, false))
		})
		define("math/bits.RotateLeft"+suffix, func(l *lowerer, x []*ir.Value) *ir.Value {
			return l.b.Op(ir.OpFShl, x[0], x[0], l.resize(x[1], t, true))
		})
	}
	intrinsics["math/bits.Mul64"] = func(l *lowerer, x []*ir.Value) []*ir.Value {
		return []*ir.Value{l.b.Op(ir.OpUMulHigh, x[0], x[1]), l.b.Mul(x[0], x[1])}
	}
}

// addByteOrder adds the loads and stores of encoding/binary. Their first three
// parts are a slice. Every architecture with generated code is little-endian.
func addByteOrder(order string, reorder func(l *lowerer, x *ir.Value) *ir.Value) {
	for _, t := range []*ir.Type{ir.I16, ir.I32, ir.I64} {
		bytes := access{part: part{typ: ir.I8, route: byElement}}
		checkLength := func(l *lowerer, x []*ir.Value) { l.check(ir.ULT, i64(int64(t.Size()-1)), x[1], ir.FaultIndex) }
		define(fmt.Sprintf("(encoding/binary.%s).Uint%d", order, t.Bits), func(l *lowerer, x []*ir.Value) *ir.Value {
			checkLength(l, x)
			return reorder(l, l.b.Load(t, x[0]))
		})
		intrinsics[fmt.Sprintf("(encoding/binary.%s).PutUint%d", order, t.Bits)] = func(l *lowerer, x []*ir.Value) []*ir.Value {
			checkLength(l, x)
			l.accesses[l.b.Store(reorder(l, x[3]), x[0])] = bytes
			return nil
		}
	}
}

func addHalf(name string, t *ir.Type) {
	function, method := halfPath+"."+name, "("+halfPath+"."+name+")."
	defineConversion(function+"FromBits", ir.OpBitcast, t)
	defineConversion(function+"From", ir.OpFPTrunc, t)
	defineConversion(function+"FromInt", ir.OpSIToFP, t)
	defineConversion(method+"Bits", ir.OpBitcast, ir.I16)
	defineConversion(method+"Float32", ir.OpFPExt, ir.Float)
	defineConversion(method+"Float64", ir.OpFPExt, ir.Double)
	defineOps(method, map[string]ir.Op{
		"Rem": ir.OpFRem, "Neg": ir.OpFNeg, "Abs": ir.OpFAbs, "Sqrt": ir.OpSqrt, "FMA": ir.OpFMA, "Min": ir.OpMinimum, "Max": ir.OpMaximum,
	})
	for name, op := range map[string]ir.Op{"Add": ir.OpFAdd, "Sub": ir.OpFSub, "Mul": ir.OpFMul, "Div": ir.OpFDiv} {
		define(method+name, func(l *lowerer, x []*ir.Value) *ir.Value { return l.floatOp(op, x[0], x[1]) })
	}
	for name, p := range map[string]ir.Predicate{
		"Equal": ir.FOEQ, "Less": ir.FOLT, "LessEqual": ir.FOLE, "Greater": ir.FOGT, "GreaterEqual": ir.FOGE,
	} {
		define(method+name, func(l *lowerer, x []*ir.Value) *ir.Value { return l.b.FCmp(p, x[0], x[1]) })
	}
	define(method+"IsNaN", func(l *lowerer, x []*ir.Value) *ir.Value { return l.b.FCmp(ir.FUNO, x[0], x[0]) })
	define(method+"IsInf", func(l *lowerer, x []*ir.Value) *ir.Value {
		return l.b.FCmp(ir.FOEQ, l.b.Op(ir.OpFAbs, x[0]), infinity(t, 1))
	})
}
