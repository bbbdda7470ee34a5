package emit

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
)

// A pass is one machine loop of those that a loop becomes, widest first: the main
// one, then narrower ones for the iterations that are left.
type pass struct {
	copies, lanes, unroll int
	// once says that it runs at most once, and always that it runs at least once.
	once, always bool
	// partial says that its last vector is masked to the iterations that are left.
	partial bool
	// fringe says that the loop's own bounds mask it, as they differ between instances.
	fringe bool
	// overlaps says that its last vector ends where the loop does, and repeats some iterations.
	overlaps bool
	tail     int // if not zero, the lanes of its last copy that are real
	leaves   int // how many iterations a partial pass leaves to a narrower one
}

func (p pass) width() int64 { return int64(p.copies * p.lanes * p.unroll) }

// fewest returns how many iterations must be left for the pass to run.
//
//go:noinline
func (p pass) fewest() int64 {
	if p.partial || p.fringe {
		return p.width() - int64(p.lanes-p.leaves) + 1
	}
	return p.width()
}

// ladder returns the passes for a count that is known only at run time, and is at
// most limit unless that is negative. If complete, they leave no iteration over.
func (r *runner) ladder(limit int64, complete bool) []pass {
	l := r.l
	lanes, copies := max(l.Lanes, 1), max(l.Copies, 1)
	var passes []pass
	add := func(p pass) {
		if limit < 0 || p.fewest() <= limit {
			p.once = limit >= 0 && limit < p.width()+p.fewest() && !p.overlaps
			passes, limit = append(passes, p), p.fewest()-1
		}
	}
	if l.Unroll > 1 {
		add(pass{copies: copies, lanes: lanes, unroll: l.Unroll})
	}
	// Where masks are free, one masked loop does both the whole vectors and the last.
	freeMasks := complete && lanes > 1 && l.MaskTail && l.Adjacent && r.cpu.Has(target.MaskedMemory) && !l.IsInnermost()
	switch {
	case copies == 1:
	case l.Rest != nil:
		if add(pass{copies: copies, lanes: 1, unroll: 1}); *l.Rest > 0 {
			add(pass{copies: *l.Rest, lanes: 1, unroll: 1})
		}
		return passes
	case l.EveryWidth && lanes > 1:
		for c := copies; c > 1; c-- {
			add(pass{copies: c, lanes: lanes, unroll: 1, partial: freeMasks})
		}
	case lanes > 1 && !l.IsInnermost() && r.narrowed == 0:
		for c := copies; c > 1; c /= 2 {
			// A register tile's main pass has no time to spare for a mask.
			add(pass{copies: c, lanes: lanes, unroll: 1, partial: freeMasks && len(l.Reductions) == 0 && (c < copies || len(r.axes) == 0)})
		}
	default:
		if add(pass{copies: copies, lanes: lanes, unroll: 1}); lanes == 1 && copies > 3 {
			add(pass{copies: 2, lanes: 1, unroll: 1})
		}
	}
	switch overlaps := complete && lanes > 1 && r.mayRepeat(); {
	case freeMasks:
	case overlaps && len(passes) == 0 && limit < 0:
		// The main pass keeps its addresses in step, which a clamped counter would prevent.
		add(pass{copies: 1, lanes: lanes, unroll: 1})
		passes = append(passes, pass{copies: 1, lanes: lanes, unroll: 1, once: true, overlaps: true})
	default:
		add(pass{copies: 1, lanes: lanes, unroll: 1, overlaps: overlaps})
	}
	switch {
	case lanes == 1 || !complete:
	case freeMasks && lanes >= 8 && len(l.Reductions) == 0 && hasRaggedLoop(l):
		// Short rows that data picks lie anywhere, and idle lanes still cross cache lines.
		add(pass{copies: 1, lanes: lanes, unroll: 1, partial: true, leaves: lanes / 4})
		add(pass{copies: 1, lanes: lanes / 4, unroll: 1, partial: true})
	case l.MaskTail:
		add(pass{copies: 1, lanes: lanes, unroll: 1, partial: true})
	default:
		if lanes >= 16 && len(l.Reductions) == 0 {
			add(pass{copies: 1, lanes: lanes / 4, unroll: 1})
		}
		add(pass{copies: 1, lanes: 1, unroll: 1})
	}
	return passes
}

// mayRepeat reports whether iterations may run twice here.
func (r *runner) mayRepeat() bool { return r.l.Repeatable && r.mask == nil && r.first != nil }

func hasRaggedLoop(l *nest.Loop) bool {
	for inner := range nest.All[*nest.Loop](l.Body) {
		if inner.Counter.Ragged {
			return true
		}
	}
	return false
}

// exactly returns the passes for a constant count.
func (r *runner) exactly(trips int64) []pass {
	l := r.l
	lanes := max(l.Lanes, 1)
	var passes []pass
	add := func(p pass) {
		if p.width() > 0 && trips >= p.width() {
			p.always, p.once = true, trips < 2*p.width()
			passes, trips = append(passes, p), trips%p.width()
		}
	}
	add(pass{copies: max(l.Copies, 1), lanes: lanes, unroll: max(l.Unroll, 1)})
	if l.Width() == 1 {
		add(pass{copies: 1, lanes: 1, unroll: int(trips)})
	}
	if tail := int(trips) % lanes; tail > 0 && l.IsInnermost() && len(l.Reductions) == 0 && !l.Permute && (len(passes) > 0 || int(trips) > lanes) {
		// A narrow vector needs no mask, and meets fewer cache lines.
		if narrow := 1 << bits.Len(uint(tail-1)); narrow == tail || r.mayRepeat() {
			add(pass{copies: int(trips) / lanes, lanes: lanes, unroll: 1})
			return append(passes, pass{copies: 1, lanes: narrow, unroll: 1, once: true, always: true, overlaps: true})
		}
	}
	if tail := int(trips) % lanes; l.MaskTail && tail > 0 && trips < int64(l.Width()) {
		return append(passes, pass{copies: int(trips)/lanes + 1, lanes: lanes, unroll: 1, once: true, always: true, tail: tail})
	}
	add(pass{copies: min(int(trips)/lanes, max(l.Copies, 1)), lanes: lanes, unroll: 1})
	for narrow := lanes / 2; narrow >= 4 && len(l.Reductions) == 0; narrow /= 2 {
		add(pass{copies: 1, lanes: narrow, unroll: 1})
	}
	add(pass{copies: 1, lanes: 1, unroll: 1})
	return passes
}

// stepByStep emits the earlier terms of a sum that is unrolled under a vector loop, each for all
// instances. One whole sum after another would wait on itself, and hold all operands at once.
func (e *emitter) stepByStep(s *nest.Assign, instances []instance) {
	vector, _ := e.vectorAxis(e.variance(s.Value.Uses))
	if vector == nil || !vector.loop.Adjacent || vector.loop.IsInnermost() || len(instances) == 1 || e.cpu.Has(target.LaneOperand) && len(e.axes) > 1 {
		return
	}
	var steps []*nest.Expr
	for sum := s.Value; sum.Kind == nest.KindOp && sum.Uses.Has(s.Var.Place); {
		steps = append(steps, sum)
		earlier := slices.DeleteFunc(slices.Clone(sum.Args), func(arg *nest.Expr) bool { return !arg.Uses.Has(s.Var.Place) })
		if len(earlier) != 1 {
			break
		}
		sum = earlier[0]
	}
	for i := len(steps) - 1; i > 0; i-- {
		for _, at := range instances {
			e.value(steps[i], at)
		}
	}
}
