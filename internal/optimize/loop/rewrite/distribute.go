package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxDistributed bounds the statements of a loop that is split, as all pairs are tested.
const maxDistributed = 16

// Distribute splits l and the loops inside it into as many loops as their
// dependences allow, and reports whether it split any.
func (r *Rewriter) Distribute(outer []*nest.Loop, l *nest.Loop) (stmts []nest.Stmt, split bool) {
	stmts = nest.Transform(outer, []nest.Stmt{l}, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		l, ok := s.(*nest.Loop)
		if !ok || l.While != nil || len(l.Body) < 2 || len(l.Body) > maxDistributed || r.Uses(l.Bounds()...).Meets(nest.Writes(l)) {
			return []nest.Stmt{s}
		}
		pieces := r.split(outer, l)
		if body, ok := r.reload(nest.Inside(outer, l), l.Body); ok {
			if more := r.split(outer, l.WithBody(body...)); len(more) > len(pieces) {
				pieces = more
			}
		}
		split = split || len(pieces) > 1
		return pieces
	})
	return stmts, split
}

// reload has the loops that follow the store of a variable read the element instead,
// so that the variable no longer ties them to what made it. It reports whether any do.
func (r *Rewriter) reload(outer []*nest.Loop, body []nest.Stmt) (_ []nest.Stmt, changed bool) {
	body = slices.Clone(body)
	isIrregular := func(s nest.Site) bool { return !r.IsPlain(s.Access.Offset) || !r.IsPlain(s.Access.Row) }
	for i, s := range body {
		store, ok := s.(*nest.Store)
		if !ok || store.Value.Kind != nest.KindRead || !store.Value.Type.IsFloat() {
			continue
		}
		v, element, moving := store.Value.Var, r.Load(store.Access), nest.Writes(body[i+1:]...)
		for j := i + 1; j < len(body) && !moving.Has(v.Place) && !r.changes(outer, body[j], nest.Writes(body[j]), moving, element); j++ {
			if _, isLoop := body[j].(*nest.Loop); isLoop && r.Reads(body[j]).Has(v.Place) && !slices.ContainsFunc(r.Sites(nil, body[j]), isIrregular) {
				replacer := r.NewReplacer()
				replacer.Exprs[store.Value] = element
				body[j], changed = replacer.Stmts(body[j])[0], true
			}
		}
	}
	return body, changed
}

// split makes a loop of each cycle in the graph of which statement must run before which.
func (r *Rewriter) split(outer []*nest.Loop, l *nest.Loop) []nest.Stmt {
	before := r.precedence(outer, l)
	var loops []nest.Stmt
	done := make([]bool, len(l.Body))
	for i := 0; i < len(l.Body); i++ {
		ready := !done[i]
		for j := range l.Body {
			ready = ready && (done[j] || !before[j][i] || before[i][j])
		}
		if !ready {
			continue
		}
		var body []nest.Stmt
		for j, s := range l.Body {
			if j == i || before[i][j] && before[j][i] {
				body, done[j] = append(body, s), true
			}
		}
		loops, i = append(loops, l.WithBody(body...)), -1
	}
	return loops
}

// precedence returns, for each pair of l's statements, whether some run of the
// first must come before some run of the second, directly or not.
func (r *Rewriter) precedence(outer []*nest.Loop, l *nest.Loop) [][]bool {
	count := len(l.Body)
	before := make([][]bool, count)
	sites, assigned, used := make([][]nest.Site, count), make([]nest.Set, count), make([]nest.Set, count)
	for i, s := range l.Body {
		before[i], sites[i] = make([]bool, count), r.Sites(nest.Inside(outer, l), s)
		for a := range nest.All[*nest.Assign](l.Body[i : i+1]) {
			assigned[i] = assigned[i].With(a.Var.Place)
		}
		used[i] = r.Reads(s).Union(assigned[i])
	}
	sameIteration := depend.Relation{Moving: nest.Writes(l.Body...)}
	laterIteration := depend.Relation{Moving: nest.Writes(l), Later: l.Counter}
	for i := range count {
		for j := range count {
			before[i][j] = i != j && (assigned[i].Meets(used[j]) || assigned[j].Meets(used[i]) ||
				i < j && r.Depend.Any(sites[i], sites[j], sameIteration) || r.Depend.Any(sites[i], sites[j], laterIteration))
		}
	}
	for via := range count {
		for i := range count {
			for j := range count {
				before[i][j] = before[i][j] || before[i][via] && before[via][j]
			}
		}
	}
	return before
}
