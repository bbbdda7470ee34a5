package gofront

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
)

// An Error is a mistake in a directive, or the reason why some code is not compiled.
type Error struct {
	Pos token.Position
	// Text names a mistake and, after a semicolon, a way out. A reason goes on from "as this".
	Text string
}

func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d:%d: %s", ShortPath(e.Pos.Filename), e.Pos.Line, e.Pos.Column, e.Text)
}

// A Note tells the user of code that is left to Go.
type Note struct {
	Pos  token.Position
	Text string
}

func (n Note) String() string {
	return fmt.Sprintf("%s:%d: note: %s", ShortPath(n.Pos.Filename), n.Pos.Line, n.Text)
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

// Reasons that several places give.
const (
	noMaps       = "uses a map"
	noChannels   = "uses a goroutine or a channel"
	noUnsafe     = "uses package unsafe"
	leavesRegion = "leaves the loop with something that cannot be handed to Go"
)

// refuse returns the error, to be raised as a panic that [attempt.try] catches,
// for the statement or expression being lowered.
func (l *lowerer) refuse(format string, args ...any) *Error {
	text := fmt.Sprintf(format, args...)
	f := l.frame
	if f.isLibrary() {
		for f.caller.isLibrary() {
			f = f.caller
		}
		if text = ", whose code " + text; f.standard {
			text = ""
		}
		text, f = "calls "+l.describeFunc(f.fn.object)+text, f.caller
	}
	return l.kernel.refuseAt(f.at.Pos(), "%s", text)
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
