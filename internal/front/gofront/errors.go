package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
)

// An Error is something in Go source that cannot become a kernel.
type Error struct {
	Pos token.Position
	// Text names the cause and, after a semicolon, a way out.
	Text string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", ShortPath(e.Pos.Filename), e.Pos.Line, e.Pos.Column, e.Text)
}

// ShortPath returns path relative to the working directory, if it lies below that.
func ShortPath(path string) string {
	if dir, err := os.Getwd(); err == nil {
		if short, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(short) {
			return short
		}
	}
	return path
}

// moveOut is the way out for most of what kernels lack.
const moveOut = "do that outside the kernel and pass in what its loops need"

// refuse returns the error, to be raised as a panic that [Kernel.Lower] catches,
// for the statement or expression being lowered.
func (l *lowerer) refuse(format string, args ...any) *Error {
	text := fmt.Sprintf(format, args...)
	f := l.frame
	if f.isLibrary() {
		for f.caller.isLibrary() {
			f = f.caller
		}
		text = fmt.Sprintf("a kernel cannot call %s; write what it does as a helper in this package, or %s",
			l.describeFunc(f.fn.object), moveOut)
		f = f.caller
	}
	if f.caller != nil {
		text += fmt.Sprintf(" (in %s, which the kernel %s uses)", f.fn.decl.Name.Name, l.kernel.Func.Name())
	}
	return &Error{l.kernel.program.fset.Position(f.at.Pos()), text}
}

// refuseAt is [lowerer.refuse] for a node of the current function.
func (l *lowerer) refuseAt(node ast.Node, format string, args ...any) *Error {
	l.frame.at = node
	return l.refuse(format, args...)
}

// describe returns t as the kernel's author would write it.
func (l *lowerer) describe(t types.Type) string {
	return types.TypeString(t, namesFrom(l.kernel.Func.Pkg()))
}

func (l *lowerer) describeFunc(fn *types.Func) string {
	if recv := fn.Signature().Recv(); recv != nil {
		return "(" + l.describe(recv.Type()) + ")." + fn.Name()
	}
	return qualified(namesFrom(l.kernel.Func.Pkg()), fn)
}

// namesFrom returns how code in one package names the others, if it renames no import.
func namesFrom(own *types.Package) types.Qualifier {
	return func(p *types.Package) string {
		if p == own {
			return ""
		}
		return p.Name()
	}
}

// qualified returns the name of a package-level object.
func qualified(qualifier types.Qualifier, object types.Object) string {
	if prefix := qualifier(object.Pkg()); prefix != "" {
		return prefix + "." + object.Name()
	}
	return object.Name()
}
