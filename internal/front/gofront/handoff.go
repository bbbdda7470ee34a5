package gofront

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/quern/quern/ir"
)

// This file hands work to Go code in the twin: panics, errors and their messages.
// The kernel evaluates the numbers and slices that they mention, and sends them
// through slots of the block.

var (
	errorType   = types.Universe.Lookup("error").Type()
	twinPackage = types.NewPackage(TwinPath, "twin")
)

// isReadOnly reports whether a function that gives an error or a string is known to
// leave the kernel's memory alone.
func isReadOnly(fn *types.Func) bool {
	return fn.Pkg() == nil || slices.Contains([]string{"context", "errors", "fmt", "strconv", "strings"}, fn.Pkg().Path())
}

// twinFunc returns the name of a function of package twin.
func (l *lowerer) twinFunc(name string) string { return l.qualifier(twinPackage) + "." + name }

func (l *lowerer) typeText(t types.Type) string {
	if name := l.unnameable(t); name != nil {
		panic(l.refuse("the twin must name the type %s; declare it at the top level of this package", name.Name()))
	}
	return types.TypeString(t, l.qualifier)
}

// runInGo runs a statement in the twin.
func (l *lowerer) runInGo(statement string) {
	l.goWrites = l.goWrites || l.mayWriteNext
	l.b.Emit(ir.OpCallback, ir.Void, i64(indexIn(&l.block.Callbacks, statement)))
}

// exitWith ends the kernel, and has the twin end with a statement.
func (l *lowerer) exitWith(statement string) {
	l.mayWriteNext = false
	l.signal(ExitField, scalarValue(types.Typ[types.Int], i64(1+indexIn(&l.block.Exits, statement))))
	l.b.SetBlock(l.b.NewBlock(""))
}

// indexIn returns the index of a statement in a list, to which it adds it if need be.
func indexIn(list *[]string, statement string) int64 {
	if !slices.Contains(*list, statement) {
		*list = append(*list, statement)
	}
	return int64(slices.Index(*list, statement))
}

// sendResult stores one of the kernel's results, and returns the Go expression that reads it.
func (l *lowerer) sendResult(i int, v value) string {
	return l.sendIn(len(parameters(l.kernel.Func))+i, v)
}

// returnInGo has the twin carry out a return statement of the kernel itself, if its
// last result is a newly made error. That spares the call a callback.
func (l *lowerer) returnInGo(results []ast.Expr) bool {
	last := len(results) - 1
	call, _ := ast.Unparen(results[last]).(*ast.CallExpr)
	if l.frame.caller != nil || len(results) != len(l.frame.results) || call == nil || !l.makesMessage(call) ||
		!isReadOnly(typeutil.Callee(l.frame.fn.info, call).(*types.Func)) {
		return false
	}
	var texts []string
	for i, e := range results[:last] {
		texts = append(texts, l.sendResult(i, l.exprAs(e, l.frame.results[i].typ)))
	}
	l.exitWith("return " + strings.Join(append(texts, l.goText(call)), ", "))
	return true
}

// send stores v in a slot, and returns the Go expression that reads it.
func (l *lowerer) send(v value) string { return l.sendIn(l.newSlot(v.typ), v) }

func (l *lowerer) sendIn(slot int, v value) string {
	l.writeField(slot, v)
	if l.hasPointers(v.typ) {
		return fmt.Sprintf("%s(%s)", l.twinFunc("Detach"), l.fieldText(slot))
	}
	return l.fieldText(slot)
}

// receive returns the value of a Go expression. Its slot keeps what it points to
// alive, but in a loop only until the next time round.
func (l *lowerer) receive(t types.Type, expression string) value {
	if l.loops > 0 && l.hasPointers(t) {
		expression = fmt.Sprintf("%s[%s](&%s, %s)", l.twinFunc("Keep"), l.typeText(t), l.keeper(), expression)
	}
	return l.receiveOnce(t, expression)
}

func (l *lowerer) receiveOnce(t types.Type, expression string) value {
	slot := l.newSlot(t)
	l.runInGo(l.fieldText(slot) + " = " + expression)
	return l.readField(slot)
}

// keeper returns a new field for the list that twin.Keep and twin.Recycle take.
func (l *lowerer) keeper() string {
	return l.fieldText(l.newSlot(types.NewSlice(types.Universe.Lookup("any").Type())))
}

// makesMessage reports whether a call gives only an error or a string, and has no
// body that could be inlined. Go runs such calls.
func (l *lowerer) makesMessage(call *ast.CallExpr) bool {
	fn, ok := typeutil.Callee(l.frame.fn.info, call).(*types.Func)
	if !ok || fn.Signature().Results().Len() != 1 {
		return false
	}
	if t := l.typeOf(call); !types.Identical(t, errorType) && !l.is(t, types.IsString) {
		return false
	}
	return fn.Pkg() != l.frame.fn.object.Pkg() || l.kernel.program.function(fn) == nil
}

func (l *lowerer) panicWith(argument ast.Expr) {
	if f := l.frame; f.library && f.fn.object.Pkg().Path() == "math/bits" {
		// It panics with the runtime's own errors, which only it can name.
		var args []string
		for _, arg := range f.args {
			args = append(args, l.send(arg))
		}
		l.exitWith(fmt.Sprintf("%s(%s)", qualified(l.qualifier, f.fn.object), strings.Join(args, ", ")))
		return
	}
	l.exitWith("panic(" + l.goText(argument) + ")")
}

// goText returns Go code for the value of e. The calls and string operations that
// e starts with are left to that code, and the kernel evaluates their operands.
func (l *lowerer) goText(e ast.Expr) string {
	e = ast.Unparen(e)
	info, t := l.frame.fn.info, l.typeOf(e)
	if done, ok := l.frame.early[e]; ok {
		return l.send(done[0])
	}
	if l.isNil(e) {
		return "nil"
	}
	if known := info.Types[e].Value; known != nil && !l.is(t, types.IsFloat|types.IsComplex) {
		if t == types.Typ[types.String] {
			return constantText(known)
		}
		return fmt.Sprintf("%s(%s)", l.typeText(t), constantText(known))
	}
	switch e := e.(type) {
	case *ast.BinaryExpr:
		if e.Op == token.ADD && l.is(t, types.IsString) {
			return l.goText(e.X) + " + " + l.goText(e.Y)
		}
	case *ast.CallExpr:
		if l.isConversion(e) && l.is(t, types.IsString) {
			return fmt.Sprintf("%s(%s)", l.typeText(t), l.goText(e.Args[0]))
		}
		if fn, ok := typeutil.Callee(info, e).(*types.Func); ok && l.leftToGo(fn, e) {
			return l.callText(fn, e)
		}
	}
	l.callsFirst(e)
	return l.send(l.expr(e))
}

// leftToGo reports whether a call inside a message is made by Go. One that may be
// the kernel's real work, such as a helper whose result is returned as an
// interface, is not.
func (l *lowerer) leftToGo(fn *types.Func, call *ast.CallExpr) bool {
	if l.isPrivate(fn) || l.countValues(call.Args) != len(call.Args) {
		if l.makesMessage(call) {
			panic(l.refuseAt(call, "a kernel cannot pass several results straight to %s; assign them to variables first", l.describeFunc(fn)))
		}
		return false
	}
	if t := l.typeOf(call); l.makesMessage(call) || l.is(t, types.IsString) || types.AssignableTo(t, errorType) {
		return true
	}
	return l.kernel.program.function(fn) == nil && intrinsics[fn.Origin().FullName()] == nil
}

func (l *lowerer) callText(fn *types.Func, call *ast.CallExpr) string {
	l.mayWriteNext = l.mayWriteNext || !isReadOnly(fn)
	var name string
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	switch selection := l.frame.fn.info.Selections[selector]; {
	case selection == nil:
		name = qualified(l.qualifier, fn)
		var typeArgs []string
		for _, t := range l.typeArgsOf(call) {
			typeArgs = append(typeArgs, l.typeText(t))
		}
		if typeArgs != nil {
			name += "[" + strings.Join(typeArgs, ", ") + "]"
		}
	case selection.Kind() != types.MethodVal:
		panic(l.refuseAt(call, "a kernel cannot call a method through its type; write x.%s(...)", fn.Name()))
	case types.NewMethodSet(l.typeOf(selector.X)).Lookup(fn.Pkg(), fn.Name()) == nil:
		name = l.send(l.addressOf(l.place(selector.X))) + "." + fn.Name()
	default:
		name = "(" + l.goText(selector.X) + ")." + fn.Name()
	}
	args := make([]string, len(call.Args))
	for i, arg := range call.Args {
		args[i] = l.goText(arg)
	}
	if call.Ellipsis.IsValid() {
		args[len(args)-1] += "..."
	}
	return name + "(" + strings.Join(args, ", ") + ")"
}

// constantText returns an untyped Go expression with exactly the value c.
func constantText(c constant.Value) string {
	switch c.Kind() {
	case constant.String:
		return strconv.Quote(constant.StringVal(c))
	case constant.Float:
		text := c.ExactString()
		if whole, divisor, isFraction := strings.Cut(text, "/"); isFraction {
			return whole + ".0/" + divisor
		}
		return text
	case constant.Complex:
		return fmt.Sprintf("complex(%s, %s)", constantText(constant.Real(c)), constantText(constant.Imag(c)))
	}
	return c.ExactString()
}
