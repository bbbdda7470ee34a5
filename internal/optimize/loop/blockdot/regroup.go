package blockdot

import (
	"cmp"
	"math"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A regrouper rewrites the updates of one block with dot instructions. Each step that needs
// both sides is a statement, so that a tile does it for all its results before the next.
type regrouper struct {
	*tracer
	cpu *target.CPU
	// rows and tokens hold those counters, or for one token the arrays of its inputs. own holds
	// the variables that differ between results.
	rows, tokens, own nest.Set
	words             map[bit]sourceWord // by source and byte
	done              map[*nest.Expr]*nest.Expr
	steps             []nest.Stmt
	// summing holds the terms that are left of a sum, and are not to be taken apart again.
	summing map[*nest.Expr]bool
	// products counts those that vectors have taken, and scalars those of groups that they could not.
	products, scalars int
	// alongWords says that the lanes hold words of one row.
	alongWords bool
}

func hasDots(cpu *target.CPU) bool { return cpu.Has(target.Dot2) || cpu.Has(target.Dot4S) }

// newRegrouper flattens the body of a loop over blocks, which is among the statements of one
// result. It returns nil if it cannot.
func newRegrouper(n *nest.Nest, cpu *target.CPU, blocks *nest.Loop, result []nest.Stmt) (*regrouper, []*nest.Assign) {
	updates, ok := flatten(n, blocks.Body, blocks.Carried())
	if !ok {
		return nil, nil
	}
	spans, ok := findSpans(n, updates)
	if !ok {
		return nil, nil
	}
	r := &regrouper{tracer: newTracer(n, spans), cpu: cpu, words: map[bit]sourceWord{}, done: map[*nest.Expr]*nest.Expr{}, summing: map[*nest.Expr]bool{}}
	for s := range nest.All[*nest.Assign](result) {
		r.own = r.own.With(s.Var.Place)
	}
	return r, updates
}

func (r *regrouper) update(updates []*nest.Assign) {
	var last []nest.Stmt
	for _, u := range updates {
		value := r.rewrite(u.Value)
		if value == u.Value { // perhaps another variable, which may be assigned first
			value = r.step(nil, value)
		}
		last = append(last, &nest.Assign{Var: u.Var, Value: value})
	}
	r.steps = append(r.steps, last...)
}

// step assigns a value to v, or to a new variable if that is nil, and returns it from there.
func (r *regrouper) step(v *nest.Var, value *nest.Expr) *nest.Expr {
	if v == nil {
		v = r.NewVar(value.Type)
		r.own = r.own.With(v.Place)
	}
	r.steps = append(r.steps, &nest.Assign{Var: v, Value: value})
	return r.Read(v)
}

// rewrite returns what takes e's place.
func (r *regrouper) rewrite(e *nest.Expr) *nest.Expr {
	result := r.done[e]
	switch {
	case result != nil:
	case r.side(e) == inputs, e.Kind == nest.KindRead:
		result = e
	case r.side(e) == weights:
		result = r.unpack(e)
	default:
		result = r.rewriteBoth(e)
	}
	r.done[e] = result
	return result
}

func (r *regrouper) rewriteBoth(e *nest.Expr) *nest.Expr {
	isSum := e.Is(ir.OpAdd) || e.Is(ir.OpSub) || e.Is(ir.OpMul) || e.Is(ir.OpShl) || e.Is(ir.OpTrunc)
	if isSum && !r.summing[e] && (e.Type == ir.I32 || e.Type == ir.I64 && r.signed(e).fits(wordBits)) {
		if s := r.collect(e); len(s.groups) > 0 || len(s.loose) > 1 {
			return r.resize(r.sum(s), ir.OpSExt, e.Type)
		}
	}
	// The largest operand goes first, so that the others need no register meanwhile.
	operands := slices.Clone(e.Args)
	stable.Sort(operands, func(a, b *nest.Expr) int { return b.Size - a.Size })
	for _, operand := range operands {
		r.rewrite(operand)
	}
	return r.step(nil, r.unpackOperands(e))
}

// An accumulator is a sum under way. It has no variable before its first step, and no value if it is zero.
type accumulator struct {
	v     *nest.Var
	value *nest.Expr
}

// add takes a step of op, whose first operand is the sum so far.
func (r *regrouper) add(a *accumulator, op ir.Op, operands ...*nest.Expr) {
	value := operands[0]
	none := r.Const(value.Type, 0)
	if op == ir.OpAdd && value == none {
		return
	}
	if sum := cmp.Or(a.value, none); op != ir.OpAdd || sum != none {
		value = r.Op(op, value.Type, append([]*nest.Expr{sum}, operands...)...)
	}
	a.value = r.step(a.v, value)
	a.v = a.value.Var
}

// A dot is the operands of one instruction, with the weights first unless only the inputs are unsigned, and
// a bound on each of its products.
type dot struct {
	w, x    *nest.Expr
	largest int64
}

// A chain is a group as instructions.
type chain struct {
	op    ir.Op
	dots  []dot
	scale *nest.Expr
	// start is what the offsets of the weights add, before the scale.
	start *nest.Expr
	// excess is what the dots have too much for taking 128 off the inputs.
	excess *nest.Expr
	// offset is that of all bytes of all words, and all that the dots leave out, if uniform.
	offset  int64
	uniform bool
}

func (r *regrouper) sum(s *sum) *nest.Expr {
	if r.alongWords {
		return r.addRests(r.sumAlongWords(s), s)
	}
	var chains []chain
	for i := 0; i < len(s.groups); i++ { // offsets may make more of them
		c := r.chain(s.groups[i])
		if c.op == ir.OpDot2 && !r.cpu.Has(target.Dot2) {
			r.loosen(s, s.groups[i])
			continue
		}
		r.products += len(s.groups[i].pairs)
		if c.scale == r.constant(1) {
			r.addRest(s, c.start)
			c.start = r.constant(0)
		} else if r.scalesHalves(c) && c.start.Is(ir.OpMul) && r.signed(c.start.Args[0]).fits(16) && !r.signed(c.start.Args[0]).fits(8) {
			s.add(c.start.Args[1], pair{c.scale, c.start.Args[0]}, i+1)
			c.start = r.constant(0)
		}
		chains = append(chains, c)
	}
	total := &accumulator{value: r.total(s.rest[inputs])}
	for _, c := range chains {
		r.addChain(total, c)
	}
	return r.addRests(total, s)
}

// addRests adds what s has of the weights outside its groups, and returns the result.
func (r *regrouper) addRests(total *accumulator, s *sum) *nest.Expr {
	r.addLoosePairs(total, s.loose)
	r.add(total, ir.OpAdd, r.rewrite(r.total(s.rest[weights])))
	for _, e := range s.rest[both] {
		r.summing[e] = true
		r.add(total, ir.OpAdd, r.rewrite(e))
	}
	return cmp.Or(total.value, r.constant(0))
}

// scalesHalves reports whether the instruction that joins c's halves can apply its scale too.
func (r *regrouper) scalesHalves(c chain) bool {
	return c.op == ir.OpDotPairs && r.side(c.scale) == weights && r.signed(c.scale).fits(16)
}

// maxChain is how many dot instructions wait on each other.
const maxChain = 8

func (r *regrouper) addChain(total *accumulator, c chain) {
	into, factor, t := total, r.constant(0x00010001), c.dots[0].x.Type
	if r.scalesHalves(c) && c.start == r.constant(0) {
		factor = r.op(ir.OpMul, r.word(r.lowBits(r.signed(c.scale), 16)), factor)
	} else if c.scale != r.constant(1) {
		into = &accumulator{value: r.splat(c.start, t)}
	}
	for dots := c.dots; len(dots) > 0; {
		part, count := &accumulator{}, 0
		if c.op != ir.OpDotPairs && into.v == nil {
			part = into
		}
		for room := int64(math.MaxInt16); count < min(len(dots), maxChain); count++ {
			if room -= 2 * dots[count].largest; c.op == ir.OpDotPairs && room < 0 {
				break
			}
			r.add(part, c.op, dots[count].w, dots[count].x)
		}
		if dots = dots[count:]; c.op == ir.OpDotPairs {
			r.add(into, ir.OpDot2, part.value, r.splat(factor, t))
		} else if part != into {
			r.add(into, ir.OpAdd, part.value)
		}
	}
	if c.excess != r.constant(0) {
		r.add(into, ir.OpSub, c.excess)
	}
	if into != total {
		r.add(total, ir.OpAdd, r.Op(ir.OpMul, t, into.value, r.splat(r.rewrite(c.scale), t)))
	}
}

func (r *regrouper) addLoosePairs(total *accumulator, pairs []pair) {
	if !r.cpu.Has(target.Dot2) || r.alongWords {
		for _, p := range pairs {
			r.add(total, ir.OpAdd, r.op(ir.OpMul, r.rewrite(r.resize(p.w, ir.OpSExt, ir.I32)), r.resize(p.x, ir.OpSExt, ir.I32)))
		}
		return
	}
	for _, d := range r.halfDots(r.inOrder(pairs)) {
		r.add(total, ir.OpDot2, d.w, d.x)
	}
}

// A traced pair has the numbers that its factors equal.
type tracedPair struct {
	pair
	weight, input number
	place         bit // of the weight, or of its code
}

// inOrder sorts pairs so that those whose weights have the same place in neighbouring bytes are together.
func (r *regrouper) inOrder(pairs []pair) (traced []tracedPair) {
	for _, p := range pairs {
		t := tracedPair{pair: p, weight: r.signed(p.w), input: r.signed(p.x)}
		t.place = t.weight.lowest()
		if table, ok := r.codebook(t.weight); ok {
			t.place = r.number(table.Index).lowest()
		}
		traced = append(traced, t)
	}
	stable.Sort(traced, func(p, q tracedPair) int {
		a, b := p.place, q.place
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.at%8, b.at%8), cmp.Compare(a.at, b.at))
	})
	for four := range slices.Chunk(traced, wordBytes) {
		r.lookUpTogether(four)
	}
	return traced
}

// dotFor returns the instruction that takes the most of the pairs at once, and whether their inputs are unsigned bytes.
func (r *regrouper) dotFor(pairs []tracedPair) (op ir.Op, unsigned bool) {
	width, signed, unsigned := 0, true, true
	for _, p := range pairs {
		width, signed = max(width, len(p.weight.bits)), signed && p.input.fits(8)
		unsigned = unsigned && p.input.lo >= 0 && p.input.fits(9)
	}
	switch unsigned = unsigned && !signed; {
	case width > 8 || !signed && !unsigned:
	case r.cpu.Has(target.Dot4):
		return ir.OpDot4, unsigned
	case r.cpu.Has(target.Dot4S):
		return ir.OpDot4S, unsigned
	case width < 7 || width == 7 && signed: // two such products cannot clamp
		return ir.OpDotPairs, unsigned
	}
	return ir.OpDot2, false
}

func (r *regrouper) chain(g *group) chain {
	pairs := r.inOrder(g.pairs)
	op, unsigned := r.dotFor(pairs)
	c := chain{op: op, scale: g.scale, start: r.constant(0), excess: r.constant(0), uniform: true}
	if op == ir.OpDot2 {
		c.dots = r.halfDots(pairs)
		return c
	}
	var offsets []int64
	shifted := map[int64][]*nest.Expr{}
	for four := range slices.Chunk(pairs, wordBytes) {
		var ws, xs [][]bit
		var largest int64
		for _, p := range four {
			w, offset, x := p.weight.bits, p.weight.offset, r.lowBits(p.input, 8)
			if len(w) == 8 && (op == ir.OpDot4S || unsigned) {
				w, offset = flipped(w), offset+128
			}
			if op == ir.OpDot4S && unsigned {
				x = flipped(x)
			}
			if offset != 0 && shifted[offset] == nil {
				offsets = append(offsets, offset)
			}
			shifted[offset] = append(shifted[offset], p.x)
			ws, xs = append(ws, w), append(xs, x)
			largest = max(largest, int64(p.weight.mask())*max(p.input.hi, -p.input.lo))
		}
		d := dot{r.word(sideBySide(wordBytes, ws...)), r.word(sideBySide(wordBytes, xs...)), largest}
		if unsigned && op == ir.OpDot4S {
			c.excess = r.Op(op, ir.I32, c.excess, d.w, r.constant(0x80808080))
		} else if unsigned {
			d.w, d.x = d.x, d.w
		}
		c.dots = append(c.dots, d)
	}
	for _, offset := range offsets {
		c.start = r.op(ir.OpAdd, c.start, r.op(ir.OpMul, r.total(shifted[offset]), r.constant(offset)))
	}
	if offsets != nil {
		c.offset, c.uniform = offsets[0], len(shifted[offsets[0]]) == wordBytes*len(c.dots)
	}
	c.uniform = c.uniform && (!unsigned || offsets == nil && op != ir.OpDot4S)
	return c
}

// flipped returns the signed byte that is 128 less than an unsigned one.
func flipped(digits []bit) []bit { return append(digits[:7:7], digits[7].not()) }

// halfDots pairs every other one of neighbouring bytes, which are a half apart.
func (r *regrouper) halfDots(pairs []tracedPair) (dots []dot) {
	for four := range slices.Chunk(pairs, wordBytes) {
		four = slices.Clone(four)
		if len(four) == wordBytes && len(four[0].weight.bits) <= 8 {
			four[1], four[2] = four[2], four[1]
		}
		for two := range slices.Chunk(four, 2) {
			two = append(two, tracedPair{})
			dots = append(dots, dot{w: r.halves(two[0].weight, two[1].weight), x: r.halves(two[0].input, two[1].input)})
		}
	}
	return dots
}
