package emit

import "github.com/quern/quern/ir"

// A turn emits one turn of a pass from an iteration on. It is given the pass's state, and returns the next.
type turn func(i *ir.Value, state []*ir.Value) []*ir.Value

func (r *runner) isPipelined(p pass) bool {
	return r.l.Ahead != nil && len(r.axes) == 0 && r.mask == nil && r.parts == nil &&
		p.copies == 1 && p.lanes > 1 && p.unroll <= 1 && !p.once && !p.partial && !p.fringe && p.tail == 0
}

// pipelined adds the loop's Ahead values to the state of a pass, which runs if it starts before end.
// Its last turn works them out for the last whole vector before hi, which is in range.
func (r *runner) pipelined(p pass, end, hi *ir.Value, state []*ir.Value, body turn) ([]*ir.Value, turn) {
	step := word(p.width())
	last := r.sub(hi, step)
	first := r.choose(r.b.ICmp(ir.SLT, r.next, end), func() []*ir.Value { return r.ahead(p, r.extreme(ir.OpSMin, r.next, last)) }, func() (zeros []*ir.Value) {
		for _, x := range r.l.Ahead {
			zeros = append(zeros, ir.Zero(ir.Vector(x.Type, p.lanes)))
		}
		return zeros
	})
	own := len(state)
	return append(state, first...), func(i *ir.Value, state []*ir.Value) []*ir.Value {
		next := r.ahead(p, r.extreme(ir.OpSMin, r.add(i, step), last))
		r.ready = state[own:]
		defer func() { r.ready = nil }()
		return append(body(i, state[:own:own]), next...)
	}
}

// ahead emits the loop's Ahead values for the vector of iterations from i on.
func (r *runner) ahead(p pass, i *ir.Value) (values []*ir.Value) {
	defer r.cache.restore(r.cache.mark())
	r.touch(r.writes)
	block := r.block
	r.counters[r.l.Counter] = position{i, len(r.counters) + 1}
	r.axes, r.block = []*axis{{loop: r.l, varying: r.varying, writes: r.writes, copies: 1, lanes: p.lanes}}, &statements{list: r.l.Body}
	for _, x := range r.l.Ahead {
		values = append(values, r.value(x, 0))
	}
	r.axes, r.block = nil, block
	delete(r.counters, r.l.Counter)
	return values
}
