package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// SplitAtDivisors turns each loop whose subscripts hold its counter's quotient or remainder by
// a fixed number into a loop over the quotients around one over the remainders. The order of
// the iterations stays. It takes statements that have no guard yet, and reports whether it
// changed any. Unless hoped is nil it may take a count for a multiple of its own part, and then sets that.
func SplitAtDivisors(n *nest.Nest, stmts []nest.Stmt, hoped *bool) (_ []nest.Stmt, changed bool) {
	stmts = nest.Transform(nil, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if l, ok := s.(*nest.Loop); ok {
			if pieces := splitAtDivisor(n, l, len(outer) == 0, hoped); pieces != nil {
				changed = true
				return pieces
			}
		}
		return []nest.Stmt{s}
	})
	return stmts, changed
}

// A division is a counter's quotient or remainder.
type division struct {
	e         *nest.Expr
	by        poly.Poly
	remainder bool
}

// divisionOf returns e as a division of a counter that is never negative.
func divisionOf(n *nest.Nest, e *nest.Expr, c *nest.Counter) (d division, ok bool) {
	if len(e.Args) == 0 || e.Args[0] != n.Index(c.Poly()) {
		return d, false
	}
	return divisionIn(n, e)
}

// divisionIn returns e as a division of a number that is never negative.
func divisionIn(n *nest.Nest, e *nest.Expr) (d division, ok bool) {
	if e.Kind != nest.KindOp || len(e.Args) != 2 || len(e.Args[1].Uses) > 0 || e.Args[1].Risky {
		return d, false
	}
	const largest = 1 << 20
	switch k, isConst := e.Args[1].Int(); {
	case isConst && (k < 1 || k > largest):
	case e.Op == ir.OpSDiv || e.Op == ir.OpUDiv || e.Op == ir.OpSRem || e.Op == ir.OpURem:
		return division{e, n.Opaque(e.Args[1]), e.Op == ir.OpSRem || e.Op == ir.OpURem}, true
	case isConst && (e.Op == ir.OpAShr || e.Op == ir.OpLShr) && k <= 20:
		return division{e, poly.Const(1 << k), false}, true
	case isConst && e.Op == ir.OpAnd && k&(k+1) == 0:
		return division{e, poly.Const(k + 1), true}, true
	}
	return d, false
}

// divisions returns those of l's counter by the first number that one in a subscript has.
func divisions(n *nest.Nest, l *nest.Loop) (all []division) {
	n.Visit(l.Body, func(e *nest.Expr) bool {
		if d, ok := divisionOf(n, e, l.Counter); ok {
			all = append(all, d)
		}
		return true
	})
	if all == nil {
		return nil
	}
	// A division that can fail has a variable, which stands for it if nothing else sets that.
	assignments := slices.Collect(nest.All[*nest.Assign](l.Body))
	for _, s := range assignments {
		d, ok := divisionOf(n, s.Value, l.Counter)
		if ok && len(s.Var.Carried) == 0 && !slices.ContainsFunc(assignments, func(other *nest.Assign) bool { return other != s && other.Var == s.Var }) {
			all = append(all, division{n.Read(s.Var), d.by, d.remainder})
		}
	}
	var by poly.Poly
	inSubscripts := n.Visitor(func(e *nest.Expr) bool {
		if i := slices.IndexFunc(all, func(d division) bool { return d.e == e }); i >= 0 && by == nil {
			by = all[i].by
		}
		return true
	})
	for _, site := range n.Sites(nil, l) {
		n.Hidden(inSubscripts, site.Access.Offset, site.Access.Row)
	}
	return slices.DeleteFunc(all, func(d division) bool { return !slices.Equal(d.by, by) })
}

func splitAtDivisor(n *nest.Nest, l *nest.Loop, isRoot bool, hoped *bool) []nest.Stmt {
	if l.While != nil || len(l.Lo) != 1 || len(l.Lo[0]) != 0 || len(l.Hi) != 1 || !l.Hi[0].IsInvariant() {
		return nil
	}
	all := divisions(n, l)
	if len(all) == 0 {
		return unrollPeriod(n, l, isRoot)
	}
	total, by := l.Hi[0], all[0].by
	count, isWhole := exactQuotient(total, by)
	var assumed []nest.Stmt
	if _, isConst := by.Const(); !isConst {
		assumed = append(assumed, &nest.Assume{Poly: by.Plus(-1)})
	}
	if parts := partsOf(n, total, by); parts != nil && hoped != nil && !l.IsInnermost() {
		excess := total.Sub(parts.Mul(by))
		count, isWhole, *hoped = parts, true, true
		assumed = append(assumed, &nest.Assume{Poly: excess}, &nest.Assume{Poly: excess.Scale(-1)})
	}
	assignments := slices.Collect(nest.All[*nest.Assign](l.Body))
	if !isWhole && (!l.IsInnermost() || slices.ContainsFunc(assignments, func(s *nest.Assign) bool { return s.Var.Uniform })) {
		return nil // the rest would take a second copy of inner loops, or of what the guard computes once
	}
	around := func(count poly.Poly, body func(quotient poly.Poly) []nest.Stmt) *nest.Loop {
		c := n.NewCounter(l.Counter.Source)
		for _, v := range l.Carried() {
			v.Carried = v.Carried.With(c.Place)
		}
		return nest.Range(c, nil, count, body(c.Poly())...)
	}
	run := func(quotient, length poly.Poly) nest.Stmt {
		r := n.At(l.Counter, quotient.Mul(by).Add(l.Counter.Poly()))
		for _, s := range assignments {
			if !isWhole && len(s.Var.Carried) == 0 {
				r.Rename(s.Var)
			}
		}
		for _, d := range all {
			if r.Exprs[d.e] = n.Index(quotient); d.remainder {
				r.Exprs[d.e] = n.Index(l.Counter.Poly())
			}
		}
		return nest.Range(l.Counter, nil, length, r.Stmts(l.Body...)...)
	}
	if !isWhole {
		count = n.Div(n.Max(total, nil), n.Max(by, poly.Const(1)))
	}
	pieces := []nest.Stmt{around(count, func(quotient poly.Poly) []nest.Stmt { return []nest.Stmt{run(quotient, by)} })}
	if isWhole {
		// The quotient may be divided in turn, as in i/k%k.
		if again := splitAtDivisor(n, pieces[0].(*nest.Loop), isRoot, hoped); again != nil {
			pieces = again
		}
	} else {
		rest := run(count, total.Sub(count.Mul(by))).(*nest.Loop)
		if size, isConst := by.Const(); isConst {
			rest.Hi, rest.Leftover = append(rest.Hi, by.Plus(-1)), size <= 4
		}
		if pieces = append(pieces, rest); isRoot {
			// A guard is for one loop.
			pieces = []nest.Stmt{around(poly.Const(1), func(poly.Poly) []nest.Stmt { return pieces })}
		}
	}
	return append(assumed, pieces...)
}

// partsOf returns groups, if the source has worked out by as total / groups.
func partsOf(n *nest.Nest, total, by poly.Poly) poly.Poly {
	if by.Top() == 0 || !slices.Equal(by, poly.Of(by.Top())) {
		return nil
	}
	v := n.Unknown(by.Top()).Expr.Value
	if v == nil || v.Op != ir.OpSDiv && v.Op != ir.OpUDiv || v.Type != ir.I64 || !slices.Equal(n.Opaque(n.Outside(v.Args[0])), total) {
		return nil
	}
	return n.Opaque(n.Outside(v.Args[1]))
}

// exactQuotient returns total / by, if that is a polynomial.
func exactQuotient(total, by poly.Poly) (poly.Poly, bool) {
	if c, isConst := by.Const(); isConst {
		return total.DivExact(c)
	}
	if len(by) != 1 || by[0].Coef != 1 {
		return nil, false
	}
	quotient, rest := total.Divide(by[0].Mono)
	return quotient, len(rest) == 0
}
