package mach

import "slices"

// layOut puts f's blocks in their final order: loops together and tested at the
// bottom, the moves of an edge just before its target, and cold blocks last.
func layOut(f *Func, bridges []*Block) {
	before := bridgesByTarget(len(f.Blocks), bridges)
	order := f.Blocks
	for _, b := range slices.Clone(order) {
		if b.isHeader() && testsAtTop(b.loop) {
			body := order[b.Index : b.loop.last.Index+1]
			copy(body, body[1:])
			body[len(body)-1] = b
		}
	}

	for _, b := range slices.Concat(order, bridges) {
		for i, succ := range b.Succs {
			b.Succs[i] = skipEmpty(succ)
		}
	}
	var warm, aside, cold []*Block
	lastLooped := -1 // the latest block that is in a loop
	for _, b := range order {
		for _, b := range append(before[b.Index], b) {
			switch {
			case b != order[0] && isEmpty(b):
			case b.cold:
				cold = append(cold, b)
			case len(warm) > 0 && (blocksExit(warm[len(warm)-1], b) || skipsLoops(warm[len(warm)-1], b, lastLooped)):
				aside = append(aside, b)
			default:
				warm = append(warm, b)
			}
		}
		if b.Depth > 0 {
			lastLooped = b.Index
		}
	}
	f.Blocks = slices.Concat(warm, aside, cold)
	aligned := map[int]bool{0: true}
	for i, b := range f.Blocks {
		b.Index, b.Align = i, !aligned[b.Inner]
		aligned[b.Inner] = true
	}
}

// bridgesByTarget lists the bridges that go just before each block, back edges last.
func bridgesByTarget(blocks int, bridges []*Block) [][]*Block {
	before := make([][]*Block, blocks)
	for _, bridge := range bridges {
		to, at := bridge.Succs[0].Index, 0
		if bridge.preds[0].Index >= to {
			at = len(before[to])
		}
		before[to] = slices.Insert(before[to], at, bridge)
	}
	return before
}

// blocksExit reports whether b, placed after the end of a loop, would stand between
// that and where the loop goes on. It is then the way round a loop that does not run.
func blocksExit(previous, b *Block) bool {
	return previous.Depth > b.Depth && len(previous.Succs) == 2 && len(b.Succs) == 1 && !slices.Contains(previous.Succs, b) &&
		slices.ContainsFunc(previous.Succs, func(exit *Block) bool { return exit == b.Succs[0] || slices.Equal(exit.Succs, b.Succs) })
}

// skipsLoops reports whether b is a short way round loops, such as an early return,
// that the way through them would have to jump over.
func skipsLoops(previous, b *Block, lastLooped int) bool {
	return b.Depth == 0 && len(b.preds) == 1 && b.preds[0].Index < lastLooped && len(b.Succs) == 1 && slices.Equal(previous.Succs, b.Succs)
}

// testsAtTop reports whether an innermost loop saves a jump if its header goes last.
func testsAtTop(l *loop) bool {
	leaves := func(b *Block) bool { return b.Inner != l.inner }
	return l.inner != 0 && l.header.Index > 0 && slices.ContainsFunc(l.header.Succs, leaves) &&
		len(l.last.Succs) == 1 && l.last.Succs[0] == l.header
}

// isEmpty reports whether b only passes control on. A header is kept, so that
// no cycle is empty.
func isEmpty(b *Block) bool { return len(b.Instrs) == 0 && !b.isHeader() }

func skipEmpty(b *Block) *Block {
	for isEmpty(b) {
		b = b.Succs[0]
	}
	return b
}
