package emit

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Where a multiply-add can take a factor from any lane, a register tile loads
// several steps of a row at once, and so needs far fewer loads.

const (
	// laneSteps is how many steps of the sum one turn of such a tile takes.
	laneSteps = 4
	// leastLaneTile is the number of sums from which a tile is worth the longer code.
	leastLaneTile = 16
	// columnRegisters is how many vectors of columns are loaded at a time.
	columnRegisters = 2
	// halfLine is half the bytes of a cache line.
	halfLine = 32
)

// factors returns the operands that a multiply-add multiplies, or nil for another op.
func factors[T any](op ir.Op, args []T) []T {
	switch op {
	case ir.OpFMA:
		return args[:2]
	case ir.OpDot4, ir.OpDot4S, ir.OpDotSquare, ir.OpDotSquareS:
		return args[1:]
	}
	return nil
}

// feedsLanes reports whether l is the sum of a large tile, with one multiply-add of two loads,
// whose bits may be flipped, and there is a register to spare for each row.
func (e *emitter) feedsLanes(l *nest.Loop) bool {
	if !e.cpu.Has(target.LaneOperand) || len(e.axes) != 2 || e.mask != nil || l.Width() > 1 || l.While != nil {
		return false
	}
	rows, columns := e.axes[0], e.axes[1]
	sums := rows.copies * columns.copies
	update := l.OnlyUpdate()
	if update == nil || rows.lanes > 1 || sums < leastLaneTile || sums+rows.copies+columnRegisters > e.cpu.VectorRegs {
		return false
	}
	loads := factors(update.Value.Op, update.Value.Args)
	isOneInstruction := update.Value.Op != ir.OpDot4 || e.cpu.Has(target.Dot4)
	return loads != nil && isOneInstruction && update.Value.Type.Bits >= 32 &&
		!slices.ContainsFunc(loads, func(x *nest.Expr) bool {
			if x.Is(ir.OpXor) && x.Args[1].Kind == nest.KindOutside {
				x = x.Args[0]
			}
			return x.Kind != nest.KindLoad
		})
}

// unrolledForLanes returns l, unrolled if that lets [emitter.loadRowsAsLanes] do more.
func (e *emitter) unrolledForLanes(l *nest.Loop) *nest.Loop {
	if l.Unroll > 1 || l.Leftover || !e.feedsLanes(l) {
		return l
	}
	l = l.WithBody(l.Body...)
	if l.Unroll = laneSteps; e.cpu.HasDotSquares() && l.OnlyUpdate().Value.Type == ir.I32 {
		l.Unroll = 2 // more rows would not fit beside their shuffles
	}
	return l
}

// A place is an address, as a constant distance from a base.
type place struct {
	base   base
	offset int64
}

// A base is a pointer plus some byte counts that are not constants.
type base struct {
	pointer *ir.Value
	steps   string // their IDs
}

func placeOf(access *ir.Value) (at place) {
	var steps []byte
	p := access.Args[0]
	for ; p.Op == ir.OpGEP && p.Elem == ir.I8 && len(p.Args) == 2; p = p.Args[0] {
		if step := p.Args[1]; step.IsConst() {
			at.offset += step.Int()
		} else {
			steps = binary.AppendVarint(steps, int64(step.ID))
		}
	}
	at.base = base{p, string(steps)}
	return at
}

// after returns the load of a t that follows at by that many of them, or nil.
func (at place) after(loads map[place]*ir.Value, t *ir.Type, n int) *ir.Value {
	if load := loads[place{at.base, at.offset + int64(n*t.Size())}]; load != nil && load.Type == t {
		return load
	}
	return nil
}

// arrangeProducts rewrites the current block, which is the whole body of l and passes next to its
// phis. It returns what must be done to the loop's results, or nil.
func (e *emitter) arrangeProducts(l *nest.Loop, before *ir.Block, phis, next []*ir.Value) (restore func(results []*ir.Value)) {
	block := e.b.Block()
	var loads map[place]*ir.Value
	if e.feedsLanes(l) {
		loads = e.loadRowsAsLanes(block)
	}
	if e.cpu.HasDotSquares() {
		restore = e.multiplySquares(before, phis, next)
	}
	if loads != nil {
		orderByColumn(block, loads)
		thinPrefetches(block)
	}
	return restore
}

// loadRowsAsLanes rewrites a block that holds the steps of a loop which feeds lanes, and
// leaves it out of order. It returns the other loads.
func (e *emitter) loadRowsAsLanes(block *ir.Block) map[place]*ir.Value {
	loads := map[place]*ir.Value{}
	var scalars, flips []*ir.Value
	for _, v := range block.Values {
		if v.Op == ir.OpLoad {
			loads[placeOf(v)] = v
		} else if v.Op == ir.OpSplat {
			x := v.Args[0]
			if x.Op == ir.OpXor && x.Args[1].IsConst() && x.Block == block {
				flips, x = append(flips, x), x.Args[0]
			}
			if x.Op == ir.OpLoad && x.Block == block {
				scalars = append(scalars, x)
			}
		}
	}
	stable.Sort(scalars, func(v, w *ir.Value) int { return cmp.Compare(placeOf(v).offset, placeOf(w).offset) })
	for _, first := range scalars {
		if first.Op == ir.OpLoad {
			e.mergeRun(first, loads)
		}
	}
	for _, v := range flips { // those of one vector are merged later
		if lane := v.Args[0]; v.Op == ir.OpXor && lane.Op == ir.OpExtractElement {
			row := lane.Args[0]
			v.Op, v.Args = lane.Op, []*ir.Value{e.b.Xor(row, ir.ConstBits(row.Type, v.Args[1].Bits)), lane.Args[1]}
		}
	}
	return loads
}

// thinPrefetches drops the requests of later steps for a line that an earlier one asks for.
func thinPrefetches(block *ir.Block) {
	var asked []place
	block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool {
		if v.Op != ir.OpPrefetch {
			return false
		}
		at := placeOf(v)
		if slices.ContainsFunc(asked, func(p place) bool { return p.base == at.base && at.offset >= p.offset && at.offset < p.offset+halfLine }) {
			return true
		}
		asked = append(asked, at)
		return false
	})
}

// mergeRun turns a scalar load and its next neighbours into lanes of one vector load.
func (e *emitter) mergeRun(first *ir.Value, loads map[place]*ir.Value) {
	at, t, pointer := placeOf(first), first.Type, first.Args[0]
	lanes := 1
	for lanes*t.Size() < e.cpu.VectorBytes && at.after(loads, t, lanes) != nil {
		lanes++
	}
	if lanes &^= 1; lanes == 0 {
		return
	}
	vector := e.b.Load(ir.Vector(t, lanes), pointer)
	for lane := range lanes {
		load := at.after(loads, t, lane)
		delete(loads, placeOf(load))
		load.Op, load.Args = ir.OpExtractElement, []*ir.Value{vector, word(int64(lane))}
	}
}

// orderByColumn puts together the multiply-adds that share a vector of columns.
// The rows then stay in registers and the columns pass by, in pairs that one
// instruction can load.
func orderByColumn(block *ir.Block, loads map[place]*ir.Value) {
	column := func(v *ir.Value) *ir.Value {
		x := factors(v.Op, v.Args)[0]
		if joinsRows := x.Op == ir.OpShuffle && x.Args[0].Type.Len < x.Type.Len; x.Op != ir.OpSplat && !joinsRows {
			return x
		}
		return factors(v.Op, v.Args)[1]
	}
	values := slices.Clone(block.Values[len(block.Phis()):])
	products := slices.DeleteFunc(slices.Clone(values), func(v *ir.Value) bool { return factors(v.Op, v.Args) == nil })
	step := map[*ir.Value]int{}
	for _, v := range products {
		for _, arg := range v.Args {
			step[v] = max(step[v], step[arg]+1)
		}
	}
	stable.Sort(products, func(v, w *ir.Value) int {
		return cmp.Or(cmp.Compare(step[v], step[w]), cmp.Compare(column(v).ID, column(w).ID))
	})

	block.Values = block.Phis()
	waiting := map[*ir.Value]bool{}
	for _, v := range values {
		waiting[v] = true
	}
	var put func(v *ir.Value)
	put = func(v *ir.Value) {
		if waiting[v] {
			delete(waiting, v)
			for _, arg := range v.Args {
				put(arg)
			}
			block.Values = append(block.Values, v)
		}
	}
	for _, v := range products {
		if c := column(v); waiting[c] && c.Op == ir.OpLoad {
			put(c)
			put(placeOf(c).after(loads, c.Type, 1))
		}
		put(v)
	}
	for _, v := range values {
		put(v)
	}
}
