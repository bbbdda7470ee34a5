package gofront

import (
	"fmt"
	"go/ast"
	"go/types"
)

// Go's images pass each pixel through interfaces. This file holds what lets those be inlined.

// decodedImages are the types that Go's decoders mostly give, which callers seldom mention.
var decodedImages = []string{"RGBA", "NRGBA", "YCbCr", "Gray"}

// imageCandidates returns those of them that implement an interface.
func (p *program) imageCandidates(wanted *types.Interface) (found []candidate) {
	for pkg := range p.packages {
		for i := 0; pkg.Path() == "image" && i < len(decodedImages); i++ {
			if t := types.NewPointer(pkg.Scope().Lookup(decodedImages[i]).Type()); types.Implements(t, wanted) {
				found = append(found, candidate{typ: t})
			}
		}
	}
	return found
}

// colorModel evaluates e if it names a variable that package color sets to ModelFunc(f).
// The twin tests that it still holds that.
func (l *lowerer) colorModel(e ast.Expr) (value, bool) {
	name, _ := calledName(e)
	v, _ := l.frame.fn.info.Uses[name].(*types.Var)
	if v == nil || v.Kind() != types.PackageVar || v.Pkg().Path() != "image/color" {
		return value{}, false
	}
	info := l.kernel.program.packages[v.Pkg()].TypesInfo
	for _, init := range info.InitOrder {
		if call, ok := init.Rhs.(*ast.CallExpr); ok && init.Lhs[0] == v && namedFunc(info, call.Fun) == v.Pkg().Scope().Lookup("ModelFunc") {
			convert := namedFunc(info, call.Args[0])
			l.block.Unfit = appendNew(l.block.Unfit, fmt.Sprintf("!%s(%s, %q)", l.twinFunc("Wraps"), qualified(l.qualifier, v), convert.FullName()))
			l.usesModel = l.refuse("stores pointers, and so may change %s", v.Name())
			return l.marker(v.Type(), static{convert: convert}), true
		}
	}
	return value{}, false
}
