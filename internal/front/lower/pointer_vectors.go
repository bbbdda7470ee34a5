package lower

import (
	"slices"

	"github.com/quern/quern/ir"
)

func isPointerVector(t *ir.Type) bool { return t.IsVector() && t.Elem.IsPointer() }

// splitPointerVectors replaces each vector of pointers by its lanes, as every
// pointer must be followed back to its own slice.
func splitPointerVectors(f *ir.Function) error {
	s := &splitter{
		splits:    isPointerVector,
		partTypes: func(t *ir.Type) []*ir.Type { return slices.Repeat([]*ir.Type{t.Elem}, t.Len) },
		constant:  constantLeaves,
		rewrite:   rewritePointerVector,
	}
	return s.run(f)
}

// lane returns lane i of an operand; a scalar stands for all lanes.
func (s *splitter) lane(x *ir.Value, i int) *ir.Value {
	switch {
	case isPointerVector(x.Type):
		return s.of(x)[i]
	case x.Type.IsVector():
		return element(s.Builder, x, i)
	}
	return x
}

func rewritePointerVector(s *splitter, v *ir.Value) ([]*ir.Value, bool) {
	lanes := make([]*ir.Value, v.Type.Lanes())
	switch v.Op {
	case ir.OpStore:
		for i, pointer := range s.of(v.Args[0]) {
			s.Store(pointer, byteOffset(s.Builder, v.Args[1], i*ir.Ptr.Size()))
		}
		return nil, true
	case ir.OpExtractElement:
		chosen := ir.Zero(v.Type)
		for i, pointer := range s.of(v.Args[0]) {
			chosen = s.ifLane(v.Args[1], i, pointer, chosen)
		}
		return one(chosen)
	}
	for i := range lanes {
		if lanes[i] = s.pointerLane(v, i); lanes[i] == nil {
			return nil, false
		}
	}
	if !isPointerVector(v.Type) {
		return one(assemble(s.Builder, v.Type, func(i int) *ir.Value { return lanes[i] }))
	}
	return lanes, true
}

// pointerLane computes lane i of v's result, or returns nil.
func (s *splitter) pointerLane(v *ir.Value, i int) *ir.Value {
	switch {
	case v.Op == ir.OpLoad:
		return s.Load(v.Type.Elem, byteOffset(s.Builder, v.Args[0], i*ir.Ptr.Size()))
	case v.Op == ir.OpSplat:
		return v.Args[0]
	case v.Op == ir.OpInsertElement:
		return s.ifLane(v.Args[2], i, v.Args[1], s.lane(v.Args[0], i))
	case v.Op == ir.OpShuffle:
		from, n := max(v.Indices[i], 0), v.Args[0].Type.Len
		return s.lane(v.Args[from/n], from%n)
	case v.Op != ir.OpGEP && !v.Op.IsLanewise():
		return nil
	}
	scalar := s.Block().Func.CopyValue(v)
	scalar.Type = v.Type.Elem
	for k, arg := range v.Args {
		scalar.Args[k] = s.lane(arg, i)
	}
	return s.Insert(scalar)
}

// ifLane returns then if index is i, and else otherwise.
func (s *splitter) ifLane(index *ir.Value, i int, then, otherwise *ir.Value) *ir.Value {
	switch {
	case !index.IsConst():
		return s.Select(s.ICmp(ir.EQ, resize(s.Builder, ir.OpZExt, index, ir.I64), i64(i)), then, otherwise)
	case index.Bits == uint64(i):
		return then
	}
	return otherwise
}
