package emit

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// locals lists the local arrays that the statements' loops have added.
func locals(stmts []nest.Stmt) (list []nest.Local) {
	for l := range nest.All[*nest.Loop](stmts) {
		list = append(list, slices.DeleteFunc(slices.Clone(l.Locals), isGiven)...)
	}
	return list
}

func isGiven(local nest.Local) bool { return local.Given }

// copyOf returns a task's own memory for one of the source's arrays. The last task works
// on the array itself, as what it leaves there may matter.
func (e *emitter) copyOf(local nest.Local, isLast *ir.Value) *ir.Value {
	defer e.cache.restore(e.cache.mark())
	own := e.b.GEP(ir.I8, e.b.Emit(ir.OpScratch, ir.Ptr, e.sum(local.Bytes, 0)), e.sum(local.Skip.Scale(-1), 0))
	return e.b.Select(isLast, e.value(local.Array.Base, 0), own)
}

// withCopies has the source's arrays start at other pointers, until its result is called.
func (e *emitter) withCopies(list []nest.Local, starts []*ir.Value) (undo func()) {
	if len(list) == 0 {
		return func() {}
	}
	outer, cache := e.private, e.cache
	e.private, e.cache = map[*nest.Expr]*ir.Value{}, &scoped[cacheKey, cached]{} // no known address holds any more
	maps.Copy(e.private, outer)
	for i, local := range list {
		e.private[local.Array.Base] = starts[i]
	}
	return func() { e.private, e.cache = outer, cache }
}

// placeLocals gets this thread memory for the arrays, and returns where each starts.
func (e *emitter) placeLocals(list []nest.Local) (starts []*ir.Value) {
	if len(list) == 0 {
		return nil
	}
	defer e.cache.restore(e.cache.mark())
	offsets := []poly.Poly{nil}
	for i, local := range list {
		offsets = append(offsets, offsets[i].Add(local.Bytes))
	}
	p := e.b.Emit(ir.OpScratch, ir.Ptr, e.sum(offsets[len(list)], 0))
	for _, offset := range offsets[:len(list)] {
		starts = append(starts, e.b.GEP(ir.I8, p, e.sum(offset, 0)))
	}
	return starts
}

func (e *emitter) bindLocals(list []nest.Local, starts []*ir.Value) {
	for i, local := range list {
		e.bases[local.Array] = starts[i]
		e.touch(local.Array.Peers)
	}
}
