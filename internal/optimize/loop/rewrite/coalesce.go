package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// coalesce gives a sum one variable where an if around an inner loop has made it several.
func (r *Rewriter) coalesce(stmts []nest.Stmt) []nest.Stmt {
	readers := map[*nest.Var]int{}
	for s := range nest.Walk(stmts) {
		r.Exprs(s, r.Visitor(func(e *nest.Expr) bool {
			if e.Kind == nest.KindRead {
				readers[e.Var]++
			}
			return true
		}))
	}
	block := func(stmts []nest.Stmt) (result []nest.Stmt) {
		for _, s := range stmts {
			if back, ok := s.(*nest.Assign); ok && back.Value.Kind == nest.KindRead && len(back.Var.Carried) > 0 && !r.Live.Has(back.Value.Var.Place) {
				if joined, ok := r.assignDirectly(result, back.Value.Var, back.Var, readers); ok {
					result = joined
					continue
				}
			}
			result = append(result, s)
		}
		return result
	}
	// Each round takes the copy one level further in.
	var descend func(stmts []nest.Stmt) []nest.Stmt
	descend = func(stmts []nest.Stmt) []nest.Stmt {
		stmts = block(stmts)
		for i, s := range stmts {
			switch s := s.(type) {
			case *nest.If:
				stmts[i] = &nest.If{Cond: s.Cond, Then: descend(s.Then), Else: descend(s.Else)}
			case *nest.Loop:
				stmts[i] = s.WithBody(descend(s.Body)...)
			}
		}
		return stmts
	}
	return descend(stmts)
}

// assignDirectly returns statements that leave in sum what these leave in temp, which is
// either what an if around a loop chooses, or a copy of sum that a loop works on.
func (r *Rewriter) assignDirectly(stmts []nest.Stmt, temp, sum *nest.Var, readers map[*nest.Var]int) ([]nest.Stmt, bool) {
	touches := func(v *nest.Var, stmts ...nest.Stmt) bool {
		return r.Reads(stmts...).Has(v.Place) || nest.Writes(stmts...).Has(v.Place)
	}
	first := slices.IndexFunc(stmts, func(s nest.Stmt) bool { return touches(temp, s) })
	if first < 0 || temp == sum || !nest.Contains[*nest.Loop](stmts[first:]) {
		return nil, false
	}
	rest := stmts[first+1:]
	switch s := stmts[first].(type) {
	case *nest.If:
		if readers[temp] > 1 || len(temp.Carried) > 0 || touches(sum, rest...) || touches(temp, rest...) || !r.endsWith(s.Then, temp, sum) || !r.endsWith(s.Else, temp, sum) {
			return nil, false
		}
	case *nest.Assign:
		own := 1 // the copy back
		for inner := range nest.Walk(rest) {
			r.Exprs(inner, r.Visitor(func(e *nest.Expr) bool {
				if e.Var == temp {
					own++
				}
				return true
			}))
		}
		if s.Var != temp || s.Value.Var != sum || touches(sum, rest...) || readers[temp] != own || !temp.Carried.Within(nest.Writes(rest...)) {
			return nil, false
		}
		sum.Carried = sum.Carried.Union(temp.Carried)
	default:
		return nil, false
	}
	replacer := r.NewReplacer()
	replacer.Vars, replacer.Exprs[r.Read(temp)] = map[*nest.Var]*nest.Var{temp: sum}, r.Read(sum)
	readers[sum] += readers[temp]
	return append(stmts[:first:first], nest.Transform(nil, replacer.Stmts(stmts[first:]...), func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if same, ok := s.(*nest.Assign); ok && same.Value.Var == same.Var {
			return nil
		}
		return []nest.Stmt{s}
	})...), true
}

// endsWith reports whether an arm sets temp on each of its paths, and has done with sum by then.
func (r *Rewriter) endsWith(arm []nest.Stmt, temp, sum *nest.Var) bool {
	at := slices.IndexFunc(arm, func(s nest.Stmt) bool { return nest.Writes(s).Has(temp.Place) })
	if at < 0 || nest.Writes(arm...).Has(sum.Place) || r.Reads(arm[at+1:]...).Has(sum.Place) || nest.Writes(arm[at+1:]...).Has(temp.Place) {
		return false
	}
	branch, isIf := arm[at].(*nest.If)
	_, isAssign := arm[at].(*nest.Assign)
	return isAssign || isIf && r.endsWith(branch.Then, temp, sum) && r.endsWith(branch.Else, temp, sum)
}

// dropImplied settles the tests of counters that the bounds of the loops around decide,
// such as those in an image's At, and divides by shifts where they show that this is right.
func (r *Rewriter) dropImplied(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	replacer, domain := r.NewReplacer(), nest.DomainOf(outer)
	find := r.Visitor(func(e *nest.Expr) bool {
		if e.Kind == nest.KindHolds && len(e.Uses) > 0 && domain.Implies(e.Poly) {
			replacer.Exprs[e] = r.Bool(true)
		} else if e.Kind == nest.KindHolds && len(e.Uses) > 0 && domain.Implies(e.Poly.Scale(-1).Plus(-1)) {
			replacer.Exprs[e] = r.Bool(false)
		} else if p, shifted := r.asShift(e); shifted != nil && r.IsOpaque(e) && domain.Implies(p) {
			replacer.Exprs[e] = shifted
		}
		return e.Uses.Meets(r.Counters())
	})
	var result []nest.Stmt
	for _, s := range stmts {
		switch s := s.(type) {
		case *nest.Loop:
			result = append(result, s.WithBody(r.dropImplied(nest.Inside(outer, s), s.Body)...))
		case *nest.If:
			find(s.Cond)
			result = append(result, nest.Branch(replacer.Expr(s.Cond), r.dropImplied(outer, s.Then), r.dropImplied(outer, s.Else))...)
		default:
			r.Exprs(s, find)
			if r.keepsDimensions(replacer, s) {
				result = append(result, replacer.Stmts(s)...)
			} else {
				result = append(result, s)
			}
		}
	}
	return result
}

// asShift returns the dividend of a division by a power of two, and the shift that equals it unless that is negative.
func (r *Rewriter) asShift(e *nest.Expr) (poly.Poly, *nest.Expr) {
	if !e.Is(ir.OpSDiv) || e.Args[0].Kind != nest.KindIndex || !r.IsPlain(e.Args[0].Poly) {
		return nil, nil
	}
	for shift := range int64(4) {
		if e.Args[1] == r.Const(ir.I64, 2<<shift) {
			return e.Args[0].Poly, r.Op(ir.OpAShr, ir.I64, e.Args[0], r.Const(ir.I64, shift+1))
		}
	}
	return nil, nil
}

// keepsDimensions reports whether a replacer leaves each element of a written array in the row where
// the guard found it: i*n + max(j, n-4) is in row i, but i*n + n-4 divides into row i+1.
func (r *Rewriter) keepsDimensions(replacer *nest.Replacer, stmts ...nest.Stmt) bool {
	return !slices.ContainsFunc(r.Sites(nil, stmts...), func(s nest.Site) bool {
		g := r.Depend.GroupOf(s.Access)
		if g == nil || !g.Written || len(g.Strides) == 0 || r.IsPlain(s.Access.Offset) {
			return false
		}
		before, after := r.Depend.Subscripts(s.Access, len(g.Strides)), r.Depend.Subscripts(replacer.Access(s.Access), len(g.Strides))
		return !slices.EqualFunc(before, after, func(p, q poly.Poly) bool { return slices.Equal(replacer.Poly(p), q) })
	})
}
