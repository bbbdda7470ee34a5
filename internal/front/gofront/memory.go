package gofront

import (
	"go/types"

	"github.com/quern/quern/ir"
)

// A value is a Go value as its scalars. A large one is instead the address of the
// memory that it was read from, or no parts at all if it is zero.
type value struct {
	typ   types.Type
	parts []*ir.Value
}

func (v value) scalar() *ir.Value { return v.parts[0] }

func scalarValue(t types.Type, v *ir.Value) value { return value{t, []*ir.Value{v}} }

// An access describes a load or store by Go's types, which the IR does not keep.
type access struct {
	part
	global bool
	isSize bool
	// capacity is the store of the capacity that goes with a store of data.
	capacity *ir.Value
}

func (l *lowerer) zero(t types.Type) value {
	v := value{typ: t}
	if !l.isLarge(t) {
		for _, part := range l.partsOf(t) {
			v.parts = append(v.parts, ir.Zero(part.typ))
		}
	}
	return v
}

// asType returns v with the same bits in type t; they differ for half types only.
func (l *lowerer) asType(v *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case v.Type == t:
		return v
	case v.Type.IsFloat() && t.IsFloat():
		v = l.asType(v, ir.I16)
	}
	return l.b.Convert(ir.OpBitcast, v, t)
}

func (l *lowerer) load(p place) value {
	p = l.checked(p)
	if l.isLarge(p.typ) {
		return scalarValue(p.typ, p.address)
	}
	v := value{typ: p.typ}
	for i, part := range l.partsOf(p.typ) {
		if p.address == nil {
			v.parts = append(v.parts, l.asType(l.get(p.registers[i]), part.typ))
			continue
		}
		loaded := l.b.Load(storedType(part.typ), offsetBy(l.b, p.address, part.offset))
		l.accesses[loaded] = p.access(part)
		switch {
		case part.role == length && !part.huge:
			loaded.With(ir.NonNeg)
		case part.typ == ir.I1:
			loaded = l.b.ICmp(ir.NE, loaded, ir.Zero(ir.I8))
		}
		v.parts = append(v.parts, loaded)
	}
	return v
}

func storedType(t *ir.Type) *ir.Type {
	if t == ir.I1 {
		return ir.I8
	}
	return t
}

func (p place) access(part part) access {
	if part.route == byPointer {
		part.route = p.route
	}
	return access{part: part, global: p.global, isSize: p.isSize}
}

func (l *lowerer) store(p place, v value) {
	p = l.checked(p)
	if l.isLarge(p.typ) {
		l.storeLarge(p, v)
		return
	}
	if p.address == nil {
		for i, r := range p.registers {
			l.set(r, l.asType(v.parts[i], r.typ))
		}
		return
	}
	parts := l.partsOf(p.typ)
	stores := make([]*ir.Value, len(parts))
	for i, part := range parts {
		stored := l.asType(v.parts[i], part.typ)
		if part.typ == ir.I1 {
			stored = l.b.Convert(ir.OpZExt, stored, ir.I8)
		}
		stores[i] = l.b.Store(stored, offsetBy(l.b, p.address, part.offset))
	}
	for i, part := range parts {
		a := p.access(part)
		if part.role == data {
			a.capacity = stores[i+part.extent]
		}
		l.accesses[stores[i]] = a
	}
}

func (l *lowerer) storeLarge(p place, v value) {
	switch u := l.under(p.typ).(type) {
	case *types.Array:
		if v.parts == nil {
			l.clearElements(u.Elem(), p.address, i64(u.Len()))
		} else {
			l.copyElements(u.Elem(), p.address, v.scalar(), i64(u.Len()))
		}
	case *types.Struct:
		for i := range u.NumFields() {
			field := l.zero(u.Field(i).Type())
			if v.parts != nil {
				field = l.load(l.field(place{typ: p.typ, address: v.scalar()}, i))
			}
			l.store(l.field(p, i), field)
		}
	}
}

// snapshot returns v such that no later store changes it.
func (l *lowerer) snapshot(v value) value {
	if l.isLarge(v.typ) {
		return l.load(l.hold(v))
	}
	return v
}

// element returns the place of an element, without a check.
func (l *lowerer) element(elem types.Type, first, index *ir.Value) place {
	return place{typ: elem, address: l.b.GEP(l.memoryType(elem), first, index), route: byElement}
}

// copyElements copies n elements between memory that may overlap. Pointers are
// stored one by one, for Go's write barrier.
func (l *lowerer) copyElements(elem types.Type, to, from, n *ir.Value) {
	if !l.hasPointers(elem) {
		l.noteWrites(elem, l.b.Emit(ir.OpMemMove, ir.Void, to, from, l.bytes(elem, n)))
		return
	}
	forward, last := l.b.ICmp(ir.ULT, to, from), l.b.Sub(n, i64(1))
	l.b.For(i64(0), n, func(i *ir.Value) {
		i = l.b.Select(forward, i, l.b.Sub(last, i))
		l.store(l.element(elem, to, i), l.load(l.element(elem, from, i)))
	})
}

func (l *lowerer) clearElements(elem types.Type, first, n *ir.Value) {
	if !l.hasPointers(elem) {
		l.noteWrites(elem, l.zeroBytes(first, l.bytes(elem, n)))
		return
	}
	l.b.For(i64(0), n, func(i *ir.Value) { l.store(l.element(elem, first, i), l.zero(elem)) })
}

func (l *lowerer) zeroBytes(first, bytes *ir.Value) *ir.Value {
	return l.b.Emit(ir.OpMemSet, ir.Void, first, ir.Zero(ir.I8), bytes)
}

// noteWrites records what an instruction that fills many elements writes.
func (l *lowerer) noteWrites(elem types.Type, write *ir.Value) {
	if l.countParts(elem) == 1 {
		l.accesses[write] = place{route: byElement}.access(l.partsOf(elem)[0])
		return
	}
	l.accesses[write] = access{} // any number
}

// bytes returns the size of n elements.
func (l *lowerer) bytes(elem types.Type, n *ir.Value) *ir.Value {
	if n.IsConst() {
		return i64(n.Int() * l.sizeOf(elem))
	}
	return l.b.Mul(n, i64(l.sizeOf(elem)))
}
