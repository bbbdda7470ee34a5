package gen

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin/v2"
)

// variable returns the twin.Kernel of one of t's instances.
func (t Twin) variable(instance string) string {
	if t.Choices == nil {
		return t.Global("")
	}
	return t.Global("") + "[" + instance + "]"
}

// kernelVariable writes the variable that leads to a twin's code.
func (w *writer) kernelVariable(t Twin) {
	var instances []string
	for i, instance := range t.Instances {
		text := fmt.Sprintf("{\nName: %q,\nFormat: %d,\n", t.Func.Pkg().Path()+"."+instance.Name, twin.Format)
		if t.IsRegion() {
			text += fmt.Sprintf("Of: &%s,\n", t.head.variable(strconv.Itoa(i)))
		}
		if !w.aheadOfTime {
			text += fmt.Sprintf("Compiler: %s.JIT{},\n", w.imports.use(gofront.TwinPath+"/compiler"))
		}
		if instance.Module != nil {
			field, variable := "IR", w.copies.Name("ir")
			if w.aheadOfTime {
				field, variable = "Assembly", t.Global(fmt.Sprint("code", i))
				w.printf("var %s %s.Assembly\n\n", variable, w.twinPackage())
			}
			text += fmt.Sprintf("%s: &%s,\nSum: %#016x,\n", field, variable, w.store(t, instance, variable))
			if w.hasShortcut(t) && !w.aheadOfTime {
				text += fmt.Sprintf("Words: %q,\n", instance.Words)
			}
		}
		instances = append(instances, text+"}")
	}
	if t.Choices == nil {
		w.printf("var %s = %s.Kernel%s\n\n", t.Global(""), w.twinPackage(), instances[0])
	} else {
		w.printf("var %s = [...]%s.Kernel{%s}\n\n", t.Global(""), w.twinPackage(), strings.Join(instances, ", "))
	}
}

// site returns the number by which t finds a line of its source, or 0.
func (w *writer) site(t Twin, at ir.Pos) int {
	if t.IsRegion() {
		t = *t.head
	}
	return w.copies.Site(&t.Needs, at)
}

// embedIR writes the variable that holds the file of IR.
func (w *writer) embedIR() {
	path, _ := besides(w.Path)
	pattern := strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(filepath.Base(path))
	if strings.ContainsFunc(pattern, func(r rune) bool { return r != '.' && !isWordPart(r) }) {
		pattern = strconv.Quote(pattern)
	}
	w.printf("//go:embed %s\nvar %s string\n\n", pattern, w.copies.Name("ir"))
	w.imports.embeds = true
}

func isWordPart(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// blockType writes the type of a twin's block of arguments.
func (w *writer) blockType(t Twin) {
	params, _ := gofront.TypeParamsText(t.TypeParams(), w.imports.qualify)
	w.printf("type %s%s struct {\n", t.Global("args"), params)
	for _, field := range t.Block.Fields {
		w.printf("%s %s\n", field.Name, w.typeText(field.Type))
	}
	w.printf("}\n\n")
}

// register writes what lets quern.Precompile find the twins.
func (w *writer) register(twins []Twin) {
	file := w.copies.Name("file")
	w.printf("type %s struct{}\n\nfunc init() { %s.Register(%[1]s{}) }\n\n", file, w.twinPackage())
	w.printf("func (%s) PrepareTwins(%s func(string) bool) {\n", file, twins[0].Local("quernWanted"))
	for _, t := range twins {
		for i, instance := range t.Instances {
			typeArgs := gofront.TypeArgsText(instance.TypeArgs, w.imports.qualify)
			source, block := t.Global("source")+typeArgs, "nil"
			if t.IsRegion() {
				source = "nil"
			}
			if t.Mixed == nil && t.runsOnStack() {
				block = fmt.Sprintf("(*%s%s)(nil)", t.Global("args"), typeArgs)
			}
			w.printf("%s.PrepareIf(%s, %s, %s)\n", t.variable(strconv.Itoa(i)), t.Local("quernWanted"), source, block)
		}
	}
	w.printf("}\n\n")
}
