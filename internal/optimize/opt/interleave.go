package opt

import (
	"slices"

	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// minStrand is the length from which a strand fills enough of the CPU's queues to
// keep the next from starting.
const minStrand = 8

// Interleave takes turns among long, independent computations on vectors, such as
// two unrolled copies of exp. One after the other, each would wait on itself.
func Interleave(f *ir.Function, cpu *target.CPU) {
	index := make([]int, f.NumValues())
	for _, b := range f.Blocks {
		start, stored := 0, false
		for i, v := range b.Values {
			index[v.ID] = i
			plain := !v.Flags.Has(ir.Volatile)
			if v.Op.IsPure() || plain && (v.Op == ir.OpStore || v.Op == ir.OpLoad && !stored) {
				stored = stored || v.Op == ir.OpStore
				continue
			}
			if i-start >= 2*minStrand {
				movable{b.Values[start:i], b, start, index}.interleave(cpu.VectorRegs * 3 / 4)
			}
			if start, stored = i+1, false; plain && v.Op == ir.OpLoad {
				start = i
			}
		}
	}
}

// movable is a run of a block's instructions, in which no load follows a store.
// They may be in any order that computes operands first and keeps the stores last.
type movable struct {
	values []*ir.Value
	block  *ir.Block
	start  int
	index  []int // in the block, by value ID
}

// find returns the place in the run of an operand that is a vector, or -1.
func (m movable) find(operand *ir.Value) int {
	if operand.Block != m.block || !operand.Type.IsVector() {
		return -1
	}
	return max(m.index[operand.ID]-m.start, -1)
}

// A strand is a set of instructions that shares no vector with the rest of its run.
type strand struct {
	values    []*ir.Value
	registers int // the most that it has in use at once
}

func (m movable) interleave(registers int) {
	var order, stores []*ir.Value
	for _, v := range m.values {
		switch {
		case v.Type.IsVector():
		case v.Op == ir.OpStore:
			stores = append(stores, v)
		case slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return m.find(arg) >= 0 }):
			return
		default:
			order = append(order, v)
		}
	}
	strands := m.strands()
	isShort := func(s *strand) bool { return len(s.values) < minStrand }
	if len(strands) < 2 || len(stores) > registers/2 || slices.ContainsFunc(strands, isShort) {
		return
	}
	for len(strands) > 0 {
		n, used, longest := 0, 0, 0
		for ; n < len(strands) && (n == 0 || used+strands[n].registers <= registers); n++ {
			used, longest = used+strands[n].registers, max(longest, len(strands[n].values))
		}
		for step := range longest {
			for _, s := range strands[:n] {
				if step < len(s.values) {
					order = append(order, s.values[step])
				}
			}
		}
		strands = strands[n:]
	}
	copy(m.values, append(order, stores...))
}

func (m movable) strands() (all []*strand) {
	parent, lastUse := make([]int, len(m.values)), make([]int, len(m.values))
	root := func(i int) int {
		for ; parent[i] != i; i = parent[i] {
			parent[i] = parent[parent[i]]
		}
		return i
	}
	for i, v := range m.values {
		parent[i] = i
		for _, arg := range v.Args {
			if j := m.find(arg); j >= 0 {
				lastUse[j], parent[root(j)] = max(lastUse[j], i), i
				if v.Op == ir.OpStore {
					lastUse[j] = len(m.values)
				}
			}
		}
	}
	strands, live := make([]strand, len(m.values)), make([]int, len(m.values))
	for i, v := range m.values {
		if !v.Type.IsVector() {
			continue
		}
		r := root(i)
		s := &strands[r]
		if s.values = append(s.values, v); len(s.values) == 1 {
			all = append(all, s)
		}
		live[r]++
		s.registers = max(s.registers, live[r])
		for _, arg := range v.Args {
			if j := m.find(arg); j >= 0 && lastUse[j] == i {
				lastUse[j] = 0
				live[r]--
			}
		}
	}
	return all
}
