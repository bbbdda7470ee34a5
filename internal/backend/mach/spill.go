package mach

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/stable"
)

// atEviction marks, in Cond, a store that placeSpills may yet drop.
const atEviction = 1

// save stores v, which is in r, at a place that runs with the given frequency.
func (a *allocator) save(v, r Reg, frequency float32) {
	a.emitMove(v, r, a.f.virtuals[v].size)
	a.out[len(a.out)-1].Cond = atEviction
	a.places[v].storeSum += frequency
}

// recordSaves lists the registers that are in use at a yield.
func (a *allocator) recordSaves(in *Instr) {
	f := a.f
	saves := make([]Save, 0, bits.OnesCount32(uint32(a.now[Int].taken))+bits.OnesCount32(uint32(a.now[Vector].taken)))
	for class := range NumClasses {
		for n := range a.now[class].taken.numbers {
			r, v := Physical(class, n), a.now[class].holds[n]
			if in.Op == OpYield && a.isConst(v) {
				a.release(v)
				continue
			}
			if f.saveSlots[r] == 0 {
				f.saveSlots[r] = f.Reserve(f.registerBytes(class), f.registerBytes(class))
			}
			saves = append(saves, Save{r, f.virtuals[v].size, f.saveSlots[r]})
		}
	}
	in.Disp = int32(len(f.saves))
	f.saves = append(f.saves, saves)
}

// registerBytes returns how much of a register of this class f may use.
func (f *Func) registerBytes(class Class) int {
	if class == Vector {
		return f.VectorSize
	}
	return wordBytes
}

// storesAtBirth reports whether one store after v's definition is cheaper than
// those at its evictions. A value never changes, so either will do.
func (a *allocator) storesAtBirth(v Reg) bool {
	place := &a.places[v]
	return place.born != 0 && place.storeSum > 0 && a.lives[v].home.frequency() <= place.storeSum
}

// placeSpills settles where values are stored, and in which slots.
func (a *allocator) placeSpills() {
	var spilled []Reg
	for v := firstVirtual; int(v) < len(a.places); v++ {
		if a.places[v].spilled {
			spilled = append(spilled, v)
		}
	}
	if len(spilled) == 0 {
		return
	}
	a.assignSlots(spilled)

	early := make([][]Reg, len(a.f.Blocks))
	for _, v := range spilled {
		if a.storesAtBirth(v) {
			home := a.lives[v].home.Index
			early[home] = append(early[home], v)
		}
	}
	for i, b := range a.f.Blocks {
		stable.Sort(early[i], func(v, w Reg) int { return cmp.Compare(a.places[v].bornAt, a.places[w].bornAt) })
		a.rewriteSpills(b, early[i])
	}
	for _, b := range a.bridges {
		a.rewriteSpills(b, nil)
	}
}

// rewriteSpills adds to b the stores of values that are stored at birth, drops
// their other stores, and fills in the offsets of slots.
func (a *allocator) rewriteSpills(b *Block, early []Reg) {
	dropped := false
	for i := range b.Instrs {
		in := &b.Instrs[i]
		if owner := in.Args[1]; owner != 0 && (in.Op == OpLoadFrame || in.Op == OpStoreFrame) {
			if in.Cond == atEviction && a.storesAtBirth(owner) {
				in.Op, dropped = opDeleted, true
			}
			in.Disp, in.Args[1], in.Cond = a.f.Slot(owner), 0, 0
		}
	}
	if len(early) > 0 {
		a.out = a.out[:0]
		var copied int32
		for _, v := range early {
			place := &a.places[v]
			a.out = append(a.out, b.Instrs[copied:place.bornAt]...)
			a.out = append(a.out, Instr{Op: OpStoreFrame, Size: a.f.virtuals[v].size, Args: [MaxArgs]Reg{place.born}, Disp: a.f.Slot(v)})
			copied = place.bornAt
		}
		a.out = append(a.out, b.Instrs[copied:]...)
		b.setInstrs(a.out)
	}
	if dropped {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in Instr) bool { return in.Op == opDeleted })
	}
}

// assignSlots lets values of one size share a slot if their lifetimes are apart.
func (a *allocator) assignSlots(spilled []Reg) {
	for _, v := range a.spares {
		a.lives[v].end = int32(len(a.deaths))
	}
	byEnd := slices.Clone(spilled)
	stable.Sort(byEnd, func(v, w Reg) int { return cmp.Compare(a.lives[v].end, a.lives[w].end) })
	stable.Sort(spilled, func(v, w Reg) int { return cmp.Compare(a.lives[v].start, a.lives[w].start) })
	var free [8][]int32 // by the logarithm of their size
	for _, v := range spilled {
		for ; a.lives[byEnd[0]].end < a.lives[v].start; byEnd = byEnd[1:] {
			over := a.f.virtuals[byEnd[0]]
			list := &free[bits.TrailingZeros8(over.size)]
			*list = append(*list, over.slot)
		}
		info := &a.f.virtuals[v]
		if list := &free[bits.TrailingZeros8(info.size)]; len(*list) > 0 {
			info.slot, *list = (*list)[len(*list)-1], (*list)[:len(*list)-1]
		} else {
			info.slot = a.f.Reserve(int(info.size), int(info.size))
		}
	}
}
