package plan

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

func (p *planner) peelBorders(stmts []nest.Stmt) ([]nest.Stmt, bool) {
	if p.Compact {
		return nil, false
	}
	return p.PeelBorders(stmts)
}

// offerDistributed makes a loop of each part of a band's first loop.
func (p *planner) offerDistributed(b *band) {
	if pieces, ok := p.Distribute(b.outer, b.loops[0]); ok {
		b.offer(p.block(b.outer, pieces, false).noting(b.loops[0], "split into separate loops"))
	}
}

// offerIsolated cuts a loop around the one iteration that the others depend on.
func (p *planner) offerIsolated(b *band) {
	if l := b.loops[0]; l.IsInnermost() && !b.independent {
		if pieces, ok := p.Isolate(b.sites, l); ok {
			b.offer(p.block(b.outer, pieces, false).noting(l, "cut around the iteration that changes what all others read"))
		}
	}
}

// offerNarrowCounts counts in narrow lanes, one strip of a loop at a time.
func (p *planner) offerNarrowCounts(b *band) {
	if strips, ok := p.NarrowCounts(b.loops[0]); ok {
		b.offer(p.around(b.outer, strips, false).noting(b.loops[0], "counted in narrow lanes, a strip at a time"))
	}
}

// Strips are a vector or two of rows, or a few vectors of elements: few enough
// for what one piece leaves for the next to stay in the first cache.
const (
	stripRows     = 16
	stripElements = 64
)

// offerStrips splits a band's first loop within strips of its iterations.
func (p *planner) offerStrips(b *band) {
	l, width := b.loops[0], int64(stripRows)
	if l.IsInnermost() && b.best.Vectors {
		return
	} else if l.IsInnermost() {
		width = stripElements
	}
	strips, ok := p.StripMine(b.outer, l, width, func(e *nest.Expr) bool { return p.size([]nest.Stmt{&nest.If{Cond: e}}) > 10 })
	if !ok {
		return
	}
	// Each thread has its own local arrays.
	shared := slices.DeleteFunc(p.Sites(b.outer, strips), func(s nest.Site) bool {
		return slices.ContainsFunc(strips.Locals, func(local nest.Local) bool { return local.Array == s.Access.Array })
	})
	if slices.Contains(b.free, l) || len(l.Carried()) == 0 && !p.Depend.Any(shared, shared, depend.Relation{Moving: nest.Writes(strips), Later: l.Counter}) {
		strips.Work = p.marked
	}
	b.offer(p.around(b.outer, strips, false).noting(l, "split into separate loops over strips of its iterations"))
}

// offerInnerStrips blocks a band of rows that each solve a triangular system. The loop along
// the rows goes outside and is cut into strips, which leaves most of the work to a register tile.
func (p *planner) offerInnerStrips(b *band) {
	if p.Compact || len(b.loops) != 2 || len(b.free) != 1 || b.free[0] != b.loops[0] || p.Uses(b.loops[1].Bounds()...).Has(b.loops[0].Counter.Place) {
		return
	}
	rows, along := b.loops[0], b.loops[1]
	isTriangle := func(s nest.Stmt) bool {
		l, ok := s.(*nest.Loop)
		return ok && p.Uses(l.Bounds()...).Has(along.Counter.Place)
	}
	if len(along.Carried()) > 0 || len(along.Locals)+len(rows.Locals) > 0 || !slices.ContainsFunc(b.body, isTriangle) {
		return
	}
	if strips, ok := p.StripMine(b.outer, along.WithBody(rows.WithBody(b.body...)), stripRows, nil); ok {
		b.offer(p.around(b.outer, strips, false).noting(along, "split into separate loops over strips of its iterations"))
	}
}
