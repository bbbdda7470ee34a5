package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// Band returns l and the loops that nest perfectly inside it.
func Band(l *nest.Loop) []*nest.Loop {
	band := []*nest.Loop{l}
	for len(l.Body) == 1 {
		inner, ok := l.Body[0].(*nest.Loop)
		if !ok || inner.While != nil {
			break
		}
		band, l = append(band, inner), inner
	}
	return band
}

// Independent reports whether different iterations of l, which is root or nests
// perfectly in it, never touch the same memory during one run of root. Such a
// loop may stand anywhere in that band. The sites are root's.
func (r *Rewriter) Independent(sites []nest.Site, root, l *nest.Loop) bool {
	return !r.Depend.Any(sites, sites, depend.Relation{Moving: nest.Writes(root), Later: l.Counter})
}

// Scan returns loops without bodies that visit the points of a band in the order
// of some of its counters. The condition holds if there is any point at all, as
// far as the other counters go. It fails if the bounds do not allow that exactly.
func (r *Rewriter) Scan(outer, band []*nest.Loop, order ...*nest.Counter) (loops []*nest.Loop, some *nest.Expr, ok bool) {
	var own nest.Set
	for _, l := range band {
		own = own.With(l.Counter.Place)
	}
	domain := poly.Domain{}.With(nest.DomainOf(band)...)
	ok = true
	r.Hidden(func(e *nest.Expr) { ok = ok && !e.Uses.Meets(own) }, domain...)
	for _, l := range slices.Backward(band) {
		if ok && !slices.Contains(order, l.Counter) {
			_, _, domain, ok = domain.Eliminate(l.Counter.Atom)
		}
	}
	if !ok {
		return nil, nil, false
	}
	some = r.Bool(true)
	for _, c := range domain {
		if !r.Uses(c).Meets(own) {
			some = r.And(some, r.Holds(c))
		}
	}
	loops = make([]*nest.Loop, len(order))
	for i, c := range slices.Backward(order) {
		lower, upper, rest, exact := domain.Eliminate(c.Atom)
		if !exact || len(lower) == 0 || len(upper) == 0 {
			return nil, nil, false
		}
		loops[i], domain = &nest.Loop{Counter: c}, rest
		loops[i].Estimate = band[slices.IndexFunc(band, func(l *nest.Loop) bool { return l.Counter == c })].Estimate
		for _, b := range lower {
			loops[i].Lo = append(loops[i].Lo, b.Limit)
		}
		for _, b := range upper {
			loops[i].Hi = append(loops[i].Hi, b.Limit.Plus(1))
		}
	}
	for i, l := range loops {
		prune(nest.DomainOf(nest.Inside(outer, loops[:i]...)), l)
	}
	return loops, some, true
}

// prune drops the bounds of l that others imply.
func prune(context poly.Domain, l *nest.Loop) {
	keep := func(bounds []poly.Poly, sign int64) []poly.Poly {
		for i := len(bounds) - 1; i >= 0 && len(bounds) > 1; i-- {
			for j := range bounds {
				if j != i && context.Implies(bounds[j].Sub(bounds[i]).Scale(sign)) {
					bounds = slices.Delete(bounds, i, i+1)
					break
				}
			}
		}
		return bounds
	}
	l.Lo, l.Hi = keep(l.Lo, 1), keep(l.Hi, -1)
}

// Permute returns the band's loops in another order, without bodies. The caller
// has shown that dependences allow it.
func (r *Rewriter) Permute(outer, band, order []*nest.Loop) ([]*nest.Loop, bool) {
	var inside nest.Set
	loops, counters := make([]*nest.Loop, len(order)), make([]*nest.Counter, len(order))
	boundsHold := true
	for i, l := range slices.Backward(order) {
		boundsHold = boundsHold && !r.Uses(l.Bounds()...).Meets(inside)
		inside = inside.With(l.Counter.Place)
		loops[i], counters[i] = l.WithBody(), l.Counter
	}
	if boundsHold {
		return loops, true
	}
	loops, _, ok := r.Scan(outer, band, counters...)
	return loops, ok
}

// Wrap nests the loops around the body.
func Wrap(loops []*nest.Loop, body ...nest.Stmt) []nest.Stmt {
	for _, l := range slices.Backward(loops) {
		body = []nest.Stmt{l.WithBody(body...)}
	}
	return body
}
