package nest

import (
	"iter"
	"slices"
)

// Walk yields each statement, and after it those inside it.
func Walk(stmts []Stmt) iter.Seq[Stmt] {
	return func(yield func(Stmt) bool) { walk(stmts, yield) }
}

func walk(stmts []Stmt, yield func(Stmt) bool) bool {
	for _, s := range stmts {
		if !yield(s) {
			return false
		}
		switch s := s.(type) {
		case *If:
			if !walk(s.Then, yield) || !walk(s.Else, yield) {
				return false
			}
		case *Loop:
			if !walk(s.Body, yield) {
				return false
			}
		}
	}
	return true
}

// All yields the statements of type T at any depth.
func All[T Stmt](stmts []Stmt) iter.Seq[T] {
	return func(yield func(T) bool) {
		walk(stmts, func(s Stmt) bool {
			t, ok := s.(T)
			return !ok || yield(t)
		})
	}
}

// Contains reports whether there is a statement of type T at any depth.
func Contains[T Stmt](stmts []Stmt) bool {
	for range All[T](stmts) {
		return true
	}
	return false
}

// Exprs yields the expressions that s itself computes, not those of statements inside it.
func (n *Nest) Exprs(s Stmt, yield func(*Expr)) {
	switch s := s.(type) {
	case *Assign:
		yield(s.Value)
	case *Store:
		yield(s.Value)
		n.Hidden(yield, s.Access.Row, s.Access.Offset)
	case *If:
		yield(s.Cond)
	case *Loop:
		n.Hidden(yield, s.Lo...)
		if n.Hidden(yield, s.Hi...); s.While != nil {
			yield(n.Read(s.While))
		}
	case *Bail:
		yield(s.OK)
	}
}

// Visit offers visit each distinct expression of the statements at any depth,
// and the parts of those for which it returns true.
func (n *Nest) Visit(stmts []Stmt, visit func(*Expr) bool) {
	visitor := n.Visitor(visit)
	for s := range Walk(stmts) {
		n.Exprs(s, visitor)
	}
}

// Reads returns the places that the statements' expressions and addresses depend on.
func (n *Nest) Reads(stmts ...Stmt) Set {
	var reads Set
	for s := range Walk(stmts) {
		n.Exprs(s, func(e *Expr) { reads = reads.Union(e.Uses) })
		switch s := s.(type) {
		case *Store:
			reads = reads.Union(s.Access.Uses)
		case *Loop:
			reads = reads.Union(n.Uses(s.Bounds()...))
		}
	}
	return reads
}

// Writes returns the variables, arrays and counters that the statements may change.
func Writes(stmts ...Stmt) Set {
	var writes Set
	for s := range Walk(stmts) {
		switch s := s.(type) {
		case *Assign:
			writes = writes.With(s.Var.Place)
		case *Store:
			writes = writes.Union(s.Access.Array.Peers)
		case *Loop:
			writes = writes.With(s.Counter.Place)
		case *Reserve:
			writes = writes.With(s.Array.Place)
		}
	}
	return writes
}

// Carried returns the variables that l passes from one iteration to the next.
func (l *Loop) Carried() []*Var {
	var vars []*Var
	for s := range All[*Assign](l.Body) {
		if s.Var.Carried.Has(l.Counter.Place) && !slices.Contains(vars, s.Var) {
			vars = append(vars, s.Var)
		}
	}
	return vars
}

// Varying returns the places that differ between iterations of l that run in
// step: its counter, and the variables that follow from that.
func (n *Nest) Varying(l *Loop) Set {
	varying := Set{}.With(l.Counter.Place)
	for _, v := range l.Carried() {
		varying = varying.With(v.Place)
	}
	changed := true
	var spread func(stmts []Stmt, diverged bool)
	spread = func(stmts []Stmt, diverged bool) {
		for _, s := range stmts {
			switch s := s.(type) {
			case *Assign:
				if !varying.Has(s.Var.Place) && (diverged || s.Value.Uses.Meets(varying)) {
					varying, changed = varying.With(s.Var.Place), true
				}
			case *If:
				spread(s.Then, diverged || s.Cond.Uses.Meets(varying))
				spread(s.Else, diverged || s.Cond.Uses.Meets(varying))
			case *Loop:
				spread(s.Body, diverged || n.Uses(s.Bounds()...).Meets(varying))
			}
		}
	}
	for changed {
		changed = false
		spread(l.Body, false)
	}
	return varying
}

// A Site is a load or store at its place in a tree.
type Site struct {
	Access *Access
	Writes bool
	// Loops lists the loops around it, from the outside in.
	Loops []*Loop
	// Conds lists the conditions under which it runs.
	Conds []*Expr
	// Order grows with the place of its statement in the tree.
	Order int
}

// Sites lists the loads and stores of statements that lie inside the outer
// loops. A statement's loads come before its store.
func (n *Nest) Sites(outer []*Loop, stmts ...Stmt) []Site {
	c := siteCollector{n: n, seen: map[*Expr]int{}}
	c.stmts(stmts, Site{Loops: slices.Clip(outer)})
	return c.sites
}

type siteCollector struct {
	n     *Nest
	sites []Site
	order int
	// seen holds the scope in which an expression was last walked: a statement,
	// or an arm of a choice inside one.
	seen   map[*Expr]int
	scopes int
}

func (c *siteCollector) stmts(stmts []Stmt, at Site) {
	for _, s := range stmts {
		c.order++
		c.scopes++
		at.Order = c.order
		scopes := []int{c.scopes}
		c.n.Exprs(s, func(e *Expr) { c.expr(e, at, scopes) })
		switch s := s.(type) {
		case *Store:
			c.sites = append(c.sites, Site{s.Access, true, at.Loops, at.Conds, at.Order})
		case *If:
			c.stmts(s.Then, at.under(s.Cond))
			c.stmts(s.Else, at.under(c.n.Not(s.Cond)))
		case *Loop:
			c.stmts(s.Body, Site{Loops: slices.Clip(append(at.Loops, s)), Conds: at.Conds})
		}
	}
}

func (at Site) under(cond *Expr) Site {
	at.Conds = slices.Concat(at.Conds, Conjuncts(cond))
	return at
}

func (c *siteCollector) expr(e *Expr, at Site, scopes []int) {
	if !e.Risky || slices.Contains(scopes, c.seen[e]) {
		return
	}
	c.seen[e] = scopes[len(scopes)-1]
	if e.Kind == KindChoose {
		c.expr(e.Args[0], at, scopes)
		for arm, cond := range []*Expr{e.Args[0], c.n.Not(e.Args[0])} {
			c.scopes++
			c.expr(e.Args[1+arm], at.under(cond), append(slices.Clip(scopes), c.scopes))
		}
		return
	}
	c.n.Operands(e, func(operand *Expr) { c.expr(operand, at, scopes) })
	if e.Kind == KindLoad {
		at.Access = e.Access
		c.sites = append(c.sites, at)
	}
}
