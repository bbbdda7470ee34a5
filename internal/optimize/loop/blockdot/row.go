package blockdot

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// OneRow returns a loop over blocks with the words of each block in the lanes, or nil. That
// is for a sum which has no others beside it.
func OneRow(n *nest.Nest, cpu *target.CPU, l *nest.Loop) *nest.Loop {
	if !hasDots(cpu) || l.While != nil || nest.Contains[*nest.Store](l.Body) {
		return nil
	}
	r, updates := newRegrouper(n, cpu, l, l.Body)
	if r == nil || len(r.spans) == 0 {
		return nil
	}
	// The inputs take more bytes than the weights, or as many.
	widest := slices.MaxFunc(r.spans, func(s, t *span) int { return int(s.hi - s.lo - (t.hi - t.lo)) }).origin.Array
	r.tokens, r.alongWords = r.tokens.With(widest.Place), true
	for _, s := range r.spans {
		if s.origin.Array != widest {
			r.rows = r.rows.With(s.origin.Array.Place)
		}
	}
	if r.update(updates); r.products < minProducts || r.scalars > r.products/4 {
		return nil
	}
	return l.WithBody(r.steps...)
}

// leastLanes fill the least vector.
const leastLanes = 4

// sumAlongWords adds up the groups, whose neighbouring words share vectors, and the inputs' rest.
// It leaves the pairs of other groups loose.
func (r *regrouper) sumAlongWords(s *sum) *accumulator {
	totals := map[int]*accumulator{}
	for _, g := range s.groups {
		c := r.inVectors(r.chain(g))
		if c.dots == nil || c.op == ir.OpDot2 && !r.cpu.Has(target.Dot2) || !c.uniform || max(c.offset, -c.offset) > 128 || c.op == ir.OpDotPairs && max(c.offset, -c.offset) == 128 {
			r.loosen(s, g)
			r.scalars += len(g.pairs)
			continue
		}
		lanes := c.dots[0].x.Type.Len
		totals[lanes] = cmp.Or(totals[lanes], &accumulator{})
		if r.addChain(totals[lanes], c); c.offset != 0 {
			r.addChain(totals[lanes], r.offsetChain(c))
		}
		r.products += len(g.pairs)
	}
	var total *nest.Expr
	for lanes := r.cpu.VectorBytes / wordBytes; lanes >= 1; lanes /= 2 {
		if total != nil {
			total = r.step(nil, r.plus(r.lanesOf(total, 0, lanes), r.lanesOf(total, lanes, lanes)))
		}
		if more := totals[lanes]; more != nil {
			total = r.plus(total, more.value)
		}
	}
	return &accumulator{value: r.op(ir.OpAdd, cmp.Or(total, r.constant(0)), r.total(s.rest[inputs]))}
}

// offsetChain returns what the offset of c's weights adds. Its magnitude is at most 128.
func (r *regrouper) offsetChain(c chain) chain {
	offset := c.offset
	if (offset < 0) != (c.op == ir.OpDot4S) { // whose bytes reach −128, and the others' 128
		offset, c.scale = -offset, r.op(ir.OpMul, c.scale, r.constant(-1))
	}
	c.dots = slices.Clone(c.dots)
	for i := range c.dots {
		c.dots[i].w, c.dots[i].largest = r.splat(r.constant(offset&0xff*0x01010101), c.dots[i].x.Type), 128*offset
	}
	return c
}

// plus takes nil for zero.
func (r *regrouper) plus(x, y *nest.Expr) *nest.Expr {
	if x == nil {
		return y
	}
	return r.Op(ir.OpAdd, y.Type, x, y)
}

func (r *regrouper) lanesOf(x *nest.Expr, first, count int) *nest.Expr {
	if count == 1 {
		return r.Op(ir.OpExtractElement, ir.I32, x, r.constant(int64(first)))
	}
	shuffle := &ir.Value{}
	for lane := range count {
		shuffle.Indices = append(shuffle.Indices, first+lane)
	}
	return r.Like(&nest.Expr{Op: ir.OpShuffle, Type: ir.Vector(ir.I32, count), Shuffle: shuffle}, x, x)
}

// inVectors returns c with the widest vectors that take all its dots, or with none.
func (r *regrouper) inVectors(c chain) chain {
	dots := c.dots
	if c.op == ir.OpDot2 { // which has the even and the odd bytes of each word in turn
		dots = nil
		for i := range len(c.dots) {
			dots = append(dots, c.dots[2*i%len(c.dots)+2*i/len(c.dots)*(1-len(c.dots)%2)])
		}
	}
	c.start = r.constant(0)
	for lanes := r.cpu.VectorBytes / wordBytes; lanes >= leastLanes; lanes /= 2 {
		c.dots = nil
		for run := range slices.Chunk(dots, lanes) {
			var ws, xs []*nest.Expr
			var wide dot
			for _, d := range run {
				ws, xs, wide.largest = append(ws, d.w), append(xs, d.x), max(wide.largest, d.largest)
			}
			if len(run) == lanes {
				wide.w, wide.x = r.vector(ws), r.vector(xs)
			}
			if wide.w == nil || wide.x == nil {
				c.dots = nil
				break
			}
			c.dots = append(c.dots, wide)
		}
		if c.dots != nil {
			break
		}
	}
	return c
}

// vector returns the words in lanes, if they do the same to neighbouring words of memory.
func (r *regrouper) vector(words []*nest.Expr) *nest.Expr {
	first, t := words[0], ir.Vector(ir.I32, len(words))
	switch {
	case first.Type != ir.I32:
		return nil
	case !slices.ContainsFunc(words, func(e *nest.Expr) bool { return e != first }):
		return r.splat(first, t)
	case neighbours(words) == len(words):
		return r.loadWords(first.Access, len(words))
	case first.Kind != nest.KindOp || !first.Op.IsLanewise() && !first.Is(ir.OpLookup):
		return nil
	case slices.ContainsFunc(words, func(e *nest.Expr) bool { return e.Op != first.Op || e.Is(ir.OpLookup) && e.Args[0] != first.Args[0] }):
		return nil
	}
	operands := slices.Clone(first.Args)
	for i := range operands {
		if i == 0 && first.Is(ir.OpLookup) {
			continue
		}
		var own []*nest.Expr
		for _, e := range words {
			own = append(own, e.Args[i])
		}
		if operands[i] = r.vector(own); operands[i] == nil {
			return nil
		}
	}
	return r.Op(first.Op, t, operands...)
}

// splat returns a word as a t, which may be a vector of them.
func (r *regrouper) splat(word *nest.Expr, t *ir.Type) *nest.Expr {
	if c, ok := word.Int(); ok {
		return r.Const(t, c)
	} else if t.IsVector() {
		return r.Op(ir.OpSplat, t, word)
	}
	return word
}
