package opt

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/ir"
)

// A part is a number, vector or pointer inside an array or struct.
type part struct {
	offset int
	typ    *ir.Type
	path   []int
}

func isComposite(t *ir.Type) bool { return t.Kind == ir.ArrayKind || t.Kind == ir.StructKind }

// partsOf returns t's parts in order, or nil if it has none or too many to keep apart.
func partsOf(t *ir.Type) []part {
	var parts []part
	visits := 0
	var visit func(p part) bool
	visit = func(p part) bool {
		if visits++; visits > 2*maxSlots {
			return false
		}
		if !isComposite(p.typ) {
			parts = append(parts, p)
			return len(parts) <= maxSlots
		}
		for i := range max(p.typ.Len, len(p.typ.Fields)) {
			inner := part{typ: p.typ.Elem, path: append(slices.Clip(p.path), i)}
			if p.typ.Kind == ir.StructKind {
				inner.typ, inner.offset = p.typ.Fields[i], p.offset+p.typ.Offset(i)
			} else {
				inner.offset = p.offset + i*inner.typ.Size()
			}
			if !visit(inner) {
				return false
			}
		}
		return true
	}
	if !visit(part{typ: t}) {
		return nil
	}
	return parts
}

// pieces cuts the size bytes at a place into the local's parts, and single bytes
// between them. It returns nil if a part reaches over either end.
func (at place) pieces(size int) []part {
	parts := partsOf(at.local.typ)
	if parts == nil {
		return nil
	}
	var pieces []part
	done := 0
	padTo := func(offset int) {
		for ; done < offset; done++ {
			pieces = append(pieces, part{offset: done, typ: ir.I8})
		}
	}
	for _, p := range parts {
		p.offset -= at.offset
		end := p.offset + p.typ.StoreSize()
		if end <= 0 || p.offset >= size {
			continue
		}
		if p.offset < 0 || end > size {
			return nil
		}
		if width := p.typ.Lanes() * p.typ.Scalar().Bits; width != 8*p.typ.StoreSize() {
			continue // its bytes hold more than its value
		}
		if !p.typ.IsPointer() && !(isNumeric(p.typ) && bits.OnesCount(uint(p.typ.Scalar().Bits)) == 1) {
			return nil // no register has this type, and the passes that remove it may have run
		}
		padTo(p.offset)
		pieces, done = append(pieces, p), end
	}
	padTo(size)
	return pieces
}

// splitWholeAccesses takes apart the accesses that alone keep a local from being
// promoted, and reports whether there were any.
func (ls *locals) splitWholeAccesses() bool {
	split := map[*ir.Value]place{}
	for _, v := range ls.wholes {
		for _, arg := range v.Args {
			if at := ls.places.get(arg); at.local != nil && at.local.isPromotable() {
				split[v] = at
			}
		}
	}
	if len(split) == 0 {
		return false
	}
	ls.f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		at, ok := split[v]
		switch {
		case !ok:
			return v
		case v.Op == ir.OpLoad:
			return loadParts(b, v)
		case v.Op == ir.OpStore:
			storeParts(b, v)
		default:
			copyParts(b, v, at.pieces(int(v.Args[2].Int())))
		}
		return nil
	})
	return true
}

func (p part) address(b *ir.Builder, whole *ir.Value) *ir.Value {
	return b.GEP(ir.I8, whole, ir.ConstInt(ir.I64, int64(p.offset)))
}

func loadParts(b *ir.Builder, load *ir.Value) *ir.Value {
	whole := ir.Zero(load.Type)
	for _, p := range partsOf(load.Type) {
		whole = b.Op(ir.OpInsertValue, whole, b.Load(p.typ, p.address(b, load.Args[0])))
		whole.Indices = p.path
	}
	return whole
}

func storeParts(b *ir.Builder, store *ir.Value) {
	for _, p := range partsOf(store.Args[0].Type) {
		value := b.Emit(ir.OpExtractValue, p.typ, store.Args[0])
		value.Indices = p.path
		b.Store(value, p.address(b, store.Args[1]))
	}
}

// copyParts reads all before it writes any, as the two sides may overlap.
func copyParts(b *ir.Builder, move *ir.Value, pieces []part) {
	values := make([]*ir.Value, len(pieces))
	for i, p := range pieces {
		values[i] = b.Load(p.typ, p.address(b, move.Args[1]))
	}
	for i, p := range pieces {
		b.Store(values[i], p.address(b, move.Args[0]))
	}
}
