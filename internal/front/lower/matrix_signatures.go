package lower

import "github.com/quern/quern/ir"

// A library's signatures keep their text. A named struct in one is flattened under its
// name, as everywhere. A matrix stays a matrix, also in an array or a struct without a
// name, so such a value is rebuilt on its way into a call and taken apart on its way out.

// maxRebuiltBytes is the size of the largest value that is rebuilt.
const maxRebuiltBytes = 16 << 10

// inSignature returns the type that stands for t in a library's signature.
func (l *flattener) inSignature(t *ir.Type) *ir.Type {
	if !l.mentions(t) || t.IsMatrix() {
		return t
	}
	var fields []*ir.Type
	switch {
	case t.Kind == ir.ArrayKind:
		return ir.Array(l.inSignature(t.Elem), t.Len)
	case t.Name != "":
		return l.inMemory(t)
	}
	for _, field := range t.Fields {
		fields = append(fields, l.inSignature(field))
	}
	switch t.Kind {
	case ir.StructKind:
		return ir.Struct(t.Packed, fields...)
	case ir.FuncKind:
		return ir.Signature(l.inSignature(t.Elem), t.Variadic, fields...)
	}
	return t
}

// keepSignature gives v, a parameter or a call, its type in a library's signature.
func (l *flattener) keepSignature(v *ir.Value) {
	t := l.typeOf(v)
	l.original[v], v.Type = t, l.inSignature(t)
}

// isRebuilt reports whether a t in a signature is other than its flat form, and within the limit.
func (l *flattener) isRebuilt(t *ir.Type) bool {
	if l.inSignature(t) == l.asValue(t) {
		return false
	}
	if size := t.Size(); size < 0 || size > maxRebuiltBytes {
		l.fail(l.Block().Func.Errorf("a library cannot pass %v by value, as it is past the limit of %d bytes: pass a pointer to it", t, maxRebuiltBytes))
	}
	return l.err == nil
}

// toSignature converts a flat value whose type was t.
func (l *flattener) toSignature(flat *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case !t.IsAggregate() || !l.isRebuilt(t):
		return l.cast(flat, t)
	case isMatrices(t):
		return l.gather(t, flat, 0)
	}
	return assemble(l.Builder, l.inSignature(t), func(i int) *ir.Value { return l.toSignature(element(l.Builder, flat, i), t.Part(i)) })
}

// gather builds a matrix, or a nested array of them, from flat's elements from first on.
func (l *flattener) gather(t *ir.Type, flat *ir.Value, first int) *ir.Value {
	if !t.IsMatrix() {
		_, n := elementsOf(t.Elem)
		return assemble(l.Builder, t, func(i int) *ir.Value { return l.gather(t.Elem, flat, first+i*n) })
	}
	matrix := &ir.Value{Op: ir.OpUndef, Type: t}
	for r := range t.Rows {
		at := func(c int) int { return first + r*t.Cols + c }
		var row *ir.Value
		if flat.Type.IsVector() {
			row = pick(l.Builder, flat, t.Cols, at)
		} else {
			row = assemble(l.Builder, ir.Vector(t.Elem, t.Cols), func(c int) *ir.Value { return element(l.Builder, flat, at(c)) })
		}
		matrix = l.InsertValue(matrix, row, 0, r)
	}
	return matrix
}

// fromSignature undoes toSignature for a parameter or a call's result.
func (l *flattener) fromSignature(v *ir.Value) *ir.Value {
	if t := l.typeOf(v); l.library && t.IsAggregate() {
		return l.takeApart(v, t, l.asValue(t))
	}
	return l.flatPointer(v)
}

// takeApart gives v, whose type was t, the type flat.
func (l *flattener) takeApart(v *ir.Value, t, flat *ir.Type) *ir.Value {
	switch {
	case !t.IsAggregate() || !l.isRebuilt(t):
		return l.flatPointer(v)
	case isMatrices(t):
		elements := l.appendElements(nil, v, t)
		return assemble(l.Builder, flat, func(i int) *ir.Value { return elements[i] })
	}
	return assemble(l.Builder, flat, func(i int) *ir.Value { return l.takeApart(element(l.Builder, v, i), t.Part(i), flat.Part(i)) })
}

// appendElements appends those of a matrix, or of a nested array of them.
func (l *flattener) appendElements(elements []*ir.Value, v *ir.Value, t *ir.Type) []*ir.Value {
	if !t.IsMatrix() {
		for i := range t.Len {
			elements = l.appendElements(elements, l.ExtractValue(v, i), t.Elem)
		}
		return elements
	}
	for r := range t.Rows {
		row := l.ExtractValue(v, 0, r)
		for c := range t.Cols {
			elements = append(elements, element(l.Builder, row, c))
		}
	}
	return elements
}
