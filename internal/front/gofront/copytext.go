package gofront

import (
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"go/types"
	"strings"
)

// A copier writes the user's code out again for a generated file: without comments and
// blank lines, so that editing those changes nothing there, and with some of it replaced.
type copier struct {
	program *program
	info    *types.Info
	// rename returns what stands for a package-level object, a method or an embedded
	// field, or "" to leave its name.
	rename func(types.Object) string
	// replaced holds the text for whole nodes.
	replaced map[ast.Node]string
}

// A copied text knows the source's line of each of its identifiers.
type copied struct {
	text  string
	lines []int
}

type edit struct {
	end  token.Pos
	text string
}

func (c copier) edits(code ast.Node) map[token.Pos]edit {
	edits := map[token.Pos]edit{}
	ast.Inspect(code, func(node ast.Node) bool {
		text := c.replaced[node]
		name, _ := node.(*ast.Ident)
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if x, _ := selector.X.(*ast.Ident); x != nil {
				if _, ok := c.info.Uses[x].(*types.PkgName); ok {
					name = selector.Sel
				}
			}
		}
		if text == "" && name != nil {
			if object := c.info.Uses[name]; object != nil && object.Pkg() != nil {
				text = c.rename(object)
			}
		}
		if text != "" {
			edits[node.Pos()] = edit{node.End(), text}
		}
		return text == ""
	})
	return edits
}

func (c copier) copy(code ast.Node) (result copied) {
	_, source := c.program.source(code.Pos())
	edits := c.edits(code)
	start := c.program.offset(code.Pos())
	source = source[start:c.program.offset(code.End())]
	var text strings.Builder
	skipped, lastLine := token.NoPos, 0
	ScanTokens(string(source), func(offset int, kind token.Token, word string) {
		pos := code.Pos() + token.Pos(offset)
		if pos < skipped || kind == token.SEMICOLON && word == "\n" {
			return
		}
		file := c.program.fset.File(pos)
		line := file.PositionFor(pos, false).Line
		if line > lastLine && lastLine > 0 {
			text.WriteByte('\n')
		}
		lastLine = line + strings.Count(word, "\n")
		if e, ok := edits[pos]; ok {
			word, skipped, lastLine = e.text, e.end, file.PositionFor(e.end, false).Line
		}
		for range identifierLines(word) {
			result.lines = append(result.lines, file.Position(pos).Line)
		}
		text.WriteString(word + " ")
	})
	result.text = text.String()
	return result
}

// ScanTokens calls visit for each token of Go code but its comments.
func ScanTokens(code string, visit func(offset int, kind token.Token, word string)) {
	file := token.NewFileSet().AddFile("", -1, len(code))
	var s scanner.Scanner
	s.Init(file, []byte(code), nil, 0)
	for pos, kind, word := s.Scan(); kind != token.EOF; pos, kind, word = s.Scan() {
		if word == "" {
			word = kind.String()
		}
		visit(file.Offset(pos), kind, word)
	}
}

// identifierLines returns the line, from 0, of each identifier of Go code.
func identifierLines(code string) (lines []int) {
	line, counted := 0, 0
	ScanTokens(code, func(offset int, kind token.Token, _ string) {
		if kind == token.IDENT {
			line, counted = line+strings.Count(code[counted:offset], "\n"), offset
			lines = append(lines, line)
		}
	})
	return lines
}

// copyFunc copies a function under a name, with the compiler's directives for it.
func (c copier) copyFunc(decl *ast.FuncDecl, name string) copied {
	if c.replaced == nil {
		c.replaced = map[ast.Node]string{}
	}
	c.replaced[decl.Name] = name
	result, directives := c.copy(decl), ""
	for i := 0; decl.Doc != nil && i < len(decl.Doc.List); i++ {
		switch line := strings.TrimSpace(decl.Doc.List[i].Text); line {
		case "//go:noinline", "//go:nosplit", "//go:norace", "//go:nocheckptr":
			directives += fmt.Sprintln(line)
		}
	}
	result.text = directives + result.text
	return result
}

// isPackageLevel reports whether an object is declared outside any function and type.
func isPackageLevel(object types.Object) bool { return object.Parent() == object.Pkg().Scope() }

// origin returns the generic function or field that object is an instance of, or object.
func origin(object types.Object) types.Object {
	switch object := object.(type) {
	case *types.Func:
		return object.Origin()
	case *types.Var:
		return object.Origin()
	}
	return object
}
