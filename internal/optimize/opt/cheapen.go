package opt

import (
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Cheapen replaces integer arithmetic by a cheaper kind, while vectors may still be
// of any size: lanes get no wider than their values need, and divisions by
// constants become multiplications.
func Cheapen(f *ir.Function, cpu *target.CPU) {
	if hasForeignEdges(f) {
		return
	}
	if f.Has(func(v *ir.Value) bool { return signedEvenBytes(v) != nil }) {
		f.Expand(extendInHalves)
	}
	if keepFieldsInWords(f, cpu.VectorBytes) {
		clean(f, afterLoops)
	}
	if narrowVectors(f, 8*cpu.VectorBytes) {
		clean(f, afterLoops)
	}
	if f.Has(isDivisionByConst) {
		f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if isDivisionByConst(v) {
				return divideByConst(b, v)
			}
			return v
		})
	}
}

// signedEvenBytes returns x if v extends the sign of the first and third byte of x's lanes
// through their halves, in the steps that the loop optimizer has for that. Otherwise it returns nil.
func signedEvenBytes(v *ir.Value) *ir.Value {
	if !v.Type.IsVector() || v.Type.Elem != ir.I32 {
		return nil
	}
	for _, step := range [...]struct {
		op ir.Op
		by int64
	}{{ir.OpXor, -0x7fff8000}, {ir.OpAdd, 0x7f807f80}, {ir.OpXor, 0x00800080}, {ir.OpAnd, 0x00ff00ff}} {
		if v.Op != step.op || !v.Args[1].IsInt(step.by) {
			return nil
		}
		v = v.Args[0]
	}
	return v
}

// extendInHalves does what [signedEvenBytes] finds with shifts of 16-bit lanes.
func extendInHalves(b *ir.Builder, v *ir.Value) *ir.Value {
	x := signedEvenBytes(v)
	if x == nil {
		return v
	}
	halves := ir.Vector(ir.I16, 2*v.Type.Len)
	eight := ir.ConstInt(halves, 8)
	if x.Op == ir.OpLShr && x.Args[1].IsInt(8) {
		x = b.Convert(ir.OpBitcast, x.Args[0], halves)
	} else {
		x = b.Op(ir.OpShl, b.Convert(ir.OpBitcast, x, halves), eight)
	}
	return b.Convert(ir.OpBitcast, b.Op(ir.OpAShr, x, eight), v.Type)
}
