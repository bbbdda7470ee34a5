package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// A region is a loop or a call that is compiled while the function around it runs in Go.
// Its kernel takes the variables that it uses. It returns the call's results, the variables
// that it changes, those that its exits need, and the number of the exit that it took:
// 0 at its end, and -1 if it has done nothing, so that Go must run it.
type region struct {
	code   ast.Node
	inputs []input
	// closures holds the literal that a function's variable is known to be.
	closures  map[*types.Var]*ast.FuncLit
	exits     []*regionExit
	signature *types.Signature
	// endless says that its end is never reached.
	endless bool
}

type input struct {
	*types.Var
	// byPointer says that other code may see the variable, so that it has to stay in its place.
	byPointer bool
	// result is the index of its new value among the results, or -1.
	result int
}

// A regionExit is a statement that leaves the region, and that Go runs.
type regionExit struct {
	code ast.Stmt
	// locals are the region's own variables that it uses. They are results from firstResult on.
	locals      []*types.Var
	firstResult int
}

func contains(code ast.Node, pos token.Pos) bool { return code.Pos() <= pos && pos < code.End() }

// exitAt returns the exit that a statement is, or nil.
func (r *region) exitAt(node ast.Node) *regionExit {
	for i := 0; r != nil && i < len(r.exits); i++ {
		if r.exits[i].code == node {
			return r.exits[i]
		}
	}
	return nil
}

// newRegion works out what passes between a piece of the kernel's function and the rest.
func (k *Kernel) newRegion(code ast.Node, sharing *sharing) (*region, *Error) {
	r := &region{code: code, closures: map[*types.Var]*ast.FuncLit{}}
	r.findExits(k, sharing)
	var params, results []*types.Var
	addResult := func(t types.Type) int {
		results = append(results, types.NewVar(token.NoPos, nil, "", t))
		return len(results) - 1
	}
	if call, ok := code.(*ast.CallExpr); ok {
		for _, t := range resultTypes(k.fn.info, call) {
			addResult(t)
		}
	}
	used, changed := r.variables(k, sharing)
	for _, v := range used {
		in := input{Var: v, byPointer: sharing.isAliased(v) || changed[v] && sharing.isWatched(v), result: -1}
		t := v.Type()
		if in.byPointer {
			t = types.NewPointer(t)
		} else if changed[v] {
			in.result = addResult(t)
		}
		r.inputs, params = append(r.inputs, in), append(params, types.NewVar(token.NoPos, nil, v.Name(), t))
	}
	for _, exit := range r.exits {
		exit.firstResult = len(results)
		for _, v := range exit.locals {
			addResult(v.Type())
		}
	}
	addResult(types.Typ[types.Int])
	r.signature = types.NewSignatureType(nil, nil, nil, types.NewTuple(params...), types.NewTuple(results...), false)
	if name := k.unnameable(r.signature); name != nil {
		return nil, k.refuseAt(code.Pos(), "uses %s, which only its own function or package can name", name.Name())
	}
	for _, param := range k.TypeParams() {
		if !k.isVisible(param.Obj(), code.Pos()) {
			return nil, k.refuseAt(code.Pos(), "is where the type parameter %s is hidden", param)
		}
	}
	return r, nil
}

func resultTypes(info *types.Info, call *ast.CallExpr) (all []types.Type) {
	tuple, ok := info.TypeOf(call).(*types.Tuple)
	if !ok {
		return []types.Type{info.TypeOf(call)}
	}
	for v := range tuple.Variables() {
		all = append(all, v.Type())
	}
	return all
}

// isVisible reports whether an object's name means that object at a place in the kernel's function.
func (k *Kernel) isVisible(object types.Object, at token.Pos) bool {
	_, meant := k.Func.Pkg().Scope().Innermost(at).LookupParent(object.Name(), at)
	return meant == object
}

// variables returns those that the region uses, by way of known closures too, and those that it changes.
func (r *region) variables(k *Kernel, sharing *sharing) (used []*types.Var, changed map[*types.Var]bool) {
	changed = map[*types.Var]bool{}
	info := k.fn.info
	for work := []ast.Node{r.code}; len(work) > 0; work = work[1:] {
		for v := range changedVariables(info, work[0]) {
			changed[v] = true
		}
		ast.Inspect(work[0], func(node ast.Node) bool {
			name, _ := node.(*ast.Ident)
			v, _ := info.Uses[name].(*types.Var)
			switch literal := sharing.closures[v]; {
			case v == nil || !isInFunction(v) || contains(work[0], v.Pos()) || r.closures[v] != nil:
			case literal != nil && !slices.ContainsFunc(freeObjects(info, literal), func(o types.Object) bool { return !k.isVisible(o, r.code.Pos()) }):
				r.closures[v], work = literal, append(work, literal)
			default:
				used = appendNew(used, v)
			}
			return r.exitAt(node) == nil
		})
	}
	return used, changed
}

// findExits takes each jump out of the region for an exit, with the rest of its if statement's arm.
func (r *region) findExits(k *Kernel, sharing *sharing) {
	info := k.fn.info
	ast.PreorderStack(r.code, nil, func(node ast.Node, around []ast.Node) bool {
		switch s := node.(type) {
		case ast.Expr:
			return false
		case *ast.RangeStmt:
			_, isIterator := info.TypeOf(s.X).Underlying().(*types.Signature)
			return !isIterator // it would go on after the exit
		case *ast.BlockStmt:
			_, isArm := around[len(around)-1].(*ast.IfStmt)
			return !isArm || len(s.List) == 0 || !r.leaves(info, s.List[len(s.List)-1]) || !r.addExit(k, s, sharing)
		case ast.Stmt:
			return !r.leaves(info, s) || !r.addExit(k, s, sharing)
		}
		return true
	})
}

func (r *region) leaves(info *types.Info, s ast.Stmt) bool {
	switch s := s.(type) {
	case *ast.ReturnStmt:
		return true
	case *ast.BranchStmt:
		return s.Label != nil && !contains(r.code, info.Uses[s.Label].Pos())
	case *ast.ExprStmt:
		// One of a constant needs nothing from the region, and is cheaper as a check.
		return isCallOf(info, s.X, "panic") && info.Types[s.X.(*ast.CallExpr).Args[0]].Value == nil
	}
	return false
}

func isCallOf(info *types.Info, e ast.Node, builtin string) bool {
	call, ok := e.(*ast.CallExpr)
	if !ok {
		return false
	}
	name, _ := ast.Unparen(call.Fun).(*ast.Ident)
	return name != nil && info.Uses[name] == types.Universe.Lookup(builtin)
}

// addExit reports false if Go cannot run the statement outside the region.
func (r *region) addExit(k *Kernel, s ast.Stmt, sharing *sharing) bool {
	for node := range ast.Preorder(s) {
		switch inner := node.(type) {
		case *ast.ForStmt, *ast.RangeStmt, *ast.LabeledStmt:
			return false
		case *ast.BranchStmt:
			if inner.Label == nil {
				return false
			}
		}
	}
	exit := &regionExit{code: s}
	for _, object := range freeObjects(k.fn.info, s) {
		if !contains(r.code, object.Pos()) {
			continue
		}
		v, ok := object.(*types.Var)
		if !ok || sharing.isAliased(v) || k.unnameable(v.Type()) != nil {
			return false
		}
		exit.locals = append(exit.locals, v)
	}
	r.exits = append(r.exits, exit)
	return true
}

// regionBody builds the kernel's region, and returns its results.
func (l *lowerer) regionBody(args []value) []value {
	r, f := l.kernel.region, l.frame
	f.exit = l.b.NewBlock("return")
	l.record(r.code)
	for i, in := range r.inputs {
		if in.byPointer {
			f.variables[in.Var] = l.checked(l.pointee(args[i]))
		} else {
			l.declare(in.Var, args[i])
		}
	}
	for v := range r.signature.Results().Variables() {
		f.results = append(f.results, l.hold(l.zero(v.Type())))
	}
	if call, ok := r.code.(*ast.CallExpr); ok {
		for i, result := range l.call(call) {
			l.store(f.results[i], result)
		}
	} else {
		l.stmt(r.code.(ast.Stmt), "")
	}
	l.end = l.b.Block()
	l.jump(f.exit, f.exit)
	for _, in := range r.inputs {
		if in.result >= 0 {
			l.store(f.results[in.result], l.load(f.variables[in.Var]))
		}
	}
	return l.results()
}

func (l *lowerer) leaveRegion(exit *regionExit) {
	f := l.frame
	for i, v := range exit.locals {
		l.store(f.results[exit.firstResult+i], l.load(l.variable(v)))
	}
	number := i64(int64(slices.Index(l.kernel.region.exits, exit) + 1))
	l.store(f.results[len(f.results)-1], scalarValue(types.Typ[types.Int], number))
	l.leave(f.exit)
}

// regionKernel returns the kernel of a region, the nth of k's.
func (k *Kernel) regionKernel(r *region, n int) *Kernel {
	part := *k
	part.region, part.label, part.Doc = new(*r), fmt.Sprint(k.Name(), "/", n), nil
	part.Twin = part.Global("run")
	return &part
}

// hasCountedLoop reports whether f has a loop that steps an integer towards a limit.
// Without one, generated code is no faster than Go's, and has to be entered.
func hasCountedLoop(f *ir.Function) bool {
	return f.Has(func(v *ir.Value) bool {
		return v.Op == ir.OpPhi && v.Type.IsInt() && slices.ContainsFunc(v.Args, func(next *ir.Value) bool {
			return (next.Op == ir.OpAdd || next.Op == ir.OpSub) && next.Args[0] == v
		})
	})
}
