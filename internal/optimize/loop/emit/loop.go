package emit

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// shortTrips is the most passes of an innermost loop that need no poll.
const shortTrips = 1024

// A runner emits the passes of one loop.
type runner struct {
	*emitter
	l       *nest.Loop
	varying nest.Set
	writes  nest.Set
	parts   *partials
	first   *ir.Value // the first iteration, if all instances have the same
	next    *ir.Value // the first iteration that is still to run
	end     *ir.Value // the first iteration that no instance has
	// ready holds the loop's Ahead values for the iteration that is about to be emitted, or is nil.
	ready []*ir.Value
}

func (e *emitter) loop(l *nest.Loop) {
	if source := l.Counter.Source; source != nil {
		defer func(pos ir.Pos) { e.b.Pos = pos }(e.b.Pos)
		e.b.Pos = source.Terminator().Pos
	}
	if m := e.mask; m != nil && m.hull {
		defer func() { e.mask = m }()
		e.mask = m.parent
	}
	l = e.unrolledForLanes(l)
	r := &runner{emitter: e, l: l, writes: nest.Writes(l)}
	if l.Width() > 1 {
		r.varying = e.n.Varying(l)
	}
	lo, hi := e.bound(l.Lo, ir.OpSMax, -1), e.bound(l.Hi, ir.OpSMin, 1)
	switch loVaries, hiVaries := e.variance(e.n.Uses(l.Lo...)) != 0, e.variance(e.n.Uses(l.Hi...)) != 0; {
	case l.While != nil && len(e.axes) == 0 && e.mask == nil:
		r.whileScalar(lo, hi)
	case l.While != nil:
		r.while(lo, hi)
	case l.Work != nil:
		e.share(l, lo, hi, func(lo, hi *ir.Value) { r.all(lo, hi, false) })
	case !loVaries && !hiVaries:
		r.all(lo, hi, true)
	default:
		// Only the middle of the range belongs to all instances.
		r.next, r.end = lo, hi
		fringe := pass{copies: 1, lanes: max(l.Lanes, 1), unroll: 1, fringe: true}
		if loVaries {
			if l.Hull {
				r.next = r.wholeVectorsTo(lo)
			}
			r.run(fringe, e.extreme(ir.OpSMin, e.bound(l.Lo, ir.OpSMax, 1), hi))
		}
		if !hiVaries {
			r.passes(r.ladder(-1, true), hi)
			break
		}
		r.passes(r.ladder(-1, false), e.bound(l.Hi, ir.OpSMin, -1))
		r.run(fringe, hi)
	}
	e.touch(r.writes)
}

// wholeVectorsTo rounds lo down to whole vectors from the lower bounds that all instances share.
func (r *runner) wholeVectorsTo(lo *ir.Value) *ir.Value {
	shared := slices.DeleteFunc(slices.Clone(r.l.Lo), func(p poly.Poly) bool { return r.variance(r.n.Uses(p)) != 0 })
	origin := r.bound(shared, ir.OpSMax, 1)
	return r.add(origin, r.b.And(r.sub(lo, origin), word(-int64(r.l.Lanes))))
}

// bound returns the greatest or least of a loop's bounds, by op, for the instance
// and lane that make each greatest (side 1) or least (side -1).
func (e *emitter) bound(bounds []poly.Poly, op ir.Op, side int64) (value *ir.Value) {
	if m := e.mask; m != nil && m.variance != 0 && slices.ContainsFunc(bounds, func(p poly.Poly) bool { return e.n.Index(p).Risky }) {
		// All instances share what is loaded or divided here, and the first may be idle.
		e.under(e.anyActive(), func() { value = e.bound(bounds, op, side) })
		return value
	}
	for _, p := range bounds {
		for _, a := range e.axes {
			// A step that is a size may have either sign.
			if reach := p.Coef(a.loop.Counter.Atom).Scale(int64(a.copies*a.lanes - 1)); side > 0 {
				p = p.Add(e.n.Max(reach, nil))
			} else {
				p = p.Add(e.n.Min(reach, nil))
			}
		}
		value = e.extreme(op, value, e.sum(p, 0))
	}
	return value
}

// all emits the iterations from lo up to hi, which are the loop's own if whole.
func (r *runner) all(lo, hi *ir.Value, whole bool) {
	r.first, r.next = lo, lo
	trips, exact := r.l.MaxTrips()
	if r.l.Align != nil && r.mask == nil && (trips < 0 || trips >= int64(r.l.Lanes*alignVectors)) {
		if len(r.l.Reductions) > 0 {
			r.parts = r.split(r.l, pass{copies: max(r.l.Copies, 1), lanes: r.l.Lanes})
		}
		r.align(hi)
		trips, exact = -1, false
	}
	if exact && whole {
		r.passes(r.exactly(trips), hi)
	} else {
		r.passes(r.ladder(trips, true), hi)
	}
}

func (r *runner) passes(passes []pass, hi *ir.Value) {
	for i, p := range passes {
		if i == 1 && len(passes) > 2 && r.parts != nil && r.l.IsInnermost() && !p.always && passes[len(passes)-1].partial {
			r.leftovers(passes[1:], hi)
			break
		}
		switch wide := p.copies*p.lanes > 1; {
		case wide && r.parts == nil && len(r.l.Reductions) > 0:
			r.parts = r.split(r.l, p)
		case !wide && r.parts != nil:
			r.parts.join()
			r.parts = nil
		}
		r.run(p, hi)
	}
	if r.parts != nil {
		r.parts.join()
	}
}

// leftovers emits the narrow passes of a reduction behind one test, which is all
// that a whole number of main passes then pays for them.
func (r *runner) leftovers(passes []pass, hi *ir.Value) {
	widest, slots := passes[0], r.parts.without(r.slots(r.l.Body, nil))
	state := func() []*ir.Value { return append(r.read(slots), r.parts.values(widest)...) }
	before := state()
	after := r.choose(r.b.ICmp(ir.SLT, r.next, hi), func() []*ir.Value {
		for _, p := range passes {
			r.run(p, hi)
		}
		return state()
	}, func() []*ir.Value { return before })
	r.write(slots, after)
	r.parts.update(widest, after[len(slots):])
	r.next = hi
}

// run emits one pass, which goes as far towards hi as it can.
func (r *runner) run(p pass, hi *ir.Value) {
	defer r.spreadScans(p)()
	end := r.add(hi, word(1-p.fewest()))
	slots := r.slots(r.l.Body, nil)
	if r.parts != nil {
		slots = r.parts.without(slots)
	}
	state := append(r.read(slots), r.parts.values(p)...)
	var body turn = func(i *ir.Value, state []*ir.Value) []*ir.Value { return r.step(p, i, hi, slots, state) }
	first, step := r.next, word(p.width())
	if p.overlaps {
		last := r.sub(hi, step)
		body = func(i *ir.Value, state []*ir.Value) []*ir.Value {
			return r.step(p, r.extreme(ir.OpSMin, i, last), hi, slots, state)
		}
		end = r.b.Select(r.b.ICmp(ir.SLT, r.first, end), hi, first)
	}
	if r.isPipelined(p) {
		state, body = r.pipelined(p, end, hi, state, body)
	}
	switch {
	case p.once && p.always:
		state, r.next = body(first, state), r.add(first, step)
	case p.once:
		state = r.b.If(r.b.ICmp(ir.SLT, first, end), func() []*ir.Value {
			return append(body(first, state), r.add(first, step))
		}, func() []*ir.Value { return append(state, first) })
		state, r.next = state[:len(state)-1], state[len(state)-1]
	default:
		before := r.b.Block()
		var restore func([]*ir.Value)
		state = r.b.Loop(first, end, step, state, func(i *ir.Value, phis []*ir.Value) []*ir.Value {
			r.next = i
			start := r.b.Block()
			next := body(i, slices.Clone(phis))
			if r.b.Block() == start {
				restore = r.arrangeProducts(r.l, before, phis, next)
			}
			return next
		})
		if restore != nil {
			restore(state)
		}
		if r.isShort(p) {
			before.Succs()[0].Terminator().With(ir.Bounded)
		}
		if first.IsConst() && end.IsConst() {
			r.next = word(first.Int() + max(end.Int()-first.Int()+p.width()-1, 0)/p.width()*p.width())
		}
	}
	r.write(slots, state)
	r.parts.update(p, state[len(slots):])
}

// step emits one turn of a pass. The state, which it is given and returns, is the
// values of the slots followed by the partial results.
func (r *runner) step(p pass, i, hi *ir.Value, slots []slot, state []*ir.Value) []*ir.Value {
	defer r.cache.restore(r.cache.mark())
	defer r.vars.restore(r.vars.mark())
	r.write(slots, state)
	r.touch(r.writes)
	parts := r.iteration(p, i, hi, state[len(slots):])
	return append(r.read(slots), parts...)
}

// while emits a loop that stops once no lane of any instance is running.
func (r *runner) while(lo, hi *ir.Value) {
	b, slots := r.b, r.slots(r.l.Body, nil)
	before, header, inside, after := b.Block(), b.NewBlock("while"), b.NewBlock("body"), b.NewBlock("done")
	b.Br(header)
	b.SetBlock(header)
	state := append(r.read(slots), lo)
	for k, first := range state {
		state[k] = b.Phi(first.Type)
		state[k].AddIncoming(first, before)
	}
	i := state[len(slots)]
	r.write(slots, state)
	r.touch(r.writes)
	var going *ir.Value
	running := r.n.Read(r.l.While)
	variance := r.variance(running.Uses)
	for _, at := range r.instances(variance) {
		// Lanes that are not real iterations might never stop.
		if lanes := r.and(r.active(at, variance), r.value(running, at)); going == nil {
			going = lanes
		} else {
			going = b.Or(going, lanes)
		}
	}
	if going = r.maskFor(i, going); !r.l.Endless {
		going = b.And(going, b.ICmp(ir.SLT, i, hi))
	}
	b.CondBr(going, inside, after)
	b.SetBlock(inside)
	next := r.step(pass{copies: 1, lanes: 1, unroll: 1}, i, hi, slots, state[:len(slots)])
	for k, value := range append(next, b.Add(i, word(1))) {
		state[k].AddIncoming(value, b.Block())
	}
	b.Br(header)
	b.SetBlock(after)
}

func (r *runner) isShort(p pass) bool {
	trips, _ := r.l.MaxTrips()
	main := p.width() == int64(r.l.Width()*max(r.l.Unroll, 1))
	return r.l.Short || r.l.IsInnermost() && (p.fringe || !main && r.l.Width() > 1 || trips >= 0 && trips/p.width() <= shortTrips)
}

// iteration emits the body for the iterations from i on, given and returning the
// partial results of the loop's reductions.
func (r *runner) iteration(p pass, i, hi *ir.Value, parts []*ir.Value) []*ir.Value {
	l := r.l
	r.counters[l.Counter] = position{i, len(r.counters) + 1}
	defer delete(r.counters, l.Counter)
	if p.copies*p.lanes > 1 {
		a := &axis{loop: l, varying: r.varying, writes: r.writes, copies: p.copies, lanes: p.lanes}
		if p.partial {
			a.tail = r.add(r.sub(hi, i), word(int64(p.lanes)-p.width()))
		} else if p.fringe && l.Hull {
			a.tail = r.sub(r.end, i)
		} else if p.tail > 0 {
			a.tail = word(int64(p.tail))
		}
		r.axes = append(r.axes, a)
		defer func() { r.axes = r.axes[:len(r.axes)-1]; r.passOnScans(a) }()
	}
	if p.copies*p.lanes < l.Width() {
		r.narrowed++
		defer func() { r.narrowed-- }()
	}
	r.parts.enter(p, parts)
	for k, value := range r.ready {
		r.cache.set(r.keyOf(l.Ahead[k], 0), cached{value, r.clock})
	}
	body := l.Body
	if p.unroll > 1 {
		body = rewrite.Repeat(r.n, l, l.Counter.Poly(), p.unroll)
	}
	if p.fringe {
		inside := r.n.Bool(true)
		for _, c := range l.Domain() {
			if r.variance(r.n.Uses(c.Substitute(l.Counter.Atom, nil))) != 0 || p.lanes > 1 {
				inside = r.n.And(inside, r.n.Holds(c))
			}
		}
		m := r.narrow(inside, false)
		m.sparse, m.hull = true, l.Hull
		r.under(m, func() { r.stmts(body) })
	} else {
		r.stmts(body)
	}
	return r.parts.leave(p)
}
