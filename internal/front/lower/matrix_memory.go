package lower

import (
	"slices"

	"github.com/quern/quern/ir"
)

// address flattens a getelementptr, which may be a constant expression.
func (l *flattener) address(v *ir.Value) *ir.Value {
	flatType := l.asValue(v.Type)
	l.original[v] = v.Type
	inner := v.Args[min(2, len(v.Args)):]
	p := follow(v.Elem, len(inner), func(i int) int { return int(inner[i].Int()) })
	if len(p.strides) > 0 {
		if v.Type.IsVector() || isRowArray(v.Pointee()) {
			l.fail(v.Errorf("an address must be that of one matrix, row or element"))
			return ir.Zero(flatType)
		}
		v.Args = append(slices.Clip(v.Args[:2+p.kept]), l.offset(v, inner[p.kept:], p.strides))
	}
	v.Elem = l.inMemory(v.Elem)
	v.Args[0] = l.cast(v.Args[0], pointerTo(v.Elem, v.Args[0]))
	if !v.Type.IsVector() {
		v.Type = pointerTo(v.Pointee(), v.Args[0])
	} else {
		v.Type = flatType
	}
	if v.ID != 0 {
		l.Insert(v)
	}
	return l.cast(v, flatType)
}

// isRowArray reports whether t is an array of vectors, which LLVM pads.
func isRowArray(t *ir.Type) bool { return t.Kind == ir.ArrayKind && t.Elem.IsVector() }

// offset returns the sum of the indices times their strides. It counts in 64 bits,
// as getelementptr does.
func (l *flattener) offset(gep *ir.Value, indices []*ir.Value, strides []int) *ir.Value {
	var sum *ir.Value
	fixed := 0
	for i, index := range indices {
		switch {
		case index.IsConst():
			fixed += int(index.Int()) * strides[i]
			continue
		case gep.ID == 0:
			l.fail(gep.Errorf("an index into a matrix in a constant expression must be a number"))
			continue
		}
		term := resize(l.Builder, ir.OpSExt, index, ir.I64)
		if strides[i] != 1 {
			term = l.Mul(term, i64(strides[i]))
		}
		if sum != nil {
			term = l.Add(sum, term)
		}
		sum = term
	}
	return l.plus(sum, fixed)
}

// plus returns x + n, where x may be nil for zero.
func (l *flattener) plus(x *ir.Value, n int) *ir.Value {
	switch {
	case x == nil:
		return i64(n)
	case n == 0:
		return x
	}
	return l.Add(x, i64(n))
}

// access flattens a load or store.
func (l *flattener) access(v *ir.Value, types []*ir.Type) *ir.Value {
	t, pointer := v.Type, &v.Args[len(v.Args)-1]
	if v.Op == ir.OpStore {
		t = types[0]
	}
	if l.byElement[v] {
		l.count(v.Op.String() + "s")
		return l.accessElements(v, t, *pointer)
	}
	if t.IsMatrix() && v.Align == 0 {
		v.Align = t.Align() // that of a vector would be more
	}
	*pointer = l.cast(*pointer, pointerTo(l.asValue(t), *pointer))
	l.retype(v)
	return l.Insert(v)
}

// accessElements loads or stores a vector t one element at a time.
func (l *flattener) accessElements(v *ir.Value, t *ir.Type, pointer *ir.Value) *ir.Value {
	if pointer.Op == ir.OpBitcast {
		l.casts[pointer] = pointer.ID != 0 && !l.kept[pointer]
	}
	first := l.cast(pointer, pointerTo(t.Elem, pointer))
	at := func(i int) *ir.Value {
		if i == 0 {
			return first
		}
		return l.GEP(t.Elem, first, i64(i))
	}
	like := func(access *ir.Value, i int) *ir.Value {
		both := v.Align | i*t.Elem.Size()
		if access.Flags, access.Text = v.Flags, v.Text; v.Align != 0 {
			access.Align = both & -both
		}
		return access
	}
	if v.Op == ir.OpLoad {
		return assemble(l.Builder, t, func(i int) *ir.Value { return like(l.Load(t.Elem, at(i)), i) }).Named(v.Name)
	}
	for i := range t.Len {
		like(l.Store(element(l.Builder, v.Args[0], i), at(i)), i)
	}
	return v
}

// constant returns c in the flat type t.
func (l *flattener) constant(c *ir.Value, t *ir.Type) *ir.Value {
	if !l.concerns(c) {
		return c
	}
	flat := new(*c)
	flat.Type, flat.Args = t, slices.Clone(c.Args)
	if elem, n := elementsOf(c.Type); elem != nil && c.Op == ir.OpAggregate {
		if n > maxConstantElements {
			l.fail(c.Errorf("a constant has more than %d matrix elements", maxConstantElements))
			return ir.Zero(t)
		}
		flat.Args = appendElements(nil, c, ir.Zero(elem))
		return flat
	}
	for i, arg := range c.Args {
		flat.Args[i] = l.constant(arg, l.inMemory(arg.Type))
	}
	switch {
	case c.Op == ir.OpOpaque:
		l.fail(c.Errorf("cannot lower a matrix in this constant"))
	case c.Op == ir.OpGEP:
		flat.Type = c.Type
		return l.address(flat)
	case c.Op == ir.OpBitcast && l.kept[c]:
		flat.Type = c.Type
		return &ir.Value{Op: ir.OpBitcast, Type: t, Args: []*ir.Value{flat}}
	case c.Op == ir.OpBitcast:
		return l.cast(flat.Args[0], t)
	}
	return flat
}

// maxConstantElements bounds a constant that is spelled out, as a few words of
// text can stand for any number of zeros in it.
const maxConstantElements = 1 << 22

// appendElements appends the elements of a constant array, matrix, row or element.
func appendElements(list []*ir.Value, c, zero *ir.Value) []*ir.Value {
	if c.Op == ir.OpAggregate {
		for _, part := range c.Args {
			list = appendElements(list, part, zero)
		}
		return list
	}
	if c.Type == zero.Type {
		return append(list, c)
	}
	if c.Bits != 0 {
		zero = ir.ConstBits(zero.Type, c.Bits)
	}
	return append(list, slices.Repeat([]*ir.Value{zero}, countElements(c.Type))...)
}

func countElements(t *ir.Type) int {
	if t.Elem == nil {
		return 1
	}
	return t.Len * countElements(t.Elem)
}
