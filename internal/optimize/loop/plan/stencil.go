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

// offerWindowRows runs a few rows of a filter down the columns in step. At each tap a row then
// loads what the next one just has, so that most loads find the first cache.
func (p *planner) offerWindowRows(b *band) {
	if len(b.loops) != 2 || len(b.free) != 2 || !b.best.Vectors || p.Compact || nest.Contains[*nest.If](b.body) {
		return
	}
	taps := deepest(b.body)
	if taps == nil || !rewrite.IsSums(taps) || number[*nest.Loop](b.body) > 1 {
		return
	}
	t := &tile{outer: b.outer, rows: b.loops[0].WithBody(b.loops[1]), vector: b.loops[1].WithBody(b.body...)}
	flat := p.Reroll(nest.Inside(b.outer, b.loops[0]), b.loops[1])
	if flat != nil {
		t.vector, taps, t.rows.Body = flat, deepest(flat.Body), []nest.Stmt{flat}
	}
	next := func(l *nest.Loop, a *nest.Access) *nest.Access {
		return p.At(l.Counter, l.Counter.Poly().Plus(1)).Access(a)
	}
	rows := slices.DeleteFunc(p.Sites(nil, taps), func(s nest.Site) bool { return !s.Access.Uses.Has(t.vector.Counter.Place) })
	if len(rows) != 1 || len(rows[0].Conds) > 0 || len(taps.Body) > 1 || len(p.Uses(slices.Concat(taps.Bounds(), t.vector.Bounds())...)) > 0 {
		return
	}
	if a := rows[0].Access; next(taps, a) == a || next(taps, a) != next(t.rows, a) || p.spacing(a, t.vector, nil) != adjacent || a.Size() < 4 {
		return
	}
	if !p.canRunInStep(t.rows) || !p.canRunInStep(t.vector) || !p.vectorize(t.vector) {
		return
	}
	t.rows.Copies, t.vector.Copies, t.rows.Work = 4, p.CPU.VectorRegs/8, p.marked
	c := &choice{b.best.cycles, func() []nest.Stmt { return []nest.Stmt{t.rows} }, t.outcome()}
	if flat != nil {
		c.noting(flat, rerolled)
	}
	b.offer(c)
}
