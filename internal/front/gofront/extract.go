package gofront

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/tools/go/ast/astutil"
)

// codeAfter returns the loop or closure that starts on the line after a comment, or nil.
func codeAfter(fset *token.FileSet, file *ast.File, comment *ast.Comment) ast.Node {
	for node := range ast.Preorder(file) {
		switch node.(type) {
		case *ast.FuncLit, *ast.ForStmt, *ast.RangeStmt:
			if fset.Position(node.Pos()).Line == fset.Position(comment.Pos()).Line+1 {
				return node
			}
		}
	}
	return nil
}

// extraction tells how to turn a closure or a loop into a declared function: the
// variables that it captures become parameters, and pointers if it changes them.
func (p *program) extraction(info *types.Info, file *ast.File, code ast.Node, directive string) string {
	_, source := p.source(code.Pos())
	text := func(from, to token.Pos) string { return string(source[p.offset(from):p.offset(to)]) }
	closure, isClosure := code.(*ast.FuncLit)
	body := code
	if isClosure {
		body = closure.Body
	}

	changed := changedVariables(info, code)
	var params []string
	var rewritten strings.Builder
	copied := body.Pos()
	for node := range ast.Preorder(body) {
		name, _ := node.(*ast.Ident)
		v, _ := info.Uses[name].(*types.Var)
		if v == nil || v.IsField() || v.Kind() == types.PackageVar || code.Pos() <= v.Pos() && v.Pos() < code.End() {
			continue
		}
		t := v.Type()
		if changed[v] {
			pointee := "(*" + v.Name() + ")"
			if _, basic := t.Underlying().(*types.Basic); basic {
				pointee = "*" + v.Name()
			}
			rewritten.WriteString(text(copied, name.Pos()) + pointee)
			t, copied = types.NewPointer(t), name.End()
		}
		if param := v.Name() + " " + types.TypeString(t, namesFrom(v.Pkg())); !slices.Contains(params, param) {
			params = append(params, param)
		}
	}
	rewritten.WriteString(text(copied, body.End()))

	rest := " {\n" + rewritten.String() + "\n}"
	if isClosure {
		for _, field := range closure.Type.Params.List {
			params = append(params, text(field.Pos(), field.End()))
		}
		rest = text(closure.Type.Params.End(), body.Pos()) + rewritten.String()
	}
	decl := fmt.Appendf(nil, "%s\nfunc %s(%s)%s", directive, extractedName(file, code), strings.Join(params, ", "), rest)
	if formatted, err := format.Source(decl); err == nil {
		decl = formatted
	}
	return "extract this function and call it instead:\n\n\t" + strings.ReplaceAll(strings.TrimSpace(string(decl)), "\n", "\n\t") + "\n"
}

// extractedName suggests a name: that of a closure's variable, or one after the function around it.
func extractedName(file *ast.File, code ast.Node) string {
	path, _ := astutil.PathEnclosingInterval(file, code.Pos(), code.End())
	if assign, ok := path[1].(*ast.AssignStmt); ok && len(assign.Lhs) == 1 {
		if name, ok := assign.Lhs[0].(*ast.Ident); ok {
			return name.Name
		}
	}
	if fn, ok := path[len(path)-2].(*ast.FuncDecl); ok {
		initial, size := utf8.DecodeRuneInString(fn.Name.Name)
		return string(unicode.ToLower(initial)) + fn.Name.Name[size:] + "Part"
	}
	return "part"
}
