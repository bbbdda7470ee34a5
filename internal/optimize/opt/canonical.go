package opt

import (
	"math"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// canonicalize takes loops a step towards the form that the loop optimizer reads:
// tested at the top, by a signed comparison of one counter. It reports whether it
// changed any. Inner loops wait for the outer, whose counters bound theirs.
func canonicalize(f *ir.Function, loops *cfg.Forest) bool {
	c := canonicalizer{loops: loops}
	c.visit(loops.Roots)
	c.replaced.apply(f)
	unrotate(f, loops, c.rotated)
	return c.changed
}

type canonicalizer struct {
	loops    *cfg.Forest
	replaced replacements
	rotated  []rotatedLoop
	changed  bool
}

func (c *canonicalizer) visit(loops []*cfg.Loop) {
	for _, l := range loops {
		if c.improve(l) {
			c.changed = true
		} else {
			c.visit(l.Children)
		}
	}
}

func (c *canonicalizer) improve(l *cfg.Loop) bool {
	latch := l.Latches[0]
	if t, ok := exitTestOf(l, latch); ok && len(l.Exits()) == 1 {
		return c.improveBottomTest(l, t)
	}
	t, ok := exitTestOf(l, l.Header)
	switch {
	case !ok || l.Header == latch:
		return false
	case t.offset != 0:
		t.shift(l, t.offset, &c.replaced)
		return true
	case t.tested.Op == ir.OpAdd:
		return false
	}
	return c.improveTopTest(l, t) || mergeCounters(l, t.counter, &c.replaced) || joinExits(c.loops, l, t)
}

func (c *canonicalizer) improveTopTest(l *cfg.Loop, t exitTest) bool {
	pred, bound, tested := t.pred, t.bound, t.tested
	if pred != ir.SLT && pred != ir.SGT || tested != t.phi {
		if signed, ok := signedTest(factsAt(c.loops, l.Preheader()), l, t, false); ok {
			pred, bound, tested = signed.pred, signed.y, t.phi
		}
	}
	cond := t.branch.Args[0]
	if cond.Pred == pred && cond.Args[0] == tested && cond.Args[1] == bound && t.branch.Blocks[0] == t.stay {
		return false
	}
	if t.branch.Blocks[0] == t.stay && pred == t.pred && tested == t.tested {
		cond.Pred, cond.Args[0], cond.Args[1] = pred, tested, bound // the same condition, turned round
		return false
	}
	t.branch.Args[0] = builderAt(l.Header, cond.Pos).ICmp(pred, tested, bound)
	t.branch.Blocks[0], t.branch.Blocks[1] = t.stay, t.exit
	t.branch.Flags &^= ir.Unlikely
	return true
}

func (c *canonicalizer) improveBottomTest(l *cfg.Loop, t exitTest) bool {
	if t.step.IsConst() && t.offset != t.step.Int() {
		t.shift(l, t.offset-t.step.Int(), &c.replaced)
		return true
	}
	if !t.step.IsConst() && t.tested != t.next {
		return false
	}
	k, pre := factsAt(c.loops, l.Preheader()), l.Preheader()
	test, ok := signedTest(k, l, t, true)
	if !ok {
		test = comparison{t.pred, t.phi, t.bound}
		if t.tested.Op == ir.OpTrunc || !k.proves(t.pred, t.start, t.bound) {
			return false
		}
	}
	// Without the guard, which is to go, the start must still not pass the bound.
	setIncoming(t.phi, pre, k.split(t.start).build(builderAt(pre, t.branch.Pos), t.phi.Type))
	cond := builderAt(l.Header, t.branch.Pos).ICmp(test.pred, t.phi, test.y)
	c.rotated = append(c.rotated, rotatedLoop{l, cond, t.exit})
	return true
}

// signedTest looks for a bound such that a test of the counter by < or > at the top
// of l runs the same iterations as t does. It computes the bound in the preheader.
func signedTest(k *facts, l *cfg.Loop, t exitTest, atBottom bool) (comparison, bool) {
	if !t.step.IsConst() || t.step.IsInt(0) {
		return comparison{}, false
	}
	step, wide := t.step.Int(), t.phi.Type
	strict, all := strictly(step), signedRange(width(t.bound))
	start, bound := k.bounds(t.start), k.bounds(t.bound)
	b := builderAt(l.Preheader(), t.branch.Pos)

	// last bounds the value on which the loop ends, if that is the first past the bound.
	inclusive := t.pred == orEqual(strict) || t.pred.IsUnsigned() && signed(t.pred) == orEqual(strict)
	beyond := exactly(step - sign(step))
	if inclusive {
		beyond = exactly(step)
	}
	last, neverWraps := bound.combine(beyond, checkedAdd, width(t.bound))
	second, canStep := start.combine(exactly(step), checkedAdd, width(t.bound))
	entered, firstTested := false, start
	if atBottom && canStep && step > 0 {
		firstTested = second
	}

	switch pred := t.pred; {
	case !start.within(all):
		return comparison{}, false
	case pred == ir.NE && landsOn(t) && !atBottom && k.proves(orEqual(strict), t.start, t.bound):
	case pred == ir.NE && landsOn(t) && k.proves(strict, t.start, t.bound):
		entered = true
	case pred == strict && (neverWraps || t.tested.Op != ir.OpTrunc):
	case pred == orEqual(strict) && neverWraps:
	case pred.IsUnsigned() && (signed(pred) == strict || inclusive) && neverWraps && min(firstTested.lo, bound.lo, last.lo) >= 0:
		if atBottom && !k.proves(signed(pred), t.start, t.bound) && (!canStep || second.lo < 0) {
			return comparison{}, false
		}
	default:
		endless := endlessBound(k, b, t, atBottom)
		return comparison{ir.SLT, t.phi, endless}, endless != nil
	}

	limit, entry := k.split(t.bound), strict
	if inclusive {
		limit.plus += sign(step)
		entry = orEqual(strict)
	}
	entered = entered || !atBottom || k.proves(entry, t.start, t.bound)
	if !entered && !canStep {
		return comparison{}, false
	}
	y := limit.build(b, wide)
	if !entered {
		further := ir.OpSMax
		if step < 0 {
			further = ir.OpSMin
		}
		y = b.Op(further, y, b.Add(t.start, ir.ConstInt(wide, sign(step))))
	}
	return comparison{strict, t.phi, y}, true
}

// landsOn reports whether the counter cannot step over its bound.
func landsOn(t exitTest) bool {
	step := t.step.Int()
	if step *= sign(step); t.start.IsConst() && t.bound.IsConst() {
		distance, ok := checkedSub(t.bound.Int(), t.start.Int())
		return ok && distance%step == 0
	}
	zeros := trailingZeros(t.step)
	return step == 1<<zeros && min(trailingZeros(t.start), trailingZeros(t.bound)) >= zeros
}

// endlessBound serves a 64-bit counter, such as a size_t, whose bound may be out of
// a signed number's reach. It would never get there, so the largest one will do.
func endlessBound(k *facts, b *ir.Builder, t exitTest, atBottom bool) *ir.Value {
	if t.bound.Type != ir.I64 || t.tested.Op == ir.OpTrunc || !t.step.IsInt(1) || !k.bounds(t.start).within(interval{0, math.MaxInt64 - maxIterations}) {
		return nil
	}
	far, one := ir.ConstInt(ir.I64, math.MaxInt64), ir.ConstInt(ir.I64, 1)
	entered := k.proves(ir.ULT, t.start, t.bound)
	switch {
	case t.pred == ir.ULT && (entered || !atBottom), t.pred == ir.NE && (entered || !atBottom && t.start.IsInt(0)):
		return b.Op(ir.OpUMin, t.bound, far)
	case t.pred == ir.ULT:
		return b.Op(ir.OpSMax, b.Op(ir.OpUMin, t.bound, far), b.Add(t.start, one))
	case t.pred == ir.NE && atBottom:
		return b.Select(b.ICmp(ir.SLT, t.start, t.bound), t.bound, far)
	}
	return nil
}

// A rotatedLoop is tested at the bottom, and has only that exit.
type rotatedLoop struct {
	*cfg.Loop
	cond *ir.Value // the test to make at the top, in the header
	exit *ir.Block
}

// unrotate moves the tests of loops, none inside another, to their tops.
func unrotate(f *ir.Function, loops *cfg.Forest, rotated []rotatedLoop) {
	if len(rotated) == 0 {
		return
	}
	owner := make([]*cfg.Loop, f.NumBlocks())
	for _, l := range rotated {
		for _, b := range l.Blocks {
			owner[b.ID] = l.Loop
		}
	}
	var finals byValue[*ir.Value]
	for v := range f.Instructions {
		for i, arg := range v.Args {
			if arg.Block == nil || owner[arg.Block.ID] == nil || owner[arg.Block.ID] == owner[v.Block.ID] {
				continue
			}
			if finals.get(arg) == nil {
				finals.set(arg, finalValue(f, owner[arg.Block.ID], arg))
			}
			v.Args[i] = finals.get(arg)
		}
	}
	for _, phi := range finals.entries {
		if phi.Block == nil {
			insertAt(owner[phi.Blocks[1].ID].Header, 0, phi)
		}
	}
	for _, l := range rotated {
		l.moveTest(f)
	}
}

// finalValue returns a phi for l's header that holds what v was in the previous iteration.
func finalValue(f *ir.Function, l *cfg.Loop, v *ir.Value) *ir.Value {
	for _, phi := range l.Header.Phis() {
		if phi.Incoming(l.Latches[0]) == v {
			return phi
		}
	}
	phi := f.NewValue(ir.OpPhi, v.Type)
	phi.AddIncoming(ir.Zero(v.Type), l.Preheader())
	phi.AddIncoming(v, l.Latches[0])
	return phi
}

func (l rotatedLoop) moveTest(f *ir.Function) {
	header, latch := l.Header, l.Latches[0]
	test := f.CopyValue(latch.Terminator())
	test.Flags = header.Terminator().Flags & ir.Bounded
	header.Terminator().Flags &^= ir.Bounded
	jump(latch, header)
	l.exit.ReplacePred(latch, header)

	inside, phis := f.NewBlock("body"), header.Phis()
	for _, v := range header.Values[len(phis):] {
		if v != l.cond {
			insertAt(inside, len(inside.Values), v)
		}
	}
	for _, succ := range inside.Succs() {
		succ.ReplacePred(header, inside)
	}
	test.Block, test.Args[0], test.Blocks = header, l.cond, []*ir.Block{inside, l.exit}
	header.Values = append(phis, l.cond, test)
}
