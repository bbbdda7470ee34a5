package mach

import (
	"math"
	"math/bits"
	"slices"
)

// The allocator makes one pass over the blocks, after Braun and Hack ("Register
// Spilling and Live-Range Splitting for SSA-Form Programs"), but picks physical
// registers as it goes. A value is in one register or in its slot, and may
// change places anywhere:
//
//	alloc.go  within a block, the value that is needed last gives way
//	entry.go  at the top of a block, and above all of a loop, it picks who stays
//	edges.go  moves on each edge make the two ends agree
//	spill.go  each value is stored where that is cheapest, and slots are shared

// A bank says what the registers of one class hold.
type bank struct {
	holds [classRegs]Reg
	taken RegSet
	saved RegSet // their values are in their slots too, or are constants
}

type state [NumClasses]bank

// A placement is what the allocator knows about one virtual register.
type placement struct {
	reg    Reg // where it is now, or 0
	hint   Reg // for a phi, the register that it has or is likely to get
	target Reg // the phi that it flows into

	born     Reg   // the register that it is defined in, or 0 for a phi in a slot
	bornAt   int32 // the index in its block after its definition
	spilled  bool
	storeSum float32 // how often it would be stored if at each eviction
}

type allocator struct {
	*liveness
	order  [NumClasses][]Reg
	all    [NumClasses]RegSet
	places []placement // by Reg

	entries, exits []*state // by block
	last           *state   // the latest of those

	block  *Block
	pos    int32
	source int32
	now    state
	locked [NumClasses]RegSet // what the current instruction needs
	out    []Instr

	candidates []candidate
	moves      []move
	readers    []int32 // by Reg: how many pending moves read it
	bridges    []*Block
	spares     [2]Reg
}

// allocate replaces f's virtual registers by physical ones, and its phis by moves.
// It returns the bridges: new blocks for moves on edges, which are not in f.Blocks yet.
func allocate(f *Func, backend Backend) (bridges []*Block) {
	a := &allocator{}
	for i := range a.spares {
		a.spares[i] = f.NewReg(Int, max(f.VectorSize, wordBytes))
	}
	a.liveness = analyseLiveness(f)
	a.places = make([]placement, len(f.virtuals))
	a.readers = make([]int32, len(f.virtuals))
	a.entries, a.exits = make([]*state, len(f.Blocks)), make([]*state, len(f.Blocks))
	a.last = &state{}
	for class := range NumClasses {
		a.order[class] = backend.Registers(class)
		a.all[class] = SetOf(a.order[class]...)
	}
	for _, v := range a.grounded {
		a.places[v].spilled, a.places[v].storeSum = true, math.MaxFloat32
	}
	a.findTargets()
	for _, b := range f.Blocks {
		a.allocateBlock(b)
	}
	for _, b := range f.Blocks {
		for i := range b.Succs {
			a.connect(b, i)
		}
	}
	a.placeSpills()
	return a.bridges
}

// findTargets links each value to the phi whose register it should aim for.
func (a *allocator) findTargets() {
	for _, b := range slices.Backward(a.f.Blocks) {
		for _, succ := range b.Succs {
			edge := b.edgeTo(succ)
			for _, p := range succ.phis {
				if place := &a.places[p.args[edge]]; place.target == 0 || succ.Index <= b.Index {
					place.target = p.dst
				}
			}
		}
		for i := len(b.Instrs) - 1; i >= 0; i-- {
			in := &b.Instrs[i]
			inherits := in.Tied & a.deaths[b.start+1+int32(i)].args
			if inherits != 0 {
				a.places[in.Args[bits.Len8(uint8(inherits))-1]].target = a.places[in.Dst].target
			}
		}
	}
}

// hintFor returns the register in which v would need no move at the next phi.
func (a *allocator) hintFor(v Reg) Reg {
	const longestChain = 6
	for range longestChain {
		if v = a.places[v].target; v == 0 || a.places[v].hint != 0 {
			break
		}
	}
	return a.places[v].hint
}

func (a *allocator) class(v Reg) Class  { return a.f.virtuals[v].class }
func (a *allocator) isConst(v Reg) bool { return a.f.virtuals[v].constant != 0 }

func (a *allocator) isTableAddress(v Reg) bool {
	return a.isConst(v) && a.class(v) == Int && a.f.Const(v).Data != ""
}

// numbers yields the members of s.
func (s RegSet) numbers(yield func(int) bool) {
	for ; s != 0; s &= s - 1 {
		if !yield(bits.TrailingZeros32(uint32(s))) {
			return
		}
	}
}

// assign records that v is now in the free register r.
func (a *allocator) assign(v, r Reg, saved bool) {
	bank, bit := &a.now[r.Class()], SetOf(r)
	bank.holds[r.Number()] = v
	bank.taken |= bit
	if saved {
		bank.saved |= bit
	}
	a.places[v].reg = r
	a.f.Used[r.Class()] |= bit
}

// release frees v's register, if it has one.
func (a *allocator) release(v Reg) {
	if r := a.places[v].reg; r != 0 {
		bank := &a.now[r.Class()]
		bank.holds[r.Number()] = 0
		bank.taken &^= SetOf(r)
		bank.saved &^= SetOf(r)
		a.places[v].reg = 0
	}
}

func (s *state) isSaved(r Reg) bool { return s[r.Class()].saved.Has(r.Number()) }

// evict frees the register of a value that is still needed.
func (a *allocator) evict(v Reg) {
	if r := a.places[v].reg; !a.now.isSaved(r) {
		a.save(v, r, a.block.frequency())
	}
	a.release(v)
}

// homes returns what the registers of a class hold at the top of the current loop.
func (a *allocator) homes(class Class) *bank {
	if l := a.block.loop; l != nil && a.entries[l.header.Index] != nil {
		return &a.entries[l.header.Index][class]
	}
	return &a.entries[0][class]
}

// find returns the register of a bank that holds v, or 0.
func (b *bank) find(class Class, v Reg) Reg {
	for n := range b.taken.numbers {
		if b.holds[n] == v {
			return Physical(class, n)
		}
	}
	return 0
}

// pick returns a free register outside avoid, or 0. Failing the hint, it spares
// those that the next round of the loop expects something in.
func (a *allocator) pick(class Class, hint Reg, avoid RegSet) Reg {
	free := a.all[class] &^ a.now[class].taken &^ avoid
	if hint != 0 && free.Has(hint.Number()) {
		return hint
	}
	if spare := free &^ a.homes(class).taken; spare != 0 {
		free = spare
	}
	return a.preferred(class, free)
}

func (a *allocator) preferred(class Class, among RegSet) Reg {
	if among != 0 {
		for _, r := range a.order[class] {
			if among.Has(r.Number()) {
				return r
			}
		}
	}
	return 0
}

// take returns and locks a free register, evicting a value if it must.
func (a *allocator) take(class Class, hint Reg) Reg {
	r := a.pick(class, hint, a.locked[class])
	if r == 0 {
		victim := a.victim(class)
		r = a.places[victim].reg
		a.evict(victim)
	}
	a.lock(r)
	return r
}

func (a *allocator) lock(r Reg) { a.locked[r.Class()] |= SetOf(r) }

// victim returns the value whose register is best given up.
func (a *allocator) victim(class Class) Reg {
	bank, l := &a.now[class], a.block.loop
	var victim Reg
	furthest := int64(-1)
	for n := range (bank.taken &^ a.locked[class]).numbers {
		v := bank.holds[n]
		distance := a.distance(v, a.block, a.pos)
		if l != nil && l.inner != 0 && a.isInvariant(v, l) && !a.isResident(v) {
			distance += never // it was only visiting
		} else if bank.saved.Has(n) {
			distance += distance / 2 // no store is needed
		}
		if distance > furthest {
			victim, furthest = v, distance
		}
	}
	return victim
}

func (a *allocator) allocateBlock(b *Block) {
	a.block, a.pos = b, b.start
	a.enter(b)
	a.entries[b.Index] = a.snapshot()
	a.out = a.out[:0]
	for i := range b.Instrs {
		a.pos++
		a.allocateInstr(&b.Instrs[i])
	}
	b.setInstrs(a.out)
	a.exits[b.Index] = a.snapshot()
	for class := range a.now {
		for n := range a.now[class].taken.numbers {
			a.places[a.now[class].holds[n]].reg = 0
		}
	}
	a.now = state{}
}

// snapshot returns a copy of the present state, which is often the last one again.
func (a *allocator) snapshot() *state {
	if *a.last != a.now {
		a.last = new(a.now)
	}
	return a.last
}

// setInstrs replaces b's instructions by a copy of instrs.
func (b *Block) setInstrs(instrs []Instr) {
	if len(instrs) > cap(b.Instrs) {
		b.Instrs = slices.Clone(instrs)
		return
	}
	b.Instrs = append(b.Instrs[:0], instrs...)
}

func (a *allocator) allocateInstr(in *Instr) {
	a.source = in.Source
	if in.Op == OpPoll || in.Op == OpYield {
		a.recordSaves(in)
	}
	values, dst := in.Args, in.Dst
	dying := a.deaths[a.pos].args
	loaded := a.fetchArgs(in)
	for k, v := range values {
		if v.IsVirtual() && a.isConst(v) && a.distance(v, a.block, a.pos+1) >= loopExitDistance {
			dying |= 1 << k
		}
	}
	if in.Temp != 0 {
		in.Temp = a.take(a.class(in.Temp), 0)
		a.f.Used[in.Temp.Class()] |= SetOf(in.Temp)
	}
	switch {
	case dst == 0:
	case in.Op == OpArgument:
		in.Dst = Reg(in.Imm)
	case in.Tied != 0:
		in.Dst = a.tie(in, &values, dying, loaded)
	case in.Early:
		in.Dst = a.take(a.class(dst), a.hintFor(dst))
	}
	for k, v := range values {
		if dying.Has(k) {
			a.release(v)
		}
	}
	if in.Dst.IsVirtual() {
		a.locked = [NumClasses]RegSet{}
		if in.Temp != 0 {
			a.lock(in.Temp)
		}
		in.Dst = a.take(a.class(dst), a.hintFor(dst))
	}
	a.out = append(a.out, *in)
	if dst != 0 {
		a.define(dst, in.Dst)
		if a.deaths[a.pos].dst {
			a.release(dst)
		}
	}
}

// define records that v is made in r, by the last instruction or by a phi.
func (a *allocator) define(v, r Reg) {
	a.assign(v, r, false)
	place := &a.places[v]
	place.born, place.bornAt, place.hint = r, int32(len(a.out)), r
	if place.target != 0 && a.places[place.target].hint == 0 {
		a.places[place.target].hint = r
	}
}

// fetchArgs gives in's arguments their registers, and returns those it had to load.
func (a *allocator) fetchArgs(in *Instr) (loaded ArgSet) {
	a.locked = [NumClasses]RegSet{Int: in.Clobbers}
	for _, v := range in.Args {
		if r := a.places[v].reg; r != 0 {
			a.lock(r)
		}
	}
	if in.Clobbers != 0 {
		a.vacate(in)
	}
	memory := in.Memory
	for k, v := range in.Args {
		switch {
		case !v.IsVirtual() || a.places[v].reg != 0 || in.Cold.Has(k):
		case memory.Has(k) && in.Tied != 1<<k && !a.isTableAddress(v):
			memory = 0
		default:
			class := a.class(v)
			r := a.take(class, a.homes(class).find(class, v))
			a.emitMove(r, v, a.f.virtuals[v].size)
			a.assign(v, r, true)
			loaded |= 1 << k
		}
	}
	for k, v := range in.Args {
		if r := a.places[v].reg; r != 0 {
			in.Args[k] = r
		}
	}
	return loaded
}

// vacate empties the registers that in overwrites.
func (a *allocator) vacate(in *Instr) {
	a.f.Used[Int] |= in.Clobbers
	for n := range (in.Clobbers & a.now[Int].taken).numbers {
		from, v := Physical(Int, n), a.now[Int].holds[n]
		to := a.pick(Int, 0, a.locked[Int])
		if slices.Contains(in.Args[:], v) {
			to = a.take(Int, to)
		} else if to == 0 {
			a.evict(v)
			continue
		}
		saved := a.now.isSaved(from)
		a.emitMove(to, from, wordBytes)
		a.release(v)
		a.assign(v, to, saved)
	}
}

// tie returns the register that in's result shares with an argument.
func (a *allocator) tie(in *Instr, values *[MaxArgs]Reg, dying, loaded ArgSet) Reg {
	hint := a.hintFor(in.Dst)
	best, bestScore := 0, -1
	const expendable = 1
	for k, r := range in.Args {
		if !in.Tied.Has(k) || r.IsVirtual() {
			continue
		}
		score := 0
		switch {
		case in.Early && (slices.Contains(in.Args[:k], r) || slices.Contains(in.Args[k+1:], r)):
		case dying.Has(k) && r == hint:
			score = expendable + 3
		case dying.Has(k) && !a.homes(r.Class()).taken.Has(r.Number()):
			score = expendable + 2
		case dying.Has(k):
			score = expendable + 1
		case loaded.Has(k):
			score = expendable
		}
		if score >= bestScore {
			best, bestScore = k, score
		}
	}
	r, v := in.Args[best], values[best]
	if bestScore >= expendable {
		a.release(v)
		return r
	}
	in.Args[best] = a.take(r.Class(), hint)
	a.emitMove(in.Args[best], r, a.f.virtuals[v].size)
	return in.Args[best]
}

// emitMove copies between two places, of which one may be a virtual register's
// slot or constant. Until slots are known, Args[1] names the owner.
func (a *allocator) emitMove(to, from Reg, size uint8) {
	in := Instr{Op: OpMove, Size: size, Dst: to, Args: [MaxArgs]Reg{from}, Source: a.source}
	switch {
	case to.IsVirtual():
		in.Op, in.Dst, in.Args[1] = OpStoreFrame, 0, to
		a.places[to].spilled = true
	case !from.IsVirtual():
	case a.isConst(from):
		in.Op = OpConstant
	default:
		in.Op, in.Args = OpLoadFrame, [MaxArgs]Reg{1: from}
	}
	a.out = append(a.out, in)
}
