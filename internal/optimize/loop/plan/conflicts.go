package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

const (
	// Lines that lie a multiple of setBytes apart share a set of the first cache, which has cacheWays or a few more.
	setBytes  = 4096
	cacheWays = 8
)

// offerUnconflicted keeps the source's order for strides at which the rows that lanes walk
// would push each other out of the cache before their lines are used up, as in an FFT.
func (p *planner) offerUnconflicted(b *band) {
	source := b.loops[0]
	if b.best != b.vectors || source.IsInnermost() || b.best.Regroups || p.Compact {
		return
	}
	vector := b.vectors.build()[0].(*nest.Loop)
	var stride poly.Poly
	var rows []*nest.Access
	for inner := range nest.All[*nest.Loop](vector.Body) {
		for _, s := range p.Sites(nil, inner) {
			step, isNew := s.Access.Offset.Coef(source.Counter.Atom), !slices.ContainsFunc(rows, func(row *nest.Access) bool {
				d, known := row.Distance(s.Access)
				return known && max(d, -d) < lineBytes
			})
			// Unrolled loops take whole runs of a row at once.
			if isNew && s.Writes && inner.IsInnermost() && inner.Unroll <= 1 && step.IsInvariant() && step.Top() != 0 && p.IsPlain(s.Access.Offset) &&
				(stride == nil || slices.Equal(step, stride)) {
				stride, rows = step, append(rows, s.Access)
			}
		}
	}
	if len(rows)*vector.Width() > cacheWays {
		collides := p.Compare(ir.EQ, p.Op(ir.OpAnd, ir.I64, p.Index(stride), p.Const(ir.I64, setBytes-1)), p.Const(ir.I64, 0))
		b.offer(version(collides, p.inOrder(b, false), b.best).noting(source, "runs in order when its rows lie a multiple of 4 KiB apart"))
	}
}
