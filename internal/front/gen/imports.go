package gen

import (
	"cmp"
	"fmt"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

// imports names the packages that a generated file uses. Until the file is whole, each has
// a placeholder, as only then is it known which are used and which names the copied code hides.
type imports struct {
	own          *types.Package
	placeholders map[string]*types.Package
	embeds       bool
}

func newImports(own *types.Package) *imports {
	return &imports{own: own, placeholders: map[string]*types.Package{}}
}

// qualify is the [types.Qualifier] of the file.
func (i *imports) qualify(p *types.Package) string {
	if p.Path() == i.own.Path() {
		return ""
	}
	// It is longer than the name, so that no line will need another break.
	placeholder := fmt.Sprintf("quernImport%x", p.Path())
	i.placeholders[placeholder] = p
	return placeholder
}

// use returns the file's name for a package whose own name ends its path.
func (i *imports) use(importPath string) string {
	return i.qualify(types.NewPackage(importPath, lastName(importPath)))
}

// lastName returns the name that a package is taken to have.
func lastName(importPath string) string {
	if importPath == gofront.TwinPath {
		return "twin"
	}
	return path.Base(importPath)
}

// resolve returns code with its import declaration, the standard library first.
func (i *imports) resolve(code string) string {
	taken, names := identifiers(code), map[string]string{}
	var body strings.Builder
	copied := 0
	gofront.ScanTokens(code, func(offset int, kind token.Token, word string) {
		p := i.placeholders[word]
		if kind != token.IDENT || p == nil {
			return
		}
		for name := p.Name(); names[p.Path()] == ""; name += "_" {
			if !taken[name] && i.own.Scope().Lookup(name) == nil {
				names[p.Path()], taken[name] = name, true
			}
		}
		body.WriteString(code[copied:offset] + names[p.Path()])
		copied = offset + len(word)
	})
	if i.embeds {
		names["embed"] = cmp.Or(names["embed"], "_")
	}
	var standard, others strings.Builder
	for _, importPath := range slices.Sorted(maps.Keys(names)) {
		group := &standard
		if strings.Contains(strings.Split(importPath, "/")[0], ".") {
			group = &others
		}
		if name := names[importPath]; name != lastName(importPath) {
			group.WriteString(name)
		}
		fmt.Fprintf(group, " %q\n", importPath)
	}
	if len(names) == 0 {
		return code
	}
	return fmt.Sprintf("import (\n%s\n%s)\n\n%s%s", &standard, &others, &body, code[copied:])
}

// identifiers returns the names in Go code, but for those that follow a dot.
func identifiers(code string) map[string]bool {
	names, previous := map[string]bool{}, token.ILLEGAL
	gofront.ScanTokens(code, func(_ int, kind token.Token, word string) {
		if kind == token.IDENT && previous != token.PERIOD {
			names[word] = true
		}
		previous = kind
	})
	return names
}
