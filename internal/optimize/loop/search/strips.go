package search

import (
	"maps"
	"math"
	"slices"

	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const (
	// stripLength is the most iterations of a strip, whose buffers stay in the first cache.
	stripLength = 512
	// leastStrip is the fewest that repay its tests.
	leastStrip = 32
	// bufferBytes has room for the whole vector that the last iteration may store.
	bufferBytes = 8*stripLength + 64
	// never is more iterations than a loop has.
	never = math.MaxInt64 / 2
)

// A stripper emits a filter's loop over strips. Nothing is stored before all of a strip's
// tests have passed. If one fails, the source's loop takes over for some iterations, and
// then comes back. It also does the last ones, so it alone ends the loop.
type stripper struct {
	*emitter
	f       *filter
	cpu     *target.CPU
	count   *ir.Value // of the strip's iterations
	buffers *ir.Value
}

func (f *filter) emit(cpu *target.CPU) {
	header, pre := f.loop.Header, f.loop.Preheader()
	phis := slices.Clone(header.Phis())
	e := &stripper{emitter: &emitter{search: f.search, lanes: f.lanes, first: map[*ir.Value]*ir.Value{}, Builder: ir.NewBuilder(header.Func.NewBlock("strip"))}, f: f, cpu: cpu}
	e.Pos = header.Terminator().Pos
	start := e.Block()
	pre.ReplaceSucc(header, start)
	for _, phi := range phis {
		e.first[phi] = e.Phi(phi.Type)
		e.first[phi].AddIncoming(phi.Incoming(pre), pre)
	}
	e.handOver(phis, pre)

	e.SetBlock(start)
	e.count = e.Op(ir.OpUMin, e.safeIterationsOf(f.bounds), word(stripLength))
	e.resumeUnless(e.ICmp(ir.SGE, e.count, word(leastStrip)), word(never))
	e.count = e.And(e.count, word(-int64(f.lanes)))
	columns := 0
	for _, a := range f.arms {
		columns += len(a.columns)
	}
	e.buffers = e.Emit(ir.OpScratch, ir.Ptr, word(int64(max(columns, 1))*bufferBytes))
	runs := e.sift()
	e.resumeUnless(e.apart(runs), word(0))
	for _, r := range runs {
		e.resumeUnless(r.withinBounds(), e.count)
	}
	next := maps.Clone(e.first)
	for _, r := range runs {
		maps.Copy(next, r.commit())
	}
	for _, phi := range f.counters {
		next[phi] = e.Add(e.first[phi], e.Mul(e.count, word(f.steps[phi])))
	}
	for _, phi := range phis {
		e.first[phi].AddIncoming(next[phi], e.Block())
	}
	e.Br(start)
}

// handOver emits the ways into the source's loop and back. It is to run that many
// iterations as skipped says, or for 0 one more than have run so far.
func (e *stripper) handOver(phis []*ir.Value, pre *ir.Block) {
	start, header, latch, counter := e.Block(), e.loop.Header, e.loop.Latches[0], e.f.counters[0]
	e.SetBlock(e.NewBlock("resume"))
	e.skipped = e.Phi(ir.I64)
	step, now := word(e.steps[counter]), e.first[counter]
	asFarAgain := e.Add(e.Sub(now, counter.Incoming(pre)), step)
	back := e.Add(now, e.Select(e.ICmp(ir.EQ, e.skipped, word(0)), asFarAgain, e.Mul(e.skipped, step)))
	e.Br(header)
	header.ReplacePred(pre, e.Block())
	for _, phi := range phis {
		phi.Args[slices.Index(phi.Blocks, e.Block())] = e.first[phi]
		e.first[phi].AddIncoming(phi.Incoming(latch), latch)
	}
	e.SetBlock(latch)
	latch.Values = latch.Values[:len(latch.Values)-1]
	e.CondBr(e.ICmp(ir.EQ, counter.Incoming(latch), back), start, header).With(ir.Unlikely)
}

// A run is an arm's work in one strip.
type run struct {
	*emitter // with the arm's steps
	*arm
	count   *ir.Value
	buffers []*ir.Value // by column
}

// sift emits the vector loop, which fills the buffers.
func (e *stripper) sift() (runs []*run) {
	var counts []*ir.Value
	at := int64(0)
	for _, a := range e.f.arms {
		r := &run{emitter: &emitter{search: a.search, Builder: e.Builder, first: maps.Clone(e.first)}, arm: a}
		for range a.columns {
			r.buffers, at = append(r.buffers, e.GEP(ir.I8, e.buffers, word(at))), at+bufferBytes
		}
		runs, counts = append(runs, r), append(counts, word(0))
	}
	counts = e.boundedLoop(e.count, int64(e.lanes), counts, func(at *ir.Value, counts []*ir.Value) []*ir.Value {
		w := &widener{e, at, map[*ir.Value]*ir.Value{}, map[*ir.Block]*ir.Value{}}
		for i, r := range runs {
			counts[i] = w.fill(r, counts[i])
		}
		return counts
	})
	for i, r := range runs {
		r.count = counts[i]
		for _, v := range r.late {
			if _, regular := r.arm.steps[v]; regular {
				r.first[v] = r.again(v, r.firstOf)
			}
		}
	}
	return runs
}

// boundedLoop is a loop from 0 that is too short to need a poll.
func (e *emitter) boundedLoop(count *ir.Value, step int64, state []*ir.Value, body func(*ir.Value, []*ir.Value) []*ir.Value) []*ir.Value {
	before := e.Block()
	state = e.Loop(word(0), count, word(step), state, body)
	before.Succs()[0].Terminator().With(ir.Bounded)
	return state
}

// again returns a late value from new operands.
func (r *run) again(v *ir.Value, operand func(*ir.Value) *ir.Value) *ir.Value {
	if same := r.same[v]; same != nil {
		return operand(same)
	}
	return r.copyOf(v, v.Type, operand)
}

// A span is the addresses from lo up to hi.
type span struct{ lo, hi *ir.Value }

func (e *emitter) span(r *reach, count *ir.Value) span {
	first := e.Convert(ir.OpPtrToInt, e.firstOf(r.start), ir.I64)
	if r.length != nil {
		length := e.firstOf(r.length)
		if r.step != 0 {
			length = e.Add(e.AShr(e.Add(length, e.Mul(count, word(r.step))), word(r.shift)), word(1))
		}
		return span{first, e.Add(first, e.Mul(length, word(r.bytes)))}
	}
	last := e.Add(first, e.Mul(e.Sub(count, word(1)), word(r.step)))
	if r.step < 0 {
		first, last = last, first
	}
	return span{first, e.Add(last, word(r.bytes))}
}

func (e *emitter) disjoint(x, y span) *ir.Value {
	return e.Or(e.ICmp(ir.ULE, x.hi, y.lo), e.ICmp(ir.ULE, y.hi, x.lo))
}

// apart returns whether no store of the strip changes what a later early load has read, and
// whether the lists that are copied one after the other lie apart.
func (e *stripper) apart(runs []*run) *ir.Value {
	ok := ir.ConstBool(true)
	var lists []span
	for _, r := range runs {
		for _, store := range r.stores() {
			to, count := e.f.targetOf(r.arm, store), e.count
			if to.byArm {
				count = r.count
			}
			written := r.span(to, count)
			for i, load := range e.f.reads {
				if load.Flags.Has(ir.Invariant) {
					continue
				}
				from := e.f.sourceOf(load)
				read := e.span(from, e.count)
				safe := e.disjoint(written, read)
				if i < r.firstRead && from.length == nil && to.bytes <= to.step && to.step <= from.step {
					safe = e.Or(safe, e.ICmp(ir.ULE, written.lo, read.lo)) // it trails the load, as in a filter in place
				}
				ok = e.And(ok, safe)
			}
			if r.onlyCopies() {
				for _, other := range lists {
					ok = e.And(ok, e.disjoint(written, other))
				}
				lists = append(lists, written)
			}
		}
	}
	return ok
}

// withinBounds returns whether the arm's cursors pass their checks, and need no more room.
func (r *run) withinBounds() *ir.Value {
	ok := ir.ConstBool(true)
	for _, w := range r.bounds {
		holds, further := r.lasting(w)
		if ok = r.And(ok, holds); further != nil {
			ok = r.And(ok, r.ICmp(ir.UGE, further, r.Sub(r.count, word(1))))
		}
	}
	return r.Or(ok, r.ICmp(ir.EQ, r.count, word(0)))
}

// commit runs the arm on what its buffers hold, and returns the carried values that it changes.
func (r *run) commit() map[*ir.Value]*ir.Value {
	var phis, state []*ir.Value
	for _, phi := range r.arm.loop.Header.Phis() {
		if r.next[phi] != nil {
			phis, state = append(phis, phi), append(state, r.first[phi])
		}
	}
	if r.onlyCopies() {
		for _, store := range r.stores() {
			bytes := r.Mul(r.count, word(int64(store.Args[0].Type.Size())))
			r.Emit(ir.OpMemMove, ir.Void, r.first[store.Args[1]], r.buffers[slices.Index(r.columns, store.Args[0])], bytes)
		}
		for i, phi := range phis {
			if step := r.arm.steps[phi]; step != 0 {
				state[i] = r.Add(state[i], r.Mul(r.count, word(step)))
			}
		}
	} else {
		state = r.boundedLoop(r.count, 1, state, func(k *ir.Value, state []*ir.Value) []*ir.Value { return r.once(k, phis, state) })
	}
	next := map[*ir.Value]*ir.Value{}
	for i, phi := range phis {
		next[phi] = state[i]
	}
	return next
}

// once emits the arm for entry k of its buffers.
func (r *run) once(k *ir.Value, phis, state []*ir.Value) []*ir.Value {
	own := &emitter{first: maps.Clone(r.first)}
	for i, phi := range phis {
		own.first[phi] = state[i]
	}
	for i, v := range r.columns {
		own.first[v] = r.Load(v.Type, r.GEP(v.Type, r.buffers[i], k))
	}
	for _, v := range r.late {
		own.first[v] = r.again(v, own.firstOf)
	}
	for i, phi := range phis {
		state[i] = own.firstOf(r.next[phi])
	}
	return state
}
