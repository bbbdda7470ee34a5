package gen

import (
	"fmt"
	"go/scanner"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/driver/jit"
	"github.com/quern/quern/internal/front/gofront"
)

const (
	block    = gofront.BlockName
	instance = "quernInstance"
)

func (w *writer) typeText(t types.Type) string { return types.TypeString(t, w.imports.qualify) }

func (w *writer) twinPackage() string { return w.imports.use(gofront.TwinPath) }

// function writes a twin, whose code is in that variable.
func (w *writer) function(t Twin, variable string) {
	// A parameter keeps its name unless that would hide something that the body uses.
	used := identifiers(w.functionBody(withoutFieldNames(t), variable, make([]string, len(t.Parameters()))))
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
	w.printf("func %s {\n%s}\n\n", w.signature(t, names, used), w.functionBody(t, variable, names))
}

func withoutFieldNames(t Twin) Twin {
	t.Lowered = new(*t.Lowered)
	t.Block.Fields = slices.Clone(t.Block.Fields)
	for i := range t.Block.Fields {
		t.Block.Fields[i].Name = ""
	}
	return t
}

// identifiers returns the names in Go code, but for those that follow a dot.
func identifiers(code string) map[string]bool {
	names := map[string]bool{}
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	for previous := token.ILLEGAL; previous != token.EOF; {
		_, kind, text := s.Scan()
		if kind == token.IDENT && previous != token.PERIOD {
			names[text] = true
		}
		previous = kind
	}
	return names
}

// doc returns the kernel's doc comment, reworded to start with the twin's name.
func doc(t Twin) []string {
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
	sig := t.Func.Signature()
	var text strings.Builder
	if recv := sig.Recv(); recv != nil {
		fmt.Fprintf(&text, "(%s %s) ", names[0], w.typeText(recv.Type()))
		names = names[1:]
	}
	text.WriteString(t.Twin)
	var typeParams []string
	for param := range sig.TypeParams().TypeParams() {
		typeParams = append(typeParams, param.Obj().Name()+" "+w.typeText(param.Constraint()))
	}
	if typeParams != nil {
		fmt.Fprintf(&text, "[%s]", strings.Join(typeParams, ", "))
	}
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

func (w *writer) functionBody(t Twin, variable string, names []string) string {
	var text strings.Builder
	printf := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	if t.Choices != nil {
		text.WriteString(w.dispatch(t))
		variable += "[" + instance + "]"
	}

	if t.Short != nil {
		printf("if %s {\n%s", w.shortTest(t.Short, variable, names), w.fallback(t, names))
		if t.Block.Return == "" {
			printf("return")
		}
		printf("}")
	}

	// A composite literal would be built elsewhere and copied, which stalls the loads.
	assignments := ""
	printf("var %s struct {", block)
	for i, field := range t.Block.Fields {
		printf("%s %s", field.Name, w.typeText(field.Type))
		if i < len(names) {
			assignments += fmt.Sprintf("\n%s.%s = %s", block, field.Name, names[i])
		} else if field.Init != "" {
			assignments += fmt.Sprintf("\n%s.%s = %s", block, field.Name, field.Init)
		}
	}
	printf("}%s", assignments)

	run := "Run"
	if t.Serial && !t.Block.StoresPointers {
		run = "RunSerial"
		for i, param := range t.Parameters() {
			if escape := escapeBehind(param.Type()); escape != "" {
				printf("%s.%s(%s)", w.twinPackage(), escape, names[i])
			}
		}
	}
	callback := "nil"
	if t.Block.Callbacks != nil {
		callback = "func(quernIndex int) {\n" + switchOn("quernIndex", 0, t.Block.Callbacks) + "}"
	}
	if t.Block.Callbacks == nil {
		rerun := "Rerun"
		if !slices.ContainsFunc(t.Instances, func(i gofront.Instance) bool { return !jit.IsLoneSum(i.Module.Funcs[0]) }) {
			rerun = "RerunGeneral"
		}
		fmt.Fprintf(&text, "if %s.Ready() {\n%s.%s(&%[1]s, &%[4]s)\n} else ", variable, w.twinPackage(), rerun, block)
	}
	printf("if !%s.%s(&%s, &%s, %s) {", w.twinPackage(), run, variable, block, callback)
	if slices.ContainsFunc(t.Block.Fields, func(f gofront.Field) bool { return f.Name == gofront.DeclinedField }) {
		printf("%s.%s = true\n}\nif %[1]s.%[2]s {", block, gofront.DeclinedField)
	}
	printf("%s\n}", w.fallback(t, names))
	if t.Block.Exits != nil {
		text.WriteString(switchOn(block+"."+gofront.ExitField, 1, t.Block.Exits))
	}
	if t.Block.Return != "" {
		printf("%s", t.Block.Return)
	}
	return text.String()
}

// shortTest returns the condition under which a call stays in Go.
func (w *writer) shortTest(short *gofront.Short, variable string, names []string) string {
	var tests []string
	if short.NeedsUnfused {
		tests = append(tests, w.twinPackage()+".Unfused")
	}
	for _, size := range short.Sizes {
		name := names[size.Param]
		if size.Length {
			name = "len(" + name + ")"
		}
		tests = append(tests, fmt.Sprintf("%s <= %d", name, short.Limit))
	}
	return strings.Join(append(tests, variable+".MaySkip()"), " && ")
}

func switchOn(index string, first int, statements []string) string {
	text := "switch " + index + " {\n"
	for i, statement := range statements {
		text += fmt.Sprintf("case %d:\n%s\n", first+i, statement)
	}
	return text + "}\n"
}

// fallback returns the statement that calls the Go function.
func (w *writer) fallback(t Twin, names []string) string {
	sig := t.Func.Signature()
	call := t.Func.Name()
	if sig.Recv() != nil {
		call, names = names[0]+"."+call, names[1:]
	}
	var typeArgs []string
	for param := range sig.TypeParams().TypeParams() {
		typeArgs = append(typeArgs, param.Obj().Name())
	}
	if typeArgs != nil {
		call += "[" + strings.Join(typeArgs, ", ") + "]"
	}
	call += "(" + strings.Join(names, ", ")
	if sig.Variadic() {
		call += "..."
	}
	if sig.Results().Len() > 0 {
		return "return " + call + ")"
	}
	return call + ")"
}

// dispatch returns the code that finds the index of the instance for the type arguments.
func (w *writer) dispatch(t Twin) string {
	text := instance + " := 0\n"
	stride := len(t.Instances)
	for _, choice := range t.Choices {
		stride /= len(choice.Terms)
		var byType, byKind string
		for i, term := range choice.Terms[1:] {
			step := fmt.Sprintf(":\n%s += %d\n", instance, (i+1)*stride)
			if term.Tilde() {
				kind := types.Typ[term.Type().(*types.Basic).Kind()].Name()
				byKind += "case " + w.imports.use("reflect") + "." + strings.ToUpper(kind[:1]) + kind[1:] + step
			} else {
				byType += "case *" + w.typeText(term.Type()) + step
			}
		}
		if byType != "" {
			text += fmt.Sprintf("switch any((*%s)(nil)).(type) {\n%s}\n", choice.Param, byType)
		}
		if byKind != "" {
			text += fmt.Sprintf("switch %s.TypeFor[%s]().Kind() {\n%s}\n", w.imports.use("reflect"), choice.Param, byKind)
		}
	}
	return text
}

// escapeBehind returns the function of package twin that keeps on the heap what is
// reached through two or more pointers from a parameter, or "" if nothing is.
func escapeBehind(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		if pointerDepth(u.Elem(), 1) > 0 {
			return "EscapePointee"
		}
	case *types.Slice:
		if pointerDepth(u.Elem(), 1) > 0 {
			return "EscapeElements"
		}
	default:
		if pointerDepth(t, 2) > 1 {
			return "Escape"
		}
	}
	return ""
}

// pointerDepth returns how many pointers in a row a t may lead through, up to a limit.
func pointerDepth(t types.Type, limit int) int {
	depth := 0
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		for _, term := range gofront.Terms(param) {
			depth = max(depth, pointerDepth(term.Type(), limit))
		}
		return depth
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&(types.IsNumeric|types.IsBoolean) == 0 {
			return 1
		}
	case *types.Array:
		return pointerDepth(u.Elem(), limit)
	case *types.Struct:
		for field := range u.Fields() {
			depth = max(depth, pointerDepth(field.Type(), limit))
		}
	case *types.Pointer, *types.Slice:
		if limit > 1 {
			depth = pointerDepth(u.(interface{ Elem() types.Type }).Elem(), limit-1)
		}
		return 1 + depth
	default:
		return limit
	}
	return depth
}
