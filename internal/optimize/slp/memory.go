package slp

import (
	"slices"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

const (
	// maxMove is the most instructions that a load or store is moved past.
	maxMove = 1000
	// shortestRepeat is the fewest bytes of several elements that a load can broadcast.
	shortestRepeat = 16
	// shortestRecord is the fewest bytes that are worth a load and an insertion of their own.
	shortestRecord = 8
	// furthestNeighbour is how far apart, in bytes, two loads may be to count as of one record.
	furthestNeighbour = 1024
)

// memory is a graph's knowledge of loads and stores.
type memory struct {
	windows  map[[2]*ir.Value]*node // by their lowest and highest loads
	places   map[*ir.Value]*opt.Place
	deadline position // when the stores being vectorized need their values
}

func (m *memory) place(v *ir.Value) *opt.Place {
	if m.places == nil {
		m.places, m.windows = map[*ir.Value]*opt.Place{}, map[[2]*ir.Value]*node{}
	}
	if m.places[v] == nil {
		m.places[v] = new(opt.PlaceOf(v))
	}
	return m.places[v]
}

// passes reports whether an access may move down to just after the instruction to.
func (g *graph) passes(access, to *ir.Value) bool {
	way := access.Block.Values[g.index[access.ID]+1 : g.index[to.ID]+1]
	g.budget -= min(len(way), maxMove)
	return len(way) <= maxMove && !slices.ContainsFunc(way, func(v *ir.Value) bool {
		switch {
		case v.Op.IsPure(), v.Op.IsLanewise(), access.Op == ir.OpLoad && (v.Op == ir.OpLoad || v.Op == ir.OpCheck || !v.Op.HasEffect() && v.Op.MayTrap()):
			return false
		case v.Op == ir.OpLoad || v.Op == ir.OpStore:
			return g.place(access).MayOverlap(g.place(v))
		}
		return true // for a store, a check too: a panic must find it done
	})
}

// storesMerge reports whether the stores can all happen at the last of them.
func (g *graph) storesMerge(stores seed) bool {
	_, last := g.span(stores)
	return all(stores, func(store *ir.Value) bool { return g.passes(store, last) })
}

// loads takes the lanes from one load of the memory around them. All between two
// elements that are read can be read, so only its ends need loads of their own.
func (g *graph) loads(lanes []*ir.Value, _ int) *node {
	first := firstOf(lanes)
	if first.Op != ir.OpLoad || !fitsLanes(first.Type) {
		return nil
	}
	origin, size := g.place(first).Origin(), int64(first.Type.Size())
	offset := func(v *ir.Value) int64 { return g.place(v).Offset() - g.place(first).Offset() }
	isNeighbour := func(v *ir.Value) bool {
		return v.Op == ir.OpLoad && v.Block == first.Block && v.Type == first.Type && isPlain(v, v.Type) && g.place(v).Origin() == origin &&
			offset(v)%size == 0 && -furthestNeighbour < offset(v) && offset(v) < furthestNeighbour
	}
	if !all(lanes, isNeighbour) || g.awaitsStores(first) {
		return nil
	}
	g.budget -= len(first.Block.Values)
	own := present(lanes)
	around := slices.DeleteFunc(slices.Clone(first.Block.Values), func(v *ir.Value) bool {
		return !isNeighbour(v) || v.Block == g.deadline.block && g.index[v.ID] > g.deadline.index
	})
	byOffset := func(x, y *ir.Value) int { return int(offset(x) - offset(y)) }
	ends := func(loads []*ir.Value) (low, high *ir.Value, count int) {
		low, high = slices.MinFunc(loads, byOffset), slices.MaxFunc(loads, byOffset)
		return low, high, int((offset(high)-offset(low))/size) + 1
	}

	// Other lanes may share a window over a register's worth of neighbours. These need none if they are a run
	// in order, once or repeated, as the load itself can repeat it.
	low, high, count := ends(own)
	isRun := count == len(lanes) || int64(count)*size >= shortestRepeat
	for i, v := range lanes {
		isRun = isRun && (v == nil || offset(v)-offset(low) == int64(i%count)*size)
	}
	around = append(around, own...)
	start, _, _ := ends(around)
	register := func(v *ir.Value) int64 { return (offset(v) - offset(start)) / int64(g.cpu.VectorBytes) }
	around = append(slices.DeleteFunc(around, func(v *ir.Value) bool { return register(v) != register(low) }), own...)
	if wideLow, wideHigh, wide := ends(around); !isRun && (wide&(wide-1) == 0 || g.masksPay(wide)) && wide <= g.registerLanes(first.Type) &&
		g.seesSame(own, wideLow, wideHigh) {
		low, high, count = wideLow, wideHigh, wide
	}
	if count == 1 || count > g.registerLanes(first.Type) || !g.seesSame(own, low, high) {
		return nil
	}
	return pick(g.window(low, high, count), lanes, func(v *ir.Value) int { return int((offset(v) - offset(low)) / size) })
}

// window returns the load of count elements, from those of one load to another's.
func (g *graph) window(low, high *ir.Value, count int) *node {
	w := g.windows[[2]*ir.Value{low, high}]
	if w == nil {
		w = &node{kind: window, model: low, typ: ir.Vector(low.Type, count), at: g.later(g.after(low), g.after(high))}
		g.windows[[2]*ir.Value{low, high}], g.nodes = w, append(g.nodes, w)
	}
	return w
}

// records takes lanes that are whole records from different places, such as the
// complex numbers of a strided table, from a load of each.
func (g *graph) records(lanes []*ir.Value, _ int) *node {
	if slices.Contains(lanes, nil) || !all(lanes, func(v *ir.Value) bool { return v.Op == ir.OpLoad && isPlain(v, v.Type) }) {
		return nil
	}
	for fields := len(lanes) / 2; fields >= 2 && fields*lanes[0].Type.Size() >= shortestRecord; fields /= 2 {
		if n := g.recordsOf(fields, lanes); n != nil {
			return n
		}
	}
	return nil
}

func (g *graph) recordsOf(fields int, lanes []*ir.Value) *node {
	var parts []*node
	index := map[*ir.Value]int{}
	for record := range slices.Chunk(lanes, fields) {
		whole := g.loads(record, 0)
		if whole == nil || whole.operands[0].typ.Len != fields {
			return nil
		}
		for i, v := range record {
			index[v] = len(parts)*fields + whole.indices[i]
		}
		parts = append(parts, whole.operands[0])
	}
	return pick(g.joined(parts), lanes, func(v *ir.Value) int { return index[v] })
}

// joined returns the concatenation of a power of two of like vectors.
func (g *graph) joined(parts []*node) *node {
	if len(parts) == 1 {
		return parts[0]
	}
	halves := []*node{g.joined(parts[:len(parts)/2]), g.joined(parts[len(parts)/2:])}
	if i := slices.IndexFunc(g.nodes, func(n *node) bool { return n.lanes == nil && slices.Equal(n.operands, halves) }); i >= 0 {
		return g.nodes[i]
	}
	t := ir.Vector(halves[0].typ.Elem, 2*halves[0].typ.Len)
	n := &node{kind: shuffle, typ: t, operands: halves, indices: inOrder(t.Len), at: g.later(halves[0].at, halves[1].at)}
	g.nodes = append(g.nodes, n)
	return n
}

func inOrder(count int) []int {
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
	}
	return indices
}

// seesSame reports whether a window, read once both its ends have been, holds what the loads read.
func (g *graph) seesSame(loads []*ir.Value, low, high *ir.Value) bool {
	_, last := g.span([]*ir.Value{low, high})
	return all(loads, func(load *ir.Value) bool {
		from, to := g.index[last.ID], g.index[load.ID]
		if to <= from {
			return g.passes(load, last)
		}
		return to-from <= maxMove && !slices.ContainsFunc(load.Block.Values[from:to], func(v *ir.Value) bool { return v.Op.HasEffect() && v.Op != ir.OpCheck })
	})
}

// awaitsStores reports whether the loop around a load writes single elements of
// the same array. A vector load that spans such a store must wait for the cache.
func (g *graph) awaitsStores(load *ir.Value) bool {
	l := g.loops.Of(load.Block)
	if l == nil {
		return false
	}
	for _, b := range l.Blocks {
		g.budget -= len(b.Values)
		for _, v := range b.Values {
			if v.Op == ir.OpStore && !v.Args[0].Type.IsVector() && g.place(v).Origin().Base == g.place(load).Origin().Base &&
				!slices.ContainsFunc(g.roots, func(r root) bool { return r.merged && slices.Contains(r.seed, v) }) {
				return true
			}
		}
	}
	return false
}
