package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// foldVector folds the operations that work across lanes or under a mask.
func (s *sweeper) foldVector(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpSplat, ir.OpAnyLane:
		if x := v.Args[0]; x.IsConst() {
			return ir.ConstBits(v.Type, x.Bits)
		}
	case ir.OpFirstLanes:
		if n := v.Args[0]; n.IsConst() {
			lanes := make([]*ir.Value, v.Type.Len)
			for i := range lanes {
				lanes[i] = ir.ConstBool(int64(i) < n.Int())
			}
			return constVector(v.Type, lanes)
		}
	case ir.OpExtractElement:
		if lane := v.Args[1]; lane.IsConst() && lane.Bits < uint64(v.Args[0].Type.Len) {
			return knownLane(v.Args[0], int(lane.Bits))
		}
	case ir.OpShuffle:
		return s.foldShuffle(v)
	case ir.OpMaskedLoad:
		if mask := v.Args[1]; mask.IsInt(-1) {
			return s.emit(ir.OpLoad, v.Type, v.Args[0])
		} else if mask.IsInt(0) {
			return ir.Zero(v.Type)
		}
	case ir.OpMaskedStore:
		if v.Args[2].IsInt(-1) {
			return s.emit(ir.OpStore, ir.Void, v.Args[0], v.Args[1])
		}
	}
	return nil
}

// knownLane returns the scalar that a lane of a vector was made from, or nil.
func knownLane(v *ir.Value, lane int) *ir.Value {
	const maxSteps = 80
	for range maxSteps {
		switch v.Op {
		case ir.OpConst:
			return ir.ConstBits(v.Type.Elem, v.Bits)
		case ir.OpAggregate:
			return v.Args[lane]
		case ir.OpSplat:
			return v.Args[0]
		case ir.OpInsertElement:
			at := v.Args[2]
			if !at.IsConst() || at.Bits >= uint64(v.Type.Len) {
				return nil
			}
			if int(at.Bits) == lane {
				return v.Args[1]
			}
			v = v.Args[0]
		case ir.OpShuffle:
			from, lanes := v.Indices[lane], v.Args[0].Type.Len
			if from < 0 {
				return nil
			}
			v, lane = v.Args[from/lanes], from%lanes
		default:
			return nil
		}
	}
	return nil
}

func (s *sweeper) foldShuffle(v *ir.Value) *ir.Value {
	first := v.Indices[0]
	if first < 0 {
		return nil
	}
	lanes := v.Args[0].Type.Len
	if x := v.Args[0]; x == v.Args[1] && x.Op == ir.OpLoad && s.stage == afterLegalize && slices.Max(v.Indices) < lanes {
		v.Args[1] = ir.Zero(x.Type) // a load with one use can become part of the shuffle
	}
	inOrder := v.Type == v.Args[0].Type && first%lanes == 0
	for i, from := range v.Indices {
		inOrder = inOrder && from == first+i
	}
	if inOrder {
		return v.Args[first/lanes]
	}
	if !s.f.Trusted || !s.mayInvent(v) || slices.ContainsFunc(v.Indices, func(from int) bool { return from != first }) {
		return nil
	}
	if x := knownLane(v, 0); x != nil {
		return s.emit(ir.OpSplat, v.Type, x)
	}
	return nil
}
