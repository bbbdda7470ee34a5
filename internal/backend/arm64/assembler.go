package arm64

import (
	"encoding/binary"
	"fmt"
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
)

// A label names a place in the code or its constants. The zero label is none.
type label int32

func (l label) String() string { return fmt.Sprint(".L", int32(l)) }

const (
	instBytes = 4
	// nearBytes is how far a conditional branch, a literal load or adr can reach.
	nearBytes = 1 << 20
)

// An assembler collects instructions, and the constants that follow them.
type assembler struct {
	// far makes it write only sequences that reach beyond nearBytes.
	far    bool
	code   []inst
	places []int // by label: the offset in the code, or the complement of that in data
	data   []byte
	pooled map[string]label
	// fence is the index of the first instruction that a new one may be merged with.
	fence int
}

func (a *assembler) newLabel() label {
	a.places = append(a.places, 0)
	return label(len(a.places) - 1)
}

func (a *assembler) bind(l label) {
	a.places[l], a.fence = len(a.code)*instBytes, len(a.code)
}

func (a *assembler) put(in inst) { a.code = append(a.code, in) }

// x adds an instruction on 64-bit or 128-bit registers.
func (a *assembler) x(op mach.Op, imm int64, regs ...uint8) {
	in := inst{op: op, size: sizeD, full: true, imm: imm}
	copy(in.regs[:], regs)
	a.put(in)
}

func (a *assembler) jump(to label) { a.put(inst{op: jump, to: to}) }

// inverse returns the branch that is taken when this conditional one is not.
func (in inst) inverse() inst {
	switch in.op {
	case cbz:
		in.op = cbnz
	case cbnz:
		in.op = cbz
	default:
		in.mod = uint8(cond(in.mod).not())
	}
	return in
}

func (a *assembler) branch(test inst, to label) {
	if !a.far {
		test.to = to
		a.put(test)
		return
	}
	test = test.inverse()
	test.to = a.newLabel()
	a.put(test)
	a.jump(to)
	a.bind(test.to)
}

// integer sets a register to n in as few instructions as moves allow.
func (a *assembler) integer(r uint8, n uint64) {
	count := func(x uint64) (nonzero int) {
		for ; x != 0; x >>= 16 {
			nonzero += int(min(x&0xffff, 1))
		}
		return nonzero
	}
	full := n>>32 != 0
	if min(count(n), count(^n)) > 1 && isBitmask(n, full) {
		a.put(inst{op: orrImm, full: full, regs: [4]uint8{r, zero}, imm: int64(n)})
		return
	}
	op, background := movz, uint64(0)
	if count(^n) < count(n) {
		op, background = movn, ^uint64(0)
	}
	for differing := n ^ background; op != movk || differing != 0; op, background = movk, 0 {
		part := bits.TrailingZeros64(differing) / 16 % 4
		a.put(inst{op: op, full: true, regs: [4]uint8{r}, mod: uint8(part), imm: int64((n ^ background) >> (16 * part) & 0xffff)})
		differing &^= 0xffff << (16 * part)
	}
}

// pool returns the label of these bytes among the constants.
func (a *assembler) pool(bytes string) label {
	l, known := a.pooled[bytes]
	if !known {
		l = a.newLabel()
		a.pooled[bytes], a.places[l] = l, ^len(a.data)
		a.data = append(a.data, bytes...)
		a.data = append(a.data, make([]byte, -len(bytes)&(vectorBytes-1))...)
	}
	return l
}

// addressOf sets r to the address of a constant.
func (a *assembler) addressOf(r uint8, constant label) {
	if !a.far {
		a.put(inst{op: adr, regs: [4]uint8{r}, to: constant})
		return
	}
	a.put(inst{op: movz, full: true, regs: [4]uint8{scratch}, to: constant})
	a.put(inst{op: movk, full: true, regs: [4]uint8{scratch}, mod: 1, to: constant})
	a.x(adr, 0, r)
	a.x(add, 0, r, r, scratch)
}

// vector sets a register to a constant.
func (a *assembler) vector(r uint8, c *mach.Const) {
	var bytes [vectorBytes]byte
	copy(bytes[:], c.Data)
	if c.Data == "" {
		for i := range bytes {
			bytes[i] = byte(c.Bits >> (i % c.Elem * 8))
		}
	}
	if in, ok := vectorImmediate(bytes); ok {
		in.regs[0] = r
		a.put(in)
		return
	}
	constant := a.pool(string(bytes[:]))
	if !a.far {
		a.put(inst{op: ldrLiteral, size: sizeQ, regs: [4]uint8{r}, to: constant})
		return
	}
	a.addressOf(scratch2, constant)
	a.put(inst{op: ldrV, size: sizeQ, regs: [4]uint8{r, scratch2}})
}

func vectorImmediate(bytes [vectorBytes]byte) (inst, bool) {
	x := binary.LittleEndian.Uint64(bytes[:])
	if x != binary.LittleEndian.Uint64(bytes[8:]) {
		return inst{}, false
	}
	if x&0x0101010101010101*0xff == x {
		return inst{op: moviMask, size: sizeD, full: true, imm: int64(x)}, true
	}
	for s := sizeB; s <= sizeS; s++ {
		at := bits.TrailingZeros64(x) / 8
		value := x & (1<<s.bits() - 1) >> (8 * at)
		if value <= 0xff && bits.RotateLeft64(x, s.bits()) == x {
			return inst{op: movi, size: s, full: true, mod: uint8(at), imm: int64(value)}, true
		}
	}
	return inst{}, false
}

func (a *assembler) dataOffset() int {
	return (len(a.code)*instBytes + vectorBytes - 1) &^ (vectorBytes - 1)
}

func (a *assembler) bytes() int { return a.dataOffset() + len(a.data) }

// link fills in the distances to labels, and returns the code with its constants.
func (a *assembler) link() []byte {
	text := make([]byte, a.dataOffset(), a.bytes())
	for i := range a.code {
		in := &a.code[i]
		if in.to != 0 {
			place := a.places[in.to]
			if place < 0 {
				place = a.dataOffset() + ^place
			}
			in.imm = int64(place - i*instBytes)
			if in.op == movz || in.op == movk { // a half of the distance from the adr in addressOf
				in.imm = (in.imm - (2-int64(in.mod))*instBytes) >> (16 * in.mod) & 0xffff
			}
		}
		binary.LittleEndian.PutUint32(text[i*instBytes:], in.encode())
	}
	return append(text, a.data...)
}
