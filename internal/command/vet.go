package command

import (
	"errors"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/quern/quern/internal/front/gen"
	"github.com/quern/quern/internal/front/gofront"
)

// Analyzer is the one that package vet exports.
var Analyzer = &analysis.Analyzer{
	Name: "quern",
	Doc:  "report stale twins, and the loops of kernels that gain nothing",
	Run:  func(pass *analysis.Pass) (any, error) { return nil, analyze(pass) },
	// A package may call twins that do not exist yet.
	RunDespiteErrors: true,
}

// isVetCall reports whether go vet has started the program, as its -vettool.
func isVetCall(args []string) bool {
	return len(args) > 0 && (args[0] == "-flags" || args[0] == "-V=full" || filepath.Base(args[len(args)-1]) == "vet.cfg")
}

// analyze loads the package again, as a pass lacks the bodies of other packages' helpers.
func analyze(pass *analysis.Pass) error {
	first := slices.IndexFunc(pass.Files, mentionsQuern)
	if first < 0 {
		return nil
	}
	// A test variant or an external test has only some of the folder's files.
	report := func(at token.Position, text string) {
		for _, syntax := range pass.Files {
			if file := pass.Fset.File(syntax.Pos()); gofront.ShortPath(file.Name()) == gofront.ShortPath(at.Filename) && at.Line <= file.LineCount() {
				pass.Reportf(file.LineStart(max(at.Line, 1)), "%s", text)
			}
		}
	}
	packages, err := gofront.Load(filepath.Dir(pass.Fset.File(pass.Files[first].Pos()).Name()), "", ".")
	var files []*gen.File
	if err == nil {
		files, err = gen.Files(packages[0])
	}
	if mistake, ok := errors.AsType[*gofront.Error](err); ok {
		report(mistake.Pos, mistake.Text)
		return nil
	} else if err != nil {
		return err
	}
	changes, err := gen.Changes(packages[0], files)
	for _, change := range changes {
		at := token.Position{Filename: change.Path}
		// A file of IR or assembly follows its Go file.
		for _, file := range files[:slices.Index(files, change.File)+1] {
			if file.Twins != nil {
				at = file.Twins[0].Pos()
			}
		}
		report(at, filepath.Base(change.Path)+" "+stateOf(change)+"; run quern gen")
	}
	for _, note := range notesOn(files) {
		report(note.Pos, note.Text)
	}
	return err
}

func mentionsQuern(file *ast.File) bool {
	return slices.ContainsFunc(file.Comments, func(group *ast.CommentGroup) bool {
		return slices.ContainsFunc(group.List, func(c *ast.Comment) bool { return c.Text == gofront.Header || strings.HasPrefix(c.Text, "//quern:") })
	})
}
