package plan

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// shareWithScratch marks l for threads if only scratch memory ties its iterations together.
func (p *planner) shareWithScratch(b *band, l *nest.Loop) {
	if !p.Threads || b.independent || l.IsInnermost() || l.While != nil || len(l.Carried()) > 0 {
		return
	}
	private := p.Private(b.outer, l)
	shared := slices.DeleteFunc(slices.Clone(b.sites), func(s nest.Site) bool {
		return slices.ContainsFunc(private, func(local nest.Local) bool { return local.Array == s.Access.Array })
	})
	if private != nil && !p.Depend.Any(shared, shared, depend.Relation{Moving: nest.Writes(l), Later: l.Counter}) {
		l.Work, l.Locals = p.marked, append(slices.Clip(l.Locals), private...)
	}
}

// maxSumBlocks is how many blocks a long sum is cut into, which is enough for many threads.
const maxSumBlocks = 64

// sharedSums returns statements that cut a loop over reductions into blocks for threads when it is
// long, and otherwise run alone. They depend on the sizes only, and so does the grouping. It returns nil for other loops.
func (p *planner) sharedSums(outer []*nest.Loop, l, alone *nest.Loop, o *Outcome) []nest.Stmt {
	if !p.Threads || l.While != nil || l.Ordered || l.Leftover || len(outer) > 1 || len(l.Carried()) == 0 || len(p.Uses(l.Bounds()...)) > 0 {
		return nil
	}
	bare := l.WithBody(l.Body...)
	bare.Schedule = nest.Schedule{}
	bare, folding := p.Reductions(bare)
	if folding > rewrite.Regrouped || folding == rewrite.Regrouped && !p.Regroup || len(bare.Reductions) != len(l.Carried()) ||
		slices.ContainsFunc(bare.Reductions, func(red *nest.Reduction) bool { return red.Op == ir.OpSelect || red.Var.Type.Bits < 8 }) {
		return nil
	}
	work := p.work(l).expr(p)
	if work == nil || nest.Contains[*nest.Reserve](l.Body) || !p.Independent(p.Sites(outer, l), l, l) {
		return nil
	}
	number := func(x float64) *nest.Expr { return p.Outside(ir.ConstFloat(ir.Double, x)) }
	whole := l.WithBody(l.Body...)
	whole.Lo, whole.Hi = []poly.Poly{p.Max(l.Lo...)}, []poly.Poly{p.Min(l.Hi...)}
	tasks := p.Op(ir.OpMinNum, ir.Double, p.Op(ir.OpFMul, ir.Double, work, number(1/p.CPU.TaskCycles)), number(maxSumBlocks))
	count, turn := p.Max(p.Opaque(p.Op(ir.OpFPToSI, ir.I64, tasks)), constant(1)), constant(l.Width()*max(l.Unroll, 1))
	blocks, block := p.pieces(whole, p.Max(p.CeilDiv(whole.Spans()[0], count.Mul(turn)), constant(1)).Mul(turn))
	var before, start, finish, restore, join []nest.Stmt
	for _, red := range bare.Reductions {
		v, first, array := red.Var, p.NewVar(red.Var.Type), p.NewArray(nil)
		size := int64(v.Type.Size())
		part, second := p.Access(array, nil, blocks.Counter.Poly().Scale(size), v.Type), p.NewVar(v.Type)
		second.Carried = second.Carried.With(blocks.Counter.Place)
		before = append(before, &nest.Assign{Var: first, Value: p.Read(v)}, &nest.Reserve{Array: array, Bytes: poly.Const(maxSumBlocks * size), Needed: p.Bool(true)})
		start = append(start, &nest.Assign{Var: v, Value: cmp.Or(p.Identity(red.Op, v.Type), p.Read(first))})
		finish = append(finish, &nest.Store{Access: part, Value: p.Read(v)})
		restore = append(restore, &nest.Assign{Var: second, Value: p.Read(first)},
			blocks.WithBody(&nest.Assign{Var: second, Value: p.Op(red.Op, v.Type, p.Read(second), p.Load(part))}))
		join = append(join, &nest.Assign{Var: v, Value: p.Read(second)})
	}
	block.Body = p.shareWork(nil, block.Body, tooDeep, o)
	shared := blocks.WithBody(slices.Concat(start, []nest.Stmt{block}, finish)...)
	shared.Work, o.Regroups = work, o.Regroups || folding == rewrite.Regrouped
	o.Notes = append(o.Notes, Note{Source: l.Counter.Source, Text: "shared among threads in blocks when there is enough work", Threads: true})
	isLong := p.And(p.Compare(ir.FOGE, work, number(4*p.CPU.TaskCycles)), p.AtMost(turn.Scale(2), whole.Spans()[0]))
	return nest.Branch(p.Not(isLong), []nest.Stmt{alone}, slices.Concat(before, []nest.Stmt{shared}, restore, join))
}
