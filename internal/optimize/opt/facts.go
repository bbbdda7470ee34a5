package opt

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// facts holds what the branches on the way to a block say about integers. LLVM's
// flags play no part, as they are not trusted.
type facts struct {
	loops       *cfg.Forest // nil if no more is known than the instructions themselves
	comparisons []comparison
	orders      []order
	limits      []limit
}

type comparison struct {
	pred ir.Predicate
	x, y *ir.Value
}

// An order says that x + gap <= y, in arithmetic that does not wrap.
type order struct {
	x, y *ir.Value
	gap  int64
}

type limit struct {
	value *ir.Value
	interval
}

// A sum is value + plus, where value is read as signed and the addition does not wrap.
type sum struct {
	value *ir.Value
	plus  int64
}

// factsAt collects the conditions of the nearest branches and checks that lead to b.
func factsAt(loops *cfg.Forest, b *ir.Block) *facts {
	const maxDominators, maxChecks = 64, 24
	var path []*ir.Block
	for ; b != nil && len(path) < maxDominators; b = loops.Graph.Idom(b) {
		path = append(path, b)
	}
	k := &facts{loops: loops}
	for i, b := range slices.Backward(path) {
		if cond, holds := branchInto(loops.Graph, b); cond != nil {
			k.assume(cond, holds, maxBoundsDepth)
		}
		for _, v := range b.Values {
			if isCheck(v) && i > 0 && len(k.orders) < maxChecks {
				k.assume(v.Args[0], true, maxBoundsDepth)
			}
		}
	}
	return k
}

func (k *facts) assume(cond *ir.Value, holds bool, depth int) {
	switch {
	case depth == 0:
	case cond.Op == ir.OpAnd && holds, cond.Op == ir.OpOr && !holds:
		k.assume(cond.Args[0], holds, depth-1)
		k.assume(cond.Args[1], holds, depth-1)
	case isScalarComparison(cond):
		c := comparison{cond.Pred, cond.Args[0], cond.Args[1]}
		if !holds {
			c.pred = c.pred.Not()
		}
		k.assumeComparison(c.ascending())
	}
}

func isScalarComparison(v *ir.Value) bool {
	return v.Op == ir.OpICmp && v.Args[0].Type.IsInt() && width(v.Args[0]) <= 64
}

// ascending rewrites x > y as y < x, and x >= y likewise.
func (c comparison) ascending() comparison {
	switch c.pred {
	case ir.SGT, ir.SGE, ir.UGT, ir.UGE:
		return comparison{c.pred.Swapped(), c.y, c.x}
	}
	return c
}

// gap returns the least distance from x to y under an ascending comparison.
func (c comparison) gap() int64 {
	if c.pred == ir.SLT || c.pred == ir.ULT {
		return 1
	}
	return 0
}

func (k *facts) assumeComparison(c comparison) {
	switch {
	case c.pred == ir.EQ:
		k.assumeOrder(c.x, c.y, 0)
		k.assumeOrder(c.y, c.x, 0)
	case c.pred == ir.NE && k.proves(ir.SLE, c.x, c.y):
		k.assumeOrder(c.x, c.y, 1)
	case c.pred == ir.NE && k.proves(ir.SLE, c.y, c.x):
		k.assumeOrder(c.y, c.x, 1)
	case c.pred == ir.NE:
		if c.y.IsInt(0) {
			c = comparison{ir.ULT, c.y, c.x}
		}
	case !c.pred.IsUnsigned():
		k.assumeOrder(c.x, c.y, c.gap())
	case k.bounds(c.y).lo >= 0:
		k.assumeOrder(ir.Zero(c.x.Type), c.x, 0)
		k.assumeOrder(c.x, c.y, c.gap())
	}
	k.comparisons = append(k.comparisons, c)
}

func (k *facts) assumeOrder(x, y *ir.Value, gap int64) {
	left, right := k.split(x), k.split(y)
	o := order{left.value, right.value, gap + left.plus - right.plus}
	k.orders = append(k.orders, o)
	if hi, ok := checkedSub(k.bounds(o.y).hi, o.gap); ok && !o.x.IsConst() {
		k.limits = append(k.limits, limit{o.x, interval{math.MinInt64, hi}})
	}
	if lo, ok := checkedAdd(k.bounds(o.x).lo, o.gap); ok && !o.y.IsConst() {
		k.limits = append(k.limits, limit{o.y, interval{lo, math.MaxInt64}})
	}
}

func (k *facts) bounds(v *ir.Value) interval { return k.boundsWithin(v, maxBoundsDepth) }

func (k *facts) boundsWithin(v *ir.Value, depth int) interval {
	r := signedRange(width(v))
	switch {
	case v.IsConst() && width(v) <= 64:
		return exactly(v.Int())
	case depth == 0:
	case v.Op == ir.OpPhi:
		r = k.counterBounds(v, depth-1)
	default:
		r = resultBounds(v, func(arg *ir.Value) interval { return k.boundsWithin(arg, depth-1) })
	}
	for _, l := range k.limits {
		if l.value == v {
			r = r.intersect(l.interval)
		}
	}
	return r
}

// maxIterations is more than any loop lives to see: two years at one a nanosecond.
const maxIterations = 1 << 56

// counterBounds bounds a counter by its start, if it cannot wrap around.
func (k *facts) counterBounds(phi *ir.Value, depth int) interval {
	all := signedRange(width(phi))
	if k.loops == nil || k.loops.Of(phi.Block) == nil {
		return all
	}
	l := k.loops.Of(phi.Block)
	c, ok := counterOf(l, phi)
	if !ok || !c.step.IsConst() {
		return all
	}
	start, step := k.boundsWithin(c.start, depth), c.step.Int()
	r := all
	if travel, ok := checkedMul(step, maxIterations); ok {
		r, _ = start.combine(exactly(0).union(exactly(travel)), checkedAdd, width(phi))
	}
	t, ok := exitTestOf(l, l.Header)
	if !ok || t.tested != phi || t.pred != strictly(step) {
		return r
	}
	overshoot := exactly(step - sign(step))
	if end, ok := k.boundsWithin(t.bound, depth).combine(overshoot, checkedAdd, width(phi)); ok && step > 0 {
		return r.intersect(interval{start.lo, max(start.hi, end.hi)})
	} else if ok {
		return r.intersect(interval{min(start.lo, end.lo), start.hi})
	}
	return r
}

// split looks through the conversions and small constants that cannot wrap here.
func (k *facts) split(v *ir.Value) sum {
	var plus int64
	for range maxBoundsDepth {
		if len(v.Args) == 0 || !v.Args[0].Type.IsInt() || width(v.Args[0]) > 64 {
			break
		}
		x, exact := v.Args[0], false
		switch v.Op {
		case ir.OpSExt:
			exact = true
		case ir.OpZExt:
			exact = k.bounds(x).lo >= 0
		case ir.OpTrunc:
			exact = k.bounds(x).within(signedRange(width(v)))
		case ir.OpUMin, ir.OpAnd:
			c := v.Args[1]
			exact = c.IsConst() && c.Bits&(c.Bits+1) == 0 && k.bounds(x).within(interval{0, c.Int()})
		case ir.OpAdd:
			if c := v.Args[1]; c.IsConst() && exactly(c.Int()).within(signedRange(32)) {
				if _, exact = k.bounds(x).combine(exactly(c.Int()), checkedAdd, width(v)); exact {
					plus += c.Int()
				}
			}
		}
		if !exact {
			break
		}
		v = x
	}
	return sum{v, plus}
}

// proves reports whether x p y is known to hold. For a signed p, x and y may
// differ in width.
func (k *facts) proves(p ir.Predicate, x, y *ir.Value) bool {
	c := comparison{p, x, y}.ascending()
	for _, known := range k.comparisons {
		if known.pred == c.pred && ir.Same(known.x, c.x) && ir.Same(known.y, c.y) {
			return true
		}
	}
	switch {
	case p == ir.EQ:
		return k.proves(ir.SLE, x, y) && k.proves(ir.SLE, y, x)
	case p == ir.NE:
		return k.proves(ir.SLT, x, y) || k.proves(ir.SLT, y, x)
	case p.IsUnsigned() && k.bounds(c.x).lo < 0:
		return false
	}
	left, right := k.split(c.x), k.split(c.y)
	const maxLinks = 2
	return k.provesOrder(order{left.value, right.value, c.gap() + left.plus - right.plus}, maxLinks)
}

// provesOrder chains at most that many known orders.
func (k *facts) provesOrder(o order, links int) bool {
	if o.x == o.y {
		return o.gap <= 0
	}
	if hi, ok := checkedAdd(k.bounds(o.x).hi, o.gap); ok && hi <= k.bounds(o.y).lo {
		return true
	}
	if links == 0 {
		return false
	}
	via := func(x, y *ir.Value) bool {
		left, right := k.split(x), k.split(y)
		return k.provesOrder(order{left.value, right.value, o.gap + left.plus - right.plus}, links-1)
	}
	switch {
	case o.y.Op == ir.OpSMax && (via(o.x, o.y.Args[0]) || via(o.x, o.y.Args[1])),
		o.y.Op == ir.OpSMin && via(o.x, o.y.Args[0]) && via(o.x, o.y.Args[1]),
		o.x.Op == ir.OpSMin && (via(o.x.Args[0], o.y) || via(o.x.Args[1], o.y)),
		o.x.Op == ir.OpSMax && via(o.x.Args[0], o.y) && via(o.x.Args[1], o.y):
		return true
	}
	return slices.ContainsFunc(k.orders, func(known order) bool {
		return known.x == o.x && k.provesOrder(order{known.y, o.y, o.gap - known.gap}, links-1)
	})
}

// build computes s in type t.
func (s sum) build(b *ir.Builder, t *ir.Type) *ir.Value {
	return b.Add(resize(b, s.value, t, ir.OpSExt), ir.ConstInt(t, s.plus))
}

// resize converts an integer to type t, by truncation or the given extension.
func resize(b *ir.Builder, v *ir.Value, t *ir.Type, extend ir.Op) *ir.Value {
	switch {
	case v.Type == t:
		return v
	case width(v) > t.Scalar().Bits:
		return b.Convert(ir.OpTrunc, v, t)
	}
	return b.Convert(extend, v, t)
}
