package bind

import (
	"slices"

	"github.com/quern/quern/ir"
)

type access bool

const (
	reading access = false
	writing access = true
)

// room returns the number of bytes that an access may touch.
func (e extent) room(a access) *ir.Value {
	if a == writing {
		return e.writable
	}
	return e.size
}

// starts returns the number of offsets at which that many bytes fit into room. It
// does not depend on the offset, so a check is one comparison, like Go's of an index.
func starts(b *ir.Builder, room *ir.Value, bytes int) *ir.Value {
	return b.Op(ir.OpSMax, b.Sub(room, i64(bytes-1)), i64(0))
}

func (s *binder) checkAccess(b *ir.Builder, at *ir.Value, t *ir.Type, a access) {
	s.noteElem(at, t)
	p := s.parts(at)
	if bytes := t.StoreSize(); bytes > 0 {
		b.Check(b.ICmp(ir.ULT, p.offset, starts(b, p.room(a), bytes)), ir.FaultAccess, p.offset, p.room(a))
	}
}

// checkLanes checks the active lanes of a vector t, which are neighbours unless
// indices are given.
func (s *binder) checkLanes(b *ir.Builder, at *ir.Value, t *ir.Type, indices, mask *ir.Value, a access) {
	s.noteElem(at, t)
	p, offsets := s.parts(at), t.WithScalar(ir.I64)
	if indices == nil {
		indices = ir.ConstAggregate(offsets)
		for lane := range t.Len {
			indices.Args = append(indices.Args, i64(lane))
		}
	}
	bytes := t.Elem.Size()
	steps := b.Mul(toI64(b, ir.OpSExt, indices), ir.ConstInt(offsets, int64(bytes)))
	outside := b.ICmp(ir.UGE, b.Add(b.Splat(p.offset, t.Len), steps), b.Splat(starts(b, p.room(a), bytes), t.Len))
	checkNone(b, b.And(outside, mask), ir.FaultAccess, p.offset, p.room(a))
}

// checkRange lets an empty range lie anywhere.
func (s *binder) checkRange(b *ir.Builder, at, bytes *ir.Value, a access) {
	p := s.parts(at)
	room := p.room(a)
	inside := b.And(b.ICmp(ir.ULE, p.offset, room), b.ICmp(ir.ULE, bytes, b.Sub(room, p.offset)))
	b.Check(b.Or(inside, b.ICmp(ir.EQ, bytes, i64(0))), ir.FaultAccess, p.offset, room)
}

// checkNone faults if bad holds, in any lane.
func checkNone(b *ir.Builder, bad *ir.Value, fault ir.Fault, x, y *ir.Value) {
	if bad.Type.IsVector() {
		bad = b.Emit(ir.OpAnyLane, ir.I1, bad)
	}
	b.Check(b.Not(bad), fault, x, y)
}

// noteElem records what an access says about a parameter's elements. C compilers
// move any data as integers, so those count only where they are indexed as such.
func (s *binder) noteElem(at *ir.Value, t *ir.Type) {
	param, elem := s.params[s.root(at)], t.Scalar()
	indexed := at.Op == ir.OpGEP && at.Elem == elem && elem.Bits > 8
	if param != nil && isNumber(elem) && (elem.IsFloat() || indexed) && !slices.Contains(param.Elems, elem) {
		param.Elems = append(param.Elems, elem)
	}
}
