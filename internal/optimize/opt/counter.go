package opt

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// A counter is a phi that each iteration advances by the same step: an integer,
// or a pointer that steps over elements.
type counter struct {
	phi, start, step, next *ir.Value
}

func counterOf(l *cfg.Loop, v *ir.Value) (counter, bool) {
	if v.Op != ir.OpPhi || v.Block != l.Header || len(v.Args) != 2 || v.Type.IsVector() || width(v) > 64 {
		return counter{}, false
	}
	c := counter{phi: v, start: v.Args[0], next: v.Args[1]}
	if v.Blocks[0] == l.Latches[0] {
		c.start, c.next = c.next, c.start
	}
	if op := c.next.Op; op != ir.OpAdd && op != ir.OpGEP || len(c.next.Args) != 2 || len(l.Latches) != 1 {
		return counter{}, false
	}
	at := slices.Index(c.next.Args, v)
	if at < 0 {
		return counter{}, false
	}
	c.step = c.next.Args[1-at]
	return c, isInvariant(l, c.step)
}

func isCounterOf(l *cfg.Loop) func(*ir.Value) bool {
	return func(v *ir.Value) bool {
		_, ok := counterOf(l, v)
		return ok
	}
}

// An exitTest keeps a loop going while tested pred bound. Tested is a counter plus
// an offset, perhaps truncated.
type exitTest struct {
	counter
	branch        *ir.Value
	stay, exit    *ir.Block
	pred          ir.Predicate
	tested, bound *ir.Value
	offset        int64
}

// exitTestOf reads the branch that ends block b of l.
func exitTestOf(l *cfg.Loop, b *ir.Block) (t exitTest, ok bool) {
	t.branch = b.Terminator()
	if t.branch == nil || t.branch.Op != ir.OpCondBr || t.branch.Args[0].Op != ir.OpICmp {
		return t, false
	}
	cond := t.branch.Args[0]
	t.stay, t.exit, t.pred = t.branch.Blocks[0], t.branch.Blocks[1], cond.Pred
	if !l.Contains(t.stay) {
		t.stay, t.exit, t.pred = t.exit, t.stay, t.pred.Not()
	}
	t.tested, t.bound = cond.Args[0], cond.Args[1]
	if isInvariant(l, t.tested) {
		t.tested, t.bound, t.pred = t.bound, t.tested, t.pred.Swapped()
	}
	if l.Contains(t.exit) || !isInvariant(l, t.bound) || !t.bound.Type.IsInt() {
		return t, false
	}
	v := t.tested
	if v.Op == ir.OpTrunc {
		v = v.Args[0]
	}
	v, t.offset, _ = constOperand(v, ir.OpAdd)
	if t.counter, ok = counterOf(l, v); ok || v.Op != ir.OpAdd || v != t.tested {
		return t, ok
	}
	for _, phi := range v.Args { // a step that is not constant
		if t.counter, ok = counterOf(l, phi); ok && t.next == v {
			return t, true
		}
	}
	return t, false
}

func sign(n int64) int64 { return int64(cmp.Compare(n, 0)) }

// strictly returns the signed test that a counter with this step passes before it meets its bound.
func strictly(step int64) ir.Predicate {
	if step < 0 {
		return ir.SGT
	}
	return ir.SLT
}

// orEqual returns <= for <, and >= for >.
func orEqual(p ir.Predicate) ir.Predicate { return p.Swapped().Not() }

// shift replaces the counter by one that runs ahead of it by a constant.
func (c counter) shift(l *cfg.Loop, by int64, replaced *replacements) {
	t, pre, latch := c.phi.Type, l.Preheader(), l.Latches[0]
	prepend(l.Header, func(b *ir.Builder) {
		phi := b.Phi(t).Named(c.phi.Name)
		phi.AddIncoming(builderAt(pre, b.Pos).Add(c.start, ir.ConstInt(t, by)), pre)
		replaced.set(c.phi, b.Add(phi, ir.ConstInt(t, -by)))
		phi.AddIncoming(b.Block().Func.NewValue(ir.OpAdd, t, phi, c.step), latch)
	})
	phis := l.Header.Phis()
	insertLast(latch, phis[len(phis)-1].Incoming(latch))
}

// mergeCounters computes l's other counters from its main one, so that subscripts
// show their strides, and reports whether there were any.
func mergeCounters(l *cfg.Loop, main counter, replaced *replacements) (merged bool) {
	if !main.step.IsConst() || main.step.IsInt(0) {
		return false
	}
	unit := main.step.Int()
	for _, phi := range slices.Clone(l.Header.Phis()) {
		c, ok := counterOf(l, phi)
		if !ok || phi == main.phi || c.step.Type != main.phi.Type || phi.Type.IsPointer() && c.step.Type != ir.I64 {
			continue
		}
		if unit != sign(unit) && (!c.step.IsConst() || c.step.Int()%unit != 0) {
			continue
		}
		merged = true
		prepend(l.Header, func(b *ir.Builder) {
			ratio := b.SDiv(c.step, ir.ConstInt(c.step.Type, unit))
			distance := b.Mul(b.Sub(main.phi, main.start), ratio)
			if phi.Type.IsPointer() {
				replaced.set(phi, b.GEP(c.next.Elem, c.start, distance))
			} else {
				replaced.set(phi, b.Add(c.start, distance))
			}
		})
	}
	return merged
}
