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
