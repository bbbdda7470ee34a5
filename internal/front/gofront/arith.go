package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/quern/quern/ir"
)

// An operator is the IR's op for a Go operator, by the class of its operands.
type operator struct{ signed, unsigned, float ir.Op }

var operators = map[token.Token]operator{
	token.ADD: {ir.OpAdd, ir.OpAdd, ir.OpFAdd},
	token.SUB: {ir.OpSub, ir.OpSub, ir.OpFSub},
	token.MUL: {ir.OpMul, ir.OpMul, ir.OpFMul},
	token.QUO: {ir.OpSDiv, ir.OpUDiv, ir.OpFDiv},
	token.REM: {signed: ir.OpSRem, unsigned: ir.OpURem},
	token.AND: {signed: ir.OpAnd, unsigned: ir.OpAnd},
	token.OR:  {signed: ir.OpOr, unsigned: ir.OpOr},
	token.XOR: {signed: ir.OpXor, unsigned: ir.OpXor},
	token.SHL: {signed: ir.OpShl, unsigned: ir.OpShl},
	token.SHR: {signed: ir.OpAShr, unsigned: ir.OpLShr},
}

var relations = map[token.Token]struct{ signed, unsigned, float ir.Predicate }{
	token.EQL: {ir.EQ, ir.EQ, ir.FOEQ},
	token.NEQ: {ir.NE, ir.NE, ir.FUNE},
	token.LSS: {ir.SLT, ir.ULT, ir.FOLT},
	token.LEQ: {ir.SLE, ir.ULE, ir.FOLE},
	token.GTR: {ir.SGT, ir.UGT, ir.FOGT},
	token.GEQ: {ir.SGE, ir.UGE, ir.FOGE},
}

func (l *lowerer) isSigned(t types.Type) bool { return !l.is(t, types.IsUnsigned) }

// opFor picks an operator's op for operands of type t.
func (l *lowerer) opFor(o operator, t types.Type) ir.Op {
	switch {
	case l.is(t, types.IsFloat):
		return o.float
	case l.isSigned(t):
		return o.signed
	}
	return o.unsigned
}

// binary applies any operator but && and ||.
func (l *lowerer) binary(op token.Token, x, y value) value {
	if _, ok := relations[op]; ok {
		return scalarValue(types.Typ[types.Bool], l.compare(op, x, y))
	}
	switch {
	case l.is(x.typ, types.IsString):
		return l.receive(x.typ, l.send(x)+" + "+l.send(y))
	case l.is(x.typ, types.IsComplex):
		return value{x.typ, l.complexOp(op, x.parts, y.parts)}
	case l.is(x.typ, types.IsFloat):
		return scalarValue(x.typ, l.floatOp(operators[op].float, x.scalar(), y.scalar()))
	}
	right := y.scalar()
	switch op {
	case token.AND_NOT:
		op, right = token.AND, l.b.Not(right)
	case token.QUO, token.REM:
		if !right.IsConst() || right.IsInt(0) {
			l.b.Check(l.b.ICmp(ir.NE, right, ir.Zero(right.Type)), ir.FaultDivide, i64(0), i64(0))
		}
	case token.SHL, token.SHR:
		right = l.shiftCount(y, x.scalar().Type)
	}
	return scalarValue(x.typ, l.b.Op(l.opFor(operators[op], x.typ), x.scalar(), right))
}

// floatOp adds arithmetic with the freedoms that the directive gives it.
func (l *lowerer) floatOp(op ir.Op, x, y *ir.Value) *ir.Value {
	v := l.b.Op(op, x, y)
	if op == ir.OpFDiv {
		return v
	}
	if !l.frame.options.NoFuse && x.Type.Bits > 16 {
		v.With(ir.Contract)
	}
	if l.frame.options.Reassociate {
		v.With(ir.Reassoc)
	}
	return v
}

// shiftCount checks a count and gives it the type of what is shifted.
func (l *lowerer) shiftCount(count value, t *ir.Type) *ir.Value {
	n := count.scalar()
	if l.isSigned(count.typ) {
		l.b.Check(l.b.ICmp(ir.SGE, n, ir.Zero(n.Type)), ir.FaultShift, i64(0), i64(0))
	}
	if n.Type.Bits > t.Bits && !(n.IsConst() && n.Bits <= 64) {
		n = l.b.Op(ir.OpUMin, n, ir.ConstInt(n.Type, int64(t.Bits)))
	}
	return l.resize(n, t, false)
}

// resize converts an integer to another width.
func (l *lowerer) resize(x *ir.Value, t *ir.Type, signed bool) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case x.IsConst() && signed:
		return ir.ConstInt(t, x.Int())
	case x.IsConst():
		return ir.ConstBits(t, x.Bits)
	case t.Bits < x.Type.Bits:
		return l.b.Convert(ir.OpTrunc, x, t)
	case signed:
		return l.b.Convert(ir.OpSExt, x, t)
	}
	return l.b.Convert(ir.OpZExt, x, t)
}

// resizeFloat converts a float to another width.
func (l *lowerer) resizeFloat(x *ir.Value, t *ir.Type) *ir.Value {
	switch {
	case x.Type == t:
		return x
	case t.Bits < x.Type.Bits:
		return l.b.Convert(ir.OpFPTrunc, x, t)
	}
	return l.b.Convert(ir.OpFPExt, x, t)
}

func (l *lowerer) compare(op token.Token, x, y value) *ir.Value {
	relation := relations[op]
	switch {
	case l.comparesInGo(x.typ) || l.comparesInGo(y.typ):
		return l.receive(types.Typ[types.Bool], fmt.Sprintf("%s %s %s", l.send(x), op, l.send(y))).scalar()
	case l.is(x.typ, types.IsString):
		return l.b.ICmp(relation.signed, l.orderOfStrings(x, y), i64(0))
	case l.is(x.typ, types.IsFloat):
		return l.b.FCmp(relation.float, x.scalar(), y.scalar())
	case l.is(x.typ, types.IsUnsigned):
		return l.b.ICmp(relation.unsigned, x.scalar(), y.scalar())
	case l.is(x.typ, types.IsInteger):
		return l.b.ICmp(relation.signed, x.scalar(), y.scalar())
	case op == token.NEQ:
		return l.b.Not(l.equal(x, y))
	}
	return l.equal(x, y)
}

// comparesInGo reports whether it takes Go to compare values of type t.
func (l *lowerer) comparesInGo(t types.Type) bool {
	if l.is(t, types.IsString) {
		return false
	}
	return l.isLarge(t) || l.contains(t, func(u types.Type) bool {
		if s, ok := u.(*types.Struct); ok {
			for field := range s.Fields() {
				if field.Name() == "_" {
					return true
				}
			}
		}
		return types.IsInterface(u) || l.is(u, types.IsString)
	})
}

func (l *lowerer) equal(x, y value) *ir.Value {
	all := ir.ConstBool(true)
	for i, part := range l.partsOf(x.typ) {
		var same *ir.Value
		switch {
		case part.role == halfBits:
			same = l.b.ICmp(ir.EQ, l.asType(x.parts[i], ir.I16), l.asType(y.parts[i], ir.I16))
		case part.typ.IsFloat():
			same = l.b.FCmp(ir.FOEQ, x.parts[i], y.parts[i])
		case part.typ == ir.I1:
			same = l.b.Not(l.b.Xor(x.parts[i], y.parts[i]))
		default:
			same = l.b.ICmp(ir.EQ, x.parts[i], y.parts[i])
		}
		if i > 0 {
			same = l.b.And(all, same)
		}
		all = same
	}
	return all
}

func (l *lowerer) compareWithNil(op token.Token, x value) value {
	return scalarValue(types.Typ[types.Bool], l.b.ICmp(relations[op].signed, x.parts[0], ir.Zero(ir.Ptr)))
}

// conversion evaluates t(e).
func (l *lowerer) conversion(t types.Type, e ast.Expr) value {
	if l.isNil(e) || l.isInterface(t) {
		return l.exprAs(e, t)
	}
	from := l.typeOf(e)
	if known := l.frame.fn.info.Types[e].Value; known != nil && l.is(t, types.IsNumeric) {
		return l.constant(known, t) // t is a type parameter
	}
	for _, side := range []types.Type{from, t} {
		if basic, ok := l.under(side).(*types.Basic); ok && basic.Kind() == types.UnsafePointer {
			panic(l.refuse(noUnsafe))
		}
	}
	if l.is(t, types.IsString) != l.is(from, types.IsString) {
		return l.receive(t, fmt.Sprintf("%s(%s)", l.typeText(t), l.send(l.expr(e))))
	}
	x := l.expr(e)
	_, fromSlice := l.under(from).(*types.Slice)
	_, toSlice := l.under(t).(*types.Slice)
	switch {
	case fromSlice && !toSlice:
		return l.asArray(x, t)
	case l.is(t, types.IsNumeric):
		result := value{typ: t}
		for _, part := range x.parts {
			result.parts = append(result.parts, l.convertNumber(part, l.scalarType(t), l.isSigned(from), l.isSigned(t)))
		}
		return result
	case l.isLarge(t):
		return value{t, x.parts}
	}
	return l.concatenate(t, []value{x})
}

func (l *lowerer) convertNumber(x *ir.Value, t *ir.Type, fromSigned, toSigned bool) *ir.Value {
	switch {
	case x.Type.IsInt() && t.IsInt():
		return l.resize(x, t, fromSigned)
	case x.Type.IsInt() && fromSigned:
		return l.b.Convert(ir.OpSIToFP, x, t)
	case x.Type.IsInt():
		return l.b.Convert(ir.OpUIToFP, x, t)
	case t.IsInt() && toSigned:
		return l.b.Convert(ir.OpFPToSI, x, t)
	case t.IsInt():
		return l.b.Convert(ir.OpFPToUI, x, t)
	case t.Bits > x.Type.Bits:
		return l.resizeFloat(x, t)
	}
	return l.rounded(l.resizeFloat(x, t))
}
