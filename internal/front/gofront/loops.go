package gofront

import (
	"go/ast"
	"go/constant"
	"go/types"
	"go/version"
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

var one = constant.MakeInt64(1)

// loop builds a loop that is tested at the top. Test ends the header with a branch.
func (l *lowerer) loop(s ast.Stmt, label string, test func(body, after *ir.Block), body, step func()) {
	header, first := l.b.NewBlock("loop"), l.b.NewBlock("body")
	t := target{label: label, next: l.b.NewBlock("next"), after: l.b.NewBlock("done")}
	l.visit(s)
	l.noteCallSite()
	l.jump(header, header)
	if l.loops++; l.loops > cfg.MaxDepth {
		panic(l.refuseAt(s, "is nested deeper than the limit of %d loops with its helpers inlined", cfg.MaxDepth))
	}
	test(first, t.after)
	l.b.SetBlock(first)
	l.within(t, body)
	l.visit(s)
	l.jump(t.next, t.next)
	step()
	l.loops--
	l.jump(header, t.after)
}

func (l *lowerer) forStmt(s *ast.ForStmt, label string) {
	before := len(l.sites)
	l.stmt(s.Init, "")
	declared := l.sites[before:]
	l.loop(s, label, func(body, after *ir.Block) {
		// Go makes these variables afresh for each iteration, which only a pointer shows.
		l.shareAmongIterations(declared)
		if s.Cond == nil {
			l.b.Br(body)
			return
		}
		l.branch(s.Cond, body, after)
	}, func() { l.stmts(s.Body.List) }, func() { l.stmt(s.Post, "") })
}

// shareAmongIterations has one copy of each of these loop variables do for the whole
// loop being built. A pointer to one that outlives its iteration is then an error.
func (l *lowerer) shareAmongIterations(declared []*site) {
	for _, site := range declared {
		if site.name != "" && site.frame == l.frame {
			site.block, site.reused = l.b.Block(), true
		}
	}
}

// hasOldLoops reports whether the current file asks for a version of Go in which
// all iterations of a range share its variables.
func (l *lowerer) hasOldLoops() bool {
	fn := l.frame.fn
	asked := fn.info.FileVersions[l.kernel.program.fileAt(fn.object.Pkg(), l.frame.code.Pos())]
	return asked != "" && version.Compare(asked, "go1.22") < 0
}

func (l *lowerer) rangeStmt(s *ast.RangeStmt, label string) {
	t := l.typeOf(s.X)
	counterType := types.Type(types.Typ[types.Int])
	wantsElement := s.Value != nil && !isBlank(s.Value)
	var over sequence
	l.callsFirst(s.X)
	switch u := l.under(t).(type) {
	case *types.Basic:
		if l.is(t, types.IsString) {
			over = l.assumeASCII(s)
		} else {
			counterType, over.length = t, l.expr(s.X).scalar()
		}
	case *types.Slice:
		over = l.sequenceIn(l.expr(s.X))
	case *types.Array, *types.Pointer:
		_, isArray := u.(*types.Array)
		switch {
		case !wantsElement:
			over.length = l.arrayLength(s.X)
		case isArray && l.frame.fn.keepsArray(s):
			over = l.arrayAt(l.place(s.X))
		case isArray:
			over = l.arrayAt(l.hold(l.expr(s.X)))
		default:
			over = l.arrayAt(l.pointee(l.expr(s.X)))
		}
	case *types.Signature:
		l.rangeOverFunc(s, label)
		return
	default:
		panic(l.refuseAt(s.X, "ranges over a %s", l.describe(t)))
	}

	counter := newRegister("i", l.scalarType(counterType))
	if name, ok := s.Key.(*ast.Ident); ok && !isBlank(name) {
		counter.name = name.Name
	}
	l.set(counter, ir.Zero(counter.typ))
	var i *ir.Value
	l.loop(s, label, func(body, after *ir.Block) {
		i = l.get(counter)
		below := ir.ULT
		if l.isSigned(counterType) {
			below = ir.SLT
		}
		l.b.CondBr(l.b.ICmp(below, i, over.length), body, after)
	}, func() {
		values := []value{scalarValue(counterType, i)}
		if wantsElement {
			values = append(values, l.load(l.at(over, i)))
		}
		if wantsElement && l.is(t, types.IsString) {
			values[1] = scalarValue(types.Typ[types.Rune], l.resize(values[1].scalar(), ir.I32, false))
		}
		before := len(l.sites)
		l.assignRange(s, values)
		if l.hasOldLoops() {
			l.shareAmongIterations(l.sites[before:])
		}
		l.stmts(s.Body.List)
	}, func() { l.set(counter, l.b.Add(i, ir.ConstInt(counter.typ, 1))) })
}

// keepsArray reports whether the array that s ranges over is a local one that nothing
// can change meanwhile, so that it needs no copy.
func (f *function) keepsArray(s *ast.RangeStmt) bool {
	v := rootVariable(f.info, s.X)
	if v == nil || v.Kind() == types.PackageVar || addressedVariables(f.info, f.decl)[v] || changedVariables(f.info, s)[v] {
		return false
	}
	for node := range ast.Preorder(f.decl) {
		switch e := node.(type) {
		case *ast.SliceExpr:
			if rootVariable(f.info, e.X) == v {
				return false
			}
		case *ast.FuncLit:
			if changedVariables(f.info, e)[v] {
				return false
			}
		}
	}
	return true
}

// assignRange sets a range's variables for one iteration.
func (l *lowerer) assignRange(s *ast.RangeStmt, values []value) {
	left := slices.DeleteFunc([]ast.Expr{s.Key, s.Value}[:len(values)], func(e ast.Expr) bool { return e == nil })
	l.callsFirst(left...)
	assignees, typs := l.assignees(left)
	values = slices.Clone(values[:len(left)])
	for k, t := range typs {
		if t != nil {
			values[k] = l.assignable(values[k], t)
		}
	}
	l.assignAll(assignees, values)
}

// arrayLength returns the length of an array or of one behind a pointer. As in Go,
// e is evaluated only if it holds a call.
func (l *lowerer) arrayLength(e ast.Expr) *ir.Value {
	if l.holds(e, func(call *ast.CallExpr) bool {
		return l.frame.fn.info.Types[call].Value == nil && !l.isConversion(call)
	}) {
		l.expr(e)
	}
	t := l.typeOf(e)
	if _, ok := l.under(t).(*types.Pointer); ok {
		t = l.elemOf(t)
	}
	return i64(l.under(t).(*types.Array).Len())
}

func isBlank(e ast.Expr) bool {
	name, ok := e.(*ast.Ident)
	return ok && name.Name == "_"
}
