package gofront

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A cell is a field that is reached from the inputs through fields alone.
type cell struct {
	object *ir.Value
	offset int64
}

// shadowPositions reads from a local copy each field that serves as an index, such as a
// writer's position, if by Go's types nothing else can change it. The optimizer then sees how
// it moves. Its stores stay where they are, as a panic may follow any of them.
func (l *lowerer) shadowPositions(prologue *ir.Builder, isObject func(*ir.Value) bool) {
	var writes, positions []*ir.Value
	for v := range l.f.Instructions {
		if _, typed := l.accesses[v]; typed && v.Op != ir.OpLoad {
			writes = append(writes, v)
		} else if v.Op == ir.OpCallback {
			return
		}
		if v.Op == ir.OpGEP && v.Args[1].Op == ir.OpLoad && v.Args[1].Type == ir.I64 && !v.Args[1].Flags.Has(ir.Invariant) {
			positions = append(positions, v.Args[1])
		}
	}
	cellOf := func(address *ir.Value) (c cell) {
		c.object, c.offset = fieldBase(address)
		return c
	}
	shadows := map[cell]*ir.Value{}
	for _, load := range positions {
		c, a := cellOf(load.Args[0]), l.accesses[load]
		if shadows[c] != nil || !isObject(c.object) || a.role != number || a.route == byElement || a.route == byPointer || slices.ContainsFunc(writes, func(w *ir.Value) bool {
			return a.mayOverlap(l.accesses[w]) && (w.Op != ir.OpStore || w.Args[0].Type != ir.I64 || cellOf(w.Args[1]) != c)
		}) {
			continue
		}
		shadows[c] = prologue.Alloca(ir.I64)
		prologue.Store(prologue.Load(ir.I64, offsetBy(prologue, c.object, c.offset)), shadows[c])
	}
	if len(shadows) == 0 {
		return
	}
	l.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if _, typed := l.accesses[v]; typed && v.Op == ir.OpLoad && v.Type == ir.I64 && shadows[cellOf(v.Args[0])] != nil {
			v.Args[0] = shadows[cellOf(v.Args[0])]
		} else if typed && v.Op == ir.OpStore && shadows[cellOf(v.Args[1])] != nil {
			b.Store(v.Args[0], shadows[cellOf(v.Args[1])])
		}
		return v
	})
}
