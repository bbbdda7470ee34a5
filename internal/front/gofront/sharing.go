package gofront

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// sharing says which of a function's variables other code can reach.
type sharing struct {
	addressed, captured map[*types.Var]bool
	// closures holds the literal of each variable that is never set again.
	closures map[*types.Var]*ast.FuncLit
	// recovers says that a deferred call may end a panic, and so show the named results.
	recovers bool
}

// isAliased reports whether a pointer may lead into v.
func (s *sharing) isAliased(v *types.Var) bool { return s.addressed[v] || holdsArray(v.Type()) }

// isWatched reports whether v can be read after a panic, or by another goroutine.
func (s *sharing) isWatched(v *types.Var) bool {
	return s.captured[v] || s.recovers && v.Kind() == types.ResultVar
}

// holdsArray reports whether slicing could take the address of a part of a t.
func holdsArray(t types.Type) bool {
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		terms := Terms(param)
		return terms == nil || slices.ContainsFunc(terms, func(term *types.Term) bool { return holdsArray(term.Type()) })
	}
	switch u := t.Underlying().(type) {
	case *types.Array:
		return true
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(field *types.Var) bool { return holdsArray(field.Type()) })
	}
	return false
}

func (k *Kernel) findSharing() *sharing {
	info, decl := k.fn.info, k.fn.decl
	s := &sharing{addressed: addressedVariables(info, decl), captured: map[*types.Var]bool{}, closures: map[*types.Var]*ast.FuncLit{}}
	changed := changedVariables(info, decl)
	// A tame closure runs only while the code that calls it waits.
	tame := map[*ast.FuncLit]bool{}
	var literals []*ast.FuncLit
	ast.PreorderStack(decl, nil, func(node ast.Node, around []ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncLit:
			literals = append(literals, node)
			if v := boundTo(info, node, around); v != nil && !changed[v] {
				s.closures[v], tame[node] = node, true
			}
		case *ast.DeferStmt:
			s.recovers = s.recovers || k.mayRecover(node.Call)
		case *ast.Ident:
			if v, _ := info.Uses[node].(*types.Var); s.closures[v] != nil && !isPlainCall(node, around) {
				tame[s.closures[v]] = false
			}
		}
		return true
	})
	for _, literal := range literals {
		for _, object := range freeObjects(info, literal) {
			if v, ok := object.(*types.Var); ok && !tame[literal] {
				s.captured[v] = true
			}
		}
	}
	return s
}

// boundTo returns the variable that a statement such as "f := literal" declares, or nil.
func boundTo(info *types.Info, literal *ast.FuncLit, around []ast.Node) *types.Var {
	var name *ast.Ident
	switch parent := around[len(around)-1].(type) {
	case *ast.AssignStmt:
		if _, inHeader := around[len(around)-2].(*ast.ForStmt); !inHeader && len(parent.Lhs) == len(parent.Rhs) && slices.Contains(parent.Rhs, ast.Expr(literal)) {
			name, _ = parent.Lhs[slices.Index(parent.Rhs, ast.Expr(literal))].(*ast.Ident)
		}
	case *ast.ValueSpec:
		if len(parent.Names) == len(parent.Values) && parent.Type == nil {
			name = parent.Names[slices.Index(parent.Values, ast.Expr(literal))]
		}
	}
	v, _ := info.Defs[name].(*types.Var)
	return v
}

// isPlainCall reports whether a name is called, neither later nor from a closure.
func isPlainCall(name *ast.Ident, around []ast.Node) bool {
	call, ok := around[len(around)-1].(*ast.CallExpr)
	return ok && call.Fun == name && !isPostponed(around[len(around)-2]) &&
		!slices.ContainsFunc(around, func(node ast.Node) bool { _, ok := node.(*ast.FuncLit); return ok })
}

func isPostponed(s ast.Node) bool {
	switch s.(type) {
	case *ast.DeferStmt, *ast.GoStmt:
		return true
	}
	return false
}

func (k *Kernel) mayRecover(deferred *ast.CallExpr) bool {
	if literal, ok := ast.Unparen(deferred.Fun).(*ast.FuncLit); ok {
		for node := range ast.Preorder(literal) {
			if isCallOf(k.fn.info, node, "recover") {
				return true
			}
		}
		return false
	}
	fn := typeutil.StaticCallee(k.fn.info, deferred)
	return fn == nil || !k.program.isStandard(fn.Pkg())
}

// changedVariables returns the variables that code assigns to, or takes the address of.
func changedVariables(info *types.Info, code ast.Node) map[*types.Var]bool {
	changed := addressedVariables(info, code)
	for node := range ast.Preorder(code) {
		for _, v := range assignedBy(info, node) {
			changed[v] = true
		}
	}
	return changed
}

// assignedBy returns the variables that a statement itself assigns to.
func assignedBy(info *types.Info, s ast.Node) (assigned []*types.Var) {
	var targets []ast.Expr
	switch s := s.(type) {
	case *ast.AssignStmt:
		targets = s.Lhs
	case *ast.IncDecStmt:
		targets = []ast.Expr{s.X}
	case *ast.RangeStmt:
		targets = []ast.Expr{s.Key, s.Value}
	}
	for _, target := range targets {
		assigned = append(assigned, rootVariable(info, target))
	}
	return assigned
}
