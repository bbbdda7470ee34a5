package opt

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// PairByteSums spares x86 the widening of bytes that a loop adds to 16-bit sums. It adds up
// neighbouring bytes as words, and the odd ones apart, and works out the even ones' sums
// after the loop. Arm has instructions that widen as they add.
func PairByteSums(f *ir.Function, cpu *target.CPU) {
	isWideSum := func(v *ir.Value) bool {
		return v.Op == ir.OpPhi && v.Type.IsVector() && v.Type.Scalar() == ir.I16 && v.Type.Len%cpu.VectorBytes == 0
	}
	if cpu.ISA == target.NEON || !f.Has(isWideSum) || hasForeignEdges(f) {
		return
	}
	for again := true; again; {
		again = false
		for _, l := range analyse(f).All {
			for _, phi := range l.Header.Phis() {
				again = again || isWideSum(phi) && pairByteSum(f, l, phi)
			}
		}
	}
}

// A byteSum is the additions that lead from a phi to its next value.
type byteSum struct {
	phi *ir.Value
	// uses counts those inside the loop, by ID.
	uses    []int32
	bytes   []*ir.Value
	carried int // how often the phi is a term
}

func (s *byteSum) collect(v *ir.Value) bool {
	switch {
	case v == s.phi:
		s.carried++
	case v.Op == ir.OpZExt && v.Args[0].Type.Scalar() == ir.I8:
		s.bytes = append(s.bytes, v.Args[0])
	default:
		return v.Op == ir.OpAdd && s.uses[v.ID] == 1 && s.collect(v.Args[0]) && s.collect(v.Args[1])
	}
	return true
}

func pairByteSum(f *ir.Function, l *cfg.Loop, phi *ir.Value) bool {
	exits, preheader := l.Exits(), l.Preheader()
	if len(exits) != 1 || len(l.Latches) != 1 || preheader == nil {
		return false
	}
	latch, all := l.Latches[0], countUses(f)
	first, next, sum := phi.Incoming(preheader), phi.Incoming(latch), byteSum{phi: phi, uses: countUses(f)}
	for v := range f.Instructions {
		for _, arg := range v.Args {
			if (arg == phi || arg == next) && !l.Contains(v.Block) {
				sum.uses[arg.ID]--
			}
		}
	}
	if sum.uses[phi.ID] != 1 || !sum.collect(next) || sum.carried != 1 || sum.bytes == nil {
		return false
	}

	words := ir.Vector(ir.I16, phi.Type.Len/2)
	eight := ir.ConstInt(words, 8)
	before := [2]*ir.Value{f.NewValue(ir.OpPhi, words), f.NewValue(ir.OpPhi, words)}
	var after [2]*ir.Value
	end := next.Block.Terminator()
	next.Block.Values = next.Block.Values[:len(next.Block.Values)-1]
	b := builderAt(next.Block, next.Pos)
	for i, x := range sum.bytes {
		pairs := b.Convert(ir.OpBitcast, x, words)
		if terms := [2]*ir.Value{pairs, b.LShr(pairs, eight)}; i == 0 {
			after = terms
		} else {
			after = [2]*ir.Value{b.Add(after[0], terms[0]), b.Add(after[1], terms[1])}
		}
	}
	after = [2]*ir.Value{b.Add(before[0], after[0]), b.Add(before[1], after[1])} // last, as each turn waits for these
	next.Block.Values = append(next.Block.Values, end)
	for i, own := range before {
		own.AddIncoming(ir.Zero(words), preheader)
		own.AddIncoming(after[i], latch)
		insertAt(l.Header, 0, own)
	}

	order := make([]int, phi.Type.Len)
	for i := range order {
		order[i] = i/2 + i%2*words.Len
	}
	joined := map[*ir.Value]*ir.Value{}
	prepend(funnel(f, []*ir.Block{exits[0].From}, exits[0].To, "sums"), func(b *ir.Builder) {
		for i, old := range []*ir.Value{phi, next} {
			if parts := [][2]*ir.Value{before, after}[i]; all[old.ID] > 1 {
				joined[old] = b.Add(first, b.Shuffle(b.Sub(parts[0], b.Shl(parts[1], eight)), parts[1], order...))
			}
		}
	})
	for v := range f.Instructions {
		for i, arg := range v.Args {
			if joined[arg] != nil && !l.Contains(v.Block) {
				v.Args[i] = joined[arg]
			}
		}
	}
	setIncoming(phi, latch, first) // the old additions are dead now
	return true
}
