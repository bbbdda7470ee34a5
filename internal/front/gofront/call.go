package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// callsFirst evaluates the calls of helpers in a statement's expressions, in order.
// Go's compiler reads the statement's variables only afterwards, which shows when
// a helper changes them.
func (l *lowerer) callsFirst(list ...ast.Expr) {
	for _, e := range list {
		ast.Inspect(e, func(node ast.Node) bool {
			e, ok := node.(ast.Expr)
			if _, done := l.frame.early[e]; !ok || done || l.frame.fn.info.Types[e].Value != nil {
				return false
			}
			switch e := e.(type) {
			case *ast.FuncLit:
				return false
			case *ast.KeyValueExpr:
				l.callsFirst(e.Value)
				return false
			case *ast.CallExpr:
				if l.mayWrite(e) {
					l.frame.early[e] = l.call(e)
					return false
				}
			case *ast.BinaryExpr:
				if (e.Op == token.LAND || e.Op == token.LOR) && l.holds(e, l.mayWrite) {
					l.callsFirst(e.X)
					l.frame.early[e] = []value{l.logical(e)}
					return false
				}
			}
			return true
		})
	}
}

// mayWrite reports whether a call that is lowered here may change variables, or has to read them in its turn.
func (l *lowerer) mayWrite(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(l.frame.fn.info, call).(type) {
	case *types.Builtin:
		return callee.Name() == "copy" || callee.Name() == "append"
	case *types.Func:
		return intrinsics[callee.Origin().FullName()] == nil
	}
	return !l.isConversion(call)
}

// holds reports whether e holds a call that matches.
func (l *lowerer) holds(e ast.Expr, matches func(*ast.CallExpr) bool) bool {
	for node := range ast.Preorder(e) {
		if call, ok := node.(*ast.CallExpr); ok && matches(call) {
			return true
		}
	}
	return false
}

func (l *lowerer) isConversion(call *ast.CallExpr) bool {
	return l.frame.fn.info.Types[call.Fun].IsType()
}

// call evaluates a call or a conversion.
func (l *lowerer) call(call *ast.CallExpr) []value {
	if done, ok := l.frame.early[call]; ok {
		return done
	}
	outer := l.frame.at
	defer l.visit(outer)
	l.visit(call)
	if l.isConversion(call) {
		return []value{l.conversion(l.typeOf(call), call.Args[0])}
	}
	if l.makesMessage(call) {
		return []value{l.receive(l.typeOf(call), l.goText(call))}
	}
	if builtin, ok := typeutil.Callee(l.frame.fn.info, call).(*types.Builtin); ok {
		return l.builtin(builtin.Name(), call)
	}
	l.callsFirst(append([]ast.Expr{call.Fun}, call.Args...)...)
	if namedFunc(l.frame.fn.info, call.Fun) != nil {
		return l.bind(call.Fun, false)(l.arguments(call))
	}
	return l.callValue(l.expr(call.Fun), l.arguments(call))
}

// A callee is the function that a call runs in this instance.
type callee struct {
	fn       *types.Func
	receiver []value // none for a function
	typeArgs []types.Type
	options  Options
	// covered says that the copy of the calling function has a copy of this one.
	covered bool
}

// bind evaluates the name of a function or method, with any receiver, and returns the
// means to call it: at once, or later.
func (l *lowerer) bind(e ast.Expr, later bool) (call func(args []value) []value) {
	f := l.frame
	name, selector := calledName(e)
	c := callee{fn: namedFunc(f.fn.info, e), typeArgs: l.typeArgsOf(name), options: f.options, covered: f.library && !f.standard}
	selection := f.fn.info.Selections[selector]
	if selection == nil {
		return c.caller(l)
	}
	if _, varies := types.Unalias(selection.Recv()).(*types.TypeParam); varies {
		c.covered = false
	}
	if selection.Kind() == types.MethodExpr {
		return func(args []value) []value {
			return l.method(c, args[0].typ, func() place { return l.hold(args[0]) }).caller(l)(args[1:])
		}
	}
	c = l.method(c, l.typeOf(selector.X), func() place {
		if model, ok := l.colorModel(selector.X); ok {
			return l.hold(model)
		}
		return l.place(selector.X)
	})
	if later && c.receiver != nil {
		c.receiver[0] = l.snapshot(c.receiver[0])
	}
	return c.caller(l)
}

// method finds the method of c's name for an operand of type t, and evaluates its receiver.
func (l *lowerer) method(c callee, t types.Type, operand func() place) callee {
	t = l.resolve(t)
	found, path, _ := types.LookupFieldOrMethod(t, true, c.fn.Pkg(), c.fn.Name())
	c.fn = found.(*types.Func)
	if !c.covered {
		l.recordPromotion(t, c.fn, len(path)-1)
	}
	isAbstract := types.IsInterface(c.fn.Signature().Recv().Type())
	if !isAbstract && c.fn.Pkg().Path() == "encoding/binary" {
		if intrinsics[c.fn.FullName()] == nil {
			c.receiver = []value{l.zero(c.fn.Signature().Recv().Type())}
		}
		return c // a byte order holds nothing
	}
	p := l.follow(operand(), path[:len(path)-1])
	_, isPointer := l.under(p.typ).(*types.Pointer)
	switch {
	case isAbstract:
		boxed := l.load(p)
		if s, _ := l.staticOf(boxed); s.convert != nil {
			return callee{fn: s.convert}
		}
		held := l.unbox(boxed)
		c.covered = false
		return l.method(c, held.typ, func() place { return l.hold(held) })
	case !hasPointerReceiver(c.fn):
		c.receiver = []value{l.load(l.through(p))}
	case isPointer:
		c.receiver = []value{l.load(p)}
	default:
		c.receiver = []value{l.addressOf(p)}
	}
	named := c.receiver[0].typ
	if hasPointerReceiver(c.fn) {
		named = l.elemOf(named)
	}
	c.typeArgs = append(slices.Collect(l.resolve(named).(*types.Named).TypeArgs().Types()), c.typeArgs...)
	return c
}

// typeArgsOf returns the type arguments, given or inferred, of a function's name.
func (l *lowerer) typeArgsOf(name *ast.Ident) (args []types.Type) {
	for arg := range l.frame.fn.info.Instances[name].TypeArgs.Types() {
		args = append(args, l.frame.typeArgs.apply(arg))
	}
	return args
}

// caller returns the means to build a call of c.
func (c callee) caller(l *lowerer) func(args []value) []value {
	return func(args []value) []value {
		args = slices.Concat(c.receiver, args)
		if build := intrinsics[c.fn.Origin().FullName()]; build != nil {
			return l.intrinsic(build, c.fn, args)
		}
		helper, options := l.helper(c)
		typeArgs := substitution{}
		for i, param := range typeParams(helper.object) {
			typeArgs[param] = c.typeArgs[i]
		}
		return l.inline(l.newFrame(helper, typeArgs, options), args)
	}
}

// helper returns the body to inline for c and the options that hold in it, and records that.
func (l *lowerer) helper(c callee) (*function, Options) {
	k, name := l.kernel, l.describeFunc(c.fn)
	helper, options, isOwn := k.program.function(c.fn), c.options, c.fn.Pkg() == k.Func.Pkg()
	switch {
	case helper == nil, !isOwn && (k.program.isStub(helper.object.Pos()) || c.fn.Pkg().Path() == halfPath):
		panic(l.refuse("calls %s", name))
	case !isOwn && k.program.isStandard(c.fn.Pkg()):
		// Its error bounds may rest on the order of its operations.
		return helper, Options{NoFuse: true}
	case !isOwn && c.covered:
		return helper, options
	case !isOwn:
		if why := k.whyNoMirror(helper); why != "" {
			panic(l.refuse("calls %s, which %s", name, why))
		}
	case !k.alwaysWith(helper.object):
		panic(l.refuse("calls %s, which is in a file with other build constraints", name))
	case k.program.isStub(helper.object.Pos()):
		helper, options = k.program.twinned(helper)
	}
	if _, why := whyNoCopy(helper); why != "" {
		panic(l.refuse("calls %s, which %s", name, why))
	}
	for _, t := range c.typeArgs {
		if hidden := k.unnameable(t); hidden != nil {
			panic(l.refuse("calls %s for the type %s, which only its own function or package can name", name, hidden.Name()))
		}
	}
	l.needs.addFunction(instantiated{helper, c.typeArgs})
	return helper, options
}

// arguments evaluates a call's arguments, one for each parameter.
func (l *lowerer) arguments(call *ast.CallExpr) []value {
	sig := l.under(l.typeOf(call.Fun)).(*types.Signature)
	var params []types.Type
	for param := range sig.Params().Variables() {
		params = append(params, param.Type())
	}
	if !sig.Variadic() || call.Ellipsis.IsValid() {
		return l.values(call.Args, params)
	}
	fixed, rest := len(params)-1, params[len(params)-1]
	params = append(params[:fixed], slices.Repeat([]types.Type{l.elemOf(rest)}, l.countValues(call.Args)-fixed)...)
	args := l.values(call.Args, params)
	return append(args[:fixed:fixed], l.sliceOf(rest, args[fixed:]))
}

// countValues returns how many values a list of arguments has.
func (l *lowerer) countValues(list []ast.Expr) int {
	if len(list) == 1 {
		if tuple, ok := l.frame.fn.info.TypeOf(list[0]).(*types.Tuple); ok {
			return tuple.Len()
		}
	}
	return len(list)
}
