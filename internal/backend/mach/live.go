package mach

import (
	"math"
	"sort"
)

// A use is a place where a virtual register is read. Positions number the
// instructions of the whole function; a phi reads at the end of the predecessor.
type use struct {
	pos   int32
	block int32
	// cost is what it costs, in half loads, if the value is not in a register.
	cost uint8
}

// A lifetime describes one virtual register.
type lifetime struct {
	home       *Block // where it is defined; nil for a constant
	start, end int32  // positions that enclose all where it is live
	firstUse   int32  // index into liveness.uses
}

// A death says which values an instruction is the last to need.
type death struct {
	args ArgSet
	dst  bool
}

type pressure [NumClasses]int

// liveness says where virtual registers are live. Constants never are, as they
// can be made anew, but their uses are known.
type liveness struct {
	f        *Func
	lives    []lifetime // by Reg, and one more
	uses     []use      // by register, then position
	liveIn   [][]Reg    // by block, without its phis
	grounded []Reg      // live into blocks that do not list them; see maxLiveIns
	deaths   []death    // by position
	pressure []pressure // by block: the most values that are live at once

	marks []int32 // by Reg: equal to mark for the members of a set
	mark  int32
}

func analyseLiveness(f *Func) *liveness {
	l := &liveness{
		f:        f,
		lives:    make([]lifetime, len(f.virtuals)+1),
		liveIn:   make([][]Reg, len(f.Blocks)),
		pressure: make([]pressure, len(f.Blocks)),
		marks:    make([]int32, len(f.virtuals)),
	}
	l.findDefinitions()
	l.findUses()
	l.findLiveIns()
	for _, b := range f.Blocks {
		l.findDeaths(b)
	}
	return l
}

func (l *liveness) findDefinitions() {
	var pos int32
	for _, b := range l.f.Blocks {
		b.start = pos
		for _, p := range b.phis {
			l.lives[p.dst] = lifetime{home: b, start: pos, end: pos}
		}
		for i := range b.Instrs {
			pos++
			if dst := b.Instrs[i].Dst; dst != 0 {
				l.lives[dst] = lifetime{home: b, start: pos, end: pos}
			}
		}
		b.end = pos + 1
		pos += 2
	}
	l.deaths = make([]death, pos)
}

// eachUse visits all uses in order of position.
func (l *liveness) eachUse(visit func(Reg, use)) {
	for _, b := range l.f.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k, r := range in.Args {
				if r.IsVirtual() {
					visit(r, use{b.start + 1 + int32(i), int32(b.Index), in.missCost(k)})
				}
			}
		}
		for _, succ := range b.Succs {
			edge := b.edgeTo(succ)
			for _, p := range succ.phis {
				visit(p.args[edge], use{b.end, int32(b.Index), 1})
			}
		}
	}
}

func (in *Instr) missCost(arg int) uint8 {
	switch {
	case in.Cold.Has(arg):
		return 0
	case in.Memory.Has(arg):
		return 1
	}
	return 2
}

func (l *liveness) findUses() {
	next := make([]int32, len(l.lives))
	l.eachUse(func(r Reg, _ use) { next[r]++ })
	var total int32
	for r, count := range next {
		l.lives[r].firstUse, next[r] = total, total
		total += count
	}
	l.uses = make([]use, total)
	l.eachUse(func(r Reg, u use) {
		l.uses[next[r]] = u
		next[r]++
	})
}

func (l *liveness) usesOf(r Reg) []use { return l.uses[l.lives[r].firstUse:l.lives[r+1].firstUse] }

// usesFrom returns r's uses at pos and later.
func (l *liveness) usesFrom(r Reg, pos int32) []use {
	uses := l.usesOf(r)
	return uses[sort.Search(len(uses), func(i int) bool { return uses[i].pos >= pos }):]
}

func (life *lifetime) extend(pos int32) {
	life.start, life.end = min(life.start, pos), max(life.end, pos)
}

// maxLiveIns bounds the live-in lists, whose total length can grow with the square
// of a function's size. Past it, values pass between blocks in their slots.
var maxLiveIns = 1 << 20

// findLiveIns walks back from each use to the definition.
func (l *liveness) findLiveIns() {
	const usual = 32 // values live into a block
	blocks := l.f.Blocks
	seen, lists := make([]Reg, len(blocks)), make([]Reg, usual*len(blocks))
	for i := range blocks {
		l.liveIn[i] = lists[i*usual:][:0:usual]
	}
	var work []int32
	total := 0
	for r := firstVirtual; int(r) < len(l.f.virtuals); r++ {
		life := &l.lives[r]
		if life.home == nil {
			continue
		}
		seen[life.home.Index] = r
		reach := func(block int32) {
			if seen[block] != r {
				seen[block] = r
				work = append(work, block)
			}
		}
		for _, u := range l.usesOf(r) {
			life.extend(u.pos)
			reach(u.block)
		}
		if len(work) > 0 && total >= maxLiveIns {
			l.grounded = append(l.grounded, r)
			life.start, life.end, work = 0, int32(len(l.deaths)), work[:0]
		}
		for ; len(work) > 0; total++ {
			b := blocks[work[len(work)-1]]
			work = work[:len(work)-1]
			l.liveIn[b.Index] = append(l.liveIn[b.Index], r)
			life.extend(b.start)
			for _, p := range b.preds {
				life.extend(p.end)
				reach(int32(p.Index))
			}
		}
	}
}

// findDeaths scans b backwards for last uses, and measures its pressure.
func (l *liveness) findDeaths(b *Block) {
	var live pressure
	most := &l.pressure[b.Index]
	l.mark++
	revive := func(r Reg) {
		if l.marks[r] != l.mark && l.lives[r].home != nil {
			l.marks[r] = l.mark
			live[l.f.virtuals[r].class]++
		}
	}
	for _, succ := range b.Succs {
		for _, r := range l.liveIn[succ.Index] {
			revive(r)
		}
		edge := b.edgeTo(succ)
		for _, p := range succ.phis {
			revive(p.args[edge])
			l.lives[p.dst].extend(b.end)
		}
	}
	*most = live
	for i := len(b.Instrs) - 1; i >= 0; i-- {
		in, d := &b.Instrs[i], &l.deaths[b.start+1+int32(i)]
		for k, r := range in.Args {
			if r.IsVirtual() && l.marks[r] != l.mark && l.lives[r].home != nil {
				d.args |= 1 << k
			}
		}
		var extra pressure
		if in.Dst != 0 {
			class := l.f.virtuals[in.Dst].class
			if d.dst = l.marks[in.Dst] != l.mark; !d.dst {
				live[class]--
			}
			if in.Early && in.Tied == 0 {
				extra[class]++
			}
		}
		if in.Temp != 0 {
			extra[l.f.virtuals[in.Temp].class]++
		}
		for k, r := range in.Args {
			if d.args.Has(k) {
				revive(r)
			}
		}
		for c := range most {
			most[c] = max(most[c], live[c]+extra[c])
		}
	}
}

// markLiveIn makes isMarked tell which values are live into b.
func (l *liveness) markLiveIn(b *Block) {
	l.mark++
	for _, r := range l.liveIn[b.Index] {
		l.marks[r] = l.mark
	}
}

func (l *liveness) isMarked(r Reg) bool { return l.marks[r] == l.mark }

// Distances to a next use. Leaving a loop is further than anything within it.
const (
	loopExitDistance = 1 << 32
	never            = math.MaxInt64 / 2
)

// distance estimates how far from pos in b the next use of r is that wants a register.
func (l *liveness) distance(r Reg, b *Block, pos int32) int64 {
	var penalty int64
	next := firstWarm(l.usesFrom(r, pos))
	for around := b.loop; around != nil && next > around.last.end; around = around.parent {
		if l.isInvariant(r, around) {
			if again := firstWarm(l.usesFrom(r, around.header.start)); again < pos {
				return penalty + int64(around.last.end-pos+again-around.header.start)
			}
		}
		penalty += loopExitDistance
	}
	if next == math.MaxInt32 {
		return never
	}
	return penalty + int64(next-pos)
}

func firstWarm(uses []use) int32 {
	for _, u := range uses {
		if u.cost > 0 {
			return u.pos
		}
	}
	return math.MaxInt32
}

// isInvariant reports whether r, which is live in a loop, is defined before it.
func (l *liveness) isInvariant(r Reg, around *loop) bool {
	home := l.lives[r].home
	return home == nil || home.Index < around.header.Index
}

// weight estimates what it costs to keep r out of registers throughout a loop.
func (l *liveness) weight(r Reg, around *loop) float32 {
	var sum float32
	for _, u := range l.usesFrom(r, around.header.start) {
		if u.pos > around.last.end {
			break
		}
		sum += float32(u.cost) * l.f.Blocks[u.block].frequency()
	}
	return sum
}
