// Package gen writes the files that hold the twins of a package's kernels.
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

	"github.com/quern/quern/internal/driver/aot"
	"github.com/quern/quern/internal/front/gofront"
)

// A File is a generated file.
type File struct {
	Path   string
	Source []byte
	// Twins is nil for a file of IR or assembly.
	Twins []Twin
}

// A Twin is a kernel with its code.
type Twin struct {
	*gofront.Kernel
	*gofront.Lowered
	// head is the mixed twin that it is a part of, or nil.
	head *Twin
}

// withParts returns t and all its parts, each after the twin that it belongs to.
func (t Twin) withParts() []Twin {
	all := []Twin{t}
	if t.Mixed != nil {
		for _, part := range slices.Concat(t.Mixed.Loops, t.Mixed.Helpers) {
			all = append(all, Twin{part.Kernel, part.Lowered, &t}.withParts()...)
		}
	}
	return all
}

// Files returns the files for a package's kernels: quern_gen.go, and others for the
// kernels of tests and of files with build constraints. Each Go file is followed by those
// that hold its code.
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
		// Go has no assembly for tests alone.
		more, err := newFiles(path, kernels, pkg.AheadOfTime && !isTest(path))
		files, errs = append(files, more...), append(errs, err)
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
	copies  *gofront.Copies

	// What goes into the files beside it.
	aheadOfTime bool
	ir          []byte
	kernels     []aot.Kernel
	symbols     map[string]bool
	lines       map[string][]string // by source file
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(&w.body, format, args...) }

func newFiles(path string, kernels []*gofront.Kernel, aheadOfTime bool) ([]*File, error) {
	w := &writer{File: &File{Path: path}, imports: newImports(kernels[0].Func.Pkg()), aheadOfTime: aheadOfTime, symbols: map[string]bool{}, lines: map[string][]string{}}
	var errs []error
	for _, k := range kernels {
		lowered, err := k.Lower(w.imports.qualify)
		w.Twins, errs = append(w.Twins, Twin{k, lowered, nil}), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	w.write()

	source := fmt.Appendf(nil, "%s\n\n", gofront.Header)
	builds := buildConstraint(kernels[0])
	if builds != nil {
		source = fmt.Appendf(source, "//go:build %s\n\n", builds)
	}
	source = fmt.Appendf(source, "package %s\n\n%s", kernels[0].Func.Pkg().Name(), w.imports.resolve(w.body.String()))
	var err error
	if w.Source, err = format.Source(source); err != nil {
		return nil, fmt.Errorf("internal error: the code for %s is not valid Go: %w", gofront.ShortPath(path), err)
	}
	beside, err := w.filesBeside(builds)
	return append([]*File{w.File}, beside...), err
}

// write puts the twins first, as readers look for those.
func (w *writer) write() {
	var compiled []Twin
	var needs []*gofront.Needs
	for _, t := range w.Twins {
		for _, part := range t.withParts() {
			if part.Instances != nil {
				compiled, needs = append(compiled, part), append(needs, &part.Needs)
			}
		}
	}
	tag := strings.Trim(strings.Replace(strings.TrimSuffix(filepath.Base(w.Path), ".go"), stem, "", 1), "_")
	w.copies = gofront.NewCopies(w.Twins[0].Kernel, tag, w.imports.qualify, needs)
	for _, t := range w.Twins {
		w.function(t)
	}
	if compiled == nil {
		return
	}
	for _, t := range compiled {
		if t.head != nil {
			w.function(t)
		}
		if t.Mixed != nil {
			w.printf("%s\n\n", t.Mixed.Source)
		} else {
			w.blockType(t)
		}
		w.kernelVariable(t)
		if !t.IsRegion() {
			w.source(t)
		}
	}
	if w.kernels != nil && !w.aheadOfTime {
		w.embedIR()
	}
	w.register(compiled)
	w.assertPredeclared(needs)
	w.printf("// The rest is the source as it was. A twin compares its machine code with the original's.\n\n%s", w.copies)
}
