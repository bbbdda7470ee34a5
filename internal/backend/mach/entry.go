package mach

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/quern/quern/internal/base/stable"
)

// A candidate is a value that might start a block in a register.
type candidate struct {
	v      Reg
	from   Reg // the register in which it arrives from the main predecessor, or 0
	isPhi  bool
	saved  bool
	weight float32
}

// enter decides which values start b in which registers.
func (a *allocator) enter(b *Block) {
	if b.Index == 0 {
		return
	}
	a.out = a.out[:0]
	a.markLiveIn(b)
	if len(b.preds) == 1 && len(b.phis) == 0 {
		a.inherit(a.exits[b.preds[0].Index])
		return
	}
	edge := mainEdge(b)
	for class := range NumClasses {
		if a.all[class] == 0 {
			continue
		}
		allowed := a.all[class]
		a.candidates = a.candidates[:0]
		a.addPhis(b, edge, class)
		if b.isHeader() {
			allowed &^= a.clobbered(b.loop, class)
			a.chooseForLoop(b, edge, class, bits.OnesCount32(uint32(allowed)))
		} else {
			a.chooseForMerge(b, edge, class)
		}
		a.seat(class, allowed)
	}
}

// inherit goes on from the only predecessor, without the values that died on the way.
func (a *allocator) inherit(exit *state) {
	for class := range NumClasses {
		bank := &exit[class]
		for n := range bank.taken.numbers {
			if v := bank.holds[n]; a.isMarked(v) || a.isConst(v) && a.isWorthKeeping(v) {
				a.assign(v, Physical(class, n), bank.saved.Has(n))
			}
		}
	}
}

// isWorthKeeping reports whether the current loop still has a use for v.
func (a *allocator) isWorthKeeping(v Reg) bool {
	return a.isResident(v) || a.distance(v, a.block, a.pos) < loopExitDistance
}

// isResident reports whether v starts each round of the current loop in a register.
func (a *allocator) isResident(v Reg) bool { return a.homes(a.class(v)).find(a.class(v), v) != 0 }

// mainEdge returns the index of the most frequent predecessor that comes before b.
func mainEdge(b *Block) int {
	best := 0
	for i, p := range b.preds {
		if p.Index < b.Index && p.frequency() >= b.preds[best].frequency() {
			best = i
		}
	}
	return best
}

// addPhis makes candidates of b's phis that are used, the soonest needed first.
func (a *allocator) addPhis(b *Block, edge int, class Class) {
	arriving := &a.exits[b.preds[edge].Index][class]
	for _, p := range b.phis {
		if a.class(p.dst) == class && len(a.usesOf(p.dst)) > 0 {
			a.candidates = append(a.candidates, candidate{
				v: p.dst, from: arriving.find(class, p.args[edge]), isPhi: true, weight: a.urgency(p.dst),
			})
		}
	}
}

func (a *allocator) urgency(v Reg) float32 { return -float32(a.distance(v, a.block, a.pos)) }

// keepBest drops all but n of the candidates from index start on.
func (a *allocator) keepBest(start, n int) {
	if rest := a.candidates[start:]; len(rest) > n {
		stable.Sort(rest, func(x, y candidate) int { return cmp.Compare(y.weight, x.weight) })
		a.candidates = a.candidates[:start+max(n, 0)]
	}
}

// chooseForMerge keeps what arrives in a register on the main edge, unless other
// edges would have to load it for no use in the near future.
func (a *allocator) chooseForMerge(b *Block, edge int, class Class) {
	arriving := &a.exits[b.preds[edge].Index][class]
	for n := range arriving.taken.numbers {
		v := arriving.holds[n]
		if !a.isMarked(v) && !a.isConst(v) {
			continue
		}
		everywhere, saved := true, arriving.saved.Has(n)
		for i, p := range b.preds {
			if i == edge || p.Index >= b.Index {
				continue
			}
			exit := a.exits[p.Index]
			if exit[class].holds[n] == v {
				saved = saved && exit[class].saved.Has(n)
			} else if r := exit[class].find(class, v); r != 0 {
				saved = saved && exit.isSaved(r)
			} else if !p.cold || b.cold {
				everywhere = false
			}
		}
		if isConst := a.isConst(v); isConst && !everywhere && !a.isResident(v) || (isConst || !everywhere) && !a.isWorthKeeping(v) {
			continue
		}
		a.candidates = append(a.candidates, candidate{v: v, from: Physical(class, n), saved: saved})
	}
	if len(a.candidates) > len(a.order[class]) {
		for i := range a.candidates {
			a.candidates[i].weight = a.urgency(a.candidates[i].v)
		}
		a.keepBest(0, len(a.order[class]))
	}
}

func (a *allocator) blocksOf(l *loop) []*Block { return a.f.Blocks[l.header.Index : l.last.Index+1] }

// clobbered returns the registers that instructions of an innermost loop overwrite.
func (a *allocator) clobbered(l *loop, class Class) (set RegSet) {
	if class == Int && l.inner != 0 {
		for _, b := range a.blocksOf(l) {
			for i := range b.Instrs {
				set |= b.Instrs[i].Clobbers
			}
		}
	}
	return set
}

// chooseForLoop first leaves room for all that the loop computes. The other
// registers go to the values from outside that the loop uses most, which are
// loaded before it. Values that only pass through get what is left.
func (a *allocator) chooseForLoop(header *Block, edge int, class Class, registers int) {
	l, arriving := header.loop, &a.exits[header.preds[edge].Index][class]
	a.keepBest(0, registers-2)
	phis := len(a.candidates)
	consider := func(v Reg) {
		c := candidate{v: v, from: arriving.find(class, v), weight: a.weight(v, l)}
		c.saved = c.from == 0 || arriving.saved.Has(c.from.Number())
		if c.weight == 0 && !c.saved {
			c.weight = math.SmallestNonzeroFloat32 // dropping it costs a store
		}
		if c.from != 0 || c.weight >= header.frequency()/2 {
			a.candidates = append(a.candidates, c)
		}
	}

	invariants := 0
	for _, v := range a.liveIn[header.Index] {
		if a.class(v) == class {
			invariants++
			consider(v)
		}
	}
	most := 0
	for _, b := range a.blocksOf(l) {
		if b.cold && !header.cold {
			continue
		}
		most = max(most, a.pressure[b.Index][class])
		for i := 0; i < len(b.Instrs) && l.inner != 0; i++ {
			for _, v := range b.Instrs[i].Args {
				if v.IsVirtual() && a.isConst(v) && a.class(v) == class && !a.isMarked(v) {
					a.marks[v] = a.mark
					consider(v)
				}
			}
		}
	}

	room := registers - max(most-invariants, phis)
	wanted := 0
	for _, c := range a.candidates[phis:] {
		if c.weight >= header.frequency() {
			wanted++
		}
	}
	if wanted > room {
		room-- // to load the others into
	}
	a.keepBest(phis, room)
}

// seat gives each candidate a register, if possible the one in which it arrives.
func (a *allocator) seat(class Class, allowed RegSet) {
	bank := &a.now[class]
	try := func(c candidate, r Reg) {
		switch {
		case r == 0 || a.places[c.v].reg != 0 || !(allowed &^ bank.taken).Has(r.Number()):
		case c.isPhi:
			a.define(c.v, r)
		default:
			a.assign(c.v, r, c.saved)
		}
	}
	for _, c := range a.candidates {
		if !c.isPhi {
			try(c, c.from)
		}
	}
	for _, c := range a.candidates {
		try(c, c.from)
	}
	for _, c := range a.candidates {
		if c.isPhi {
			try(c, a.hintFor(c.v))
		} else if l := a.block.loop; l != nil && l.parent != nil && a.block.isHeader() {
			try(c, a.entries[l.parent.header.Index][class].find(class, c.v))
		}
	}
	for _, c := range a.candidates {
		if a.places[c.v].reg == 0 {
			try(c, a.pick(class, 0, ^allowed))
		}
	}
}
