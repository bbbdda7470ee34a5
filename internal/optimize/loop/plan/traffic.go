package plan

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/cost"
	"github.com/quern/quern/internal/optimize/loop/emit"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

const (
	lineBytes = 64
	// farCycles is added for an access that meets a new cache line in every iteration.
	farCycles = 2.0
	// largeCall is how much greater unknown counts are in a large call than they are guessed to be.
	largeCall = 4
)

// registers returns how many registers that many lanes of t fill.
func (p *planner) registers(t *ir.Type, lanes int) int {
	return max(t.Size()*lanes/p.CPU.VectorBytes, 1)
}

// A spacing is how an access moves from lane to lane.
type spacing uint8

const (
	fixed spacing = iota
	adjacent
	interleaved // by a few elements
	strided
	scattered
)

// spacing classifies a along l, with whose iterations the varying places change.
func (p *planner) spacing(a *nest.Access, l *nest.Loop, varying nest.Set) spacing {
	step, regular := p.Stride(a.Offset, l.Counter, varying)
	bytes, isConst := step.Const()
	switch {
	case !regular:
		return scattered
	case a.Row.Has(l.Counter.Atom) || !isConst:
		return strided
	case bytes == 0:
		return fixed
	case bytes == a.Size() || bytes == -a.Size():
		return adjacent
	case bytes > 0 && bytes%a.Size() == 0 && bytes <= emit.MaxInterleave*a.Size():
		return interleaved
	}
	return strided
}

// isFar reports whether each iteration of l takes a to another cache line.
func (p *planner) isFar(a *nest.Access, l *nest.Loop) bool {
	step, regular := p.Stride(a.Offset, l.Counter, nil)
	bytes, isConst := step.Const()
	// What a short loop touches stays in the cache for its next run.
	return regular && l.Lanes <= 1 && l.Trips() > 16 && (a.Row.Has(l.Counter.Atom) || !isConst || max(bytes, -bytes) > 4*lineBytes)
}

// distinct is like [model.instances] for one of the uses, without the instances that
// the next row of a tile has in another of them.
func (m *model) distinct(u use, others []use) (count float64, vector *modelAxis) {
	count, vector = m.instances(u.Uses)
	for _, a := range m.axes {
		if c := a.loop.Counter; a.loop.Lanes <= 1 && len(others) > 1 && u.Uses.Has(c.Place) && m.IsPlain(u.Offset) {
			below := m.At(c, c.Poly().Plus(1)).Access(u.Access)
			if slices.ContainsFunc(others, func(other use) bool { return other.Access == below }) {
				count /= float64(a.loop.Copies)
			}
		}
	}
	return count, vector
}

// access returns the work of all instances of u, which stands among the others in the body of l.
func (m *model) access(u use, others []use, l *nest.Loop) (t tally) {
	a, cpu := u.Access, m.CPU
	copies, vector := m.distinct(u, others)
	one := cpu.Load
	if u.isStore {
		one = cpu.Store
	}
	if l != nil && !m.blocked && m.isFar(a, l) {
		t.memory += copies * farCycles
	}
	if vector == nil {
		if _, byLane := m.instances(u.maskedBy); byLane != nil {
			all, _ := m.instances(u.maskedBy.Union(u.Uses))
			// Each vector tests whether it wants the element.
			return tally{memory: all * one, arithmetic: all * 4 * cpu.Op}
		}
		t.memory += copies * one
		return t
	}
	lanes := float64(vector.loop.Lanes)
	together := 0.0
	for _, other := range others {
		if d, ok := other.Distance(a); ok && max(d, -d) < int64(len(others))*a.Size() {
			together++
		}
	}
	if l != nil && l.Unroll > 1 && m.spacing(a, l, nil) <= interleaved {
		together *= min(float64(l.Unroll), l.Trips())
	}
	if step, _ := a.Offset.Coef(vector.loop.Counter.Atom).Const(); u.masked && u.isStore && len(m.axes) == 1 && isWord(a, step, together) && m.spacing(a, vector.loop, vector.varying) == interleaved {
		// The fields go out as one masked store of words.
		return tally{memory: copies * cost.MaskedStore(cpu, ir.I32, vector.loop.Lanes) / together, arithmetic: copies * 2 * cpu.Op}
	}
	if u.masked {
		together = 1 // neighbours are served together only in whole vectors
	}
	together = min(max(together, 1), lanes)
	spacing := m.spacing(a, vector.loop, vector.varying)
	if u.masked && spacing > adjacent {
		// Neighbours do not merge under a mask, and each lane's store has a branch.
		if spacing = scattered; u.isStore {
			t.arithmetic += copies * lanes * (cost.Branch(cpu, true) + cost.LaneMove(cpu))
		}
	}
	switch spacing {
	case adjacent:
		if u.isStore && u.masked {
			// A slow one is spared when the lanes agree. When they do not, scalars would mispredict.
			one = (one + cost.MaskedStore(cpu, a.Type, vector.loop.Lanes)) / 2
		}
		t.memory += copies * one * 1.2 * cpu.Turns(a.Type.Size()*vector.loop.Lanes) // some straddle two lines
	case interleaved:
		step, _ := a.Offset.Coef(vector.loop.Counter.Atom).Const()
		period := float64(step / a.Size())
		if u.isStore && together < period && !cpu.Has(target.MaskedMemory) {
			t.memory += copies * lanes * (one + cpu.Op)
			break
		}
		t.memory += copies * one * period / min(together, period)
		t.arithmetic += copies * cpu.Shuffle * (period - 1)
	case strided:
		if u.masked && !u.isStore {
			t.memory += copies * lanes * cpu.GatherLane
			break
		}
		if u.isStore {
			one *= 3 // each lane's line must be fetched, and is filled in parts
		}
		t.memory += copies * (one + 0.2) * lanes / together
		t.arithmetic += copies * (cpu.Op*(lanes/together-1) + cpu.Shuffle*math.Log2(together))
	default:
		nearby, isNearby := m.nearbyAccess(a, others, vector)
		switch _, shuffles := m.table(a, vector.varying); {
		case shuffles > 0 && !u.isStore && !u.masked:
			t.arithmetic += copies * float64(shuffles*m.registers(a.Type, vector.loop.Lanes)) * cpu.Shuffle
		case isNearby && !u.isStore:
			t.add(copies, nearby)
		case m.isPermuted(a, vector.loop):
			t.memory, t.arithmetic = t.memory+copies*one, copies*cpu.Shuffle
		case a.Size() < 4: // no instruction gathers these, so each index leaves its vector
			t.memory += copies * lanes * (one + 4*cpu.Op)
		default:
			t.memory += copies * lanes * (one - cpu.Load + cpu.GatherLane)
		}
	}
	return t
}

// fringes returns what it adds that an innermost loop's bounds differ by lane. The iterations
// that only some lanes have run under a mask, and must gather what is otherwise transposed.
func (m *model) fringes(l *nest.Loop) (cycles float64) {
	for _, bounds := range [][]poly.Poly{l.Lo, l.Hi} {
		copies, vector := m.instances(m.Uses(bounds...))
		if vector == nil || !l.IsInnermost() {
			continue
		}
		for _, s := range m.Sites(nil, l) {
			if m.spacing(s.Access, vector.loop, vector.varying) == strided {
				cycles += float64(vector.loop.Width()) * copies * float64(vector.loop.Lanes) * m.CPU.GatherLane
			}
		}
	}
	return cycles
}

// traffic returns the cycles in which one pass of l gets its cache lines.
func (m *model) traffic(uses []use, l *nest.Loop) (cycles float64) {
	for i, u := range uses {
		isNear := func(other use) bool {
			d, ok := other.Distance(u.Access)
			return ok && max(d, -d) < lineBytes
		}
		if !m.IsPlain(u.Offset) || slices.ContainsFunc(uses[:i], isNear) {
			continue
		}
		perLine := m.CPU.L3Line
		reach, sharers := m.reach(u.Access)
		if reach <= m.caches[0]/2 {
			continue
		} else if reach <= m.caches[1]/2 {
			perLine = m.CPU.L2Line
		}
		copies, vector := m.distinct(u, uses)
		bytes := m.advance(u.Access, l)
		switch {
		case vector == nil:
		case vector.loop == l || m.spacing(u.Access, vector.loop, nil) >= strided:
			bytes *= float64(vector.loop.Lanes)
		case bytes == lineBytes: // otherwise the vectors slide along the lines that they have
			bytes = m.advance(u.Access, vector.loop) * float64(vector.loop.Lanes)
		default:
			bytes /= float64(max(vector.loop.Copies, 1))
		}
		cycles += u.share * copies * bytes / lineBytes * perLine / sharers
	}
	return cycles
}

// advance returns how many new bytes of cache lines an iteration of l takes a to.
func (m *model) advance(a *nest.Access, l *nest.Loop) float64 {
	if bytes, isConst := a.Offset.Coef(l.Counter.Atom).Const(); isConst && !a.Row.Has(l.Counter.Atom) {
		return float64(min(max(bytes, -bytes), lineBytes))
	}
	return lineBytes
}

// reach returns the bytes that a touches before it comes back to an element, which
// tells the cache that it finds it in. Without such a loop, the next call is what comes back.
// It also returns how many loops go over the same lines soon after each other.
func (m *model) reach(a *nest.Access) (bytes, sharers float64) {
	bytes, sharers = float64(a.Size()), 1
	uses, reused := a.Uses, false
	for _, l := range slices.Backward(m.loops) {
		if bytes <= m.caches[1]/2 {
			sharers = max(sharers, m.loopsOver(a.Array, l))
		}
		switch trips, _ := l.MaxTrips(); {
		case !uses.Has(l.Counter.Place):
			reused = reused || l.Trips() > float64(l.Width())
			continue
		case reused:
			bytes *= float64(l.Width())
		case trips < 0:
			bytes *= l.Trips() * largeCall
		default:
			bytes *= l.Trips()
		}
		if l.Estimate > 0 && len(l.Hi) > 1 { // a strip moves with the loop that picks it
			uses = uses.Union(m.Uses(l.Lo...))
		}
	}
	return bytes, sharers
}

// loopsOver counts the loops in l's body that touch the array.
func (p *planner) loopsOver(array *nest.Array, l *nest.Loop) (count float64) {
	for _, s := range l.Body {
		if inner, ok := s.(*nest.Loop); ok && len(l.Body) > 1 {
			if p.touched[inner] == nil {
				p.touched[inner] = p.Reads(inner).Union(nest.Writes(inner))
			}
			if p.touched[inner].Has(array.Place) {
				count++
			}
		}
	}
	return count
}

// isWord reports whether that many narrow integers like a fill a word, of which a loop visits each in turn.
func isWord(a *nest.Access, step int64, fields float64) bool {
	return a.Type.IsInt() && !a.Array.Rows && step == int64(ir.I32.Size()) && int64(fields)*a.Size() == step
}
