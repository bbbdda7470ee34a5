package blockdot

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A row of weights has few blocks if they are large: about so many, from so many products on.
const largeBlock, largeBlocks = 128, 12

// Prepare readies the loops over blocks among the statements to be planned. It unrolls those
// that copy or unpack their operands into local arrays, which would tie all results together,
// and takes what they read there from where it came.
func Prepare(n *nest.Nest, stmts []nest.Stmt) []nest.Stmt {
	if !MayHold(n, stmts) {
		return stmts
	}
	var visit func(list []nest.Stmt) []nest.Stmt
	visit = func(list []nest.Stmt) []nest.Stmt {
		list = slices.Clone(list)
		for i, s := range list {
			if branch, ok := s.(*nest.If); ok {
				list[i] = &nest.If{Cond: branch.Cond, Then: visit(branch.Then), Else: visit(branch.Else)}
			}
			l, ok := s.(*nest.Loop)
			if !ok {
				continue
			}
			l = l.WithBody(l.Body...)
			if list[i] = l; l.While != nil || !hasConstantCounts(l.Body) {
				l.Body = visit(l.Body)
				continue
			}
			products := countProducts(n, l.Body)
			if most, _ := l.MaxTrips(); products >= largeBlock && most < 0 && l.Estimate == 0 && len(l.Carried()) > 0 {
				l.Estimate = largeBlocks
			}
			if products >= minProducts && keepsStoresToItself(n, l, stmts) {
				if updates, ok := flatten(n, l.Body, l.Carried()); ok {
					l.Body = atOnce(n, updates)
					continue
				}
			}
			l.Body = visit(l.Body)
		}
		return list
	}
	return visit(stmts)
}

func hasConstantCounts(stmts []nest.Stmt) bool {
	for l := range nest.All[*nest.Loop](stmts) {
		if _, exact := l.MaxTrips(); !exact {
			return false
		}
	}
	return true
}

// keepsStoresToItself reports whether l stores something, and only to memory that nothing else reads.
func keepsStoresToItself(n *nest.Nest, l *nest.Loop, all []nest.Stmt) bool {
	var stored nest.Set
	for s := range nest.All[*nest.Store](l.Body) {
		if array := s.Access.Array; !array.Temporary || !array.Peers.Within(nest.Set{}.With(array.Place)) {
			return false
		}
		stored = stored.With(s.Access.Array.Place)
	}
	readers := func(stmts []nest.Stmt) (count int) {
		for s := range nest.Walk(stmts) {
			n.Exprs(s, func(e *nest.Expr) {
				if e.Uses.Meets(stored) {
					count++
				}
			})
		}
		return count
	}
	return stored != nil && readers(l.Body) == readers(all)
}

// atOnce returns statements that make all the updates from the values before any of them.
func atOnce(n *nest.Nest, updates []*nest.Assign) (stmts []nest.Stmt) {
	var later []nest.Stmt
	for i, u := range updates {
		if slices.ContainsFunc(updates[i+1:], func(next *nest.Assign) bool { return next.Value.Uses.Has(u.Var.Place) }) {
			kept := n.NewVar(u.Var.Type)
			later = append(later, &nest.Assign{Var: u.Var, Value: n.Read(kept)})
			u = &nest.Assign{Var: kept, Value: u.Value}
		}
		stmts = append(stmts, u)
	}
	return append(stmts, later...)
}

// A place is a byte of an array.
type place struct {
	array *nest.Array
	at    int64
}

// A piece is one byte of a value.
type piece struct {
	of *nest.Expr
	at int64
}

func placeOf(a *nest.Access) (place, bool) {
	at, isConst := a.Offset.Const()
	return place{a.Array, at}, isConst && !a.Array.Rows && (a.Type.IsInt() || a.Type.IsFloat()) && a.Type.Bits%8 == 0
}

func (f *flattener) store(a *nest.Access, value *nest.Expr) bool {
	first, ok := placeOf(a)
	for i := int64(0); ok && i < a.Size(); i++ {
		f.memory[place{a.Array, first.at + i}] = piece{value, i}
	}
	return ok
}

// recall returns what a holds, or nil unless one store of this block has written all of it.
func (f *flattener) recall(a *nest.Access) *nest.Expr {
	at, ok := placeOf(a)
	first := f.memory[at]
	for i := range a.Size() {
		ok = ok && first.of != nil && f.memory[place{a.Array, at.at + i}] == piece{first.of, first.at + i}
	}
	switch value := first.of; {
	case !ok:
		return nil
	case value.Type == a.Type:
		return value
	case value.Kind == nest.KindLoad:
		return f.Load(f.Derive(value.Access, value.Access.Row, value.Access.Offset.Plus(first.at), a.Type))
	case value.Type.IsInt() && a.Type.IsInt():
		return f.Op(ir.OpTrunc, a.Type, f.Op(ir.OpLShr, value.Type, value, f.Const(value.Type, 8*first.at)))
	}
	return nil
}
