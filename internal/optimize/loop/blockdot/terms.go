package blockdot

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A side is what an expression depends on.
type side uint8

const (
	inputs  side = iota // on nothing that differs between the lanes
	weights             // on the lane, but neither on the token nor on a variable
	both
)

func (r *regrouper) side(e *nest.Expr) side {
	switch byLane := e.Uses.Meets(r.rows); {
	case e.Uses.Meets(r.own), byLane && e.Uses.Meets(r.tokens):
		return both
	case byLane:
		return weights
	}
	return inputs
}

// A term is a product of a constant and the signed values of some integers.
type term struct {
	constant int64
	factors  []*nest.Expr
}

// times returns t times e, and takes apart an e that is a product.
func (r *regrouper) times(t term, e *nest.Expr) term {
	if c, ok := e.Int(); ok {
		return term{t.constant * c, t.factors}
	}
	if e.Is(ir.OpMul) && e.Type.Bits >= wordBits && len(t.factors) < maxFactors && e.Size < 64 {
		return r.times(r.times(t, e.Args[0]), e.Args[1])
	}
	return term{t.constant, append(slices.Clip(t.factors), e)}
}

const maxFactors = 8

// expand appends the terms whose sum agrees with t times e in the low 32 bits.
func (r *regrouper) expand(terms []term, t term, e *nest.Expr) []term {
	if r.side(e) != both || len(e.Args) == 0 || len(terms) > 2*maxSteps {
		return append(terms, r.times(t, e))
	}
	x, y := e.Args[0], e.Args[len(e.Args)-1]
	switch by, isConst := y.Int(); {
	case e.Type.Bits < wordBits:
	case e.Is(ir.OpAdd):
		return r.expand(r.expand(terms, t, x), t, y)
	case e.Is(ir.OpSub):
		return r.expand(r.expand(terms, t, x), term{-t.constant, t.factors}, y)
	case e.Is(ir.OpSelect) && r.side(x) == weights:
		if factor, input := r.chosenMultiple(e); input != nil {
			return append(terms, r.times(term{t.constant, append(slices.Clip(t.factors), factor)}, input))
		}
	case e.Is(ir.OpShl) && isConst && by >= 0 && by < wordBits:
		return r.expand(terms, term{t.constant << by, t.factors}, x)
	case e.Is(ir.OpMul) && r.side(x) != both:
		return r.expand(terms, r.times(t, x), y)
	case e.Is(ir.OpMul) && r.side(y) != both:
		return r.expand(terms, r.times(t, y), x)
	case (e.Is(ir.OpTrunc) || e.Is(ir.OpSExt) || e.Is(ir.OpZExt)) && x.Type.Bits >= wordBits:
		return r.expand(terms, t, x)
	case e.Is(ir.OpSExt) && x.Is(ir.OpMul) && x.Type.Bits < wordBits:
		if lo, hi := productBounds(r.signed(x.Args[0]), r.signed(x.Args[1])); inRange(lo, hi, x.Type.Bits) {
			return append(terms, r.times(r.times(t, x.Args[0]), x.Args[1]))
		}
	}
	return append(terms, term{t.constant, append(slices.Clip(t.factors), e)})
}

// chosenMultiple returns e as a factor of the weights times an input, if they choose among
// an input, its negative and zero. The input is nil otherwise.
func (r *regrouper) chosenMultiple(e *nest.Expr) (factor, input *nest.Expr) {
	none := r.Const(e.Type, 0)
	switch {
	case e == none:
		return r.constant(0), none
	case e.Is(ir.OpSub) && e.Args[0] == none && r.side(e) == inputs:
		return r.constant(-1), e.Args[1]
	case r.side(e) == inputs:
		return r.constant(1), e
	case !e.Is(ir.OpSelect) || r.side(e.Args[0]) != weights:
		return nil, nil
	}
	a, x := r.chosenMultiple(e.Args[1])
	b, y := r.chosenMultiple(e.Args[2])
	if x == none {
		x = y
	}
	if x == nil || y != x && y != none {
		return nil, nil
	}
	return r.Op(ir.OpSelect, ir.I32, e.Args[0], a, b), x
}

// product returns t in a word.
func (r *regrouper) product(t term) *nest.Expr {
	product := r.constant(1)
	for _, factor := range t.factors {
		product = r.op(ir.OpMul, product, r.resize(factor, ir.OpSExt, ir.I32))
	}
	return r.op(ir.OpMul, product, r.constant(t.constant))
}

// total returns the sum of the signed values in a word.
func (r *regrouper) total(values []*nest.Expr) *nest.Expr {
	total := r.constant(0)
	for _, e := range values {
		total = r.op(ir.OpAdd, total, r.resize(e, ir.OpSExt, ir.I32))
	}
	return total
}

// A pair is the product of a weight and an input, as signed values.
type pair struct{ w, x *nest.Expr }

// A group is the pairs that have one scale. All their factors fit 16 bits.
type group struct {
	scale *nest.Expr
	pairs []pair
}

// A sum is a word as the total of groups and of other terms.
type sum struct {
	groups []*group
	// loose holds the pairs that are too few for a group, and so have their scale in them.
	loose []pair
	// rest holds what is left, by side.
	rest [both + 1][]*nest.Expr
}

// collect takes a sum apart. In each term, the factors that the fewest others have are the
// weight and the input, and all the rest are its scale.
func (r *regrouper) collect(e *nest.Expr) *sum {
	s, terms, uses := &sum{}, r.expand(nil, term{constant: 1}, e), map[*nest.Expr]int{}
	for _, t := range terms {
		for _, factor := range t.factors {
			uses[factor]++
		}
	}
	for _, t := range terms {
		var rarest [both + 1]*nest.Expr
		for _, factor := range t.factors {
			if side := r.side(factor); r.signed(factor).fits(16) && (rarest[side] == nil || uses[factor] < uses[rarest[side]]) {
				rarest[side] = factor
			}
		}
		if rarest[weights] == nil || rarest[inputs] == nil {
			r.addRest(s, r.product(t))
			continue
		}
		t.factors = without(without(t.factors, rarest[weights]), rarest[inputs])
		r.addPair(s, t, pair{rarest[weights], rarest[inputs]})
	}
	groups := s.groups
	s.groups = nil
	for _, g := range groups {
		if g.pairs = r.mergeInputs(g.pairs); len(g.pairs) >= wordBytes {
			s.groups = append(s.groups, g)
		} else {
			r.loosen(s, g)
		}
	}
	return s
}

func without(list []*nest.Expr, e *nest.Expr) []*nest.Expr {
	at := slices.Index(list, e)
	return slices.Concat(list[:at], list[at+1:])
}

func (r *regrouper) addRest(s *sum, e *nest.Expr) { s.rest[r.side(e)] = append(s.rest[r.side(e)], e) }

// addPair splits a weight such as q - zero, whose zero point then leaves the inner sum.
func (r *regrouper) addPair(s *sum, scale term, p pair) {
	if w := p.w; r.opaque[w] && (w.Is(ir.OpAdd) || w.Is(ir.OpSub)) && w.Type.Bits >= wordBits && w.Size < 64 &&
		!slices.ContainsFunc(w.Args, func(e *nest.Expr) bool { return r.side(e) != weights || !r.signed(e).fits(16) }) {
		r.addPair(s, scale, pair{w.Args[0], p.x})
		if w.Is(ir.OpSub) {
			scale.constant = -scale.constant
		}
		r.addPair(s, scale, pair{w.Args[1], p.x})
		return
	}
	s.add(r.product(scale), p, 0)
}

// add puts p into a group with that scale, which is not before the first one.
func (s *sum) add(scale *nest.Expr, p pair, first int) {
	for _, g := range s.groups[first:] {
		if g.scale == scale {
			g.pairs = append(g.pairs, p)
			return
		}
	}
	s.groups = append(s.groups, &group{scale, []pair{p}})
}

// mergeInputs adds up the inputs that meet the same weight, as far as 16 bits hold them.
func (r *regrouper) mergeInputs(pairs []pair) (merged []pair) {
	place := map[*nest.Expr]int{}
	for _, p := range pairs {
		if at, ok := place[p.w]; ok {
			if x := r.total([]*nest.Expr{merged[at].x, p.x}); r.signed(x).fits(16) {
				merged[at].x = x
				continue
			}
		}
		place[p.w], merged = len(merged), append(merged, p)
	}
	return merged
}

func (r *regrouper) loosen(s *sum, g *group) {
	for _, p := range g.pairs {
		r.addLoose(s, g.scale, p)
	}
}

// addLoose puts the scale into one factor of p, where the pair still fits 16 bits.
func (r *regrouper) addLoose(s *sum, scale *nest.Expr, p pair) {
	scaled := func(e *nest.Expr) *nest.Expr { return r.op(ir.OpMul, r.resize(e, ir.OpSExt, ir.I32), scale) }
	for _, q := range []pair{{p.w, scaled(p.x)}, {scaled(p.w), p.x}} {
		if r.side(q.w) == weights && r.side(q.x) == inputs && r.signed(q.w).fits(16) && r.signed(q.x).fits(16) {
			s.loose = append(s.loose, q)
			return
		}
	}
	if r.side(scale) == inputs {
		p.x = scaled(p.x)
	} else {
		p.w = scaled(p.w)
	}
	r.addRest(s, r.product(term{1, []*nest.Expr{p.w, p.x}}))
}
