package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// offerReordered vectorizes an innermost loop whose statements are only in the wrong order for that.
func (p *planner) offerReordered(b *band) {
	l := b.loops[0]
	if b.vectors != nil || b.independent || !l.IsInnermost() || !p.Depend.Backward(b.sites, l, 4) {
		return
	}
	if reordered, ok := p.Reorder(b.outer, l); ok {
		if vectors, _ := p.inPlace(p.survey(b.outer, reordered)); vectors != nil {
			b.offer(vectors.noting(l, "its statements reordered"))
		}
	}
}

// offerUnitStride gives a lone loop over x[i*step] a version for the usual step of 1.
func (p *planner) offerUnitStride(b *band) {
	l := b.loops[0]
	if b.vectors == nil || len(b.outer) > 0 || !l.IsInnermost() || p.Compact || b.vectors.Regroups {
		return
	}
	var steps []poly.Poly
	for _, site := range b.sites {
		step, _ := site.Access.Offset.Coef(l.Counter.Atom).DivExact(site.Access.Size())
		if top := step.Top(); top != 0 && !top.IsVariable() && slices.Equal(step, poly.Of(top)) && !slices.ContainsFunc(steps, func(known poly.Poly) bool { return slices.Equal(known, step) }) {
			steps = append(steps, step)
		}
	}
	if steps == nil {
		return
	}
	unit, vectors := p.Bool(true), b.vectors
	var ones []poly.Atom
	for _, step := range steps {
		unit, ones = p.And(unit, p.AtMost(step, constant(1)), p.AtMost(constant(1), step)), append(ones, step.Top())
	}
	special := *vectors
	special.build = func() []nest.Stmt {
		return nest.Transform(nil, vectors.build(), func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
			if l, ok := s.(*nest.Loop); ok {
				l.Ones = ones
			}
			return []nest.Stmt{s}
		})
	}
	b.offer(version(unit, &special, b.best).noting(l, "a version for steps of 1 loads whole vectors"))
}
