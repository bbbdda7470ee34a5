package depend

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// MaxDistance is the most iterations of a loop that a dependence is followed across.
const MaxDistance = 8

// A Lead says that First, in the first of two runs, is greater than Second in the second.
type Lead struct{ First, Second poly.Poly }

// Lag returns the least lag, from least on, such that first at position p never conflicts
// with second at a position q below p - lag. Second may then follow that far behind first.
func (a *Analysis) Lag(first, second nest.Site, p, q poly.Poly, r Relation, least int64) (lag int64, ok bool) {
	for lag = least; lag <= MaxDistance; lag++ {
		if r.Lead = (&Lead{p, q.Plus(lag)}); !a.Conflict(first, second, r) {
			return lag, true
		}
	}
	return 0, false
}

// A Distance is how many iterations of two loops lie between the runs of two sites that
// touch one element. With AnyRow, that is so whatever the rows are.
type Distance struct {
	Rows, Columns int64
	AnyRow        bool
}

// Distance returns how far second is after first, if that is the same throughout. Each
// lies in a loop over columns, perhaps the same one, and both lie in the loop over rows.
func (a *Analysis) Distance(first, second nest.Site, rows *nest.Loop) (_ Distance, ok bool) {
	start := func(s nest.Site) (*nest.Access, int64) {
		column := s.Loops[len(s.Loops)-1].Counter
		step, _ := s.Access.Offset.Coef(column.Atom).Const()
		if max(step, -step) != s.Access.Size() || s.Access.Row.Has(column.Atom) || !a.n.IsPlain(s.Access.Offset) {
			return nil, 0
		}
		return a.n.At(column, nil).Access(s.Access), step
	}
	x, step := start(first)
	y, otherStep := start(second)
	if step == 0 || step != otherStep {
		return Distance{}, false
	}
	row, moving := rows.Counter.Poly(), nest.Writes(rows)
	for _, down := range []int64{0, 1, -1, 2, -2} {
		bytes, known := x.Distance(a.n.At(rows.Counter, row.Plus(down)).Access(y))
		if !known || bytes%step != 0 || max(bytes, -bytes) > MaxDistance*x.Size() {
			continue
		}
		d := Distance{down, bytes / step, !x.Uses.Has(rows.Counter.Place)}
		if d.AnyRow || !a.Conflict(first, second, Relation{Moving: moving, Lead: &Lead{row.Plus(down), row}}) &&
			!a.Conflict(second, first, Relation{Moving: moving, Lead: &Lead{row, row.Plus(down)}}) {
			return d, true
		}
	}
	return Distance{}, false
}
