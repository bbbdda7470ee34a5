package project_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/quern/quern/internal/front/gofront"
)

// implied lists the packages that code in the docs may use without importing them.
var implied = []string{
	"fmt", "log", "math", "os", "slices", "gonum.org/v1/gonum/blas/blas32", "gonum.org/v1/gonum/blas/blas64", "gonum.org/v1/gonum/mat",
	"gonum.org/v1/gonum/blas/cblas64", "gonum.org/v1/gonum/blas/cblas128",
	modulePath, modulePath + "/bench", modulePath + "/blas", modulePath + "/gemm", modulePath + "/half", modulePath + "/ir", modulePath + "/lapack", modulePath + "/sparse",
}

// asFile completes a block of declarations, or of statements, whose lines then
// count as those of its page.
func asFile(code, page string, line int) string {
	if regexp.MustCompile(`(?m)^package `).MatchString(code) {
		return code
	}
	imports := regexp.MustCompile(`^import (".*"|\([^)]*\))`).FindString(code)
	head := "package docs\n" + imports + "\n"
	code, line = code[len(imports):], line+strings.Count(imports, "\n")
	for _, imported := range implied {
		if regexp.MustCompile(`\b`+path.Base(imported)+`\.[A-Z]`).MatchString(code) && !strings.Contains(imports, path.Base(imported)+`"`) {
			head += fmt.Sprintf("import %q\n", imported)
		}
	}
	code = fmt.Sprintf("//line %s:%d\n\n%s", page, line-1, code)
	if _, err := parser.ParseFile(token.NewFileSet(), "", head+code, 0); err == nil {
		return head + code
	}
	return head + "func _() {\n" + code + "}\n"
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// TestGoInDocsCompiles takes each block of Go to be an excerpt of a source file, such as
// an example, or else type-checks it and compiles its kernels. Variables may go unused.
func TestGoInDocsCompiles(t *testing.T) {
	checkout, scratch := checkoutOf(t), shell{t, t.TempDir(), nil}
	var sources []string
	for _, name := range checkout.sources(".go") {
		sources = append(sources, words(checkout.read(name)))
	}
	scratch.write("go.mod", "module docs\n\ngo 1.26.0\n")
	scratch.write("go.work", fmt.Sprintf("go 1.26.0\n\nuse .\nuse %q\n", checkout.dir))
	t.Setenv("GOWORK", filepath.Join(scratch.dir, "go.work"))
	for _, page := range checkout.sources(".md") {
		text := checkout.read(page)
		for _, at := range regexp.MustCompile("(?s)```go\r?\n(.*?)```").FindAllStringSubmatchIndex(text, -1) {
			code, line := text[at[2]:at[3]], 1+strings.Count(text[:at[2]], "\n")
			excerpt := words(code)
			if !slices.ContainsFunc(sources, func(source string) bool { return strings.Contains(source, excerpt) }) {
				scratch.write(fmt.Sprintf("%s-%d/block.go", path.Base(page), line), asFile(code, page, line))
			}
		}
	}

	blocks, err := packages.Load(&packages.Config{Dir: scratch.dir, Mode: packages.LoadSyntax}, "./...")
	scratch.check(err)
	if len(blocks) == 0 {
		t.Fatal("the docs hold no Go")
	}
	for _, block := range blocks {
		for _, err := range block.Errors {
			if err.Kind != packages.ListError && !strings.Contains(err.Msg, "declared and not used") {
				t.Error(err)
			}
		}
	}
	loaded, err := gofront.Load(scratch.dir, "", "./...")
	scratch.check(err)
	for _, block := range loaded {
		for _, kernel := range block.Kernels {
			_, err := kernel.Lower((*types.Package).Name)
			scratch.check(err)
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	checkout := checkoutOf(t)
	for _, page := range checkout.sources(".md") {
		if strings.HasPrefix(page, "docs/") && !strings.Contains(checkout.read("README.md"), "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(checkout.read(page), -1) {
			target, heading := path.Join(path.Dir(page), link[1]), `(?im)^#+ `+strings.ReplaceAll(link[2], "-", `\W+`)+`\W*$`
			if _, err := os.Stat(filepath.Join(checkout.dir, target)); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !regexp.MustCompile(heading).MatchString(strings.ReplaceAll(checkout.read(target), "`", "")) {
				t.Errorf("%s: %s has no heading for #%s", page, target, link[2])
			}
		}
	}
}
