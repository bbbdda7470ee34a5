package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

// joinExits makes the header's test stand for a second one that follows it at once, as in
// j < end && j < n, or in a break at the top of the body. It reports whether there was one.
func joinExits(loops *cfg.Forest, l *cfg.Loop, t exitTest) bool {
	next, end := t.stay, t.stay.Terminator()
	out := slices.IndexFunc(end.Blocks, func(b *ir.Block) bool { return !l.Contains(b) })
	if end.Op != ir.OpCondBr || out < 0 || end.Args[0].Op != ir.OpICmp || isInvariant(l, end.Args[0]) || !madeOf(l, end.Args[0], isCounterOf(l)) ||
		!l.Contains(end.Blocks[1-out]) || t.branch.Blocks[0] != next || len(loops.Graph.Preds(next)) != 1 ||
		slices.ContainsFunc(body(next), func(v *ir.Value) bool { return !isPure(v) && (v.Op != ir.OpLoad || v.Flags.Has(ir.Volatile)) }) {
		return false
	}
	kept, dropped := landing(loops, cfg.Edge{From: l.Header, To: t.exit}), landing(loops, cfg.Edge{From: next, To: end.Blocks[out]})
	if kept.To != dropped.To || slices.ContainsFunc(kept.To.Phis(), func(phi *ir.Value) bool { return !sameOperand(phi.Incoming(kept.From), phi.Incoming(dropped.From)) }) {
		return false
	}
	second, isCounted := exitTestOf(l, next)
	isCounted = isCounted && t.tested == t.phi && second.tested == t.phi && second.pred == t.pred && (t.pred == ir.SLT || t.pred == ir.SGT)
	// Other pairs of tests hide the counter from most passes, which only a nest as a whole repays.
	if !isCounted && (l.Parent == nil || len(l.Exits()) > 2) {
		return false
	}
	b := builderAt(l.Header, t.branch.Pos)
	if isCounted {
		nearer := ir.OpSMin
		if t.pred == ir.SGT {
			nearer = ir.OpSMax
		}
		t.branch.Args[0] = b.ICmp(t.pred, t.phi, builderAt(l.Preheader(), t.branch.Pos).Op(nearer, t.bound, second.bound))
	} else {
		stays := copyInto(b, end.Args[0], func(v *ir.Value) *ir.Value {
			if v.Block == next {
				return nil
			}
			return v
		})
		if out == 0 {
			stays.Pred = stays.Pred.Not()
		}
		t.branch.Args[0] = b.And(t.branch.Args[0], stays)
	}
	removeIncoming(dropped.To, dropped.From)
	jump(next, end.Blocks[1-out])
	return true
}

// landing returns the edge that follows e, if e leads to an empty block of its own.
func landing(loops *cfg.Forest, e cfg.Edge) cfg.Edge {
	if len(e.To.Values) == 1 && e.To.Values[0].Op == ir.OpBr && len(loops.Graph.Preds(e.To)) == 1 {
		return cfg.Edge{From: e.To, To: e.To.Succs()[0]}
	}
	return e
}

// copyInto computes v again with b. Of the operands, it copies those for which known returns nil.
func copyInto(b *ir.Builder, v *ir.Value, known func(*ir.Value) *ir.Value) *ir.Value {
	copied := v.Block.Func.CopyValue(v)
	for i, arg := range v.Args {
		if copied.Args[i] = known(arg); copied.Args[i] == nil {
			copied.Args[i] = copyInto(b, arg, known)
		}
	}
	return b.Insert(copied)
}
