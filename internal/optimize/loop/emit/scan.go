package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A loop with scans is innermost, and its axis is the only one. From one turn of a
// vector pass to the next, a scan's variable has its value in all lanes.

// spreadScans prepares the scans for a pass. Its result undoes that.
func (r *runner) spreadScans(p pass) (collapse func()) {
	each := func(change func(*ir.Value) *ir.Value) {
		for _, s := range r.l.Scans {
			if own := []slot{{s.Var, 0}}; p.lanes > 1 {
				r.write(own, []*ir.Value{change(r.read(own)[0])})
			}
		}
	}
	each(func(x *ir.Value) *ir.Value { return r.b.Splat(x, p.lanes) })
	return func() { each(func(x *ir.Value) *ir.Value { return r.b.ExtractElement(x, word(0)) }) }
}

// scan emits s if it is a step of a scan in a vector pass, and reports whether so.
func (e *emitter) scan(s *nest.Assign) bool {
	if len(e.axes) == 0 {
		return false
	}
	a := e.axes[0]
	at := slices.IndexFunc(a.loop.Scans, func(scan *nest.Scan) bool { return scan.Var == s.Var || scan.Before == s.Var })
	if at < 0 {
		return false
	}
	if scan := a.loop.Scans[at]; s.Var == scan.Before {
		own := slot{scan.Var, 0}
		a.carries = append(a.carries, (&scanner{e, scan, a}).run(e.read([]slot{own})[0]))
		e.touch(nest.Set{}.With(scan.Var.Place).With(scan.Before.Place))
	}
	return true
}

// passOnScans ends a turn of a vector pass.
func (e *emitter) passOnScans(a *axis) {
	for i, carry := range a.carries {
		e.write([]slot{{a.loop.Scans[i].Var, 0}}, []*ir.Value{carry})
	}
}

type scanner struct {
	*emitter
	*nest.Scan
	axis *axis
}

// A stretch holds in each lane what some iterations do together. Keep, which is 0 or -1, and gain may be nil.
type stretch struct{ term, keep, gain *ir.Value }

// run gives Before and Var their values in all copies, and returns what they leave.
func (s *scanner) run(carry *ir.Value) *ir.Value {
	lanes, all := s.axis.lanes, ^variance(0)
	for _, at := range s.instances(all) {
		local := stretch{term: s.shaped(s.n.Read(s.Term), at, all)}
		if s.Keep != nil {
			local.keep = s.b.Convert(ir.OpSExt, s.shaped(s.n.Read(s.Keep), at, all), ir.Vector(ir.Int(s.Var.Type.Bits), lanes))
		}
		if s.Gain != nil {
			local.gain = s.shaped(s.n.Read(s.Gain), at, all)
		}
		own, local := local, s.prefixes(local)
		after := s.apply(carry, local, func(lane int64) int64 { return lane + 1 })
		if s.Mask != 0 {
			after = s.b.And(after, ir.ConstBits(after.Type, s.Mask))
		}
		if s.Gain != nil {
			after = s.verified(carry, after, own)
		}
		before := s.shifted(carry, after)
		s.write([]slot{{s.Before, at}, {s.Var, at}}, []*ir.Value{before, after})
		if s.axis.tail != nil && at.copy(0) == s.axis.copies-1 {
			return s.b.Splat(s.b.ExtractElement(after, s.b.Op(ir.OpSMin, s.sub(s.axis.tail, word(1)), word(int64(lanes-1)))), lanes)
		}
		if s.Gain != nil || s.Mask != 0 {
			carry = s.shuffle(after, after, lanes, func(int) int { return lanes - 1 })
			continue
		}
		// The last lane of after would be the same, but puts a shuffle into the chain.
		carry = s.apply(carry, s.moved(local, local, func(int) int { return lanes - 1 }), func(int64) int64 { return int64(lanes) })
	}
	return carry
}

// shifted returns each lane's value before its step.
func (s *scanner) shifted(carry, after *ir.Value) *ir.Value {
	return s.shuffle(carry, after, s.axis.lanes, func(lane int) int { return s.axis.lanes - 1 + lane })
}

// verified returns after if each lane is its own step from the lane before, as it is unless
// a sum has wrapped around. Otherwise it takes the steps, each of which settles one more lane.
func (s *scanner) verified(carry, after *ir.Value, own stretch) *ir.Value {
	again := func(after *ir.Value) *ir.Value { return s.apply(s.shifted(carry, after), own, nil) }
	wrong, before := s.b.Emit(ir.OpAnyLane, ir.I1, s.b.ICmp(ir.NE, again(after), after)), s.b.Block()
	values := []*ir.Value{after}
	values = s.b.If(wrong, func() []*ir.Value {
		entry := s.b.Block()
		settled := s.b.Loop(word(0), word(int64(s.axis.lanes)), word(1), values, func(_ *ir.Value, state []*ir.Value) []*ir.Value { return []*ir.Value{again(state[0])} })
		entry.Succs()[0].Terminator().With(ir.Bounded)
		return settled
	}, func() []*ir.Value { return values })
	before.Terminator().With(ir.Unlikely)
	return values[0]
}

// prefixes turns each lane's own step into that of all lanes up to it. It doubles the
// blocks within which that holds: the upper half of each takes in the last lane of the lower.
func (s *scanner) prefixes(x stretch) stretch {
	lanes := s.axis.lanes
	nothing := stretch{term: ir.ConstBits(x.term.Type, s.Identity.Bits)}
	if x.keep != nil {
		nothing.keep = ir.ConstInt(x.keep.Type, -1)
	}
	if x.gain != nil {
		nothing.gain = ir.Zero(x.gain.Type)
	}
	for half := 1; half < lanes && s.Factor != 0; half *= 2 {
		earlier := s.moved(x, nothing, func(lane int) int {
			if lane&half == 0 {
				return lanes + lane
			}
			return lane&^(half-1) - 1
		})
		if x.gain != nil {
			// The identity would not survive a gain, so the lower halves take none.
			upper := s.b.Select(constantMask(lanes, func(lane int) bool { return lane&half != 0 }), x.gain, nothing.gain)
			x = stretch{term: s.apply(earlier.term, stretch{term: x.term, gain: upper}, nil), gain: s.b.Add(earlier.gain, x.gain)}
			continue
		}
		x.term = s.apply(earlier.term, x, func(lane int64) int64 { return lane&int64(half-1) + 1 })
		if x.keep != nil {
			x.keep = s.b.And(earlier.keep, x.keep)
		}
	}
	return x
}

// moved picks lanes of x followed by y.
func (s *scanner) moved(x, y stretch, source func(lane int) int) stretch {
	x.term = s.shuffle(x.term, y.term, s.axis.lanes, source)
	if x.keep != nil {
		x.keep = s.shuffle(x.keep, y.keep, s.axis.lanes, source)
	}
	if x.gain != nil {
		x.gain = s.shuffle(x.gain, y.gain, s.axis.lanes, source)
	}
	return x
}

// apply returns what a stretch of that many iterations makes of the values before it.
func (s *scanner) apply(before *ir.Value, x stretch, iterations func(lane int64) int64) *ir.Value {
	switch {
	case s.Factor == 0:
		return x.term
	case x.gain != nil:
		before = s.b.Add(before, x.gain)
	case s.Factor != 1:
		before = s.b.Mul(before, constants(before.Type, func(lane int64) int64 {
			power := int64(1)
			for range iterations(lane) {
				power *= s.Factor
			}
			return power
		}))
	}
	after := before
	if s.Op == ir.OpSelect {
		after = s.b.Select(s.b.FCmp(s.Pred, x.term, before), x.term, before)
	} else if s.Op != ir.OpInvalid {
		after = s.b.Op(s.Op, before, x.term)
	}
	if x.keep != nil {
		after = s.b.Select(s.b.ICmp(ir.SLT, x.keep, ir.Zero(x.keep.Type)), after, x.term)
	}
	return after
}
