package gofront

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/astutil"
)

// This file copies another package's function, with all that it uses outside the standard
// library. So comparing machine code covers that package's private constants and fields too.

// maxMirrored limits the declarations that one function brings into a generated file.
const maxMirrored = 200

// A mirrorError is why a function of another package cannot be copied.
type mirrorError string

// isMirrored reports whether the copies of a package's functions need copies of what they use.
func (p *program) isMirrored(pkg, own *types.Package) bool {
	return pkg != nil && pkg != own && !p.isStandard(pkg) && pkg.Path() != halfPath
}

// mirror renames objects in the copies of other packages' code, and copies them too.
func (c *Copies) mirror(object types.Object) string {
	k, p := c.kernel, c.kernel.program
	object = origin(object)
	if field, ok := object.(*types.Var); ok && field.Embedded() {
		if name := typeName(pointee(field.Type())); name != nil && p.isMirrored(name.Pkg(), k.Func.Pkg()) {
			return c.mirror(name)
		}
	}
	fn, _ := object.(*types.Func)
	isMethod := fn != nil && receiverType(fn) != nil && !types.IsInterface(receiverType(fn))
	_, isVariable := object.(*types.Var)
	switch {
	case !isPackageLevel(object) && !isMethod:
		return ""
	case isVariable && k.isPrivate(object), object.Pkg().Path() == "syscall":
		panic(mirrorError("uses " + qualified((*types.Package).Name, object)))
	case isMethod && !p.isMirrored(object.Pkg(), k.Func.Pkg()):
		return ""
	case isVariable || !p.isMirrored(object.Pkg(), k.Func.Pkg()):
		return qualified(c.qualifier, object)
	}
	name := c.Name("of", c.unique(object), object.Pkg().Name(), object.Name())
	if isMethod {
		if receiver := c.mirror(receiverType(fn).Obj()); receiverType(fn).TypeParams() == nil {
			c.declare(receiver+"."+fn.Name(), func() string { return c.mirrorText(object, fn.Name()) })
		}
		return ""
	}
	c.declare(name, func() string { return c.mirrorText(object, name) })
	return name
}

func (c *Copies) mirrorText(object types.Object, name string) string {
	p := c.kernel.program
	c.mirrored++
	mirrors := copier{p, p.packages[object.Pkg()].TypesInfo, c.mirror, nil}
	switch object := object.(type) {
	case *types.Const:
		value := c.constantText(object)
		if t := typeName(object.Type()); t != nil && t.Pkg() != nil {
			value = fmt.Sprintf("%s(%s)", c.mirror(t), value)
		} else if !isUntyped(object.Type()) {
			value = fmt.Sprintf("%s(%s)", object.Type(), value)
		}
		return fmt.Sprintf("const %s = %s", name, value)
	case *types.Func:
		fn := p.function(object)
		if fn == nil || p.isStub(object.Pos()) {
			panic(mirrorError("calls " + object.Name() + ", which has no Go body"))
		}
		if generic := instantiatedIn(fn); generic != "" {
			panic(mirrorError("instantiates " + generic))
		}
		return mirrors.copyFunc(fn.decl, name).text
	}
	path, _ := astutil.PathEnclosingInterval(p.file(object), object.Pos(), object.Pos())
	spec := path[1].(*ast.TypeSpec)
	mirrors.replaced = map[ast.Node]string{spec.Name: name}
	text := "type " + mirrors.copy(spec).text
	if named, ok := object.Type().(*types.Named); ok && named.TypeParams() != nil {
		// All its methods, in their order, decide where each finds its types in their dictionary.
		for method := range named.Methods() {
			text += "\n\n" + c.mirrorText(method, method.Name())
		}
	}
	return text
}

// instantiatedIn returns the name of a generic function that fn calls with fixed type
// arguments, or "". The copy's call would name another dictionary, which cannot be compared.
func instantiatedIn(fn *function) string {
	isDeclared := func(t types.Type) bool { return typeName(t) != nil && typeName(t).Pkg() != nil }
	for node := range ast.Preorder(fn.decl.Body) {
		name, _ := node.(*ast.Ident)
		called, _ := fn.info.Uses[name].(*types.Func)
		if called == nil {
			continue
		}
		args := slices.Collect(fn.info.Instances[name].TypeArgs.Types())
		if named := receiverType(called); named != nil {
			args = slices.AppendSeq(args, named.TypeArgs().Types())
		}
		isShared := called.Pkg() != nil && slices.Contains(inlinable, called.Pkg().Path()) && !slices.ContainsFunc(args, func(t types.Type) bool { return eachPart(t, isDeclared) })
		if args != nil && !isShared && !slices.ContainsFunc(args, hasTypeParams) {
			return called.Name()
		}
	}
	return ""
}

// whyNoMirror returns why the kernel's package cannot hold a copy of another's function, or "".
func (k *Kernel) whyNoMirror(fn *function) string {
	why, known := k.program.mirrorErrors[mirrorKey{k.Func.Pkg(), fn.object}]
	if !known {
		why = k.tryMirror(fn)
		k.program.mirrorErrors[mirrorKey{k.Func.Pkg(), fn.object}] = why
	}
	return why
}

type mirrorKey struct {
	into *types.Package
	fn   *types.Func
}

// tryMirror type-checks the copy, which fails where copied types meet the originals.
func (k *Kernel) tryMirror(fn *function) (why string) {
	if named := receiverType(fn.object); k.isPrivate(fn.object) || named != nil && k.isPrivate(named.Obj()) {
		return "is private to its package"
	}
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case mirrorError:
			why = string(problem)
		default:
			panic(problem)
		}
	}()
	var imported []*types.Package
	c := NewCopies(k, "trial", func(pkg *types.Package) string {
		imported = appendNew(imported, pkg)
		return fmt.Sprint("imported", slices.Index(imported, pkg))
	}, nil)
	funcExpression(fn.object, c.mirror)
	if c.mirrored > maxMirrored {
		return fmt.Sprintf("uses more than %d declarations", maxMirrored)
	}
	for _, param := range declaredTypeParams(fn.object) {
		if name := k.unnameable(param.Constraint()); name != nil {
			return "has the private constraint " + name.Name()
		}
	}
	params, _ := TypeParamsText(declaredTypeParams(fn.object), c.qualifier)
	body := fmt.Sprintf("func _%s() { _ = %s }\n%s", params, funcExpression(fn.object, c.mirror), c)
	var text strings.Builder
	text.WriteString("package trial\n")
	for i := range imported {
		fmt.Fprintf(&text, "import imported%d %q\n", i, fmt.Sprint("p", i))
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text.String()+body, parser.SkipObjectResolution)
	if err == nil {
		config := types.Config{Sizes: sizes, Importer: numberedImports(imported)}
		_, err = config.Check("trial", fset, []*ast.File{file}, nil)
	}
	if err != nil {
		return "mixes its package's types with variables or interfaces"
	}
	return ""
}

// numberedImports serves the import paths "p0", "p1" and so on.
type numberedImports []*types.Package

func (n numberedImports) Import(path string) (*types.Package, error) {
	var i int
	if _, err := fmt.Sscanf(path, "p%d", &i); err != nil {
		return nil, err
	}
	return n[i], nil
}
