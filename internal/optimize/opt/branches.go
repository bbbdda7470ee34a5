package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// lowerSwitches turns each switch into a chain of comparisons.
func lowerSwitches(f *ir.Function) {
	for _, block := range slices.Clone(f.Blocks) {
		t := block.Terminator()
		if t.Op != ir.OpSwitch {
			continue
		}
		block.Values = block.Values[:len(block.Values)-1]
		b := builderAt(f.NewBlock("case"), t.Pos)
		builderAt(block, t.Pos).Br(b.Block())
		arrive := func(to *ir.Block) {
			for _, phi := range to.Phis() {
				phi.AddIncoming(phi.Incoming(block), b.Block())
			}
		}
		for i, value := range t.Args[1:] {
			next := f.NewBlock("case")
			b.CondBr(b.ICmp(ir.EQ, t.Args[0], value), t.Blocks[i+1], next)
			arrive(t.Blocks[i+1])
			b.SetBlock(next)
		}
		b.Br(t.Blocks[0])
		arrive(t.Blocks[0])
		for _, to := range t.Blocks {
			removeIncoming(to, block)
		}
	}
}

// foldBranches makes jumps of the branches that can go only one way.
func foldBranches(f *ir.Function) (changed bool) {
	for _, b := range f.Blocks {
		t := b.Terminator()
		if t.Op != ir.OpCondBr || !t.Args[0].IsConst() && t.Blocks[0] != t.Blocks[1] {
			continue
		}
		changed = true
		to, other := t.Blocks[0], t.Blocks[1]
		if t.Args[0].IsInt(0) {
			to, other = other, to
		}
		if other != to {
			removeIncoming(other, b)
		}
		jump(b, to)
	}
	return changed
}

// branchesToChecks makes a check of each branch to a block that only panics, so
// that loops have fewer exits.
func branchesToChecks(f *ir.Function) (changed bool) {
	for _, block := range f.Blocks {
		t := block.Terminator()
		if t.Op != ir.OpCondBr {
			continue
		}
		side := slices.IndexFunc(t.Blocks, func(to *ir.Block) bool {
			first := to.Values[0]
			return first.Op == ir.OpCheck && first.Args[0].IsInt(0)
		})
		if side < 0 {
			continue
		}
		b, check := builderAt(block, t.Pos), f.CopyValue(t.Blocks[side].Values[0])
		if check.Args[0] = t.Args[0]; side == 0 {
			check.Args[0] = b.Not(t.Args[0])
		}
		b.Insert(check)
		jump(block, t.Blocks[1-side])
		changed = true
	}
	return changed
}

// removeUnreachable drops the blocks that control cannot arrive at, and puts the others in order.
func removeUnreachable(f *ir.Function) *cfg.Graph { return &cfg.Graph{Graph: f.SortBlocks()} }

// A straightener removes the blocks and branches that are not needed. It keeps the
// shape of loops.
type straightener struct {
	loops    *cfg.Forest
	preds    []int // how many, by block ID
	replaced replacements
}

// analyse removes the edges and blocks that control cannot take, and returns f's loops.
func analyse(f *ir.Function) *cfg.Forest {
	foldBranches(f)
	return removeUnreachable(f).Loops()
}

// straighten reports whether it changed f. With selects, it also replaces the
// branches around a few cheap instructions.
func straighten(f *ir.Function, loops *cfg.Forest, selects bool) bool {
	g := loops.Graph
	s := straightener{loops: loops, preds: make([]int, f.NumBlocks())}
	for _, b := range g.Order {
		s.preds[b.ID] = len(g.Preds(b))
	}
	changed := s.mergeChains()
	for _, b := range slices.Backward(g.Order) {
		for len(b.Values) > 0 && (isShortJump(b) && s.absorbSuccessor(b) || selects && (s.branchToSelect(b) || s.joinConditions(b)) || s.skipEmpty(b)) {
			changed = true
		}
	}
	changed = s.mergeChains() || changed
	f.Blocks = slices.DeleteFunc(f.Blocks, func(b *ir.Block) bool { return len(b.Values) == 0 })
	s.replaced.apply(f)
	return changed
}

func (s *straightener) mergeChains() (changed bool) {
	for _, b := range s.loops.Graph.Order {
		for len(b.Values) > 0 && s.absorbSuccessor(b) {
			changed = true
		}
	}
	return changed
}

// isShortJump reports whether b jumps to few instructions. Going backwards, merging
// any others would move the same ones again and again.
func isShortJump(b *ir.Block) bool {
	succs := b.Succs()
	return len(succs) == 1 && len(succs[0].Values) <= 4*maxSpeculated
}

func (s *straightener) absorbSuccessor(b *ir.Block) bool {
	t := b.Terminator()
	if t.Op != ir.OpBr || s.preds[t.Blocks[0].ID] != 1 {
		return false
	}
	succ := t.Blocks[0]
	for _, phi := range succ.Phis() {
		s.replaced.set(phi, phi.Args[0])
	}
	end := succ.Terminator()
	end.Flags = end.Flags&^ir.Bounded | t.Flags&ir.Bounded
	if isHeader(s.loops, b) && t.Pos != (ir.Pos{}) {
		end.Pos = t.Pos
	}
	b.Values = b.Values[:len(b.Values)-1]
	insertAt(b, len(b.Values), succ.Values[len(succ.Phis()):]...)
	succ.Values = nil
	for _, next := range end.Blocks {
		next.ReplacePred(succ, b)
	}
	return true
}

// skipEmpty sends a branch of b past a block that only jumps on.
func (s *straightener) skipEmpty(b *ir.Block) bool {
	succs, l := b.Succs(), s.loops.Of(b)
	for i, empty := range succs {
		if len(empty.Values) != 1 || empty.Values[0].Op != ir.OpBr || isHeader(s.loops, empty) || s.loops.Of(empty) != l {
			continue
		}
		to := empty.Succs()[0]
		if slices.Contains(succs, to) {
			continue
		}
		// A preheader or latch stays, unless it only hides that the loop is tested at the bottom.
		if isHeader(s.loops, to) && (s.loops.Of(to) != l || s.preds[empty.ID] > 1 || len(succs) != 2 || l.Contains(succs[1-i])) {
			continue
		}
		succs[i] = to
		s.preds[to.ID]++
		for _, phi := range to.Phis() {
			phi.AddIncoming(phi.Incoming(empty), b)
		}
		if s.preds[empty.ID]--; s.preds[empty.ID] == 0 {
			s.discard(empty)
		}
		return true
	}
	return false
}

// discard empties a block that has lost its last predecessor.
func (s *straightener) discard(b *ir.Block) {
	for _, succ := range b.Succs() {
		removeIncoming(succ, b)
		s.preds[succ.ID]--
	}
	b.Values = nil
}
