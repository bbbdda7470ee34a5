package arm64

import (
	"slices"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/ir"
)

// isBroadcast reports whether v repeats one lane that a multiplication can read
// by itself. Narrower lanes would have to be in the lower sixteen registers.
func isBroadcast(v *ir.Value) bool {
	if v.Type.Elem.Bits < 32 {
		return false
	}
	return v.Op == ir.OpSplat || v.Op == ir.OpShuffle && v.Indices[0] >= 0 && slices.Min(v.Indices) == slices.Max(v.Indices)
}

// broadcastLane returns the register and the lane that v repeats.
func (s *selector) broadcastLane(v *ir.Value) (mach.Reg, int64) {
	switch x := v.Args[0]; {
	case v.Op == ir.OpShuffle:
		return s.Reg(v.Args[v.Indices[0]/x.Type.Len]), int64(v.Indices[0] % x.Type.Len)
	case x.Op == ir.OpExtractElement:
		return s.Reg(x.Args[0]), x.Args[1].Int()
	}
	s.laneUses[v]++
	return s.Reg(v), 0
}

func (s *selector) splat(v *ir.Value) mach.Reg {
	sh, x := shapeOf(v.Type), v.Args[0]
	switch {
	case s.laneUses[v] == s.Uses(v):
		return s.asVector(x)
	case s.folds(x, ir.OpLoad):
		return s.vector(ld1r, sh, s.Reg(x.Args[0]))
	case x.Op == ir.OpExtractElement:
		return s.vector(dupLane, sh.with(x.Args[1].Int()), s.Reg(x.Args[0]))
	case x.Type.IsFloat():
		return s.vector(dupLane, sh, s.Reg(x))
	}
	return s.vector(dupGPR, sh, s.Reg(x))
}

func (s *selector) extract(x *ir.Value, lane int64) mach.Reg {
	sh := shapeOf(x.Type.Elem).with(lane)
	switch {
	case !x.Type.Elem.IsFloat():
		return s.integer(umov, sh, s.Reg(x))
	case lane == 0:
		return s.Reg(x)
	}
	return s.vector(dupScalar, sh, s.Reg(x))
}

func (s *selector) insert(into, x *ir.Value, lane int64) mach.Reg {
	sh, vector := shapeOf(x.Type).with(lane), s.Reg(into)
	switch {
	case s.folds(x, ir.OpLoad):
		return s.update(ld1Lane, sh, vector, s.Reg(x.Args[0]))
	case x.Op == ir.OpExtractElement:
		return s.update(insLane, sh.modified(uint8(x.Args[1].Bits)), vector, s.Reg(x.Args[0]))
	case x.Type.IsFloat():
		return s.update(insLane, sh, vector, s.Reg(x))
	}
	return s.update(insGPR, sh, vector, s.Reg(x))
}
