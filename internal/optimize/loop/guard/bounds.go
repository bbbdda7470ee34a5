package guard

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxAlternatives bounds the limits of one variable that the guard tries.
const maxAlternatives = 3

// A scope is the inside of a loop or of an if's arm.
type scope struct {
	parent *scope
	loop   *nest.Loop
	cond   *nest.Expr
	depth  int
	// kept holds its statements so far, without their checks, and preceding those of its parent before it.
	kept, preceding []nest.Stmt
	// excuse, which is fixed for the nest, holds if the scope never runs.
	excuse *nest.Expr
	space  space
	levels []level
	uppers map[string]poly.Poly
	// proved holds what its checks have shown not to be negative, and loose says
	// that the bounds of some of that may be.
	proved []poly.Poly
	loose  bool
}

// A space is some variables and what is known about them. Each is constrained by
// earlier ones only.
type space struct {
	variables []poly.Atom
	domain    poly.Domain
}

// A level is one variable's limits in terms of the variables of later levels.
type level struct {
	atom         poly.Atom
	lower, upper []poly.Bound
	// scaled holds the constraints in which a size multiplies it.
	scaled poly.Domain
}

// isExact reports whether the scope's space says all about when it runs.
func (s *scope) isExact() bool {
	for ; s != nil; s = s.parent {
		if s.cond != nil && !s.cond.Value.IsConst() && slices.ContainsFunc(nest.Conjuncts(s.cond), func(c *nest.Expr) bool { return c.Kind != nest.KindHolds || c.Poly.IsInvariant() }) {
			return false
		}
	}
	return true
}

func (s *scope) isWithin(outer *scope) bool {
	for s.depth > outer.depth {
		s = s.parent
	}
	return s == outer
}

func (g *guard) inside(in *scope, l *nest.Loop) *scope {
	known := l.WithBody()
	known.Lo, known.Hi = g.withoutClamped(l.Lo), g.withoutClamped(l.Hi)
	s := g.extend(in.space, in, known.Bounds()...)
	s = space{append(slices.Clip(s.variables), l.Counter.Atom), s.domain.With(append(known.Domain(), g.stepLimits(known)...)...)}
	return &scope{parent: in, preceding: in.kept, loop: l, depth: in.depth + 1, excuse: in.excuse, space: s}
}

// stepLimits returns what holds in a loop whose count is a quotient: that many steps fit the dividend.
func (g *guard) stepLimits(l *nest.Loop) (limits poly.Domain) {
	for _, span := range l.Spans() {
		if !span.Top().IsVariable() || !slices.Equal(span, poly.Of(span.Top())) {
			continue
		}
		if e := g.n.Unknown(span.Top()).Expr; e != nil && e.Is(ir.OpSDiv) && e.Args[0].Kind == nest.KindIndex {
			if step, ok := g.leastDivisor(e.Args[1]); ok {
				limits = append(limits, e.Args[0].Poly.Sub(span.Mul(step)))
			}
		}
	}
	return limits
}

// leastDivisor returns what an invariant divisor that is certainly positive is at least.
func (g *guard) leastDivisor(by *nest.Expr) (poly.Poly, bool) {
	if c, isConst := by.Int(); isConst {
		return poly.Const(c), c > 0 && c < 1<<20
	}
	if by.Kind != nest.KindIndex || !by.Poly.IsInvariant() || !slices.Equal(by.Poly, poly.Of(by.Poly.Top())) {
		return nil, false
	}
	if e := g.n.Unknown(by.Poly.Top()).Expr; e.Is(ir.OpSMax) && e.Args[1] == g.n.Const(ir.I64, 1) {
		return g.n.Opaque(e.Args[0]), true
	}
	return nil, false
}

// withoutClamped drops the bounds that are just data, if an invariant one clamps them
// as in min(ends[i], n). They then need no scan.
func (g *guard) withoutClamped(bounds []poly.Poly) []poly.Poly {
	if !slices.ContainsFunc(bounds, poly.Poly.IsInvariant) {
		return bounds
	}
	return slices.DeleteFunc(slices.Clone(bounds), g.isNarrowData)
}

// isNarrowData reports whether p is one unsigned value of up to 32 bits, which cannot overflow.
func (g *guard) isNarrowData(p poly.Poly) bool {
	if g.n.IsPlain(p) || !slices.Equal(p, poly.Of(p[0].Mono[0])) {
		return false
	}
	e := g.n.Unknown(p[0].Mono[0]).Expr
	return e != nil && e.Is(ir.OpZExt) && e.Args[0].Type.Bits <= 32
}

func (g *guard) under(in *scope, cond *nest.Expr) *scope {
	s := &scope{parent: in, preceding: in.kept, cond: cond, depth: in.depth + 1, excuse: in.excuse, space: in.space}
	for _, part := range nest.Conjuncts(cond) {
		if part.Kind == nest.KindHolds && !part.Poly.IsInvariant() {
			s.space = g.extend(s.space, in, part.Poly)
			s.space.domain = s.space.domain.With(part.Poly)
		} else if len(part.Uses) == 0 {
			s.excuse = g.n.Or(s.excuse, g.n.Not(part))
		}
	}
	return s
}

// extend adds to s the variables of the polynomials that are not counters.
func (g *guard) extend(s space, in *scope, polys ...poly.Poly) space {
	for _, p := range polys {
		for a := range p.Atoms {
			if !a.IsVariable() || slices.Contains(s.variables, a) {
				continue
			}
			e := g.n.Unknown(a).Expr
			if e == nil {
				g.refuse("a subscript depends on a loop that has ended")
			}
			var span interval
			if w := g.n.Unknown(a).Wraps; w != nil {
				span.hi = w.Size.Plus(-1)
			} else if ends := g.n.Unknown(a).Range; ends != nil {
				span = interval{ends[0], ends[1]}
			} else {
				span = g.interval(e, in)
			}
			facts := append(g.definition(a, e), poly.Of(a).Sub(span.lo), span.hi.Sub(poly.Of(a)))
			if operands, ok := g.operands(e); ok {
				s = g.extend(s, in, operands...)
			}
			s = space{append(slices.Clip(s.variables), a), s.domain.With(facts...)}
		}
	}
	return s
}

// operands returns those of an operation that the lifter left as polynomials.
func (g *guard) operands(e *nest.Expr) ([]poly.Poly, bool) {
	if _, _, clamped := g.clamp(e); clamped || e.Type != ir.I64 || len(e.Args) != 2 {
		return nil, false
	}
	var polys []poly.Poly
	for _, arg := range e.Args {
		if len(arg.Uses) > 0 && arg.Kind != nest.KindIndex || arg.Risky && arg.Kind != nest.KindIndex {
			return nil, false
		}
		polys = append(polys, g.n.Opaque(arg))
	}
	c, isConst := polys[1].Const()
	_, positive := g.leastDivisor(e.Args[1])
	return polys, e.Is(ir.OpSMin) || e.Is(ir.OpSMax) || isConst && e.Is(ir.OpAShr) && c >= 0 && c < 32 || e.Is(ir.OpSDiv) && (positive || isConst && c > 0)
}

// definition returns how the atom a for e is tied to e's operands.
func (g *guard) definition(a poly.Atom, e *nest.Expr) poly.Domain {
	x, ok := g.operands(e)
	switch self := poly.Of(a); {
	case ok && e.Is(ir.OpSMin):
		return poly.Domain{x[0].Sub(self), x[1].Sub(self)}
	case ok && e.Is(ir.OpSMax):
		return poly.Domain{self.Sub(x[0]), self.Sub(x[1])}
	case ok && e.Is(ir.OpAShr):
		shift, _ := x[1].Const()
		excess := x[0].Sub(self.Scale(1 << shift))
		return poly.Domain{excess, poly.Const(1<<shift - 1).Sub(excess)}
	}
	return nil
}

func (s space) levels() []level {
	var levels []level
	domain := s.domain
	for _, a := range slices.Backward(s.variables) {
		l := level{atom: a, scaled: slices.DeleteFunc(slices.Clone(domain), func(c poly.Poly) bool {
			coef := c.Coef(a)
			return len(coef) != 1 || coef.Top() == 0 || !coef.IsInvariant()
		})}
		l.lower, l.upper, domain, _ = domain.Eliminate(a)
		levels = append(levels, l)
	}
	return levels
}

// lower returns a polynomial in symbols that p is never below in the scope.
func (g *guard) lower(p poly.Poly, in *scope) poly.Poly { return g.upper(p.Scale(-1), in).Scale(-1) }

// upper returns a polynomial in symbols that p is never above in the scope, and
// makes the guard test that computing it does not overflow.
func (g *guard) upper(p poly.Poly, in *scope) poly.Poly {
	p, constant := p.SplitConst()
	key := p.Key()
	limit, ok := in.uppers[key]
	if !ok {
		if in.uppers == nil {
			in.uppers, in.levels = map[string]poly.Poly{}, in.space.levels()
		}
		levels := in.levels
		if wider := g.extend(in.space, in, p); len(wider.variables) > len(levels) {
			levels = wider.levels()
		}
		if limit, ok = g.maximize(p, levels); !ok {
			g.refuse("a subscript or bound is too complicated")
		}
		in.uppers[key] = limit
	}
	return limit.Plus(constant)
}

// maximize puts each variable in turn at the end of its range that makes p greatest.
func (g *guard) maximize(p poly.Poly, levels []level) (poly.Poly, bool) {
	switch {
	case !p.IsAffine() || len(levels) == 0 && !p.IsInvariant():
		return nil, false
	case p.IsInvariant():
		g.magnitudes.add(p)
		return p, true
	}
	l := levels[0]
	coef, rest := p.Divide(poly.Monomial{l.atom})
	if len(coef) == 0 {
		return g.maximize(p, levels[1:])
	}
	at := func(bounds []poly.Bound) (poly.Poly, bool) {
		var limits []poly.Poly
		for _, end := range append(g.ends(coef, bounds), g.scaledEnds(coef, l)...) {
			if len(limits) == maxAlternatives {
				break
			}
			if limit, ok := g.maximize(rest.Add(end), levels[1:]); ok {
				limits = append(limits, limit)
			}
		}
		if len(limits) == 0 {
			return nil, false
		}
		return g.n.Min(limits...), true
	}
	// A stride that is a sum of sizes is taken to point the way that it looks.
	// For a difference of sizes, both ends count.
	up := coef[0].Coef > 0
	if slices.ContainsFunc(coef, func(t poly.Term) bool { return t.Mono[0] != 0 && t.Coef > 0 != up }) {
		low, lowOK := at(l.lower)
		high, highOK := at(l.upper)
		if !lowOK || !highOK {
			return nil, false
		}
		return g.n.Max(low, high), true
	}
	g.magnitudes.add(coef)
	size, _ := coef.DivExact(coef.Content())
	if up {
		g.signs = g.signs.With(size)
		return at(l.upper)
	}
	g.signs = g.signs.With(size.Scale(-1))
	return at(l.lower)
}

// ends returns coef times each of a variable's bounds.
func (g *guard) ends(coef poly.Poly, bounds []poly.Bound) (ends []poly.Poly) {
	for _, b := range bounds {
		if times, ok := coef.DivExact(b.Times); ok {
			ends = append(ends, times.Mul(b.Limit))
		} else if b.Limit.IsInvariant() {
			// Rounding towards zero never leaves an integer on the wrong side of a bound.
			g.magnitudes.add(b.Limit)
			ends = append(ends, coef.Mul(g.n.Opaque(g.n.Op(ir.OpSDiv, ir.I64, g.n.Index(b.Limit), g.n.Const(ir.I64, b.Times)))))
		}
	}
	return ends
}

// scaledEnds returns what coef times a variable is never above, by its scaled
// constraints: a multiple of one cancels it, as y*stride does in a padded row's number.
func (g *guard) scaledEnds(coef poly.Poly, l level) (ends []poly.Poly) {
	for _, c := range l.scaled {
		own, others := c.Divide(poly.Monomial{l.atom})
		times, rest := coef.Divide(own[0].Mono)
		times, ok := times.DivExact(-own[0].Coef)
		if ok && len(rest) == 0 && !slices.ContainsFunc(times, func(t poly.Term) bool { return t.Coef < 0 }) {
			g.magnitudes.add(times)
			g.signs, ends = g.signs.With(times), append(ends, times.Mul(others))
		}
	}
	return ends
}
