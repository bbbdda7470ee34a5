package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// dissolveGuards removes the branches that skip only loops which would not have
// run anyway, so that nests come out perfect. It reports whether there were any.
func dissolveGuards(loops *cfg.Forest) bool {
	var found []detour
	taken := map[*ir.Block]bool{}
	for _, b := range slices.Backward(loops.Graph.Order) {
		if t := b.Terminator(); t.Op != ir.OpCondBr || isHeader(loops, b) {
			continue
		}
		for side := range 2 {
			if d, ok := findDetour(loops, b, side); ok && !taken[d.join] {
				found, taken[d.join] = append(found, d), true
				break
			}
		}
	}
	for _, d := range found {
		d.dissolve()
	}
	return len(found) > 0
}

func isHeader(loops *cfg.Forest, b *ir.Block) bool {
	l := loops.Of(b)
	return l != nil && l.Header == b
}

// A detour is the path from one side of a guard to the block that the other side
// leads to. If the guard goes that other way, the path has no effect.
type detour struct {
	guard      *ir.Block
	side       int
	last, join *ir.Block
	idle       []*cfg.Loop
}

func findDetour(loops *cfg.Forest, guard *ir.Block, side int) (detour, bool) {
	g, t := loops.Graph, guard.Terminator()
	d := detour{guard: guard, side: side, last: guard, join: t.Blocks[1-side]}
	for b := t.Blocks[side]; b != d.join; {
		next, l := b.Succs(), loops.Of(b)
		if isHeader(loops, b) && l.Preheader() == d.last {
			test, ok := exitTestOf(l, b)
			if !ok || test.tested != test.phi {
				return d, false
			}
			d.idle, next = append(d.idle, l), []*ir.Block{test.exit}
		} else if len(g.Preds(b)) != 1 {
			return d, false
		}
		if len(next) != 1 || !isAllPure(body(b)) {
			return d, false
		}
		d.last, b = b, next[0]
	}
	if len(d.idle) == 0 || loops.Of(d.join) != loops.Of(guard) {
		return d, false
	}
	k := factsAt(loops, guard)
	k.assume(t.Args[0], side == 1, maxBoundsDepth)
	for _, l := range d.idle {
		if test, _ := exitTestOf(l, l.Header); !k.proves(test.pred.Not(), test.start, test.bound) {
			return d, false
		}
	}
	return d, true
}

// unlooped returns what v is when the detour's loops do not run.
func (d detour) unlooped(v *ir.Value) *ir.Value {
	for _, l := range slices.Backward(d.idle) {
		if v.Op == ir.OpPhi && v.Block == l.Header {
			v = v.Incoming(l.Preheader())
		}
	}
	return v
}

func (d detour) dissolve() {
	t := d.guard.Terminator()
	b := builderAt(d.last, t.Pos)
	for _, phi := range d.join.Phis() {
		looped, skipped := phi.Incoming(d.last), phi.Incoming(d.guard)
		if !sameOperand(d.unlooped(looped), skipped) {
			if d.side == 1 {
				looped, skipped = skipped, looped
			}
			setIncoming(phi, d.last, b.Select(t.Args[0], looped, skipped))
		}
	}
	removeIncoming(d.join, d.guard)
	jump(d.guard, t.Blocks[d.side])
}
