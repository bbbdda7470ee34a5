package compile

import "github.com/quern/quern/ir"

// ArgumentOffset returns where in the block of arguments v is loaded from, if it
// is an integer argument.
func ArgumentOffset(v *ir.Value) (offset int, ok bool) {
	base, offset := fixedLoad(v)
	return offset, base != nil && base.Op == ir.OpArgs && v.Type.IsInt() && v.Type.Bits == 8*v.Type.Size() && v.Type.Bits <= 64
}

// FieldOffset returns where a pointer is in the block of arguments, and how far
// after it v is loaded from, if v is such a field and never changes.
func FieldOffset(v *ir.Value) (pointer, offset int, ok bool) {
	object, offset := fixedLoad(v)
	if object == nil {
		return 0, 0, false
	}
	base, pointer := fixedLoad(object)
	return pointer, offset, base != nil && base.Op == ir.OpArgs
}

// fixedLoad takes apart the address of an invariant load. The base is nil for any other value.
func fixedLoad(v *ir.Value) (base *ir.Value, offset int) {
	if v.Op != ir.OpLoad || !v.Flags.Has(ir.Invariant) {
		return nil, 0
	}
	return splitAddress(v.Args[0])
}

// splitAddress takes the constant offsets off an address.
func splitAddress(address *ir.Value) (base *ir.Value, offset int) {
	for base = address; base.Op == ir.OpGEP && base.Args[1].IsConst(); base = base.Args[0] {
		offset += int(base.Args[1].Int()) * base.Elem.Size()
	}
	return base, offset
}
