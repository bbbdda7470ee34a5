package gen

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
)

// functionBody returns a twin's statements. Names are those of its receiver and parameters.
func (w *writer) functionBody(t Twin, names []string) string {
	if t.Instances == nil {
		return w.fallback(t, names) + "\n"
	}
	variable := t.variable(t.Local("quernInstance"))
	text := w.dispatch(t, names)
	if t.Mixed != nil {
		return fmt.Sprintf("%s%sif !%s.Usable() {\n%s\n}\n%s\n", text, w.setSource(t, variable), variable, w.leavingFallback(t, names), w.call(t, t.Mixed.Name, names))
	}
	if t.Short != nil && !t.IsRegion() { // the mixed twin tests for its regions
		text += fmt.Sprintf("if %s {\n%s\n}\n", w.shortTest(t, variable, names), w.leavingFallback(t, names))
	}
	if w.hasShortcut(t) {
		text += w.shortcut(t, variable, names)
	}
	text += w.fillBlock(t, names)
	for _, unfit := range t.Block.Unfit {
		text += fmt.Sprintf("if %s {\n%s\n}\n", unfit, w.leavingFallback(t, names))
	}
	return text + w.run(t, variable, names) + w.ending(t, variable)
}

func (w *writer) setSource(t Twin, variable string) string {
	if t.IsRegion() {
		return ""
	}
	_, typeArgs := gofront.TypeParamsText(t.TypeParams(), nil)
	return fmt.Sprintf("if %s.IsNew() {\n%[1]s.SetSource(%s%s())\n}\n", variable, t.Global("source"), typeArgs)
}

// hasShortcut leaves it out where the JIT has code for hot shapes instead.
func (w *writer) hasShortcut(t Twin) bool {
	return t.Shortcut != nil && (w.aheadOfTime || t.Reassociate)
}

// shortcut returns the statement that tries a twin's shortcut.
func (w *writer) shortcut(t Twin, variable string, names []string) string {
	run, done := t.Local("quernShortcut"), t.Local("quernDone")
	tests, args, params := []string{run + " != nil"}, slices.Clone(names), make([]string, len(names))
	for _, size := range t.Shortcut.Sizes {
		if name := names[size.Param]; size.Length {
			tests = append(tests, fmt.Sprintf("len(%s) <= %d", name, t.Shortcut.Limit))
		} else {
			tests = append(tests, fmt.Sprintf("%s.AtMost(%s, %d)", w.twinPackage(), name, t.Shortcut.Limit))
		}
	}
	for i, param := range t.Parameters() {
		if params[i] = w.typeText(param.Type()); t.runsOnStack() && pointerDepth(param.Type(), 1) > 0 {
			args[i] = fmt.Sprintf("%s.Detach(%s)", w.twinPackage(), names[i])
		}
	}
	results, resultTypes := []string{done}, []string{"bool"}
	for result := range t.Signature().Results().Variables() {
		results, resultTypes = append(results, t.Local(fmt.Sprint("quernResult", len(results)-1))), append(resultTypes, w.typeText(result.Type()))
	}
	list := func(items []string) string { return strings.Join(items, ", ") }
	return fmt.Sprintf("if %s := %s.Shortcut[func(%s) (%s)](&%s); %s {\nif %s := %[1]s(%[8]s); %s {\nreturn %s\n}\n}\n",
		run, w.twinPackage(), list(params), list(resultTypes), variable, strings.Join(tests, " && "), list(results), list(args), done, list(results[1:]))
}

// fillBlock sets the fields one by one: a composite literal would be built elsewhere and
// copied, which stalls the loads.
func (w *writer) fillBlock(t Twin, names []string) string {
	_, typeArgs := gofront.TypeParamsText(t.TypeParams(), nil)
	text := fmt.Sprintf("var %s %s%s\n", t.BlockName(), t.Global("args"), typeArgs)
	for i, field := range t.Block.Fields {
		if i < len(names) {
			text += fmt.Sprintf("%s.%s = %s\n", t.BlockName(), field.Name, names[i])
		} else if field.Init != "" {
			text += fmt.Sprintf("%s.%s = %s\n", t.BlockName(), field.Name, field.Init)
		}
	}
	return text
}

// run returns the statements that run the kernel, or else the Go function.
func (w *writer) run(t Twin, variable string, names []string) string {
	var text strings.Builder
	printf := func(format string, args ...any) { fmt.Fprintf(&text, format+"\n", args...) }
	block, run, callback := t.BlockName(), "Run", "nil"
	if t.runsOnStack() {
		run = "RunSerial"
		for i, param := range t.Parameters() {
			if escape := escapeBehind(param.Type()); escape != "" {
				printf("%s.%s(%s)", w.twinPackage(), escape, names[i])
			}
		}
	}
	if index := t.Local("quernIndex"); t.Block.Callbacks != nil {
		callback = fmt.Sprintf("func(%s int) {\n%s}", index, strings.Join(append(t.Block.Prologue, switchOn(index, 0, t.Block.Callbacks)), "\n"))
	}
	fallback := w.fallback(t, names)
	declined := block + "." + gofront.DeclinedField
	mayDecline := slices.ContainsFunc(t.Block.Fields, func(f gofront.Field) bool { return f.Name == gofront.DeclinedField })
	if mayDecline {
		fallback = declined + " = true"
	}
	first := fmt.Sprintf("%sif !%s.%s(&%s, &%s, %s) {\n%s\n}", w.setSource(t, variable), w.twinPackage(), run, variable, block, callback, fallback)
	if t.Block.Callbacks == nil {
		printf("if %s.Ready() {\n%s.Rerun(&%[1]s, &%[3]s)\n} else {\n%s\n}", variable, w.twinPackage(), block, first)
	} else {
		printf("%s", first)
	}
	if mayDecline {
		printf("if %s {\n%s\n}", declined, w.fallback(t, names))
	}
	return text.String()
}

// ending returns the statements that panic or return as the kernel has asked.
func (w *writer) ending(t Twin, variable string) (text string) {
	var exits []string
	for _, exit := range t.Block.Exits {
		if site := w.site(t, exit.Pos); exit.Cause != "" && site != 0 {
			exit.Statement = fmt.Sprintf("%s.Panic(%d, %s)", variable, site, exit.Cause)
		} else if exit.Cause != "" {
			exit.Statement = "panic(" + exit.Cause + ")"
		}
		exits = append(exits, exit.Before+exit.Statement)
	}
	if exits != nil {
		text = switchOn(t.BlockName()+"."+gofront.ExitField+"[0]", 1, exits)
	}
	if t.Block.Return != "" {
		text += t.Block.Return + "\n"
	}
	return text
}

// shortTest returns the condition under which a call stays in Go.
func (w *writer) shortTest(t Twin, variable string, names []string) string {
	var tests []string
	if t.Short.NeedsUnfused {
		tests = append(tests, w.twinPackage()+".Unfused")
	}
	tests = append(tests, t.Short.Tests(names)...)
	return strings.Join(append(tests, variable+".MaySkip()"), " && ")
}

func switchOn(index string, first int, statements []string) string {
	text := "switch " + index + " {\n"
	for i, statement := range statements {
		text += fmt.Sprintf("case %d:\n%s\n", first+i, statement)
	}
	return text + "}\n"
}

// fallback returns the statement that leaves the work to Go.
func (w *writer) fallback(t Twin, names []string) string {
	if !t.IsRegion() {
		return w.call(t, t.Func.Name(), names)
	}
	text := "return "
	for i := range t.Signature().Results().Len() - 1 {
		text += "*new(" + w.typeText(t.Signature().Results().At(i).Type()) + "), "
	}
	return text + "-1"
}

// leavingFallback is [writer.fallback] for where more statements follow.
func (w *writer) leavingFallback(t Twin, names []string) string {
	if t.Signature().Results().Len() == 0 {
		return w.fallback(t, names) + "\nreturn"
	}
	return w.fallback(t, names)
}

// call returns the statement that calls a function of the twin's signature, and returns its results.
func (w *writer) call(t Twin, function string, names []string) string {
	sig := t.Signature()
	if sig.Recv() != nil {
		function, names = names[0]+"."+function, names[1:]
	}
	_, typeArgs := gofront.TypeParamsText(t.ownTypeParams(), nil)
	call := function + typeArgs + "(" + strings.Join(names, ", ")
	if sig.Variadic() {
		call += "..."
	}
	if sig.Results().Len() > 0 {
		return "return " + call + ")"
	}
	return call + ")"
}

// dispatch returns the code that finds the index of the instance for the type arguments.
func (w *writer) dispatch(t Twin, names []string) string {
	if t.Choices == nil {
		return ""
	}
	instance := t.Local("quernInstance")
	text := instance + " := 0\n"
	stride := len(t.Instances)
	for _, choice := range t.Choices {
		stride /= len(choice.Terms)
		var byType, byKind string
		if choice.Open {
			byType = fmt.Sprintf("default:\n%s\ncase *%s:\n", w.leavingFallback(t, names), w.typeText(choice.Terms[0].Type()))
		}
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
