package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// A function or interface that is known only at run time is assumed to be one of the
// candidates that the package shows. A loop gets a kernel for each, which starts by testing
// its assumptions, and declines the call if one fails.

// maxVersions limits the kernels of one loop.
const maxVersions = 4

// A candidate is a type for an interface, or a declared function or a literal for a function.
type candidate struct {
	typ      types.Type
	declared *types.Func
	literal  *ast.FuncLit
}

// assumptions gives the candidate for each value, by [lowerer.assumed]'s key.
type assumptions map[string]candidate

// An undecided value stops the lowering, which can start again with each of its candidates.
type undecided struct {
	key        string
	candidates []candidate
	refusal    *Error
}

// assumed returns the candidate for v, and the field of the block that v is, or -1.
func (l *lowerer) assumed(v value, find func(types.Type) []candidate) (c candidate, field int) {
	key, field := types.TypeString(v.typ, nil), -1
	for i, input := range l.inputs {
		if len(input.parts) == len(v.parts) && input.scalar() == l.likely(v.scalar()) && types.Identical(input.typ.Underlying(), v.typ.Underlying()) && l.block.Fields[i].Init == "" {
			key, field = fmt.Sprint(i), i
		}
	}
	if c, ok := l.assumptions[key]; ok {
		return c, field
	}
	refusal := l.refuse("uses a %s that is known only at run time", l.describe(v.typ))
	if hasTypeParams(v.typ) || l.kernel.unnameable(v.typ) != nil {
		panic(refusal)
	}
	panic(undecided{key, find(v.typ), refusal})
}

// speculate adds an assumption that a word is as expected, which [lowerer.hoistLoads]
// moves to the start. From then on, the opaque word that comes with it is a pointer.
func (l *lowerer) speculate(word, expected, opaque *ir.Value) {
	check := l.pendingCheck(l.b.ICmp(ir.EQ, word, expected), ir.FaultUnreachable, opaque, i64(0))
	l.speculations[l.b.Insert(check)] = l.refuse("calls a function that varies while the loop runs")
}

// assumeType returns what an interface holds, if that is of its candidate's type.
func (l *lowerer) assumeType(v value) value {
	c, field := l.assumed(v, l.kernel.typeCandidates)
	if field >= 0 {
		l.block.Unfit = appendNew(l.block.Unfit, fmt.Sprintf("_, %s := %s.(%s); !%[1]s", l.kernel.Local("quernOK"), l.fieldText(field), l.typeText(c.typ)))
	}
	l.recordType(c.typ, map[types.Type]bool{})
	zero := "*new(" + l.typeText(c.typ) + ")"
	if _, ok := c.typ.Underlying().(*types.Struct); ok {
		zero = l.typeText(c.typ) + "{}" // needs no allocation
	}
	l.speculate(v.parts[0], l.constantInput(v.typ, fmt.Sprintf("(%s)(%s)", l.typeText(v.typ), zero), "expected").scalar(), v.parts[1])
	if !l.isLarge(c.typ) && l.sizeOf(c.typ) == 8 && l.hasPointers(c.typ) {
		return value{c.typ, v.parts[1:]} // the interface's word is the value itself
	}
	return l.load(l.pointee(scalarValue(types.NewPointer(c.typ), v.parts[1])))
}

// assumeFunc returns the means to call a function value, if that is its candidate.
func (l *lowerer) assumeFunc(v value) (call func([]value) []value) {
	k := l.kernel
	c, field := l.assumed(v, k.funcCandidates)
	var expected string
	if c.declared != nil {
		expected = fmt.Sprintf("%s(%s)", l.twinFunc("CodeOf"), qualified(l.qualifier, c.declared))
		call = callee{fn: c.declared, options: k.Options}.caller(l)
	} else {
		if field < 0 {
			panic(l.refuse("calls a function that is known only at run time"))
		}
		expected, call = l.assumeLiteral(c.literal, v, field)
	}
	if field >= 0 {
		l.block.Unfit = appendNew(l.block.Unfit, fmt.Sprintf("%s(%s) != %s", l.twinFunc("CodeOf"), l.fieldText(field), expected))
	}
	l.checked(l.pointee(scalarValue(bytePointer, v.scalar())))
	code := l.b.Load(ir.I64, v.scalar())
	l.accesses[code] = access{part: part{typ: ir.I64, role: opaque, route: "(code)"}}
	l.speculate(code, l.constantInput(types.Typ[types.Uintptr], expected, "expected").scalar(), v.scalar())
	return call
}

// eachNode visits the code of the kernel's package that is in every build with the kernel.
func (k *Kernel) eachNode(visit func(node ast.Node, around []ast.Node)) {
	for _, file := range k.program.packages[k.Func.Pkg()].Syntax {
		if k.alwaysWithFile(file) {
			ast.PreorderStack(file, nil, func(node ast.Node, around []ast.Node) bool {
				visit(node, around)
				return true
			})
		}
	}
}

// typeCandidates returns the types that the package mentions and that implement an interface.
func (k *Kernel) typeCandidates(t types.Type) (found []candidate) {
	wanted := t.Underlying().(*types.Interface)
	if wanted.NumMethods() == 0 || types.Identical(t, errorType) {
		return nil
	}
	add := func(c candidate) {
		if !slices.ContainsFunc(found, func(known candidate) bool { return types.Identical(known.typ, c.typ) }) {
			found = append(found, c)
		}
	}
	k.eachNode(func(node ast.Node, _ []ast.Node) {
		e, ok := node.(ast.Expr)
		if !ok || k.fn.info.TypeOf(e) == nil {
			return
		}
		named, ok := types.Unalias(pointee(k.fn.info.TypeOf(e))).(*types.Named)
		if !ok || types.IsInterface(named) || hasTypeParams(named) || k.unnameable(named) != nil || named.Obj().Pkg() == k.Func.Pkg() && !k.alwaysWith(named.Obj()) {
			return
		}
		c := candidate{typ: named}
		if isPointer(k.fn.info.TypeOf(e)) && k.fn.info.Types[e].IsValue() || !types.Implements(named, wanted) {
			c.typ = types.NewPointer(named)
		}
		// A rectangle is an image too, but is mentioned as the bounds of one.
		if types.Implements(c.typ, wanted) && named.String() != "image.Rectangle" {
			add(c)
		}
	})
	for _, c := range k.program.imageCandidates(wanted) {
		add(c)
	}
	return found
}

// funcCandidates returns the functions of type t that the package uses as values, and its
// literals. Those that it passes straight to the twin come first.
func (k *Kernel) funcCandidates(t types.Type) []candidate {
	info := k.fn.info
	var passed, others []candidate
	k.eachNode(func(node ast.Node, around []ast.Node) {
		var c candidate
		switch e := node.(type) {
		case *ast.FuncLit:
			if _, ok := k.captures(e); !ok {
				return
			}
			c.literal = e
		case *ast.Ident:
			if c.declared, _ = info.Uses[e].(*types.Func); c.declared == nil || c.declared.Signature().Recv() != nil || typeParams(c.declared) != nil {
				return
			}
			if selector, ok := around[len(around)-1].(*ast.SelectorExpr); ok {
				node, around = selector, around[:len(around)-1]
			}
		default:
			return
		}
		call, _ := around[len(around)-1].(*ast.CallExpr)
		switch {
		case call != nil && call.Fun == node, !types.Identical(info.TypeOf(node.(ast.Expr)), t.Underlying()):
		case call != nil && k.isNamedBy(call.Fun):
			passed = appendNew(passed, c)
		default:
			others = append(others, c)
		}
	})
	return appendNew(passed, others...)
}

// isNamedBy reports whether e names the kernel's function, or a twin of it.
func (k *Kernel) isNamedBy(e ast.Expr) bool {
	fn := k.program.namedFunction(k.fn.info, e)
	if fn != nil && k.program.isStub(fn.object.Pos()) {
		fn, _ = k.program.twinned(fn)
	}
	return fn != nil && fn.decl == k.fn.decl
}

// freeObjects returns what code uses of the function around it, in order.
func freeObjects(info *types.Info, code ast.Node) (free []types.Object) {
	for node := range ast.Preorder(code) {
		if name, ok := node.(*ast.Ident); ok {
			if object := info.Uses[name]; isInFunction(object) && !contains(code, object.Pos()) {
				free = appendNew(free, object)
			}
		}
	}
	return free
}

// isInFunction reports whether object is a variable, constant, type or label of a function.
func isInFunction(object types.Object) bool {
	switch object := object.(type) {
	case *types.Label:
		return true
	case *types.Var:
		return !object.IsField() && isLocal(object)
	case *types.Const, *types.TypeName:
		return isLocal(object)
	}
	return false
}
