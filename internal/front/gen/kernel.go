package gen

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin"
)

// variable returns the twin.Kernel of one of t's instances.
func (t Twin) variable(instance string) string {
	if t.Choices == nil {
		return t.Global("")
	}
	return t.Global("") + "[" + instance + "]"
}

// kernelVariable writes the variable that holds a twin's IR.
func (w *writer) kernelVariable(t Twin) {
	var instances []string
	for i, instance := range t.Instances {
		text := fmt.Sprintf("{\nName: %q,\nFormat: %d,\n", t.Func.Pkg().Path()+"."+instance.Name, twin.Format)
		if t.IsRegion() {
			text += fmt.Sprintf("Of: &%s,\n", t.head.variable(strconv.Itoa(i)))
		}
		if instance.Module != nil {
			text += fmt.Sprintf("IR: %s,\n", quoted(w.storedText(t, instance.Module)))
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

// storedText returns the IR with sites for line numbers, which any edit would change.
func (w *writer) storedText(t Twin, m *ir.Module) string {
	f := m.Funcs[0].Clone()
	f.Pos = ir.Pos{}
	for v := range f.Instructions {
		if v.Op == ir.OpCheck && !ir.Fault(v.Args[1].Int()).IsExit() {
			v.Args[1] = ir.ConstInt(ir.I64, int64(ir.Fault(v.Args[1].Int()).At(w.site(t, v.Pos))))
		}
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
