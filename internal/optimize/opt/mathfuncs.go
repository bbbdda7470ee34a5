package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/elementary"
	"github.com/quern/quern/ir"
)

// ExpandMath replaces Exp, Log, Sin and their kind, Round and FRem by ordinary
// operations, which give the same bits as the interpreter.
func ExpandMath(f *ir.Function) {
	if !f.Has(isMathCall) {
		return
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !isMathCall(v) {
			return v
		}
		return elementary.Build(b, v.Op, v.Args...)
	})
}

// NarrowMath computes float32(math.Exp(float64(x))) and its kind in float32, as
// they need to be accurate only in the type they are stored to, and writes out
// math.Pow(x, 2) and its kind. It may change last bits, so it runs before the interpreter
// takes its copy.
func NarrowMath(f *ir.Function) {
	if !f.Has(isMathCall) {
		return
	}
	usedWide := make([]bool, f.NumValues())
	for v := range f.Instructions {
		for _, arg := range v.Args {
			usedWide[arg.ID] = usedWide[arg.ID] || v.Op != ir.OpFPTrunc
		}
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpFPTrunc || usedWide[v.Args[0].ID] || !fitsSingle(v.Args[0]) {
			return v
		}
		call := v.Args[0]
		single := f.NewValue(call.Op, v.Type.WithScalar(ir.Float)).With(call.Flags)
		for _, arg := range call.Args {
			single.Args = append(single.Args, asSingle(b, arg))
		}
		if b.Insert(single).Type == v.Type {
			return single
		}
		return b.Convert(ir.OpFPTrunc, single, v.Type)
	})
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op == ir.OpPow && elementary.IsCheapExponent(v.Args[1]) {
			return elementary.Build(b, v.Op, v.Args...)
		}
		return v
	})
	removeDead(f)
}

func isMathCall(v *ir.Value) bool { return elementary.Has(v.Op) }

// fitsSingle reports whether v is a call in double whose arguments float can hold.
func fitsSingle(v *ir.Value) bool {
	return isMathCall(v) && v.Type.Scalar() == ir.Double && !slices.ContainsFunc(v.Args, needsDouble)
}

// needsDouble reports whether float32 might not hold a double exactly.
func needsDouble(v *ir.Value) bool {
	if v.Op == ir.OpFNeg || v.Op == ir.OpFAbs {
		v = v.Args[0]
	}
	if v.IsConst() {
		return float64(float32(v.Float())) != v.Float()
	}
	return v.Op != ir.OpFPExt
}

// asSingle returns a double that needs no double as a float.
func asSingle(b *ir.Builder, v *ir.Value) *ir.Value {
	single := v.Type.WithScalar(ir.Float)
	switch {
	case v.IsConst():
		return ir.ConstFloat(single, v.Float())
	case v.Op != ir.OpFPExt:
		return b.Op(v.Op, asSingle(b, v.Args[0]))
	case v.Args[0].Type != single:
		return b.Convert(ir.OpFPExt, v.Args[0], single)
	}
	return v.Args[0]
}
