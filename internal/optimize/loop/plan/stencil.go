package plan

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
)

// stencilRows is how many rows share their loads.
const stencilRows = 4

// offerStencil runs a few rows of a band's two innermost loops in step, if each row
// loads what the next one does.
func (p *planner) offerStencil(b *band) {
	last := len(b.loops) - 1
	if last < 1 || !b.loops[last].IsInnermost() || !slices.Contains(b.free, b.loops[last]) || !slices.Contains(b.free, b.loops[last-1]) || p.size(b.body) > 60 {
		return
	}
	t := &tile{outer: b.outer, others: b.loops[:last-1], rows: b.loops[last-1].WithBody(b.loops[last]), vector: b.loops[last].WithBody(b.body...)}
	next, loads, shared := p.At(t.rows.Counter, t.rows.Counter.Poly().Plus(1)), 0.0, 0.0
	for _, s := range b.sites {
		if !s.Writes {
			below := next.Access(s.Access)
			if loads++; below != s.Access && slices.ContainsFunc(b.sites, func(other nest.Site) bool { return other.Access == below }) {
				shared++
			}
		}
	}
	if shared < loads/4 || shared == 0 || !p.canRunInStep(t.rows) || !p.canRunInStep(t.vector) || !p.vectorize(t.vector) {
		return
	}
	t.rows.Copies, t.vector.Copies = stencilRows, p.copies(t.vector)
	p.stream(t.vector)
	t.vector.Copies, t.vector.Align = min(t.vector.Copies, 2), nil
	loops := t.loops()
	for i, l := range loops[:last] {
		if loops[i] = l.WithBody(); slices.Contains(b.free, b.loops[i]) {
			loops[i].Work = p.marked
		}
	}
	b.offer(p.priced(b.outer, t.outcome(), rewrite.Wrap(loops, b.body...)...))
}
