package demote

import "github.com/quern/quern/ir"

// ExpandBFloat replaces the conversions between bfloat and float by integer
// operations. Few CPUs have them, and x86's flushes subnormals to zero.
func ExpandBFloat(f *ir.Function) {
	if !f.Has(convertsBFloat) {
		return
	}
	rounded := map[*ir.Value]*ir.Value{} // of each truncation: i32 with the result in its upper half
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !convertsBFloat(v) {
			return v
		}
		x, word := v.Args[0], v.Type.WithScalar(ir.I32)
		sixteen := ir.ConstInt(word, 16)
		switch {
		case v.Op == ir.OpFPTrunc:
			rounded[v] = roundUpperHalf(b, x)
			upper := b.Convert(ir.OpTrunc, b.LShr(rounded[v], sixteen), v.Type.WithScalar(ir.I16))
			return b.Convert(ir.OpBitcast, upper, v.Type)
		case rounded[x] != nil: // a chain of operations stays in 32-bit lanes
			return b.Convert(ir.OpBitcast, b.And(rounded[x], ir.ConstBits(word, 0xffff0000)), v.Type)
		}
		return b.Convert(ir.OpBitcast, b.Shl(b.Convert(ir.OpZExt, bitsOf(b, x), word), sixteen), v.Type)
	})
}

func convertsBFloat(v *ir.Value) bool {
	return v.Op == ir.OpFPTrunc && v.Type.Scalar() == ir.BFloat || v.Op == ir.OpFPExt && v.Args[0].Type.Scalar() == ir.BFloat
}

func roundUpperHalf(b *ir.Builder, x *ir.Value) *ir.Value {
	bits := bitsOf(b, x)
	constant := func(n uint64) *ir.Value { return ir.ConstBits(bits.Type, n) }
	last := b.And(b.LShr(bits, constant(16)), constant(1))
	nearest := b.Add(b.Add(bits, constant(0x7fff)), last)
	// The carry would turn some NaNs into infinity or zero.
	return b.Select(b.FCmp(ir.FUNO, x, x), b.Or(bits, constant(0x00400000)), nearest)
}
