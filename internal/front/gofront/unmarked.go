package gofront

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
)

// LoadUnmarked returns a kernel, with no options and its function's name, for each function
// of the packages that has a loop and no directive.
func LoadUnmarked(dir string, tags string, patterns ...string) (kernels []*Kernel, err error) {
	_, p, err := load(dir, tags, patterns, true)
	if err != nil {
		return nil, err
	}
	for _, pkg := range p.roots {
		if pkg.ID != pkg.PkgPath || strings.HasSuffix(pkg.ID, ".test") {
			continue
		}
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				fn, ok := decl.(*ast.FuncDecl)
				if !ok || fn.Body == nil || !holdsLoop(fn) || fn.Doc != nil && slices.ContainsFunc(fn.Doc.List, func(c *ast.Comment) bool { return isDirective(c.Text) }) {
					continue
				}
				if k := p.kernelFor(pkg, file, fn); k != nil && !p.isStub(fn.Pos()) {
					k.Twin, kernels = fn.Name.Name, append(kernels, k)
				}
			}
		}
	}
	return kernels, nil
}

// Functions returns the kernel's function, and those whose code is compiled with it.
func (l *Lowered) Functions() (all []*types.Func) {
	for _, f := range l.Needs.functions {
		all = appendNew(all, f.object)
	}
	for i := 0; l.Mixed != nil && i < len(l.Mixed.Helpers); i++ {
		all = appendNew(all, l.Mixed.Helpers[i].Functions()...)
	}
	return all
}

// Symbol returns the linker's name for a function, without any type arguments.
func Symbol(fn *types.Func) string {
	path, name := fn.Pkg().Path(), fn.Name()
	if named := receiverType(fn); hasPointerReceiver(fn) {
		name = "(*" + named.Obj().Name() + ")." + name
	} else if named != nil {
		name = named.Obj().Name() + "." + name
	}
	if fn.Pkg().Name() == "main" {
		path = "main"
	}
	last := strings.LastIndex(path, "/") + 1
	return path[:last] + strings.ReplaceAll(path[last:], ".", "%2e") + "." + name
}
