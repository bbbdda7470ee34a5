package mach

import (
	"slices"

	"github.com/quern/quern/internal/base/stable"
)

// A move copies between two places: physical registers, or the slots and
// constants that virtual registers stand for.
type move struct {
	to, from Reg
	size     uint8
}

// connect adds the moves that the edge from b to its i'th successor needs.
func (a *allocator) connect(b *Block, i int) {
	succ := b.Succs[i]
	edge := b.edgeTo(succ)
	if len(succ.preds) == 1 && len(succ.phis) == 0 {
		return // it inherited b's state
	}
	a.out, a.source = a.out[:0], 0
	a.markLiveIn(succ)
	for class := range NumClasses {
		exit, entry := &a.exits[b.Index][class], &a.entries[succ.Index][class]
		if len(succ.phis) == 0 && *exit == *entry {
			continue
		}
		for n := range (exit.taken &^ exit.saved).numbers {
			if v := exit.holds[n]; a.isMarked(v) {
				if r := entry.find(class, v); r == 0 || entry.saved.Has(r.Number()) {
					a.save(v, Physical(class, n), min(b.frequency(), succ.frequency()))
				}
			}
		}

		a.moves = a.moves[:0]
		for n := range entry.taken.numbers {
			if v := entry.holds[n]; a.lives[v].home != succ && exit.holds[n] != v {
				a.addMove(Physical(class, n), exit.place(class, v), v)
			}
		}
		for _, p := range succ.phis {
			if a.class(p.dst) == class && len(a.usesOf(p.dst)) > 0 {
				a.addMove(entry.place(class, p.dst), exit.place(class, p.args[edge]), p.dst)
			}
		}
		a.moveAtOnce(class, entry.taken)
	}

	switch {
	case len(a.out) == 0:
	case len(b.Succs) == 1:
		b.Instrs = append(b.Instrs, a.out...)
	default:
		b.Succs[i] = a.bridge(b, succ)
	}
}

// bridge returns a block for the moves on an edge that leaves a branch.
func (a *allocator) bridge(from, to *Block) *Block {
	bridge := &Block{
		Instrs: slices.Clone(a.out), Succs: []*Block{to},
		Depth: min(from.Depth, to.Depth), preds: []*Block{from}, cold: from.cold || to.cold,
	}
	if from.Inner == to.Inner {
		bridge.Inner = to.Inner
	}
	a.bridges = append(a.bridges, bridge)
	return bridge
}

// place returns the register that holds v, or else v itself, for its slot.
func (b *bank) place(class Class, v Reg) Reg {
	if r := b.find(class, v); r != 0 {
		return r
	}
	return v
}

func (a *allocator) addMove(to, from, value Reg) {
	if to != from {
		a.moves = append(a.moves, move{to, from, a.f.virtuals[value].size})
		a.readers[from]++
	}
}

// moveAtOnce emits the pending moves so that each reads what its source held
// before any of them. The registers in filled hold something when all are done.
func (a *allocator) moveAtOnce(class Class, filled RegSet) {
	for _, m := range a.moves {
		if !m.to.IsVirtual() {
			filled &^= SetOf(m.to)
		}
	}
	// Stores go first, while more registers are free to copy slots through.
	stable.Sort(a.moves, func(x, y move) int { return int(y.to - x.to) })
	for len(a.moves) > 0 {
		blocked := a.moves[:0]
		for _, m := range a.moves {
			if a.readers[m.to] > 0 {
				blocked = append(blocked, m)
				continue
			}
			a.copyPlace(m, class, filled)
			a.readers[m.from]--
			if !m.to.IsVirtual() {
				filled |= SetOf(m.to)
			}
		}
		if len(blocked) == len(a.moves) {
			a.breakCycle(class, filled)
		}
		a.moves = blocked
	}
}

// breakCycle sets aside the source of the first move, when only cycles are left.
func (a *allocator) breakCycle(class Class, filled RegSet) {
	m := &a.moves[0]
	aside := a.idle(class, filled)
	if aside == 0 {
		aside = a.spares[0]
	}
	a.copyPlace(move{aside, m.from, m.size}, class, filled)
	a.readers[m.from]--
	a.readers[aside]++
	m.from = aside
}

// idle returns a register that holds nothing of use, or 0.
func (a *allocator) idle(class Class, filled RegSet) Reg {
	for _, r := range a.order[class] {
		if !filled.Has(r.Number()) && a.readers[r] == 0 {
			a.f.Used[class] |= SetOf(r)
			return r
		}
	}
	return 0
}

func (a *allocator) copyPlace(m move, class Class, filled RegSet) {
	if !m.to.IsVirtual() || !m.from.IsVirtual() {
		a.emitMove(m.to, m.from, m.size)
		return
	}
	through := a.idle(class, filled)
	if through == 0 {
		through = a.order[class][0]
		whole := uint8(a.f.registerBytes(class))
		a.emitMove(a.spares[1], through, whole)
		defer a.emitMove(through, a.spares[1], whole)
	}
	a.emitMove(through, m.from, m.size)
	a.emitMove(m.to, through, m.size)
}
