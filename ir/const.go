package ir

import (
	"fmt"

	"github.com/quern/quern/internal/base/round"
)

// ConstBits returns the constant of type t with this bit pattern in every lane.
// For a pointer, array, struct or matrix only zero is meaningful.
//
//go:noinline
func ConstBits(t *Type, bits uint64) *Value {
	if scalar := t.Scalar(); scalar != nil && scalar.Bits > 0 && scalar.Bits < 64 {
		bits &= 1<<scalar.Bits - 1
	}
	return &Value{Op: OpConst, Type: t, Bits: bits}
}

// ConstInt returns an integer constant, or a vector with it in every lane.
func ConstInt(t *Type, n int64) *Value { return ConstBits(t, uint64(n)) }

// ConstBool returns an i1 constant.
func ConstBool(b bool) *Value {
	if b {
		return ConstBits(I1, 1)
	}
	return Zero(I1)
}

// ConstFloat returns x rounded to a float type, or a vector with it in every lane.
func ConstFloat(t *Type, x float64) *Value {
	if scalar := t.Scalar(); scalar == nil || !scalar.IsFloat() {
		return &Value{Type: t, Name: fmt.Sprintf("ConstFloat needs a float type, not %v", t)}
	}
	return ConstBits(t, t.FloatFormat().Round(x))
}

// Zero returns the zero value of any type.
func Zero(t *Type) *Value { return ConstBits(t, 0) }

// ConstAggregate returns the vector, array or struct of these constants.
func ConstAggregate(t *Type, elems ...*Value) *Value {
	return &Value{Op: OpAggregate, Type: t, Args: elems}
}

// IsConst reports whether v is a scalar constant, or one with all lanes equal.
func (v *Value) IsConst() bool { return v != nil && v.Op == OpConst }

// Int returns an integer constant's value, sign-extended.
//
//go:noinline
func (v *Value) Int() int64 {
	unused := max(64-v.Type.Scalar().Bits, 0)
	return int64(v.Bits) << unused >> unused
}

// IsInt reports whether v is the integer constant n in every lane.
//
//go:noinline
func (v *Value) IsInt(n int64) bool {
	return v.Op == OpConst && v.Type.Scalar().IsInt() && v.Int() == n
}

// Float returns a float constant's value.
func (v *Value) Float() float64 { return v.Type.FloatFormat().Widen(v.Bits) }

// FloatFormat returns the encoding of a float type, or of a vector's lanes.
//
//go:noinline
func (t *Type) FloatFormat() round.Format {
	switch t.Scalar().Kind {
	case HalfKind:
		return round.Half
	case BFloatKind:
		return round.BFloat
	case FloatKind:
		return round.Single
	}
	return round.Double
}
