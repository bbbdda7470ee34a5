package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// borderTrips is a guess at the iterations of a loop over a border.
const borderTrips = 2

// between returns l for only its iterations from the greatest of lo up to the least of hi.
func between(l *nest.Loop, lo, hi []poly.Poly, estimate float64) *nest.Loop {
	part := l.WithBody(l.Body...)
	part.Lo, part.Hi, part.Estimate = slices.Concat(l.Lo, lo), slices.Concat(l.Hi, hi), estimate
	return part
}

// Isolate cuts an innermost loop around the one iteration that stores to an
// element which all iterations load.
func (r *Rewriter) Isolate(sites []nest.Site, l *nest.Loop) ([]nest.Stmt, bool) {
	writes := nest.Writes(l)
	for _, load := range sites {
		if load.Writes || load.Access.Uses.Meets(writes) || r.Uses(l.Bounds()...).Meets(writes) {
			continue
		}
		for _, store := range sites {
			if at, ok := r.Depend.Meeting(load, store, l, writes); ok {
				here, next := []poly.Poly{at}, []poly.Poly{at.Plus(1)}
				single := between(l, here, next, 1)
				single.Leftover = true
				return []nest.Stmt{between(l, nil, here, l.Trips()/2), single, between(l, next, nil, l.Trips()/2)}, true
			}
		}
	}
	return nil, false
}

// PeelBorders cuts each innermost loop over results into an interior, where the
// tests and clamps that guard the edges of an array all go one way and are left
// out, and a border on each side. It reports whether it cut any.
func (r *Rewriter) PeelBorders(stmts []nest.Stmt) (result []nest.Stmt, peeled bool) {
	result = nest.Transform(nil, stmts, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		l, ok := s.(*nest.Loop)
		if !ok || !indexesResults(l) || slices.ContainsFunc(l.Spans(), func(p poly.Poly) bool { return !p.IsInvariant() }) {
			return []nest.Stmt{s}
		}
		for inner := range nest.All[*nest.Loop](l.Body) {
			if indexesResults(inner) {
				return []nest.Stmt{s}
			}
		}
		in, middle := interior{Rewriter: r, l: l}, l
		for range 2 { // a test of a clamped index is plain once the clamp is gone
			in.replacer = r.NewReplacer()
			if r.Visit(middle.Body, in.simplify); !r.keepsDimensions(in.replacer, middle) {
				return []nest.Stmt{s}
			}
			middle = l.WithBody(in.replacer.Stmts(middle.Body...)...)
		}
		if len(in.lo)+len(in.hi) == 0 {
			return []nest.Stmt{s}
		}
		peeled = true
		start, end := r.Max(append(in.lo, l.Lo...)...), r.Min(append(in.hi, l.Hi...)...)
		middle.Lo, middle.Hi = []poly.Poly{start}, []poly.Poly{end}
		pieces := in.awayFromRows(middle)
		if len(in.lo) > 0 {
			pieces = append([]nest.Stmt{between(l, nil, []poly.Poly{start}, borderTrips)}, pieces...)
		}
		if len(in.hi) > 0 {
			pieces = append(pieces, between(l, []poly.Poly{middle.Lo[0], end}, nil, borderTrips))
		}
		return pieces
	})
	return result, peeled
}

// awayFromRows gives the interior of a row a version for rows that pass all their tests for
// padding, which are those under which it loads.
func (in *interior) awayFromRows(middle *nest.Loop) []nest.Stmt {
	replacer, inside, passes := in.NewReplacer(), nest.Writes(middle), poly.Domain{}
	for _, site := range in.Sites(nil, middle) {
		for _, c := range site.Conds {
			if c.Kind != nest.KindHolds || site.Writes || c.Uses.Has(in.l.Counter.Place) || !in.isBounded(c.Poly) || replacer.Exprs[c] != nil {
				continue
			}
			if least, ok := in.leastInside(c.Poly); ok && !in.Uses(least).Meets(inside) {
				passes, replacer.Exprs[c], replacer.Exprs[in.Not(c)] = passes.With(least), in.Bool(true), in.Bool(false)
			}
		}
	}
	if len(passes) == 0 || !poly.Feasible(nil, passes) || !in.keepsDimensions(replacer, middle) {
		return []nest.Stmt{middle}
	}
	edge := middle.WithBody(middle.Body...)
	edge.Estimate = borderTrips * borderTrips // averaged over the rows
	return nest.Branch(in.AllHold(passes), replacer.Stmts(middle), []nest.Stmt{edge})
}

func indexesResults(l *nest.Loop) bool {
	for s := range nest.All[*nest.Store](l.Body) {
		if s.Access.Uses.Has(l.Counter.Place) {
			return true
		}
	}
	return false
}

// An interior collects the bounds within which a loop's tests have known outcomes.
type interior struct {
	*Rewriter
	l        *nest.Loop
	lo, hi   []poly.Poly
	replacer *nest.Replacer
}

func (in *interior) simplify(e *nest.Expr) bool {
	if !e.Uses.Has(in.l.Counter.Place) || in.isDiagonal(e) {
		return false
	}
	if e.Kind == nest.KindHolds {
		if holds, ok := in.settle(e.Poly); ok {
			in.replacer.Exprs[e] = in.Bool(holds)
		}
	} else if p, shifted := in.asShift(e); shifted != nil && in.IsOpaque(e) && slices.Equal(p.Coef(in.l.Counter.Atom), poly.Const(1)) && in.require(p) {
		in.replacer.Exprs[e] = shifted
	} else if p, ok := in.unclamped(e); ok && e.Kind == nest.KindOp {
		in.replacer.Exprs[e] = in.Index(p)
		return false
	}
	return true
}

// isDiagonal reports whether e tests the counter for equality with an inner one, which holds
// somewhere in most iterations and so marks no border.
func (in *interior) isDiagonal(e *nest.Expr) bool {
	if !e.Is(ir.OpAnd) && !e.Is(ir.OpOr) || e.Args[0].Kind != nest.KindHolds || e.Args[1].Kind != nest.KindHolds {
		return false
	}
	sum, isConst := e.Args[0].Poly.Add(e.Args[1].Poly).Const()
	return isConst && (sum == 0 || sum == -2) && e.Uses.Meets(nest.Writes(in.l.Body...))
}

// unclamped returns what a minimum or maximum of subscripts is in the interior.
func (in *interior) unclamped(e *nest.Expr) (poly.Poly, bool) {
	if _, isConst := e.Int(); isConst || e.Kind == nest.KindIndex {
		p := in.Opaque(e)
		if rest, offset := p.SplitConst(); !in.isBounded(p) && slices.Equal(rest, poly.Of(p.Top())) {
			inner, ok := in.unclamped(in.Unknown(p.Top()).Expr)
			return inner.Plus(offset), ok
		}
		return p, in.isBounded(p)
	}
	if e.Type != ir.I64 || !e.Is(ir.OpSMin) && !e.Is(ir.OpSMax) || !in.IsOpaque(e) {
		return nil, false
	}
	x, xOK := in.unclamped(e.Args[0])
	y, yOK := in.unclamped(e.Args[1])
	if !xOK || !yOK {
		return nil, false
	}
	// Where they are equal either will do, so the test is taken the way that holds there.
	xGreater, ok := in.settleEither(x.Sub(y))
	if xGreater == e.Is(ir.OpSMax) {
		return x, ok
	}
	return y, ok
}

// settle returns whether p >= 0 in the interior, and narrows the interior to make that so.
func (in *interior) settle(p poly.Poly) (holds, ok bool) {
	if holds, ok = in.leans(p); ok && !holds {
		p = p.Scale(-1).Plus(-1)
	}
	return holds, ok && in.require(p)
}

func (in *interior) settleEither(p poly.Poly) (positive, ok bool) {
	if positive, ok = in.leans(p); ok && !positive {
		p = p.Scale(-1)
	}
	return positive, ok && in.require(p)
}

// leans reports whether p is positive for most of the loop, if it changes sign near one end.
func (in *interior) leans(p poly.Poly) (positive, ok bool) {
	c := in.l.Counter.Atom
	slope, isConst := p.Coef(c).Const()
	if !isConst || slope != 1 && slope != -1 || !in.isBounded(p) {
		return false, false
	}
	_, turn := p.Substitute(c, nil).Scale(-slope).SplitInvariant()
	nearEnd := slices.ContainsFunc(turn, func(t poly.Term) bool {
		return t.Mono[0] != 0 && t.Coef > 0 && slices.ContainsFunc(in.l.Hi[0], func(u poly.Term) bool { return u.Coef > 0 && poly.Poly{u}.Has(t.Mono[0]) })
	})
	toEnd, endKnown := in.l.Hi[0].Sub(turn).Const()
	if fromStart, known := turn.Sub(in.l.Lo[0]).Const(); known && endKnown {
		nearEnd = toEnd < fromStart
	} else if !known && slope < 0 {
		// A test against some other size is most likely against the input's width.
		nearEnd = true
	}
	return nearEnd == (slope < 0), true
}

// isBounded reports whether p's variables are all counters, or offsets whose range is known.
func (in *interior) isBounded(p poly.Poly) bool {
	return !slices.ContainsFunc(p, func(t poly.Term) bool {
		return !in.IsPlain(poly.Poly{t}) && (t.Mono[1] != 0 || in.Unknown(t.Mono[0]).Range == nil)
	})
}

// leastInside returns the least that p is over all iterations of the inner loops.
func (in *interior) leastInside(p poly.Poly) (poly.Poly, bool) {
	for _, t := range p {
		if !t.Mono[0].IsVariable() {
			break
		} else if ends := in.Unknown(t.Mono[0]).Range; ends != nil && t.Mono[1] == 0 && t.Coef > 0 {
			p = p.Substitute(t.Mono[0], ends[0])
		} else if ends != nil && t.Mono[1] == 0 {
			p = p.Substitute(t.Mono[0], ends[1])
		}
	}
	for inner := range nest.All[*nest.Loop](in.l.Body) {
		slope, isConst := p.Coef(inner.Counter.Atom).Const()
		end := inner.Lo[0]
		if slope < 0 {
			end = inner.Hi[0].Plus(-1)
		}
		if !isConst || slope != 0 && (!end.IsInvariant() || in.loopsOver(inner.Counter) > 1) {
			return nil, false
		}
		p = p.Substitute(inner.Counter.Atom, end)
	}
	return p, !p.IsWild()
}

// require narrows the interior to where p >= 0 for all iterations of the inner loops.
func (in *interior) require(p poly.Poly) bool {
	p, ok := in.leastInside(p)
	slope, rest := p.Divide(poly.Monomial{in.l.Counter.Atom})
	if !ok || !rest.IsInvariant() {
		return false
	}
	if slope[0].Coef > 0 {
		in.lo = append(in.lo, rest.Scale(-1))
	} else {
		in.hi = append(in.hi, rest.Plus(1))
	}
	return true
}

func (in *interior) loopsOver(c *nest.Counter) (count int) {
	for l := range nest.All[*nest.Loop](in.l.Body) {
		if l.Counter == c {
			count++
		}
	}
	return count
}
