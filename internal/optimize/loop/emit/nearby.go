package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// quotient loads x[i/2] and its kind, or returns nil. The lanes that leave the same remainder
// are neighbours in memory, so there is a short load for each remainder, and no gather.
func (e *emitter) quotient(a *nest.Access, axis *axis, at instance) *ir.Value {
	dividend, shift, ok := e.n.Quotient(a, axis.loop.Counter, axis.varying)
	phases := 1 << shift
	if !ok || phases >= axis.lanes || e.mask != nil {
		return nil
	}
	t, parts := ir.Vector(a.Type, axis.lanes/phases), make([]*ir.Value, phases)
	for r := range parts {
		first := e.b.AShr(e.sum(e.shift(dividend, at).Plus(int64(r)), at), word(shift))
		if p := e.b.GEP(a.Type, e.address(a, at), first); e.realLanes(axis, at) == axis.lanes {
			parts[r] = e.b.Load(t, p)
		} else {
			count := e.b.AShr(e.add(axis.tail, word(int64(phases-1-r))), word(shift))
			parts[r] = e.b.Emit(ir.OpMaskedLoad, t, p, e.firstLanes(count, t.Len))
		}
	}
	for ; len(parts) > 1; parts = parts[:len(parts)/2] {
		for r, x := range parts[:len(parts)/2] {
			parts[r] = e.shuffle(x, parts[r+len(parts)/2], 2*x.Type.Len, func(lane int) int { return lane%2*x.Type.Len + lane/2 })
		}
	}
	return parts[0]
}

// leastFields is how many neighbouring elements at scattered places are worth loading together.
const leastFields = 3

// scatteredFields loads an instance of a together with its neighbours, as the channels of pixels that
// data picks, or returns nil. Idle lanes repeat an active one, so that no lane needs a branch.
func (e *emitter) scatteredFields(a *nest.Access, axis *axis, at instance, active *ir.Value) *ir.Value {
	near := e.neighbours(a)
	first, count := run(near, min(axis.lanes, blockBytes/int(a.Size())))
	_, scattered := e.byLane(a.Offset)
	if len(near) < leastFields || count < 2 || len(scattered) == 0 || a.Array.Rows || active != nil && !active.Type.IsVector() {
		return nil
	}
	steady, _ := e.byLane(a.Offset)
	offsets := e.laneOffsets(axis, steady.Coef(axis.loop.Counter.Atom), scattered, at, ir.I64)
	load := func() []*ir.Value {
		if active != nil {
			some := e.b.Select(active, offsets, ir.ConstInt(offsets.Type, -1<<63))
			for half := axis.lanes / 2; half >= 1; half /= 2 {
				part := func(first int) *ir.Value {
					return e.shuffle(some, some, max(half, 2), func(lane int) int { return first + lane%half })
				}
				some = e.b.Op(ir.OpSMax, part(0), part(half))
			}
			offsets = e.b.Select(active, offsets, e.b.Splat(e.b.ExtractElement(some, word(0)), axis.lanes))
		}
		start := e.offset(e.address(a, at), first*a.Size())
		return e.loadRows(a, axis, count, func(lane int) *ir.Value { return e.b.GEP(ir.I8, start, e.b.ExtractElement(offsets, word(int64(lane)))) })
	}
	if active == nil {
		return e.noteNeighbours(near, at, first, load())
	}
	return e.noteNeighbours(near, at, first, e.choose(e.b.Emit(ir.OpAnyLane, ir.I1, active), load, func() []*ir.Value {
		return slices.Repeat([]*ir.Value{ir.Zero(ir.Vector(a.Type, axis.lanes))}, count)
	}))
}

// isWordOfFields reports whether a is one of the narrow fields of a word.
// Under a mask, all of those can still go out as one store of words.
func (e *emitter) isWordOfFields(a *nest.Access, axis *axis) bool {
	period, ok := e.interleaving(a, axis)
	return ok && a.Type.IsInt() && period*a.Type.Bits == 32 && e.mask != nil && e.mask.values[0].Type.IsVector() && !a.Array.Rows
}

// storeMasked is [emitter.storeStrided] under a mask.
func (e *emitter) storeMasked(s store, near map[int64]*store, axis *axis) (first int64, count int) {
	active, period := s.active, 32/s.access.Type.Bits
	if first, count = run(near, period); count < period || len(e.axes) > 1 {
		e.scatter(s, axis, active)
		return 0, 1
	}
	var fields []*ir.Value
	for f := range int64(period) {
		fields = append(fields, near[first+f].value)
	}
	e.storeContiguous(s.access, e.asWords(fields), active, func() *ir.Value { return e.offset(e.address(s.access, s.at), first*s.access.Size()) })
	return first, count
}
