package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// removeImpliedChecks drops the checks in loops that loop tests, branches and
// earlier checks have made sure of, as in for i := range x { x[i] }.
func removeImpliedChecks(loops *cfg.Forest) {
	// Each fact is tried on every later check, so a function with very many has only its first ones looked at.
	budget := 256
	for _, b := range loops.Graph.Order {
		if loops.Of(b) == nil || budget <= 0 || !slices.ContainsFunc(b.Values, isCheck) {
			continue
		}
		k := factsAt(loops, b)
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool {
			if !isCheck(v) {
				return false
			}
			budget--
			cond := v.Args[0]
			return budget > 0 && isScalarComparison(cond) && k.proves(cond.Pred, cond.Args[0], cond.Args[1])
		})
	}
}

func isCheck(v *ir.Value) bool { return v.Op == ir.OpCheck }
