package gen

import (
	"fmt"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin"
)

// kernelVariable writes the variable that holds a twin's IR, and its check for changes.
func (w *writer) kernelVariable(t Twin, variable string) {
	stale := w.newName(strings.TrimPrefix(variable, "quern_") + "_stale")
	var instances []string
	for _, instance := range t.Instances {
		instances = append(instances, fmt.Sprintf("{\nName: %q,\nFormat: %d,\nStale: %s,\nIR: %s,\n}",
			t.Func.Pkg().Path()+"."+instance.Name, twin.Format, stale, quoted(storedText(instance.Module))))
	}
	if t.Choices == nil {
		w.printf("var %s = %s.Kernel%s\n\n", variable, w.twinPackage(), instances[0])
	} else {
		w.printf("var %s = [...]%s.Kernel{%s}\n\n", variable, w.twinPackage(), strings.Join(instances, ", "))
	}

	w.printf("func %s() error {\n", stale)
	for _, assertion := range t.Needs.Assertions {
		w.printf("%s\n", assertion)
	}
	checks := w.checks(t.Needs)
	if len(checks) == 1 {
		w.printf("return %s\n}\n\n", checks[0])
	} else {
		w.printf("return %s.Or(\n%s,\n)\n}\n\n", w.imports.use("cmp"), strings.Join(checks, ",\n"))
	}
}

// storedText returns the IR without line numbers, which any edit would change.
func storedText(m *ir.Module) string {
	f := m.Funcs[0].Clone()
	f.Pos = ir.Pos{}
	for v := range f.Instructions {
		v.Pos = ir.Pos{}
	}
	return "\n" + f.String()
}

func quoted(text string) string {
	if strconv.CanBackquote(strings.ReplaceAll(text, "\n", "")) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// checks returns the Go expressions that give an error if a kernel's source has changed.
func (w *writer) checks(needs gofront.Needs) (checks []string) {
	var files []string
	hashes := map[string]string{}
	for _, d := range needs.Declarations {
		if hashes[d.File] == "" {
			files = append(files, d.File)
		}
		if key := fmt.Sprintf("\n%q:", d.Name); !strings.Contains(hashes[d.File], key) {
			hashes[d.File] += fmt.Sprintf("%s %#016x,", key, d.Hash)
		}
	}
	for _, file := range files {
		checks = append(checks, fmt.Sprintf("%s.SameDeclarations(%s, map[string]uint64{%s\n})", w.twinPackage(), w.source(file), hashes[file]))
	}
	for _, c := range needs.Constants {
		checks = append(checks, fmt.Sprintf("%s.SameConstant(%q, %s)", w.twinPackage(), c.Subject, c.Text))
	}
	for _, t := range needs.Layouts {
		args := strconv.Quote(t.Text)
		for _, step := range t.Path {
			args += ", " + strconv.Itoa(step)
		}
		checks = append(checks, fmt.Sprintf("%s.SameLayout[%s](%s)", w.twinPackage(), t.Root, args))
	}
	return checks
}

// builtinUses holds for each built-in function a use that no declared one allows.
var builtinUses = map[string]string{
	"min": "const _ = min(0, 1)", "max": "const _ = max(0, 1)",
	"len": `const _ = len("")`, "cap": "const _ = cap([0]struct{}{})",
	"real": "const _ = real(0)", "imag": "const _ = imag(0)", "complex": "const _ = complex(0, 0)",
	"copy": `copy([]uint8{}, "")`, "clear": "clear([]struct{}{}); clear(map[struct{}]struct{}{})",
	"append": `_ = append([]uint8{}, ""...)`, "new": "_ = new(struct{})",
}

// assertPredeclared writes what compiles only while the kernels' predeclared names are Go's own.
func (w *writer) assertPredeclared() {
	uses := map[string]bool{}
	for _, t := range w.Twins {
		for _, object := range t.Needs.Predeclared {
			name := object.Name()
			if use := builtinUses[name]; use != "" {
				uses[use] = true
			} else if _, isType := object.(*types.TypeName); isType && !types.IsInterface(object.Type()) {
				uses[fmt.Sprintf("var _ %s = %s.Basic{}.%s", name, w.twinPackage(), strings.ToUpper(name[:1])+name[1:])] = true
			}
		}
	}
	w.printf("// This fails to compile if the package comes to declare one of these names itself.\n")
	w.printf("func _() {\n%s\n}\n\n", strings.Join(slices.Sorted(maps.Keys(uses)), "\n"))
}

// source returns the variable that embeds a source file.
func (w *writer) source(path string) string {
	name := filepath.Base(path)
	if !slices.Contains(w.Embeds, name) {
		// Several generated files may embed one source, so the variable has both names.
		wanted := name + strings.TrimSuffix(strings.Replace(filepath.Base(w.Path), stem, "", 1), ".go")
		w.sources[name] = w.newName(strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '_'
		}, wanted))
		w.Embeds = append(w.Embeds, name)
	}
	return w.sources[name]
}

func (w *writer) embeds() {
	w.printf("// The twins check these files for changes. The build tag quern_nosource leaves them out.\nvar (\n")
	for _, name := range w.Embeds {
		pattern := name
		if strings.ContainsFunc(name, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"`[*?", r) }) {
			pattern = strconv.Quote(strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(name))
		}
		w.printf("//go:embed %s\n%s string\n", pattern, w.sources[name])
	}
	w.printf(")\n")
}
