package emit

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const (
	// MaxInterleave is the most elements from lane to lane for which whole vectors
	// are loaded and taken apart. Beyond it, lanes are loaded as rows and transposed.
	MaxInterleave = 4
	// blockBytes is the part of a register within which shuffles are cheapest.
	blockBytes = 16
)

// statements is the list being emitted. Accesses whose lanes lie apart are served
// together with their neighbours in it: the r, g and b of a pixel, or a run of
// elements in one row.
type statements struct {
	list    []nest.Stmt
	loads   []*nest.Access // that the list is certain to make; nil until asked
	reads   nest.Set       // nil until asked
	waiting []store
}

// loadsFrom reports whether any of the statements loads from the array.
func (s *statements) loadsFrom(n *nest.Nest, array *nest.Array) bool {
	if s.reads == nil {
		s.reads = nest.Set{}.Union(n.Reads(s.list...))
	}
	return s.reads.Has(array.Place)
}

// neighbours returns the loads of the current list that lie a whole number of
// elements from a, by that number.
func (e *emitter) neighbours(a *nest.Access) map[int64]*nest.Access {
	if e.block.loads == nil {
		var find func(*nest.Expr)
		find = e.n.Visitor(func(x *nest.Expr) bool {
			if x.Kind == nest.KindChoose {
				find(x.Args[0])
			} else if x.Kind == nest.KindLoad {
				e.block.loads = append(e.block.loads, x.Access)
			}
			return x.Risky && x.Kind != nest.KindChoose
		})
		for _, s := range e.block.list {
			e.n.Exprs(s, find)
		}
	}
	near := map[int64]*nest.Access{0: a}
	for _, other := range e.block.loads {
		// A subscript that reads a variable may mean another element later in the list.
		if d, ok := other.Distance(a); ok && other.Type == a.Type && d%a.Size() == 0 && !a.Uses.Meets(e.n.Vars()) {
			near[d/a.Size()] = other
		}
	}
	return near
}

// run returns the first of as many neighbours in a row as it can find around 0, a
// power of two and at most limit. It keeps to one grid, so that runs seldom overlap.
func run[T comparable](near map[int64]T, limit int) (first int64, count int) {
	var none T
	lo, hi := int64(0), int64(1)
	for near[lo-1] != none {
		lo--
	}
	for near[hi] != none {
		hi++
	}
	size := min(int64(limit), 1<<(bits.Len64(uint64(hi-lo))-1))
	if first = lo + -lo/size*size; first+size > hi {
		size = 1 << bits.Len64(uint64(hi-first-1))
		first = hi - size
	}
	return first, int(size)
}

// interleaving returns the elements from lane to lane, if they are few.
func (e *emitter) interleaving(a *nest.Access, axis *axis) (int, bool) {
	step, regular := e.laneStep(a, axis)
	bytes, isConst := step.Const()
	return int(bytes / a.Size()), regular && isConst && bytes > 0 && bytes%a.Size() == 0 && bytes <= MaxInterleave*a.Size()
}

// loadStrided loads an instance of a, all of whose real lanes are active, and notes
// the neighbours that come with it.
func (e *emitter) loadStrided(a *nest.Access, axis *axis, at instance) *ir.Value {
	near := e.neighbours(a)
	var first int64
	var columns []*ir.Value
	if period, ok := e.interleaving(a, axis); ok && e.realLanes(axis, at) == axis.lanes {
		lowest := int64(0)
		for d := range near {
			lowest = min(lowest, d)
		}
		first = lowest + -lowest/int64(period)*int64(period)
		for near[first] == nil {
			first++
		}
		fields := period
		for near[first+int64(fields)-1] == nil {
			fields--
		}
		columns = e.deinterleave(e.offset(e.address(a, at), first*a.Size()), a.Type, axis.lanes, period, fields)
	} else {
		count := axis.lanes
		if e.movesAsWords(a, axis) {
			count = max(count, min(blockBytes, axis.lanes*ir.I32.Size())/a.Type.Size())
		}
		first, count = run(near, count)
		// Lanes past the loop's end repeat the last real one.
		columns = e.loadRows(a, axis, count, func(lane int) *ir.Value {
			return e.offset(e.lane(a, axis, at, min(lane, e.realLanes(axis, at)-1)), first*a.Size())
		})
	}
	return e.noteNeighbours(near, at, first, columns)
}

// noteNeighbours remembers the columns as those of the near loads from first on, and returns that of number 0.
func (e *emitter) noteNeighbours(near map[int64]*nest.Access, at instance, first int64, columns []*ir.Value) *ir.Value {
	for i, column := range columns {
		other := near[first+int64(i)]
		if other == nil || slices.ContainsFunc(e.block.waiting, func(s store) bool { return e.disturbs(s, other, at) }) {
			continue
		}
		key, valid := e.element(other, at)
		if known, ok := e.cache.get(key); !ok || !valid(known) {
			e.cache.set(key, cached{column, e.clock})
		}
	}
	return columns[-first]
}

// deinterleave loads the first fields of lanes records of period elements each. It
// reads nothing past the last of those.
func (e *emitter) deinterleave(p *ir.Value, t *ir.Type, lanes, period, fields int) []*ir.Value {
	columns := make([]*ir.Value, fields)
	if record := period * t.Bits; (fields == period || e.cpu.Has(target.MaskedMemory) || lanes >= 4) && t.IsInt() && (record == 16 || record == 32) {
		var words *ir.Value
		if wide := ir.Vector(ir.Int(record), lanes); fields == period {
			words = e.b.Load(wide, p)
		} else if !e.cpu.Has(target.MaskedMemory) {
			// The upper half starts early, so as to end at the last field, and is shifted back.
			half, spare := ir.Vector(wide.Elem, lanes/2), (period-fields)*t.Size()
			upper := e.b.Load(half, e.offset(p, int64(half.Size()-spare)))
			words = e.concat([]*ir.Value{e.b.Load(half, p), e.b.LShr(upper, ir.ConstInt(half, int64(8*spare)))})
		} else {
			upToLast := e.firstLanes(word(int64((lanes-1)*period+fields)), lanes*period)
			words = e.b.Convert(ir.OpBitcast, e.b.Emit(ir.OpMaskedLoad, ir.Vector(t, lanes*period), p, upToLast), wide)
		}
		for f := range columns {
			columns[f] = e.field(words, t, f)
		}
		return columns
	}
	starts, parts := make([]int, period), make([]*ir.Value, period)
	for i := range parts {
		starts[i] = min(i*lanes, (lanes-1)*period+fields-lanes)
		parts[i] = e.b.Load(ir.Vector(t, lanes), e.offset(p, int64(starts[i]*t.Size())))
	}
	if period == 4 && fields == period { // two rounds take fewer shuffles than picking each field
		for range 2 {
			old := slices.Clone(parts)
			for i := range parts {
				parts[i] = e.shuffle(old[i%2*2], old[i%2*2+1], lanes, func(lane int) int { return 2*lane + i/2 })
			}
		}
		return parts
	}
	for f := range columns {
		columns[f] = e.pick(parts, func(lane int) (part, index int) {
			element := lane*period + f
			return element / lanes, element - starts[element/lanes]
		})
	}
	return columns
}

// pick returns a vector like the parts, each lane from one of them.
func (e *emitter) pick(parts []*ir.Value, source func(lane int) (part, index int)) *ir.Value {
	lanes, result := parts[0].Type.Len, parts[0]
	for k := 1; k < len(parts); k++ {
		result = e.shuffle(result, parts[k], lanes, func(lane int) int {
			switch part, index := source(lane); {
			case part == k:
				return lanes + index
			case part > k:
				return -1
			case k == 1:
				return index
			}
			return lane
		})
	}
	return result
}

// loadRows loads count neighbouring elements from where each lane starts, and returns them by element.
func (e *emitter) loadRows(a *nest.Access, axis *axis, count int, start func(lane int) *ir.Value) []*ir.Value {
	perWord := ir.I32.Size() / a.Type.Size()
	if !e.movesAsWords(a, axis) || count < perWord {
		return e.loadRowsOf(a.Type, axis, count, start)
	}
	var columns []*ir.Value
	for _, words := range e.loadRowsOf(ir.I32, axis, count/perWord, start) {
		for field := range perWord {
			columns = append(columns, e.field(words, a.Type, field))
		}
	}
	return columns
}

// movesAsWords reports whether a's are narrow integers that will be widened. Those
// are transposed fastest as the words that hold them.
func (e *emitter) movesAsWords(a *nest.Access, axis *axis) bool {
	return a.Type.IsInt() && a.Type.Size() < ir.I32.Size() && axis.lanes*ir.I32.Size() <= e.cpu.VectorBytes
}

// field returns the i'th integer of type t in each lane of words.
func (e *emitter) field(words *ir.Value, t *ir.Type, i int) *ir.Value {
	return e.b.Convert(ir.OpTrunc, e.b.LShr(words, ir.ConstInt(words.Type, int64(i*t.Bits))), ir.Vector(t, words.Type.Len))
}

// loadRowsOf is loadRows for count elements of another type.
func (e *emitter) loadRowsOf(elem *ir.Type, axis *axis, count int, start func(lane int) *ir.Value) []*ir.Value {
	rows := make([]*ir.Value, count)
	for r := range rows {
		var pieces []*ir.Value
		for lane := r; lane < axis.lanes; lane += count {
			t := elem
			if count > 1 {
				t = ir.Vector(t, count)
			}
			pieces = append(pieces, e.b.Load(t, start(lane)))
		}
		rows[r] = e.concat(pieces)
	}
	return e.transpose(rows)
}

func (e *emitter) concat(pieces []*ir.Value) *ir.Value {
	if t := pieces[0].Type; !t.IsVector() {
		// Lanes go into blocks first, since inserting into an upper block costs more.
		per := min(len(pieces), blockBytes/t.Size())
		var blocks []*ir.Value
		for chunk := range slices.Chunk(pieces, per) {
			block := ir.Zero(ir.Vector(t, per))
			for i, x := range chunk {
				block = e.b.InsertElement(block, x, ir.ConstInt(ir.I32, int64(i)))
			}
			blocks = append(blocks, block)
		}
		pieces = blocks
	}
	if len(pieces) == 1 {
		return pieces[0]
	}
	low, high := e.concat(pieces[:len(pieces)/2]), e.concat(pieces[len(pieces)/2:])
	return e.shuffle(low, high, 2*low.Type.Len, func(lane int) int { return lane })
}

// transpose transposes each square of len(rows) lanes in the vectors: first within
// blocks, by interleaving, then by moving whole blocks.
func (e *emitter) transpose(rows []*ir.Value) []*ir.Value {
	size, lanes := len(rows), rows[0].Type.Len
	block := min(size, blockBytes/rows[0].Type.Elem.Size())
	rows = slices.Clone(rows)
	for group := range slices.Chunk(rows, block) {
		for step := 1; step < block; step *= 2 {
			old := slices.Clone(group)
			for i := range group {
				group[i] = e.shuffle(old[i/2], old[i/2+block/2], lanes, func(lane int) int {
					return lane%2*lanes + lane/block*block + i%2*block/2 + lane%block/2
				})
			}
		}
	}
	blocks := size / block
	for column := range block {
		for step := 1; step < blocks; step *= 2 {
			old := slices.Clone(rows)
			for i := range blocks {
				pair, odd := i%(blocks/2)*2, i/(blocks/2)
				rows[i*block+column] = e.shuffle(old[pair*block+column], old[(pair+1)*block+column], lanes, func(lane int) int {
					from := lane%size/block*2 + odd
					return from/blocks*lanes + lane/size*size + from%blocks*block + lane%block
				})
			}
		}
	}
	return rows
}

// flushStores emits the waiting stores, none of which overlap, neighbours together.
func (e *emitter) flushStores() {
	waiting := e.block.waiting
	e.block.waiting = nil
	done := make([]bool, len(waiting))
	for i, s := range waiting {
		if done[i] {
			continue
		}
		near := map[int64]*store{}
		for j, other := range waiting {
			if d, ok := e.distance(other, s); ok && other.access.Type == s.access.Type && d%s.access.Size() == 0 {
				near[d/s.access.Size()] = &waiting[j]
			}
		}
		first, count := e.storeStrided(s, near)
		for j := range waiting {
			for d := range int64(count) {
				done[j] = done[j] || near[first+d] == &waiting[j]
			}
		}
	}
}

// distance returns the bytes from each lane of t to the same lane of s, if that is a
// constant. They may belong to different rows of a tile.
func (e *emitter) distance(s, t store) (int64, bool) {
	d, ok := s.access.Distance(t.access)
	_, vector := e.vectorAxis(e.variance(t.access.Uses))
	for k, axis := range e.axes {
		if apart := int64(s.at.copy(k) - t.at.copy(k)); apart != 0 {
			step, isConst := t.access.Offset.Coef(axis.loop.Counter.Atom).Const()
			d, ok = d+apart*step, ok && isConst && k != vector && !t.access.Array.Rows
		}
	}
	return d, ok
}

// storeStrided stores s with some of its neighbours, and returns which.
func (e *emitter) storeStrided(s store, near map[int64]*store) (first int64, count int) {
	a := s.access
	axis, _ := e.vectorAxis(e.variance(a.Uses))
	if s.active != nil {
		return e.storeMasked(s, near, axis)
	}
	lanes := e.realLanes(axis, s.at)
	values := func() (list []*ir.Value) {
		for d := range int64(count) {
			list = append(list, near[first+d].value)
		}
		return list
	}
	if period, ok := e.interleaving(a, axis); ok && lanes == axis.lanes {
		first = slices.Min(slices.Collect(maps.Keys(near)))
		first += -first / int64(period) * int64(period)
		fields := make([]*ir.Value, period)
		for f := range fields {
			if other := near[first+int64(f)]; other != nil {
				fields[f] = other.value
			}
		}
		if !slices.Contains(fields, nil) || e.cpu.Has(target.MaskedMemory) {
			e.interleave(e.offset(e.address(a, s.at), first*a.Size()), s.value.Type, fields)
			return first, period
		}
	}
	if first, count = run(near, axis.lanes); count == 1 {
		e.scatter(s, axis, e.firstLanes(word(int64(lanes)), axis.lanes))
		return first, count
	}
	for r, row := range e.transpose(values()) {
		for lane := r; lane < lanes; lane += count {
			piece := row
			if count < axis.lanes {
				piece = e.shuffle(row, row, count, func(i int) int { return lane - r + i })
			}
			e.b.Store(piece, e.offset(e.lane(a, axis, s.at, lane), first*a.Size()))
		}
	}
	return first, count
}

// interleave stores records that have one lane of each of the fields, which are of
// type t. It leaves the places of nil fields as they are.
func (e *emitter) interleave(p *ir.Value, t *ir.Type, fields []*ir.Value) {
	period := len(fields)
	put := func(x *ir.Value, first int) {
		at := e.offset(p, int64(first*t.Elem.Size()))
		if !slices.Contains(fields, nil) {
			e.b.Store(x, at)
			return
		}
		lanes := x.Type.StoreSize() / t.Elem.Size()
		if x.Type.Len != lanes {
			x = e.b.Convert(ir.OpBitcast, x, ir.Vector(t.Elem, lanes))
		}
		e.b.Emit(ir.OpMaskedStore, ir.Void, x, at, constantMask(lanes, func(lane int) bool { return fields[(first+lane)%period] != nil }))
	}
	filled := slices.Clone(fields)
	for f, field := range filled {
		filled[f] = cmp.Or(field, ir.Zero(t))
	}
	if record := period * t.Elem.Bits; t.Elem.IsInt() && (record == 16 || record == 32) {
		put(e.asWords(filled), 0)
		return
	}
	for i := range period {
		put(e.pick(filled, func(lane int) (part, index int) {
			element := i*t.Len + lane
			return element % period, element / period
		}), i*t.Len)
	}
}

// asWords returns integers that each hold one lane of all the narrow fields.
func (e *emitter) asWords(fields []*ir.Value) *ir.Value {
	t := fields[0].Type
	wide := ir.Vector(ir.Int(len(fields)*t.Elem.Bits), t.Len)
	words := e.b.Convert(ir.OpZExt, fields[0], wide)
	for f, field := range fields[1:] {
		words = e.b.Or(words, e.b.Shl(e.b.Convert(ir.OpZExt, field, wide), ir.ConstInt(wide, int64((f+1)*t.Elem.Bits))))
	}
	return words
}
