package plan

import (
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// Limits on the loops with constant counts that are tried as straight code.
const (
	maxUnrolledTrips  = 16
	maxUnrolledSize   = 600
	maxUnrolledStores = 16
)

// unrollInnermost turns the short innermost loops inside others into straight
// code, which shows the loop around them their neighbouring accesses.
func (p *planner) unrollInnermost(stmts []nest.Stmt) ([]nest.Stmt, bool) {
	var innermost nest.Set
	for l := range nest.All[*nest.Loop](stmts) {
		if trips, exact := l.MaxTrips(); exact && l.IsInnermost() && trips <= maxUnrolledTrips && int(trips)*p.size(l.Body) <= maxUnrolledSize &&
			int(trips)*number[*nest.Store](l.Body) <= maxUnrolledStores {
			innermost = innermost.With(l.Counter.Place)
		}
	}
	changed := false
	stmts = nest.Transform(nil, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if l, ok := s.(*nest.Loop); ok && len(outer) > 0 && innermost.Has(l.Counter.Place) {
			if straight, ok := p.Unroll(l); ok {
				changed = true
				return straight
			}
		}
		return []nest.Stmt{s}
	})
	return stmts, changed
}

func number[T nest.Stmt](stmts []nest.Stmt) (n int) {
	for range nest.All[T](stmts) {
		n++
	}
	return n
}

// tinyUnroll is how many iterations of a tiny loop make one pass.
const tinyUnroll = 2

// isTiny reports whether a long scalar loop does so little that its counter and branch matter.
func (p *planner) isTiny(l *nest.Loop) bool {
	return !p.Compact && !l.Leftover && l.While == nil && l.Trips() >= nest.UnknownTrips/2 && !nest.Contains[*nest.If](l.Body) &&
		!nest.Contains[*nest.Check](l.Body) && p.size(l.Body) <= 16
}
