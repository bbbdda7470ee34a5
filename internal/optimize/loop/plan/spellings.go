package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
)

const rerolled = "its interleaved channels run as one loop"

// offerRerolled runs the interleaved channels of a loop over pixels as one loop, whose vectors need no shuffles.
func (p *planner) offerRerolled(b *band) {
	if flat := p.Reroll(b.outer, b.loops[0]); flat != nil {
		flat.Estimate = max(flat.Estimate, b.loops[0].Trips()*float64(number[*nest.Store](b.loops[0].Body)))
		if c := p.loop(b.outer, flat, false); c.Vectors {
			b.offer(c.noting(flat, rerolled))
		}
	}
}

const (
	// leastChase is how many loads, each at an address from the last, keep a core waiting.
	leastChase = 4
	// jammedWalks is about as many as the registers hold.
	jammedWalks = 8
)

// offerJammedWalks runs several iterations of a scalar loop in step where each waits for a
// long chain of loads, as on the way down a tree, so that the waits overlap.
func (p *planner) offerJammedWalks(b *band) {
	source := b.loops[0]
	if p.Compact || b.best.Vectors || !slices.Contains(b.free, source) || p.longestChase(source) < leastChase || !p.canRunInStep(source) ||
		nest.Contains[*nest.If](source.Body) || jammedWalks*p.size(source.Body) > 2*maxUnrolledSize {
		return
	}
	l := source.WithBody(source.Body...)
	l.Copies, l.Work = jammedWalks, p.marked
	note := Note{Source: l.Counter.Source, Text: fmt.Sprintf("runs %d iterations in step, so that their chains of loads overlap", l.Copies)}
	b.offer(&choice{b.best.cycles, func() []nest.Stmt { return []nest.Stmt{l} }, Outcome{Tiles: true, Notes: append([]Note{note}, b.best.Notes...)}})
}

// longestChase returns the most loads in l of which each needs the one before.
func (p *planner) longestChase(l *nest.Loop) (longest int) {
	depths := map[*nest.Expr]int{}
	var depth func(e *nest.Expr) int
	depth = func(e *nest.Expr) int {
		d, ok := depths[e]
		if !ok && e.Risky {
			if p.Operands(e, func(operand *nest.Expr) { d = max(d, depth(operand)) }); e.Kind == nest.KindLoad {
				d++
			}
			depths[e] = d
		}
		return d
	}
	for s := range nest.Walk(l.Body) {
		p.Exprs(s, func(e *nest.Expr) { longest = max(longest, depth(e)) })
	}
	return longest
}

// nearbyAccess returns the work of one vector of a scattered load that the emitter has a better
// way for than lane by lane: a quotient of the counter, or narrow fields that are loaded together.
func (m *model) nearbyAccess(a *nest.Access, others []use, vector *modelAxis) (tally, bool) {
	if _, shift, ok := m.Quotient(a, vector.loop.Counter, vector.varying); ok && 1<<shift < vector.loop.Lanes {
		phases := float64(int(1) << shift)
		return tally{memory: phases * m.CPU.Load, arithmetic: phases * m.CPU.Shuffle}, true
	}
	together := 0.0
	for _, other := range others {
		if d, ok := other.Distance(a); ok && max(d, -d) < int64(len(others))*a.Size() && max(d, -d) < 16 {
			together++
		}
	}
	lanes := float64(vector.loop.Lanes)
	return tally{memory: lanes * 2 * m.CPU.Load / together, arithmetic: lanes*2*m.CPU.Op/together + 2*m.CPU.Shuffle}, together >= 3 && !a.Uses.Meets(m.Vars())
}
