package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/quern/quern/ir"
)

// A frame is the kernel, or one inlined call of a helper.
type frame struct {
	fn       *function
	caller   *frame
	typeArgs substitution
	options  Options
	library  bool     // fn belongs to the standard library
	at       ast.Node // what is being lowered

	args      []value
	variables map[*types.Var]place
	addressed map[*types.Var]bool
	results   []place
	exit      *ir.Block
	targets   []target
	labels    map[string]*ir.Block
	// early holds the values of the expressions that [lowerer.callsFirst] evaluated.
	early map[ast.Expr][]value
}

func (f *frame) isLibrary() bool { return f != nil && f.library }

func (l *lowerer) newFrame(fn *function, typeArgs substitution, options Options) *frame {
	return &frame{
		fn: fn, caller: l.frame, typeArgs: typeArgs, options: options, at: fn.decl,
		library:   fn.object.Pkg() != l.kernel.Func.Pkg(),
		variables: map[*types.Var]place{},
		addressed: addressedVariables(fn.info, fn.decl),
		labels:    map[string]*ir.Block{},
		early:     map[ast.Expr][]value{},
	}
}

// body builds the current frame's function and returns its results. An argument
// without a type is one that it never uses.
func (l *lowerer) body(args []value) []value {
	f := l.frame
	f.args, f.exit = args, l.b.NewBlock("return")
	if !f.library {
		l.needs.function(l, f.fn)
	}
	for i, param := range parameters(f.fn.object) {
		if args[i].typ != nil {
			l.declare(param, args[i])
		}
	}
	for result := range f.fn.object.Signature().Results().Variables() {
		p := l.newPlace(f.typeArgs.apply(result.Type()), result.Name(), f.addressed[result])
		l.store(p, l.zero(p.typ))
		f.variables[result], f.results = p, append(f.results, p)
	}
	l.stmts(f.fn.decl.Body.List)
	l.jump(f.exit, f.exit)
	results := make([]value, len(f.results))
	for i, p := range f.results {
		results[i] = l.load(p)
	}
	return results
}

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
				panic(l.refuseClosure(e))
			case *ast.KeyValueExpr:
				l.callsFirst(e.Value)
				return false
			case *ast.CallExpr:
				if l.mayWrite(e) {
					l.frame.early[e] = l.call(e)
					return false
				}
				return !l.makesMessage(e)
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

// mayWrite reports whether a call that is lowered here may change variables.
func (l *lowerer) mayWrite(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(l.frame.fn.info, call).(type) {
	case *types.Builtin:
		return callee.Name() == "copy" || callee.Name() == "append"
	case *types.Func:
		return intrinsics[callee.Origin().FullName()] == nil && !l.makesMessage(call)
	}
	return false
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
	switch callee := typeutil.Callee(l.frame.fn.info, call).(type) {
	case *types.Builtin:
		return l.builtin(callee.Name(), call)
	case *types.Func:
		return l.callFunc(callee, call)
	}
	l.expr(call.Fun) // has a better message for a closure
	panic(l.refuse(funcValue))
}

// A callee is the function that a call runs in this instance.
type callee struct {
	fn       *types.Func
	receiver []value // none for a function
	typeArgs []types.Type
}

func (l *lowerer) callFunc(fn *types.Func, call *ast.CallExpr) []value {
	l.callsFirst(append([]ast.Expr{call.Fun}, call.Args...)...)
	c := l.callee(fn, call)
	if build := intrinsics[c.fn.Origin().FullName()]; build != nil {
		return l.intrinsic(build, call, append(c.receiver, l.arguments(call)...))
	}
	helper, options := l.helper(c.fn)
	typeArgs := substitution{}
	for i, param := range typeParams(helper.object) {
		typeArgs[param] = c.typeArgs[i]
	}
	args := append(c.receiver, l.arguments(call)...)
	l.frame = l.newFrame(helper, typeArgs, options)
	results := l.body(args)
	l.frame = l.frame.caller
	return results
}

// callee evaluates the receiver of a call, and finds its method and type arguments.
func (l *lowerer) callee(fn *types.Func, call *ast.CallExpr) callee {
	info := l.frame.fn.info
	selector, _ := ast.Unparen(call.Fun).(*ast.SelectorExpr)
	if info.Selections[selector] == nil {
		return callee{fn: fn, typeArgs: l.typeArgsOf(call)}
	}
	if info.Selections[selector].Kind() != types.MethodVal {
		panic(l.refuse("a kernel cannot call a method through its type; write x.%s(...)", fn.Name()))
	}
	found, path, _ := types.LookupFieldOrMethod(l.resolve(l.typeOf(selector.X)), true, fn.Pkg(), fn.Name())
	c := callee{fn: found.(*types.Func)}
	recvType := c.fn.Signature().Recv().Type()
	if types.IsInterface(recvType) {
		panic(l.refuse("a kernel cannot call %s through an interface; take the concrete type as a parameter", fn.Name()))
	}
	if c.fn.Pkg().Path() == "encoding/binary" {
		return c // a byte order holds nothing
	}
	p := l.follow(l.place(selector.X), path[:len(path)-1])
	_, isPointer := l.under(p.typ).(*types.Pointer)
	switch {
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
	c.typeArgs = slices.Collect(l.resolve(named).(*types.Named).TypeArgs().Types())
	return c
}

// typeArgsOf returns the type arguments, given or inferred, of a called function.
func (l *lowerer) typeArgsOf(call *ast.CallExpr) (args []types.Type) {
	for node := range ast.Preorder(call.Fun) {
		name, _ := node.(*ast.Ident)
		if _, ok := l.frame.fn.info.Uses[name].(*types.Func); ok {
			for arg := range l.frame.fn.info.Instances[name].TypeArgs.Types() {
				args = append(args, l.frame.typeArgs.apply(arg))
			}
			break
		}
	}
	return args
}

// helper returns the body to inline for fn, and the options that hold in it.
func (l *lowerer) helper(fn *types.Func) (*function, Options) {
	k, name := l.kernel, l.describeFunc(fn)
	helper, options := k.program.function(fn), l.frame.options
	switch {
	case k.program.isStandard(fn.Pkg()) && fn.Pkg() != k.Func.Pkg():
		if helper == nil {
			panic(l.refuse("a kernel cannot call %s; %s", name, moveOut))
		}
		// Its error bounds may rest on the order of its operations.
		options = Options{NoFuse: true}
	case fn.Pkg() != k.Func.Pkg():
		panic(l.refuse("a kernel cannot call %s, as its twin could not tell when another package changes; copy the function into this package, or %s", name, moveOut))
	case helper == nil:
		panic(l.refuse("%s has no Go body to compile; write it in Go", name))
	case !k.alwaysWith(fn):
		panic(l.refuse("%s is in a file with build constraints, so it may differ between builds; move it to a file without them, or to the kernel's file", name))
	case k.program.isStub(fn.Pos()):
		helper, options = k.program.twinned(helper)
	}
	for f := l.frame; f != nil; f = f.caller {
		if f.fn.decl == helper.decl {
			panic(l.refuse("a kernel cannot use recursion, and %s calls itself; write it as a loop, or make a kernel of its base case", name))
		}
	}
	return helper, options
}

// arguments evaluates a call's arguments, one for each parameter.
func (l *lowerer) arguments(call *ast.CallExpr) []value {
	sig := l.frame.fn.info.TypeOf(call.Fun).Underlying().(*types.Signature)
	var params []types.Type
	for param := range sig.Params().Variables() {
		params = append(params, l.frame.typeArgs.apply(param.Type()))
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
