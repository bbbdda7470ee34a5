package gofront

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// A target is a statement that break, and perhaps continue, can leave.
type target struct {
	label    string
	after    *ir.Block // where break goes
	next     *ir.Block // where continue goes
	nextCase *ir.Block // where fallthrough goes
}

func (l *lowerer) stmts(list []ast.Stmt) {
	isLabeled := func(s ast.Stmt) bool { _, ok := s.(*ast.LabeledStmt); return ok }
	for i, s := range list {
		if l.stmt(s, ""); l.b.Block() == l.unreachable && !slices.ContainsFunc(list[i+1:], isLabeled) {
			return
		}
	}
}

func (l *lowerer) stmt(s ast.Stmt, label string) {
	if s == nil {
		return
	}
	l.visit(s)
	if l.f.NumValues() > maxInstructions {
		panic(l.kernel.refuse("passes the limit of %d instructions with its helpers inlined", maxInstructions))
	}
	if exit := l.kernel.region.exitAt(s); exit != nil {
		l.leaveRegion(exit)
		return
	}
	switch s := s.(type) {
	case *ast.EmptyStmt:
	case *ast.BlockStmt:
		l.stmts(s.List)
	case *ast.ExprStmt:
		l.tuple(s.X)
	case *ast.DeclStmt:
		l.declStmt(s.Decl.(*ast.GenDecl))
	case *ast.AssignStmt:
		l.assignStmt(s)
	case *ast.IncDecStmt:
		l.incDec(s)
	case *ast.IfStmt:
		l.ifStmt(s)
	case *ast.SwitchStmt:
		l.switchStmt(s, label)
	case *ast.ForStmt:
		l.forStmt(s, label)
	case *ast.RangeStmt:
		l.rangeStmt(s, label)
	case *ast.LabeledStmt:
		block := l.labelBlock(s.Label.Name)
		l.jump(block, block)
		l.stmt(s.Stmt, s.Label.Name)
	case *ast.BranchStmt:
		l.branchStmt(s)
	case *ast.ReturnStmt:
		l.returnStmt(s)
	case *ast.DeferStmt:
		panic(l.refuse("defers a call"))
	case *ast.TypeSwitchStmt:
		panic(l.refuse("is a type switch"))
	default:
		panic(l.refuse(noChannels))
	}
}

// declare gives a variable its place and first value.
func (l *lowerer) declare(v *types.Var, initial value) {
	if v.Name() == "_" {
		return
	}
	p := l.newPlace(l.frame.typeArgs.apply(v.Type()), v.Name(), l.frame.addressed[v])
	l.frame.variables[v] = p
	l.store(p, initial)
}

func (l *lowerer) declStmt(decl *ast.GenDecl) {
	for _, spec := range decl.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || decl.Tok != token.VAR {
			continue
		}
		names := make([]ast.Expr, len(spec.Names))
		for i, name := range spec.Names {
			names[i] = name
			if spec.Values == nil {
				l.declare(l.frame.fn.info.Defs[name].(*types.Var), l.zero(l.typeOf(name)))
			}
		}
		if spec.Values != nil {
			l.assign(names, spec.Values)
		}
	}
}

func (l *lowerer) assignStmt(s *ast.AssignStmt) {
	if s.Tok == token.ASSIGN || s.Tok == token.DEFINE {
		l.assign(s.Lhs, s.Rhs)
		return
	}
	op := s.Tok - token.ADD_ASSIGN + token.ADD
	l.callsFirst(s.Lhs[0], s.Rhs[0])
	p := l.checked(l.place(s.Lhs[0]))
	old := l.load(p)
	l.store(p, l.binary(op, old, l.rightOperand(op, s.Rhs[0])))
}

func (l *lowerer) incDec(s *ast.IncDecStmt) {
	op := token.ADD
	if s.Tok == token.DEC {
		op = token.SUB
	}
	l.callsFirst(s.X)
	p := l.checked(l.place(s.X))
	l.store(p, l.binary(op, l.load(p), l.constant(one, p.typ)))
}

// An assignee is the left side of an assignment: a place, a new variable or the blank.
type assignee struct {
	place    place
	declares *types.Var
}

// assignees evaluates the operands of the left sides, and returns their types too.
func (l *lowerer) assignees(list []ast.Expr) ([]assignee, []types.Type) {
	all, typs := make([]assignee, len(list)), make([]types.Type, len(list))
	for i, e := range list {
		name, _ := ast.Unparen(e).(*ast.Ident)
		if name != nil && name.Name == "_" {
			continue
		}
		if all[i].declares, _ = l.frame.fn.info.Defs[name].(*types.Var); all[i].declares == nil {
			all[i].place = l.place(e)
		}
		typs[i] = l.typeOf(e)
	}
	return all, typs
}

func (l *lowerer) assign(left, right []ast.Expr) {
	l.callsFirst(slices.Concat(left, right)...)
	assignees, typs := l.assignees(left)
	l.assignAll(assignees, l.values(right, typs))
}

// assignAll carries out assignments whose operands have all been evaluated.
func (l *lowerer) assignAll(assignees []assignee, values []value) {
	for i := 1; i < len(values); i++ {
		values[i] = l.snapshot(values[i])
	}
	for i, a := range assignees {
		switch {
		case a.declares != nil:
			l.declare(a.declares, values[i])
		case a.place.typ != nil:
			l.store(a.place, values[i])
		}
	}
}

func (l *lowerer) ifStmt(s *ast.IfStmt) {
	l.stmt(s.Init, "")
	l.visit(s)
	outcome, known := l.decided(s.Cond)
	if !known {
		outcome, known = l.assertionHolds(s)
	}
	if known {
		if outcome {
			l.stmt(s.Body, "")
		} else {
			l.stmt(s.Else, "")
		}
		return
	}
	then, after := l.b.NewBlock("then"), l.b.NewBlock("endif")
	otherwise := after
	if s.Else != nil {
		otherwise = l.b.NewBlock("else")
	}
	l.branch(s.Cond, then, otherwise)
	l.b.SetBlock(then)
	l.conditionally(func() {
		l.stmt(s.Body, "")
		l.jump(after, otherwise)
		if s.Else != nil {
			l.stmt(s.Else, "")
			l.jump(after, after)
		}
	})
}

func (l *lowerer) switchStmt(s *ast.SwitchStmt, label string) {
	l.stmt(s.Init, "")
	l.visit(s)
	var tag value
	if s.Tag != nil {
		l.callsFirst(s.Tag)
		tag = l.snapshot(l.expr(s.Tag))
	}
	l.conditions++
	after := l.b.NewBlock("endswitch")
	otherwise := after
	bodies := make([]*ir.Block, len(s.Body.List))
	for i, clause := range s.Body.List {
		bodies[i] = l.b.NewBlock("case")
		clause := clause.(*ast.CaseClause)
		if clause.List == nil {
			otherwise = bodies[i]
		}
		l.visit(clause)
		for _, e := range clause.List {
			next := l.b.NewBlock("switch")
			switch {
			case s.Tag == nil:
				l.branch(e, bodies[i], next)
			case l.isNil(e):
				l.b.CondBr(l.compareWithNil(token.EQL, tag).scalar(), bodies[i], next)
			default:
				l.b.CondBr(l.matches(tag, e), bodies[i], next)
			}
			l.b.SetBlock(next)
		}
	}
	l.b.Br(otherwise)

	l.within(target{label: label, after: after}, func() {
		for i, clause := range s.Body.List {
			l.b.SetBlock(bodies[i])
			if i+1 < len(bodies) {
				l.frame.targets[len(l.frame.targets)-1].nextCase = bodies[i+1]
			}
			l.stmts(clause.(*ast.CaseClause).Body)
			l.b.Br(after)
		}
	})
	l.conditions--
	l.b.SetBlock(after)
}

// matches compares a switch statement's tag with one of its cases.
func (l *lowerer) matches(tag value, e ast.Expr) *ir.Value {
	if word, ok := l.word(e, tag.typ); ok {
		return l.equalsWord(tag, word)
	}
	l.callsFirst(e)
	return l.compare(token.EQL, tag, l.expr(e))
}

// within builds the body of a statement that can be left by break.
func (l *lowerer) within(t target, build func()) {
	l.frame.targets = append(l.frame.targets, t)
	build()
	l.frame.targets = l.frame.targets[:len(l.frame.targets)-1]
}

func (l *lowerer) labelBlock(name string) *ir.Block {
	if l.frame.labels[name] == nil {
		l.frame.labels[name] = l.b.NewBlock(name)
	}
	return l.frame.labels[name]
}

func (l *lowerer) branchStmt(s *ast.BranchStmt) {
	switch s.Tok {
	case token.FALLTHROUGH:
		l.leave(l.frame.targets[len(l.frame.targets)-1].nextCase)
		return
	case token.GOTO:
		switch to := l.frame.fn.info.Uses[s.Label].Pos(); {
		case !contains(l.frame.code, to):
		case to < s.Pos():
			panic(l.refuse("jumps backwards with goto"))
		default:
			l.leave(l.labelBlock(s.Label.Name))
			return
		}
	}
	for _, t := range slices.Backward(l.frame.targets) {
		to := t.after
		if s.Tok == token.CONTINUE {
			to = t.next
		}
		if s.Tok != token.GOTO && to != nil && (s.Label == nil || s.Label.Name == t.label) {
			l.leave(to)
			return
		}
	}
	if l.frame.iteration == nil {
		panic(l.refuse(leavesRegion))
	}
	l.afterIterator(func() { l.branchStmt(s) })
}

func (l *lowerer) returnStmt(s *ast.ReturnStmt) {
	if l.returnsFromRegion() {
		panic(l.refuse(leavesRegion))
	}
	if len(s.Results) > 0 {
		assignees, typs := make([]assignee, len(l.frame.results)), make([]types.Type, len(l.frame.results))
		for i, result := range l.frame.results {
			assignees[i].place, typs[i] = result, result.typ
		}
		if l.returnInGo(s.Results) {
			return
		}
		l.callsFirst(s.Results...)
		values := l.values(s.Results, typs)
		l.assignAll(assignees, values)
		l.noteBoxes(values)
	}
	l.leaveFunction()
}
