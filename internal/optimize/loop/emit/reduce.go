package emit

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// partials holds the parts into which a loop's lanes and copies split its
// reductions. Its methods do nothing on nil.
type partials struct {
	*emitter
	lanes int
	list  []*partial
}

// A partial is one reduction, for one instance of the axes outside its loop.
type partial struct {
	*nest.Reduction
	vars    []*nest.Var
	at      instance
	initial tuple
	copies  []tuple
}

// A tuple is a reduction's variable followed by its followers.
type tuple []*ir.Value

// reducing marks the bindings of partial results. As no code runs under it, each
// update keeps the inactive lanes as they were.
var reducing = &mask{}

func (e *emitter) slotOf(v *nest.Var, at instance) slot {
	return slot{v, at.on(e.variance(nest.Set{}.With(v.Place)))}
}

func (e *emitter) split(l *nest.Loop, p pass) *partials {
	parts := &partials{emitter: e, lanes: p.lanes}
	for _, red := range l.Reductions {
		vars := append([]*nest.Var{red.Var}, red.Followers...)
		var all nest.Set
		for _, v := range vars {
			all = all.With(v.Place)
		}
		for _, at := range e.asStored(e.instances(e.variance(all))) {
			part := &partial{Reduction: red, vars: vars, at: at}
			var start tuple
			for _, v := range vars {
				known, ok := e.vars.get(e.slotOf(v, at))
				if !ok || red.Latest && v != red.Var {
					known.value = word(math.MinInt64) // earlier than any iteration
				}
				part.initial = append(part.initial, known.value)
				start = append(start, e.splat(startOf(red.Op, known.value), p.lanes))
			}
			part.copies = slices.Repeat([]tuple{start}, p.copies)
			parts.list = append(parts.list, part)
		}
	}
	return parts
}

// asStored orders the instances of a sum as their results will lie in memory, so
// that neighbours there end up as neighbours in a vector of totals.
func (e *emitter) asStored(instances []instance) []instance {
	if len(e.axes) > 0 {
		for s := range nest.All[*nest.Store](e.axes[len(e.axes)-1].loop.Body) {
			return e.byAddress(instances, s.Access)
		}
	}
	return instances
}

// startOf returns what each part starts from: the first value itself where it
// may be counted many times, and otherwise what op leaves unchanged.
func startOf(op ir.Op, first *ir.Value) *ir.Value {
	switch op {
	case ir.OpAdd, ir.OpXor:
		return ir.Zero(first.Type)
	case ir.OpMul:
		return ir.ConstInt(first.Type, 1)
	case ir.OpFAdd:
		if first.IsConst() && first.Bits == 0 {
			return first
		}
		return ir.ConstFloat(first.Type, math.Copysign(0, -1))
	case ir.OpFMul:
		return ir.ConstFloat(first.Type, 1)
	}
	return first
}

func (ps *partials) without(slots []slot) []slot {
	return slices.DeleteFunc(slots, func(s slot) bool {
		return slices.ContainsFunc(ps.list, func(p *partial) bool { return slices.Contains(p.vars, s.v) })
	})
}

// each visits the values that a pass works on, in a fixed order.
func (ps *partials) each(p pass, visit func(part *partial, copy, field int)) {
	if ps == nil {
		return
	}
	for _, part := range ps.list {
		for copy := range p.copies {
			for field := range part.vars {
				visit(part, copy, field)
			}
		}
	}
}

func (ps *partials) values(p pass) (values []*ir.Value) {
	ps.each(p, func(part *partial, copy, field int) { values = append(values, part.copies[copy][field]) })
	return values
}

func (ps *partials) update(p pass, values []*ir.Value) {
	ps.each(p, func(part *partial, copy, field int) {
		part.copies[copy] = slices.Clone(part.copies[copy])
		part.copies[copy][field], values = values[0], values[1:]
	})
}

func (ps *partials) slot(part *partial, copy, field int) slot {
	return ps.slotOf(part.vars[field], part.at|instance(copy)<<(8*(len(ps.axes)-1)))
}

// enter binds the variables to their parts, inside the loop's axis.
func (ps *partials) enter(p pass, values []*ir.Value) {
	ps.each(p, func(part *partial, copy, field int) {
		ps.vars.set(ps.slot(part, copy, field), binding{values[0], reducing})
		values = values[1:]
	})
}

func (ps *partials) leave(p pass) (values []*ir.Value) {
	ps.each(p, func(part *partial, copy, field int) {
		b, _ := ps.vars.get(ps.slot(part, copy, field))
		values = append(values, b.value)
	})
	return values
}

// join gives each variable the result of all its parts.
func (ps *partials) join() {
	var zero *ir.Value
	var recount []nest.Stmt
	var slots []slot
	var results []*ir.Value
	totals := ps.totals()
	for _, part := range ps.list {
		result := totals[part]
		if startOf(part.Op, part.initial[0]) != part.initial[0] {
			result = ps.combine(part, part.initial, result)
		}
		if part.Recount != nil {
			isZero := ps.b.FCmp(ir.FOEQ, result[0], ir.Zero(result[0].Type))
			if part.Pred == ir.FOLT || part.Pred == ir.FOGT { // a first value of zero yields to no other zero
				isZero = ps.b.And(isZero, ps.b.FCmp(ir.FUNE, part.initial[0], result[0]))
			}
			if zero != nil {
				isZero = ps.b.Or(zero, isZero)
			}
			if zero = isZero; !slices.Contains(recount, part.Recount[0]) {
				recount = append(recount, part.Recount...)
			}
			slots, results = append(slots, ps.slotOf(part.Var, part.at)), append(results, result[0])
			continue
		}
		for i, v := range part.vars {
			ps.write([]slot{ps.slotOf(v, part.at)}, result[i:])
		}
	}
	if zero != nil {
		ps.write(slots, ps.choose(zero, func() []*ir.Value {
			ps.stmts(recount)
			return ps.read(slots)
		}, func() []*ir.Value { return results }))
	}
}

// totals returns what each partial's copies and lanes come to.
func (ps *partials) totals() map[*partial]tuple {
	totals := map[*partial]tuple{}
	for rest := ps.list; len(rest) > 0; {
		first, count := rest[0], 1
		alike := func(p *partial) bool { return p.Op == first.Op && p.Var.Type == first.Var.Type }
		for first.Op != ir.OpSelect && 2*count <= min(len(rest), ps.lanes) && !slices.ContainsFunc(rest[:2*count], func(p *partial) bool { return !alike(p) }) {
			count *= 2
		}
		group := rest[:count]
		if count == 2 && len(rest) == 3 && alike(rest[2]) && ps.lanes >= 4 {
			group, count = []*partial{rest[0], rest[1], rest[2], rest[2]}, 3
		}
		for i, total := range ps.totalsOf(group)[:count] {
			totals[rest[i]] = total
		}
		rest = rest[count:]
	}
	return totals
}

// totalsOf folds the lanes of a power of two of like partials, always the upper half onto
// the lower. Each fold frees half of a vector, which another partial then takes.
func (ps *partials) totalsOf(parts []*partial) (totals []tuple) {
	var vectors []tuple
	for _, part := range parts {
		vectors = append(vectors, ps.fold(part, part.copies))
	}
	if len(parts) == 1 {
		for lanes := ps.lanes / 2; lanes >= 1; lanes /= 2 {
			vectors[0] = ps.combine(parts[0], ps.half(vectors[0], 0, lanes), ps.half(vectors[0], lanes, lanes))
		}
		return vectors
	}
	for half := ps.lanes / 2; half >= 1; half /= 2 {
		pairs := max(len(vectors)/2, 1)
		for i, x := range vectors[:pairs] {
			y := vectors[len(vectors)-pairs+i]
			halves := func(first int) tuple {
				return tuple{ps.shuffle(x[0], y[0], ps.lanes, func(lane int) int { return lane/half%2*ps.lanes + lane&^half + first })}
			}
			lower := x // a lone vector has its lower halves in place
			if len(vectors) > 1 {
				lower = halves(0)
			}
			vectors[i] = ps.combine(parts[0], lower, halves(half))
		}
		vectors = vectors[:pairs]
	}
	for i := range parts {
		totals = append(totals, ps.half(vectors[0], i*ps.lanes/len(parts), 1))
	}
	return totals
}

func (ps *partials) fold(part *partial, tuples []tuple) tuple {
	if len(tuples) == 1 {
		return tuples[0]
	}
	middle := len(tuples) / 2
	return ps.combine(part, ps.fold(part, tuples[:middle]), ps.fold(part, tuples[middle:]))
}

func (ps *partials) half(t tuple, first, lanes int) (half tuple) {
	for _, x := range t {
		if lanes == 1 {
			half = append(half, ps.b.ExtractElement(x, ir.ConstInt(ir.I32, int64(first))))
		} else {
			half = append(half, ps.shuffle(x, x, lanes, func(lane int) int { return first + lane }))
		}
	}
	return half
}

func (ps *partials) combine(part *partial, x, y tuple) tuple {
	if part.Op != ir.OpSelect {
		return tuple{ps.b.Op(part.Op, x[0], y[0])}
	}
	if part.Latest {
		yLater := ps.b.ICmp(ir.SGT, y[1], x[1])
		return tuple{ps.b.Select(yLater, y[0], x[0]), ps.b.Select(yLater, y[1], x[1])}
	}
	compare := ps.b.ICmp
	if part.Pred.IsFloat() {
		compare = ps.b.FCmp
	}
	wins := compare(part.Pred, y[0], x[0])
	if when := len(x) - 1; when > 0 {
		// The later one wins if it would have beaten the earlier in the source.
		yLater := ps.b.ICmp(ir.SGT, y[when], x[when])
		wins = ps.b.Select(yLater, wins, ps.b.Not(compare(part.Pred, x[0], y[0])))
	}
	joined := make(tuple, len(x))
	for i := range joined {
		joined[i] = ps.b.Select(wins, y[i], x[i])
	}
	return joined
}
