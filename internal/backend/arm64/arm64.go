// Package arm64 is the back end for 64-bit Arm with NEON. It uses Armv8.0, and
// the dot products and half arithmetic of later versions where the CPU has them.
//
// An integer narrower than its register has any bits above it, except that an
// i1 is 0 or 1. A vector narrower than its register has any lanes above it. A
// mask is a vector of lanes that are all ones or all zeros.
package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// New returns the back end for a CPU.
func New(cpu *target.CPU) mach.Backend { return backend{cpu} }

type backend struct{ cpu *target.CPU }

const vectorBytes = 16

// The registers that the allocator does not give out. Nor does it get x18, which
// belongs to macOS and Windows, or x28 to x30, which belong to Go.
const (
	scratch  = 16
	scratch2 = 17
	frame    = 26
	guard    = 27
	zero     = 31
)

var zeroReg = mach.Physical(mach.Int, zero)

var allocatable = func() (regs [mach.NumClasses][]mach.Reg) {
	for n := range 32 {
		if n < scratch || n > 18 && n < frame {
			regs[mach.Int] = append(regs[mach.Int], mach.Physical(mach.Int, n))
		}
		regs[mach.Vector] = append(regs[mach.Vector], mach.Physical(mach.Vector, n))
	}
	return regs
}()

func (backend) VectorBytes() int { return vectorBytes }

func (backend) Registers(class mach.Class) []mach.Reg { return allocatable[class] }

func (backend) Place(t *ir.Type) (mach.Class, int) {
	switch {
	case isMask(t):
		return mach.Vector, vectorBytes
	case inVectorRegister(t):
		return mach.Vector, t.Size()
	}
	return mach.Int, 8
}

func isMask(t *ir.Type) bool { return t.IsVector() && t.Elem == ir.I1 }

func inVectorRegister(t *ir.Type) bool { return t.IsVector() || t.IsFloat() }

func (b backend) Selects(v *ir.Value) bool {
	if len(v.Args) == 0 {
		return false
	}
	from := v.Args[0].Type
	switch v.Op {
	case ir.OpLoad, ir.OpStore, ir.OpPrefetch, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAnyLane, ir.OpAddrSpaceCast:
		return true
	case ir.OpDotSquare, ir.OpDotSquareS:
		return b.cpu.Has(target.Dot4)
	case ir.OpLookup:
		return v.Type.Elem == ir.I8
	case ir.OpGEP:
		return len(v.Args) == 2 && v.Args[1].Type == ir.I64 && !v.Type.IsVector()
	case ir.OpSplat, ir.OpShuffle, ir.OpExtractElement, ir.OpInsertElement, ir.OpBitcast:
		return !isMask(v.Type) && !isMask(from)
	case ir.OpSelect:
		return from.IsVector() == v.Type.IsVector()
	}
	switch {
	case !v.Op.IsLanewise():
		return false
	case v.Op.IsConversion():
		return selectsConversion(v.Op, from, v.Type)
	case from.Scalar().IsFloat():
		return b.selectsFloat(v)
	case from.IsVector():
		return b.selectsVector(v)
	}
	return selectsInteger(v)
}
