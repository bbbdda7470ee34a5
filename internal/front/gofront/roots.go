package gofront

import (
	"fmt"
	"go/types"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// The collector cannot see into generated code. That code changes what Go's memory points
// to, and gets new memory, only by a callback. So it is enough that at each callback the
// block holds the pointers that are live, its roots: until the next one, all that the code
// can load is reachable from those, from the callback's result or from the arguments.

var bytePointer = types.NewPointer(types.Typ[types.Byte])

// emptyAddress stands in for the pointer of an empty slice. It is not nil, and the
// collector knows that no object lies there.
const emptyAddress = 1 << 16

// isPointerStore reports whether v stores a pointer in Go's memory.
func (t *targets) isPointerStore(v *ir.Value) bool {
	return v.Op == ir.OpStore && v.Args[0].Type == ir.Ptr && t.reachesGo(v.Args[1])
}

// guardPointerStores makes the stores of pointers that Go will see safe for its
// collector: Go makes those to its own memory, and none points just past its array.
func (l *lowerer) guardPointerStores(t *targets) {
	l.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpStore || v.Args[0].Type != ir.Ptr {
			return v
		}
		stored, address, inGo := v.Args[0], v.Args[1], t.isPointerStore(v)
		if inGo || t.of[stored][t.parameter] {
			l.block.StoresPointers = true
		}
		if capacity := l.accesses[v].capacity; capacity != nil && (inGo || t.of[address][t.block]) && !stored.IsConst() {
			null := ir.Zero(ir.Ptr)
			empty := b.And(b.ICmp(ir.EQ, capacity.Args[0], i64(0)), b.ICmp(ir.NE, stored, null))
			v.Args[0] = b.Select(empty, b.GEP(ir.I8, null, i64(emptyAddress)), stored)
		}
		if !inGo {
			return v
		}
		l.b = b
		to, from := l.sharedSlot(types.NewPointer(bytePointer), storeSlot), l.sharedSlot(bytePointer, storeSlot)
		l.writeField(to, scalarValue(types.NewPointer(bytePointer), address))
		l.writeField(from, scalarValue(bytePointer, v.Args[0]))
		return l.runInGo(fmt.Sprintf("*%s = %s\n%[1]s, %[2]s = nil, nil", l.fieldText(to), l.fieldText(from)))
	})
}

// publishRoots stores, before each callback, the start of each object that the code
// will use after it and that may otherwise be freed.
func (l *lowerer) publishRoots(t *targets) {
	if !l.f.Has(func(v *ir.Value) bool { return v.Op == ir.OpCallback }) {
		return
	}
	bases := baseFinder{t, map[*ir.Value]*ir.Value{}}
	roots, most := map[*ir.Value][]*ir.Value{}, 0
	for _, live := range liveAcrossCallbacks(l.f, t.mayDie) {
		roots[live.callback] = appendNew(roots[live.callback], bases.of(live.pointer))
		most = max(most, len(roots[live.callback]))
	}
	slots := make([]int, most)
	for i := range slots {
		slots[i] = l.newSlot(bytePointer, rootSlot)
	}
	l.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		for i := 0; v.Op == ir.OpCallback && i < most; i++ {
			root := ir.Zero(ir.Ptr)
			if i < len(roots[v]) {
				root = roots[v][i]
			}
			l.b = b
			l.writeField(slots[i], scalarValue(bytePointer, root))
		}
		return v
	})
}

type livePointer struct{ pointer, callback *ir.Value }

// liveAcrossCallbacks finds where the pointers that matter are live, by walking back from each use.
func liveAcrossCallbacks(f *ir.Function, matters func(*ir.Value) bool) (found []livePointer) {
	type use struct {
		block  *ir.Block
		before int // the index of the user
	}
	uses := map[*ir.Value][]use{}
	for _, block := range f.Blocks {
		for i, v := range block.Values {
			for k, arg := range v.Args {
				if !matters(arg) {
					continue
				}
				if v.Op == ir.OpPhi {
					uses[arg] = append(uses[arg], use{v.Blocks[k], len(v.Blocks[k].Values)})
				} else {
					uses[arg] = append(uses[arg], use{block, i})
				}
			}
		}
	}
	graph := cfg.New(f)
	for pointer := range f.Instructions {
		liveIn := map[*ir.Block]bool{}
		for work := uses[pointer]; len(work) > 0; work = work[1:] {
			block := work[0].block
			before := block.Values[:work[0].before]
			for _, v := range before[slices.Index(before, pointer)+1:] {
				if v.Op == ir.OpCallback {
					found = append(found, livePointer{pointer, v})
				}
			}
			if block != pointer.Block && !liveIn[block] {
				liveIn[block] = true
				for _, pred := range graph.Preds(block) {
					work = append(work, use{pred, len(pred.Values)})
				}
			}
		}
	}
	return found
}

// A baseFinder finds the pointer, as Go gave it, that another was derived from. A derived
// one may lie outside its object, where it would mislead the collector.
type baseFinder struct {
	targets *targets
	known   map[*ir.Value]*ir.Value
}

func (f baseFinder) of(v *ir.Value) *ir.Value {
	switch {
	case !f.targets.mayDie(v):
		return ir.Zero(ir.Ptr)
	case v.Op == ir.OpGEP:
		return f.of(v.Args[0])
	case f.isBase(v, map[*ir.Value]bool{}):
		return v
	case f.known[v] == nil:
		base := v.Block.Func.CopyValue(v)
		base.Block, base.Name, f.known[v] = v.Block, "base", base
		v.Block.Values = slices.Insert(v.Block.Values, slices.Index(v.Block.Values, v), base)
		for i, arg := range v.Args {
			if arg.Type == ir.Ptr {
				base.Args[i] = f.of(arg)
			}
		}
	}
	return f.known[v]
}

// isBase reports whether v is always a pointer as Go gave it.
func (f baseFinder) isBase(v *ir.Value, seen map[*ir.Value]bool) bool {
	switch {
	case seen[v] || v.Type != ir.Ptr || v.IsConst():
		return true
	case v.Op == ir.OpPhi || v.Op == ir.OpSelect:
		seen[v] = true
		return !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !f.isBase(arg, seen) })
	}
	return v.Op == ir.OpLoad && (f.targets.mayDie(v) || v.Block == v.Block.Func.Entry())
}
