package plan

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// Stripes are a vector or two of rows, or a few vectors of elements: few enough
// for what one piece leaves for the next to stay in the first cache.
const (
	stripeRows     = 16
	stripeElements = 64
)

// striped splits a band's first loop within stripes of its iterations.
func (p *planner) striped(b *band) *choice {
	l, width := b.loops[0], int64(stripeRows)
	if l.IsInnermost() {
		width = stripeElements
	}
	stripes, ok := p.Stripe(b.outer, l, width, func(e *nest.Expr) bool { return p.size([]nest.Stmt{&nest.If{Cond: e}}) > 10 })
	if !ok {
		return nil
	}
	// Each thread has its own local arrays.
	shared := slices.DeleteFunc(p.Sites(b.outer, stripes), func(s nest.Site) bool {
		return slices.ContainsFunc(stripes.Locals, func(local nest.Local) bool { return local.Array == s.Access.Array })
	})
	if slices.Contains(b.free, l) || len(l.Carried()) == 0 && !p.Depend.Any(shared, shared, depend.Relation{Moving: nest.Writes(stripes), Later: l.Counter}) {
		stripes.Work = p.marked
	}
	return p.around(b.outer, stripes, false).noting(l, "split into separate loops over stripes of its iterations")
}
