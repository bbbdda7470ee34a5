package opt

import (
	"slices"

	"github.com/quern/quern/ir"
)

// maxSpeculated is how many instructions may run in vain to save a branch.
const maxSpeculated = 10

// canSpeculate reports whether arm is entered from b alone, and does little and nothing that shows.
func (s *straightener) canSpeculate(b, arm *ir.Block) bool {
	if s.preds[arm.ID] != 1 || s.loops.Of(arm) != s.loops.Of(b) || len(arm.Phis()) > 0 || len(arm.Values) > maxSpeculated+1 {
		return false
	}
	return !slices.ContainsFunc(body(arm), func(v *ir.Value) bool { return !isPure(v) || isSlow(v) })
}

func isSlow(v *ir.Value) bool {
	return v.Op == ir.OpFDiv || v.Op == ir.OpFRem || v.Op == ir.OpSqrt || v.Op >= ir.OpExp && v.Op <= ir.OpCos
}

// branchToSelect runs both arms of b's branch in b, and selects among their results.
func (s *straightener) branchToSelect(b *ir.Block) bool {
	t := b.Terminator()
	if t.Op != ir.OpCondBr || t.Flags.Has(ir.Unlikely) {
		return false
	}
	from, to := [2]*ir.Block{b, b}, [2]*ir.Block(t.Blocks)
	for i, arm := range t.Blocks {
		if len(arm.Succs()) == 1 && s.canSpeculate(b, arm) {
			from[i], to[i] = arm, arm.Succs()[0]
		}
	}
	join := to[0]
	if join != to[1] || isHeader(s.loops, join) {
		return false
	}
	for _, arm := range from {
		if arm != b {
			insertLast(b, body(arm)...)
		}
	}
	s.mergeEdges(b, t.Args[0], join, from)
	jump(b, join)
	return true
}

// mergeEdges replaces two edges into join, of which cond picks the first, by one from b.
func (s *straightener) mergeEdges(b *ir.Block, cond *ir.Value, join *ir.Block, from [2]*ir.Block) {
	builder := builderAt(b, b.Terminator().Pos)
	for _, phi := range join.Phis() {
		phi.AddIncoming(builder.Select(cond, phi.Incoming(from[0]), phi.Incoming(from[1])), nil)
	}
	for _, arm := range from {
		removeIncoming(join, arm)
		if arm != b {
			arm.Values = nil
		}
	}
	join.ReplacePred(nil, b)
	s.preds[join.ID]--
}

// joinConditions makes one branch of the two that && and || give. Tests that leave
// a loop stay apart, so that the one on its counter can be found.
func (s *straightener) joinConditions(b *ir.Block) bool {
	first, l := b.Terminator(), s.loops.Of(b)
	if first.Op != ir.OpCondBr || first.Flags.Has(ir.Unlikely) {
		return false
	}
	for side, arm := range first.Blocks {
		second, shared := arm.Terminator(), first.Blocks[1-side]
		at := slices.Index(second.Blocks, shared)
		if second.Op != ir.OpCondBr || at < 0 || second.Flags.Has(ir.Unlikely) || !s.canSpeculate(b, arm) {
			continue
		}
		other := second.Blocks[1-at]
		if s.loops.Of(shared) != l || s.loops.Of(other) != l || isHeader(s.loops, shared) || isHeader(s.loops, other) {
			continue
		}
		insertLast(b, body(arm)...)
		builder, cond := builderAt(b, first.Pos), first.Args[0]
		from, outcomes := [2]*ir.Block{b, b}, [2]*ir.Value{}
		from[side], outcomes[side], outcomes[1-side] = arm, second.Args[0], ir.ConstBool(at == 0)
		s.mergeEdges(b, cond, shared, from)
		other.ReplacePred(arm, b)
		first.Args[0], first.Blocks = builder.Select(cond, outcomes[0], outcomes[1]), second.Blocks
		return true
	}
	return false
}
