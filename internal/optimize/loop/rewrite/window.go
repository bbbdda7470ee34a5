package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A Window is a perfect nest as a box of loops, and tests of their counters around
// all of its body, such as those for padding. The loops can then stand in any order.
type Window struct {
	Loops []*nest.Loop // without bodies
	Tests poly.Domain
	Body  []nest.Stmt
}

// WindowOf takes apart the loops and tests that nest perfectly in the statements.
func (r *Rewriter) WindowOf(stmts ...nest.Stmt) (w Window, ok bool) {
	own := nest.Writes(stmts...)
	isFixed := func(p poly.Poly) bool { return !r.Uses(p).Meets(own) }
	for {
		if cond, body := r.condition(stmts); cond != nil && !slices.ContainsFunc(nest.Conjuncts(cond), func(c *nest.Expr) bool { return c.Kind != nest.KindHolds }) {
			for _, c := range nest.Conjuncts(cond) {
				w.Tests = w.Tests.With(c.Poly)
			}
			stmts = body
			continue
		}
		if len(stmts) != 1 {
			break
		}
		l, isLoop := stmts[0].(*nest.Loop)
		if !isLoop {
			break
		}
		lo, hi := slices.IndexFunc(l.Lo, isFixed), slices.IndexFunc(l.Hi, isFixed)
		if lo < 0 || hi < 0 || l.While != nil {
			return w, false
		}
		box := l.WithBody()
		box.Lo, box.Hi = l.Lo[lo:lo+1:lo+1], l.Hi[hi:hi+1:hi+1]
		for _, c := range l.Domain() {
			if !slices.ContainsFunc(box.Domain(), func(p poly.Poly) bool { return slices.Equal(p, c) }) {
				w.Tests = w.Tests.With(c)
			}
		}
		w.Loops, stmts = append(w.Loops, box), l.Body
	}
	w.Body = stmts
	return w, !slices.ContainsFunc(w.Tests, func(p poly.Poly) bool { return !r.IsPlain(p) || p.IsWild() })
}

// AllHold returns whether none of the polynomials is negative.
func (r *Rewriter) AllHold(tests poly.Domain) *nest.Expr {
	all := r.Bool(true)
	for _, p := range tests {
		all = r.And(all, r.Holds(p))
	}
	return all
}

// Tree returns the window's loops around its tests around its body.
func (r *Rewriter) Tree(w Window) []nest.Stmt {
	return Wrap(w.Loops, nest.Branch(r.AllHold(w.Tests), w.Body, nil)...)
}

// Project returns tests that hold exactly where some iteration of the loops passes the
// given ones, provided that none of the invariants that it also returns is negative.
func Project(tests poly.Domain, loops []*nest.Loop) (shadow, provided poly.Domain, ok bool) {
	shadow = tests.With(nest.DomainOf(loops)...)
	one := poly.Const(1)
	for _, l := range slices.Backward(loops) {
		var lower, upper, rest poly.Domain
		for _, c := range shadow {
			switch coef := c.Coef(l.Counter.Atom); {
			case len(coef) == 0:
				rest = append(rest, c)
			case len(coef) > 1 || !coef.IsInvariant():
				return nil, nil, false
			case coef[0].Coef > 0:
				lower, provided = append(lower, c), provided.With(coef.Plus(-1))
			default:
				upper, provided = append(upper, c), provided.With(coef.Scale(-1).Plus(-1))
			}
		}
		for _, lo := range lower {
			for _, hi := range upper {
				up, down := lo.Coef(l.Counter.Atom), hi.Coef(l.Counter.Atom).Scale(-1)
				switch width := lo.Add(hi); {
				case slices.Equal(up, one) || slices.Equal(down, one):
					rest = rest.With(lo.Mul(down).Add(hi.Mul(up)))
				case slices.Equal(up, down) && width.IsInvariant():
					// A range as wide as a step holds a multiple of it.
					provided = provided.With(width.Sub(up).Plus(1))
				default:
					return nil, nil, false
				}
			}
		}
		shadow = rest
	}
	return shadow, provided, !slices.ContainsFunc(shadow, poly.Poly.IsWild)
}

// Bound returns copies of the loops, each also bounded by those of the tests whose innermost
// counter is its own, and the other tests. The steps of the counters in them must be positive sizes.
func (r *Rewriter) Bound(loops []*nest.Loop, tests poly.Domain) (bounded []*nest.Loop, rest poly.Domain) {
	bounded, rest = slices.Clone(loops), slices.Clone(tests)
	for i, l := range slices.Backward(loops) {
		l = l.WithBody()
		l.Lo, l.Hi, bounded[i] = slices.Clip(l.Lo), slices.Clip(l.Hi), l
		rest = slices.DeleteFunc(rest, func(c poly.Poly) bool {
			step, others := c.Divide(poly.Monomial{l.Counter.Atom})
			if len(step) > 0 && step[0].Coef > 0 {
				l.Lo = append(l.Lo, r.floorDiv(others, step).Scale(-1))
			} else if len(step) > 0 {
				l.Hi = append(l.Hi, r.floorDiv(others, step.Scale(-1)).Plus(1))
			}
			return len(step) > 0
		})
		prune(nil, l)
	}
	return bounded, rest
}

func (r *Rewriter) floorDiv(p, by poly.Poly) poly.Poly {
	if c, isConst := by.Const(); isConst && c&(c-1) == 0 {
		return r.Div(p, by)
	}
	by = r.Max(by, poly.Const(1))
	return r.Opaque(r.Op(ir.OpSDiv, ir.I64, r.Index(r.Pick(r.Holds(p), p, p.Sub(by).Plus(1))), r.Index(by)))
}

// maxPhases bounds the constant stride of a scatter that becomes a gather.
const maxPhases = 8

// Gathering rewrites a window that adds to the element at stride*x + k, for two of its counters, to
// visit those elements and sum over k. Each still gets its terms in the same order. The window
// that it returns second has the same stores, each once, with one counter for each such pair.
func (r *Rewriter) Gathering(w Window) (gathered, elements Window) {
	gathered, elements = w, w
	for _, x := range w.Loops {
		for _, k := range w.Loops {
			if stride, spread := r.steps(gathered, x, k); stride != nil {
				gathered, elements = r.gather(gathered, x, k, stride, spread), r.join(elements, x, k, stride, spread)
			}
		}
	}
	return gathered, elements
}

// steps returns how far a position x and a tap k move the stored element in their dimension,
// which is one for either. It returns nil if they are no such pair.
func (r *Rewriter) steps(w Window, x, k *nest.Loop) (stride poly.Poly, spread int64) {
	offset := w.Body[0].(*nest.Store).Access.Offset
	xStep, kStep := offset.Coef(x.Counter.Atom), offset.Coef(k.Counter.Atom)
	if x == k || !slices.Contains(w.Loops, x) || !slices.Contains(w.Loops, k) || len(xStep) == 0 || len(kStep) == 0 || k.Lo[0].Top() != 0 {
		return nil, 0
	}
	for _, test := range w.Tests {
		size := test.Coef(x.Counter.Atom)
		if len(size) == 1 && size.Top() != 0 && size[0].Coef == 1 && slices.Equal(test.Coef(k.Counter.Atom), poly.Const(1)) && slices.Equal(kStep.Mul(size), xStep) {
			return size, 1
		}
	}
	times, spread := max(xStep[0].Coef/kStep[0].Coef, 1), max(kStep[0].Coef/xStep[0].Coef, 1)
	if !slices.Equal(xStep.Scale(spread), kStep.Scale(times)) || max(times, spread) > maxPhases || !isTap(w, k, x, times, spread) {
		return nil, 0
	}
	return poly.Const(times), spread
}

// join returns w with one counter for stride*x + spread*k, and the tests that depend on no more than that.
func (r *Rewriter) join(w Window, x, k *nest.Loop, stride poly.Poly, spread int64) Window {
	at := func(position, tap poly.Poly) poly.Poly { return position.Mul(stride).Add(tap.Scale(spread)) }
	kept, dropped := k, x
	if spread > 1 {
		kept, dropped = x, k
	}
	// Counting from where the padding ends takes that size out of the subscript.
	var padding poly.Poly
	for _, test := range w.Tests {
		if _, rest := test.SplitInvariant(); slices.Equal(test.Coef(kept.Counter.Atom), poly.Const(1)) && test.Has(dropped.Counter.Atom) {
			padding = rest
		}
	}
	first, second := r.At(dropped.Counter, nil), r.At(kept.Counter, kept.Counter.Poly().Sub(padding))
	joined := Window{Body: second.Stmts(first.Stmts(w.Body...)...)}
	for _, test := range w.Tests {
		if slices.Equal(test.Coef(x.Counter.Atom).Scale(spread), test.Coef(k.Counter.Atom).Mul(stride)) {
			joined.Tests = append(joined.Tests, second.Poly(first.Poly(test)))
		}
	}
	both := nest.Range(kept.Counter, at(x.Lo[0], k.Lo[0]).Add(padding), at(x.Hi[0].Plus(-1), k.Hi[0].Plus(-1)).Add(padding).Plus(1))
	if lower, upper, _, _ := joined.Tests.Eliminate(kept.Counter.Atom); lower != nil && upper != nil {
		both.Lo, both.Hi = nil, nil // they say no more than the tests, and would only blur the dependence test
	}
	joined.Loops = slices.DeleteFunc(slices.Clone(w.Loops), func(l *nest.Loop) bool { return l == dropped })
	joined.Loops[slices.Index(joined.Loops, kept)] = both
	return joined
}

// gather is [Rewriter.Gathering] for one pair. The tap is its first one plus
// stride*turn + phase, and the place is x + spread*turn.
func (r *Rewriter) gather(w Window, x, k *nest.Loop, stride poly.Poly, spread int64) Window {
	position, tap := slices.Index(w.Loops, x), slices.Index(w.Loops, k)
	phase, place := nest.Range(r.NewCounter(nil), nil, stride), nest.Range(r.NewCounter(x.Counter.Source), x.Lo[0], nil)
	turns := r.CeilDiv(k.Spans()[0], r.Max(stride, poly.Const(1)))
	sum := nest.Range(r.NewCounter(k.Counter.Source), nil, turns)
	turn, first := sum.Counter.Poly(), k.Lo[0]
	if position < tap {
		turn = turns.Plus(-1).Sub(turn) // rising x means falling k
	}
	loops := []*nest.Loop{place}
	if place.Hi[0], phase.Estimate = x.Hi[0].Add(turns.Plus(-1).Scale(spread)), 1; !slices.Equal(stride, poly.Const(1)) {
		first, loops = first.Add(phase.Counter.Poly()), []*nest.Loop{phase, place}
	}
	for i, l := range w.Loops {
		if i == min(position, tap) {
			loops = append(loops, sum)
		} else if l != x && l != k {
			loops = append(loops, l)
		}
	}
	atX, atK := r.At(x.Counter, place.Counter.Poly().Sub(turn.Scale(spread))), r.At(k.Counter, first.Add(turn.Mul(stride)))
	gathered := Window{Loops: loops, Body: atK.Stmts(atX.Stmts(w.Body...)...)}
	for _, test := range slices.Concat(w.Tests, x.Domain(), k.Domain()) {
		if test = atK.Poly(atX.Poly(test)); !nest.DomainOf(loops).Implies(test) {
			gathered.Tests = gathered.Tests.With(test)
		}
	}
	return gathered
}

// isTap reports whether k seems the shorter of two loops that move an element in the same direction,
// and moves it far enough to meet that of the next x: x*3 + k, with k below 3, never does.
func isTap(w Window, k, x *nest.Loop, stride, spread int64) bool {
	taps, _ := k.MaxTrips()
	positions, _ := x.MaxTrips()
	if taps >= 0 && taps <= stride || spread > 1 && positions >= 0 && positions <= spread {
		return false
	}
	if taps >= 0 || positions >= 0 {
		return taps >= 0 && (positions < 0 || taps <= positions)
	}
	return stride > 1 || spread == 1 && slices.Index(w.Loops, k) > slices.Index(w.Loops, x)
}
