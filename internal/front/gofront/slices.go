package gofront

import (
	"go/ast"
	"go/constant"
	"go/types"

	"github.com/quern/quern/ir"
)

// maxAlloc is the most bytes that Go's make accepts.
const maxAlloc = 1 << 48

// A sequence is a slice, a string or an array, as far as indexing sees it.
type sequence struct {
	elem          types.Type
	first         place // its address and pending checks are those of the first element
	length, limit *ir.Value
	isSlice       bool
}

// sequenceOf evaluates a slice, a string, an array or a pointer to an array.
func (l *lowerer) sequenceOf(e ast.Expr) sequence {
	switch t := l.typeOf(e); l.under(t).(type) {
	case *types.Array, *types.Pointer:
		return l.arrayAt(l.through(l.place(e)))
	case *types.Map:
		panic(l.refuseAt(e, noMaps))
	}
	return l.sequenceIn(l.expr(e))
}

func (l *lowerer) arrayAt(p place) sequence {
	array := l.under(p.typ).(*types.Array)
	return sequence{elem: array.Elem(), first: p, length: i64(array.Len()), limit: i64(array.Len())}
}

// sequenceIn views the value of a slice or string.
func (l *lowerer) sequenceIn(v value) sequence {
	s := sequence{elem: types.Typ[types.Byte], first: place{address: v.parts[0]}, length: v.parts[1], limit: v.parts[1]}
	if slice, ok := l.under(v.typ).(*types.Slice); ok {
		s.elem, s.limit, s.isSlice = slice.Elem(), v.parts[2], true
	}
	return s
}

// at returns the place of an element that is known to be in range.
func (l *lowerer) at(s sequence, index *ir.Value) place {
	p := l.element(s.elem, s.first.address, index)
	p.global, p.pending = s.first.global, s.first.pending
	return p
}

// A bound is an index or a limit of a slice expression, widened to 64 bits.
type bound struct {
	*ir.Value
	signedness ir.Fault // what a fault that reports it adds
}

func (l *lowerer) bound(e ast.Expr) bound {
	if known := l.frame.fn.info.Types[e].Value; known != nil {
		return bound{Value: l.constant(constant.ToInt(known), types.Typ[types.Int]).scalar()}
	}
	v := l.expr(e)
	b := bound{Value: l.resize(v.scalar(), ir.I64, l.isSigned(v.typ))}
	if !l.isSigned(v.typ) {
		b.signedness = ir.FaultUnsigned
	}
	return b
}

func (l *lowerer) indexed(e *ast.IndexExpr) place {
	s := l.sequenceOf(e.X)
	index := l.bound(e.Index)
	p := l.at(s, index.Value)
	if index.IsConst() && s.length.IsConst() && index.Bits < s.length.Bits {
		if !s.isSlice && s.first.route != byElement && s.first.route != byPointer && s.first.route != "" && types.Identical(l.under(s.elem), types.Typ[types.Int]) {
			// A tensor's shape[2] is as good as a field of its own.
			p.address, p.isSize = offsetBy(l.b, s.first.address, index.Int()*l.sizeOf(s.elem)), true
		}
		return p
	}
	return p.withCheck(l.pendingCheck(l.b.ICmp(ir.ULT, index.Value, s.length), ir.FaultIndex+index.signedness, index.Value, s.length))
}

// sliced evaluates a slice expression. Go checks its bounds from right to left.
func (l *lowerer) sliced(e *ast.SliceExpr) value {
	s := l.sequenceOf(e.X)
	first := l.checked(s.first).address
	given := func(e ast.Expr, otherwise *ir.Value) bound {
		if e == nil {
			return bound{Value: otherwise}
		}
		return l.bound(e)
	}
	low, high, limit := given(e.Low, i64(0)), given(e.High, s.length), given(e.Max, s.limit)
	atMost := func(x bound, y *ir.Value, fault ir.Fault) {
		if !x.IsInt(0) {
			l.check(ir.ULE, x.Value, y, fault+x.signedness)
		}
	}
	beyond, beyond3 := ir.FaultSliceLen, ir.FaultSlice3Len
	if s.isSlice {
		beyond, beyond3 = ir.FaultSliceCap, ir.FaultSlice3Cap
	}
	if e.Slice3 {
		atMost(limit, s.limit, beyond3)
		atMost(high, limit.Value, ir.FaultSlice3Max)
		atMost(low, high.Value, ir.FaultSlice3Order)
	} else {
		if e.High != nil {
			atMost(high, s.limit, beyond)
		}
		atMost(low, high.Value, ir.FaultSliceOrder)
	}

	parts := []*ir.Value{first, high.Value, limit.Value}
	if !low.IsInt(0) {
		parts = []*ir.Value{l.at(s, low.Value).address, l.b.Sub(high.Value, low.Value), l.b.Sub(limit.Value, low.Value)}
	}
	t := l.typeOf(e)
	return value{t, parts[:l.countParts(t)]}
}

// makeSlice evaluates make(t, length) or make(t, length, capacity).
func (l *lowerer) makeSlice(t types.Type, sizes []ast.Expr) value {
	if _, ok := l.under(t).(*types.Slice); !ok {
		panic(l.refuse("makes a %s", l.describe(t)))
	}
	elem := l.elemOf(t)
	most := i64(1<<63 - 1)
	if size := l.sizeOf(elem); size > 0 {
		most = i64(maxAlloc / size)
	}
	n := l.bound(sizes[0]).Value
	capacity := n
	if len(sizes) > 1 {
		capacity = l.bound(sizes[1]).Value
	}
	l.check(ir.ULE, n, most, ir.FaultMakeLen)
	if len(sizes) > 1 {
		l.check(ir.ULE, capacity, most, ir.FaultMakeCap)
		l.check(ir.ULE, n, capacity, ir.FaultMakeCap)
	}
	return value{t, []*ir.Value{l.allocateZeroed(elem, capacity), n, capacity}}
}

// appended evaluates a call of append. Go grows the slice when it is full.
func (l *lowerer) appended(call *ast.CallExpr) value {
	t := l.typeOf(call)
	elem := l.elemOf(t)
	slice := l.exprAs(call.Args[0], t)
	var values []value
	var spread sequence
	count := i64(int64(len(call.Args) - 1))
	if call.Ellipsis.IsValid() {
		spread = l.sequenceIn(l.operand(call.Args[1], t))
		count = spread.length
	} else {
		for _, arg := range call.Args[1:] {
			values = append(values, l.snapshot(l.exprAs(arg, elem)))
		}
	}

	old := l.sequenceIn(slice)
	n := l.b.Add(old.length, count)
	grown := l.b.If(l.b.ICmp(ir.UGT, n, old.limit),
		func() []*ir.Value { return l.grow(slice, count).parts },
		func() []*ir.Value { return slice.parts })
	end := l.element(elem, grown[0], old.length).address
	if call.Ellipsis.IsValid() {
		l.copyElements(elem, end, spread.first.address, count)
	}
	for i, v := range values {
		l.store(l.element(elem, end, i64(int64(i))), v)
	}
	return value{t, []*ir.Value{grown[0], n, grown[2]}}
}

// sliceOf returns a new slice of type t that holds the values.
func (l *lowerer) sliceOf(t types.Type, values []value) value {
	if len(values) == 0 {
		return l.zero(t)
	}
	n := i64(int64(len(values)))
	first := l.allocate(l.elemOf(t), n, "")
	for i, v := range values {
		l.store(l.element(l.elemOf(t), first, i64(int64(i))), v)
	}
	return value{t, []*ir.Value{first, n, n}}
}

// asArray converts a slice to an array, or to a pointer to one.
func (l *lowerer) asArray(slice value, t types.Type) value {
	arrayType := t
	_, wantsPointer := l.under(t).(*types.Pointer)
	if wantsPointer {
		arrayType = l.elemOf(t)
	}
	l.check(ir.ULE, i64(l.under(arrayType).(*types.Array).Len()), slice.parts[1], ir.FaultConvert)
	if wantsPointer {
		return scalarValue(t, slice.parts[0])
	}
	return l.load(place{typ: t, address: slice.parts[0]})
}
