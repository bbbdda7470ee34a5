package project_test

import (
	"go/parser"
	"go/token"
	"path"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// layers maps each pattern in the architecture page's table of packages to its row.
type layers map[string]int

func readLayers(checkout shell) layers {
	_, table, _ := strings.Cut(checkout.read("docs/architecture.md"), "\n| Packages |")
	table, _, _ = strings.Cut(table, "\n\n")
	rows := layers{}
	for row, line := range strings.Split(table, "\n")[1:] {
		for _, pattern := range regexp.MustCompile("`(.+?)`").FindAllStringSubmatch(strings.Split(line, "|")[1], -1) {
			rows[pattern[1]] = row
		}
	}
	return rows
}

// patternOf returns the pattern that covers a package's folder, or "".
func (l layers) patternOf(dir string) string {
	for pattern := range l {
		if top, deep := strings.CutSuffix(pattern, "/..."); dir == top || deep && strings.HasPrefix(dir, top+"/") {
			return pattern
		}
	}
	return ""
}

func importsOf(checkout shell, name string) (paths []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, checkout.read(name), parser.ImportsOnly)
	checkout.check(err)
	for _, spec := range file.Imports {
		imported, _ := strconv.Unquote(spec.Path.Value)
		paths = append(paths, imported)
	}
	return paths
}

// The tests read files, not packages, so that they see every build tag.

func TestImportsPointOneWay(t *testing.T) {
	checkout := checkoutOf(t)
	rows := readLayers(checkout)
	for _, name := range checkout.sources(".go") {
		own := rows.patternOf(path.Dir(name))
		if own == "" {
			t.Errorf("docs/architecture.md has no row for %s", name)
			continue
		}
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, imported := range importsOf(checkout, name) {
			if dir, ours := strings.CutPrefix(imported, modulePath); ours && rows[rows.patternOf(path.Clean("."+dir))] > rows[own] {
				t.Errorf("%s imports %s, which docs/architecture.md puts after it", name, imported)
			}
		}
	}
}

func TestUnsafeStaysInOnePackage(t *testing.T) {
	const home = "internal/runtime/exec"
	checkout := checkoutOf(t)
	for _, name := range checkout.sources(".go") {
		for _, imported := range importsOf(checkout, name) {
			if imported == "C" || imported == "unsafe" && path.Dir(name) != home {
				t.Errorf("%s imports %s", name, imported)
			}
		}
	}
	for _, name := range checkout.sources(".s") {
		if path.Dir(name) != home {
			t.Errorf("%s is assembly outside %s", name, home)
		}
	}
}
