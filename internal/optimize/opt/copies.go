package opt

import "github.com/quern/quern/ir"

// fixCopyLengths rewrites each copy to or from a small local array that is cut short
// if the other side is, as Go's copy is. The usual case gets a constant length, and the
// other goes through a spare array, so that the local can live in registers.
func fixCopyLengths(f *ir.Function) (changed bool) {
	if !f.Trusted || !f.Has(func(v *ir.Value) bool { return shortCopyOf(v).local != nil }) {
		return false
	}
	var spares []*ir.Value
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		c := shortCopyOf(v)
		if c.local == nil {
			return v
		}
		spare := f.NewValue(ir.OpAlloca, ir.Ptr)
		spare.Elem, spare.Name, spares = c.local.Elem, spareName, append(spares, spare)
		to, from, whole := v.Args[0], v.Args[1], ir.ConstInt(ir.I64, c.bytes)
		move := func(to, from, bytes *ir.Value) []*ir.Value {
			b.Emit(ir.OpMemMove, ir.Void, to, from, bytes)
			return nil
		}
		before := b.Block()
		b.If(b.ICmp(ir.SLT, c.room, c.most), func() []*ir.Value {
			if objectOf(from) == c.local {
				move(spare, from, whole)
				return move(to, spare, v.Args[2])
			}
			move(spare, to, whole)
			move(spare, from, v.Args[2])
			return move(to, spare, whole)
		}, func() []*ir.Value { return move(to, from, whole) })
		before.Terminator().With(ir.Unlikely)
		return nil
	})
	insertAt(f.Entry(), 0, spares...)
	return true
}

const spareName = "short.copy"

// A shortCopy moves min(room, most) elements, which is that many bytes at most.
type shortCopy struct {
	local, room, most *ir.Value
	bytes             int64
}

func shortCopyOf(v *ir.Value) shortCopy {
	if v.Op != ir.OpMemMove {
		return shortCopy{}
	}
	count, size := v.Args[2], int64(1)
	if x, factor, ok := constOperand(count, ir.OpMul); ok {
		count, size = x, factor
	} else if x, shift, ok := constOperand(count, ir.OpShl); ok && shift < 8 {
		count, size = x, 1<<shift
	}
	room, most, ok := constOperand(count, ir.OpSMin)
	if !ok || most < 1 || most > maxLocalBytes || size < 1 || size > maxLocalBytes {
		return shortCopy{}
	}
	var local *ir.Value
	for _, pointer := range v.Args[:2] {
		a := accessAt(pointer, most*size)
		if a.base.Op != ir.OpAlloca {
			continue
		} else if a.base.Name == spareName {
			return shortCopy{}
		} else if len(a.base.Args) == 0 && a.base.Elem.Size() <= maxLocalBytes && a.isFixedWithin(a.base.Elem.Size()) {
			local = a.base
		}
	}
	return shortCopy{local, room, count.Args[1], most * size}
}
