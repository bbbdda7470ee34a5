package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/optimize/loop/wavefront"
)

// offerWavefront runs bands of rows along their diagonals, if both rows and columns depend on earlier ones.
func (p *planner) offerWavefront(b *band) {
	l := b.loops[0]
	if p.Compact || b.independent || !slices.ContainsFunc(l.Body, func(s nest.Stmt) bool { return p.isRecurrence(nest.Inside(b.outer, l), s) }) {
		return
	}
	w := wavefront.Find(p.Rewriter, b.outer, l)
	if w == nil {
		return
	}
	bands := w.Build(p.CPU)
	if bands == nil {
		return
	}
	text := fmt.Sprintf("vectorized as a wavefront: %d rows at a time, in %d lanes", bands.Rows, bands.Lanes)
	if bands.Narrow {
		text += " of 32 bits while its values are small"
	}
	o := Outcome{Notes: []Note{{Source: l.Counter.Source, Text: text, Vector: true, Skews: true}}, Vectors: true, Tiles: true}
	for inner := range nest.All[*nest.Loop](l.Body) {
		o.Notes = append(o.Notes, Note{Source: inner.Counter.Source, Text: "runs in order, each row behind the one above", Vector: true, Skews: true})
	}
	c, rest := p.priced(b.outer, o, bands.Stmts...), p.around(b.outer, bands.Rest, false)
	c.Regroups = rest.Regroups
	wave := &choice{c.cycles + rest.cycles, func() []nest.Stmt { return append(bands.Stmts, rest.build()...) }, c.Outcome}
	if clearGain.isMet(wave.cycles, b.best.cycles) {
		b.offer(wave)
		return
	}
	// The scalar ends of a row cost the same however long it is.
	middle, columns := p.cycles(b.outer, []nest.Stmt{bands.Middle})/float64(bands.Height), bands.Columns
	ends, gain := c.cycles/l.Trips()-middle, clearShare*b.best.cycles/l.Trips()/columns.Trips()-middle/bands.Steps
	if _, known := columns.MaxTrips(); gain > 0 && !known {
		long := p.whenever(b, p.Holds(p.Min(columns.Spans()...).Plus(-int64(ends/gain))), wave)
		long.Outcome = long.with(o)
		b.offer(long)
	}
}

// isRecurrence reports whether s is an innermost loop whose iterations wait for each other.
func (p *planner) isRecurrence(outer []*nest.Loop, s nest.Stmt) bool {
	l, ok := s.(*nest.Loop)
	if !ok || !l.IsInnermost() {
		return false
	}
	_, folding := p.Reductions(l)
	return folding == rewrite.Recurrence || p.Depend.Backward(p.Sites(outer, l), l, 4)
}
