package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// A workspace is a run of elements that each iteration of a loop fills before it
// reads any, such as a row of scores that is reused for every query.
type workspace struct {
	fill    *nest.Loop   // without its body
	element *nest.Access // the one that an iteration of fill stores
	// pitch is its length, rounded up to whole cache lines.
	pitch poly.Poly
}

// rowElements is a number of elements that fills whole cache lines.
const rowElements = 16

// workspaces finds the arrays that only seem to tie the iterations of l together.
func (r *Rewriter) workspaces(outer []*nest.Loop, l *nest.Loop) (found []workspace) {
	var touched nest.Set
	for i, s := range l.Body {
		if fill, ok := s.(*nest.Loop); ok && fill.While == nil && len(fill.Spans()) == 1 && len(r.Uses(fill.Bounds()...)) == 0 {
			inFill := touched
			for _, inner := range fill.Body {
				inFill = inFill.Union(r.Reads(inner))
				if store, ok := inner.(*nest.Store); ok && !inFill.Has(store.Access.Array.Place) && r.isWorkspace(nest.Inside(outer, l), fill, store.Access, l.Body[i+1:]) {
					rows := r.Max(r.CeilDiv(fill.Spans()[0], poly.Const(rowElements)), poly.Const(1))
					found = append(found, workspace{fill.WithBody(), store.Access, rows.Scale(rowElements)})
				}
				inFill = inFill.Union(nest.Writes(inner))
			}
		}
		touched = touched.Union(r.Reads(s)).Union(nest.Writes(s))
	}
	return found
}

// isWorkspace reports whether the statements after fill touch only the elements
// of that array which fill has stored.
func (r *Rewriter) isWorkspace(outer []*nest.Loop, fill *nest.Loop, element *nest.Access, after []nest.Stmt) bool {
	step, base := element.Offset.Divide(poly.Monomial{fill.Counter.Atom})
	array := element.Array
	if array.Rows || array.Base == nil || !base.IsInvariant() || !slices.Equal(step, poly.Const(element.Size())) || !array.Peers.Within(nest.Set{}.With(array.Place)) {
		return false
	}
	if slices.ContainsFunc(r.Sites(nil, fill), func(s nest.Site) bool { return s.Access.Array == array && s.Access != element }) {
		return false
	}
	first, end := base.Add(fill.Lo[0].Mul(step)), base.Add(fill.Hi[0].Plus(-1).Mul(step))
	return !slices.ContainsFunc(r.Sites(outer, after...), func(s nest.Site) bool {
		a, domain := s.Access, nest.DomainOf(s.Loops)
		return a.Array == array && (a.Size() != element.Size() || !r.IsPlain(a.Offset) || !domain.Implies(a.Offset.Sub(first)) || !domain.Implies(end.Sub(a.Offset)))
	})
}

// privatize returns l's body working in row number row of a scratch array instead
// of the workspace, which gets the last iteration's row.
func (r *Rewriter) privatize(l *nest.Loop, w workspace, row poly.Poly, body []nest.Stmt) (*nest.Array, []nest.Stmt) {
	array, size := r.NewArray(nil), w.element.Size()
	if rows, _ := w.pitch.DivExact(rowElements); rows.Top() != 0 {
		r.Depend.AddScratch(array, rows)
	}
	first := w.element.Offset.Substitute(w.fill.Counter.Atom, w.fill.Lo[0])
	own := func(a *nest.Access) *nest.Access {
		return r.Access(array, nil, a.Offset.Sub(first).Add(row.Mul(w.pitch).Scale(size)), a.Type)
	}
	replacer := r.NewReplacer()
	replacer.Accesses = map[*nest.Access]*nest.Access{}
	for _, s := range r.Sites(nil, body...) {
		if s.Access.Array == w.element.Array {
			replacer.Accesses[s.Access] = own(s.Access)
		}
	}
	isLast := r.AtMost(l.Hi[0], l.Counter.Poly().Plus(1))
	keep := w.fill.WithBody(&nest.Store{Access: w.element, Value: r.Load(own(w.element))})
	keep.Estimate = 2 // averaged over the iterations
	return array, append(replacer.Stmts(body...), &nest.If{Cond: isLast, Then: []nest.Stmt{keep}})
}
