package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// Repeat returns l's body that many times, for the counter values from first on.
// A body that only updates variables, each from itself, becomes one statement per
// variable, so that each chain can be computed in one piece.
func Repeat(n *nest.Nest, l *nest.Loop, first poly.Poly, times int) []nest.Stmt {
	chains := IsSums(l) && !slices.ContainsFunc(l.Body, func(s nest.Stmt) bool { return s.(*nest.Assign).Value.Choices > 0 })
	var stmts []nest.Stmt
	for i := range times {
		replacer := n.At(l.Counter, first.Plus(int64(i)))
		if chains {
			for _, s := range stmts {
				replacer.Exprs[n.Read(s.(*nest.Assign).Var)] = s.(*nest.Assign).Value
			}
			stmts = nil
		}
		stmts = append(stmts, replacer.Stmts(l.Body...)...)
	}
	return stmts
}

// IsSums reports whether l's body only updates variables, each once and from no
// other of them.
func IsSums(l *nest.Loop) bool {
	if l.While != nil {
		return false
	}
	for _, s := range l.Body {
		a, ok := s.(*nest.Assign)
		if !ok || slices.ContainsFunc(l.Body, func(other nest.Stmt) bool {
			b, ok := other.(*nest.Assign)
			return ok && b != a && (b.Var == a.Var || b.Value.Uses.Has(a.Var.Place))
		}) {
			return false
		}
	}
	return true
}

// Unroll returns the iterations of a loop with a constant count as straight code.
func (r *Rewriter) Unroll(l *nest.Loop) ([]nest.Stmt, bool) {
	trips, exact := l.MaxTrips()
	if !exact || len(l.Lo) > 1 || !l.Lo[0].IsInvariant() && !r.IsPlain(l.Lo[0]) {
		return nil, false
	}
	// An index that became a symbol could move its access to another group.
	for _, s := range r.Sites(nil, l) {
		if g := r.Depend.GroupOf(s.Access); g != nil && g.Written && (!r.IsPlain(s.Access.Offset) || l.Lo[0].Top() != 0) {
			return nil, false
		}
	}
	return Repeat(r.Nest, l, l.Lo[0], int(trips)), true
}
