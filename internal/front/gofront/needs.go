package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/astutil"

	"github.com/quern/quern/internal/runtime/decls"
)

// Needs are the facts about Go code that a kernel's IR was made from. Its twin
// checks them before its first call.
type Needs struct {
	// Declarations are the kernel, and the helpers, types, constants and imports of
	// its package that it uses.
	Declarations []Declaration
	// Constants are those from elsewhere, each with an expression that is true while
	// it is unchanged.
	Constants []Fact
	// Layouts are the types whose layout their package's source does not settle.
	Layouts []Layout
	// Predeclared are the basic types and built-in functions that it names. The
	// package could come to declare its own.
	Predeclared []types.Object
	// Assertions are declarations that compile only while the rest still holds.
	Assertions []string

	seenObjects map[types.Object]bool
	seenTypes   map[types.Type]bool
	split       map[string][]decls.Declaration
}

// A Declaration is a piece of a source file.
type Declaration struct {
	File, Name string
	Hash       uint64
}

// A Fact is something about the Go expression that Subject names.
type Fact struct{ Subject, Text string }

func (n *Needs) isNew(object types.Object) bool {
	if n.seenObjects == nil {
		n.seenObjects = map[types.Object]bool{}
	}
	seen := n.seenObjects[object]
	n.seenObjects[object] = true
	return !seen
}

func (n *Needs) function(l *lowerer, fn *function) {
	if !n.isNew(fn.object) {
		return
	}
	name := fn.decl.Name.Name
	if receiver := receiverName(fn.decl); receiver != "" {
		name = receiver + "." + name
	}
	n.declaration(l, name, fn.object.Pos())
	n.mentionedIn(l, fn.decl)
}

// declaration adds the declaration that holds pos.
func (n *Needs) declaration(l *lowerer, name string, pos token.Pos) {
	p := l.kernel.program
	path, source := p.source(pos)
	if n.split == nil {
		n.split = map[string][]decls.Declaration{}
	}
	if n.split[path] == nil {
		n.split[path] = decls.Split(string(source))
	}
	at := slices.IndexFunc(n.split[path], func(d decls.Declaration) bool { return p.offset(pos) < d.End })
	n.Declarations = append(n.Declarations, Declaration{path, name, n.split[path][at].Hash})
}

// mentionedIn adds what the names in a piece of the kernel's package refer to. A
// named type behind a pointer or slice counts only once its layout is used.
func (n *Needs) mentionedIn(l *lowerer, code ast.Node) {
	info := l.kernel.fn.info
	for node := range ast.Preorder(code) {
		name, _ := node.(*ast.Ident)
		if used := info.Uses[name]; used != nil {
			n.spelling(l, name, used)
		}
		if selector, ok := node.(*ast.SelectorExpr); ok && info.Selections[selector] != nil {
			n.promotion(l, info.Selections[selector])
		}
		switch object := info.Uses[name].(type) {
		case *types.PkgName:
			if n.isNew(object) {
				n.declaration(l, "the import of "+object.Imported().Path(), object.Pos())
			}
		case *types.Const:
			n.constant(l, object)
		case *types.TypeName:
			if object.IsAlias() || types.IsInterface(object.Type()) {
				n.typeName(l, object)
			}
		}
		// len, cap and unsafe.Sizeof make constants out of types.
		if call, ok := node.(*ast.CallExpr); ok && info.Types[call].Value != nil {
			for _, arg := range call.Args {
				n.constantOperand(l, arg)
			}
		}
	}
}

// spelling notes what gives a name its meaning, if no declaration of the package does.
func (n *Needs) spelling(l *lowerer, name *ast.Ident, object types.Object) {
	own := l.kernel.Func.Pkg()
	switch {
	case object.Parent() == types.Universe:
		if n.isNew(object) {
			n.Predeclared = append(n.Predeclared, object)
		}
	case object.Pkg() != nil && object.Pkg() != own:
		if _, meant := own.Scope().Innermost(name.Pos()).LookupParent(name.Name, name.Pos()); meant != object {
			return
		}
		for _, spec := range l.kernel.program.fileAt(own, name.Pos()).Imports {
			if imported := l.kernel.fn.info.PkgNameOf(spec); imported.Name() == "." && imported.Imported() == object.Pkg() && n.isNew(imported) {
				n.declaration(l, "the import of "+object.Pkg().Path(), spec.Pos())
			}
		}
	}
}

// promotion asserts that no new method comes to hide one of an embedded field. A field
// of that name, put just above the method, then makes the selector ambiguous.
func (n *Needs) promotion(l *lowerer, s *types.Selection) {
	outer := l.instance.applyAll(s.Recv())
	if pointer, ok := outer.Underlying().(*types.Pointer); ok {
		outer = pointer.Elem()
	}
	if s.Kind() == types.FieldVal || l.unnameable(outer) != nil || hasTypeParams(outer) {
		return
	}
	_, path, _ := types.LookupFieldOrMethod(outer, true, s.Obj().Pkg(), s.Obj().Name())
	depth := len(path) - 1
	if depth < 1 {
		return
	}
	text := fmt.Sprintf("{ // fails if %s is no longer that of an embedded field\ntype quernOuter = %s\ntype quern1 struct{ %[1]s int }\n", s.Obj().Name(), l.typeText(outer))
	for i := 2; i <= depth; i++ {
		text += fmt.Sprintf("type quern%d struct{ quern%d }\n", i, i-1)
	}
	text += fmt.Sprintf("var _ int = struct{ quernOuter; quern%d }{}.%s\n}", depth, s.Obj().Name())
	if !slices.Contains(n.Assertions, text) {
		n.Assertions = append(n.Assertions, text)
	}
}

func (n *Needs) constantOperand(l *lowerer, operand ast.Expr) {
	info := l.kernel.fn.info
	for node := range ast.Preorder(operand) {
		e, ok := node.(ast.Expr)
		if !ok || info.TypeOf(e) == nil {
			continue
		}
		n.layout(l, info.TypeOf(e))
		if name, ok := e.(*ast.Ident); ok {
			if v, ok := info.Uses[name].(*types.Var); ok && v.Kind() == types.PackageVar && l.unnameable(v.Type()) == nil && n.isNew(v) {
				n.Assertions = append(n.Assertions, fmt.Sprintf("var _ *%s = &%s", l.typeText(v.Type()), qualified(l.qualifier, v)))
			}
		}
	}
}

func (n *Needs) constant(l *lowerer, c *types.Const) {
	k := l.kernel
	if c.Pkg() == nil || isLocal(c) || c.Pkg().Path() == "math" || !n.isNew(c) {
		return
	}
	if !k.alwaysWith(c) {
		name := qualified(l.qualifier, c)
		same := name + " == " + constantText(c.Val())
		// 3 and 3.0 are equal, but do not divide alike.
		if t := types.Default(c.Type()); t.Underlying().(*types.Basic).Info()&types.IsNumeric != 0 && l.unnameable(t) == nil {
			same += fmt.Sprintf(" && interface{}(%s*0) == interface{}(%s(0))", name, l.typeText(t))
			n.layout(l, t)
		}
		n.Constants = append(n.Constants, Fact{name, same})
		return
	}
	n.declaration(l, c.Name(), c.Pos())
	// A constant without a value repeats the one before it.
	path, _ := astutil.PathEnclosingInterval(k.program.file(c), c.Pos(), c.Pos())
	for _, spec := range slices.Backward(path[2].(*ast.GenDecl).Specs) {
		if spec := spec.(*ast.ValueSpec); spec.Pos() <= c.Pos() && spec.Values != nil {
			n.mentionedIn(l, spec)
			break
		}
	}
}

// typeName adds the declaration of a type of the kernel's package.
func (n *Needs) typeName(l *lowerer, name *types.TypeName) {
	k := l.kernel
	if name.Pkg() == nil || isLocal(name) || !k.alwaysWith(name) || !n.isNew(name) {
		return
	}
	n.declaration(l, name.Name(), name.Pos())
	path, _ := astutil.PathEnclosingInterval(k.program.file(name), name.Pos(), name.Pos())
	spec := path[1].(*ast.TypeSpec)
	n.mentionedIn(l, spec)
	n.layout(l, k.fn.info.TypeOf(spec.Type))
}
