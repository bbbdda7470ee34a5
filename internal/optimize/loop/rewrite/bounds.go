package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// tighten turns a test of its counter around a loop's whole body into bounds, and
// moves tests of outer counters out, where those loops can do the same. A short
// loop with a constant count keeps its bounds, since it unrolls.
func (r *Rewriter) tighten(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
	l, ok := s.(*nest.Loop)
	if !ok || l.While != nil {
		return []nest.Stmt{s}
	}
	cond, body := r.condition(l.Body)
	if cond == nil {
		return []nest.Stmt{s}
	}
	tight, writes := l.WithBody(), nest.Writes(l)
	tight.Lo, tight.Hi = slices.Clip(l.Lo), slices.Clip(l.Hi)
	inside, outside := r.Bool(true), r.Bool(true)
	for _, part := range nest.Conjuncts(cond) {
		slope, rest := part.Poly.Divide(poly.Monomial{l.Counter.Atom})
		switch step, _ := slope.Const(); {
		case part.Kind != nest.KindHolds || r.Uses(rest).Meets(writes) || len(slope) > 0 && (step != 1 && step != -1 || !r.IsPlain(rest) || unrolls(l)):
			inside = r.And(inside, part)
		case step == 1:
			tight.Lo = append(tight.Lo, rest.Scale(-1))
		case step == -1:
			tight.Hi = append(tight.Hi, rest.Plus(1))
		default:
			outside = r.And(outside, part)
		}
	}
	if _, always := inside.Int(); (!always || unrolls(l)) && (outside == r.Bool(true) || nest.Contains[*nest.Store](body)) {
		return []nest.Stmt{s} // a test between the loops would keep them from changing places
	}
	tight.Body = nest.Branch(inside, body, nil)
	return nest.Branch(outside, []nest.Stmt{tight}, nil)
}

func unrolls(l *nest.Loop) bool {
	trips, exact := l.MaxTrips()
	return exact && trips <= 16
}

// splitAtTest cuts a loop in two where a test of its counter picks between inner loops and
// other work, as the mask of causal attention does.
func (r *Rewriter) splitAtTest(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
	l, ok := s.(*nest.Loop)
	if !ok || l.While != nil || len(outer) == 0 || unrolls(l) {
		return []nest.Stmt{s}
	}
	hasLoop := func(s nest.Stmt) bool { return nest.Contains[*nest.Loop]([]nest.Stmt{s}) }
	at := slices.IndexFunc(l.Body, hasLoop)
	if at < 0 || slices.ContainsFunc(l.Body[at+1:], hasLoop) {
		return []nest.Stmt{s}
	}
	branch, ok := l.Body[at].(*nest.If)
	if !ok || branch.Cond.Kind != nest.KindHolds {
		return []nest.Stmt{s}
	}
	slope, rest := branch.Cond.Poly.Divide(poly.Monomial{l.Counter.Atom})
	early, late, cut := branch.Else, branch.Then, rest.Scale(-1)
	switch step, _ := slope.Const(); {
	case step != 1 && step != -1 || r.Uses(rest).Meets(nest.Writes(l)):
		return []nest.Stmt{s}
	case step == -1:
		early, late, cut = late, early, rest.Plus(1)
	}
	with := func(arm []nest.Stmt) *nest.Loop { return l.WithBody(slices.Concat(l.Body[:at], arm, l.Body[at+1:])...) }
	first, second := with(early), with(late)
	first.Hi, second.Lo = append(slices.Clip(l.Hi), cut), append(slices.Clip(l.Lo), cut)
	return []nest.Stmt{first, second}
}

// unguard takes a loop out of an if whose other arm runs only when the loop would
// not. C compilers put such tests around loops, and they hide the shape of a nest.
func (r *Rewriter) unguard(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
	branch, ok := s.(*nest.If)
	if !ok {
		return []nest.Stmt{s}
	}
	for _, arms := range []nest.If{*branch, {Cond: r.Not(branch.Cond), Then: branch.Else, Else: branch.Then}} {
		// Only harmless assignments may come before the loop.
		at := slices.IndexFunc(arms.Else, func(s nest.Stmt) bool {
			a, ok := s.(*nest.Assign)
			return !ok || a.Value.Risky || len(a.Var.Carried) == 0
		})
		if at < 0 || !r.neverRuns(arms.Else[at], arms.Cond) {
			continue
		}
		moved := arms.Else[: at+1 : at+1]
		if nest.Writes(moved...).Meets(r.Reads(arms.Then...).Union(arms.Cond.Uses)) || !startOwnVariables(moved[:at], moved[at].(*nest.Loop)) {
			continue
		}
		return append(moved, nest.Branch(arms.Cond, arms.Then, arms.Else[at+1:])...)
	}
	return []nest.Stmt{s}
}

// neverRuns reports whether s is a loop that has no iteration when cond holds.
func (r *Rewriter) neverRuns(s nest.Stmt, cond *nest.Expr) bool {
	l, ok := s.(*nest.Loop)
	if !ok || l.While != nil {
		return false
	}
	domain := l.Domain()
	for _, part := range nest.Conjuncts(cond) {
		if part.Kind == nest.KindHolds {
			domain = append(domain, part.Poly)
		}
	}
	return !poly.Feasible(nil, domain) && r.Uses(l.Bounds()...).Within(r.Counters()) && !r.Runs(l).Risky
}

// startOwnVariables reports whether the statements only set variables that l alone carries.
func startOwnVariables(stmts []nest.Stmt, l *nest.Loop) bool {
	inside := nest.Writes(l)
	return !slices.ContainsFunc(stmts, func(s nest.Stmt) bool { return !s.(*nest.Assign).Var.Carried.Within(inside) })
}

// condition returns the test without which the statements do nothing, if there is
// one, and what they do under it.
func (r *Rewriter) condition(stmts []nest.Stmt) (cond *nest.Expr, body []nest.Stmt) {
	for _, s := range stmts {
		var own *nest.Expr
		switch s := s.(type) {
		case *nest.If:
			if len(s.Else) == 0 {
				own, body = s.Cond, append(body, s.Then...)
			} else if len(s.Then) == 0 {
				own, body = r.Not(s.Cond), append(body, s.Else...)
			}
		case *nest.Assign:
			if e := s.Value; e.Is(ir.OpSelect) && e.Args[2].Var == s.Var {
				own, body = e.Args[0], append(body, &nest.Assign{Var: s.Var, Value: e.Args[1]})
			} else if e.Is(ir.OpSelect) && e.Args[1].Var == s.Var {
				own, body = r.Not(e.Args[0]), append(body, &nest.Assign{Var: s.Var, Value: e.Args[2]})
			}
		}
		if own == nil || cond != nil && own != cond {
			return nil, nil
		}
		cond = own
	}
	return cond, body
}
