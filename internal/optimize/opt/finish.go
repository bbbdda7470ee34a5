package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Finish prepares f for the back end. Addresses in inner loops come from few
// registers and constant displacements, and those loops are tested at the bottom.
func Finish(f *ir.Function, cpu *target.CPU) {
	if hasForeignEdges(f) {
		return
	}
	lowerSwitches(f)
	loops := clean(f, afterLegalize)
	removeImpliedChecks(loops)
	reduceAddresses(f, loops, cpu)
	rotateLoops(f, loops)
	straighten(f, analyse(f), false)
	loops = clean(f, afterLegalize)
	carried := carryStores(f, loops)
	delayIncrements(loops)
	sparePolls(loops.Roots)
	if cutIntoStrips(f, loops) || carried {
		removeDead(f)
	}
	if foldBranches(f) {
		straighten(f, analyse(f), false)
	}
}

// clean folds f's instructions once, and returns its loops.
func clean(f *ir.Function, stage stage) *cfg.Forest {
	loops := shapeLoops(f, analyse(f))
	sweep(f, loops, stage)
	removeDead(f)
	return loops
}
