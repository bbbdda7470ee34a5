package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

const (
	// maxTightLoop is the most instructions among which a poll is felt.
	maxTightLoop = 24
	// stripLength iterations are short even if each one misses the cache.
	stripLength = 1024
)

// cutIntoStrips moves the poll of each tight scalar loop to a loop around it, and
// drops that of a loop over the bits of a word.
func cutIntoStrips(f *ir.Function, loops *cfg.Forest) (changed bool) {
	for _, l := range loops.All {
		if len(l.Children) == 0 && shiftsOut(l) {
			l.Header.Terminator().With(ir.Bounded)
		}
		t, ok := exitTestOf(l, l.Latches[0])
		if ok && f.Trusted && isTight(l) && t.tested == t.next && t.phi.Type.IsInt() && width(t.phi) >= 32 && t.direction() != 0 {
			cut(f, l, t)
			changed = true
		}
	}
	return changed
}

// direction returns the sign that the counter's step has if the loop is to end, or 0 if that is not clear.
func (t exitTest) direction() int64 {
	for _, d := range []int64{1, -1} {
		if (t.pred == strictly(d) || t.pred == orEqual(strictly(d))) && (!t.step.IsConst() || sign(t.step.Int()) == d) {
			return d
		}
	}
	return 0
}

// sparePolls drops the polls of loops whose constant counts are small, those inside included.
// It returns the most iterations that any of the loops runs without one.
func sparePolls(loops []*cfg.Loop) (most int64) {
	for _, l := range loops {
		unpolled, test := max(sparePolls(l.Children), 1), l.Header.Terminator()
		if trips, ok := constantTrips(l); ok && trips*unpolled <= stripLength {
			test.With(ir.Bounded)
			unpolled *= trips
		} else if test.Flags.Has(ir.Bounded) {
			unpolled = stripLength
		}
		most = max(most, unpolled)
	}
	return most
}

// constantTrips returns about how often a loop runs that counts between small constants.
func constantTrips(l *cfg.Loop) (trips int64, ok bool) {
	t, ok := exitTestOf(l, l.Header)
	if !ok {
		t, ok = exitTestOf(l, l.Latches[0])
	}
	isSmall := func(v *ir.Value) bool {
		return v.IsConst() && width(v) >= 32 && exactly(v.Int()).within(signedRange(16))
	}
	if !ok || !isSmall(t.start) || !isSmall(t.step) || !isSmall(t.bound) || t.step.IsInt(0) || t.tested != t.phi && t.tested != t.next {
		return 0, false
	}
	return max((t.bound.Int()-t.start.Int())/t.step.Int(), 1), t.direction() != 0
}

// shiftsOut reports whether l ends at the latest when a word that it shifts right has no bits left.
func shiftsOut(l *cfg.Loop) bool {
	latch := l.Latches[0]
	t := latch.Terminator()
	if t.Op != ir.OpCondBr || !isScalarComparison(t.Args[0]) || !t.Args[0].Args[1].IsInt(0) {
		return false
	}
	test, exit := t.Args[0], 1
	if test.Pred == ir.EQ {
		exit = 0
	} else if test.Pred != ir.NE {
		return false
	}
	phi, by, ok := constOperand(test.Args[0], ir.OpLShr)
	return ok && by > 0 && !l.Contains(t.Blocks[exit]) && phi.Op == ir.OpPhi && phi.Block == l.Header && phi.Incoming(latch) == test.Args[0]
}

func isTight(l *cfg.Loop) bool {
	if len(l.Children) > 0 || l.Header.Terminator().Flags.Has(ir.Bounded) {
		return false
	}
	size, checks := 0, len(l.Exits()) > 1 || slices.ContainsFunc(l.Header.Values, isCheck)
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			// A sum of floats waits for its adds, and the poll runs meanwhile.
			if v.Type.IsVector() || !checks && v.Op == ir.OpFAdd && v.Args[0].Op == ir.OpPhi {
				return false
			}
			if v.Op != ir.OpPhi && v.Op != ir.OpGEP && !isCompare(v) {
				size++
			}
		}
	}
	return size <= maxTightLoop
}

// cut ends each strip no later than the bound, so it is right even where the sum wraps.
func cut(f *ir.Function, l *cfg.Loop, t exitTest) {
	header, latch, pre := l.Header, l.Latches[0], l.Preheader()
	strip, again := f.NewBlock("strip"), f.NewBlock("strip.done")
	b := builderAt(strip, t.branch.Pos)
	pre.ReplaceSucc(header, strip)
	for _, phi := range header.Phis() {
		outer := b.Phi(phi.Type)
		outer.AddIncoming(phi.Incoming(pre), pre)
		outer.AddIncoming(phi.Incoming(latch), again)
		setIncoming(phi, pre, outer)
	}
	header.ReplacePred(pre, strip)
	nearer, inside, past := ir.OpSMin, strictly(t.direction()), t.bound
	if inside == ir.SGT {
		nearer = ir.OpSMax
	}
	if t.pred != inside {
		past = b.Add(past, ir.ConstInt(past.Type, t.direction()))
	}
	reach := ir.ConstInt(t.phi.Type, stripLength)
	if t.step.IsConst() {
		reach = ir.ConstInt(t.phi.Type, stripLength*t.step.Int())
	} else {
		reach = b.Mul(t.step, reach)
	}
	end := b.Op(nearer, b.Add(t.phi.Incoming(strip), reach), past)
	b.Br(header)

	b.SetBlock(latch)
	t.branch.Args[0], t.branch.Blocks = b.ICmp(inside, t.next, end), []*ir.Block{header, again}
	t.branch.Flags &^= ir.Unlikely
	header.Terminator().With(ir.Bounded)

	b.SetBlock(again)
	b.CondBr(b.ICmp(t.pred, t.next, t.bound), strip, t.exit)
	t.exit.ReplacePred(latch, again)
}
