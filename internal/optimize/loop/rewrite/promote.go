package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// Promote keeps in a variable each element that one of the statements' loops
// stores to again and again, such as c[i*n+j] in a sum over k.
func (r *Rewriter) Promote(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	var result []nest.Stmt
	for _, s := range stmts {
		l, ok := s.(*nest.Loop)
		if !ok {
			result = append(result, s)
			continue
		}
		var after []nest.Stmt
		for last := len(result) - 1; last >= 0 && r.onlyUpdates(outer, result[last], l); last-- {
			first := result[last].(*nest.Store)
			if r.Reads(result[last+1:]...).Meets(first.Access.Array.Peers) {
				break
			}
			v := r.NewVar(first.Access.Type)
			v.Carried, result[last] = nest.Writes(l), &nest.Assign{Var: v, Value: first.Value}
			l, after = r.keepIn(v, first.Access, l), slices.Insert(after, 0, nest.Stmt(&nest.Store{Access: first.Access, Value: r.Read(v)}))
		}
		for _, element := range r.promotable(outer, l) {
			band := Band(l)
			_, runs, ok := r.Scan(outer, band)
			if !ok {
				break
			}
			v := r.NewVar(element.Type)
			v.Carried, v.Name = nest.Writes(l), "an element of "+element.Array.Name()
			start := r.Choose(runs, r.Load(element), r.Outside(ir.Zero(element.Type)))
			if last := len(result) - 1; last >= 0 {
				if store, ok := result[last].(*nest.Store); ok && store.Access == element {
					result, start, runs = result[:last], store.Value, r.Bool(true)
				}
			}
			result = append(result, &nest.Assign{Var: v, Value: start})
			after = append(after, nest.Branch(runs, []nest.Stmt{&nest.Store{Access: element, Value: r.Read(v)}}, nil)...)
			l = r.keepIn(v, element, l)
		}
		result = append(append(result, l), after...)
	}
	return result
}

// onlyUpdates reports whether s is a store whose element l then stores to under some condition,
// and reaches by no other subscript.
func (r *Rewriter) onlyUpdates(outer []*nest.Loop, s nest.Stmt, l *nest.Loop) bool {
	first, ok := s.(*nest.Store)
	if !ok || !nest.Contains[*nest.If](l.Body) || first.Access.Uses.Meets(nest.Writes(l)) || !r.IsPlain(first.Access.Offset) {
		return false
	}
	sites := r.Sites(outer, l)
	others := slices.DeleteFunc(slices.Clone(sites), func(s nest.Site) bool { return s.Access == first.Access })
	return slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Writes && s.Access == first.Access }) &&
		!r.Depend.Any([]nest.Site{{Access: first.Access, Writes: true, Loops: outer}}, others, depend.Relation{Moving: nest.Writes(l)})
}

// promoteUpdates keeps in a variable each element that an innermost loop only stores to under a
// condition on data, as in a count or a minimum. It is stored afterwards if it has changed.
func (r *Rewriter) promoteUpdates(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
	l, ok := s.(*nest.Loop)
	if !ok || l.While != nil || !l.IsInnermost() || !nest.Contains[*nest.If](l.Body) {
		return []nest.Stmt{s}
	}
	var before, after []nest.Stmt
	sites, writes, done := r.Sites(outer, l), nest.Writes(l), map[*nest.Access]bool{}
	isThere := func(s nest.Site) bool { // the guard has found it in range whatever the data are
		return !slices.ContainsFunc(s.Conds, func(cond *nest.Expr) bool { return !r.ComparesData(cond, func(v *nest.Var) bool { return !v.Uniform }) })
	}
	for _, store := range sites {
		a := store.Access
		if !store.Writes || len(store.Conds) == 0 || done[a] || a.Uses.Meets(writes) || !r.IsPlain(a.Offset) || a.Type.IsVector() || r.Uses(l.Bounds()...).Meets(writes) {
			continue
		}
		done[a] = true
		others := slices.DeleteFunc(slices.Clone(sites), func(s nest.Site) bool { return s.Access == a })
		if !slices.ContainsFunc(sites, func(s nest.Site) bool { return s.Access == a && isThere(s) }) ||
			r.Depend.Any([]nest.Site{{Access: a, Writes: true, Loops: nest.Inside(outer, l)}}, others, depend.Relation{Moving: writes}) {
			continue
		}
		first, v := r.NewVar(a.Type), r.NewVar(a.Type)
		v.Carried, v.Name = writes, "an element of "+a.Array.Name()
		bits := func(v *nest.Var) *nest.Expr {
			if v.Type.IsInt() {
				return r.Read(v)
			}
			return r.Op(ir.OpBitcast, ir.Int(v.Type.Bits), r.Read(v))
		}
		before = append(before, &nest.Assign{Var: first, Value: r.Choose(r.Runs(l), r.Load(a), r.Outside(ir.Zero(a.Type)))}, &nest.Assign{Var: v, Value: r.Read(first)})
		after = append(after, nest.Branch(r.Compare(ir.NE, bits(v), bits(first)), []nest.Stmt{&nest.Store{Access: a, Value: r.Read(v)}}, nil)...)
		l = r.keepIn(v, a, l)
	}
	if before == nil {
		return []nest.Stmt{s}
	}
	for range maxChoices {
		l = l.WithBody(r.forward(nest.Transform(nil, l.Body, r.toChoices))...)
	}
	return slices.Concat(before, []nest.Stmt{l}, after)
}

// toChoices turns an if that only assigns one variable into a choice between that and its old value.
func (r *Rewriter) toChoices(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
	if branch, ok := s.(*nest.If); ok && len(branch.Then) == 1 && len(branch.Else) == 0 {
		if a, ok := branch.Then[0].(*nest.Assign); ok && len(a.Var.Carried) > 0 {
			s = &nest.Assign{Var: a.Var, Value: r.Choose(branch.Cond, a.Value, r.Read(a.Var))}
		}
	}
	return []nest.Stmt{s}
}

// promotable returns the elements that every iteration of l's band stores to,
// and that nothing in it reaches by another subscript.
func (r *Rewriter) promotable(outer []*nest.Loop, l *nest.Loop) []*nest.Access {
	band, writes := Band(l), nest.Writes(l)
	var elements []*nest.Access
	var sites []nest.Site
	for _, s := range band[len(band)-1].Body {
		store, ok := s.(*nest.Store)
		if !ok || store.Access.Uses.Meets(writes) || slices.Contains(elements, store.Access) || r.Uses(l.Bounds()...).Meets(writes) {
			continue
		}
		if sites == nil {
			sites = r.Sites(outer, l)
		}
		others := slices.DeleteFunc(slices.Clone(sites), func(s nest.Site) bool { return s.Access == store.Access })
		own := nest.Site{Access: store.Access, Writes: true, Loops: nest.Inside(outer, band...)}
		if !r.Depend.Any([]nest.Site{own}, others, depend.Relation{Moving: writes}) {
			elements = append(elements, store.Access)
		}
	}
	return elements
}

func (r *Rewriter) keepIn(v *nest.Var, element *nest.Access, l *nest.Loop) *nest.Loop {
	replacer := r.NewReplacer()
	replacer.Exprs[r.Load(element)] = r.Read(v)
	return l.WithBody(nest.Transform(nil, replacer.Stmts(l.Body...), func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if store, ok := s.(*nest.Store); ok && store.Access == element {
			s = &nest.Assign{Var: v, Value: store.Value}
		}
		return []nest.Stmt{s}
	})...)
}
