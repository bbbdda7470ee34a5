package samecode

import (
	"bytes"
	"encoding/binary"
)

// What follows each opcode, by the opcode maps of Intel's manual (volume 2, appendix A):
//
//	.  nothing          m  ModRM           b  an 8-bit immediate   B  ModRM and one
//	z  16 or 32 bits    Z  ModRM and z     w  16 bits              v  16, 32 or 64 bits
//	j  an 8-bit offset  J  32-bit offset   t  ModRM, and b or z for TEST
//	p  it is a prefix   x  it leads to another map
const (
	oneByteMap = "" +
		"mmmmbz..mmmmbz.x" + "mmmmbz..mmmmbz.." + "mmmmbzp.mmmmbzp." + "mmmmbzp.mmmmbzp." +
		"pppppppppppppppp" + "................" + "..xmppppzZbB...." + "jjjjjjjjjjjjjjjj" +
		"BZBBmmmmmmmmmmmm" + "................" + "........bz......" + "bbbbbbbbvvvvvvvv" +
		"BBw.xxBZ..w..b.." + "mmmm....mmmmmmmm" + "jjjjbbbbJJ.j...." + "p.pp..tt......mm"
	twoByteMap = "" +
		"mmmm.........m.." + "mmmmmmmmmmmmmmmm" + "mmmm....mmmmmmmm" + "........x.x....." +
		"mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "BBBBmmm.mmmmmmmm" +
		"JJJJJJJJJJJJJJJJ" + "mmmmmmmmmmmmmmmm" + "...mBm.....mBmmm" + "mmmmmmmmmmBmmmmm" +
		"mmBmBBBm........" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm" + "mmmmmmmmmmmmmmmm"
)

// An x86Reader is at some byte of one instruction.
type x86Reader struct {
	code []byte
	at   int
	// narrow and wide say that a prefix has made the operands 16 or 64 bits.
	narrow, wide bool
	// rex and repeat are those prefixes, or 0.
	rex, repeat byte
	// vex says that the prefixes are of the newer kinds.
	vex bool
}

func (r *x86Reader) next() byte {
	if r.at++; r.at > len(r.code) {
		return 0
	}
	return r.code[r.at-1]
}

// opcode reads up to the operands. It returns the opcode's map, from 0, its last byte and its form.
func (r *x86Reader) opcode() (table int, op, form byte) {
	for op = r.next(); oneByteMap[op] == 'p'; op = r.next() {
		r.narrow, r.wide = r.narrow || op == 0x66, op&0xf8 == 0x48
		if op&0xf0 == 0x40 {
			r.rex = op
		} else if op&0xfe == 0xf2 {
			r.repeat = op
		}
	}
	r.vex = op == 0xc4 || op == 0xc5 || op == 0x62
	switch op {
	case 0x0f:
		if table, op = 1, r.next(); twoByteMap[op] == 'x' {
			table, op = 2+int(op-0x38)/2, r.next()
		}
	case 0xc5:
		r.at++
		table, op = 1, r.next()
	case 0xc4:
		table = int(r.next() & 31)
		r.at++
		op = r.next()
	case 0x62:
		table = int(r.next() & 7)
		r.at += 2
		op = r.next()
	}
	switch table {
	case 0:
		return table, op, oneByteMap[op]
	case 1:
		return table, op, twoByteMap[op]
	case 3:
		return table, op, 'B'
	}
	return table, op, 'm'
}

// modRM reads an operand into an instruction. It reports whether its offset is from the next one.
func (r *x86Reader) modRM(in *instruction) (relative bool) {
	b := r.next()
	mode, base := b>>6, b&7
	if in.registers, relative = uint32(b), mode == 0 && base == 5; mode == 3 {
		return false
	}
	// The size of an offset makes no difference.
	if in.registers &= 63; base == 4 {
		scaled := r.next()
		in.registers, base = in.registers|uint32(scaled)<<8, scaled&7
	}
	if mode == 0 && base == 5 {
		in.registers |= 1 << 16 // it has no base
	}
	if mode == 1 {
		in.offset = int(int8(r.next()))
	} else if mode == 2 || mode == 0 && base == 5 {
		in.offset = int(int32(binary.LittleEndian.Uint32([]byte{r.next(), r.next(), r.next(), r.next()})))
	}
	return relative
}

// access describes the memory operand of an instruction with those registers.
func (r *x86Reader) access(table int, op byte, registers uint32) access {
	a := access{kind: otherAccess, base: int(registers & 7), bytes: 1, into: int(registers>>3&7) | int(r.rex&4)<<1}
	indexed := false
	if a.base == 4 {
		a.base, indexed = int(registers>>8&7), registers>>11&7 != 4 || r.rex&2 != 0
	}
	if a.base |= int(r.rex&1) << 3; a.base == 4 {
		a.base = stackPointer
	}
	integer, vector := 4, 16
	if r.repeat != 0 {
		vector = 8 >> (r.repeat & 1)
	}
	if r.wide {
		integer = 8
	} else if r.narrow {
		integer = 2
	}
	switch code := table<<8 | int(op); {
	case r.vex || registers&0xc0 == 0xc0 || registers>>16 != 0:
		return access{}
	case indexed:
	case code == 0x8d:
		a.kind = addressOf
	case code == 0x88 || code == 0xc6 || code&0x1f0 == 0x190: // MOVB and SETcc
		a.kind = store
	case code == 0x89 || code == 0xc7:
		a.kind, a.bytes = store, integer
	case code == 0x1d6:
		a.kind, a.bytes = store, 8
	case code == 0x111:
		a.kind, a.bytes = store, vector
	case code == 0x110:
		a.kind, a.bytes = blockLoad, vector
	case code == 0x8b:
		a.bytes = integer
	}
	return a
}

func (r *x86Reader) immediateBytes(form byte) int {
	switch {
	case form == 'b' || form == 'B' || form == 'j':
		return 1
	case form == 'v' && r.wide:
		return 8
	case form == 'w' || r.narrow && !r.wide && (form == 'z' || form == 'Z' || form == 'v'):
		return 2
	case form == 'z' || form == 'Z' || form == 'v' || form == 'J':
		return 4
	}
	return 0
}

func decodeX86(entry uintptr, code []byte) (all []instruction) {
	for start := 0; start < len(code); {
		r := x86Reader{code: code[start:]}
		table, op, form := r.opcode()
		in, opcodeEnd, relative := instruction{pc: entry + uintptr(start)}, r.at, false
		if form == 'm' || form == 'B' || form == 'Z' || form == 't' {
			if relative = r.modRM(&in); form == 't' && in.registers>>3&7 < 2 {
				form = "BZ"[op&1]
			}
			in.access = r.access(table, op, in.registers)
		}
		size := r.at + r.immediateBytes(form)
		if size > len(r.code) {
			break // only padding ends in half an instruction
		}
		text, next := r.code[:size], entry+uintptr(start+size)
		in.before, in.after = text[:opcodeEnd], text[r.at:]
		start += size
		if table == 0 {
			in.leaves = op == 0xc3 || op == 0xe9 || op == 0xeb || op == 0xff && in.registers>>3&7 == 4
			in.reserves = reservedX86(text)
		}
		switch {
		case table == 0 && (op == 0xcc || op == 0x90 && (size == 1 || text[size-2] == 0x66)), table == 1 && op == 0x1f:
			continue
		case form == 'j':
			in.after, in.target = nil, next+uintptr(int8(text[size-1]))
		case form == 'J':
			// Padding may decide between a jump's short and long forms.
			if table == 1 {
				op -= 0x10
			} else if op == 0xe9 {
				op = 0xeb
			}
			in.before, in.after, in.target = []byte{op}, nil, next+uintptr(int32(binary.LittleEndian.Uint32(text[size-4:])))
		case relative:
			in.offset, in.target = 0, next+uintptr(in.offset)
		}
		all = append(all, in)
	}
	return all
}

// reservedX86 returns how much an instruction subtracts from the stack pointer.
func reservedX86(text []byte) int {
	switch {
	case bytes.HasPrefix(text, []byte{0x48, 0x83, 0xec}):
		return int(int8(text[3]))
	case bytes.HasPrefix(text, []byte{0x48, 0x83, 0xc4}):
		return -int(int8(text[3]))
	case bytes.HasPrefix(text, []byte{0x48, 0x81, 0xec}):
		return int(int32(binary.LittleEndian.Uint32(text[3:])))
	}
	return 0
}
