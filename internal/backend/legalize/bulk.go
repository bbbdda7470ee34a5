package legalize

import "github.com/quern/quern/ir"

// Memory is moved and set in blocks of a few registers. The last block overlaps
// the one before it, and less than a block is covered by two overlapping runs,
// so no loop has a remainder.

func (l limits) blockBytes() int { return max(64, 2*l.registerBytes) }

func runType(bytes int) *ir.Type {
	if bytes <= 8 {
		return ir.Int(8 * bytes)
	}
	return ir.Vector(ir.I8, bytes)
}

// bySize calls ends with the type of two runs that cover n bytes and the offset
// of the second, or blocks with the offset of the last block.
func (e emitter) bySize(n *ir.Value, ends, blocks func(t *ir.Type, last *ir.Value)) {
	block := e.blockBytes()
	if n.IsConst() {
		switch bytes := int(n.Int()); {
		case bytes > 2*block:
			blocks(runType(block), index(bytes-block))
		case bytes > 0:
			size := floorPowerOfTwo(bytes)
			ends(runType(size), index(bytes-size))
		}
		return
	}
	var from func(size int, cover func(*ir.Type, *ir.Value)) *ir.Value
	from = func(size int, cover func(*ir.Type, *ir.Value)) *ir.Value {
		if size == 0 {
			return nil
		}
		return e.choose(e.ICmp(ir.SGE, n, index(size)),
			func() *ir.Value { cover(runType(size), e.Sub(n, index(size))); return nil },
			func() *ir.Value { return from(size/2, ends) })
	}
	from(block, blocks)
}

// eachBlock loops over the multiples of a block's size that are below limit.
func (e emitter) eachBlock(limit *ir.Value, body func(offset *ir.Value)) {
	e.Loop(index(0), limit, index(e.blockBytes()), nil, func(offset *ir.Value, _ []*ir.Value) []*ir.Value {
		body(offset)
		return nil
	})
}

func (e emitter) memSet(to, fill, n *ir.Value) *ir.Value {
	pattern := func(t *ir.Type) *ir.Value {
		if t.IsVector() {
			return e.Splat(fill, t.Len)
		}
		return e.resize(ir.OpZExt, e.withConst(ir.OpMul, e.resize(ir.OpZExt, fill, ir.I64), repeat(1, 8)), t)
	}
	e.bySize(n, func(t *ir.Type, last *ir.Value) {
		x := pattern(t)
		e.Store(x, to)
		if !last.IsInt(0) {
			e.Store(x, e.GEP(ir.I8, to, last))
		}
	}, func(t *ir.Type, last *ir.Value) {
		x := pattern(t)
		e.eachBlock(last, func(offset *ir.Value) { e.Store(x, e.GEP(ir.I8, to, offset)) })
		e.Store(x, e.GEP(ir.I8, to, last))
	})
	return nil
}

func (e emitter) memMove(to, from, n *ir.Value) *ir.Value {
	// around moves the run at offset, reading it before the other moves and writing it after.
	around := func(t *ir.Type, offset *ir.Value, others func()) *ir.Value {
		x := e.Load(t, e.GEP(ir.I8, from, offset))
		others()
		e.Store(x, e.GEP(ir.I8, to, offset))
		return nil
	}
	move := func(t *ir.Type, offset *ir.Value) { around(t, offset, func() {}) }
	e.bySize(n, func(t *ir.Type, last *ir.Value) {
		around(t, last, func() {
			if !last.IsInt(0) {
				move(t, index(0))
			}
		})
	}, func(t *ir.Type, last *ir.Value) {
		gap := e.Sub(e.Convert(ir.OpPtrToInt, to, ir.I64), e.Convert(ir.OpPtrToInt, from, ir.I64))
		upwards := func() { e.eachBlock(last, func(offset *ir.Value) { move(t, offset) }) }
		downwards := func() { e.eachBlock(last, func(offset *ir.Value) { move(t, e.Sub(last, offset)) }) }
		e.choose(e.ICmp(ir.UGE, gap, n),
			func() *ir.Value { return around(t, last, upwards) },
			func() *ir.Value { return around(t, index(0), downwards) })
	})
	return nil
}
