package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// shapeLoops gives each loop a preheader, one latch, and exit blocks that only it
// leads to. It returns the loops as they are then.
func shapeLoops(f *ir.Function, loops *cfg.Forest) *cfg.Forest {
	for {
		g, blocks := loops.Graph, f.NumBlocks()
		stale := make([]bool, blocks)
		gather := func(to *ir.Block, name string, wanted func(*ir.Block) bool) {
			if !stale[to.ID] {
				stale[to.ID] = true
				funnel(f, slices.DeleteFunc(slices.Clone(g.Preds(to)), func(p *ir.Block) bool { return !wanted(p) }), to, name)
			}
		}
		for _, l := range loops.All {
			outside := func(b *ir.Block) bool { return !l.Contains(b) }
			if l.Preheader() == nil {
				gather(l.Header, "preheader", outside)
			} else if len(l.Latches) > 1 {
				gather(l.Header, "latch", l.Contains)
			}
			for _, e := range l.Exits() {
				if g.Reachable(e.To) && slices.ContainsFunc(g.Preds(e.To), outside) {
					gather(e.To, "exit", l.Contains)
				}
			}
		}
		if f.NumBlocks() == blocks {
			return loops
		}
		loops = cfg.New(f).Loops()
	}
}

// funnel leads the edges from preds to a block through a new one, and returns that.
func funnel(f *ir.Function, preds []*ir.Block, to *ir.Block, name string) *ir.Block {
	via := f.NewBlock(name)
	b := builderAt(via, to.Terminator().Pos)
	for _, phi := range to.Phis() {
		merged := phi.Incoming(preds[0])
		if len(preds) > 1 {
			merged = b.Phi(phi.Type)
			for _, p := range preds {
				merged.AddIncoming(phi.Incoming(p), p)
			}
		}
		phi.AddIncoming(merged, via)
	}
	b.Br(to)
	for _, p := range preds {
		p.ReplaceSucc(to, via)
		removeIncoming(to, p)
	}
	return via
}
