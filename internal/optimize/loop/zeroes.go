package loop

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// takeNeedlessClears removes what clears a new slice just before l, if its first version stores to
// all of it. It returns those instructions, which the versions that do not still need.
func takeNeedlessClears(l *cfg.Loop, first *version) (clears []*ir.Value) {
	block := l.Preheader()
	for i := len(block.Values) - 2; i >= 0; i-- {
		switch v := block.Values[i]; {
		case v.Op == ir.OpMemSet && v.Args[0].Op == ir.OpScratch:
			if v.Args[2] == v.Args[0].Args[0] && slices.Contains(first.overwrites, v.Args[0]) {
				clears, block.Values = append(clears, v), slices.Delete(block.Values, i, i+1)
			} else if slices.Contains(first.overwrites, v.Args[0]) {
				return clears
			}
		case !v.Op.IsPure() && v.Op != ir.OpCheck && v.Op != ir.OpScratch && !(v.Op == ir.OpLoad && v.Flags.Has(ir.Invariant)):
			return clears
		}
	}
	return clears
}

// clearFor emits those of the clears that a version needs, or all for the source's loop, which is nil.
func clearFor(b *ir.Builder, clears []*ir.Value, v *version) {
	for _, clear := range clears {
		if v == nil || !slices.Contains(v.overwrites, clear.Args[0]) {
			b.Emit(ir.OpMemSet, ir.Void, slices.Clone(clear.Args)...)
		}
	}
}
