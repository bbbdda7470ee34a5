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

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// This file hands work to Go code in the twin: panics, errors and their messages.
// The kernel evaluates the numbers and slices that they mention, and sends them
// through slots of the block.

var (
	errorType   = types.Universe.Lookup("error").Type()
	twinPackage = types.NewPackage(TwinPath, "twin")
)

// changesNothing reports whether a call that gives an error or a string only reads its
// arguments. Any other may change any memory, so no kernel goes on after it.
func (l *lowerer) changesNothing(fn *types.Func, call *ast.CallExpr) bool {
	if fn.Pkg() == nil || fn.Signature().Recv() != nil || !slices.Contains([]string{"errors", "fmt", "strconv", "strings"}, fn.Pkg().Path()) {
		return false
	}
	return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
		return eachPart(l.instance.applyAll(l.typeOf(arg)), func(t types.Type) bool {
			switch types.Unalias(t).(type) {
			case *types.Basic, *types.Slice, *types.Array:
				// A term such as ~float32 stands for types with methods too.
				return l.kernel.hasTilde() && hasTypeParams(l.typeOf(arg))
			}
			return true
		})
	})
}

// twinFunc returns the name of a function of package twin.
func (l *lowerer) twinFunc(name string) string { return l.qualifier(twinPackage) + "." + name }

func (l *lowerer) typeText(t types.Type) string {
	if name := l.kernel.unnameable(t); name != nil {
		panic(l.refuse("hands %s to Go, and only its own function or package can name that", name.Name()))
	}
	return types.TypeString(t, l.qualifier)
}

// runInGo runs a statement in the twin.
func (l *lowerer) runInGo(statement string) *ir.Value {
	if l.goesOn != nil {
		panic(l.goesOn)
	}
	for i, field := range l.block.Fields {
		if field.slot == operandSlot && strings.Contains(statement, l.detached(i)) {
			statement += fmt.Sprintf("\n%s(&%s)", l.twinFunc("Clear"), l.fieldText(i))
		}
	}
	l.block.Callbacks = appendNew(l.block.Callbacks, statement)
	return l.b.Emit(ir.OpCallback, ir.Void, i64(int64(slices.Index(l.block.Callbacks, statement))))
}

// checkCallbacksAreRare refuses an innermost loop that goes back to Go, as it would be
// slower than in Go. A slice that append grows is soon large enough.
func (l *lowerer) checkCallbacksAreRare(loops *cfg.Forest) {
	for v := range l.f.Instructions {
		if loop := loops.Of(v.Block); v.Op == ir.OpCallback && loop != nil && loop.Children == nil && !l.growths[v] {
			panic(&Error{token.Position{Filename: v.Pos.File, Line: v.Pos.Line}, "makes memory or stores a pointer, which needs Go's collector"})
		}
	}
}

// sendResult stores one of the kernel's results, and returns the Go expression that reads it.
func (l *lowerer) sendResult(i int, v value) string {
	return l.sendIn(len(l.kernel.Parameters())+i, v)
}

// returnInGo has the twin carry out a return statement of the kernel itself, if its
// last result is a newly made error. That spares the call a callback.
func (l *lowerer) returnInGo(results []ast.Expr) bool {
	last := len(results) - 1
	call, _ := ast.Unparen(results[last]).(*ast.CallExpr)
	if l.frame != l.root || len(results) != len(l.frame.results) || call == nil || !l.makesMessage(call) {
		return false
	}
	l.callsFirst(results[:last]...)
	message := l.goText(call)
	var texts []string
	for i, e := range results[:last] {
		// Go reads the other results after the call, which may have changed those in memory.
		if l.goesOn != nil && !l.isOutOfReach(e) {
			panic(l.goesOn)
		}
		texts = append(texts, l.sendResult(i, l.exprAs(e, l.frame.results[i].typ)))
	}
	l.exitWith(Exit{Statement: "return " + strings.Join(append(texts, message), ", ")})
	return true
}

// isOutOfReach reports whether e is a constant, nil, or a variable that no other code can change.
func (l *lowerer) isOutOfReach(e ast.Expr) bool {
	name, _ := ast.Unparen(e).(*ast.Ident)
	v, _ := l.frame.fn.info.Uses[name].(*types.Var)
	return l.isNil(e) || l.frame.fn.info.Types[e].Value != nil || l.frame.variables[v].registers != nil
}

// send stores v in a slot, and returns the Go expression that reads it.
func (l *lowerer) send(v value) string { return l.sendIn(l.newSlot(v.typ, operandSlot), v) }

func (l *lowerer) sendIn(slot int, v value) string {
	l.writeField(slot, v)
	if l.hasPointers(v.typ) {
		return l.detached(slot)
	}
	return l.fieldText(slot)
}

func (l *lowerer) detached(slot int) string {
	return fmt.Sprintf("%s(%s)", l.twinFunc("Detach"), l.fieldText(slot))
}

// receive returns the value of a Go expression. Its slot keeps what it points to
// alive until the next callback.
func (l *lowerer) receive(t types.Type, expression string) value {
	slot := l.sharedSlot(t, resultSlot)
	if l.hasPointers(t) {
		l.block.Prologue = appendNew(l.block.Prologue, fmt.Sprintf("%s(&%s)", l.twinFunc("Clear"), l.fieldText(slot)))
	}
	l.lastCallback = l.runInGo(l.fieldText(slot) + " = " + expression)
	return l.readField(slot)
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
	return l.kernel.program.function(fn) == nil || fn.Pkg() != l.frame.fn.object.Pkg() && l.kernel.program.isStandard(fn.Pkg())
}

func (l *lowerer) panicWith(argument ast.Expr) {
	if f := l.frame; f.library && f.fn.object.Pkg().Path() == "math/bits" {
		// It panics with the runtime's own errors, which only it can name.
		var args []string
		for _, arg := range f.args {
			args = append(args, l.send(arg))
		}
		l.exitWith(Exit{Statement: fmt.Sprintf("%s(%s)", qualified(l.qualifier, f.fn.object), strings.Join(args, ", "))})
		return
	}
	at := l.b.Pos
	l.exitWith(Exit{Cause: l.goText(argument), Pos: at})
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
	case *ast.Ident, *ast.SelectorExpr:
		name, _ := calledName(e)
		if v, ok := info.Uses[name].(*types.Var); ok && v.Kind() == types.PackageVar && !l.kernel.isPrivate(v) {
			return qualified(l.qualifier, v)
		}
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
	if l.kernel.isPrivate(fn) || l.countValues(call.Args) != len(call.Args) {
		if l.makesMessage(call) {
			panic(l.refuseAt(call, "calls %s", l.describeFunc(fn)))
		}
		return false
	}
	if t := l.typeOf(call); l.makesMessage(call) || l.is(t, types.IsString) || types.AssignableTo(t, errorType) {
		return true
	}
	isForeign := l.kernel.program.isMirrored(fn.Pkg(), l.kernel.Func.Pkg())
	return (l.kernel.program.function(fn) == nil || isForeign) && intrinsics[fn.Origin().FullName()] == nil
}

func (l *lowerer) callText(fn *types.Func, call *ast.CallExpr) string {
	if l.goesOn == nil && !l.changesNothing(fn, call) {
		l.goesOn = l.refuseAt(call, "calls %s", l.describeFunc(fn))
	}
	var name string
	called, selector := calledName(call.Fun)
	switch selection := l.frame.fn.info.Selections[selector]; {
	case selection == nil:
		name = qualified(l.qualifier, fn)
	case selection.Kind() != types.MethodVal:
		panic(l.refuseAt(call, "calls %s", l.describeFunc(fn)))
	case types.NewMethodSet(l.typeOf(selector.X)).Lookup(fn.Pkg(), fn.Name()) == nil:
		name = l.send(l.addressOf(l.place(selector.X))) + "." + fn.Name()
	default:
		name = "(" + l.goText(selector.X) + ")." + fn.Name()
	}
	var typeArgs []string
	for _, t := range l.typeArgsOf(called) {
		typeArgs = append(typeArgs, l.typeText(t))
	}
	if typeArgs != nil {
		name += "[" + strings.Join(typeArgs, ", ") + "]"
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
