package guard

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// heeded returns the condition under which the guard takes a branch's first arm to run, and
// that for its second. If the data pick between cells of a table of rows, as in a dynamic
// program, it hopes that the rows of both arms are there in any case.
func (g *guard) heeded(s *nest.If) (then, otherwise *nest.Expr) {
	usesRows := slices.ContainsFunc(g.n.Sites(nil, s), func(site nest.Site) bool { return site.Access.Array.Rows })
	if !g.hopeful || len(s.Else) == 0 || !usesRows || nest.Contains[*nest.Loop]([]nest.Stmt{s}) || !g.isOnData(s.Cond) {
		return s.Cond, g.n.Not(s.Cond)
	}
	g.Hoped = true
	return g.n.Bool(true), g.n.Bool(true)
}

// isOnData reports whether a condition only compares what the nest loads, so that it bounds no subscript.
func (g *guard) isOnData(cond *nest.Expr) bool {
	ok := len(cond.Uses) > 0
	g.n.Visitor(func(e *nest.Expr) bool {
		switch def := g.defs[e.Var].value; {
		case e.Kind == nest.KindRead:
			ok = ok && def != nil && def.Kind == nest.KindLoad
		case e.Kind != nest.KindOp:
			ok = ok && e.Kind == nest.KindOutside && (e.Value.IsConst() || e.Type != ir.I64 && e.Type != ir.I1)
		}
		return true
	})(cond)
	return ok
}
