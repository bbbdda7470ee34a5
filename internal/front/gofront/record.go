package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
	"maps"
	"slices"
)

// Needs are all that a kernel's IR was made from. Its twin checks them before its first call.
//
// The front end learns from the type checker only about the code that it lowers, and about
// the types that it looks into. So [lowerer.record] takes down everything that the checker
// says of that code, and [lowerer.resolve], the only way into a type, notes each one.
// Constants need no entry: the copies of the functions have their values.
type Needs struct {
	// Predeclared are the names of Go's own that it uses. The package could come to declare them.
	Predeclared []types.Object
	// Assertions are statements that compile only while the rest still holds.
	Assertions []string

	functions []instantiated
	literals  []literal
	// roots are the declared types and the variables that it mentions.
	roots []root
	// opened holds the names of the declared types that it looks into.
	opened map[string]bool
	// standardConstants are those that it has the values of, as they may differ by platform.
	standardConstants []*types.Const
}

// An instantiated function has type arguments in terms of the kernel's type parameters.
type instantiated struct {
	*function
	typeArgs []types.Type
}

// A root is a type that Go code can name, or else a package-level variable with its type.
type root struct {
	typ      types.Type
	variable *types.Var
}

func appendNew[T comparable](list []T, more ...T) []T {
	for _, x := range more {
		if !slices.Contains(list, x) {
			list = append(list, x)
		}
	}
	return list
}

func (n *Needs) addFunction(f instantiated) {
	if !slices.ContainsFunc(n.functions, func(known instantiated) bool {
		return known.decl == f.decl && slices.EqualFunc(known.typeArgs, f.typeArgs, types.Identical)
	}) {
		n.functions = append(n.functions, f)
	}
}

func (n *Needs) addRoot(r root) {
	if !slices.ContainsFunc(n.roots, func(known root) bool {
		return known.variable == r.variable && typeName(known.typ) == typeName(r.typ) && types.Identical(known.typ, r.typ)
	}) {
		n.roots = append(n.roots, r)
	}
}

func (n *Needs) add(other *Needs) {
	n.Predeclared, n.Assertions = appendNew(n.Predeclared, other.Predeclared...), appendNew(n.Assertions, other.Assertions...)
	n.literals, n.standardConstants = appendNew(n.literals, other.literals...), appendNew(n.standardConstants, other.standardConstants...)
	for _, f := range other.functions {
		n.addFunction(f)
	}
	for _, r := range other.roots {
		n.addRoot(r)
	}
	maps.Copy(n.opened, other.opened)
}

// typeName returns the declaration of a defined type or an alias, and nil for any other type.
func typeName(t types.Type) *types.TypeName {
	switch t := t.(type) {
	case *types.Named:
		return t.Obj()
	case *types.Alias:
		return t.Obj()
	}
	return nil
}

// open notes that the IR rests on what t is made of.
func (l *lowerer) open(t types.Type) {
	name := declaredName(t)
	if name == "" || l.needs.opened[name] {
		return
	}
	l.needs.opened[name] = true
	// Embedded structs decide what a selector means.
	if s, ok := t.Underlying().(*types.Struct); ok {
		for field := range s.Fields() {
			if inner := typeName(pointee(field.Type())); field.Embedded() && inner != nil && !l.kernel.program.isStandard(inner.Pkg()) {
				l.open(pointee(field.Type()))
			}
		}
	}
}

// pointee returns the type that t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if p, ok := types.Unalias(t).(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

// record takes down what the type checker says of a piece of the current function. That
// of another package is left out: the standard library keeps its behaviour, and the copy of
// any other function has copies of all that it uses.
func (l *lowerer) record(code ast.Node) {
	if l.frame.library {
		return
	}
	info := l.frame.fn.info
	ast.Inspect(code, func(node ast.Node) bool {
		e, ok := node.(ast.Expr)
		if !ok {
			return l.kernel.region.exitAt(node) == nil
		}
		if name, ok := e.(*ast.Ident); ok {
			l.recordName(name)
		}
		if t := info.TypeOf(e); t != nil {
			l.recordType(l.frame.typeArgs.apply(t), map[types.Type]bool{})
		}
		return true
	})
}

func (l *lowerer) recordName(name *ast.Ident) {
	info := l.frame.fn.info
	object := info.Uses[name]
	if object != nil && object.Parent() == types.Universe {
		l.needs.Predeclared = appendNew(l.needs.Predeclared, object)
		return
	}
	switch object := object.(type) {
	case *types.Const:
		if l.kernel.program.isStandard(object.Pkg()) {
			l.needs.standardConstants = appendNew(l.needs.standardConstants, object)
		}
	case *types.Var:
		if object.Kind() == types.PackageVar {
			l.needs.addRoot(root{object.Type(), object})
		}
	case *types.TypeName:
		if alias, ok := object.Type().(*types.Alias); ok && info.Instances[name].Type != nil {
			// Substitution would see through it.
			var args []types.Type
			for arg := range info.Instances[name].TypeArgs.Types() {
				args = append(args, l.instance.applyAll(l.frame.typeArgs.apply(arg)))
			}
			instance, _ := types.Instantiate(nil, alias, args, false)
			l.recordType(instance, map[types.Type]bool{})
		}
	}
}

// recordType makes roots of the declared types that t is built from, and opens them.
func (l *lowerer) recordType(t types.Type, seen map[types.Type]bool) {
	if seen[t] {
		return
	}
	seen[t] = true
	t = l.instance.applyAll(t)
	name := typeName(t)
	switch constraint, isInterface := t.Underlying().(*types.Interface); {
	case hasTypeParams(t), isInterface && (!constraint.IsMethodSet() || name == nil || l.kernel.program.isStandard(name.Pkg())):
		return
	case name != nil && !isLocal(name):
		if l.open(t); name.Pkg() != nil && l.kernel.unnameable(t) == nil {
			l.needs.addRoot(root{typ: t})
		}
		if alias, ok := t.(*types.Alias); ok {
			l.recordType(alias.Rhs(), seen)
		}
		return
	}
	if alias, ok := t.(*types.Alias); ok {
		l.recordType(alias.Rhs(), seen)
	}
	switch u := t.Underlying().(type) {
	case *types.Array, *types.Pointer, *types.Slice:
		l.recordType(u.(interface{ Elem() types.Type }).Elem(), seen)
	case *types.Struct:
		for field := range u.Fields() {
			l.recordType(field.Type(), seen)
		}
	}
}

// recordPromotion asserts that no new method comes to hide one of an embedded field, that
// many levels down. A field of that name, put just above it, then makes the selector ambiguous.
func (l *lowerer) recordPromotion(outer types.Type, method *types.Func, depth int) {
	outer = l.instance.applyAll(pointee(outer))
	if depth < 1 || l.kernel.unnameable(outer) != nil || hasTypeParams(outer) || l.kernel.isPrivate(method) {
		return
	}
	text := fmt.Sprintf("{ // fails if %s is no longer that of an embedded field\ntype quernOuter = %s\ntype quern1 struct{ %[1]s int }\n", method.Name(), l.typeText(outer))
	for i := 2; i <= depth; i++ {
		text += fmt.Sprintf("type quern%d struct{ quern%d }\n", i, i-1)
	}
	text += fmt.Sprintf("var _ int = struct{ quernOuter; quern%d }{}.%s\n}", depth, method.Name())
	l.needs.Assertions = appendNew(l.needs.Assertions, text)
}

// A TypeFact is a type or variable as the kernel found it.
type TypeFact struct {
	Name string
	// Pointer is a Go expression: the variable's address, or a nil pointer to the type.
	Pointer     string
	Fingerprint uint64
}

// Types returns what the twin checks by reflection, and the names of the opened types.
func (n *Needs) Types(own *types.Package, qualifier types.Qualifier) (facts []TypeFact, opened []string) {
	opened = slices.Sorted(maps.Keys(n.opened))
	for _, r := range n.roots {
		fact := TypeFact{types.TypeString(r.typ, namesFrom(own)), "(*" + types.TypeString(r.typ, qualifier) + ")(nil)", fingerprint(r.typ, opened)}
		if r.variable != nil {
			fact.Name, fact.Pointer = qualified(namesFrom(own), r.variable), "&"+qualified(qualifier, r.variable)
		}
		facts = append(facts, fact)
	}
	return facts, opened
}
