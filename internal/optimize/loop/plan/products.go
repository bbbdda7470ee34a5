package plan

import (
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// promote readies statements to be scheduled: the sums of their loops move into
// variables, and may take narrow products in the groups that the CPU multiplies at once.
func (p *planner) promote(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	stmts = p.Promote(outer, stmts)
	if !p.grouping {
		return stmts
	}
	return p.GroupProducts(stmts, p.dotInstructions())
}

// groupProducts makes the planner take narrow products several at a time.
func (p *planner) groupProducts(stmts []nest.Stmt) ([]nest.Stmt, bool) {
	p.grouping = true
	return stmts, !p.blockSums.whole && p.HasProducts(stmts, p.dotInstructions())
}

// dotInstructions counts on two steps of a signed dot product beating the widening of unsigned bytes.
func (p *planner) dotInstructions() rewrite.Dots {
	words, bytes := p.CPU.Has(target.Dot2), p.CPU.Has(target.Dot4) || p.CPU.Has(target.Dot4S)
	return rewrite.Dots{Words: words, Bytes: bytes, SignedBytes: p.CPU.Has(target.Dot4S), Pairs: words && !bytes}
}

// splitsBytes reports whether e is a dot product that the CPU computes from the even and
// the odd bytes apart. Each operand then takes two registers, and a mask takes another.
func (p *planner) splitsBytes(e *nest.Expr) bool {
	return (e.Is(ir.OpDot4) || e.Is(ir.OpDot4S)) && !p.CPU.Has(target.Dot4) && !p.CPU.Has(target.Dot4S)
}
