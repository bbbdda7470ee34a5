package plan

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
)

// widenToHull lets the sums of a triangle of results run unmasked along its diagonal, where
// what they load is safe for any row with any column. It returns a condition under which
// the tile must run: that it has any results, and so any row has some.
func (s *staging) widenToHull() (some *nest.Expr) {
	if s.rows == nil || !s.vector.MaskTail || !s.Uses(s.vector.Bounds()...).Has(s.rows.Counter.Place) || !s.readsRowsOrColumns() {
		return s.Bool(true)
	}
	_, some, _ = s.Scan(s.around(), s.area(), s.rows.Counter)
	s.rows.Lo, s.rows.Hi = s.spans[0].Lo, s.spans[0].Hi
	s.vector.Lo, s.vector.Hull = slices.Concat(s.vector.Lo, s.spans[1].Lo), true
	return some
}

// readsRowsOrColumns reports whether all that could fault in the sums is loads that
// depend on the row or on the column, and not on both.
func (s *staging) readsRowsOrColumns() bool {
	row, column := s.rows.Counter.Place, s.vector.Counter.Place
	bounds := s.Uses(s.sums[0].Bounds()...)
	ok := !bounds.Has(row) && !bounds.Has(column) && !nest.Contains[*nest.Loop](slices.Concat(s.before, s.after))
	s.Visit(s.update, func(e *nest.Expr) bool {
		if e.Kind == nest.KindLoad {
			ok = ok && s.IsPlain(e.Access.Offset) && !(e.Uses.Has(row) && e.Uses.Has(column))
		}
		ok = ok && e.Kind != nest.KindChoose && !e.Op.MayTrap()
		return ok
	})
	return ok
}
