package lower

import "github.com/quern/quern/ir"

// copyCoercedStructs finds the structs that arm64's calling convention passes as two
// words, and copies them from memory to memory. A pointer in one then keeps its extent.
func copyCoercedStructs(f *ir.Function) error {
	words := ir.Array(ir.I64, 2)
	// loadOf looks through the phis that inlining leaves for results.
	loadOf := func(store *ir.Value) *ir.Value {
		if store.Op != ir.OpStore || store.Args[0].Type != words {
			return nil
		}
		x := store.Args[0]
		for x.Op == ir.OpPhi && len(x.Args) == 1 {
			x = x.Args[0]
		}
		if to := store.Args[1]; x.Op != ir.OpLoad || to.Op != ir.OpAlloca || to.Elem.Size() != words.Size() {
			return nil
		}
		return x
	}
	buffers := map[*ir.Value]*ir.Value{} // by load
	for v := range f.Instructions {
		if load := loadOf(v); load != nil {
			buffers[load] = f.CopyValue(v.Args[1])
			buffers[load].Args = nil
		}
	}
	if len(buffers) == 0 {
		return nil
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if buffer := buffers[v]; buffer != nil {
			b.Emit(ir.OpMemMove, ir.Void, b.Insert(buffer), v.Args[0], i64(words.Size()))
		} else if load := loadOf(v); load != nil {
			b.Emit(ir.OpMemMove, ir.Void, v.Args[1], buffers[load], i64(words.Size()))
			return nil
		}
		return v
	})
	return nil
}
