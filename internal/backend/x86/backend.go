// Package x86 is the back end for amd64 with AVX2 (and FMA, F16C and BMI2) or with
// AVX-512 (F, VL, BW, DQ and CD). One table of forms serves both: an instruction
// gets the EVEX encoding only when it needs it.
//
// An integer narrower than its register leaves the upper bits undefined, but an
// i1 is 0 or 1. A vector narrower than its register leaves the upper lanes
// undefined. Masks live in k registers under AVX-512, and in vector registers,
// with all of a lane's bits alike, under AVX2.
package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

func general(number int) mach.Reg { return mach.Physical(mach.Int, number) }

var (
	rax, rdx, rsp = general(0), general(2), general(4)
	frameRegister = general(5)
	guardRegister = general(14)
	k0            = mach.Physical(mach.Mask, 0)
	// memory stands in the place of the operand that an instruction's address gives.
	memory = general(31)

	// Division overwrites rax and rdx, so they come last.
	intRegisters    = registers(mach.Int, 1, 6, 7, 3, 8, 9, 10, 11, 15, 12, 13, 2, 0)
	maskRegisters   = registers(mach.Mask, 1, 2, 3, 4, 5, 6, 7)
	vectorRegisters = registers(mach.Vector, sequence(0, 1, 32)...)
)

func registers(class mach.Class, numbers ...int) []mach.Reg {
	list := make([]mach.Reg, len(numbers))
	for i, n := range numbers {
		list[i] = mach.Physical(class, n)
	}
	return list
}

func sequence(first, step, n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = first + i*step
	}
	return s
}

// An instruction's first three arguments are its sources. These are the others.
const (
	baseArg = 3 + iota
	indexArg
	maskArg
)

const (
	first    mach.ArgSet = 0b001
	firstTwo mach.ArgSet = 0b011
	allThree mach.ArgSet = 0b111
)

// A Backend generates code for one kind of amd64 CPU.
type Backend struct {
	cpu    *target.CPU
	avx512 bool
}

// New returns the back end for a CPU with AVX2 or AVX-512.
func New(cpu *target.CPU) *Backend {
	parseForms()
	return &Backend{cpu, cpu.ISA == target.AVX512}
}

// VectorBytes implements [mach.Machine].
func (b *Backend) VectorBytes() int {
	if b.avx512 {
		return 64
	}
	return 32
}

// Registers implements [mach.Backend].
func (b *Backend) Registers(class mach.Class) []mach.Reg {
	switch {
	case class == mach.Int:
		return intRegisters
	case class == mach.Vector:
		return vectorRegisters[:b.VectorBytes()/2]
	case b.avx512:
		return maskRegisters
	}
	return nil
}

// Place implements [mach.Backend].
func (b *Backend) Place(t *ir.Type) (mach.Class, int) {
	switch {
	case isMask(t) && b.avx512:
		return mach.Mask, 8
	case isMask(t):
		return mach.Vector, min(8*t.Len, 32)
	case t.IsVector() || t.IsFloat():
		return mach.Vector, registerSize(t)
	}
	return mach.Int, 8
}

func isMask(t *ir.Type) bool { return t.IsVector() && t.Elem == ir.I1 }

//go:noinline
func elemBytes(t *ir.Type) int { return (t.Scalar().Bits + 7) / 8 }

// registerSize returns the width of the vector register that holds a t.
//
//go:noinline
func registerSize(t *ir.Type) int { return max(t.Lanes()*elemBytes(t), 16) }

// wordSize returns the size of the instructions that compute a scalar integer.
func wordSize(t *ir.Type) int { return max(elemBytes(t), 4) }
