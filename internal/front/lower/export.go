package lower

import "github.com/quern/quern/ir"

// ForLLVM rewrites the ops that passes introduce and LLVM has no instruction for,
// so that LLVM can run m and not only read it.
func ForLLVM(m *ir.Module) {
	for _, f := range m.Funcs {
		if !f.Trusted {
			f.Expand(inLLVMOps)
		}
	}
}

func inLLVMOps(b *ir.Builder, v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return mulHigh(b, v)
	case ir.OpSplat:
		first := b.InsertElement(ir.Zero(v.Type), v.Args[0], i64(0))
		return pick(b, first, v.Type.Len, func(int) int { return 0 })
	}
	return v
}
