package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// Simplify cleans f up and puts its loops in canonical form. Each then has a
// preheader, one latch and exit blocks of its own. Wherever possible its header ends
// in a signed comparison of a counter with a bound, and no guard stands before it.
func Simplify(f *ir.Function) { simplify(f, true) }

// Resimplify is Simplify for a function that has been through [Fuse] and has had
// sizes replaced by constants since. It leaves tiny loops to the loop optimizer, which
// has seen them as loops for other sizes.
func Resimplify(f *ir.Function) { simplify(f, false) }

// maxRounds bounds the time spent on absurdly deep nests, which stay as they are.
const maxRounds = 64

func simplify(f *ir.Function, mayUnroll bool) {
	if hasForeignEdges(f) {
		return
	}
	lowerSwitches(f)
	Promote(f)
	loops := tidy(f)
	for range maxRounds {
		changed := canonicalize(f, loops) || sinkPreheaders(f, loops) || dissolveGuards(loops) ||
			unrollTinyLoops(f, loops, mayUnroll) || fixCopyLengths(f) || promoteLocals(f) || mayUnroll && (freeIndices(f, loops) || splitChoices(f, loops))
		if !changed {
			break
		}
		loops = tidy(f)
	}
	removeDead(f)
}

// tidy folds instructions and branches until they settle, and returns f's loops.
func tidy(f *ir.Function) *cfg.Forest {
	loops := analyse(f)
	for range maxRounds {
		straightened := straighten(f, loops, true)
		if straightened {
			loops = analyse(f)
		}
		loops = shapeLoops(f, loops)
		swept := sweep(f, loops, beforeLoops)
		removeDead(f)
		if folded := foldBranches(f); branchesToChecks(f) || folded {
			loops = analyse(f)
		} else if !swept && !straightened {
			break
		}
	}
	return shapeLoops(f, loops)
}
