package lift

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// scratch lifts a slice that is made in each iteration. Nothing is promised about its
// contents, so all iterations can share one, which the guard makes as large as any needs.
func (l *lifter) scratch(v *ir.Value) {
	bytes := l.expr(v.Args[0])
	whole, _ := l.exact(bytes, false)
	if len(bytes.Uses) > 0 {
		if !l.n.IsPlain(whole.poly) {
			l.refuse(allocates)
		}
		bytes = l.n.Index(l.settle(whole))
	}
	temp := l.n.NewVar(v.Type)
	temp.Uniform = true
	l.values[v] = l.assign(temp, l.n.Op(v.Op, v.Type, bytes))
	if array := l.array(arrayKey{l.values[v], false}); l.isTemporary(v) {
		array.Temporary, array.MadeIn = true, l.loops[l.forest.Of(v.Block)].Counter
	}
}

const allocates = "it allocates; make the slice before the loop"

// noteOwner records the size of an array that the kernel has made, and whether only this nest reads it.
func (l *lifter) noteOwner(array *nest.Array) {
	switch v := array.Base.Value; {
	case v == nil || array.Rows:
	case v.Op == ir.OpAlloca && len(v.Args) == 0 && l.isTemporary(v):
		array.Temporary, array.Bytes = true, poly.Const(int64(v.Elem.Size()))
	case v.Op == ir.OpScratch:
		if bytes := l.affine(l.expr(v.Args[0])); len(bytes.needs) == 0 {
			array.Temporary, array.Bytes = l.isTemporary(v), bytes.poly
		}
	}
}

// isTemporary reports whether memory is reached only by offsets from its pointer, and read only in the nest.
func (l *lifter) isTemporary(object *ir.Value) bool {
	if l.seenOutside == nil {
		l.seenOutside = map[*ir.Value]bool{}
		for v := range l.root.Header.Func.Instructions {
			for i, arg := range v.Args {
				writes := v.Op == ir.OpStore && i == 1 || (v.Op == ir.OpMemSet || v.Op == ir.OpMemMove) && i == 0
				reads := v.Op == ir.OpLoad || v.Op == ir.OpMemMove
				if arg.Type.IsPointer() && v.Op != ir.OpGEP && !writes && !(reads && l.root.Contains(v.Block)) {
					for arg.Op == ir.OpGEP {
						arg = arg.Args[0]
					}
					l.seenOutside[arg] = true
				}
			}
		}
	}
	return !l.seenOutside[object]
}
