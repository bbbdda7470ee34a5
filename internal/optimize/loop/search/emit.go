package search

import (
	"math"

	"github.com/quern/quern/ir"
)

const (
	// copies is how many vectors a turn of the first loop looks at.
	copies = 4
	// maxLastLanes keeps byte searches useful on short texts.
	maxLastLanes = 16
	// minCountedLanes is from where on it pays to find the lane that leaves.
	minCountedLanes = 8
	// pageBytes is the smallest page. One beyond the match may be unreadable, as past the end of a mapped file.
	pageBytes = 4096
)

type emitter struct {
	*search
	*ir.Builder
	lanes int // of the loop being emitted
	// first holds what the regular values and bounds are in the first iteration.
	first   map[*ir.Value]*ir.Value
	skipped *ir.Value // the phi that tells the source's loop how many iterations to leave out
}

func word(n int64) *ir.Value { return ir.ConstInt(ir.I64, n) }

func (s *search) emit() {
	header, pre := s.loop.Header, s.loop.Preheader()
	e := &emitter{search: s, lanes: s.lanes, Builder: ir.NewBuilder(header.Func.NewBlock("resume"))}
	e.Pos = header.Terminator().Pos
	start := s.counter.Incoming(pre)
	e.first, e.skipped = map[*ir.Value]*ir.Value{s.counter: start}, e.Phi(ir.I64)
	for i, from := range s.counter.Blocks {
		if from == pre {
			s.counter.Args[i], s.counter.Blocks[i] = e.Add(start, e.Mul(e.skipped, word(s.steps[s.counter]))), e.Block()
		}
	}
	e.Br(header)

	e.SetBlock(e.NewBlock("search"))
	pre.ReplaceSucc(header, e.Block())
	count := e.safeIterations()
	if !s.finds {
		e.skipped.AddIncoming(count, e.Block())
		e.Br(e.skipped.Block)
		return
	}
	e.resumeUnless(e.ICmp(ir.SGE, count, word(int64(min(s.lanes, maxLastLanes)))), word(0))
	e.pageByPage(e.leadIn(), count)
}

// resumeUnless hands over to the source's loop if cond is false.
func (e *emitter) resumeUnless(cond, skipped *ir.Value) {
	next := e.NewBlock("search")
	e.skipped.AddIncoming(skipped, e.Block())
	e.CondBr(cond, next, e.skipped.Block)
	e.SetBlock(next)
}

func (e *emitter) firstOf(v *ir.Value) *ir.Value {
	if first := e.first[v]; first != nil {
		return first
	}
	return v
}

// safeIterations returns how many iterations pass all checks and bounds.
func (e *emitter) safeIterations() *ir.Value {
	var bounds []wanted
	for _, b := range e.loop.Blocks {
		for _, v := range b.Values {
			if v.Op == ir.OpCheck {
				bounds = append(bounds, wanted{v.Args[0], true})
			}
		}
		if cond, stays := e.stayCondition(b); cond != nil && !e.readsData(cond) {
			bounds = append(bounds, wanted{cond, stays})
		}
	}
	return e.safeIterationsOf(bounds)
}

// safeIterationsOf returns how many iterations meet the bounds, which are in the loop's order.
// It goes through the first iteration in that order, as they may be what makes its fixed loads safe.
func (e *emitter) safeIterationsOf(bounds []wanted) *ir.Value {
	further := word(math.MaxInt64 / 2)
	for _, b := range e.loop.Blocks {
		for _, v := range b.Values {
			if _, regular := e.steps[v]; regular && v.Op != ir.OpPhi {
				e.first[v] = e.copyOf(v, v.Type, e.firstOf)
			} else if tests := v.Op == ir.OpCheck || v.Op == ir.OpCondBr; tests && len(bounds) > 0 && v.Args[0] == bounds[0].cond {
				holds, more := e.lasting(bounds[0])
				if e.resumeUnless(holds, word(0)); more != nil {
					further = e.Op(ir.OpUMin, further, more)
				}
				bounds = bounds[1:]
			}
		}
	}
	return e.Add(further, word(1))
}

// lasting returns whether a bound holds in the first iteration and, unless it is fixed, for how many more.
func (e *emitter) lasting(w wanted) (holds, further *ir.Value) {
	b, moves := e.boundOf(w.cond, w.is)
	if !moves {
		return e.ICmp(ir.EQ, e.firstOf(w.cond), ir.ConstBool(w.is)), nil
	}
	b.moving, b.limit = e.firstOf(b.moving), e.firstOf(b.limit)
	if b.shift > 0 {
		b.limit = e.Shl(e.Op(ir.OpUMin, b.limit, word(math.MaxInt64>>maxStair)), word(b.shift))
	}
	return e.ICmp(b.pred, b.moving, b.limit), e.UDiv(e.room(b), word(max(b.step, -b.step)))
}

// room returns how far a bound that holds can move and still hold, as an unsigned number.
func (e *emitter) room(b bound) *ir.Value {
	lowest, highest := word(math.MinInt64), word(math.MaxInt64)
	if b.pred.IsUnsigned() {
		lowest, highest = word(0), word(-1)
	}
	below, above := e.Sub(b.limit, word(1)), e.Add(b.limit, word(1))
	switch b.pred {
	case ir.NE:
		lowest, highest = above, below // it may wrap around on the way
	case ir.SLT, ir.ULT:
		highest = below
	case ir.SLE, ir.ULE:
		highest = b.limit
	case ir.SGT, ir.UGT:
		lowest = above
	default:
		lowest = b.limit
	}
	if b.step > 0 {
		return e.Sub(highest, b.moving)
	}
	return e.Sub(b.moving, lowest)
}

func (e *emitter) copyOf(v *ir.Value, t *ir.Type, operand func(*ir.Value) *ir.Value) *ir.Value {
	copied := e.Block().Func.CopyValue(v)
	for i, arg := range v.Args {
		copied.Args[i] = operand(arg)
	}
	copied.Type, copied.Name = t, ""
	return e.Insert(copied)
}

// open starts a loop, and returns its counter.
func (e *emitter) open(start *ir.Value) *ir.Value {
	before, header := e.Block(), e.NewBlock("search")
	e.Br(header)
	e.SetBlock(header)
	at := e.Phi(ir.I64)
	at.AddIncoming(start, before)
	return at
}

// pageEnd returns the first iteration after at that reads from another page.
func (e *emitter) pageEnd(at *ir.Value) *ir.Value {
	var least *ir.Value
	for _, load := range e.loads {
		step := e.steps[load.Args[0]]
		address := e.Add(e.Convert(ir.OpPtrToInt, e.firstOf(load.Args[0]), ir.I64), e.Mul(at, word(step)))
		if step > 0 {
			address = e.Not(e.Add(address, word(step-1)))
		}
		further := e.UDiv(e.And(address, word(pageBytes-1)), word(max(step, -step)))
		if least != nil {
			further = e.Op(ir.OpUMin, least, further)
		}
		least = further
	}
	return e.Add(e.Add(at, word(1)), least)
}

// leadIn takes the first iterations singly if a page ends among them, so that a vector
// can always overlap what came before. It returns how many it has skipped.
func (e *emitter) leadIn() *ir.Value {
	lanes := word(int64(min(e.search.lanes, maxLastLanes)))
	singly, after := e.NewBlock("singly"), e.NewBlock("search")
	skipped := ir.NewBuilder(after).Phi(ir.I64)
	skipped.AddIncoming(word(0), e.Block())
	e.CondBr(e.ICmp(ir.SLT, e.pageEnd(word(0)), lanes), singly, after).With(ir.Unlikely)
	e.SetBlock(singly)
	e.lanes = 1
	e.narrowDown(word(0), lanes, skipped)
	e.SetBlock(after)
	return skipped
}

// pageByPage searches the iterations from start up to count. It reads from no page
// before it has found nothing in those ahead of it.
func (e *emitter) pageByPage(start, count *ir.Value) {
	at := e.open(start)
	e.resumeUnless(e.ICmp(ir.SLT, at, count), count)
	end := e.Op(ir.OpSMin, e.pageEnd(at), count)
	e.lanes = e.search.lanes
	near := e.stride(at, end)
	e.lanes = min(e.lanes, maxLastLanes)
	e.narrowDown(near, end, at)
}

// stride skips several vectors at a time, and returns where to look closer. If it finds
// nothing, it goes on to the next page. Its last turn overlaps the one before.
func (e *emitter) stride(page, end *ir.Value) *ir.Value {
	span := word(int64(copies * e.lanes))
	last := e.Sub(end, span)
	enough, latch, done := e.NewBlock("vectors"), e.NewBlock("none"), e.NewBlock("near")
	near := ir.NewBuilder(done).Phi(ir.I64)
	near.AddIncoming(page, e.Block())
	e.CondBr(e.ICmp(ir.SGE, last, word(0)), enough, done)
	e.SetBlock(enough)
	next := e.open(page)
	e.leaveUnlessBelow(next, end, page)
	at := e.Op(ir.OpSMin, next, last)
	leaving := e.leaving(at)
	for i := 1; i < copies; i++ {
		leaving = e.Or(leaving, e.leaving(e.Add(at, word(int64(i*e.lanes)))))
	}
	near.AddIncoming(next, e.Block())
	e.CondBr(e.Emit(ir.OpAnyLane, ir.I1, leaving), done, latch)
	e.SetBlock(latch)
	next.AddIncoming(e.Add(next, span), latch)
	e.Br(next.Block)
	e.SetBlock(done)
	return near
}

// leaveUnlessBelow ends the header of a short loop, which hands its end to a phi.
func (e *emitter) leaveUnlessBelow(counter, end, onward *ir.Value) {
	body := e.NewBlock("search")
	onward.AddIncoming(end, e.Block())
	e.CondBr(e.ICmp(ir.SLT, counter, end), body, onward.Block).With(ir.Bounded)
	e.SetBlock(body)
}

// narrowDown goes on one vector at a time to the lane that leaves, or else to the block
// of onward. Its last vector overlaps the one before.
func (e *emitter) narrowDown(start, end, onward *ir.Value) {
	lanes := word(int64(e.lanes))
	last := e.Sub(end, lanes)
	next := e.open(start)
	found, latch := e.NewBlock("found"), e.NewBlock("none")
	e.leaveUnlessBelow(next, end, onward)
	at := e.Op(ir.OpSMin, next, last)
	leaving := e.leaving(at)
	e.CondBr(e.Emit(ir.OpAnyLane, ir.I1, leaving), found, latch)
	e.SetBlock(latch)
	next.AddIncoming(e.Add(next, lanes), latch)
	e.Br(next.Block)

	e.SetBlock(found)
	if e.lanes >= minCountedLanes {
		bits := e.Convert(ir.OpZExt, e.Convert(ir.OpBitcast, leaving, ir.Int(e.lanes)), ir.I64)
		at = e.Add(at, e.Op(ir.OpCttz, bits))
	}
	e.skipped.AddIncoming(at, found)
	e.Br(e.skipped.Block)
}

// leaving returns the mask of the iterations from at on whose data make them leave.
func (e *emitter) leaving(at *ir.Value) *ir.Value {
	vectors := map[*ir.Value]*ir.Value{}
	var vector func(v *ir.Value) *ir.Value
	vector = func(v *ir.Value) *ir.Value {
		if vectors[v] == nil {
			vectors[v] = e.widen(v, at, vector)
		}
		return vectors[v]
	}
	none := ir.Zero(ir.Vector(ir.I1, e.lanes))
	leaving, reach := none, map[*ir.Block]*ir.Value{}
	for _, b := range e.loop.Blocks {
		// Lanes that have left earlier are counted already.
		if e.graph.Dominates(b, e.loop.Latches[0]) {
			reach[b] = ir.ConstInt(none.Type, -1)
		}
		end := b.Terminator()
		branches := end.Op == ir.OpCondBr && e.readsData(end.Args[0])
		for i, succ := range end.Blocks {
			taking := reach[b]
			if branches {
				taking = e.And(taking, e.equals(vector(end.Args[0]), i == 0))
			}
			switch {
			case e.loop.Contains(succ) && reach[succ] != nil:
				reach[succ] = e.Or(reach[succ], taking)
			case e.loop.Contains(succ):
				reach[succ] = taking
			case branches:
				leaving = e.Or(leaving, taking)
			}
		}
	}
	return leaving
}

// equals returns the lanes where a mask has the wanted value.
func (e *emitter) equals(mask *ir.Value, want bool) *ir.Value {
	switch {
	case want:
		return mask
	case mask.Op == ir.OpICmp:
		return e.ICmp(mask.Pred.Not(), mask.Args[0], mask.Args[1])
	case mask.Op == ir.OpFCmp:
		return e.FCmp(mask.Pred.Not(), mask.Args[0], mask.Args[1])
	}
	return e.Not(mask)
}

// widen returns v in the iterations from at on.
func (e *emitter) widen(v, at *ir.Value, vector func(*ir.Value) *ir.Value) *ir.Value {
	t := ir.Vector(v.Type, e.lanes)
	step, regular := e.step(v)
	switch {
	case regular && step == 0:
		return e.Splat(e.firstOf(v), e.lanes)
	case regular:
		return e.Add(e.Splat(e.Add(e.firstOf(v), e.Mul(at, word(step))), e.lanes), e.ramp(v.Type, step))
	case v.Op != ir.OpLoad:
		return e.copyOf(v, t, vector)
	}
	start := e.firstOf(v.Args[0])
	if fields := int(e.steps[v.Args[0]]) / v.Type.Size(); fields > 0 {
		return e.loadField(t, e.GEP(v.Type, start, e.Mul(at, word(int64(fields)))), fields)
	}
	backwards := e.Load(t, e.GEP(v.Type, start, e.Sub(word(int64(1-e.lanes)), at)))
	order := make([]int, e.lanes)
	for lane := range order {
		order[lane] = e.lanes - 1 - lane
	}
	return e.Shuffle(backwards, backwards, order...)
}

// loadField loads elements that are so many apart, and nothing past the last.
func (e *emitter) loadField(t *ir.Type, start *ir.Value, fields int) *ir.Value {
	result, last := e.Load(t, start), (t.Len-1)*fields
	for next := t.Len; next <= last; next += t.Len {
		first, order := min(next, last+1-t.Len), make([]int, t.Len)
		for lane := range order {
			switch at := lane * fields; {
			case at >= next && at < next+t.Len:
				order[lane] = t.Len + at - first
			case at < next && next == t.Len:
				order[lane] = at
			default:
				order[lane] = lane
			}
		}
		result = e.Shuffle(result, e.Load(t, e.GEP(t.Elem, start, word(int64(first)))), order...)
	}
	return result
}

// ramp returns each lane's number times step.
func (e *emitter) ramp(t *ir.Type, step int64) *ir.Value {
	lanes := ir.ConstAggregate(ir.Vector(t, e.lanes))
	for lane := range int64(e.lanes) {
		lanes.Args = append(lanes.Args, ir.ConstInt(t, lane*step))
	}
	return lanes
}
