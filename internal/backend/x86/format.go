package x86

import (
	"fmt"
	"strings"

	"github.com/quern/quern/internal/backend/mach"
)

// String returns the instruction in Intel's syntax, as LLVM reads it.
func (in *inst) String() string {
	f := formOf(in.op)
	name := f.name
	if in.usesEVEX(f, in.fields(f)) {
		name = f.evexName
	}
	operands := make([]string, len(f.operands))
	for i, o := range f.operands {
		switch {
		case o.field == 'i':
			operands[i] = fmt.Sprint(in.imm)
		case in.regs[i] == memory:
			operands[i] = in.memoryText(f)
		default:
			operands[i] = registerName(in.regs[i], o.width(in.size))
		}
	}
	if in.mask != 0 {
		operands[0] += " {" + registerName(in.mask, 0) + "}"
	}
	if in.how&zeroing != 0 {
		operands[0] += " {z}"
	}
	return strings.TrimSpace(name + " " + strings.Join(operands, ", "))
}

func (in *inst) memoryText(f *form) string {
	at, size, suffix := in.at, f.memoryBytes(in.size), ""
	if in.how&broadcasting != 0 {
		size, suffix = f.broadcastBytes(), fmt.Sprintf("{1to%d}", size/f.broadcastBytes())
	}
	var terms []string
	if at.label != 0 {
		terms = append(terms, "rip", at.label.String())
	}
	if at.base != 0 {
		terms = append(terms, registerName(at.base, 8))
	}
	if at.index != 0 {
		width := 8
		if at.index.Class() == mach.Vector {
			width = f.operands[f.rm].width(in.size)
		}
		terms = append(terms, fmt.Sprintf("%d*%s", at.scale, registerName(at.index, width)))
	}
	if at.disp != 0 {
		terms = append(terms, fmt.Sprint(at.disp))
	}
	text := "[" + strings.ReplaceAll(strings.Join(terms, " + "), "+ -", "- ") + "]" + suffix
	if size == 0 {
		return text
	}
	return [...]string{"byte", "word", "dword", "qword", "xmmword", "ymmword", "zmmword"}[log2(size)] + " ptr " + text
}

func registerName(r mach.Reg, width int) string {
	n := r.Number()
	switch {
	case r.Class() == mach.Mask:
		return fmt.Sprint("k", n)
	case r.Class() == mach.Vector:
		return fmt.Sprintf("%cmm%d", "xyz"[width/32], n)
	case n >= 8:
		return fmt.Sprint("r", n, [4]string{"b", "w", "d", ""}[log2(width)])
	}
	word := [8]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[n]
	return [4]string{strings.TrimSuffix(word, "x") + "l", word, "e" + word, "r" + word}[log2(width)]
}
