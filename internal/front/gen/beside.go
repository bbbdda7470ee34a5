package gen

import (
	"cmp"
	"fmt"
	"go/build/constraint"
	"hash/fnv"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/quern/quern/internal/driver/aot"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/ir"
	"github.com/quern/quern/twin/v2"
)

// A kernel's code lies in files beside the Go file: as IR, or as assembly for each architecture.

const irExtension = ".ll"

// besides returns the paths that those files would have.
func besides(goFile string) (irFile string, assembly []string) {
	base := strings.TrimSuffix(goFile, ".go")
	for _, arch := range aot.Archs {
		assembly = append(assembly, base+"_"+arch.Name+".s")
	}
	return base + irExtension, assembly
}

// store keeps a function for the files beside w's, and returns the sum that ties it to that file.
func (w *writer) store(t Twin, instance gofront.Instance, variable string) uint64 {
	f, name := instance.Module.Funcs[0].Clone(), instance.Name
	for v := range f.Instructions {
		if v.Op == ir.OpCheck && !ir.Fault(v.Args[1].Int()).IsExit() {
			v.Args[1] = ir.ConstInt(ir.I64, int64(ir.Fault(v.Args[1].Int()).At(w.site(t, v.Pos))))
		}
	}
	text := irText(f.Clone())
	sum := max(hash(text+instance.Words), 1) // a shortcut also depends on the signature
	w.ir = fmt.Appendf(w.ir, "\n; %q\n%s\n%s", name, twin.Heading(sum), text)
	k := aot.Kernel{Name: w.symbolName(name), Variable: variable, Sum: sum, Func: f}
	if w.hasShortcut(t) {
		k.Words = instance.Words
	}
	w.kernels = append(w.kernels, k)
	return sum
}

// irText leaves out line numbers, which any edit would change. For the same reason, it
// names temporaries after how they are computed, and does not number them through.
func irText(f *ir.Function) string {
	names := map[*ir.Value]string{}
	for v := range f.Instructions {
		if v.Name == "" && v.Type != ir.Void {
			h := hash(outline(v, 2))
			names[v] = string([]byte{'A' + byte(h%26), 'a' + byte(h/26%26)})
		}
	}
	f.Pos = ir.Pos{}
	for v := range f.Instructions {
		v.Name, v.Pos = cmp.Or(v.Name, names[v]), ir.Pos{}
	}
	return f.String()
}

// outline describes a value by the ops and variables that it comes from, up to a depth.
func outline(v *ir.Value, depth int) string {
	text := v.Name + v.Op.String()
	if v.Name == "" && depth > 0 {
		for _, arg := range v.Args {
			text += " " + outline(arg, depth-1)
		}
	}
	return text
}

func hash(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// symbolName turns a name such as Dot[float32] into Dot_float32, which is unique in the file.
func (w *writer) symbolName(name string) string {
	name = strings.Trim(strings.Map(func(r rune) rune {
		if r == '.' || isWordPart(r) {
			return r
		}
		return '_'
	}, name), "_.")
	for name == "" || w.symbols[name] || strings.ContainsAny(name[:1], "0123456789") {
		name = "_" + name
	}
	w.symbols[name] = true
	return name
}

// sourceLine returns a line of the package's own files without its comment, or "". Other
// packages' files may differ between machines.
func (w *writer) sourceLine(at ir.Pos) string {
	lines, known := w.lines[at.File]
	if !known && filepath.Dir(at.File) == filepath.Dir(w.Path) {
		text, _ := os.ReadFile(at.File) // a //line comment may name any file
		lines = strings.Split(string(text), "\n")
		w.lines[at.File] = lines
	}
	if at.Line < 1 || at.Line > len(lines) {
		return ""
	}
	return strings.Join(strings.Fields(comments.ReplaceAllString(lines[at.Line-1], " ")), " ")
}

var comments = regexp.MustCompile(`//.*|/\*.*?(\*/|$)`)

// filesBeside returns the files that hold what was stored.
func (w *writer) filesBeside(builds constraint.Expr) (files []*File, err error) {
	irFile, assembly := besides(w.Path)
	if w.kernels == nil {
		return nil, nil
	}
	if !w.aheadOfTime {
		return []*File{{Path: irFile, Source: append([]byte(gofront.IRHeader+"\n"), w.ir...)}}, nil
	}
	needs, _ := constraint.Parse("//go:build gc && !purego && !plan9")
	if builds != nil {
		needs = &constraint.AndExpr{X: builds, Y: needs}
	}
	for i, arch := range aot.Archs {
		text, err := arch.Assembly(w.kernels, w.sourceLine)
		if err != nil {
			return nil, err
		}
		files = append(files, &File{Path: assembly[i], Source: fmt.Appendf(nil, "%s\n\n//go:build %s\n\n%s", gofront.Header, needs, text)})
	}
	return files, nil
}
