package compile

import "github.com/quern/quern/ir"

// ArgumentOffset returns where in the block of arguments v is loaded from, if it
// is an integer argument.
func ArgumentOffset(v *ir.Value) (offset int, ok bool) {
	if v.Op != ir.OpLoad || !v.Flags.Has(ir.Invariant) || !v.Type.IsInt() || v.Type.Bits != 8*v.Type.Size() || v.Type.Bits > 64 {
		return 0, false
	}
	at := v.Args[0]
	for ; at.Op == ir.OpGEP && at.Args[1].IsConst(); at = at.Args[0] {
		offset += int(at.Args[1].Int()) * at.Elem.Size()
	}
	return offset, at.Op == ir.OpArgs
}
