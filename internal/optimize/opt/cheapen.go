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
