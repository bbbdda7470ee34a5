package gofront

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

// typeOf returns the type of e in terms of the kernel's own type parameters.
func (l *lowerer) typeOf(e ast.Expr) types.Type {
	return types.Default(l.frame.typeArgs.apply(l.frame.fn.info.TypeOf(e)))
}

func (l *lowerer) isNil(e ast.Expr) bool { return l.frame.fn.info.Types[e].IsNil() }

// expr evaluates an expression with one value.
func (l *lowerer) expr(e ast.Expr) value {
	e = ast.Unparen(e)
	if done, ok := l.frame.early[e]; ok {
		return done[0]
	}
	if known := l.frame.fn.info.Types[e].Value; known != nil {
		return l.constant(known, l.typeOf(e))
	}
	if namedFunc(l.frame.fn.info, e) != nil {
		return l.funcValue(e)
	}
	if model, ok := l.colorModel(e); ok {
		return model
	}
	switch e := e.(type) {
	case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
		return l.load(l.place(e))
	case *ast.SliceExpr:
		return l.sliced(e)
	case *ast.CallExpr:
		return l.call(e)[0]
	case *ast.UnaryExpr:
		return l.unary(e)
	case *ast.BinaryExpr:
		return l.binaryExpr(e)
	case *ast.CompositeLit:
		return l.composite(e, l.typeOf(e))
	case *ast.FuncLit:
		return l.closure(e, l.frame)
	}
	return l.assertion(e.(*ast.TypeAssertExpr), false)[0]
}

// operand evaluates e, which has type t if it is nil.
func (l *lowerer) operand(e ast.Expr, t types.Type) value {
	if l.isNil(e) {
		return l.zero(t)
	}
	return l.expr(e)
}

// exprAs evaluates e for an assignment to a variable of type t.
func (l *lowerer) exprAs(e ast.Expr, t types.Type) value {
	return l.assignable(l.operand(e, t), t)
}

// assignable converts v as an assignment to a variable of type t does.
func (l *lowerer) assignable(v value, t types.Type) value {
	if l.isInterface(t) && !types.Identical(v.typ, t) {
		return l.box(v, t)
	}
	return value{t, v.parts}
}

// values evaluates a list of expressions, or one call with as many results, for
// variables of these types. A nil type takes what comes.
func (l *lowerer) values(list []ast.Expr, targets []types.Type) []value {
	values := make([]value, len(targets))
	if len(list) == len(targets) {
		for i, e := range list {
			if targets[i] == nil {
				values[i] = l.expr(e)
			} else {
				values[i] = l.exprAs(e, targets[i])
			}
		}
		return values
	}
	for i, v := range l.tuple(list[0]) {
		if values[i] = v; targets[i] != nil {
			values[i] = l.assignable(v, targets[i])
		}
	}
	return values
}

// tuple evaluates an expression with several values.
func (l *lowerer) tuple(e ast.Expr) []value {
	if call, ok := ast.Unparen(e).(*ast.CallExpr); ok {
		return l.call(call)
	}
	if assertion, ok := ast.Unparen(e).(*ast.TypeAssertExpr); ok {
		return l.assertion(assertion, true)
	}
	return []value{l.expr(e)} // maps and channels are refused
}

func (l *lowerer) constant(c constant.Value, t types.Type) value {
	switch {
	case l.is(t, types.IsBoolean):
		return scalarValue(t, ir.ConstBool(constant.BoolVal(c)))
	case l.is(t, types.IsString):
		return value{t, l.constantInput(types.Typ[types.String], strconv.Quote(constant.StringVal(c)), "text").parts}
	case l.is(t, types.IsInteger):
		n, _ := constant.Uint64Val(constant.BinaryOp(constant.ToInt(c), token.AND, constant.MakeUint64(math.MaxUint64)))
		return scalarValue(t, ir.ConstBits(l.scalarType(t), n))
	case l.is(t, types.IsComplex):
		return value{t, []*ir.Value{floatConstant(constant.Real(c), l.scalarType(t)), floatConstant(constant.Imag(c), l.scalarType(t))}}
	}
	return scalarValue(t, floatConstant(constant.Real(c), l.scalarType(t)))
}

// floatConstant rounds c once. Go's constants have no negative zero.
func floatConstant(c constant.Value, t *ir.Type) *ir.Value {
	x, _ := constant.Float64Val(c)
	if t == ir.Float {
		narrow, _ := constant.Float32Val(c)
		x = float64(narrow)
	}
	if x == 0 {
		return ir.Zero(t)
	}
	return ir.ConstFloat(t, x)
}

func (l *lowerer) unary(e *ast.UnaryExpr) value {
	switch e.Op {
	case token.AND:
		if literal, ok := ast.Unparen(e.X).(*ast.CompositeLit); ok {
			return l.pointerTo(l.expr(literal))
		}
		return l.addressOf(l.place(e.X))
	case token.ARROW:
		panic(l.refuseAt(e, noChannels))
	}
	x := l.expr(e.X)
	result := value{typ: x.typ}
	for _, part := range x.parts {
		switch {
		case e.Op == token.NOT || e.Op == token.XOR:
			part = l.b.Not(part)
		case e.Op == token.SUB && part.Type.IsFloat():
			part = l.b.FNeg(part)
		case e.Op == token.SUB:
			part = l.b.Sub(ir.Zero(part.Type), part)
		}
		result.parts = append(result.parts, part)
	}
	return result
}

// pointerTo returns a pointer to a new variable that holds v.
func (l *lowerer) pointerTo(v value) value {
	p := l.newPlace(v.typ, "", true)
	l.store(p, v)
	return l.addressOf(p)
}

func (l *lowerer) binaryExpr(e *ast.BinaryExpr) value {
	switch {
	case e.Op == token.LAND || e.Op == token.LOR:
		return l.logical(e)
	case e.Op == token.ADD && l.is(l.typeOf(e), types.IsString):
		return l.receive(l.typeOf(e), l.goText(e))
	case l.isNil(e.X):
		return l.compareWithNil(e.Op, l.expr(e.Y))
	case l.isNil(e.Y):
		return l.compareWithNil(e.Op, l.expr(e.X))
	}
	for _, sides := range [][2]ast.Expr{{e.X, e.Y}, {e.Y, e.X}} {
		if word, ok := l.word(sides[1], l.typeOf(sides[0])); ok && (e.Op == token.EQL || e.Op == token.NEQ) {
			return scalarValue(l.typeOf(e), l.b.ICmp(relations[e.Op].unsigned, l.equalsWord(l.expr(sides[0]), word), ir.ConstBool(true)))
		}
	}
	x := l.expr(e.X)
	return value{l.typeOf(e), l.binary(e.Op, x, l.rightOperand(e.Op, e.Y)).parts}
}

// rightOperand evaluates the right side of an operator. A constant shift count may
// be untyped, or too large for any type.
func (l *lowerer) rightOperand(op token.Token, e ast.Expr) value {
	if count := l.frame.fn.info.Types[e].Value; count != nil && (op == token.SHL || op == token.SHR) {
		n, _ := constant.Uint64Val(constant.ToInt(count))
		return scalarValue(types.Typ[types.Uint], i64(int64(min(n, 64))))
	}
	return l.expr(e)
}

// logical evaluates && or || for its value.
func (l *lowerer) logical(e *ast.BinaryExpr) value {
	result := newRegister("", ir.I1)
	x := l.expr(e.X).scalar()
	l.set(result, ir.ConstBool(e.Op == token.LOR))
	right, after := l.b.NewBlock("right"), l.b.NewBlock("logic")
	if e.Op == token.LAND {
		l.b.CondBr(x, right, after)
	} else {
		l.b.CondBr(x, after, right)
	}
	l.b.SetBlock(right)
	l.conditionally(func() {
		l.callsFirst(e.Y)
		l.set(result, l.expr(e.Y).scalar())
	})
	l.jump(after, after)
	return scalarValue(l.typeOf(e), l.get(result))
}

func (l *lowerer) conditionally(build func()) {
	l.conditions++
	build()
	l.conditions--
}

// branch ends the current block with a test of a condition.
func (l *lowerer) branch(condition ast.Expr, yes, no *ir.Block) {
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		if e.Op == token.NOT {
			l.branch(e.X, no, yes)
			return
		}
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			right := l.b.NewBlock("right")
			if e.Op == token.LAND {
				l.branch(e.X, right, no)
			} else {
				l.branch(e.X, yes, right)
			}
			l.b.SetBlock(right)
			l.conditionally(func() { l.branch(e.Y, yes, no) })
			return
		}
	}
	l.callsFirst(condition)
	l.b.CondBr(l.expr(condition).scalar(), yes, no)
}

// decided returns the outcome of a condition that is a constant. Package math is
// read as on an architecture without assembly, whichever the host is.
func (l *lowerer) decided(condition ast.Expr) (outcome, known bool) {
	if name, ok := condition.(*ast.Ident); ok && l.frame.standard && strings.HasPrefix(name.Name, "haveArch") {
		return false, true
	}
	if c := l.frame.fn.info.Types[condition].Value; c != nil {
		return constant.BoolVal(c), true
	}
	if e, ok := ast.Unparen(condition).(*ast.BinaryExpr); ok && (e.Op == token.LAND || e.Op == token.LOR) {
		outcome, known = l.decided(e.X)
		return outcome, known && outcome == (e.Op == token.LOR)
	}
	return false, false
}
