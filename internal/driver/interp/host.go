package interp

import (
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// hostState is what a call keeps for the ops that generated code asks Go to do.
type hostState struct {
	host *Host
	// A trusted function may hold nothing but the addresses of these.
	allocated [][]byte
	replaced  map[*byte]bool
	scratch   map[*instruction][]byte

	forked tasks
	forks  int
}

// tasks are those of a fork, which run one after another.
type tasks struct {
	count, current uint64
	fork           *instruction
	pc             int
	words          []Word // as they were at the fork
}

func (fr *frame) serve(in *instruction, result []Word) {
	switch in.op {
	case ir.OpArgs:
		result[0].Bits = fr.host.Args
	case ir.OpAlloc:
		result[0] = fr.allocate(fr.words[in.x].Bits)
	case ir.OpScratch:
		result[0] = fr.dirtyScratch(in)
	case ir.OpThreads:
		result[0].Bits = uint64(max(fr.host.Threads, 1))
	case ir.OpStorePointer:
		if fr.replaced == nil {
			fr.replaced = map[*byte]bool{}
		}
		fr.replaced[exec.StorePointer(fr.words[in.x].Bits, fr.words[in.y].Bits)] = true
	case ir.OpCallback:
		fr.host.Callback(int(fr.words[in.x].Bits))
	case ir.OpCountChecked:
		fr.host.Checked++
	case ir.OpRows:
		operands := make([]uint64, len(in.operands))
		for i, p := range in.operands {
			operands[i] = fr.words[p.start].Bits
		}
		result[0].Bits = 0
		if new(exec.Spans).Disjoint(operands) {
			result[0].Bits = 1
		}
	default:
		panic("interp: no meaning for " + in.op.String())
	}
}

func (fr *frame) allocate(bytes uint64) Word {
	memory := exec.Aligned(int(bytes))
	if fr.trusted {
		fr.allocated = append(fr.allocated, memory)
	}
	return Pointer(memory)
}

// dirtyScratch fills the memory with NaNs, so that a read before a write shows.
func (fr *frame) dirtyScratch(in *instruction) Word {
	if fr.scratch == nil {
		fr.scratch = map[*instruction][]byte{}
	}
	memory := exec.Aligned(int(fr.words[in.x].Bits))
	fill(memory, 0xff)
	fr.scratch[in] = memory
	return Pointer(memory)
}

func (fr *frame) fork(in *instruction, pc int) {
	fr.words[in.result.start].Bits = 0
	fr.forks++
	fr.forked = tasks{count: fr.words[in.x].Bits, fork: in, pc: pc, words: slices.Clone(fr.words)}
}

// join returns where to go on: at the next task's start, or after the last at pc.
func (fr *frame) join(pc int) int {
	t := &fr.forked
	if t.current++; t.current >= t.count {
		return pc
	}
	copy(fr.words, t.words)
	fr.words[t.fork.result.start].Bits = t.current
	return t.pc
}
