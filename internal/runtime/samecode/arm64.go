package samecode

import "encoding/binary"

const (
	arm64NOP = 0xd503201f
	arm64ADR = 0x10000000
)

// field returns the signed number in some bits of an instruction, and the instruction without it.
func field(in uint32, low, bits int) (number uintptr, rest uint32) {
	return uintptr(int32(in<<(32-low-bits)) >> (32 - bits)), in &^ ((1<<bits - 1) << low)
}

func decodeARM64(entry uintptr, code []byte) (all []instruction) {
	literals := map[uintptr]bool{}
	var page uintptr // that the instruction before has put in a register, or 0
	for at := 0; at+4 <= len(code); at += 4 {
		pc, w := entry+uintptr(at), binary.LittleEndian.Uint32(code[at:])
		if w == arm64NOP || w == 0 || literals[pc] {
			continue
		}
		in := instruction{pc: pc}
		branch := func(low, bits int) {
			in.target, w = field(w, low, bits)
			in.target = pc + 4*in.target
		}
		switch {
		case page != 0:
			in.target, page = page+lowBits(w), 0
			if w &^= 0xfff << 10; w&0xff000000 == 0x91000000 && w>>5&31 == w&31 {
				// Some linkers turn this pair into one ADR, where that reaches.
				all, w = all[:len(all)-1], arm64ADR|w&31
			}
		case w&0x1f000000 == arm64ADR:
			high, _ := field(w, 5, 19)
			distance := high<<2 | uintptr(w>>29&3)
			if w &= 0x9f00001f; w>>31 == 0 {
				in.target = pc + distance
			} else {
				page = pc&^0xfff + distance<<12
			}
		case w&0xffc00000 == 0xf9400000: // LDR of a word
			in.offset, w = int(lowBits(w)), w&^(0xfff<<10)
		case w&0x7c000000 == 0x14000000: // B, BL
			branch(0, 26)
		case w&0xff000010 == 0x54000000, w&0x7e000000 == 0x34000000: // B.cond, CBZ, CBNZ
			branch(5, 19)
		case w&0x7e000000 == 0x36000000: // TBZ, TBNZ
			branch(5, 14)
		case w&0x3b000000 == 0x18000000: // a load from the function's pool of literals
			branch(5, 19)
			size := 4 << (w >> 30 & 1)
			if w>>26&1 == 1 {
				size = 4 << (w >> 30)
			}
			for i := 0; i < size; i += 4 {
				literals[in.target+uintptr(i)] = true
			}
			in.after, in.target = memory(in.target, size), 0
		}
		in.before = binary.LittleEndian.AppendUint32(nil, w)
		all = append(all, in)
	}
	return all
}

// lowBits returns the offset in its page that the ADD, load or store after an ADRP holds.
func lowBits(w uint32) uintptr {
	scale := w >> 30
	switch {
	case w&0x3b000000 != 0x39000000:
		scale = 0
	case w&0x04800000 == 0x04800000: // a 128-bit register
		scale = 4
	}
	return uintptr(w >> 10 & 0xfff << scale)
}
