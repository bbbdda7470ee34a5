package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// StoresLast makes a straight loop body that writes neighbouring elements, such as
// the fields of a record, compute everything before it stores anything. The stores
// can then merge. It returns the body as it is if that is of no use, or not legal.
func (r *Rewriter) StoresLast(outer []*nest.Loop, body []nest.Stmt) []nest.Stmt {
	var stores []*nest.Store
	for _, s := range body {
		switch s := s.(type) {
		case *nest.Store:
			stores = append(stores, s)
		case *nest.Assign:
		default:
			return body
		}
	}
	if !slices.ContainsFunc(stores, func(s *nest.Store) bool { return Follower(s, stores) != nil }) {
		return body
	}
	var values, last []nest.Stmt
	for i, s := range body {
		store, ok := s.(*nest.Store)
		if !ok {
			values = append(values, s)
			continue
		}
		later := nest.Writes(body[i+1:]...)
		reads := slices.DeleteFunc(r.Sites(outer, body[i+1:]...), func(s nest.Site) bool { return s.Writes })
		writes := slices.DeleteFunc(r.Sites(outer, store), func(s nest.Site) bool { return !s.Writes })
		if !r.IsPlain(store.Access.Offset) || !r.IsPlain(store.Access.Row) || r.Depend.Any(writes, reads, depend.Relation{Moving: later}) {
			return body
		}
		v := r.NewVar(store.Value.Type)
		values, last = append(values, &nest.Assign{Var: v, Value: store.Value}), append(last, &nest.Store{Access: store.Access, Value: r.Read(v)})
	}
	return append(values, last...)
}

// Follower returns the one of the stores that writes the element after s's, or nil.
func Follower(s *nest.Store, stores []*nest.Store) *nest.Store {
	for _, other := range stores {
		if d, ok := other.Access.Distance(s.Access); ok && d == s.Access.Size() && other.Access.Type == s.Access.Type {
			return other
		}
	}
	return nil
}
