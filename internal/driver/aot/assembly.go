package aot

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// A Kernel is one function on its way into a file of assembly.
type Kernel struct {
	// Name is what profiles call it. It is identifiers joined by dots, and unique in its file.
	Name string
	// Variable is the Go variable that gets the address of its [exec.Table].
	Variable string
	// Sum ties the code to the Go file that was generated with it.
	Sum  uint64
	Func *ir.Function
	// Words, unless empty, asks for a shortcut, as compile.Options.Shortcut does.
	Words string
}

// Assembly returns the text of the kernels' code and tables. Source gives the text of a
// line of Go for the comments, or "". They have no line numbers, which any edit would change.
func (a Arch) Assembly(kernels []Kernel, source func(ir.Pos) string) ([]byte, error) {
	w := &writer{arch: a, source: source}
	w.printf("#include \"textflag.h\"\n")
	for _, k := range kernels {
		variants, err := a.Compile(k)
		if err != nil {
			return nil, fmt.Errorf("%s, for %s: %w", k.Name, a.Name, err)
		}
		w.table(k, variants)
		for _, v := range variants {
			w.function(symbol(k, v.CPU.Name), v.Code)
			if v.Shortcut != nil {
				w.function(symbol(k, v.CPU.Name+".short"), v.Shortcut)
			}
		}
	}
	return w.Bytes(), nil
}

type writer struct {
	bytes.Buffer
	arch   Arch
	source func(ir.Pos) string
}

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w, format, args...) }

// symbol returns a name that is known only in this file, so that it needs no declaration in Go.
func symbol(k Kernel, part string) string {
	return "·" + strings.ReplaceAll(k.Name+"."+part, ".", "·") + "<>"
}

func (w *writer) table(k Kernel, variants []Variant) {
	table, offset := symbol(k, "table"), 0
	word := func(value, comment string) {
		w.printf("DATA %s+%d(SB)/8, $%s%s\n", table, offset, value, comment)
		offset += 8
	}
	w.printf("\n// The variants of %s. A CPU runs the last one whose needs it meets.\n", k.Name)
	word(fmt.Sprint(exec.ABI), " // the version of the runtime's contract")
	word(fmt.Sprintf("%#016x", k.Sum), " // matches the Go file")
	word(fmt.Sprint(len(variants)), "")
	for _, v := range variants {
		needsGo, shortcut := "0", "0"
		if v.Shortcut != nil {
			shortcut = symbol(k, v.CPU.Name+".short") + "(SB)"
		}
		if v.NeedsGo {
			needsGo = "1"
		}
		word(symbol(k, v.CPU.Name)+"(SB)", "")
		word(fmt.Sprintf("%#x", v.CPU.Offers()), " // needs")
		word(fmt.Sprint(v.FrameBytes), " // bytes of frame")
		word(needsGo, " // whether it asks anything of Go")
		word(shortcut, " // the entry for short calls")
	}
	w.printf("GLOBL %s(SB), NOPTR, $%d\n", table, offset)
	w.printf("DATA ·%s(SB)/8, $%s(SB)\nGLOBL ·%[1]s(SB), NOPTR, $8\n", k.Variable, table)
}

func (w *writer) function(name string, v *mach.Code) {
	w.printf("\nTEXT %s(SB), NOSPLIT|NOFRAME, $0-0\n\tPCALIGN $64\n", name)
	if len(v.Listing) > 0 && v.Listing[0].Offset > 0 {
		w.printf("\t%s // padding\n", w.directives(v.Text[:v.Listing[0].Offset]))
	}
	shown := ""
	for i, line := range v.Listing {
		end := v.DataOffset
		if i+1 < len(v.Listing) {
			end = v.Listing[i+1].Offset
		}
		if line.Label != "" {
			w.printf("// %s:\n", line.Label)
		}
		if text := w.source(line.Pos); text != "" && text != shown {
			w.printf("\t// > %s\n", text)
			shown = text
		}
		w.printf("\t%-*s // %s\n", w.width(), w.directives(v.Text[line.Offset:end]), line.Text)
	}
	if data := v.Text[v.DataOffset:]; len(data) > 0 {
		w.printf("// constants:\n")
		for ; len(data) > 0; data = data[min(len(data), 32):] {
			w.printf("\t%s\n", w.directives(data[:min(len(data), 32)]))
		}
	}
}

// width is the room before a comment, which suits most instructions.
func (w *writer) width() int {
	if w.arch.Name == "arm64" {
		return 0
	}
	return len("LONG $0x00000000; WORD $0x0000; BYTE $0x00")
}

// directives spells out bytes, as Go's assembler lacks many of the instructions and
// would choose its own encodings for the rest.
func (w *writer) directives(code []byte) string {
	names := map[int]string{8: "QUAD", 4: "LONG", 2: "WORD", 1: "BYTE"}
	if w.arch.Name == "arm64" {
		names = map[int]string{4: "WORD"}
	}
	var parts []string
	for size := 8; size > 0; size /= 2 {
		for ; names[size] != "" && len(code) >= size; code = code[size:] {
			var word [8]byte
			copy(word[:], code[:size])
			parts = append(parts, fmt.Sprintf("%s $0x%0*x", names[size], 2*size, binary.LittleEndian.Uint64(word[:])))
		}
	}
	return strings.Join(parts, "; ")
}
