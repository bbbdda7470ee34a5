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
				all, w, in.pc = all[:len(all)-1], arm64ADR|w&31, pc-4
			}
		case w&0x1f000000 == arm64ADR:
			high, _ := field(w, 5, 19)
			distance := high<<2 | uintptr(w>>29&3)
			if w &= 0x9f00001f; w>>31 == 0 {
				in.target = pc + distance
			} else {
				page = pc&^0xfff + distance<<12
			}
		case w&0x3b000000 == 0x39000000: // LDR, STR
			in.access = accessARM64(w, 1<<scaleOf(w), w>>22&1 == 0 && (w>>23&1 == 0 || w>>26&1 == 1))
			in.offset, w = int(lowBits(w)), w&^(0xfff<<10)
		case w&0x3b200c00 == 0x38000000: // LDUR, STUR
			in.access = accessARM64(w, 1<<scaleOf(w), w>>22&1 == 0 && (w>>23&1 == 0 || w>>26&1 == 1))
			offset, rest := field(w, 12, 9)
			in.offset, w = int(offset), rest
		case w&0x3b800000 == 0x29000000: // LDP, STP
			size := 4 << (w >> 31)
			if w>>26&1 == 1 {
				size = 4 << (w >> 30)
			}
			in.access = accessARM64(w, 2*size, w>>22&1 == 0)
			offset, rest := field(w, 15, 7)
			in.offset, w = int(offset)*size, rest
		case w&0xffc003e0 == 0x910003e0 && w&31 != 31: // ADD to the stack pointer
			in.access = access{kind: addressOf, base: stackPointer, bytes: 1, into: int(w & 31)}
			in.offset, w = int(lowBits(w)), w&^(0xfff<<10)
		case w&0xffe00fff == 0xf8000ffe: // a push of the link register
			offset, _ := field(w, 12, 9)
			in.reserves = -int(offset)
		case w&0xffc003ff == 0xd10003f4: // SUB from the stack pointer, into R20
			in.reserves = int(lowBits(w))
		case w&0xffbffc1f == 0xd61f0000: // BR, RET
			in.leaves = true
		case w&0x7c000000 == 0x14000000: // B, BL
			in.leaves = w>>31 == 0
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

// accessARM64 describes a load or a store. Blocks are moved through vector registers.
func accessARM64(w uint32, bytes int, stores bool) access {
	a := access{kind: otherAccess, base: int(w >> 5 & 31), bytes: bytes}
	if a.base == 31 {
		a.base = stackPointer
	}
	if stores {
		a.kind = store
	} else if w>>26&1 == 1 {
		a.kind = blockLoad
	}
	return a
}

// scaleOf returns the logarithm of the size that a load or store of one register moves.
func scaleOf(w uint32) uint32 {
	if w&0x04800000 == 0x04800000 {
		return 4
	}
	return w >> 30
}

// lowBits returns the unsigned offset that an ADD, load or store holds.
func lowBits(w uint32) uintptr {
	if w&0x3b000000 != 0x39000000 {
		return uintptr(w >> 10 & 0xfff)
	}
	return uintptr(w >> 10 & 0xfff << scaleOf(w))
}
