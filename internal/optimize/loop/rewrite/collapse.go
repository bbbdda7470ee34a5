package rewrite

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// Collapse returns one loop over the iterations of two, with constant bounds, that
// nest perfectly around the body.
func (r *Rewriter) Collapse(outer, inner *nest.Loop, body []nest.Stmt) (*nest.Loop, bool) {
	rows, rowsKnown := outer.MaxTrips()
	columns, columnsKnown := inner.MaxTrips()
	if !rowsKnown || !columnsKnown || rows*columns == 0 || len(r.Uses(append(outer.Bounds(), inner.Bounds()...)...)) > 0 {
		return nil, false
	}
	// Lanes can be scattered within one slice only.
	for _, s := range r.Sites(nil, body...) {
		if s.Access.Row.Has(outer.Counter.Atom) || s.Access.Row.Has(inner.Counter.Atom) {
			return nil, false
		}
	}
	c := r.NewCounter(inner.Counter.Source)
	row := r.Div(c.Poly(), poly.Const(columns))
	body = r.At(outer.Counter, r.Max(outer.Lo...).Add(row)).Stmts(body...)
	body = r.At(inner.Counter, r.Max(inner.Lo...).Add(c.Poly()).Sub(row.Scale(columns))).Stmts(body...)
	return nest.Range(c, nil, poly.Const(rows*columns), body...), true
}
