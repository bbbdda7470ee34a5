package gofront

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strings"

	"github.com/quern/quern/internal/runtime/decls"
)

// aheadOfTime is the directive, above a package clause, that asks for machine code.
const aheadOfTime = "//quern:aot"

func isAheadOfTime(comment *ast.Comment) bool { return decls.Canonical(comment.Text) == aheadOfTime }

// A heading is what the start of a file says about how its package is built.
type heading struct {
	aheadOfTime bool
	// cgo is where the file imports "C", or "".
	cgo string
}

// readHeading reads a file whatever its build constraints, so that every machine generates the same.
func readHeading(path string, source []byte) (h heading) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, path, source, parser.ImportsOnly|parser.ParseComments)
	if err != nil || strings.HasSuffix(path, "_test.go") || strings.HasSuffix(buildLine(file), " ignore") {
		return h
	}
	for _, group := range file.Comments {
		h.aheadOfTime = h.aheadOfTime || group.End() < file.Package && slices.ContainsFunc(group.List, isAheadOfTime)
	}
	for _, imported := range file.Imports {
		if imported.Path.Value == `"C"` {
			h.cgo = fmt.Sprintf("%s:%d", ShortPath(path), fset.Position(imported.Pos()).Line)
		}
	}
	return h
}
