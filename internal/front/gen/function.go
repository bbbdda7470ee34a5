package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

func (w *writer) typeText(t types.Type) string { return types.TypeString(t, w.imports.qualify) }

func (w *writer) twinPackage() string { return w.imports.use(gofront.TwinPath) }

// function writes a twin.
func (w *writer) function(t Twin) {
	// A parameter keeps its name unless that would hide something that the body uses.
	used := identifiers(w.functionBody(t, make([]string, len(t.Parameters()))))
	var names []string
	for i, param := range t.Parameters() {
		name := param.Name()
		if name == "" || name == "_" {
			name = fmt.Sprint("p", i)
		}
		for used[name] || name != param.Name() && slices.ContainsFunc(t.Parameters(), func(other *types.Var) bool { return other.Name() == name }) {
			name += "_"
		}
		names, used[name] = append(names, name), true
	}
	for _, line := range doc(t) {
		w.printf("// %s\n", line)
	}
	w.printf("func %s {\n%s}\n\n", w.signature(t, names, used), w.functionBody(t, names))
}

// doc returns the kernel's doc comment, reworded to start with the twin's name.
func doc(t Twin) []string {
	if t.head != nil {
		return []string{fmt.Sprintf("%s is a compiled part of %s.", t.Twin, t.head.Func.Name())}
	}
	if t.Doc == nil {
		return []string{fmt.Sprintf("%s is the compiled twin of %s.", t.Twin, t.Func.Name())}
	}
	lines := slices.Clone(t.Doc)
	if rest, ok := strings.CutPrefix(lines[0], t.Func.Name()+" "); ok {
		lines[0] = t.Twin + " " + rest
	}
	return lines
}

// signature returns what stands between "func" and the body. Names are those of the
// receiver and parameters.
func (w *writer) signature(t Twin, names []string, used map[string]bool) string {
	sig := t.Signature()
	var text strings.Builder
	if recv := sig.Recv(); recv != nil {
		fmt.Fprintf(&text, "(%s %s) ", names[0], w.typeText(recv.Type()))
		names = names[1:]
	}
	text.WriteString(t.Twin)
	declared, _ := gofront.TypeParamsText(t.ownTypeParams(), w.imports.qualify)
	text.WriteString(declared)
	var results []string
	for result := range sig.Results().Variables() {
		if used[result.Name()] {
			results = append(results, "_")
		} else {
			results = append(results, result.Name())
		}
	}
	fmt.Fprintf(&text, "(%s) (%s)", w.variables(sig.Params(), names, sig.Variadic()), w.variables(sig.Results(), results, false))
	return text.String()
}

// ownTypeParams returns the type parameters that follow the twin's name.
func (t Twin) ownTypeParams() []*types.TypeParam {
	if t.IsRegion() {
		return t.TypeParams()
	}
	return slices.Collect(t.Signature().TypeParams().TypeParams())
}

// variables returns a list of parameters or results, with neighbours of one type grouped.
func (w *writer) variables(list *types.Tuple, names []string, variadic bool) string {
	texts := make([]string, list.Len())
	following := ""
	for i := list.Len() - 1; i >= 0; i-- {
		typ := w.typeText(list.At(i).Type())
		if variadic && i == list.Len()-1 {
			typ = "..." + strings.TrimPrefix(typ, "[]")
		}
		if texts[i] = names[i]; typ != following || names[i] == "" {
			texts[i] += " " + typ
		}
		following = typ
	}
	return strings.Join(texts, ", ")
}
