package opt

import (
	"slices"

	"github.com/quern/quern/internal/optimize/cfg"
	"github.com/quern/quern/ir"
)

const (
	// leastTrimmed is how many checks repay a copy of their loop, and maxTrimmed bounds its instructions.
	leastTrimmed = 2
	maxTrimmed   = 150
)

// TrimChecks serves an innermost loop that has no guard. It runs a copy of l for as long as
// the checks on its counter cannot fail, without them; l itself then does what is left.
// All values that l has after other exits than its header's must be phis of those.
// It reports whether it made a copy.
func TrimChecks(l *cfg.Loop) bool {
	if len(l.Children) > 0 || len(l.Latches) != 1 || l.Preheader() == nil || countInstructions(l.Blocks) > maxTrimmed || !isAllPure(body(l.Header)) {
		return false
	}
	t, ok := exitTestOf(l, l.Header)
	if !ok || t.tested != t.phi || t.phi.Type != ir.I64 || t.pred != ir.SLT || !t.step.IsInt(1) || t.branch.Blocks[0] != t.stay {
		return false
	}
	var checks []*ir.Value
	for _, b := range l.Blocks {
		for _, v := range b.Values {
			if isCheck(v) && (isInvariant(l, v.Args[0]) || offsetFrom(l, t.phi, v.Args[0]) != nil) {
				checks = append(checks, v)
			}
		}
	}
	if len(checks) < leastTrimmed {
		return false
	}
	pre, zero := l.Preheader(), ir.Zero(ir.I64)
	b := builderAt(pre, t.branch.Pos)
	count := b.Sub(t.bound, t.start)
	for _, check := range checks {
		cond := check.Args[0]
		if isInvariant(l, cond) {
			count = b.Select(cond, count, zero)
			continue
		}
		first, length := b.Add(t.start, offsetFrom(l, t.phi, cond)), cond.Args[1]
		count = b.Op(ir.OpUMin, count, b.Sub(length, b.Op(ir.OpUMin, first, length)))
	}
	end := b.Op(ir.OpSMin, t.bound, b.Add(t.start, count))

	c := pre.Func.CopyBlocks(l.Blocks, nil)
	for _, check := range checks {
		block := c.Block(check.Block)
		block.Values = slices.DeleteFunc(block.Values, func(v *ir.Value) bool { return v == c.Value(check) })
	}
	for _, exit := range l.Exits() {
		for _, phi := range exit.To.Phis() {
			if from := c.Block(exit.From); exit.From != l.Header && phi.Incoming(from) == nil {
				phi.AddIncoming(c.Value(phi.Incoming(exit.From)), from)
			}
		}
	}
	header, rest := c.Block(l.Header), pre.Func.NewBlock("rest")
	pre.ReplaceSucc(l.Header, header)
	b.SetBlock(header)
	header.Terminator().Args[0], header.Terminator().Blocks[1] = b.ICmp(ir.SLT, c.Value(t.phi), end), rest
	b.SetBlock(rest)
	b.Br(l.Header)
	for _, phi := range l.Header.Phis() {
		setIncoming(phi, pre, c.Value(phi))
	}
	l.Header.ReplacePred(pre, rest)
	return true
}

// offsetFrom returns k if cond is counter+k < length, unsigned, where l changes neither k nor the length.
func offsetFrom(l *cfg.Loop, counter, cond *ir.Value) *ir.Value {
	if cond.Op != ir.OpICmp || cond.Pred != ir.ULT || !isInvariant(l, cond.Args[1]) {
		return nil
	}
	index := cond.Args[0]
	if index == counter {
		return ir.Zero(ir.I64)
	}
	if at := slices.Index(index.Args, counter); index.Op == ir.OpAdd && at >= 0 && isInvariant(l, index.Args[1-at]) {
		return index.Args[1-at]
	}
	return nil
}
