package arm64

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/quern/quern/internal/backend/mach"
)

// An inst is one instruction with physical registers.
type inst struct {
	op   mach.Op
	size size     // of a lane, a float or a memory access
	full bool     // the registers are x rather than w, or 128 rather than 64 bits
	mod  uint8    // a condition, a kind of shift, an addressing mode or a second lane
	regs [4]uint8 // in the order of the assembly text
	imm  int64
	to   label // what imm is the distance to, if anything
}

// A size is the logarithm of a number of bytes.
type size uint8

const (
	sizeB size = iota
	sizeH
	sizeS
	sizeD
	sizeQ
)

func sizeOf(bytes int) size { return size(bits.TrailingZeros(uint(bytes))) }

func (s size) bytes() int { return 1 << s }
func (s size) bits() int  { return 8 << s }

// A field is a part of an instruction: its bits, and its text if it is an operand.
type field struct {
	bits func(in *inst) uint32
	text func(in *inst) string
}

func (in *inst) encode() uint32 {
	f := &forms[in.op]
	word := f.bits
	for _, field := range f.fields {
		word ^= field.bits(in)
	}
	return word
}

func (in *inst) String() string {
	f := &forms[in.op]
	name := f.name
	switch {
	case in.op == bcond:
		name += cond(in.mod).String()
	case strings.HasSuffix(name, "{2}") && in.full:
		name = strings.TrimSuffix(name, "{2}") + "2"
	default:
		name = strings.TrimSuffix(name, "{2}")
	}
	separator := " "
	for _, field := range f.fields {
		if field.text == nil {
			continue
		}
		if text := field.text(in); text != "" {
			name, separator = name+separator+text, ", "
		}
	}
	return name
}

// A cond is a test of the flags.
type cond uint8

const (
	eq cond = iota
	ne
	hs
	lo
	mi
	pl
	vs
	vc
	hi
	ls
	ge
	lt
	gt
	le
)

func (c cond) not() cond      { return c ^ 1 }
func (c cond) String() string { return "eqnehslomiplvsvchilsgeltgtle"[2*c:][:2] }

// The kinds of shift, the extensions of a w register and the addressing modes.
const (
	shiftLeft, shiftRight, shiftSigned = 0, 1, 2

	extendUnsigned, extendSigned = 2, 6

	atOffset, atIndex, atScaledIndex, thenAdvance = 0, 1, 2, 3
)

func flag(set bool, bit int) uint32 {
	if set {
		return 1 << bit
	}
	return 0
}

func implied(bits func(in *inst) uint32) field { return field{bits: bits} }

// The fields that select among the sizes of an instruction.
var (
	sf        = implied(func(in *inst) uint32 { return flag(in.full, 31) })
	sfN       = implied(func(in *inst) uint32 { return flag(in.full, 31) | flag(in.full, 22) })
	q         = implied(func(in *inst) uint32 { return flag(in.full, 30) })
	laneSize  = implied(func(in *inst) uint32 { return uint32(in.size) << 22 })
	floatType = implied(func(in *inst) uint32 { return uint32(in.size^2) << 22 })
	// Half lanes have their own encodings, at a fixed distance from the others.
	floatLanes3 = implied(func(in *inst) uint32 { return [...]uint32{sizeH: 0x60c000, sizeD: 0x400000}[in.size] })
	floatLanes2 = implied(func(in *inst) uint32 { return [...]uint32{sizeH: 0x580000, sizeD: 0x400000}[in.size] })
	narrowFloat = implied(func(in *inst) uint32 { return flag(in.size == sizeS, 22) })
	accessSize  = implied(func(in *inst) uint32 { return uint32(in.size)<<30 | flag(in.size == sizeQ, 23) })
	pairSize    = implied(func(in *inst) uint32 { return uint32(in.size-sizeS) << 30 })
	elementSize = implied(func(in *inst) uint32 { return uint32(in.size) << 10 })
	imm5Size    = implied(func(in *inst) uint32 { return 1 << (16 + in.size) })
)

// A view names a register as an instruction uses it.
type view func(in *inst, n uint8) string

func gprName(full bool, n uint8) string {
	prefix := "w"
	if full {
		prefix = "x"
	}
	if n == zero {
		return prefix + "zr"
	}
	return fmt.Sprint(prefix, n)
}

func (s size) letter() string { return "bhsdq"[s : s+1] }

func vectorName(s size, full bool, n uint8) string {
	return fmt.Sprintf("v%d.%d%s", n, (8<<flag(full, 0))>>s, s.letter())
}

func gpr(in *inst, n uint8) string      { return gprName(in.full, n) }
func xreg(_ *inst, n uint8) string      { return gprName(true, n) }
func wreg(_ *inst, n uint8) string      { return gprName(false, n) }
func sizedGPR(in *inst, n uint8) string { return gprName(in.size == sizeD, n) }
func scalar(in *inst, n uint8) string   { return fmt.Sprint(in.size.letter(), n) }
func lanes(in *inst, n uint8) string    { return vectorName(in.size, in.full, n) }
func octets(in *inst, n uint8) string   { return vectorName(sizeB, in.full, n) }
func long(in *inst, n uint8) string     { return vectorName(in.size+1, true, n) }
func paired(in *inst, n uint8) string   { return vectorName(in.size+1, in.full, n) }
func list(in *inst, n uint8) string     { return "{ " + lanes(in, n) + " }" }
func table(_ *inst, n uint8) string     { return "{ " + vectorName(sizeB, true, n) + " }" }

// register is the i'th register of the text, encoded at that bit.
func register(i, at int, name view) field {
	return field{
		func(in *inst) uint32 { return uint32(in.regs[i]) << at },
		func(in *inst) string { return name(in, in.regs[i]) },
	}
}

func rd(name view) field { return register(0, 0, name) }
func rn(name view) field { return register(1, 5, name) }
func rm(name view) field { return register(2, 16, name) }
func ra(name view) field { return register(3, 10, name) }

// number is imm as an operand.
func number(bits func(in *inst) uint32) field {
	return field{bits, func(in *inst) string { return fmt.Sprint("#", in.imm) }}
}

func fixed(text string) field {
	return field{func(*inst) uint32 { return 0 }, func(*inst) string { return text }}
}

// distance is the offset in instructions to a label, that many bits wide.
func distance(at, width int) field {
	return field{
		func(in *inst) uint32 { return uint32(in.imm>>2) & (1<<width - 1) << at },
		func(in *inst) string { return in.to.String() },
	}
}

func (in *inst) width() int64 { return 32 << flag(in.full, 0) }

func bitfield(rotate, top int64) uint32 { return uint32(rotate<<16 | top<<10) }

func laneName(in *inst, n uint8, lane int64) string {
	return fmt.Sprintf("v%d.%s[%d]", n, in.size.letter(), lane)
}

// element is lane imm of the i'th register, where the lane and its size share five bits.
func element(i, at int) field {
	return field{
		func(in *inst) uint32 { return uint32(in.regs[i])<<at | uint32(2*in.imm+1)<<(16+in.size) },
		func(in *inst) string { return laneName(in, in.regs[i], in.imm) },
	}
}

func factorBits(in *inst) uint32 {
	lane := uint32(in.imm) << (in.size - sizeS)
	return uint32(in.regs[2])<<16 | lane>>1<<11 | lane&1<<21
}

func modifiedImmediate(value uint32) uint32 { return value>>5<<16 | value&31<<5 }

// The operands other than whole registers.
var (
	condition = field{
		func(in *inst) uint32 { return uint32(in.mod) << 12 },
		func(in *inst) string { return cond(in.mod).String() },
	}
	shifted = field{
		func(in *inst) uint32 { return uint32(in.mod)<<22 | uint32(in.imm)<<10 },
		func(in *inst) string {
			if in.imm == 0 && in.mod == shiftLeft {
				return ""
			}
			return fmt.Sprintf("%s #%d", [...]string{"lsl", "lsr", "asr"}[in.mod], in.imm)
		},
	}
	extended = field{
		func(in *inst) uint32 { return uint32(in.mod)<<13 | uint32(in.imm)<<10 },
		func(in *inst) string { return fmt.Sprintf("%cxtw #%d", "us"[in.mod/4], in.imm) },
	}
	addend = number(func(in *inst) uint32 {
		if in.imm >= 1<<12 {
			return 1<<22 | uint32(in.imm>>12)<<10
		}
		return uint32(in.imm) << 10
	})
	bitmask = field{
		func(in *inst) uint32 { bits, _ := bitmaskBits(uint64(in.imm), in.full); return bits },
		func(in *inst) string { return fmt.Sprintf("#%#x", uint64(in.imm)&(1<<in.width()-1)) },
	}
	halfword = field{
		func(in *inst) uint32 { return uint32(in.mod)<<21 | uint32(in.imm)<<5 },
		func(in *inst) string {
			return strings.TrimSuffix(fmt.Sprintf("#%#x, lsl #%d", in.imm, 16*in.mod), ", lsl #0")
		},
	}
	leftCount  = number(func(in *inst) uint32 { return bitfield(-in.imm&(in.width()-1), in.width()-1-in.imm) })
	rightCount = number(func(in *inst) uint32 { return bitfield(in.imm, in.width()-1) })
	// bitRange is the bits from imm to the top of an integer of the instruction's size.
	bitRange = field{
		func(in *inst) uint32 { return bitfield(in.imm, int64(in.size.bits()-1)) },
		func(in *inst) string { return fmt.Sprintf("#%d, #%d", in.imm, int64(in.size.bits())-in.imm) },
	}
	laneLeft   = number(func(in *inst) uint32 { return uint32(int64(in.size.bits())+in.imm) << 16 })
	laneRight  = number(func(in *inst) uint32 { return uint32(int64(2*in.size.bits())-in.imm) << 16 })
	factorLane = field{factorBits, func(in *inst) string { return laneName(in, in.regs[2], in.imm) }}
	factorQuad = field{factorBits, func(in *inst) string { return fmt.Sprintf("v%d.4b[%d]", in.regs[2], in.imm) }}
	sourceLane = field{
		func(in *inst) uint32 { return uint32(in.regs[1])<<5 | uint32(in.mod)<<(11+in.size) },
		func(in *inst) string { return laneName(in, in.regs[1], int64(in.mod)) },
	}
	memoryLane = field{
		func(in *inst) uint32 {
			at := uint32(in.imm) << in.size
			return uint32(in.regs[0]) | at>>3<<30 | at&7<<10 | [...]uint32{0, 0x4000, 0x8000, 0x8400}[in.size]
		},
		func(in *inst) string { return fmt.Sprintf("{ v%d.%s }[%d]", in.regs[0], in.size.letter(), in.imm) },
	}
	// shiftedByte fills each lane with imm in byte number mod.
	shiftedByte = field{
		func(in *inst) uint32 {
			return modifiedImmediate(uint32(in.imm)) | ([...]uint32{0xe, 0x8, 0}[in.size]|2*uint32(in.mod))<<12
		},
		func(in *inst) string {
			return strings.TrimSuffix(fmt.Sprintf("#%#x, lsl #%d", in.imm, 8*in.mod), ", lsl #0")
		},
	}
	byteMask = field{
		func(in *inst) uint32 {
			var mask uint32
			for i := range 8 {
				mask |= uint32(in.imm>>(8*i)&1) << i
			}
			return modifiedImmediate(mask)
		},
		func(in *inst) string { return fmt.Sprintf("#%#x", uint64(in.imm)) },
	}
	base         = register(1, 5, func(_ *inst, n uint8) string { return fmt.Sprintf("[x%d]", n) })
	address      = field{addressBits, func(in *inst) string { return addressText(in, 1) }}
	pairAddress  = field{pairAddressBits, func(in *inst) string { return addressText(in, 2) }}
	cacheLevel   = register(0, 0, func(_ *inst, n uint8) string { return fmt.Sprintf("pldl%dkeep", n/2+1) })
	literalPlace = number(func(in *inst) uint32 { return uint32(in.imm>>2) & (1<<19 - 1) << 5 })
)

func isScaledOffset(offset int64, s size) bool {
	return offset >= 0 && offset%int64(s.bytes()) == 0 && offset>>s < 1<<12
}

func isUnscaledOffset(offset int64) bool { return offset >= -256 && offset < 256 }

func isOffset(offset int64, s size) bool {
	return isScaledOffset(offset, s) || isUnscaledOffset(offset)
}

func isPairOffset(offset int64, s size) bool {
	return offset%int64(s.bytes()) == 0 && offset>>s >= -64 && offset>>s < 64
}

func isAddend(n int64) bool { return n&^0xfff == 0 || n&^0xfff000 == 0 }

func addressBits(in *inst) uint32 {
	base := uint32(in.regs[1]) << 5
	switch {
	case in.mod == atIndex || in.mod == atScaledIndex:
		return base | 0x206800 | uint32(in.regs[2])<<16 | flag(in.mod == atScaledIndex, 12)
	case in.mod == atOffset && isScaledOffset(in.imm, in.size):
		return base | 1<<24 | uint32(in.imm>>in.size)<<10
	}
	return base | uint32(in.imm)&0x1ff<<12 | flag(in.mod == thenAdvance, 10)
}

func pairAddressBits(in *inst) uint32 {
	return uint32(in.regs[2])<<5 | uint32(in.imm>>in.size)&0x7f<<15 | 1<<24>>flag(in.mod == thenAdvance, 0)
}

func addressText(in *inst, i int) string {
	switch base := in.regs[i]; {
	case in.mod == atIndex:
		return fmt.Sprintf("[x%d, x%d]", base, in.regs[i+1])
	case in.mod == atScaledIndex:
		return fmt.Sprintf("[x%d, x%d, lsl #%d]", base, in.regs[i+1], in.size)
	case in.mod == thenAdvance:
		return fmt.Sprintf("[x%d], #%d", base, in.imm)
	case in.imm == 0:
		return fmt.Sprintf("[x%d]", base)
	default:
		return fmt.Sprintf("[x%d, #%d]", base, in.imm)
	}
}

// bitmaskBits encodes x as a logical immediate, which is a rotated run of ones
// that repeats at a power of two.
func bitmaskBits(x uint64, full bool) (encoded uint32, ok bool) {
	if !full {
		x = x<<32 | x&(1<<32-1)
	}
	if x == 0 || ^x == 0 {
		return 0, false
	}
	rotation := bits.TrailingZeros64(x&(x+1)) % 64 // to the start of a run
	run := bits.RotateLeft64(x, -rotation)
	ones := bits.TrailingZeros64(^run)
	period := ones + bits.LeadingZeros64(run)
	if bits.RotateLeft64(x, period) != x {
		return 0, false
	}
	return flag(period == 64, 22) | bitfield(int64(-rotation&(period-1)), int64((-2*period|(ones-1))&63)), true
}

func isBitmask(x uint64, full bool) bool {
	_, ok := bitmaskBits(x, full)
	return ok
}
