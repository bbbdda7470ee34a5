// Package legalize rewrites a trusted function until it holds only the types
// and instructions that a back end can select.
//
// Its input has the types that package lower leaves. Afterwards every vector
// fits one register and has a power of two lanes, at least two. A mask may have
// as many lanes as a register has bytes.
//
// A back end never sees arithmetic on i1 other than and, or and xor, a lane
// index that is not a constant, memmove or memset. It must
// support the basic scalar operations on 32 and 64 bits; loads, stores, phis,
// splats, bitcasts and lane moves; bitwise logic, equality and signed
// greater-than on vectors; and the sign extension of a mask. All else is optional.
//
// Rewrites leave duplicate and dead instructions for the next scalar pass.
package legalize

import (
	"fmt"
	"math/bits"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// A flaw is a reason why an instruction is not legal. The gravest is mended
// first, because mending it may bring in lesser ones.
type flaw uint8

const (
	none        flaw = iota
	unsupported      // by the machine, although its types are legal
	oversized        // has a vector that is not exactly one register or part of one
	irregular        // is beyond every machine, or is best expanded before it is split
)

// maxRounds is far above the longest chain of expansions. Only a machine that
// lacks what all must support reaches it.
const maxRounds = 48

// Run makes f legal for m. It takes one sweep if f is legal already.
func Run(f *ir.Function, m mach.Machine) error {
	l := limits{m, m.VectorBytes()}
	for round := 0; ; round++ {
		gravest, example := l.survey(f)
		if gravest == none {
			return nil
		}
		if round == maxRounds {
			return fmt.Errorf("%v: the back end has no way to compute %v of type %v", example.Pos, example.Op, example.Type)
		}
		if gravest == oversized {
			splitVectors(f, l)
		} else {
			expandAll(f, l, gravest)
		}
	}
}

// limits is a machine, with what follows from its register width.
type limits struct {
	machine       mach.Machine
	registerBytes int
}

func (l limits) survey(f *ir.Function) (gravest flaw, example *ir.Value) {
	for v := range f.Instructions {
		if found := l.flawOf(v); found > gravest {
			gravest, example = found, v
		}
	}
	return gravest, example
}

func (l limits) flawOf(v *ir.Value) flaw {
	switch {
	case l.isIrregular(v):
		return irregular
	case !l.fitsAll(v):
		return oversized
	case !mach.IsShared(v.Op) && !l.machine.Selects(v):
		return unsupported
	}
	return none
}

// fitsAll reports whether v's result and operands have legal types.
func (l limits) fitsAll(v *ir.Value) bool {
	for _, arg := range v.Args {
		if arg.Type != v.Type && !l.fits(arg.Type) {
			return false
		}
	}
	return l.fits(v.Type)
}

func (l limits) fits(t *ir.Type) bool { return !t.IsVector() || t.Len > 1 && t.Len == l.pieceLanes(t) }

func (l limits) isIrregular(v *ir.Value) bool {
	switch v.Op {
	case ir.OpMemMove, ir.OpMemSet:
		return true
	case ir.OpLookup:
		return v.Args[0].Type != v.Type || int(v.Args[2].Int()) > l.pieceLanes(v.Type) || !isPowerOfTwo(v.Type.Len)
	case ir.OpCompress:
		return !l.fits(v.Type)
	case ir.OpExtractElement, ir.OpInsertElement:
		lane := v.Args[len(v.Args)-1]
		return !lane.IsConst() || lane.Bits >= uint64(v.Args[0].Type.Len)
	case ir.OpTrunc: // packs registers in pairs, which beats narrowing each
		from := v.Args[0].Type
		return !isMask(v.Type) && from.StoreSize() > l.registerBytes && isPowerOfTwo(from.Len)
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSelect:
		return false
	}
	return v.Op.IsLanewise() && !v.Op.IsConversion() && v.Args[0].Type.Scalar() == ir.I1
}

// pieceLanes returns the most lanes of t that one legal value can hold.
func (l limits) pieceLanes(t *ir.Type) int {
	if !t.IsVector() {
		return 1
	}
	return min(floorPowerOfTwo(t.Len), l.registerBytes*8/max(t.Elem.Bits, 8))
}

func isMask(t *ir.Type) bool { return t.IsVector() && t.Elem == ir.I1 }

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

func floorPowerOfTwo(n int) int { return 1 << (bits.Len(uint(n)) - 1) }

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
