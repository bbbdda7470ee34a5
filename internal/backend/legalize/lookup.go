package legalize

import "github.com/quern/quern/ir"

// A back end sees a look-up only with a table of the result's type. What it lacks
// is made of look-ups in narrower lanes, or in halves of the table.

func (e emitter) lookup(table, indices *ir.Value, entries int) *ir.Value {
	return e.Emit(ir.OpLookup, indices.Type, table, indices, index(entries))
}

// cycled returns that many lanes, which repeat n lanes of x from first on.
func (e emitter) cycled(x *ir.Value, first, n, lanes int) *ir.Value {
	picked := make([]int, lanes)
	for i := range picked {
		picked[i] = first + i%n
	}
	return e.permute(x, picked)
}

// looksUp reports whether one instruction reads t from a table of that many entries.
func (e emitter) looksUp(t *ir.Type, entries int) bool {
	t = ir.Vector(t.Elem, e.pieceLanes(t))
	x := &ir.Value{Op: ir.OpParam, Type: t}
	return entries <= t.Len && e.machine.Selects(&ir.Value{Op: ir.OpLookup, Type: t, Args: []*ir.Value{x, x, index(entries)}})
}

func (e emitter) expandLookup(table, indices *ir.Value, entries int) *ir.Value {
	t, bits := indices.Type, width(indices)
	if lanes := max(ceilPowerOfTwo(t.Len), min(entries, e.registerBytes*8/bits)); lanes != t.Len {
		return e.slice(e.lookup(table, e.cycled(indices, 0, t.Len, lanes), entries), 0, t.Len)
	}
	if e.looksUp(t, entries) {
		return e.lookup(e.cycled(table, 0, entries, t.Len), indices, entries)
	}
	for _, part := range []int{32, 8} {
		if parts := bits / part; parts > 1 && e.looksUp(ir.Vector(ir.Int(part), t.Len*parts), entries*parts) {
			return e.bitcast(e.lookup(e.regroup(e.cycled(table, 0, entries, t.Len), part), e.partIndices(indices, part), entries*parts), t)
		}
	}
	half := entries / 2
	within := e.withConst(ir.OpAnd, indices, uint64(half-1))
	from := func(first int) *ir.Value {
		if half == 1 {
			return e.Splat(e.lane(table, first), t.Len)
		}
		return e.lookup(e.slice(table, first, half), within, half)
	}
	return e.Select(e.ICmp(ir.EQ, within, indices), from(0), from(half))
}

// partIndices turns indices of lanes into those of their parts, which have that many bits.
func (e emitter) partIndices(indices *ir.Value, bits int) *ir.Value {
	parts := width(indices) / bits
	scaled := e.regroup(e.withConst(ir.OpMul, indices, uint64(parts)), bits)
	lowest := make([]int, scaled.Type.Len)
	for i := range lowest {
		lowest[i] = i &^ (parts - 1)
	}
	return e.Add(e.permute(scaled, lowest), constantVector(scaled.Type, func(i int) uint64 { return uint64(i % parts) }))
}

// quadSources holds, for each of four lanes, two bits for each mask of four: the lane that moves there.
var quadSources = func() (sources [4]uint64) {
	for mask := range 16 {
		to := 0
		for from := range 4 {
			if mask>>from&1 != 0 {
				sources[to] |= uint64(from) << (2 * mask)
				to++
			}
		}
	}
	return sources
}()

func (e emitter) expandCompress(x, bits *ir.Value) *ir.Value {
	t, ints := x.Type, e.asInts(x)
	compress := func(x, bits *ir.Value) *ir.Value { return e.Emit(ir.OpCompress, x.Type, x, bits) }
	words := t.WithScalar(ir.I32)
	switch lanes := max(ceilPowerOfTwo(t.Len), 4); {
	case lanes != t.Len:
		return e.slice(compress(e.cycled(x, 0, t.Len, lanes), bits), 0, t.Len)
	case width(x) < 32 && e.fits(words) && e.machine.Selects(&ir.Value{Op: ir.OpCompress, Type: words, Args: []*ir.Value{{Op: ir.OpParam, Type: words}, bits}}):
		return e.bitcast(e.Convert(ir.OpTrunc, compress(e.Convert(ir.OpZExt, ints, words), bits), ints.Type), t)
	case lanes == 4:
		counts := e.Splat(e.resize(ir.OpZExt, e.Add(bits, bits), ir.I32), 4)
		sources := e.withConst(ir.OpAnd, e.LShr(constantVector(words, func(i int) uint64 { return quadSources[i] }), counts), 3)
		return e.bitcast(e.lookup(ints, e.resize(ir.OpZExt, sources, ints.Type.Elem), 4), t)
	}
	// The upper half moves down to where the lanes that the lower half keeps end.
	half := t.Len / 2
	lowBits := e.withConst(ir.OpAnd, bits, 1<<half-1)
	both := e.concat(compress(e.slice(ints, 0, half), lowBits), compress(e.slice(ints, half, half), e.shift(ir.OpLShr, bits, half)))
	kept, lane := e.Splat(e.resize(ir.OpZExt, e.Op(ir.OpCtPop, lowBits), ints.Type.Elem), t.Len), laneNumbers(ints.Type)
	moved := e.withConst(ir.OpAdd, e.Sub(lane, kept), uint64(half))
	return e.bitcast(e.lookup(both, e.Select(e.ICmp(ir.SLT, lane, kept), lane, moved), t.Len), t)
}
