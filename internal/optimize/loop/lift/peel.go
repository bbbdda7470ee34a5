package lift

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A recurrence often starts itself off under a test such as i == 0 || j == 0. Its subscripts are
// in range only by that test, so the first iteration is peeled before there is a guard.

// testedStarts returns the headers of the loops that are or hold a recurrence through memory,
// and test for their first iteration.
func (l *lifter) testedStarts() (headers []*ir.Block) {
	for loop := range nest.All[*nest.Loop](l.out) {
		source := loop.Counter.Source
		if source == nil || loop.While != nil || len(loop.Lo) > 1 || len(l.n.Uses(loop.Bounds()...)) > 0 || l.given.Period > 0 && source == l.root.Header {
			continue
		}
		tests, found := l.startTests(loop, true), false
		l.n.Visit(loop.Body, func(e *nest.Expr) bool {
			found = found || e == tests[0] || e == tests[1]
			return !found
		})
		if found && l.recurs(loop) {
			headers = append(headers, source)
		}
	}
	return headers
}

// startTests returns the test for the first iteration of a loop and its opposite, or the other way round.
func (l *lifter) startTests(loop *nest.Loop, first bool) [2]*nest.Expr {
	test := l.n.AtMost(loop.Counter.Poly(), loop.Lo[0])
	if !first {
		test = l.n.Not(test)
	}
	return [2]*nest.Expr{test, l.n.Not(test)}
}

// recurs reports whether an iteration of the loop, or of one right inside it, loads what the one before stored.
func (l *lifter) recurs(loop *nest.Loop) bool {
	sites := l.n.Sites(nil, loop)
	return slices.ContainsFunc(sites, func(store nest.Site) bool {
		if !store.Writes || len(store.Loops) > 2 {
			return false
		}
		c := store.Loops[len(store.Loops)-1].Counter
		before := l.n.At(c, c.Poly().Plus(-1)).Access(store.Access)
		return before != store.Access && slices.ContainsFunc(sites, func(load nest.Site) bool { return !load.Writes && load.Access == before })
	})
}

// peel lifts a loop's first iteration by itself, and makes the others its body.
func (l *lifter) peel(loop *nest.Loop, iteration func() []nest.Stmt) {
	outer, start := l.decided, loop.Lo[0]
	defer func() { l.decided = outer }()
	lift := func(first bool) []nest.Stmt {
		tests, always := l.startTests(loop, first), l.n.AtMost(start, loop.Counter.Poly())
		l.decided = map[*nest.Expr]*nest.Expr{tests[0]: l.n.Bool(true), tests[1]: l.n.Bool(false), always: l.n.Bool(true), l.n.Not(always): l.n.Bool(false)}
		maps.Copy(l.decided, outer)
		return iteration()
	}
	l.out = append(l.out, l.n.At(loop.Counter, start).Stmts(lift(true)...)...)
	l.forgetIteration(loop.Counter.Source)
	loop.Body = lift(false)
	loop.Lo = []poly.Poly{start.Plus(1)}
}

// forgetIteration lets the body of the loop with that header be lifted again.
func (l *lifter) forgetIteration(header *ir.Block) {
	loop := l.forest.Of(header)
	maps.DeleteFunc(l.joins, func(phi *ir.Value, _ *nest.Var) bool { return loop.Contains(phi.Block) })
	maps.DeleteFunc(l.values, func(v *ir.Value, _ *nest.Expr) bool { return v.Block == header && v.Op.IsPure() })
}

// decide returns a condition without the tests whose outcome peeling has settled.
func (l *lifter) decide(cond *nest.Expr) *nest.Expr {
	if l.decided == nil {
		return cond
	}
	r := l.n.NewReplacer()
	maps.Copy(r.Exprs, l.decided)
	simpler := r.Expr(cond)
	if simpler != cond {
		l.use(cond)
	}
	return simpler
}
