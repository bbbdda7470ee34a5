package emit

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// locals lists the local arrays of the statements' loops.
func locals(stmts []nest.Stmt) (list []nest.Local) {
	for l := range nest.All[*nest.Loop](stmts) {
		list = append(list, l.Locals...)
	}
	return list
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
