package emit

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// slide returns an instance of a, whose lanes are neighbours, as a shuffle of two
// vectors that the code around it loads anyway, or nil if there are no such two.
// A stencil's x[i-1] and x[i+1] then cost no loads that straddle cache lines.
func (e *emitter) slide(a *nest.Access, axis *axis, at instance) *ir.Value {
	if !axis.loop.Slide || axis.tail != nil || axis.copies == 1 || !e.n.IsPlain(a.Offset) || axis.writes.Has(a.Array.Place) {
		return nil
	}
	near := e.neighbours(a)
	lanes, lo, hi := int64(axis.lanes), int64(0), int64(0)
	for d := range near {
		if -lanes < d && d < lanes {
			lo, hi = min(lo, d), max(hi, d)
		}
	}
	middle := (lo + hi) >> 1
	if near[middle] == nil || middle == 0 || hi-lo >= lanes {
		return nil
	}
	_, k := e.vectorAxis(^variance(0))
	first, shift := at.copy(k), -middle
	if shift < 0 {
		first, shift = first-1, shift+lanes
	}
	if first < 0 || first+1 >= axis.copies {
		return nil
	}
	whole := func(copy int) *ir.Value {
		access := near[middle]
		instance := at&^(0xff<<(8*k)) | instance(copy)<<(8*k)
		return e.loadWith(access, instance, func() *ir.Value {
			return e.b.Load(ir.Vector(a.Type, axis.lanes), e.address(access, instance))
		})
	}
	x, y, by := whole(first), whole(first+1), int(shift)
	if e.cpu.Has(target.Slide) {
		return e.shuffle(x, y, axis.lanes, func(lane int) int { return lane + by })
	}
	// Cheap shuffles stay within the halves of a register. Both neighbours share the one that does not.
	half := axis.lanes / 2
	between := e.shuffle(x, y, axis.lanes, func(lane int) int { return lane + half })
	if by < half {
		y = between
	} else {
		x, by = between, by-half
	}
	return e.shuffle(x, y, axis.lanes, func(lane int) int {
		if lane%half+by < half {
			return lane + by
		}
		return axis.lanes + lane + by - half
	})
}

// align emits the iterations that it takes for an access of the loop to reach the
// start of a cache line, as one partial vector, if many iterations follow.
func (r *runner) align(hi *ir.Value) {
	l, b := r.l, r.b
	r.counters[l.Counter] = position{r.next, len(r.counters) + 1}
	mark := r.cache.mark()
	long := b.ICmp(ir.SGE, r.sub(hi, r.next), word(int64(l.Lanes*alignVectors)))
	count := r.choose(long, func() []*ir.Value {
		address := b.Convert(ir.OpPtrToInt, r.address(l.Align, 0), ir.I64)
		gap := b.And(b.Sub(word(0), address), word(int64(l.Lanes)*l.Align.Size()-1))
		return []*ir.Value{b.UDiv(gap, word(l.Align.Size()))}
	}, func() []*ir.Value { return []*ir.Value{word(0)} })[0]
	r.cache.restore(mark)
	delete(r.counters, l.Counter)
	end := b.Add(r.next, count)
	if r.mayRepeat() {
		r.run(pass{copies: 1, lanes: l.Lanes, unroll: 1, once: true}, b.Add(end, word(int64(l.Lanes-1))))
	} else {
		r.run(pass{copies: 1, lanes: l.Lanes, unroll: 1, partial: true, once: true}, end)
	}
	r.next = end
}

// alignVectors is the fewest vectors for which aligning them pays.
const alignVectors = 12

// permuted returns an instance of a, in a loop with constant counters, as a shuffle
// of one or two loads, or nil if its lanes do not lie that close together.
func (e *emitter) permuted(a *nest.Access, axis *axis, at instance) *ir.Value {
	counter := e.counters[axis.loop.Counter].value
	if !axis.loop.Permute || !counter.IsConst() || e.mask != nil {
		return nil
	}
	_, k := e.vectorAxis(^variance(0))
	first, count := counter.Int()+int64(at.copy(k)*axis.lanes), axis.lanes
	if axis.tail != nil && at.copy(k) == axis.copies-1 {
		count = int(axis.tail.Int())
	}
	start, steps, ok := e.n.Pattern(a, axis.loop.Counter, first, count)
	if !ok {
		return nil
	}
	lo, hi := slices.Min(steps), slices.Max(steps)
	if span := hi - lo + 1; span&(span-1) != 0 {
		// With its neighbours it may fill a register, which they then share.
		least, most := lo, hi
		for d := range e.neighbours(a) {
			if max(most, hi+d)-min(least, lo+d) < int64(axis.lanes) {
				least, most = min(least, lo+d), max(most, hi+d)
			}
		}
		lo, hi = least, most
	}
	width := min(int64(axis.lanes), 1<<(bits.Len64(uint64(hi-lo+1))-1))
	if hi-lo+1 > 2*width {
		return nil
	}
	p, second := e.address(start, at), hi-width+1
	if width == 1 {
		return e.splat(e.b.Load(a.Type, p), axis.lanes)
	}
	t := ir.Vector(a.Type, int(width))
	x := e.b.Load(t, e.offset(p, lo*a.Size()))
	y := x
	if second > lo {
		y = e.b.Load(t, e.offset(p, second*a.Size()))
	}
	return e.shuffle(x, y, axis.lanes, func(lane int) int {
		step := steps[min(lane, count-1)]
		if step-lo < width {
			return int(step - lo)
		}
		return int(step - second + width)
	})
}
