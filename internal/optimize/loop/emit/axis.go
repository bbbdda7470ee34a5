package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// An axis is a loop of which several iterations are being emitted in step.
type axis struct {
	loop    *nest.Loop
	varying nest.Set
	writes  nest.Set
	copies  int
	lanes   int
	// tail, if not nil, is how many lanes of the last copy are real iterations;
	// it is at least 1.
	tail *ir.Value
	// carries holds what the loop's scans pass on to its next turn.
	carries []*ir.Value
}

// An instance picks a copy along each axis, a byte for each.
type instance uint32

func (at instance) copy(axis int) int { return int(at >> (8 * axis) & 0xff) }

// A variance is a set of axes, with all bits set in the byte of each.
type variance uint32

func (v variance) has(axis int) bool { return v>>(8*axis)&1 != 0 }

// on returns the instance that stands for at, for a value of that variance.
func (at instance) on(v variance) instance { return at & instance(v) }

//go:noinline
func (e *emitter) variance(uses nest.Set) (v variance) {
	for k, a := range e.axes {
		if uses.Meets(a.varying) {
			v |= 0xff << (8 * k)
		}
	}
	return v
}

// instances lists the distinct instances for a variance, the last axis fastest.
//
//go:noinline
func (e *emitter) instances(v variance) []instance {
	list := []instance{0}
	for k, a := range e.axes {
		if !v.has(k) || a.copies == 1 {
			continue
		}
		longer := make([]instance, 0, len(list)*a.copies)
		for _, at := range list {
			for c := range a.copies {
				longer = append(longer, at|instance(c)<<(8*k))
			}
		}
		list = longer
	}
	return list
}

// vectorAxis returns the axis with lanes, if it is in the variance, and its number.
func (e *emitter) vectorAxis(v variance) (*axis, int) {
	for k, a := range e.axes {
		if a.lanes > 1 && v.has(k) {
			return a, k
		}
	}
	return nil, 0
}

func (e *emitter) typeOf(t *ir.Type, v variance) *ir.Type {
	if a, _ := e.vectorAxis(v); a != nil {
		return ir.Vector(t, a.lanes)
	}
	return t
}

// A mask is the conjunction of the conditions around some code that differ
// between instances or lanes.
type mask struct {
	parent   *mask
	variance variance
	values   map[instance]*ir.Value
	// sparse says that whole vectors are often inactive, and lie outside their arrays.
	sparse bool
	// hull says that loops do not run under it, but under its parent.
	hull bool
}

// narrow returns the current mask and the condition, or its opposite.
func (e *emitter) narrow(cond *nest.Expr, opposite bool) *mask {
	m := &mask{parent: e.mask, variance: e.variance(cond.Uses), values: map[instance]*ir.Value{}}
	if e.mask != nil {
		m.variance, m.sparse = m.variance|e.mask.variance, e.mask.sparse
	}
	if opposite {
		cond = e.n.Not(cond)
	}
	for _, at := range e.instances(m.variance) {
		value := e.shaped(cond, at, m.variance)
		if e.mask != nil {
			value = e.and(e.mask.values[at.on(e.mask.variance)], value)
		}
		m.values[at] = value
	}
	return m
}

func (e *emitter) under(m *mask, emit func()) {
	defer e.cache.restore(e.cache.mark())
	outer := e.mask
	e.mask = m
	emit()
	e.mask = outer
}

// anyActive returns a mask that all instances share, and that is set if any lane of the current one is.
func (e *emitter) anyActive() *mask {
	some := ir.ConstBool(false)
	for _, at := range e.instances(e.mask.variance) {
		some = e.b.Or(some, e.maskFor(some, e.active(at, 0)))
	}
	return &mask{values: map[instance]*ir.Value{0: some}}
}

// active returns which lanes of an instance may act, as an i1 or a vector of
// them, or nil if all may. The value that it is for has variance v.
func (e *emitter) active(at instance, v variance) *ir.Value {
	var active *ir.Value
	if e.mask != nil {
		active = e.mask.values[at.on(e.mask.variance)]
		v |= e.mask.variance
	}
	if a, k := e.vectorAxis(v); a != nil && a.tail != nil && at.copy(k) == a.copies-1 {
		return e.and(active, e.firstLanes(a.tail, a.lanes))
	}
	return active
}

// realLanes returns how many leading lanes of an instance are iterations of the vector
// loop, or 0 if that is known only at run time.
func (e *emitter) realLanes(a *axis, at instance) int {
	switch {
	case a.tail == nil || at.copy(slices.Index(e.axes, a)) < a.copies-1:
		return a.lanes
	case a.tail.IsConst():
		return min(int(a.tail.Int()), a.lanes)
	}
	return 0
}

// maskFor returns active in a shape that can select x: a scalar counts for all lanes.
func (e *emitter) maskFor(x, active *ir.Value) *ir.Value {
	if active.Type.IsVector() && !x.Type.IsVector() {
		return e.b.Emit(ir.OpAnyLane, ir.I1, active)
	}
	return active
}

func (e *emitter) firstLanes(count *ir.Value, lanes int) *ir.Value {
	if !count.IsConst() {
		return e.b.Emit(ir.OpFirstLanes, ir.Vector(ir.I1, lanes), count)
	}
	return constantMask(lanes, func(lane int) bool { return int64(lane) < count.Int() })
}

func constantMask(lanes int, on func(lane int) bool) *ir.Value {
	elems := make([]*ir.Value, lanes)
	for lane := range elems {
		elems[lane] = ir.ConstBool(on(lane))
	}
	return ir.ConstAggregate(ir.Vector(ir.I1, lanes), elems...)
}

func constants(t *ir.Type, of func(lane int64) int64) *ir.Value {
	elems := make([]*ir.Value, t.Len)
	for lane := range elems {
		elems[lane] = ir.ConstInt(t.Elem, of(int64(lane)))
	}
	return ir.ConstAggregate(t, elems...)
}

// and joins two masks, of which the first may be nil and either may be a scalar.
func (e *emitter) and(x, y *ir.Value) *ir.Value {
	switch {
	case x == nil:
		return y
	case x.Type == y.Type:
		return e.b.And(x, y)
	case x.Type.IsVector():
		x, y = y, x
	}
	return e.b.Select(x, y, ir.Zero(y.Type))
}

// splat returns x with that many lanes.
func (e *emitter) splat(x *ir.Value, lanes int) *ir.Value {
	if x.Type.IsVector() || lanes == 1 {
		return x
	}
	key := cacheKey{splat: x}
	known, ok := e.cache.get(key)
	if !ok || known.value.Type.Len != lanes {
		known.value = e.b.Splat(x, lanes)
		e.cache.set(key, known)
	}
	return known.value
}

// when emits code that runs only if any lane of active, which may be nil, is set.
// Otherwise its result is zero.
func (e *emitter) when(active *ir.Value, emit func() *ir.Value) *ir.Value {
	if active == nil {
		return emit()
	}
	if active.Type.IsVector() {
		active = e.b.Emit(ir.OpAnyLane, ir.I1, active)
	}
	var result []*ir.Value
	result = e.choose(active, func() []*ir.Value {
		if v := emit(); v.Type != ir.Void {
			result = []*ir.Value{v}
		}
		return result
	}, func() []*ir.Value {
		if result == nil {
			return nil
		}
		return []*ir.Value{ir.Zero(result[0].Type)}
	})
	if len(result) == 0 {
		return nil
	}
	return result[0]
}
