package x86

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/quern/quern/internal/backend/mach"
)

// A form is one way to encode an instruction. The tables in forms_scalar.go and
// forms_vector.go describe each in two strings, much as Intel's manual does:
//
//	def("vpsrld x,x,i", "vmi VE.66.0F.B 72 /2")
//
// The first gives the mnemonic (as VEX|EVEX where they differ) and the operands:
//
//	x h q o  a vector register of the instruction's size, or a half, quarter or eighth of it
//	s y      an xmm or ymm register; a number after any letter is the size in memory
//	r        a general register of the instruction's size
//	b w d Q  one of 8, 16, 32 or 64 bits
//	k        a mask register
//	a        an address
//	g G      the addresses of a gather, with indices in an x or h register
//	i I      an immediate byte, or one of the instruction's size up to 32 bits
//
// The second starts with the field of each operand: ModRM.reg (r), ModRM.rm (m),
// vvvv (v), the opcode (o), the top of the last byte (4) or an immediate (i).
// Then come attributes, the opcode, and any digit for ModRM.reg:
//
//	L V E VE      legacy, VEX, EVEX, or the shorter of those two
//	66 F3 F2      the mandatory prefix
//	0F 0F38 0F3A  the opcode map
//	W1 E1         the W bit is set, or set under EVEX only
//	L1            VEX.L is set at any size
//	B             memory may be one element, broadcast
//	R M           ModRM.rm must be a register, or memory
//	w             clearing bit 0 of the opcode gives the form for bytes
//	s             setting bit 1 of the opcode gives a sign-extended immediate byte
type form struct {
	syntax, encoding string

	name, evexName           string
	operands                 []operand
	rm                       int // the index of the operand in ModRM.rm, or -1
	vex, evex                bool
	prefix, table            byte // as VEX numbers them
	opcode, digit            byte
	w, evexW, l              bool
	sized                    bool // an operand size of 8 sets W
	broadcasts               bool
	bytes, short             bool
	registerOnly, memoryOnly bool
}

type operand struct {
	kind, field byte
	memory      int
}

// forms is indexed by Op, less firstForm.
var forms []form

// def adds a form. Inlined into the tables, it would add 300 kB to every program.
//
//go:noinline
func def(syntax, encoding string) mach.Op {
	forms = append(forms, form{syntax: syntax, encoding: encoding})
	return firstForm + mach.Op(len(forms)-1)
}

func formOf(op mach.Op) *form { return &forms[op-firstForm] }

// parseForms runs on first use, so programs that compile nothing do not pay.
var parseForms = sync.OnceFunc(func() {
	for i := range forms {
		if err := forms[i].parse(); err != nil {
			panic(fmt.Sprintf("x86: form %q: %v", forms[i].syntax, err))
		}
	}
})

func (f *form) parse() error {
	names, kinds, _ := strings.Cut(f.syntax, " ")
	var differ bool
	if f.name, f.evexName, differ = strings.Cut(names, "|"); !differ {
		f.evexName = f.name
	}
	words := strings.Fields(f.encoding)
	fields := strings.TrimPrefix(words[0], "-")
	f.rm = strings.IndexByte(fields, 'm')
	for i, kind := range strings.Split(kinds, ",")[:len(fields)] {
		memory, _ := strconv.Atoi(kind[1:])
		f.operands = append(f.operands, operand{kind[0], fields[i], memory})
		f.sized = f.sized || kind[0] == 'r'
		f.memoryOnly = f.memoryOnly || strings.ContainsAny(kind, "agG")
	}
	for attribute := range strings.SplitSeq(words[1], ".") {
		if !f.set(attribute) {
			return fmt.Errorf("unknown attribute %s", attribute)
		}
	}
	if len(words) > 3 {
		f.digit = words[3][1] - '0'
	}
	opcode, err := strconv.ParseUint(words[2], 16, 8)
	f.opcode = byte(opcode)
	return err
}

func (f *form) set(attribute string) bool {
	switch attribute {
	case "L":
	case "V", "E", "VE":
		f.vex, f.evex = attribute != "E", attribute != "V"
	case "66":
		f.prefix = 1
	case "F3":
		f.prefix = 2
	case "F2":
		f.prefix = 3
	case "0F":
		f.table = 1
	case "0F38":
		f.table = 2
	case "0F3A":
		f.table = 3
	case "W1", "E1":
		f.w, f.evexW = attribute == "W1", true
	case "L1":
		f.l = true
	case "B":
		f.broadcasts = true
	case "R":
		f.registerOnly = true
	case "M":
		f.memoryOnly = true
	case "w":
		f.bytes = true
	case "s":
		f.short = true
	default:
		return false
	}
	return true
}

// width returns the number of bytes that an operand has in an instruction of
// the given size, before it is rounded up to a register.
func (o operand) width(size int) int {
	switch o.kind {
	case 'x', 'r', 'g':
		return size
	case 'h', 'G':
		return size / 2
	case 'q':
		return size / 4
	case 'o':
		return size / 8
	case 'b':
		return 1
	case 'w':
		return 2
	case 'd':
		return 4
	case 'Q', 'k':
		return 8
	case 's':
		return 16
	case 'y':
		return 32
	}
	return 0
}

// memoryBytes returns how many bytes f's memory operand covers.
func (f *form) memoryBytes(size int) int {
	o := f.operands[f.rm]
	if o.memory != 0 {
		return o.memory
	}
	return o.width(size)
}

// broadcastBytes returns the size of the element that f can broadcast, or 0.
func (f *form) broadcastBytes() int {
	switch {
	case !f.broadcasts:
		return 0
	case f.evexW:
		return 8
	}
	return 4
}
