package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxReordered bounds the statements that are put in another order, as all pairs are tested.
const maxReordered = 40

// Reorder returns an innermost loop with its loads and statements in an order in which
// no iteration needs a later statement of an earlier one, if there is such an order.
// Its iterations can then run in step.
func (r *Rewriter) Reorder(outer []*nest.Loop, l *nest.Loop) (*nest.Loop, bool) {
	body := r.loadsApart(l.Body)
	if len(body) > maxReordered {
		return nil, false
	}
	l = l.WithBody(body...)
	sites := make([][]nest.Site, len(body))
	for i, s := range body {
		sites[i] = r.Sites(nest.Inside(outer, l), s)
	}
	sameIteration := depend.Relation{Moving: nest.Writes(body...)}
	laterIteration := depend.Relation{Moving: nest.Writes(l), Later: l.Counter}
	sharesVariable := func(writer, user nest.Stmt) bool {
		for v := range nest.Writes(writer).All {
			if r.Vars().Has(v) && r.Reads(user).Union(nest.Writes(user)).Has(v) {
				return true
			}
		}
		return false
	}
	waitsFor := make([][]int, len(body))
	for j := range body {
		for i := range body {
			if i < j && (sharesVariable(body[i], body[j]) || sharesVariable(body[j], body[i]) || r.Depend.Any(sites[i], sites[j], sameIteration)) ||
				i != j && r.Depend.Any(sites[i], sites[j], laterIteration) {
				waitsFor[j] = append(waitsFor[j], i)
			}
		}
	}
	var order []nest.Stmt
	done := make([]bool, len(body))
	for j := 0; j < len(body); j++ {
		if !done[j] && !slices.ContainsFunc(waitsFor[j], func(i int) bool { return !done[i] }) {
			order, done[j] = append(order, body[j]), true
			j = -1
		}
	}
	return l.WithBody(order...), len(order) == len(body)
}

// loadsApart gives a statement of its own to each load that is sure to run, from memory that the statements write.
func (r *Rewriter) loadsApart(stmts []nest.Stmt) (apart []nest.Stmt) {
	writes := nest.Writes(stmts...)
	for _, s := range stmts {
		if _, isBranch := s.(*nest.If); isBranch {
			apart = append(apart, s)
			continue
		}
		replacer := r.NewReplacer()
		for _, site := range r.Sites(nil, s) {
			a := site.Access
			if load := r.Load(a); !site.Writes && len(site.Conds) == 0 && writes.Has(a.Array.Place) && r.IsPlain(a.Offset) && !r.IsOpaque(load) {
				v := r.NewVar(a.Type)
				apart, replacer.Exprs[load] = append(apart, &nest.Assign{Var: v, Value: load}), r.Read(v)
			}
		}
		apart = append(apart, replacer.Stmts(s)...)
	}
	return apart
}
