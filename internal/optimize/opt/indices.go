package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// This file removes indices that a loop carries, which would keep their checks in it.

// maxPeeled bounds the instructions of a loop whose first iteration is copied.
const maxPeeled = 300

// maxTrailingSteps bounds the arithmetic between a counter and an index that trails it.
const maxTrailingSteps = 4

// freeIndices rewrites at most one such index in each innermost loop, and reports whether any.
func freeIndices(f *ir.Function, loops *cfg.Forest) (changed bool) {
	var replaced replacements
	for _, l := range loops.All {
		t, ok := exitTestOf(l, l.Header)
		if !ok || !f.Trusted || len(l.Children) > 0 || l.Header == l.Latches[0] || !isAllPure(body(l.Header)) {
			continue
		}
		changed = slices.ContainsFunc(l.Header.Phis(), func(phi *ir.Value) bool {
			return phi != t.phi && phi.Type.IsInt() && (joinSteps(l, phi, &replaced) || widenFlag(l, phi, &replaced) ||
				countInstructions(l.Blocks) <= maxPeeled && len(l.Exits()) == 1 && (carryKey(l, t, phi, &replaced) || peelTrailing(loops, l, t, phi, &replaced)))
		}) || changed
	}
	replaced.apply(f)
	return changed
}

// widenFlag carries in a byte what only says something of the element before, such as
// that it was a space. Vectors can pass that from lane to lane.
func widenFlag(l *cfg.Loop, phi *ir.Value, replaced *replacements) bool {
	isFresh := func(v *ir.Value) bool {
		_, isCounter := counterOf(l, v)
		return isCounter || v.Op == ir.OpLoad
	}
	if phi.Type != ir.I1 || len(l.Exits()) > 1 || !madeOf(l, phi.Incoming(l.Latches[0]), isFresh) {
		return false
	}
	prepend(l.Header, func(b *ir.Builder) {
		wide := b.Phi(ir.I8).Named(phi.Name)
		for i, from := range phi.Blocks {
			wide.AddIncoming(builderAt(from, b.Pos).Convert(ir.OpZExt, phi.Args[i], ir.I8), from)
		}
		replaced.set(phi, b.ICmp(ir.NE, wide, ir.Zero(ir.I8)))
	})
	return true
}

// joinSteps makes a counter of an index that both arms of a branch advance alike.
func joinSteps(l *cfg.Loop, phi *ir.Value, replaced *replacements) bool {
	join := phi.Incoming(l.Latches[0])
	if join.Op != ir.OpPhi || join.Block == l.Header || !l.Contains(join.Block) {
		return false
	}
	step := join.Args[0]
	if step.Op != ir.OpAdd || step.Args[0] != phi || !isInvariant(l, step.Args[1]) || slices.ContainsFunc(join.Args, func(v *ir.Value) bool { return !congruent(v, step) }) {
		return false
	}
	prepend(join.Block, func(b *ir.Builder) { replaced.set(join, b.Add(phi, step.Args[1])) })
	return true
}

// carryKey turns x[i] > x[best] into a comparison with a value that changes along with best.
func carryKey(l *cfg.Loop, t exitTest, best *ir.Value, replaced *replacements) bool {
	latch := l.Latches[0]
	update := best.Incoming(latch)
	if len(l.Blocks) != 2 || update.Op != ir.OpSelect || update.Block != latch || !isCompare(update.Args[0]) ||
		slices.ContainsFunc(body(latch), func(v *ir.Value) bool { return !v.Op.IsLanewise() && !isPure(v) && v.Op != ir.OpLoad && !isCheck(v) }) {
		return false
	}
	cond, arm := update.Args[0], slices.Index(update.Args, best)
	if arm < 1 || cond.Block != latch {
		return false
	}
	m := mirror{l, best, update.Args[3-arm], map[[2]*ir.Value]bool{}}
	side := 1
	if !m.matches(cond.Args[1], cond.Args[0]) {
		side = 0
	}
	held, challenger := cond.Args[side], cond.Args[1-side]
	if held == best || isInvariant(l, held) || !m.matches(held, challenger) {
		return false
	}

	// The loop writes nothing, so its first iteration's checks and loads can also run before it.
	f, pre := latch.Func, l.Preheader()
	first := f.CopyBlocks(l.Blocks, nil)
	start := enterThrough(l, t, first, func(phi *ir.Value) *ir.Value { return phi.Incoming(pre) })
	initial := builderAt(start, cond.Pos).Phi(held.Type)
	initial.AddIncoming(ir.Zero(held.Type), first.Block(l.Header))
	initial.AddIncoming(first.Value(held), first.Block(latch))
	key, next := builderAt(l.Header, cond.Pos).Phi(held.Type), f.CopyValue(update)
	next.Type, next.Args[arm], next.Args[3-arm] = held.Type, key, challenger
	insertLast(latch, next)
	key.AddIncoming(initial, start)
	key.AddIncoming(next, latch)
	replaced.set(held, key)

	// What best must pass, it passed before the loop or as the challenger's index.
	checks := slices.DeleteFunc(slices.Clone(latch.Values), func(v *ir.Value) bool { return !isCheck(v) })
	latch.Values = slices.DeleteFunc(latch.Values, func(v *ir.Value) bool {
		return isCheck(v) && slices.ContainsFunc(checks, func(other *ir.Value) bool { return other.Args[0] != v.Args[0] && m.matches(v.Args[0], other.Args[0]) })
	})
	return true
}

// A mirror compares what a loop computes from one value with what it computes from another.
type mirror struct {
	loop     *cfg.Loop
	from, to *ir.Value
	known    map[[2]*ir.Value]bool
}

// matches reports whether x, which depends on no phi but m.from, would be y with m.to in its place.
func (m mirror) matches(x, y *ir.Value) bool {
	switch {
	case x == m.from:
		return y == m.to
	case isInvariant(m.loop, x):
		return sameOperand(x, y)
	}
	same, ok := m.known[[2]*ir.Value{x, y}]
	if !ok {
		same = x.Op != ir.OpPhi && x.Op == y.Op && x.Type == y.Type && x.Elem == y.Elem && x.Pred == y.Pred && x.Flags&(ir.Reassoc|ir.Contract) == y.Flags&(ir.Reassoc|ir.Contract) &&
			slices.Equal(x.Indices, y.Indices) && slices.EqualFunc(x.Args, y.Args, m.matches)
		m.known[[2]*ir.Value{x, y}] = same
	}
	return same
}

// enterThrough has a copy of l's blocks run once before l, which is tested only at its header.
// It returns the new preheader, in which start gives each phi its first value.
func enterThrough(l *cfg.Loop, t exitTest, first ir.Copy, start func(phi *ir.Value) *ir.Value) *ir.Block {
	pre, header, latch := l.Preheader(), first.Block(l.Header), first.Block(l.Latches[0])
	entry := header.Func.NewBlock("preheader")
	builderAt(entry, t.branch.Pos).Br(l.Header)
	pre.ReplaceSucc(l.Header, header)
	header.ReplaceSucc(t.exit, entry)
	latch.ReplaceSucc(header, entry)
	removeIncoming(header, latch)
	for _, phi := range l.Header.Phis() {
		setIncoming(phi, pre, start(phi))
	}
	l.Header.ReplacePred(pre, entry)
	return entry
}

// peelTrailing serves an index that follows from the counter of the iteration before, as j does
// in for i, j := 0, n-1; i < n; i, j = i+1, i. Past the first iteration it is i-1.
func peelTrailing(loops *cfg.Forest, l *cfg.Loop, t exitTest, phi *ir.Value, replaced *replacements) bool {
	pre, latch := l.Preheader(), l.Latches[0]
	var steps []*ir.Value // from the index back to the counter
	for v := phi.Incoming(latch); v != t.phi; v = v.Args[0] {
		if len(steps) == maxTrailingSteps || isInvariant(l, v) || !slices.Contains([]ir.Op{ir.OpAdd, ir.OpMul, ir.OpShl, ir.OpTrunc}, v.Op) || !isInvariant(l, v.Args[1:]...) {
			return false
		}
		steps = append(steps, v)
	}
	if t.tested != t.phi || t.pred != ir.SLT || !t.step.IsInt(1) || factsAt(loops, pre).bounds(t.start).hi >= signedRange(width(t.phi)).hi {
		return false
	}
	indexes := false
	for v := range latch.Func.Instructions {
		if !l.Contains(v.Block) && (slices.Contains(v.Args, phi) || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg == t.phi || arg.Block == l.Header && arg.Op != ir.OpPhi })) {
			return false
		}
		indexes = indexes || v.Op != ir.OpPhi && slices.Contains(v.Args, phi)
	}
	if !indexes {
		return false
	}
	first := latch.Func.CopyBlocks(l.Blocks, nil)
	var merges []*ir.Value
	entry := enterThrough(l, t, first, func(phi *ir.Value) *ir.Value {
		if phi == t.phi { // a loop that does not run fails its test there too
			return builderAt(pre, t.branch.Pos).Add(t.start, t.step)
		}
		merge := latch.Func.NewValue(ir.OpPhi, phi.Type)
		merge.AddIncoming(phi.Incoming(pre), first.Block(l.Header))
		merge.AddIncoming(first.Value(phi.Incoming(latch)), first.Block(latch))
		merges = append(merges, merge)
		return merge
	})
	insertAt(entry, 0, merges...)
	prepend(l.Header, func(b *ir.Builder) {
		index := b.Add(t.phi, ir.ConstInt(t.phi.Type, -1))
		for _, step := range slices.Backward(steps) {
			index = b.Emit(step.Op, step.Type, append([]*ir.Value{index}, step.Args[1:]...)...)
		}
		replaced.set(phi, index)
	})
	return true
}
