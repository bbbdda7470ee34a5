// Package gen writes the Go files that hold the twins of a package's kernels.
package gen

import (
	"bytes"
	"errors"
	"fmt"
	"go/build/constraint"
	"go/format"
	"path/filepath"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

// A File is a generated file.
type File struct {
	Path   string
	Source []byte
	Twins  []Twin
	// Embeds lists, by name, the source files that its twins check for changes.
	Embeds []string
}

// A Twin is a kernel with its code.
type Twin struct {
	*gofront.Kernel
	*gofront.Lowered
}

// Files returns the files for a package's kernels: quern_gen.go, and others for the
// kernels of tests and of files with build constraints.
func Files(pkg *gofront.Package) ([]*File, error) {
	var files []*File
	var errs []error
	for left := slices.Clone(pkg.Kernels); len(left) > 0; {
		path := pathFor(left[0])
		var kernels []*gofront.Kernel
		left = slices.DeleteFunc(left, func(k *gofront.Kernel) bool {
			if pathFor(k) == path {
				kernels = append(kernels, k)
			}
			return pathFor(k) == path
		})
		file, err := newFile(path, kernels)
		files, errs = append(files, file), append(errs, err)
	}
	return files, errors.Join(errs...)
}

const stem = "quern_gen"

func pathFor(k *gofront.Kernel) string {
	name := stem + ".go"
	switch {
	case buildConstraint(k) != nil:
		return ownPath(k.File)
	case !isTest(k.File):
	case strings.HasSuffix(k.Func.Pkg().Name(), "_test"):
		name = stem + "_external_test.go"
	default:
		name = stem + "_test.go"
	}
	return filepath.Join(filepath.Dir(k.File), name)
}

// ownPath returns where the twins of a source file with build constraints go.
func ownPath(source string) string {
	if isTest(source) {
		return strings.TrimSuffix(source, "_test.go") + "_" + stem + "_test.go"
	}
	return strings.TrimSuffix(source, ".go") + "_" + stem + ".go"
}

func isTest(path string) bool { return strings.HasSuffix(path, "_test.go") }

// buildConstraint returns the builds that have the kernel, or nil for all.
func buildConstraint(k *gofront.Kernel) constraint.Expr {
	all, _ := constraint.Parse(k.Constraint)
	for _, word := range strings.Split(gofront.PlatformSuffix(k.File), "_")[1:] {
		if tag := (&constraint.TagExpr{Tag: word}); all == nil {
			all = tag
		} else {
			all = &constraint.AndExpr{X: all, Y: tag}
		}
	}
	return all
}

// A writer puts one file together.
type writer struct {
	*File
	imports *imports
	body    bytes.Buffer
	names   map[string]bool // of the variables that it declares
	sources map[string]string
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.body, format, args...) }

func newFile(path string, kernels []*gofront.Kernel) (*File, error) {
	w := &writer{File: &File{Path: path}, imports: newImports(kernels), names: map[string]bool{}, sources: map[string]string{}}
	var errs []error
	for _, k := range kernels {
		lowered, err := k.Lower(w.imports.qualify)
		w.Twins, errs = append(w.Twins, Twin{k, lowered}), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	// The functions come first, as readers look for those.
	variables := make([]string, len(w.Twins))
	for i, t := range w.Twins {
		variables[i] = w.newName(strings.ReplaceAll(t.Name(), ".", "_"))
		w.function(t, variables[i])
	}
	for i, t := range w.Twins {
		w.kernelVariable(t, variables[i])
	}
	w.assertPredeclared()
	w.embeds()

	source := fmt.Appendf(nil, "%s\n\n", gofront.Header)
	if builds := buildConstraint(kernels[0]); builds != nil {
		source = fmt.Appendf(source, "//go:build %s\n\n", builds)
	}
	source = fmt.Appendf(source, "package %s\n\n%s\n%s", kernels[0].Func.Pkg().Name(), w.imports, &w.body)
	var err error
	if w.Source, err = format.Source(source); err != nil {
		return nil, fmt.Errorf("internal error: the code for %s is not valid Go: %w", gofront.ShortPath(path), err)
	}
	return w.File, nil
}

// newName returns an unused name for a package-level variable.
func (w *writer) newName(wanted string) string {
	name := "quern_" + wanted
	for w.names[name] || w.imports.own.Scope().Lookup(name) != nil {
		name += "_"
	}
	w.names[name] = true
	return name
}
