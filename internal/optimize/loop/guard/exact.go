package guard

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// The bounds of a subscript can lie beyond its values: x[i+1] may be used for even i only.
// Where that is likely, bounds that fail get a second opinion from the values themselves.

// A doubt is polynomials that must not be negative in a scope, with their lower bounds.
type doubt struct {
	scope         *scope
	polys, bounds poly.Domain
}

// prove makes the guard test that p >= 0 wherever the scope runs.
func (g *guard) prove(p poly.Poly, in *scope) {
	in.proved = append(in.proved, p)
	if !g.mayBeLoose(p, in) {
		g.needThroughout(p, in)
		return
	}
	bound := g.lower(p, in)
	if g.isKnown(bound) {
		return
	}
	g.upper(p, in) // so that it cannot wrap around
	i := slices.IndexFunc(g.doubts, func(d doubt) bool { return d.scope == in })
	if i < 0 {
		i, g.doubts = len(g.doubts), append(g.doubts, doubt{scope: in})
	}
	d := &g.doubts[i]
	d.polys, d.bounds, in.loose = d.polys.With(p), d.bounds.With(bound), true
}

// holdsFloats tells a test on computed coordinates from one like i%2 == 0.
func (g *guard) holdsFloats(e *nest.Expr) (found bool) {
	g.n.Visitor(func(part *nest.Expr) bool {
		found = found || part.Type.IsFloat()
		return !found
	})(e)
	return found
}

// mayBeLoose reports whether p's bounds in the scope are inexact, and counters alone give its values.
func (g *guard) mayBeLoose(p poly.Poly, in *scope) (loose bool) {
	counted := g.isCounted(p)
	var seen nest.Set
	for _, t := range p {
		if a := t.Mono[0]; a.IsVariable() && counted {
			e, uses := g.n.Unknown(a).Expr, g.n.Uses(poly.Of(a))
			isLimit := e == nil || e.Is(ir.OpSMin) || e.Is(ir.OpSMax) || g.n.Unknown(a).Wraps != nil
			counted = isLimit || !e.Is(ir.OpFPToSI) // its bounds are scanned for, or tested by the source
			isQuotient := e != nil && (e.Is(ir.OpSDiv) || e.Is(ir.OpAShr))
			loose = loose || !isLimit && (!isQuotient || uses.Meets(seen) || g.n.Uses(p.Sub(poly.Poly{t})).Meets(uses))
			seen = seen.Union(uses)
		}
	}
	for s := in; s.parent != nil; s = s.parent {
		if s.loop != nil {
			counted = counted && s.loop.While == nil && g.isCounted(s.loop.Bounds()...)
			continue
		}
		loose = loose || slices.ContainsFunc(g.countedParts(s.cond), func(c *nest.Expr) bool {
			return c.Kind != nest.KindHolds && c.Uses.Meets(seen) && !g.holdsFloats(c)
		})
	}
	return loose && counted
}

// isCounted reports whether the polynomials follow from counters, and are safe to compute anywhere.
func (g *guard) isCounted(polys ...poly.Poly) bool {
	return !slices.ContainsFunc(polys, func(p poly.Poly) bool { return !g.followsCounters(g.n.Index(p)) })
}

func (g *guard) followsCounters(e *nest.Expr) bool { return e.Uses.Within(g.n.Counters()) && !e.Risky }

func (g *guard) countedParts(cond *nest.Expr) []*nest.Expr {
	return slices.DeleteFunc(nest.Conjuncts(cond), func(c *nest.Expr) bool { return !g.followsCounters(c) })
}

// settle tests a doubt's bounds, and runs through its values if they fail.
func (g *guard) settle(d doubt) {
	n := g.n
	signs := n.NewVar(ir.I64)
	signs.Carried = n.Counters()
	body := []nest.Stmt{&nest.Assign{Var: signs, Value: n.Op(ir.OpOr, ir.I64, n.Read(signs), g.anySign(d.polys))}}
	for s := d.scope; s.parent != nil; s = s.parent {
		switch {
		case s.loop == nil:
			body = nest.Branch(n.And(g.countedParts(s.cond)...), body, nil)
		case n.Reads(body...).Has(s.loop.Counter.Place):
			body = []nest.Stmt{s.loop.WithBody(body...)}
		default:
			body = nest.Branch(n.Runs(s.loop), body, nil)
		}
	}
	zero := n.Const(ir.I64, 0)
	g.Guard = append(g.Guard, &nest.Assign{Var: signs, Value: zero})
	g.Guard = append(g.Guard, nest.Branch(n.Compare(ir.SLT, g.anySign(d.bounds), zero), body, nil)...)
	g.bail(n.Compare(ir.SGE, n.Read(signs), zero))
}

// anySign returns a number that is negative if any of the polynomials is.
func (g *guard) anySign(polys poly.Domain) *nest.Expr {
	all := g.n.Index(polys[0])
	for _, p := range polys[1:] {
		all = g.n.Op(ir.OpOr, ir.I64, all, g.n.Index(p))
	}
	return all
}

// capped is [guard.upper] for an address. Where that may be loose, the checks that
// the scope has passed keep it from reaching into the memory after its slice.
func (g *guard) capped(p poly.Poly, in *scope) poly.Poly {
	limits := []poly.Poly{g.upper(p, in)}
	if p.IsInvariant() || !in.isLoose() {
		return limits[0]
	}
	for s := in; s != nil; s = s.parent {
		for _, room := range s.proved {
			if room.IsInvariant() || p[0].Coef/room[0].Coef >= 0 || len(limits) > maxAlternatives {
				continue
			}
			if limit := p.Add(room.Scale(-p[0].Coef / room[0].Coef)); limit.IsInvariant() {
				g.magnitudes.add(limit)
				limits = append(limits, limit)
			}
		}
	}
	return g.n.Min(limits...)
}

func (s *scope) isLoose() bool { return s != nil && (s.loose || s.parent.isLoose()) }

// excuseFor returns a condition, fixed for the nest, under which p does not matter in
// the scope. A loop that is empty takes the subscripts that move with it out of range by itself.
func (g *guard) excuseFor(p poly.Poly, in *scope) *nest.Expr {
	excuse, uses := in.excuse, g.n.Uses(p)
	for s := in; s.parent != nil; s = s.parent {
		if s.loop == nil || uses.Has(s.loop.Counter.Place) && !s.loop.Leftover {
			continue
		}
		for _, span := range s.loop.Spans() {
			if span.IsInvariant() && !g.isKnown(span.Plus(-1)) {
				g.magnitudes.add(span)
				excuse, in.loose = g.n.Or(excuse, g.n.AtMost(span, nil)), true
			}
		}
	}
	return excuse
}
