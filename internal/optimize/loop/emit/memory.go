package emit

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A store records that memory changed: one instance of an access or, at the edge
// of a loop or branch, anything in some places.
type store struct {
	access   *nest.Access
	at       instance
	anywhere nest.Set
	time     int
	value    *ir.Value // of one that is still to be emitted
	active   *ir.Value // its lanes, if it stands under a mask
}

// disturbs reports whether s may change what an instance of a loads. Different
// instances belong to different iterations, which are independent unless ordered.
func (e *emitter) disturbs(s store, a *nest.Access, at instance) bool {
	if s.access == nil {
		return s.anywhere.Has(a.Array.Place)
	}
	if !s.access.Array.Peers.Has(a.Array.Place) {
		return false
	}
	if slices.ContainsFunc(e.axes, func(a *axis) bool { return a.loop.Ordered }) {
		return true
	}
	d, known := a.Distance(s.access)
	return s.at == at && (!known || !e.followsCounters(a) || d < s.access.Size() && -d < a.Size())
}

// followsCounters reports whether a's offset stays the same throughout an iteration.
func (e *emitter) followsCounters(a *nest.Access) bool {
	return e.n.IsPlain(a.Offset) || e.n.Uses(a.Offset).Within(e.n.Counters())
}

// element returns the key of what an instance of a holds, and a test of whether
// an entry under it is still true.
func (e *emitter) element(a *nest.Access, at instance) (cacheKey, func(cached) bool) {
	v := e.variance(a.Uses)
	key := cacheKey{access: a, typ: a.Type, at: at.on(v)}
	if a.Array.Base != nil && v != 0 {
		// Two instances of different accesses may be one element.
		offset, constant := e.shift(a.Offset, at).SplitConst()
		key = cacheKey{array: a.Array, poly: offset.Key(), offset: constant, typ: a.Type, at: at.on(e.hidden(a.Offset))}
		if a.Array.Rows {
			key.poly += "|" + e.shift(a.Row, at).Key()
		}
	}
	if axis, k := e.vectorAxis(v); axis != nil && axis.tail != nil && at.copy(k) == axis.copies-1 {
		key.poly += "|tail"
	}
	valid := func(c cached) bool {
		for i := len(e.stores) - 1; i >= 0 && e.stores[i].time > c.time; i-- {
			if e.disturbs(e.stores[i], a, at) {
				return false
			}
		}
		return e.unchangedSince(c.time, a.Uses)
	}
	return e.masked(key, at, valid), valid
}

// address returns where the first lane of an instance of a is, leaving out the
// terms that scatter the lanes.
func (e *emitter) address(a *nest.Access, at instance) *ir.Value {
	if at == 0 || a.Array.Rows || e.hidden(a.Offset) != 0 {
		steady, _ := e.byLane(a.Offset)
		return e.pointer(a, e.shift(a.Row, at), e.shift(steady, at), at)
	}
	// Each copy is a step from the one before, which takes far less code than
	// multiplying its subscript out again.
	var bytes int64
	last := -1
	for k, axis := range e.axes {
		if step, isConst := a.Offset.Coef(axis.loop.Counter.Atom).Const(); isConst {
			bytes, at = bytes+step*int64(at.copy(k)*axis.lanes), at&^(0xff<<(8*k))
		} else if at.copy(k) > 0 {
			last = k
		}
	}
	return e.offset(e.remember(cacheKey{access: a, at: at}, a.Uses, func() *ir.Value {
		if last < 0 {
			return e.address(a, 0)
		}
		step := a.Offset.Coef(e.axes[last].loop.Counter.Atom).Scale(int64(e.axes[last].lanes))
		return e.b.GEP(ir.I8, e.address(a, at-1<<(8*last)), e.sum(step, 0))
	}), bytes)
}

func (e *emitter) pointer(a *nest.Access, row, offset poly.Poly, at instance) *ir.Value {
	base := e.bases[a.Array]
	if base == nil {
		base = e.value(a.Array.Base, 0)
	}
	if a.Array.Rows {
		table := base
		base = e.remember(cacheKey{array: a.Array, poly: row.Key(), typ: ir.Ptr}, e.n.Uses(row), func() *ir.Value {
			return e.b.Load(ir.Ptr, e.b.GEP(ir.I8, table, e.sum(row, at))).With(ir.Invariant)
		})
	}
	offset, constant := offset.SplitConst()
	if len(offset) > 0 {
		sum := e.sum(offset, at)
		key := cacheKey{array: a.Array, splat: sum, poly: row.Key()}
		base = e.remember(key, e.n.Uses(row), func() *ir.Value { return e.b.GEP(ir.I8, base, sum) })
	}
	return e.offset(base, constant)
}

func (e *emitter) offset(p *ir.Value, bytes int64) *ir.Value {
	if bytes == 0 {
		return p
	}
	return e.b.GEP(ir.I8, p, word(bytes))
}

// laneStep returns the bytes from one lane of a to the next, if that is regular.
func (e *emitter) laneStep(a *nest.Access, axis *axis) (poly.Poly, bool) {
	step, ok := e.n.Stride(a.Offset, axis.loop.Counter, axis.varying)
	for _, one := range axis.loop.Ones {
		step = step.Substitute(one, poly.Const(1))
	}
	return step, ok && !a.Row.Has(axis.loop.Counter.Atom)
}

// lane returns where one lane of an instance of a is, whose lanes are not scattered.
func (e *emitter) lane(a *nest.Access, axis *axis, at instance, lane int) *ir.Value {
	move := func(p poly.Poly) poly.Poly {
		return e.shift(p, at).Add(p.Coef(axis.loop.Counter.Atom).Scale(int64(lane)))
	}
	steady, _ := e.byLane(a.Offset)
	return e.pointer(a, move(a.Row), move(steady), at)
}

func (e *emitter) load(a *nest.Access, at instance) *ir.Value {
	return e.loadWith(a, at, func() *ir.Value { return e.fetch(a, at) })
}

// loadWith returns an instance of a, and calls fetch for it unless it is known.
func (e *emitter) loadWith(a *nest.Access, at instance, fetch func() *ir.Value) *ir.Value {
	key, valid := e.element(a, at)
	if known, ok := e.cache.get(key); ok && valid(known) {
		return known.value
	}
	if slices.ContainsFunc(e.block.waiting, func(s store) bool { return e.disturbs(s, a, at) }) {
		e.flushStores()
	}
	value := fetch()
	e.cache.set(key, cached{value, e.clock})
	return value
}

func (e *emitter) fetch(a *nest.Access, at instance) *ir.Value {
	v := e.variance(a.Uses)
	axis, _ := e.vectorAxis(v)
	active := e.active(at, v)
	if axis == nil {
		return e.when(active, func() *ir.Value { return e.b.Load(a.Type, e.address(a, at)) })
	}
	t := ir.Vector(a.Type, axis.lanes)
	step, regular := e.laneStep(a, axis)
	bytes, isConst := step.Const()
	switch {
	case regular && isConst && bytes == a.Size():
		if active == nil {
			if shifted := e.behindStore(a, axis, at); shifted != nil {
				return shifted
			}
			if window := e.slide(a, axis, at); window != nil {
				return window
			}
		}
		return e.contiguous(a, t, active, func() *ir.Value { return e.address(a, at) })
	case regular && isConst && bytes == -a.Size():
		return e.reverse(e.contiguous(a, t, e.reverse(active), func() *ir.Value { return e.lane(a, axis, at, axis.lanes-1) }))
	}
	if shuffled := e.permuted(a, axis, at); shuffled != nil {
		return shuffled
	}
	if found := e.lookedUp(a, axis, at); found != nil {
		return found
	}
	if repeated := e.quotient(a, axis, at); repeated != nil {
		return repeated
	} else if field := e.scatteredFields(a, axis, at, active); field != nil {
		return field
	}
	_, scattered := e.byLane(a.Offset)
	if e.mask == nil && e.realLanes(axis, at) > 0 && len(scattered) == 0 {
		return e.loadStrided(a, axis, at)
	}
	if steps, whole := step.Add(scattered).DivExact(a.Size()); whole && !a.Array.Rows && (regular || len(steps) > 0) {
		return e.gather(a, axis, at, active)
	}
	result := ir.Zero(t)
	e.eachLane(a, axis, at, active, func(lane *ir.Value, active *ir.Value, address func() *ir.Value) {
		result = e.b.InsertElement(result, e.when(active, func() *ir.Value { return e.b.Load(a.Type, address()) }), lane)
	})
	return result
}

// contiguous loads neighbouring elements.
func (e *emitter) contiguous(a *nest.Access, t *ir.Type, active *ir.Value, address func() *ir.Value) *ir.Value {
	switch {
	case active == nil:
		return e.b.Load(t, address())
	case e.mask != nil && (a.Array.Rows || e.mask.sparse) || !active.Type.IsVector():
		// The row itself may exist only under the mask. And inactive lanes on a page
		// that is not mapped cost hundreds of cycles.
		return e.when(active, func() *ir.Value {
			if !active.Type.IsVector() {
				return e.b.Load(t, address())
			}
			return e.b.Emit(ir.OpMaskedLoad, t, address(), active)
		})
	}
	return e.b.Emit(ir.OpMaskedLoad, t, address(), active)
}

func (e *emitter) reverse(x *ir.Value) *ir.Value {
	if x == nil || !x.Type.IsVector() {
		return x
	}
	return e.shuffle(x, x, x.Type.Len, func(lane int) int { return x.Type.Len - 1 - lane })
}

func (e *emitter) shuffle(x, y *ir.Value, lanes int, source func(lane int) int) *ir.Value {
	indices := make([]int, lanes)
	for lane := range indices {
		indices[lane] = source(lane)
	}
	return e.b.Shuffle(x, y, indices...)
}

func (e *emitter) gather(a *nest.Access, axis *axis, at instance, active *ir.Value) *ir.Value {
	steady, scattered := e.byLane(a.Offset)
	step, _ := steady.Coef(axis.loop.Counter.Atom).DivExact(a.Size())
	scattered, _ = scattered.DivExact(a.Size())
	index := ir.I64
	if c, isConst := step.Const(); isConst && len(scattered) == 0 && max(c, -c) < 1<<24 ||
		len(step) == 0 && slices.Equal(scattered, poly.Of(scattered.Top())) && fitsInt32(e.n.Unknown(scattered.Top()).Expr) {
		index = ir.I32
	}
	mask := ir.ConstInt(ir.Vector(ir.I1, axis.lanes), 1)
	if active != nil {
		mask = e.splat(active, axis.lanes)
	}
	return e.b.Emit(ir.OpGather, ir.Vector(a.Type, axis.lanes), e.address(a, at), e.laneOffsets(axis, step, scattered, at, index), mask)
}

func fitsInt32(x *nest.Expr) bool {
	return x.Type.Bits <= 32 || x.Is(ir.OpZExt) && x.Args[0].Type.Bits < 32 || x.Is(ir.OpSExt) && x.Args[0].Type.Bits <= 32
}

// eachLane calls do for each lane in order, with whether it is active (nil if
// certainly) and a way to get its address.
func (e *emitter) eachLane(a *nest.Access, axis *axis, at instance, active *ir.Value, do func(lane, active *ir.Value, address func() *ir.Value)) {
	var offsets *ir.Value
	if _, scattered := e.byLane(a.Offset); len(scattered) > 0 {
		offsets = e.laneOffsets(axis, nil, scattered, at, ir.I64)
	}
	for i := range axis.lanes {
		lane, on := ir.ConstInt(ir.I32, int64(i)), active
		if active != nil && active.Op == ir.OpAggregate {
			if on = nil; active.Args[i].Bits == 0 {
				continue
			}
		} else if active != nil && active.Type.IsVector() {
			on = e.b.ExtractElement(active, lane)
		}
		do(lane, on, func() *ir.Value {
			if offsets == nil {
				return e.lane(a, axis, at, i)
			}
			return e.b.GEP(ir.I8, e.lane(a, axis, at, i), e.b.ExtractElement(offsets, lane))
		})
	}
}

func (e *emitter) store(s *nest.Store) {
	v := e.variance(s.Access.Uses.Union(s.Value.Uses))
	if e.mask != nil {
		v |= e.mask.variance
	}
	instances := e.byAddress(e.instances(v), s.Access)
	values := make([]*ir.Value, len(instances))
	for i, at := range instances {
		values[i] = e.shaped(s.Value, at, v)
		e.n.Hidden(func(x *nest.Expr) { e.value(x, at) }, s.Access.Offset)
	}
	for i, at := range instances {
		e.put(store{access: s.Access, at: at, value: values[i]}, v)
	}
	for p := range s.Access.Array.Peers.All {
		e.changed[p] = e.clock
	}
}

// byAddress puts the instances of a block of scalar results row by row, so that
// neighbours can be packed into one store.
func (e *emitter) byAddress(instances []instance, a *nest.Access) []instance {
	if len(e.axes) != 2 || slices.ContainsFunc(e.axes, func(x *axis) bool { return x.lanes > 1 || x.loop.Ordered || !a.Uses.Has(x.loop.Counter.Place) }) {
		return instances
	}
	if step, _ := a.Offset.Coef(e.axes[0].loop.Counter.Atom).Const(); step == a.Size() {
		stable.Sort(instances, cmp.Compare)
	}
	return instances
}

// put stores one instance, or leaves it waiting for its neighbours if its lanes are far apart.
func (e *emitter) put(s store, v variance) {
	a, at := s.access, s.at
	if slices.ContainsFunc(e.block.waiting, func(w store) bool { return e.disturbs(w, a, at) }) {
		e.flushStores()
	}
	axis, _ := e.vectorAxis(v)
	active := e.active(at, v)
	var step poly.Poly
	regular := false
	if axis != nil {
		step, regular = e.laneStep(a, axis)
	}
	_, scattered := e.byLane(a.Offset)
	switch bytes, isConst := step.Const(); {
	case axis == nil:
		e.when(active, func() *ir.Value { return e.b.Store(s.value, e.address(a, at)) })
	case regular && isConst && bytes == a.Size():
		e.storeContiguous(a, s.value, active, func() *ir.Value { return e.address(a, at) })
		if active == nil && axis.loop.Ordered {
			e.cache.set(wholeStore(a, at), cached{s.value, e.clock + 1})
		}
	case regular && isConst && bytes == -a.Size():
		e.storeContiguous(a, e.reverse(s.value), e.reverse(active), func() *ir.Value { return e.lane(a, axis, at, axis.lanes-1) })
	case (e.mask == nil && e.realLanes(axis, at) > 0 || e.isWordOfFields(a, axis)) && len(scattered) == 0 && !axis.loop.Ordered && e.followsCounters(a) && v == e.variance(a.Uses):
		if e.mask != nil {
			s.active = active
		}
		e.block.waiting = append(e.block.waiting, s)
	default:
		e.scatter(s, axis, active)
	}
	e.clock++
	s.time = e.clock
	e.stores = append(e.stores, s)
	if (axis == nil || !axis.loop.Ordered) && e.block.loadsFrom(e.n, a.Array) && v == e.variance(a.Uses) {
		key, _ := e.element(a, at)
		e.cache.set(key, cached{s.value, e.clock})
	}
}

func (e *emitter) storeContiguous(a *nest.Access, value, active *ir.Value, address func() *ir.Value) {
	switch {
	case active == nil:
		e.b.Store(value, address())
	case !active.Type.IsVector():
		e.when(active, func() *ir.Value { return e.b.Store(value, address()) })
	case a.Array.Rows && e.mask != nil:
		e.when(active, func() *ir.Value { return e.b.Emit(ir.OpMaskedStore, ir.Void, value, address(), active) })
	default:
		e.b.Emit(ir.OpMaskedStore, ir.Void, value, address(), active)
	}
}

func (e *emitter) scatter(s store, axis *axis, active *ir.Value) {
	e.eachLane(s.access, axis, s.at, active, func(lane, active *ir.Value, address func() *ir.Value) {
		e.when(active, func() *ir.Value { return e.b.Store(e.b.ExtractElement(s.value, lane), address()) })
	})
}
