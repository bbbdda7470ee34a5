package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// LLVM moves the first load of c[i] += x[k] ahead of the loop. The guard before the
// loop then protects that load, and cannot be dissolved until it is moved back.

// sinkPreheaders moves such loads, and checks, back into their loops. It reports
// whether there were any.
func sinkPreheaders(f *ir.Function, loops *cfg.Forest) (changed bool) {
	if !f.Trusted {
		return false
	}
	for _, l := range loops.All {
		t, ok := exitTestOf(l, l.Header)
		if !ok || t.tested != t.phi || len(loops.Graph.Preds(t.stay)) != 1 || !isAllPure(body(l.Header)) {
			continue
		}
		pre := l.Preheader()
		if cond, _ := branchInto(loops.Graph, pre); cond == nil || len(writesOf([]*ir.Block{pre})) > 0 {
			continue
		}
		reloaded := false
		for _, phi := range l.Header.Phis() {
			reloaded = !indexesBy(l, phi) && reload(l, phi, t.stay) || reloaded
		}
		if reloaded && factsAt(loops, pre).proves(t.pred, t.start, t.bound) {
			sinkChecks(f, pre, t.stay)
		}
		changed = changed || reloaded
	}
	return changed
}

func isAllPure(values []*ir.Value) bool {
	return !slices.ContainsFunc(values, func(v *ir.Value) bool { return !isPure(v) })
}

// reload makes l's body, which starts at first, read a phi from memory if it mirrors a place there.
func reload(l *cfg.Loop, phi *ir.Value, first *ir.Block) (reloaded bool) {
	load, writes := phi.Incoming(l.Preheader()), writesOf(l.Latches)
	if load.Op != ir.OpLoad || load.Block != l.Preheader() || len(writes) == 0 {
		return false
	}
	store := writes[len(writes)-1]
	if store.Op != ir.OpStore || store.Args[0] != phi.Incoming(l.Latches[0]) || store.Args[1] != load.Args[0] {
		return false
	}
	again := first.Func.CopyValue(load)
	for _, b := range l.Blocks[1:] {
		for _, v := range b.Values {
			for i, arg := range v.Args {
				if arg == phi {
					v.Args[i], reloaded = again, true
				}
			}
		}
	}
	insertAt(first, len(first.Phis()), again)
	return reloaded
}

// sinkChecks moves a preheader's checks to the first block of a body that is sure to
// run, unless something else there still depends on them.
func sinkChecks(f *ir.Function, pre, first *ir.Block) {
	removeDead(f)
	if others := slices.DeleteFunc(slices.Clone(body(pre)), isCheck); !isAllPure(others) {
		return
	}
	checks := slices.DeleteFunc(slices.Clone(body(pre)), func(v *ir.Value) bool { return !isCheck(v) })
	pre.Values = slices.DeleteFunc(pre.Values, isCheck)
	insertAt(first, len(first.Phis()), checks...)
}
