package gofront

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// composite evaluates a literal of type t.
func (l *lowerer) composite(e *ast.CompositeLit, t types.Type) value {
	switch u := l.under(t).(type) {
	case *types.Pointer: // an element written without &T
		return l.pointerTo(l.composite(e, u.Elem()))
	case *types.Struct:
		return l.structLiteral(e, t, u)
	case *types.Array:
		return l.arrayLiteral(e, t, u)
	case *types.Slice:
		indices, n := l.literalIndices(e)
		first := l.allocateZeroed(u.Elem(), i64(n))
		l.fillElements(e, indices, u.Elem(), first)
		return value{t, []*ir.Value{first, i64(n), i64(n)}}
	}
	panic(l.refuseAt(e, noMaps))
}

func (l *lowerer) structLiteral(e *ast.CompositeLit, t types.Type, s *types.Struct) value {
	if slices.ContainsFunc(e.Elts, func(element ast.Expr) bool { return len(l.keyPath(element, t)) > 1 }) {
		p := l.hold(l.zero(t))
		for _, element := range e.Elts {
			field := l.follow(p, l.keyPath(element, t))
			l.store(field, l.exprAs(literalValue(element), field.typ))
		}
		return l.load(p)
	}
	fields := make([]value, s.NumFields())
	for i := range fields {
		fields[i] = l.zero(s.Field(i).Type())
	}
	for i, element := range e.Elts {
		if path := l.keyPath(element, t); path != nil {
			i = path[0]
		}
		fields[i] = l.exprAs(literalValue(element), s.Field(i).Type())
	}
	if !l.isLarge(t) {
		return l.concatenate(t, fields)
	}
	p := l.newPlace(t, "", true)
	for i, field := range fields {
		l.store(l.field(p, i), field)
	}
	return l.load(p)
}

// keyPath returns the way to the field, perhaps a promoted one, that an element of a literal names, or nil.
func (l *lowerer) keyPath(element ast.Expr, t types.Type) (path []int) {
	if pair, ok := element.(*ast.KeyValueExpr); ok {
		_, path, _ = types.LookupFieldOrMethod(l.under(t), false, l.frame.fn.object.Pkg(), pair.Key.(*ast.Ident).Name)
	}
	return path
}

func (l *lowerer) arrayLiteral(e *ast.CompositeLit, t types.Type, array *types.Array) value {
	indices, _ := l.literalIndices(e)
	if len(indices) == 0 {
		return l.zero(t)
	}
	if array.Len() > maxParts || l.isLarge(t) {
		p := place{typ: t, address: l.allocateZeroed(t, nil)}
		l.fillElements(e, indices, array.Elem(), p.address)
		return l.load(p)
	}
	elements := make([]value, array.Len())
	for i := range elements {
		elements[i] = l.zero(array.Elem())
	}
	for i, index := range indices {
		elements[index] = l.exprAs(literalValue(e.Elts[i]), array.Elem())
	}
	return l.concatenate(t, elements)
}

// concatenate returns the value of type t that has these fields or elements.
func (l *lowerer) concatenate(t types.Type, members []value) value {
	whole := value{typ: t}
	for _, member := range members {
		whole.parts = append(whole.parts, member.parts...)
	}
	for i, part := range l.partsOf(t) {
		whole.parts[i] = l.asType(whole.parts[i], part.typ)
	}
	return whole
}

// literalIndices returns the index of each element of a literal, and the length they need.
func (l *lowerer) literalIndices(e *ast.CompositeLit) (indices []int64, n int64) {
	next := int64(0)
	for _, element := range e.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			next = l.bound(pair.Key).Int()
		}
		indices = append(indices, next)
		next++
		n = max(n, next)
	}
	return indices, n
}

func literalValue(element ast.Expr) ast.Expr {
	if pair, ok := element.(*ast.KeyValueExpr); ok {
		return pair.Value
	}
	return element
}

func (l *lowerer) fillElements(e *ast.CompositeLit, indices []int64, elem types.Type, first *ir.Value) {
	for i, index := range indices {
		l.store(l.element(elem, first, i64(index)), l.exprAs(literalValue(e.Elts[i]), elem))
	}
}
