package guard

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxRecordBytes bounds the records whose fields are loaded whatever a branch decides.
const maxRecordBytes = 32

// branch proves the checks of both arms. If the data decide, it may hope that what an arm reads
// is there in any case: the rows of a dynamic program's table, or the fields of a record.
// Those are then loaded before the branch, as vectors can take them apart only without a mask.
func (g *guard) branch(s *nest.If, in *scope) {
	conds, early := [2]*nest.Expr{s.Cond, g.n.Not(s.Cond)}, []nest.Stmt(nil)
	if g.hopeful && !nest.Contains[*nest.Loop]([]nest.Stmt{s}) && g.isOnData(s.Cond) {
		early = slices.Concat(g.leadingFields(s.Then, in), g.leadingFields(s.Else, in))
		if early != nil || len(s.Else) > 0 && slices.ContainsFunc(g.n.Sites(nil, s), func(site nest.Site) bool { return site.Access.Array.Rows }) {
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

// isOnData reports whether a condition only compares what the nest loads.
func (g *guard) isOnData(cond *nest.Expr) bool {
	return g.n.ComparesData(cond, func(v *nest.Var) bool { return g.defs[v].value != nil && g.defs[v].value.Kind == nest.KindLoad })
}
