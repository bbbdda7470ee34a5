package legalize

import "github.com/quern/quern/ir"

// A masked access that the machine lacks becomes one plain access when all lanes
// are on. Otherwise the first n lanes take one access for each bit of n, and
// any other mask takes one for each lane.

func (e emitter) maskedLoad(t *ir.Type, pointer, mask *ir.Value) *ir.Value {
	if isConstant(mask) {
		return e.loadFixed(t, pointer, mask, 0)
	}
	return e.choose(e.allLanes(mask), func() *ir.Value { return e.Load(t, pointer) }, func() *ir.Value {
		if mask.Op == ir.OpFirstLanes {
			return e.loadFirst(t, pointer, e.Op(ir.OpSMax, mask.Args[0], index(0)))
		}
		return e.loadLanes(t, mask, func(lane int) *ir.Value { return e.offset(t.Elem, pointer, lane) })
	})
}

func (e emitter) maskedStore(x, pointer, mask *ir.Value) *ir.Value {
	if isConstant(mask) {
		e.storeFixed(x, pointer, mask, 0, x.Type.Len)
		return nil
	}
	return e.choose(e.allLanes(mask), func() *ir.Value { e.Store(x, pointer); return nil }, func() *ir.Value {
		if mask.Op == ir.OpFirstLanes {
			e.storeFirst(x, pointer, e.Op(ir.OpSMax, mask.Args[0], index(0)))
			return nil
		}
		ints := e.maskAsInts(mask, x.Type.Len)
		for i := range x.Type.Len {
			e.When(e.intsAsMask(e.lane(ints, i)), func() { e.Store(e.lane(x, i), e.offset(x.Type.Elem, pointer, i)) })
		}
		return nil
	})
}

func (e emitter) gather(t *ir.Type, pointer, indices, mask *ir.Value) *ir.Value {
	return e.loadLanes(t, mask, func(lane int) *ir.Value {
		return e.GEP(t.Elem, pointer, e.resize(ir.OpSExt, e.lane(indices, lane), ir.I64))
	})
}

func (e emitter) allLanes(mask *ir.Value) *ir.Value {
	if mask.Op == ir.OpFirstLanes {
		return e.ICmp(ir.SGE, mask.Args[0], index(mask.Type.Len))
	}
	return e.Not(e.Emit(ir.OpAnyLane, ir.I1, e.Not(mask)))
}

// lanesOn counts how many of n lanes of a constant mask are on.
func lanesOn(mask *ir.Value, first, n int) int {
	on := 0
	for i := range n {
		on += int(constantPart(mask, first+i, ir.I1).Bits)
	}
	return on
}

func (e emitter) loadFixed(t *ir.Type, pointer, mask *ir.Value, first int) *ir.Value {
	n := t.Lanes()
	switch lanesOn(mask, first, n) {
	case 0:
		return ir.Zero(t)
	case n:
		return e.Load(t, e.offset(t.Scalar(), pointer, first))
	}
	half := vectorOf(t.Elem, n/2)
	return e.concat(e.loadFixed(half, pointer, mask, first), e.loadFixed(half, pointer, mask, first+n/2))
}

func (e emitter) storeFixed(x, pointer, mask *ir.Value, first, n int) {
	switch lanesOn(mask, first, n) {
	case 0:
	case n:
		e.Store(e.slice(x, first, n), e.offset(x.Type.Elem, pointer, first))
	default:
		e.storeFixed(x, pointer, mask, first, n/2)
		e.storeFixed(x, pointer, mask, first+n/2, n/2)
	}
}

// run returns whether n has the bit size, and where the elements start that this bit stands for.
func (e emitter) run(elem *ir.Type, pointer, n *ir.Value, size int) (present, start *ir.Value) {
	present = e.ICmp(ir.NE, e.And(n, index(size)), index(0))
	return present, e.GEP(elem, pointer, e.And(n, index(-2*size)))
}

// loadFirst loads n lanes, fewer than t has, working back from the last.
func (e emitter) loadFirst(t *ir.Type, pointer, n *ir.Value) *ir.Value {
	tail := ir.Zero(t.Elem)
	for size := 1; size < t.Len; size *= 2 {
		present, start := e.run(t.Elem, pointer, n, size)
		tail = e.choose(present,
			func() *ir.Value { return e.concat(e.Load(tail.Type, start), tail) },
			func() *ir.Value { return e.concat(tail, ir.Zero(tail.Type)) })
	}
	return tail
}

// storeFirst stores n lanes, fewer than x has.
func (e emitter) storeFirst(x, pointer, n *ir.Value) {
	elem := x.Type.Elem
	for size := x.Type.Len / 2; size > 0; size /= 2 {
		present, start := e.run(elem, pointer, n, size)
		low := e.slice(x, 0, size)
		x = e.choose(present,
			func() *ir.Value { e.Store(low, start); return e.slice(x, size, size) },
			func() *ir.Value { return low })
	}
}

func (e emitter) loadLanes(t *ir.Type, mask *ir.Value, address func(lane int) *ir.Value) *ir.Value {
	result, ints := ir.Zero(t), mask
	if !isConstant(mask) && mask.Op != ir.OpFirstLanes {
		ints = e.maskAsInts(mask, t.Len)
	}
	for i := range t.Len {
		load := func() *ir.Value { return e.InsertElement(result, e.Load(t.Elem, address(i)), index(i)) }
		skip := func() *ir.Value { return result }
		switch {
		case mask.Op == ir.OpFirstLanes:
			result = e.choose(e.ICmp(ir.SGT, mask.Args[0], index(i)), load, skip)
		case !isConstant(mask):
			result = e.choose(e.intsAsMask(e.lane(ints, i)), load, skip)
		case lanesOn(mask, i, 1) == 1:
			result = load()
		}
	}
	return result
}
