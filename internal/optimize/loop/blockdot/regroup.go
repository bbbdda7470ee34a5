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
	// products counts those that groups have taken.
	products int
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

// An accumulator is a sum under way. It has no variable before its first step.
type accumulator struct {
	v     *nest.Var
	value *nest.Expr
}

// add takes a step of op, whose first operand is the sum so far.
func (r *regrouper) add(a *accumulator, op ir.Op, operands ...*nest.Expr) {
	if op == ir.OpAdd && operands[0] == r.constant(0) {
		return
	}
	value := operands[0]
	if op != ir.OpAdd || a.value != r.constant(0) {
		value = r.Op(op, ir.I32, append([]*nest.Expr{a.value}, operands...)...)
	}
	a.value = r.step(a.v, value)
	a.v = a.value.Var
}

// A dot is the operands of one instruction, and a bound on each of its products.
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
}

func (r *regrouper) sum(s *sum) *nest.Expr {
	var chains []chain
	for i := 0; i < len(s.groups); i++ { // offsets may make more of them
		c := r.chain(s.groups[i])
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
	r.addLoosePairs(total, s.loose)
	r.add(total, ir.OpAdd, r.rewrite(r.total(s.rest[weights])))
	for _, e := range s.rest[both] {
		r.summing[e] = true
		r.add(total, ir.OpAdd, r.rewrite(e))
	}
	return total.value
}

// scalesHalves reports whether the instruction that joins c's halves can apply its scale too.
func (r *regrouper) scalesHalves(c chain) bool {
	return c.op == ir.OpDotPairs && r.side(c.scale) == weights && r.signed(c.scale).fits(16)
}

// maxChain is how many dot instructions wait on each other.
const maxChain = 8

func (r *regrouper) addChain(total *accumulator, c chain) {
	into, factor := total, r.constant(0x00010001)
	if r.scalesHalves(c) && c.start == r.constant(0) {
		factor = r.op(ir.OpMul, r.word(r.lowBits(r.signed(c.scale), 16)), factor)
	} else if c.scale != r.constant(1) {
		into = &accumulator{value: c.start}
	}
	for dots := c.dots; len(dots) > 0; {
		part, count := &accumulator{value: r.constant(0)}, 0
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
			r.add(into, ir.OpDot2, part.value, factor)
		} else if part != into {
			r.add(into, ir.OpAdd, part.value)
		}
	}
	if into != total {
		r.add(total, ir.OpAdd, r.op(ir.OpMul, into.value, r.rewrite(c.scale)))
	}
}

func (r *regrouper) addLoosePairs(total *accumulator, pairs []pair) {
	if !r.cpu.Has(target.Dot2) {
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
}

// inOrder sorts pairs so that those whose weights have the same place in neighbouring bytes are together.
func (r *regrouper) inOrder(pairs []pair) (traced []tracedPair) {
	for _, p := range pairs {
		traced = append(traced, tracedPair{p, r.signed(p.w), r.signed(p.x)})
	}
	lowest := func(v number) (b bit) {
		if at := slices.IndexFunc(v.bits, func(b bit) bool { return b != zero }); at >= 0 {
			b = v.bits[at]
		}
		return b
	}
	stable.Sort(traced, func(p, q tracedPair) int {
		a, b := lowest(p.weight), lowest(q.weight)
		return cmp.Or(cmp.Compare(a.source, b.source), cmp.Compare(a.at%8, b.at%8), cmp.Compare(a.at, b.at))
	})
	return traced
}

// chain picks the instruction that takes the most of g's pairs at once.
func (r *regrouper) chain(g *group) chain {
	pairs := r.inOrder(g.pairs)
	c, width, signedInputs := chain{scale: g.scale, start: r.constant(0)}, 0, true
	for _, p := range pairs {
		width, signedInputs = max(width, len(p.weight.bits)), signedInputs && p.input.fits(8)
	}
	switch {
	case !signedInputs || width > 8:
		c.op = ir.OpDot2
	case r.cpu.Has(target.Dot4):
		c.op = ir.OpDot4
	case r.cpu.Has(target.Dot4S):
		c.op = ir.OpDot4S
	case width < 8: // two such products cannot clamp
		c.op = ir.OpDotPairs
	default:
		c.op = ir.OpDot2
	}
	if c.op == ir.OpDot2 {
		c.dots = r.halfDots(pairs)
		return c
	}
	var offsets []int64
	shifted := map[int64][]*nest.Expr{}
	for four := range slices.Chunk(pairs, wordBytes) {
		var ws, xs [][]bit
		var d dot
		for _, p := range four {
			digits, offset := p.weight.bits, p.weight.offset
			if c.op == ir.OpDot4S && len(digits) == 8 {
				digits, offset = append(digits[:7:7], digits[7].not()), offset+128
			}
			if offset != 0 && shifted[offset] == nil {
				offsets = append(offsets, offset)
			}
			shifted[offset] = append(shifted[offset], p.x)
			ws, xs = append(ws, digits), append(xs, r.lowBits(p.input, 8))
			d.largest = max(d.largest, int64(p.weight.mask())*max(p.input.hi, -p.input.lo))
		}
		d.w, d.x = r.word(sideBySide(wordBytes, ws...)), r.word(sideBySide(wordBytes, xs...))
		c.dots = append(c.dots, d)
	}
	for _, offset := range offsets {
		c.start = r.op(ir.OpAdd, c.start, r.op(ir.OpMul, r.total(shifted[offset]), r.constant(offset)))
	}
	return c
}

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
