package search

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Limits on a filter, whose loop is copied once as vectors and once as scalars.
const (
	maxFilterSize = 300
	maxArms       = 4
	maxColumns    = 8
	// leastEarlyWork is the arithmetic that repays buffers when there is no branch to save.
	leastEarlyWork = 6
)

// A filter is an innermost loop whose data pick the iterations that act, or where they
// do: one that fills a list, or counts into bins. What needs only the loop's inputs is
// early, and runs on vectors for a strip of iterations. They compress the operands of the
// iterations that act into buffers, from which the late instructions then run without a branch.
type filter struct {
	*search
	counters, carried []*ir.Value
	// early holds the values that run on vectors, besides those with steps.
	early map[*ir.Value]bool
	arms  []*arm
	armOf map[*ir.Block]*arm
	// rare holds the blocks that go back to Go, as append does for more room. A strip that
	// would reach one is left to the source's loop.
	rare map[*ir.Block]bool
	// bounds lists the conditions that a strip must meet throughout.
	bounds []wanted
	// reads lists the early loads, in order.
	reads []*ir.Value
	// guarded says that a branch on the counters may be what makes a load safe.
	guarded bool
}

// A wanted is a condition with the value that it must have.
type wanted struct {
	cond *ir.Value
	is   bool
}

// An arm is a path through late instructions, without branches.
type arm struct {
	// The steps of this search are those from one iteration that takes the arm to the next.
	*search
	entry, tail *ir.Block
	late        []*ir.Value
	bounds      []wanted
	// same holds, for the phis after a rare block, their value on the usual path.
	same map[*ir.Value]*ir.Value
	// next holds what it makes of the loop's carried phis.
	next map[*ir.Value]*ir.Value
	// columns lists the values that it takes from buffers.
	columns []*ir.Value
	// checked says that it has had a late check, and bounded one that tests a counter.
	checked, bounded bool
	// firstRead numbers the first early load that comes after one of its stores.
	firstRead int
}

// Filter puts a loop over strips before l, if l is a filter. It returns the lanes, or 0.
func Filter(graph *cfg.Graph, l *cfg.Loop, cpu *target.CPU) (lanes int) {
	f := &filter{
		search: &search{loop: l, graph: graph, steps: map[*ir.Value]int64{}},
		early:  map[*ir.Value]bool{}, armOf: map[*ir.Block]*arm{}, rare: map[*ir.Block]bool{},
	}
	if !f.sortPhis() || !f.sortBlocks() || len(f.arms) == 0 || len(f.arms) > maxArms || !f.findUpdates() {
		return 0
	}
	for _, a := range f.arms {
		if !f.complete(a) || len(f.arms) > 1 && !a.onlyCopies() {
			return 0
		}
	}
	if !f.pays() || f.storesOnlyInStep() {
		return 0
	}
	f.lanes = 8
	if cpu.ISA == target.AVX512 || !slices.ContainsFunc(f.reads, func(load *ir.Value) bool { return load.Type.Size() > 2 }) {
		f.lanes = 16
	}
	f.emit(cpu)
	return f.lanes
}

// storesOnlyInStep reports whether the loop stores, and the counters alone say where. If that
// is not vectorized, it is a recurrence, and no strip would pass the test for overlap.
func (f *filter) storesOnlyInStep() (stores bool) {
	for _, a := range f.arms {
		for _, v := range a.late {
			if v.Op == ir.OpStore && f.steps[v.Args[1]] == 0 {
				return false
			}
			stores = stores || v.Op == ir.OpStore
		}
	}
	return stores
}

func (f *filter) sortPhis() bool {
	l := f.loop
	if len(l.Children) > 0 || len(l.Latches) != 1 || l.Preheader() == nil || l.Latches[0].Terminator().Op != ir.OpBr {
		return false
	}
	for _, phi := range l.Header.Phis() {
		if step, ok := growth(phi, phi.Incoming(l.Latches[0])); ok && step != 0 {
			f.steps[phi], f.counters = step, append(f.counters, phi)
		} else {
			f.carried = append(f.carried, phi)
		}
	}
	return len(f.counters) > 0
}

// isUsual reports whether every iteration runs b.
func (f *filter) isUsual(b *ir.Block) bool { return f.graph.Dominates(b, f.loop.Latches[0]) }

func (f *filter) sortBlocks() bool {
	size := 0
	for _, b := range f.loop.Blocks {
		if f.rare[b] {
			continue
		}
		size += len(b.Values)
		for _, v := range b.Values[:len(b.Values)-1] {
			if !f.sort(v) {
				return false
			}
		}
		if !f.sortBranch(b) {
			return false
		}
	}
	return size <= maxFilterSize
}

func (f *filter) isKnownEarly(v *ir.Value) bool {
	_, regular := f.step(v)
	return regular || f.early[v]
}

// sort makes v regular, early or late, and reports whether it can be any of them.
func (f *filter) sort(v *ir.Value) bool {
	b, a := v.Block, f.armOf[v.Block]
	known := !slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return !f.isKnownEarly(arg) })
	// A load or a division may be safe only by a late check, or by a branch.
	vouched := (a == nil || !a.checked) && (!f.guarded || f.isUsual(b))
	switch step, regular := f.stepOf(v); {
	case v.Flags.Has(ir.Volatile) || v.Type.IsVector():
		return false
	case v.Op == ir.OpPhi && b != f.loop.Header && a != nil:
		a.same[v] = v.Incoming(a.tail)
		return true
	case v.Op == ir.OpPhi:
		f.early[v] = b != f.loop.Header && known && (isNumber(v.Type) || v.Type == ir.I1)
		return true
	case regular && (v.Op.IsPure() || vouched && !f.isStoredTo(v)):
		if f.steps[v] = step; v.Op == ir.OpLoad {
			f.reads = append(f.reads, v)
		}
		return true
	case v.Op == ir.OpCheck && f.isBound(v.Args[0], true) && (!f.guarded || f.isUsual(b) || !f.isFixed(v.Args[0])):
		f.bounds = append(f.bounds, wanted{v.Args[0], true})
		return true
	case v.Op == ir.OpLoad && isNumber(v.Type) && (a == nil || !a.bounded) && f.canLoadEarly(v):
		f.early[v], f.reads = true, append(f.reads, v)
		return true
	case known && v.Op.IsLanewise() && isSafe(v) && (isNumber(v.Type) || v.Type == ir.I1) && !v.Args[len(v.Args)-1].Type.IsPointer():
		f.early[v] = true
		return true
	case v.Op.IsPure():
		return true // it is copied if a late instruction needs it
	case v.Op != ir.OpLoad && v.Op != ir.OpStore && v.Op != ir.OpCheck && !v.Op.IsLanewise():
		return false
	}
	a = f.armAt(b)
	if a.late = append(a.late, v); v.Op == ir.OpCheck {
		a.checked = true
		a.bounded = a.bounded || v.Args[0].Op != ir.OpICmp || slices.ContainsFunc(v.Args[0].Args, func(arg *ir.Value) bool { return f.steps[arg] != 0 })
	} else if v.Op == ir.OpStore {
		a.firstRead = min(a.firstRead, len(f.reads))
	}
	return true
}

// armAt returns the arm that holds b, which starts there if there is none yet.
func (f *filter) armAt(b *ir.Block) *arm {
	if f.armOf[b] == nil {
		f.armOf[b] = &arm{entry: b, tail: b, same: map[*ir.Value]*ir.Value{}, next: map[*ir.Value]*ir.Value{}, firstRead: maxFilterSize}
		f.arms = append(f.arms, f.armOf[b])
	}
	return f.armOf[b]
}

// isStoredTo reports whether v is a load from a place that the loop plainly stores to.
func (f *filter) isStoredTo(v *ir.Value) bool {
	return v.Op == ir.OpLoad && slices.ContainsFunc(f.loop.Blocks, func(b *ir.Block) bool {
		return slices.ContainsFunc(b.Values, func(s *ir.Value) bool { return s.Op == ir.OpStore && s.Args[1] == v.Args[0] })
	})
}

func (f *filter) canLoadEarly(v *ir.Value) bool {
	if f.isStoredTo(v) && !f.isUsual(v.Block) {
		return false
	}
	if step := f.steps[v.Args[0]]; step != 0 {
		return step%int64(v.Type.Size()) == 0 && max(step, -step) < maxStep
	}
	p := v.Args[0]
	return f.armOf[v.Block] == nil && f.isUsual(v.Block) && !f.isStoredTo(v) && p.Elem == v.Type &&
		(f.isBitmapWord(p) || f.isByteTable(p) && f.early[p.Args[1]] && p.Args[1].Args[0].Op == ir.OpLoad)
}

// maxStep keeps the offsets within a vector in 32 bits.
const maxStep = 1 << 20

// isByteTable reports whether p is an element of a fixed array, picked by a byte.
func (f *filter) isByteTable(p *ir.Value) bool {
	return p.Op == ir.OpGEP && len(p.Args) == 2 && f.isFixed(p.Args[0]) && p.Args[1].Op == ir.OpZExt && p.Args[1].Args[0].Type == ir.I8
}

// isBitmapWord reports whether p is an element of a fixed array, picked by a shifted counter.
func (f *filter) isBitmapWord(p *ir.Value) bool {
	if p.Op != ir.OpGEP || len(p.Args) != 2 || !f.isFixed(p.Args[0]) {
		return false
	}
	position, _ := f.stair(p.Args[1])
	return position != nil
}

// sortBranch follows an arm, or vets a branch outside the arms.
func (f *filter) sortBranch(b *ir.Block) bool {
	end := b.Terminator()
	if a := f.armOf[b]; a != nil {
		a.tail = b
	}
	if end.Op == ir.OpBr {
		if to := end.Blocks[0]; len(f.graph.Preds(to)) == 1 {
			f.armOf[to] = f.armOf[b]
		}
		return true
	}
	if end.Op != ir.OpCondBr || end.Blocks[0] == end.Blocks[1] {
		return false
	}
	for i, side := range end.Blocks {
		if rest := end.Blocks[1-i]; f.loop.Contains(side) && slices.Equal(side.Succs(), []*ir.Block{rest}) && len(f.graph.Preds(side)) == 1 &&
			len(f.graph.Preds(rest)) == 2 && slices.ContainsFunc(side.Values, func(v *ir.Value) bool { return v.Op == ir.OpCallback }) {
			a := f.armAt(b)
			f.rare[side], f.armOf[rest], a.bounds = true, a, append(a.bounds, wanted{end.Args[0], i == 1})
			return true
		}
	}
	if cond, stays := f.stayCondition(b); cond != nil {
		f.bounds = append(f.bounds, wanted{cond, stays})
		return f.armOf[b] == nil && f.isBound(cond, stays) && (!f.guarded || f.isUsual(b))
	}
	f.guarded = f.guarded || !f.isKnownEarly(end.Args[0]) || f.mayBound(end.Args[0])
	return f.armOf[b] == nil && f.isKnownEarly(end.Args[0])
}

// mayBound reports whether a condition, or a part of it, tests more than data against a limit.
func (f *filter) mayBound(cond *ir.Value) bool {
	switch _, regular := f.step(cond); {
	case regular || cond.Op == ir.OpPhi:
		return true
	case cond.Op == ir.OpICmp:
		return f.steps[cond.Args[0]] != 0 || f.steps[cond.Args[1]] != 0
	}
	return slices.ContainsFunc(cond.Args, func(arg *ir.Value) bool { return arg.Type == ir.I1 && !arg.IsConst() && f.mayBound(arg) })
}

// findUpdates gives each carried phi to the one arm that changes it.
func (f *filter) findUpdates() bool {
	latch := f.loop.Latches[0]
	for _, phi := range f.carried {
		next := phi.Incoming(latch)
		if a := f.armOf[latch]; a != nil {
			a.next[phi] = next
			continue
		}
		if next.Op != ir.OpPhi || next.Block == f.loop.Header || !f.loop.Contains(next.Block) || f.armOf[next.Block] != nil {
			return false
		}
		changes := 0
		for i, from := range next.Blocks {
			if next.Args[i] == phi {
				continue
			}
			if changes++; changes > 1 || from.Terminator().Op != ir.OpBr || f.armOf[from] == nil && len(f.graph.Preds(from)) > 1 {
				return false
			}
			f.armAt(from).next[phi] = next.Args[i]
		}
	}
	return true
}

// pays reports whether vectors save a branch on the data, or enough arithmetic on the way to a bin.
func (f *filter) pays() bool {
	work := 0
	for v, isEarly := range f.early {
		switch {
		case !isEarly || v.Op == ir.OpLoad || v.Op == ir.OpZExt || v.Op == ir.OpSExt:
		case v.Op == ir.OpFDiv || v.Op == ir.OpSqrt || v.Op >= ir.OpExp && v.Op <= ir.OpCos:
			work += leastEarlyWork
		case v.Type.IsFloat() || v.Op.IsConversion():
			work += 2
		default:
			work++
		}
	}
	branches := slices.ContainsFunc(f.loop.Blocks, func(b *ir.Block) bool {
		end := b.Terminator()
		return end.Op == ir.OpCondBr && f.early[end.Args[0]] && f.readsData(end.Args[0])
	})
	scatters := false
	for _, a := range f.arms {
		for _, store := range a.stores() {
			to := f.targetOf(a, store)
			scatters = scatters || to.length != nil
			// A later iteration that reads what this one stores would fail the test of each strip.
			if !to.byArm && slices.ContainsFunc(f.reads, func(load *ir.Value) bool { return load.Args[0] != to.start && base(load.Args[0]) == base(to.start) }) {
				return false
			}
		}
	}
	return branches && !f.isUsual(f.arms[0].entry) || scatters && work >= leastEarlyWork
}

func base(p *ir.Value) *ir.Value {
	for p.Op == ir.OpGEP {
		p = p.Args[0]
	}
	return p
}
