package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// latest recognizes v as keeping a value from the last iteration that met a condition, as in
// if x[i] < 0 { at = i }. It puts that under a branch in l, with a statement that notes when, and returns both.
func (r *Rewriter) latest(l *nest.Loop, v *nest.Var) (*nest.Reduction, []*nest.Assign) {
	for i, s := range l.Body {
		update, ok := s.(*nest.Assign)
		if !ok || update.Var != v || !update.Value.Is(ir.OpSelect) {
			continue
		}
		cond, value, kept := update.Value.Args[0], update.Value.Args[1], update.Value.Args[2]
		if value.Var == v {
			cond, value, kept = r.Not(cond), kept, value
		}
		if kept.Var != v || cond.Uses.Has(v.Place) || value.Uses.Has(v.Place) || !l.IsInnermost() {
			break
		}
		when := r.NewVar(ir.I64)
		when.Carried = when.Carried.With(l.Counter.Place)
		note, update := &nest.Assign{Var: when, Value: r.Index(l.Counter.Poly())}, &nest.Assign{Var: v, Value: value}
		l.Body = slices.Replace(slices.Clone(l.Body), i, i+1, nest.Stmt(&nest.If{Cond: cond, Then: []nest.Stmt{note, update}}))
		return &nest.Reduction{Var: v, Op: ir.OpSelect, Latest: true, Followers: []*nest.Var{when}}, []*nest.Assign{update, note}
	}
	return nil, nil
}
