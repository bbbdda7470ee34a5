package bind

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A pointer in a local variable is stored as its address. Its extent goes into a
// shadow of that variable, with one slot for every 8 bytes, which the function
// cannot reach. Overwriting the address therefore changes the offset only, and
// that is checked.

var slotType = ir.Array(ir.I64, 3)

// findShadowed notes the allocas that need a shadow.
func (s *binder) findShadowed() {
	for v := range s.f.Instructions {
		var local *ir.Value
		switch {
		case v.Op == ir.OpAlloca && s.holdsPointer(v.Elem):
			local = v
		case v.Op == ir.OpLoad && v.Type.IsPointer():
			local = s.root(v.Args[0])
		case v.Op == ir.OpStore && v.Args[0].Type.IsPointer():
			local = s.root(v.Args[1])
		}
		if local != nil && local.Op == ir.OpAlloca {
			s.shadows[local] = nil
		}
	}
}

func (s *binder) allocateShadow(b *ir.Builder, local, size *ir.Value) {
	if _, needed := s.shadows[local]; !needed {
		return
	}
	if local.Block == s.firstBlock {
		s.tables = append(s.tables, local)
	}
	if size.IsConst() {
		s.shadows[local] = b.Alloca(ir.Array(slotType, int(size.Int()/8)))
		return
	}
	s.shadows[local] = b.Emit(ir.OpAlloca, ir.Ptr, slots(b, size))
	s.shadows[local].Elem = slotType
}

func slots(b *ir.Builder, bytes *ir.Value) *ir.Value { return b.LShr(bytes, i64(3)) }

// slot returns the shadow of the memory at a checked pointer, or nil if it has none.
func (s *binder) slot(b *ir.Builder, at *ir.Value) *ir.Value {
	shadow := s.shadows[s.root(at)]
	if shadow == nil {
		return nil
	}
	return b.GEP(slotType, shadow, slots(b, s.parts(at).offset))
}

// findSlot is slot for a pointer that may be to any of several variables, as one that is
// read from a table of tables.
func (s *binder) findSlot(b *ir.Builder, at *ir.Value) *ir.Value {
	if root := s.root(at); len(s.tables) == 0 || root != mixed && (root.Op != ir.OpLoad || s.made[root]) {
		return s.slot(b, at)
	}
	p, shadow, found := s.parts(at), s.shadows[s.tables[0]], ir.ConstBool(false)
	for _, table := range s.tables {
		// An empty variable may share its address with the next.
		start := s.parts(table)
		matches := b.And(b.ICmp(ir.EQ, p.base, start.base), b.ICmp(ir.EQ, p.size, start.size))
		shadow, found = b.Select(matches, s.shadows[table], shadow), b.Or(found, matches)
	}
	b.Check(found, ir.FaultAccess, p.offset, i64(0))
	return b.GEP(slotType, shadow, slots(b, p.offset))
}

const unshadowed = "%v of a pointer: only a local variable can hold one; pass each slice as a parameter"

func (s *binder) storeExtent(b *ir.Builder, store *ir.Value) {
	slot := s.findSlot(b, store.Args[1])
	if slot == nil {
		s.fail(store, unshadowed, store.Op)
		return
	}
	p := s.parts(store.Args[0])
	for i, part := range []*ir.Value{p.base, p.size, p.writable} {
		b.Store(part, b.GEP(ir.I64, slot, i64(i)))
	}
}

func (s *binder) loadPointer(b *ir.Builder, load *ir.Value) pointer {
	slot := s.findSlot(b, load.Args[0])
	if slot == nil {
		s.fail(load, unshadowed, load.Op)
		return startOf(load, i64(0), i64(0))
	}
	part := func(t *ir.Type, i int) *ir.Value { return b.Load(t, b.GEP(ir.I64, slot, i64(i))) }
	e := extent{part(ir.Ptr, 0), part(ir.I64, 1), part(ir.I64, 2)}
	address := b.Load(ir.Ptr, load.Args[0])
	return e.at(b, b.Sub(b.Convert(ir.OpPtrToInt, address, ir.I64), b.Convert(ir.OpPtrToInt, e.base, ir.I64)))
}

// moveExtents copies whole slots only, so that no extent is ever torn.
func (s *binder) moveExtents(b *ir.Builder, move *ir.Value) {
	if to, from := s.slot(b, move.Args[0]), s.slot(b, move.Args[1]); to != nil && from != nil {
		b.Emit(ir.OpMemMove, ir.Void, to, from, b.Mul(slots(b, move.Args[2]), i64(slotType.Size())))
	}
}

func (s *binder) holdsPointer(t *ir.Type) bool {
	if t.Kind != ir.StructKind {
		return t.IsPointer() || t.Elem != nil && s.holdsPointer(t.Elem)
	}
	holds, known := s.structs[t]
	if !known {
		holds = slices.ContainsFunc(t.Fields, s.holdsPointer)
		s.structs[t] = holds
	}
	return holds
}
