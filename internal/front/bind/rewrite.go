package bind

import (
	"slices"

	"github.com/quern/quern/ir"
)

// maxLocalBytes is the size of the largest alloca.
const maxLocalBytes = 1 << 30

// rewrite replaces one instruction. Its operands are still those of public form.
func (s *binder) rewrite(b *ir.Builder, v *ir.Value) *ir.Value {
	if s.err != nil || s.made[v] {
		return v
	}
	if v.Type.IsPointer() {
		p := s.rewritePointer(b, v)
		s.pointers[v] = p
		return p.address
	}
	switch v.Op {
	case ir.OpPhi:
		b.Insert(v) // ahead of the addresses that earlier phis of pointers have added
		return nil
	case ir.OpICmp:
		if v.Args[0].Type.IsPointer() {
			return s.compare(b, v)
		}
	case ir.OpPtrToInt:
		address := asInt(b, s.parts(v.Args[0]))
		if v.Type != ir.I64 {
			address = b.Convert(ir.OpTrunc, address, v.Type)
		}
		return address
	case ir.OpLoad:
		s.checkAccess(b, v.Args[0], v.Type, reading)
	case ir.OpStore:
		s.checkAccess(b, v.Args[1], v.Args[0].Type, writing)
		if v.Args[0].Type.IsPointer() {
			s.storeExtent(b, v)
		}
	case ir.OpMaskedLoad:
		s.checkLanes(b, v.Args[0], v.Type, nil, v.Args[1], reading)
	case ir.OpMaskedStore:
		s.checkLanes(b, v.Args[1], v.Args[0].Type, nil, v.Args[2], writing)
	case ir.OpGather:
		s.checkLanes(b, v.Args[0], v.Type, v.Args[1], v.Args[2], reading)
	case ir.OpMemSet:
		s.checkRange(b, v.Args[0], v.Args[2], writing)
	case ir.OpMemMove:
		s.checkRange(b, v.Args[1], v.Args[2], reading)
		s.checkRange(b, v.Args[0], v.Args[2], writing)
		s.moveExtents(b, v)
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		checkNone(b, b.ICmp(ir.EQ, v.Args[1], ir.Zero(v.Type)), ir.FaultDivide, i64(0), i64(0))
	case ir.OpShuffle:
		return zeroFreeLanes(b, v)
	case ir.OpUnreachable:
		b.Check(ir.ConstBool(false), ir.FaultUnreachable, i64(0), i64(0))
	case ir.OpRet:
		storeResult(b, v)
	}
	return v
}

func (s *binder) rewritePointer(b *ir.Builder, v *ir.Value) pointer {
	switch v.Op {
	case ir.OpGEP:
		return s.step(b, v)
	case ir.OpSelect:
		return s.choose(b, v)
	case ir.OpPhi:
		return s.join(b, v)
	case ir.OpBitcast, ir.OpAddrSpaceCast, ir.OpFreeze:
		return s.parts(v.Args[0])
	case ir.OpAlloca:
		return s.allocate(b, v)
	case ir.OpLoad:
		s.checkAccess(b, v.Args[0], v.Type, reading)
		return s.loadPointer(b, v)
	}
	s.fail(v, "%v makes a pointer that belongs to no slice, which cannot be checked", v.Op)
	return startOf(v, i64(0), i64(0))
}

// zeroFreeLanes defines the lanes of a shuffle that a back end may fill with anything.
func zeroFreeLanes(b *ir.Builder, shuffle *ir.Value) *ir.Value {
	if !slices.Contains(shuffle.Indices, -1) {
		return shuffle
	}
	picked := ir.ConstAggregate(shuffle.Type.WithScalar(ir.I1))
	for _, lane := range shuffle.Indices {
		picked.Args = append(picked.Args, ir.ConstBool(lane >= 0))
	}
	return b.Select(picked, b.Shuffle(shuffle.Args[0], shuffle.Args[1], shuffle.Indices...), ir.Zero(shuffle.Type))
}

// storeResult fills the whole word, which is what the caller reads.
func storeResult(b *ir.Builder, ret *ir.Value) {
	if len(ret.Args) == 0 {
		return
	}
	result := ret.Args[0]
	if result.Type.IsFloat() {
		result = b.Convert(ir.OpBitcast, result, ir.Int(result.Type.Bits))
	}
	b.Store(toI64(b, ir.OpZExt, result), b.Emit(ir.OpArgs, ir.Ptr))
	ret.Args = nil
}

func (s *binder) allocate(b *ir.Builder, v *ir.Value) pointer {
	elemBytes := v.Elem.Size()
	if elemBytes < 0 || elemBytes > maxLocalBytes {
		s.fail(v, "alloca of %v is past the limit of %d bytes", v.Elem, maxLocalBytes)
	}
	size, count := i64(elemBytes), v.Args
	if len(count) > 0 {
		n := toI64(b, ir.OpZExt, count[0])
		b.Check(b.ICmp(ir.ULE, n, i64(maxLocalBytes/max(elemBytes, 1))), ir.FaultMakeLen, i64(0), i64(0))
		size, count = b.Mul(n, size), []*ir.Value{n}
	}
	local := b.Emit(ir.OpAlloca, ir.Ptr, count...).Named(v.Name)
	local.Elem = v.Elem
	s.allocateShadow(b, v, size)
	return startOf(local, size, size)
}
