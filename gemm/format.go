package gemm

import (
	"encoding/binary"
	"fmt"

	"github.com/quern/quern/half"
)

// A Format is a layout of quantized weights in blocks. Its number is the type of such a
// tensor in a GGUF file.
type Format uint32

// The formats, with the weights and the bytes of a block.
const (
	Q4_0 Format = 2  // 32 in 18, with one scale
	Q8_0 Format = 8  // 32 in 34, with one scale
	Q4_K Format = 12 // 256 in 144, with a scale and a minimum for each 32
	Q5_K Format = 13 // 256 in 176, likewise
	Q6_K Format = 14 // 256 in 210, with a scale for each 16
)

// String returns the format's name, such as "Q4_K".
func (f Format) String() string {
	switch f {
	case Q4_0:
		return "Q4_0"
	case Q8_0:
		return "Q8_0"
	case Q4_K:
		return "Q4_K"
	case Q5_K:
		return "Q5_K"
	case Q6_K:
		return "Q6_K"
	}
	return fmt.Sprintf("Format(%d)", uint32(f))
}

// Block returns how many weights a block holds, and in how many bytes. Both are 0 for an
// unknown format.
func (f Format) Block() (weights, bytes int) {
	switch f {
	case Q4_0:
		return 32, 18
	case Q8_0:
		return 32, 34
	case Q4_K:
		return 256, 144
	case Q5_K:
		return 256, 176
	case Q6_K:
		return 256, 210
	}
	return 0, 0
}

// The methods below read a block b, whose weights come in groups. Weight j of group g is
//
//	unit·scale(g)·level(g, j) − minUnit·min(g)
//
// Kernels call them on a constant format, which leaves only that format's arithmetic.

// groupSize returns how many neighbouring weights form a group.
func (f Format) groupSize() int {
	if f == Q4_0 || f == Q6_K {
		return 16
	}
	return 32
}

func (f Format) hasMins() bool { return f == Q4_K || f == Q5_K }

// Where the parts of blocks start.
const (
	levelsOf0  = 2 // Q4_0 and Q8_0
	scalesOfK  = 4 // Q4_K and Q5_K
	levelsOfK  = 16
	lowBitsOf5 = 48
	topBitsOf6 = 128
	scalesOf6  = 192
	unitOf6    = 208
)

func halfAt(b []byte, at int) float32 {
	return half.Float16FromBits(binary.LittleEndian.Uint16(b[at:])).Float32()
}

func (f Format) unit(b []byte) float32 {
	if f == Q6_K {
		return halfAt(b, unitOf6)
	}
	return halfAt(b, 0)
}

// minUnit is for formats that have minimums.
func minUnit(b []byte) float32 { return halfAt(b, 2) }

func (f Format) scale(b []byte, g int) int32 {
	switch {
	case f == Q6_K:
		return int32(int8(b[scalesOf6+g]))
	case f.hasMins():
		return sixBits(b, g, 0)
	}
	return 1
}

// groupMin is for formats that have minimums.
func groupMin(b []byte, g int) int32 { return sixBits(b, g, 1) }

// sixBits returns a group's scale (which 0) or its minimum (which 1). Those of the first four
// groups have a byte each. The others have a nibble, and the top two bits of such a byte.
func sixBits(b []byte, g, which int) int32 {
	own, nibbles := b[scalesOfK+4*which+g&3], b[scalesOfK+8+g&3]
	if g < 4 {
		return int32(own & 63)
	}
	return int32(nibble(nibbles, which) | own>>6<<4)
}

// nibble returns the low half of x if which is even, and otherwise the high one.
func nibble(x byte, which int) byte { return x >> (which & 1 * 4) & 15 }

func (f Format) level(b []byte, g, j int) int32 {
	switch f {
	case Q4_0:
		return int32(nibble(b[levelsOf0+j], g)) - 8
	case Q4_K:
		return int32(nibble(b[levelsOfK+g>>1&3*32+j], g))
	case Q5_K:
		return int32(nibble(b[lowBitsOf5+g>>1&3*32+j], g) | b[levelsOfK+j]>>(g&7)&1<<4)
	case Q6_K:
		part := g >> 3 & 1
		low, top := b[part*64+g&3*16+j], b[topBitsOf6+part*32+g&1*16+j]
		return int32(nibble(low, g>>2)|top>>(g&6)&3<<4) - 32
	}
	return int32(int8(b[levelsOf0+j]))
}

// The methods below write a block, which starts out as zeros.

func putHalf(b []byte, at int, x float32) {
	binary.LittleEndian.PutUint16(b[at:], half.Float16From(x).Bits())
}

func putSixBits(b []byte, g, which int, x int32) {
	own := &b[scalesOfK+4*which+g&3]
	if g < 4 {
		*own |= byte(x)
		return
	}
	*own |= byte(x) >> 4 << 6
	putNibble(&b[scalesOfK+8+g&3], which, x)
}

func putNibble(to *byte, which int, x int32) { *to |= byte(x&15) << (which & 1 * 4) }

// levels returns the least and the greatest level.
func (f Format) levels() (least, most int32) {
	switch f {
	case Q4_0:
		return -8, 7
	case Q4_K:
		return 0, 15
	case Q5_K:
		return 0, 31
	case Q6_K:
		return -32, 31
	}
	return -127, 127
}

func (f Format) putLevel(b []byte, g, j int, level int32) {
	switch f {
	case Q4_0:
		putNibble(&b[levelsOf0+j], g, level+8)
	case Q8_0:
		b[levelsOf0+j] = byte(level)
	case Q4_K:
		putNibble(&b[levelsOfK+g/2*32+j], g, level)
	case Q5_K:
		putNibble(&b[lowBitsOf5+g/2*32+j], g, level)
		b[levelsOfK+j] |= byte(level) >> 4 << g
	case Q6_K:
		putNibble(&b[g/8*64+g%4*16+j], g/4, level+32)
		b[topBitsOf6+g/8*32+g%2*16+j] |= byte(level+32) >> 4 << (g & 6)
	}
}
