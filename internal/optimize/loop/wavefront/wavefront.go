// Package wavefront vectorizes recurrences in two dimensions, such as Gauss–Seidel sweeps
// and dynamic programs. A band of rows runs in the lanes of a few vectors, each row some
// columns behind the one above, and values pass between rows in registers:
//
//	. . . . . . v v v v v v v v . .      . scalar, in the source's order: first the
//	. . . . . v v v v v v v v . . .        left part of all rows, last the right part
//	. . . . v v v v v v v v . . . .      v one step of the vector loop for each diagonal
//
// That order keeps every dependence, so memory is as the source leaves it between the
// three parts, whether it holds a whole table, two rows or one.
package wavefront

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// Limits on the loops in a row, and on how far a row may lag behind the one above.
const (
	maxSweeps = 4
	maxSkew   = 6
)

// A Wavefront is a loop over rows that can run in bands.
type Wavefront struct {
	*rewrite.Rewriter
	outer []*nest.Loop
	rows  *nest.Loop
	// seeds come before all bands, and last holds the early statements after a row's last sweep.
	seeds, last []nest.Stmt
	sweeps      []*sweep
	outputs     []*output
	// skew is the columns that a row is behind the one above.
	skew int64
}

// A sweep is a loop over the columns of a row.
type sweep struct {
	*nest.Loop
	// early comes before it and runs with the left parts; late comes after it and runs with the right parts.
	early, late []nest.Stmt
	sites       []nest.Site
	// sources says where the loads that see a store of the nest get their values.
	sources map[*nest.Access]source
	// lag is the columns that it is behind the row's first sweep.
	lag int64
}

// An output is an element that each iteration of a sweep stores.
type output struct {
	*nest.Access
	sweep *sweep
	// reused says that all rows store to one buffer.
	reused bool
}

// A source is an output of some rows above and some columns to the left.
type source struct {
	*output
	rows, columns int64
}

// Find returns the wavefront of a loop, or nil if it has none.
func Find(r *rewrite.Rewriter, outer []*nest.Loop, rows *nest.Loop) *Wavefront {
	w := &Wavefront{Rewriter: r, outer: outer, rows: rows}
	if len(rows.Lo) > 1 || !w.findSweeps() || !w.findOutputs() || !w.findSkew() || !w.sortStatements() {
		return nil
	}
	return w
}

func (w *Wavefront) inside() []*nest.Loop { return nest.Inside(w.outer, w.rows) }

func (w *Wavefront) findSweeps() bool {
	moving := nest.Writes(w.rows)
	for _, s := range w.rows.Body {
		l, ok := s.(*nest.Loop)
		if !ok {
			if w.last = append(w.last, s); nest.Contains[*nest.Loop](w.last) {
				return false
			}
			continue
		}
		if !l.IsInnermost() || l.While != nil || len(l.Lo) > 1 || w.Uses(l.Bounds()...).Meets(moving) {
			return false
		}
		before, l, after := w.privatize(l)
		if l == nil {
			return false
		}
		w.sweeps = append(w.sweeps, &sweep{Loop: l, early: append(w.last, before...), sites: w.Sites(w.inside(), l), sources: map[*nest.Access]source{}})
		w.last = after
	}
	return len(w.sweeps) > 0 && len(w.sweeps) <= maxSweeps
}

// privatize gives a row its own part of each reduction that goes on through all rows. The
// parts are joined in the order of the rows, so the first of equal extremes still wins.
func (w *Wavefront) privatize(l *nest.Loop) (before []nest.Stmt, _ *nest.Loop, after []nest.Stmt) {
	var updates, others []nest.Stmt
	for _, s := range l.Body {
		if a, ok := s.(*nest.Assign); ok && a.Var.Carried.Has(w.rows.Counter.Place) && a.Var.Carried.Has(l.Counter.Place) {
			updates = append(updates, s)
		} else {
			others = append(others, s)
		}
	}
	folded, folding := w.Reductions(l.WithBody(updates...))
	shared := nest.Writes(updates...)
	if folding != rewrite.Exact || w.Reads(others...).Meets(shared) || nest.Writes(others...).Meets(shared) {
		return nil, nil, nil
	}
	own := w.NewReplacer()
	for _, red := range folded.Reductions {
		vars := slices.DeleteFunc(append(slices.Clone(red.Followers), red.Var), func(v *nest.Var) bool { return !shared.Has(v.Place) })
		for _, v := range vars {
			own.Rename(v)
			own.Vars[v].Carried = own.Vars[v].Carried.With(l.Counter.Place)
		}
		total, part := w.Read(red.Var), w.Read(own.Vars[red.Var])
		if red.Op == ir.OpSelect && (red.Latest || !isStrict(red.Pred) || slices.ContainsFunc(updates, w.isGatedBy(red, shared))) || w.isSetInRows(vars) {
			return nil, nil, nil
		}
		for _, v := range vars {
			seed := w.NewVar(v.Type)
			w.seeds = append(w.seeds, &nest.Assign{Var: seed, Value: w.seedOf(red.Op, v)})
			before = append(before, &nest.Assign{Var: own.Vars[v], Value: w.Read(seed)})
			if red.Op == ir.OpSelect {
				after = append(after, &nest.Assign{Var: v, Value: w.Choose(w.Compare(red.Pred, part, total), w.Read(own.Vars[v]), w.Read(v))})
			} else {
				after = append(after, &nest.Assign{Var: v, Value: w.Op(red.Op, v.Type, total, part)})
			}
		}
	}
	return before, own.Stmts(l)[0].(*nest.Loop), after
}

// isGatedBy returns a test of whether a statement makes an extreme depend on another reduction.
func (w *Wavefront) isGatedBy(red *nest.Reduction, shared nest.Set) func(nest.Stmt) bool {
	return func(s nest.Stmt) bool {
		a := s.(*nest.Assign)
		for p := range a.Value.Uses.All {
			if a.Var == red.Var && shared.Has(p) && p != red.Var.Place {
				return true
			}
		}
		return false
	}
}

// isSetInRows reports whether a statement between the sweeps assigns one of the variables.
func (w *Wavefront) isSetInRows(vars []*nest.Var) bool {
	return slices.ContainsFunc(w.rows.Body, func(s nest.Stmt) bool {
		_, isLoop := s.(*nest.Loop)
		return !isLoop && slices.ContainsFunc(vars, func(v *nest.Var) bool { return nest.Writes(s).Has(v.Place) })
	})
}

func isStrict(p ir.Predicate) bool {
	return slices.Contains([]ir.Predicate{ir.SLT, ir.SGT, ir.ULT, ir.UGT, ir.FOLT, ir.FOGT}, p)
}

// seedOf returns what each row's part starts from: the first value, if that may count many times.
func (w *Wavefront) seedOf(op ir.Op, v *nest.Var) *nest.Expr {
	switch op {
	case ir.OpAdd, ir.OpXor:
		return w.Const(v.Type, 0)
	case ir.OpMul:
		return w.Const(v.Type, 1)
	}
	return w.Read(v)
}

func (w *Wavefront) findOutputs() bool {
	for _, s := range w.sweeps {
		for _, site := range s.sites {
			if site.Access.Type.IsVector() || slices.ContainsFunc(site.Conds, w.mayBound) || len(site.Conds) > 0 && !w.IsPlain(site.Access.Offset) {
				return false
			}
			if site.Writes && w.outputOf(s, site.Access) == nil {
				w.outputs = append(w.outputs, &output{site.Access, s, !site.Access.Uses.Has(w.rows.Counter.Place)})
			}
		}
	}
	return len(w.outputs) > 0
}

// mayBound reports whether a condition may be what keeps a subscript in range. The guard
// takes no notice of one on the data alone, so a load under that is safe without it.
func (w *Wavefront) mayBound(cond *nest.Expr) (found bool) {
	w.Visitor(func(e *nest.Expr) bool {
		found = found || e.Kind == nest.KindHolds || e.Kind == nest.KindIndex || e.Type == ir.I1 && len(e.Uses) == 0
		return e.Kind != nest.KindLoad
	})(cond)
	return found
}

func (w *Wavefront) outputOf(s *sweep, a *nest.Access) *output {
	if at := slices.IndexFunc(w.outputs, func(o *output) bool { return o.sweep == s && o.Access == a }); at >= 0 {
		return w.outputs[at]
	}
	return nil
}

// An order says that a site of one sweep must be at least gap steps ahead of one
// in another, which is that many rows below and columns to the right.
type order struct {
	first, second      *sweep
	rows, columns, gap int64
}

// findSkew finds the source of each load, and the least lags that keep all dependences.
func (w *Wavefront) findSkew() bool {
	var orders []order
	anywhere := depend.Relation{Moving: nest.Writes(w.rows).Union(w.written())}
	for _, o := range w.outputs {
		store := nest.Site{Access: o.Access, Writes: true, Loops: nest.Inside(w.inside(), o.sweep.Loop)}
		for k, s := range w.sweeps {
			for _, site := range s.sites {
				if site.Conds = nil; !w.Depend.Conflict(store, site, anywhere) {
					continue
				}
				d, ok := w.Depend.Distance(store, site, w.rows)
				if !ok || site.Writes && w.outputOf(s, site.Access) != o {
					return false
				}
				// Within a row, this says which of the two comes first.
				after := int64(k - slices.Index(w.sweeps, o.sweep))
				if after == 0 {
					after = d.Columns
				}
				if after == 0 && d.Rows == 0 && site.Access != o.Access {
					return false // one element under two types
				}
				down, up := d.Rows, -d.Rows
				if d.AnyRow {
					down, up = b2i(after <= 0), b2i(after >= 0)
				}
				if down > 0 || down == 0 && after > 0 {
					if orders = append(orders, order{o.sweep, s, down, d.Columns, 1}); !site.Writes {
						s.sources[site.Access] = source{o, down, d.Columns}
					}
				}
				if up > 0 || up == 0 && after < 0 {
					orders = append(orders, order{s, o.sweep, up, -d.Columns, 0})
				}
			}
		}
	}
	for _, s := range w.sweeps {
		for _, o := range orders {
			if o.second == s && o.first != s && o.rows == 0 {
				s.lag = max(s.lag, o.first.lag+o.gap-o.columns)
			}
		}
	}
	w.skew = 1
	for _, o := range orders {
		for o.rows > 0 && o.columns+o.rows*w.skew+o.second.lag-o.first.lag < o.gap {
			w.skew++
		}
	}
	return w.skew <= maxSkew
}

func b2i(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// written returns the places that the sweeps change.
func (w *Wavefront) written() (places nest.Set) {
	for _, s := range w.sweeps {
		places = places.Union(nest.Writes(s.Loop))
	}
	return places
}

// margin is the columns at each end of a row that the statements around its sweeps may touch.
const margin = 2

// sortStatements makes early as many of the statements between sweeps as it can, and
// reports whether the others can be late.
func (w *Wavefront) sortStatements() bool {
	var right, left []nest.Site // of what runs after some early statements, and before some late ones
	for _, s := range w.sweeps {
		narrowed := s.WithBody(s.Body...)
		narrowed.Lo = []poly.Poly{s.Lo[0].Plus(margin)}
		right = append(right, w.Sites(w.inside(), narrowed)...)
		narrowed = s.WithBody(s.Body...)
		narrowed.Hi = []poly.Poly{w.Min(s.Hi...).Plus(-margin)}
		left = append(left, w.Sites(w.inside(), narrowed)...)
	}
	moving := depend.Relation{Moving: nest.Writes(w.rows).Union(w.written())}
	inSweeps := w.variables(w.written())
	var early, late []nest.Stmt
	for k, s := range w.sweeps {
		next := &w.last
		if k+1 < len(w.sweeps) {
			next = &w.sweeps[k+1].early
		}
		cut := 0
		for i, stmt := range *next {
			if w.Reads(stmt).Meets(inSweeps.Union(w.variables(nest.Writes(slices.Concat(late, (*next)[:cut])...)))) || w.Depend.Any(w.Sites(w.inside(), stmt), right, moving) {
				cut = i + 1
			}
		}
		s.late, *next = (*next)[:cut], (*next)[cut:]
		early, late = append(early, s.early...), append(late, s.late...)
	}
	early = append(early, w.last...)
	earlySites, lateSites := w.Sites(w.inside(), early...), w.Sites(w.inside(), late...)
	inLate := w.variables(nest.Writes(late...))
	if w.Depend.Any(earlySites, right, moving) || w.Depend.Any(lateSites, slices.Concat(left, earlySites), moving) ||
		w.Reads(early...).Meets(inSweeps.Union(inLate)) || nest.Writes(early...).Union(inSweeps).Meets(inLate) {
		return false
	}
	for _, s := range w.sweeps {
		own, carried := nest.Writes(s.Loop), nest.Set{}
		for _, v := range s.Carried() {
			if carried = carried.With(v.Place); v.Carried.Has(w.rows.Counter.Place) || !nest.Writes(s.early...).Has(v.Place) {
				return false
			}
		}
		for p := range w.Reads(s.Loop).All {
			if inLate.Has(p) || inSweeps.Has(p) && !own.Has(p) {
				return false
			}
		}
		for p := range w.Reads(s.late...).All {
			if inSweeps.Has(p) && !carried.Has(p) {
				return false
			}
		}
	}
	return true
}

func (w *Wavefront) variables(places nest.Set) (vars nest.Set) {
	for p := range places.All {
		if w.Vars().Has(p) {
			vars = vars.With(p)
		}
	}
	return vars
}
