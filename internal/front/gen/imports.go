package gen

import (
	"fmt"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

// imports names the packages that a generated file uses.
type imports struct {
	own   *types.Package
	names map[string]string // by path
	taken map[string]bool
}

func newImports(kernels []*gofront.Kernel) *imports {
	i := &imports{own: kernels[0].Func.Pkg(), names: map[string]string{"embed": "_"}, taken: map[string]bool{}}
	for _, k := range kernels {
		for _, param := range k.TypeParams() {
			i.taken[param.Obj().Name()] = true
		}
	}
	return i
}

// qualify is the [types.Qualifier] of the file. It imports p.
func (i *imports) qualify(p *types.Package) string {
	if p.Path() == i.own.Path() {
		return ""
	}
	if name := i.names[p.Path()]; name == "" || name == "_" {
		for name = p.Name(); i.taken[name] || i.own.Scope().Lookup(name) != nil; {
			name += "_"
		}
		i.names[p.Path()], i.taken[name] = name, true
	}
	return i.names[p.Path()]
}

// use imports a package whose name ends its path, and returns its name in the file.
func (i *imports) use(importPath string) string {
	return i.qualify(types.NewPackage(importPath, path.Base(importPath)))
}

// String returns the import declaration, the standard library first.
func (i *imports) String() string {
	var standard, others strings.Builder
	for _, importPath := range slices.Sorted(maps.Keys(i.names)) {
		group := &standard
		if strings.Contains(strings.Split(importPath, "/")[0], ".") {
			group = &others
		}
		if name := i.names[importPath]; name != path.Base(importPath) {
			group.WriteString(name)
		}
		fmt.Fprintf(group, " %q\n", importPath)
	}
	return fmt.Sprintf("import (\n%s\n%s)\n", &standard, &others)
}
