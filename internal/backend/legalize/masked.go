package legalize

import "github.com/quern/quern/ir"

// A masked access that the machine lacks becomes one plain access when all lanes
// are on. Otherwise the first n lanes take one access for each bit of n. Other masks
// come from data, which would mispredict a branch for each lane.

// pageBytes divides the size of every system's pages.
const pageBytes = 4096

// manyLanes is how many it takes to repay a loop over the active ones.
const manyLanes = 8

func (e emitter) maskedLoad(t *ir.Type, pointer, mask *ir.Value) *ir.Value {
	if isConstant(mask) {
		return e.loadFixed(t, pointer, mask, 0)
	}
	if mask.Op == ir.OpFirstLanes {
		return e.choose(e.allLanes(mask), func() *ir.Value { return e.Load(t, pointer) }, func() *ir.Value {
			return e.loadFirst(t, pointer, e.Op(ir.OpSMax, mask.Args[0], index(0)))
		})
	}
	// All of an active lane's page can be read.
	return e.choose(e.Emit(ir.OpAnyLane, ir.I1, mask), func() *ir.Value {
		inPage, before := e.And(e.Convert(ir.OpPtrToInt, pointer, ir.I64), index(pageBytes-1)), e.Block()
		defer func() { before.Terminator().With(ir.Unlikely) }()
		return e.choose(e.ICmp(ir.UGT, inPage, index(pageBytes-t.StoreSize())),
			func() *ir.Value {
				return e.loadLanes(t, mask, func(lane int) *ir.Value { return e.offset(t.Elem, pointer, lane) })
			},
			func() *ir.Value { return e.Select(mask, e.Load(t, pointer), ir.Zero(t)) })
	}, func() *ir.Value { return ir.Zero(t) })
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
		if x.Type.Len >= manyLanes && width(x) < 32 {
			e.storeActive(x, pointer, mask)
			return nil
		}
		ints := e.maskAsInts(mask, x.Type.Len)
		for i := range x.Type.Len {
			e.When(e.intsAsMask(e.lane(ints, i)), func() { e.Store(e.lane(x, i), e.offset(x.Type.Elem, pointer, i)) })
		}
		return nil
	})
}

// storeActive goes through the active lanes of x, which are narrow, in a loop.
func (e emitter) storeActive(x, pointer, mask *ir.Value) {
	var words []*ir.Value
	all := e.regroup(e.asInts(x), 64)
	for i := range all.Type.Lanes() {
		words = append(words, e.lane(all, i))
	}
	active := e.resize(ir.OpZExt, e.bitcast(mask, ir.Int(x.Type.Len)), ir.I64)
	before, loop, done := e.Block(), e.NewBlock("lane"), e.NewBlock("lanes.done")
	e.CondBr(e.ICmp(ir.NE, active, index(0)), loop, done)
	e.SetBlock(loop)
	left := e.Phi(ir.I64)
	lane := e.Op(ir.OpCttz, left)
	bit := e.withConst(ir.OpMul, lane, uint64(width(x)))
	for place := uint64(64); len(words) > 1; place *= 2 {
		odd := e.ICmp(ir.NE, e.withConst(ir.OpAnd, bit, place), index(0))
		for i := range len(words) / 2 {
			words[i] = e.Select(odd, words[2*i+1], words[2*i])
		}
		words = words[:len(words)/2]
	}
	elem := ir.Int(width(x))
	e.Store(e.Convert(ir.OpTrunc, e.LShr(words[0], e.withConst(ir.OpAnd, bit, 63)), elem), e.GEP(elem, pointer, lane))
	rest := e.And(left, e.Add(left, index(-1)))
	left.AddIncoming(active, before)
	left.AddIncoming(rest, loop)
	e.CondBr(e.ICmp(ir.NE, rest, index(0)), loop, done).With(ir.Bounded)
	e.SetBlock(done)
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
