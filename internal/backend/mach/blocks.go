package mach

import (
	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// makeBlocks gives s.Func an empty block for each reachable block of f, and
// returns those of f in the same order: each after the blocks that dominate it,
// and the blocks of a loop together.
func (s *Selection) makeBlocks(f *ir.Function) []*ir.Block {
	graph := cfg.New(f)
	forest := graph.Loops()
	s.blocks = make([]*Block, f.NumBlocks())
	store := make([]Block, len(graph.Order))
	order := make([]*ir.Block, 0, len(graph.Order))
	innerLoops := 0

	var add func(blocks []*ir.Block, source *cfg.Loop, l *loop)
	add = func(blocks []*ir.Block, source *cfg.Loop, l *loop) {
		for _, b := range blocks {
			switch inner := forest.Of(b); {
			case s.blocks[b.ID] != nil:
			case inner == source:
				block := &store[len(order)]
				block.Index, block.loop = len(order), l
				if l != nil {
					block.Depth, block.Inner = source.Depth, l.inner
				}
				s.blocks[b.ID] = block
				s.Func.Blocks = append(s.Func.Blocks, block)
				order = append(order, b)
			default:
				child := &loop{parent: l, header: &store[len(order)]}
				if len(inner.Children) == 0 {
					innerLoops++
					child.inner = innerLoops
				}
				add(inner.Blocks, inner, child)
				child.last = &store[len(order)-1]
			}
		}
	}
	add(graph.Order, nil, nil)

	for i, b := range order {
		succs := b.Succs()
		if len(succs) == 2 && succs[0] == succs[1] {
			succs = succs[:1]
		}
		for _, succ := range succs {
			link(&store[i], s.blocks[succ.ID])
		}
	}
	markCold(s.Func.Blocks, order)
	return order
}

func link(from, to *Block) {
	from.edges[len(from.Succs)] = int32(len(to.preds))
	from.Succs = append(from.Succs, to)
	to.preds = append(to.preds, from)
}

// markCold finds the blocks that only unlikely branches lead to.
func markCold(blocks []*Block, sources []*ir.Block) {
	for _, b := range blocks[1:] {
		b.cold = true
		for _, p := range b.preds {
			unlikely := len(p.Succs) == 2 && p.Succs[0] == b && sources[p.Index].Terminator().Flags.Has(ir.Unlikely)
			// However unlikely, every loop ends, though not by a panic.
			leavesLoop := p.Depth > b.Depth && sources[b.Index].Terminator().Op != ir.OpUnreachable
			if p.Index < b.Index && !p.cold && (!unlikely || leavesLoop) {
				b.cold = false
			}
		}
	}
}

// needsPoll reports whether b starts a cycle that may run for long.
func needsPoll(b *Block, source *ir.Block) bool {
	if b.isHeader() && source.Terminator().Flags.Has(ir.Bounded) {
		return false
	}
	return b.Index > 0 && b.preds[len(b.preds)-1].Index >= b.Index
}
