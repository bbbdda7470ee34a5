package x86

import (
	"encoding/binary"

	"github.com/quern/quern/internal/backend/mach"
)

// An inst is one instruction, ready to be encoded.
type inst struct {
	op   mach.Op
	size int
	regs regs // in Intel's order; one may be memory
	at   address
	imm  int64
	mask mach.Reg
	how  modifiers
}

type regs [4]mach.Reg

// modifiers are EVEX's options.
type modifiers uint8

const (
	zeroing      modifiers = 1 << iota // masked lanes become zero
	broadcasting                       // memory holds one element for all lanes
)

// An address is base + index*scale + disp, or else the place of a label.
type address struct {
	base, index mach.Reg
	scale       uint8
	disp        int32
	label       label
}

func fitsInt8(n int64) bool  { return n == int64(int8(n)) }
func fitsInt32(n int64) bool { return n == int64(int32(n)) }

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// fields are an instruction's register numbers, by where they are encoded.
type fields struct {
	reg, vvvv, rm, index, last byte
	memory                     bool
	needsREX                   bool // for spl, bpl, sil and dil
	high                       bool // a register is numbered 16 or more
}

func (in *inst) fields(f *form) (n fields) {
	n.reg = f.digit
	for i, o := range f.operands {
		if o.field == 'i' {
			break
		}
		if in.regs[i] == memory {
			n.memory, n.rm, n.index = true, byte(in.at.base.Number()), byte(in.at.index.Number())
			continue
		}
		number := byte(in.regs[i].Number())
		n.high = n.high || number >= 16
		n.needsREX = n.needsREX || number >= 4 && (o.kind == 'b' || o.kind == 'r' && in.size == 1)
		switch o.field {
		case 'r':
			n.reg = number
		case 'v':
			n.vvvv = number
		case '4':
			n.last = number
		default:
			n.rm = number
		}
	}
	return n
}

func (in *inst) usesEVEX(f *form, n fields) bool {
	return f.evex && (!f.vex || in.size == 64 || n.high || in.mask != 0 || in.how != 0)
}

// encode appends the instruction's bytes. If it refers to a label, the four bytes
// at the returned offset are left for the distance to that.
func (in *inst) encode(code []byte) (_ []byte, labelAt int) {
	f := formOf(in.op)
	n := in.fields(f)
	wide := f.sized && in.size == 8
	opcode, compression := f.opcode, 1
	switch {
	case in.usesEVEX(f, n):
		code = in.evexPrefix(code, f, n, wide || f.evexW)
		if in.how&broadcasting != 0 {
			compression = f.broadcastBytes()
		} else if n.memory {
			compression = f.memoryBytes(in.size)
		}
	case f.vex:
		code = vexPrefix(code, f, n, wide || f.w, f.l || in.size == 32)
	default:
		code = legacyPrefix(code, f, n, wide || f.w, f.sized && in.size == 2)
	}

	immBytes := in.immBytes(f)
	if f.bytes && in.size == 1 {
		opcode &^= 1
	} else if f.short && immBytes == 1 {
		opcode |= 2
	}
	switch {
	case n.memory:
		code, labelAt = in.at.encode(append(code, opcode), n, int32(compression))
	case f.rm >= 0:
		code = append(code, opcode, modRM(3, n.reg, n.rm))
	default:
		code = append(code, opcode+n.rm&7)
	}
	if k := len(f.operands); k > 0 && f.operands[k-1].field == '4' {
		code = append(code, n.last<<4)
	}
	for i := range immBytes {
		code = append(code, byte(in.imm>>(8*i)))
	}
	return code, labelAt
}

func (in *inst) immBytes(f *form) int {
	if len(f.operands) == 0 {
		return 0
	}
	switch kind := f.operands[len(f.operands)-1].kind; {
	case kind == 'i', kind == 'I' && f.short && fitsInt8(in.imm):
		return 1
	case in.op == movabs:
		return 8
	case kind == 'I':
		return min(in.size, 4)
	}
	return 0
}

func legacyPrefix(code []byte, f *form, n fields, w, word bool) []byte {
	if word {
		code = append(code, 0x66)
	}
	if f.prefix != 0 {
		code = append(code, [4]byte{1: 0x66, 2: 0xF3, 3: 0xF2}[f.prefix])
	}
	if rex := bit(w)<<3 | n.reg>>3<<2 | n.index>>3<<1 | n.rm>>3; rex != 0 || n.needsREX {
		code = append(code, 0x40|rex)
	}
	return append(code, [4]string{"", "\x0F", "\x0F\x38", "\x0F\x3A"}[f.table]...)
}

func vexPrefix(code []byte, f *form, n fields, w, long bool) []byte {
	rxb := n.reg>>3<<2 | n.index>>3<<1 | n.rm>>3
	tail := ^n.vvvv&15<<3 | bit(long)<<2 | f.prefix
	if f.table == 1 && !w && rxb&3 == 0 {
		return append(code, 0xC5, ^rxb>>2<<7|tail)
	}
	return append(code, 0xC4, ^rxb<<5|f.table, bit(w)<<7|tail)
}

func (in *inst) evexPrefix(code []byte, f *form, n fields, w bool) []byte {
	x := n.rm >> 4
	if n.memory {
		x = n.index >> 3 & 1
	}
	extension := n.reg>>3&1<<3 | x<<2 | n.rm>>3&1<<1 | n.reg>>4
	topOfV := (n.vvvv | n.index) >> 4 // a gather has no vvvv, and lends the bit to its index
	return append(code, 0x62,
		^extension<<4|f.table,
		bit(w)<<7|^n.vvvv&15<<3|1<<2|f.prefix,
		bit(in.how&zeroing != 0)<<7|byte(in.size/32)<<5|bit(in.how&broadcasting != 0)<<4|^topOfV&1<<3|byte(in.mask.Number()))
}

func modRM(mode, reg, rm byte) byte { return mode<<6 | reg&7<<3 | rm&7 }

// encode appends ModRM and what follows it. EVEX counts a displacement byte in
// units of compression.
func (at *address) encode(code []byte, n fields, compression int32) (_ []byte, labelAt int) {
	const useSIB, noBase = 4, 5
	if at.label != 0 {
		return append(code, modRM(0, n.reg, noBase), 0, 0, 0, 0), len(code) + 1
	}
	var mode byte
	base := n.rm
	switch {
	case at.disp == 0 && base&7 != noBase:
	case at.disp%compression == 0 && fitsInt8(int64(at.disp/compression)):
		mode = 1
	default:
		mode = 2
	}
	switch {
	case at.index != 0:
		code = append(code, modRM(mode, n.reg, useSIB), modRM(byte(log2(int(at.scale))), n.index, base))
	case base&7 == useSIB:
		code = append(code, modRM(mode, n.reg, useSIB), modRM(0, useSIB, base))
	default:
		code = append(code, modRM(mode, n.reg, base))
	}
	switch {
	case mode == 1:
		code = append(code, byte(at.disp/compression))
	case mode == 2:
		code = binary.LittleEndian.AppendUint32(code, uint32(at.disp))
	}
	return code, 0
}
