package plan

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

// offerScans vectorizes an innermost loop that uses running sums, extremes or earlier values.
func (p *planner) offerScans(b *band) {
	if !b.loops[0].IsInnermost() || b.vectors != nil || p.Compact {
		return
	}
	before, l := p.CarryStores(b.outer, b.loops[0])
	l, folding, apart := p.Scans(b.outer, l)
	if folding == rewrite.Recurrence || len(l.Scans) == 0 || !p.canRunInStep(l) || folding == rewrite.Regrouped && !p.Regroup {
		return
	}
	sites := p.Sites(b.outer, l)
	if l.Ordered = !p.Independent(sites, l, l); !p.vectorize(l) {
		return
	}
	for _, s := range l.Scans {
		l.Lanes = min(l.Lanes, p.CPU.VectorBytes/s.Var.Type.Size())
	}
	if l.Copies = min(p.copies(l), 2); l.Ordered && p.Depend.Backward(sites, l, l.Width()) {
		return
	}
	if folding == rewrite.NeedsLeave {
		b.best.Notes = slices.Insert(slices.Clone(b.best.Notes), 0, Note{Source: l.Counter.Source, Text: keepsOrder, Hindrance: true, FloatOrder: true})
		return
	}
	notes := vectorNotes(l, "vectorized as a scan: "+describe(l))
	c := p.priced(b.outer, Outcome{Notes: notes, Vectors: true, Regroups: folding == rewrite.Regrouped}, append(before, l)...)
	scans := c.build()
	c.build = func() []nest.Stmt { return nest.Branch(apart, scans, []nest.Stmt{b.loops[0]}) }
	b.offer(c)
}

// scanCycles returns the work of l's scans in one pass, beyond that of their statements.
func (p *planner) scanCycles(l *nest.Loop) (cycles float64) {
	for _, s := range l.Scans {
		steps := bits.Len(uint(l.Lanes))
		if s.Factor == 0 {
			steps = 1
		} else if s.Keep != nil || s.Factor != 1 {
			steps *= 2
		} else if s.Gain != nil {
			steps = 2*steps + 3
		}
		cycles += float64(steps*l.Copies) * max(p.CPU.Shuffle, 1.5*p.CPU.Op)
	}
	return cycles
}

// table returns the table that a reads by shuffles in iterations that differ in the
// varying places, and how many shuffles that takes for a register; 0 if it does not.
func (p *planner) table(a *nest.Access, varying nest.Set) (t nest.Table, shuffles int) {
	if t, ok := p.Table(a, varying); ok {
		return t, emit.TableShuffles(p.CPU, t)
	}
	return t, 0
}
