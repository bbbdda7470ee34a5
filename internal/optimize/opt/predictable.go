package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// splitPredictable gives each part of a && or || its own branch again where they test only
// counters, as padding does. The CPU predicts those, and a branch is cheaper than a truth value.
func splitPredictable(loops *cfg.Forest) {
	for _, l := range loops.All {
		if len(l.Children) > 0 {
			continue
		}
		isCounter := isCounterOf(l)
		for _, b := range l.Blocks {
			if t := b.Terminator(); t.Op == ir.OpCondBr && !t.Flags.Has(ir.Unlikely) && isWithin(l, t.Blocks) && madeOf(l, t.Args[0], isCounter) {
				splitBranch(l, b)
			}
		}
	}
}

// isWithin reports whether both targets of a branch lie ahead in the same iteration of l.
func isWithin(l *cfg.Loop, targets []*ir.Block) bool {
	return targets[0] != targets[1] && !slices.ContainsFunc(targets, func(b *ir.Block) bool { return !l.Contains(b) || b == l.Header })
}

func splitBranch(l *cfg.Loop, b *ir.Block) {
	first := b.Terminator()
	cond := first.Args[0]
	if cond.Op != ir.OpAnd && cond.Op != ir.OpOr || isInvariant(l, cond) {
		return
	}
	settled := 0 // where the first part goes when it decides
	if cond.Op == ir.OpAnd {
		settled = 1
	}
	next := b.Func.NewBlock("test")
	builderAt(next, first.Pos).CondBr(cond.Args[1], first.Blocks[0], first.Blocks[1])
	for _, phi := range first.Blocks[settled].Phis() {
		phi.AddIncoming(phi.Incoming(b), next)
	}
	first.Blocks[1-settled].ReplacePred(b, next)
	first.Args[0], first.Blocks[1-settled] = cond.Args[0], next
	splitBranch(l, b)
	splitBranch(l, next)
}
