package gofront

import (
	"bytes"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/quern/quern/internal/runtime/decls"
)

// Options are the words that may follow a twin's name in a directive.
type Options struct {
	Reassociate, NoFuse, Serial bool
}

// A Kernel is a function or method with a directive.
type Kernel struct {
	// Twin is the name that the directive gives.
	Twin string
	Options
	Func *types.Func
	// Doc is the function's doc comment, line by line, without directives.
	Doc []string
	// File is the path of the file that declares the function.
	File string
	// Constraint is that file's //go:build line, if it has one.
	Constraint string
	// Directive is the comment that asks for the twin.
	Directive string

	program *program
	fn      *function
	// region is nil if the kernel is the whole function.
	region *region
	// label is the name of a part of a mixed twin.
	label string
}

// Pos returns where the kernel is declared.
func (k *Kernel) Pos() token.Position { return k.program.fset.Position(k.Func.Pos()) }

func (k *Kernel) refuse(format string, args ...any) *Error {
	return k.refuseAt(k.Func.Pos(), format, args...)
}

func (k *Kernel) refuseAt(pos token.Pos, format string, args ...any) *Error {
	return &Error{k.program.fset.Position(pos), fmt.Sprintf(format, args...)}
}

// isDirective reports whether a comment is meant as a directive, well spelled or not.
func isDirective(comment string) bool {
	text := strings.ToLower(comment)
	return strings.HasPrefix(text, "//quern:") || strings.HasPrefix(text, "// quern:kernel ") || strings.TrimSpace(text) == "// quern:aot"
}

func hasDirective(source []byte) bool {
	if !bytes.Contains(bytes.ToLower(source), []byte("quern:")) {
		return false
	}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	for inHeading := true; ; {
		switch _, kind, text := s.Scan(); {
		case kind == token.EOF:
			return false
		case kind == token.PACKAGE:
			inHeading = false
		case kind == token.COMMENT && isDirective(text) && !(inHeading && decls.Canonical(text) == aheadOfTime):
			return true
		}
	}
}

func parseDirective(comment string) (twin string, options Options, err error) {
	const usage = decls.Directive + " Name [reassociate] [nofuse] [serial]"
	comment, _, _ = strings.Cut(comment, " //")
	words := strings.Fields(comment)
	switch {
	case words[0] != decls.Directive:
		return "", options, errors.New("unknown directive; write " + usage + " or " + aheadOfTime + ", in lower case and with no space after the slashes")
	case len(words) == 1 || !token.IsIdentifier(words[1]) || words[1] == "_" || words[1] == "init" || options.set(words[1]):
		return "", options, errors.New("the directive needs a name for the twin; write " + usage)
	}
	for _, word := range words[2:] {
		if !options.set(word) {
			return "", options, fmt.Errorf("unknown option %q; the options are reassociate, nofuse and serial", word)
		}
	}
	return words[1], options, nil
}

func (o *Options) set(word string) (known bool) {
	option := map[string]*bool{"reassociate": &o.Reassociate, "nofuse": &o.NoFuse, "serial": &o.Serial}[word]
	if option != nil {
		*option = true
	}
	return option != nil
}

// twinStubs returns a declaration of each twin that a file asks for, to be added
// to that file.
func twinStubs(source []byte) []byte {
	if !hasDirective(source) {
		return nil
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", source, parser.ParseComments|parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	text := func(from, to token.Pos) []byte { return source[from-file.FileStart : to-file.FileStart] }
	var stubs []byte
	for _, decl := range file.Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Doc == nil {
			continue
		}
		for _, comment := range fn.Doc.List {
			if twin, _, err := parseDirective(comment.Text); err == nil {
				stubs = fmt.Appendf(stubs, "\n%s%s%s { for {} }\n", text(fn.Pos(), fn.Name.Pos()), twin, text(fn.Name.End(), fn.Type.End()))
			}
		}
	}
	return stubs
}

// kernelsOf returns the kernels of one file. A function has one for each directive.
func (p *program) kernelsOf(pkg *packages.Package, file *ast.File) ([]*Kernel, error) {
	documented := map[*ast.CommentGroup]*ast.FuncDecl{}
	for _, decl := range file.Decls {
		if fn, ok := decl.(*ast.FuncDecl); ok && fn.Doc != nil {
			documented[fn.Doc] = fn
		}
	}
	var kernels []*Kernel
	var errs []error
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if !isDirective(comment.Text) {
				continue
			}
			if isAheadOfTime(comment) {
				if comment.Pos() > file.Package || strings.HasSuffix(p.fset.File(file.Package).Name(), "_test.go") {
					errs = append(errs, &Error{p.fset.Position(comment.Pos()), aheadOfTime + " is for a whole package; put it above the package clause of a file that is no test"})
				}
				continue
			}
			k, err := p.newKernel(pkg, file, documented[group], comment)
			if err != nil {
				errs = append(errs, &Error{p.fset.Position(comment.Pos()), err.Error()})
				continue
			}
			kernels = append(kernels, k)
		}
	}
	return kernels, errors.Join(errs...)
}

func (p *program) newKernel(pkg *packages.Package, file *ast.File, decl *ast.FuncDecl, directive *ast.Comment) (*Kernel, error) {
	twin, options, err := parseDirective(directive.Text)
	if err != nil {
		return nil, err
	}
	if decl == nil {
		if code := codeAfter(p.fset, file, directive); code != nil {
			return nil, errors.New("a closure or a loop cannot be a kernel; " + p.extraction(pkg.TypesInfo, file, code, directive.Text))
		}
		return nil, errors.New("the directive marks no function; put it in the comment just above a func declaration, with no blank line between")
	}
	k := p.kernelFor(pkg, file, decl)
	if k == nil {
		return nil, errors.New("a kernel needs a body and a name to be called by; write it as an ordinary Go function")
	}
	k.Twin, k.Options, k.Directive = twin, options, decls.Canonical(directive.Text)
	if other := p.clash(pkg, k); other != nil {
		at := p.fset.Position(other.Pos())
		if p.isStub(other.Pos()) {
			return nil, fmt.Errorf("another directive in %s also names its twin %s; give one of them another name", ShortPath(at.Filename), twin)
		}
		return nil, fmt.Errorf("%s is declared at %s:%d, and quern gen declares the twin; give one of them another name", twin, ShortPath(at.Filename), at.Line)
	}
	if text := strings.TrimSuffix(decl.Doc.Text(), "\n"); text != "" {
		k.Doc = strings.Split(text, "\n")
	}
	return k, nil
}

// kernelFor returns a kernel that has yet to be named, or nil if the function cannot be called.
func (p *program) kernelFor(pkg *packages.Package, file *ast.File, decl *ast.FuncDecl) *Kernel {
	fn, _ := pkg.TypesInfo.Defs[decl.Name].(*types.Func)
	if fn == nil || decl.Body == nil || fn.Name() == "_" || fn.Name() == "init" && decl.Recv == nil {
		return nil
	}
	k := &Kernel{Func: fn, Constraint: buildLine(file), program: p, fn: &function{fn, decl, pkg.TypesInfo}}
	k.File, _ = p.source(decl.Pos())
	return k
}

// clash returns a declaration, other than its own stub, that has the twin's name.
func (p *program) clash(pkg *packages.Package, k *Kernel) *ast.Ident {
	stubs := 0
	for _, file := range pkg.Syntax {
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.Name == k.Twin && receiverName(fn) == receiverName(k.fn.decl) {
				if stubs++; stubs > 1 || !p.isStub(fn.Pos()) {
					return fn.Name
				}
			}
		}
	}
	if other := pkg.Types.Scope().Lookup(k.Twin); other != nil && k.fn.decl.Recv == nil && !p.isStub(other.Pos()) {
		return &ast.Ident{NamePos: other.Pos()}
	}
	return nil
}

// receiverName returns the name of a method's type, and "" for a function.
func receiverName(fn *ast.FuncDecl) string {
	if fn.Recv != nil && len(fn.Recv.List) > 0 {
		for node := range ast.Preorder(fn.Recv.List[0].Type) {
			if name, ok := node.(*ast.Ident); ok {
				return name.Name
			}
		}
	}
	return ""
}

// twinned returns the kernel that a stub stands for: its function and options.
func (p *program) twinned(stub *function) (*function, Options) {
	for _, decl := range p.file(stub.object).Decls {
		fn, ok := decl.(*ast.FuncDecl)
		if !ok || fn.Doc == nil || receiverName(fn) != receiverName(stub.decl) {
			continue
		}
		for _, comment := range fn.Doc.List {
			if twin, options, _ := parseDirective(comment.Text); twin == stub.decl.Name.Name {
				return &function{stub.info.Defs[fn.Name].(*types.Func), fn, stub.info}, options
			}
		}
	}
	panic("gofront: no directive asked for the stub " + stub.decl.Name.Name)
}
