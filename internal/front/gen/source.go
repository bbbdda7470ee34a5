package gen

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

// source writes the function that returns all that a twin was made from.
func (w *writer) source(t Twin) {
	pkg := w.twinPackage()
	params, passed := gofront.TypeParamsText(t.TypeParams(), w.imports.qualify)
	w.printf("func %s%s() %s.Source {\n", t.Global("source"), params, pkg)
	if passed != "" {
		w.printf("%s%s()\n", t.Global("types"), passed)
	}
	for _, assertion := range t.Needs.Assertions {
		w.printf("%s\n", assertion)
	}
	w.printf("return %s.Source{\n", pkg)
	if t.Directive != "" {
		w.printf("Directive: %q,\n", t.Directive)
	}
	w.printf("Functions: []%s.Function{\n%s,\n},\n", pkg, strings.Join(w.copies.Pairs(&t.Needs), ",\n"))
	if facts, opened := t.Needs.Types(t.Func.Pkg(), w.imports.qualify); facts != nil {
		w.printf("Types: []%s.Type{\n", pkg)
		for _, fact := range facts {
			w.printf("{Name: %q, Pointer: %s, Fingerprint: %#016x},\n", fact.Name, fact.Pointer, fact.Fingerprint)
		}
		w.printf("},\n")
		if len(opened) > 0 {
			w.printf("Opened: %#v,\n", opened)
		}
	}
	w.printf("}\n}\n\n")
	if passed != "" {
		w.printf("// Calling %s fails to compile if a constraint comes to allow more types.\n", t.Global("types"))
		w.printf("func %s[%s]() {\n}\n\n", t.Global("types"), w.servedTypes(t))
	}
}

// servedTypes declares the kernel's type parameters with the types that it has instances for.
func (w *writer) servedTypes(t Twin) (text string) {
	for _, param := range t.TypeParams() {
		var terms []string
		for _, term := range gofront.Terms(param) {
			terms = append(terms, map[bool]string{true: "~"}[term.Tilde()]+w.typeText(term.Type()))
		}
		if slices.ContainsFunc(t.Choices, func(c gofront.Choice) bool { return c.Param == param && c.Open }) {
			terms = []string{w.typeText(param.Constraint())}
		}
		text += fmt.Sprintf("%s interface{ %s }, ", param.Obj().Name(), strings.Join(terms, " | "))
	}
	return text
}

// predeclaredUses holds for names of Go's own a use that no declaration of them allows.
var predeclaredUses = map[string]string{
	"min": "const _ = min(0, 1)", "max": "const _ = max(0, 1)",
	"len": `const _ = len("")`, "cap": "const _ = cap([0]struct{}{})",
	"real": "const _ = real(0)", "imag": "const _ = imag(0)", "complex": "const _ = complex(0, 0)",
	"copy": `copy([]uint8{}, "")`, "clear": "clear([]struct{}{}); clear(map[struct{}]struct{}{})",
	"append": `_ = append([]uint8{}, ""...)`, "new": "_ = new(struct{})", "make": "_ = make([]struct{}, 0)",
	"panic": "_ = func() struct{} { panic(0) }", "nil": "_, _ = (*struct{})(nil), []struct{}(nil)",
	"true": "_ = map[bool]struct{}{true: {}, 0 > 1: {}}", "false": "_ = map[bool]struct{}{false: {}, 0 < 1: {}}",
}

// assertPredeclared writes what compiles only while the kernels' predeclared names are Go's own.
func (w *writer) assertPredeclared(needs []*gofront.Needs) {
	uses := map[string]bool{}
	for _, n := range needs {
		for _, object := range n.Predeclared {
			name := object.Name()
			if use := predeclaredUses[name]; use != "" {
				uses[use] = true
			} else if _, isType := object.(*types.TypeName); isType && !types.IsInterface(object.Type()) {
				uses[fmt.Sprintf("var _ %s = %s.Basic{}.%s", name, w.twinPackage(), strings.ToUpper(name[:1])+name[1:])] = true
			}
		}
	}
	w.printf("// This fails to compile if the package comes to declare one of these names itself.\n")
	w.printf("func _() {\n%s\n}\n\n", strings.Join(slices.Sorted(maps.Keys(uses)), "\n"))
}
