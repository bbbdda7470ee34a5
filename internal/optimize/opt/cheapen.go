package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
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
	if shareDivisions(f) {
		clean(f, afterLoops)
	}
	if f.Has(isDivisionByConst) {
		known := facts{loops: cfg.New(f).Loops()}
		var dividends byValue[interval]
		for v := range f.Instructions {
			if isDivisionByConst(v) {
				dividends.set(v, known.bounds(v.Args[0]))
			}
		}
		f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
			if isDivisionByConst(v) {
				return divideByConst(b, v, dividends.get(v))
			}
			return v
		})
	}
}
