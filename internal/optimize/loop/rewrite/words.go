package rewrite

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// copyAsWords has a loop that only copies the narrow fields of a word, such as a pixel's, copy that word.
// A field may be zero under a condition that all share, as outside an image.
func (r *Rewriter) copyAsWords(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
	l, ok := s.(*nest.Loop)
	if !ok {
		return []nest.Stmt{s}
	}
	stores := r.OnlyStores(l)
	if len(stores) < 2 || !stores[0].Access.Type.IsInt() || len(stores)*stores[0].Access.Type.Bits != ir.I32.Bits {
		return []nest.Stmt{s}
	}
	to := stores[0].Access
	cond, from := r.loadOrZero(stores[0].Value)
	for i, store := range stores {
		isField := func(a, first *nest.Access) bool {
			d, known := a.Distance(first)
			return known && d == int64(i)*to.Size() && a.Type == to.Type
		}
		if own, field := r.loadOrZero(store.Value); field == nil || own != cond || !isField(field, from) || !isField(store.Access, to) {
			return []nest.Stmt{s}
		}
	}
	word := func(a *nest.Access) *nest.Access { return r.Derive(a, a.Row, a.Offset, ir.I32) }
	return []nest.Stmt{l.WithBody(&nest.Store{Access: word(to), Value: r.Choose(cond, r.Load(word(from)), r.Const(ir.I32, 0))})}
}

// loadOrZero returns the element that e loads and the condition without which it is zero, or nil.
func (r *Rewriter) loadOrZero(e *nest.Expr) (cond *nest.Expr, element *nest.Access) {
	cond = r.Bool(true)
	if e.Kind == nest.KindChoose && e.Type.IsInt() {
		if zero := r.Const(e.Type, 0); e.Args[2] == zero {
			cond, e = e.Args[0], e.Args[1]
		} else if e.Args[1] == zero {
			cond, e = r.Not(e.Args[0]), e.Args[2]
		}
	}
	return cond, e.Access
}

// OnlyStores returns the body of l as stores, with the values of its variables written into them. It
// returns nil if l does anything else, or loads from what it stores to.
func (r *Rewriter) OnlyStores(l *nest.Loop) (stores []*nest.Store) {
	if !l.IsInnermost() || len(l.Carried()) > 0 || nest.Writes(l).Meets(r.Live) || slices.ContainsFunc(l.Body, func(s nest.Stmt) bool {
		store, ok := s.(*nest.Store)
		return ok && store.Access.Array.Peers.Meets(r.Reads(l.Body...))
	}) {
		return nil
	}
	values := map[*nest.Expr]*nest.Expr{}
	for _, s := range l.Body {
		if _, isBranch := s.(*nest.If); isBranch {
			return nil
		}
		replacer := r.NewReplacer()
		maps.Copy(replacer.Exprs, values)
		switch s := replacer.Stmts(s)[0].(type) {
		case *nest.Assign:
			values[r.Read(s.Var)] = s.Value
		case *nest.Store:
			stores = append(stores, s)
		default:
			return nil
		}
	}
	return stores
}
