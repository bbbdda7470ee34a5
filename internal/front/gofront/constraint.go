package gofront

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/types"
	"io"
	"path/filepath"
	"strings"
)

// buildLine returns a file's //go:build line, or "".
func buildLine(file *ast.File) string {
	for _, group := range file.Comments {
		for _, comment := range group.List {
			if comment.Pos() < file.Package && constraint.IsGoBuild(comment.Text) {
				return strings.TrimSpace(comment.Text)
			}
		}
	}
	return ""
}

// PlatformSuffix returns the end of a file's name that limits it to an operating
// system or architecture, such as "_linux_amd64", or "".
func PlatformSuffix(path string) string {
	// No real platform has these names, so this context takes only unlimited files.
	nowhere := build.Context{GOOS: "none", GOARCH: "none", OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	limits := func(word string) bool {
		match, _ := nowhere.MatchFile("", "x_"+word+".go")
		return !match
	}
	words := strings.Split(strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".go"), "_test"), "_")[1:]
	suffix := ""
	for i := len(words) - 1; i >= max(len(words)-2, 0) && limits(words[i]); i-- {
		suffix = "_" + words[i] + suffix
	}
	return suffix
}

// alwaysWith reports whether object is declared in the kernel's package, and in
// every build that has the kernel.
func (k *Kernel) alwaysWith(object types.Object) bool {
	return object.Pkg() == k.Func.Pkg() && k.alwaysWithFile(k.program.file(object))
}

func (k *Kernel) alwaysWithFile(file *ast.File) bool {
	path, _ := k.program.source(file.Pos())
	line, suffix := buildLine(file), PlatformSuffix(path)
	return (line == "" || line == k.Constraint) && (suffix == "" || suffix == PlatformSuffix(k.File))
}
