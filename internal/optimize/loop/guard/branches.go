package guard

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxRecordBytes bounds the records whose fields are loaded whatever a branch decides.
const maxRecordBytes = 32

// branch proves the checks of both arms. If the data decide, it may hope that what an arm reads
// is there in any case: the rows of a table, or the fields of a record.
// Fields are then loaded before the branch, as vectors can take them apart only without a mask.
func (g *guard) branch(s *nest.If, in *scope) {
	conds, early := [2]*nest.Expr{s.Cond, g.n.Not(s.Cond)}, []nest.Stmt(nil)
	if g.hopeful && g.isOnData(s.Cond) && !g.needsScans(s) {
		isFlat := !nest.Contains[*nest.Loop]([]nest.Stmt{s})
		if isFlat {
			early = slices.Concat(g.leadingFields(s.Then, in), g.leadingFields(s.Else, in))
		}
		usesRows := slices.ContainsFunc(g.n.Sites(nil, s), func(site nest.Site) bool { return site.Access.Array.Rows })
		if early != nil || usesRows && (isFlat && len(s.Else) > 0 || g.awaitsResults(s.Cond)) {
			conds, g.Hoped = [2]*nest.Expr{g.n.Bool(true), g.n.Bool(true)}, true
		}
	}
	arms := [2][]nest.Stmt{s.Then, s.Else}
	for i, arm := range arms {
		arms[i] = slices.DeleteFunc(slices.Clone(g.block(arm, g.under(in, conds[i]))), func(s nest.Stmt) bool { return slices.Contains(early, s) })
	}
	for _, load := range early {
		load.(*nest.Assign).Var.IsEarly = true
	}
	in.kept = append(append(in.kept, early...), nest.Branch(s.Cond, arms[0], arms[1])...)
}

// leadingFields returns the loads from short records that an arm makes before it stores anything.
func (g *guard) leadingFields(arm []nest.Stmt, in *scope) (loads []nest.Stmt) {
	for in.loop == nil {
		if in = in.parent; in == nil {
			return nil
		}
	}
	for _, stmt := range arm {
		if nest.Contains[*nest.Store]([]nest.Stmt{stmt}) {
			break
		}
		s, ok := stmt.(*nest.Assign)
		if !ok || s.Value.Kind != nest.KindLoad || g.assignments[s.Var] > 1 || s.Var.Uniform || len(s.Var.Carried) > 0 {
			continue
		}
		a := s.Value.Access
		if step, _ := a.Offset.Coef(in.loop.Counter.Atom).Const(); step > a.Size() && step <= maxRecordBytes && !a.Array.Rows && g.n.IsPlain(a.Offset) && a.Uses.Within(g.n.Counters()) {
			loads = append(loads, s)
		}
	}
	return loads
}

// isOnData reports whether a condition only compares floats, or what the nest loads.
func (g *guard) isOnData(cond *nest.Expr) bool {
	return g.n.ComparesData(cond, func(v *nest.Var) bool { return v.Type.IsFloat() || g.loadOf(v) != nil })
}

// needsScans reports whether data decide a subscript, bound or check under a branch. The guard
// would have to compute that, which only the condition may make safe.
func (g *guard) needsScans(branch *nest.If) bool {
	onData := func(polys ...poly.Poly) bool { return !g.n.Uses(polys...).Within(g.n.Counters()) }
	for s := range nest.Walk([]nest.Stmt{branch}) {
		switch s := s.(type) {
		case *nest.Check:
			if s.OK != nil && len(s.OK.Uses) > 0 || onData(s.Enough...) {
				return true
			}
		case *nest.Loop:
			if onData(s.Bounds()...) {
				return true
			}
		}
	}
	return slices.ContainsFunc(g.n.Sites(nil, branch), func(s nest.Site) bool { return onData(s.Access.Offset, s.Access.Row) })
}

// loadOf returns the access that a variable's one assignment loads, or nil.
func (g *guard) loadOf(v *nest.Var) *nest.Access {
	if value := g.defs[v].value; value != nil && value.Kind == nest.KindLoad {
		return value.Access
	}
	return nil
}

// awaitsResults reports whether a condition reads what the nest computes, so that no scan can replay it.
func (g *guard) awaitsResults(cond *nest.Expr) (awaits bool) {
	g.n.Visitor(func(e *nest.Expr) bool {
		if e.Kind == nest.KindRead && !e.Var.Uniform {
			a := g.loadOf(e.Var)
			awaits = awaits || a == nil || g.written.Has(a.Array.Place)
		}
		return !awaits
	})(cond)
	return awaits
}
