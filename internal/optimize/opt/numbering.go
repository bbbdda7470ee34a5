package opt

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/ir"
)

// A numbering finds an earlier instruction that computes the same as a given one.
// It is an open hash table, as a map's keys cannot compare constants by content.
type numbering struct {
	slots  []hashed
	values []*ir.Value
	// forgotten is how many of the values no longer count.
	forgotten int32
}

type hashed struct {
	hash  uint32
	place int32 // one more than an index of values; zero for an empty slot
}

func newNumbering(values int) numbering {
	return numbering{slots: make([]hashed, 2<<bits.Len(uint(values/2))), values: make([]*ir.Value, 0, values/2)}
}

// entry returns where v's equal is kept. That holds nil if there is none yet.
func (n *numbering) entry(v *ir.Value) **ir.Value {
	if len(n.values) >= len(n.slots)/2 {
		n.grow()
	}
	h, mask := uint32(hash(v)), uint32(len(n.slots)-1)
	for i := h; ; i++ {
		switch slot := &n.slots[i&mask]; {
		case slot.place <= n.forgotten:
			n.values = append(n.values, nil)
			*slot = hashed{h, int32(len(n.values))}
			return &n.values[slot.place-1]
		case slot.hash == h && congruent(n.values[slot.place-1], v):
			return &n.values[slot.place-1]
		}
	}
}

func (n *numbering) grow() {
	old := n.slots
	n.slots = make([]hashed, 2*len(old))
	mask := uint32(len(n.slots) - 1)
	for _, slot := range old {
		if slot.place > n.forgotten {
			i := slot.hash
			for n.slots[i&mask].place != 0 {
				i++
			}
			n.slots[i&mask] = slot
		}
	}
}

func (n *numbering) reset() { n.forgotten = int32(len(n.values)) }

// hash ignores the order of operands, so that commuted ones meet.
func hash(v *ir.Value) uint64 {
	mix := func(x uint64) uint64 {
		hi, lo := bits.Mul64(x^0x2545f4914f6cdd1d, 0x9e3779b97f4a7c15)
		return hi ^ lo
	}
	h := uint64(v.Op)
	for _, index := range v.Indices {
		h = mix(h + uint64(index))
	}
	for _, arg := range v.Args {
		h += mix(uint64(arg.ID)<<32 + arg.Bits)
	}
	return mix(h)
}

// congruent reports whether a and b have the same result, and the same freedom in rounding it.
func congruent(a, b *ir.Value) bool {
	if a.Op != b.Op || a.Type != b.Type || a.Elem != b.Elem || a.Flags&ir.Fast != b.Flags&ir.Fast || !slices.Equal(a.Indices, b.Indices) {
		return false
	}
	if a.Pred == b.Pred && slices.EqualFunc(a.Args, b.Args, sameOperand) {
		return true
	}
	commutes := a.Op.IsCommutative() || isCompare(a) && a.Pred == b.Pred.Swapped()
	return commutes && sameOperand(a.Args[0], b.Args[1]) && sameOperand(a.Args[1], b.Args[0])
}

func isCompare(v *ir.Value) bool { return v.Op == ir.OpICmp || v.Op == ir.OpFCmp }

// sameOperand is [ir.Same] for all the kinds of operand that are not shared.
func sameOperand(a, b *ir.Value) bool {
	switch {
	case a == b || a.Op != b.Op || a.Type != b.Type:
		return a == b
	case a.Op == ir.OpGlobal:
		return a.Global == b.Global
	case a.Op == ir.OpAggregate:
		return slices.EqualFunc(a.Args, b.Args, sameOperand)
	}
	return ir.Same(a, b)
}
