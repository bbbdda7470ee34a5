package plan

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

const (
	// tileEagerness is how much sooner than other loops a register tile gains from
	// threads: little of its time goes into moving data between their caches.
	tileEagerness = 4
	// copyRows is how many rows take as long as a copy of the columns.
	copyRows = 12
)

// forThreads returns the counts of blocks, raised so that the threads get equal shares of
// whole tiles of that height and whole units of columns. Splitting the rows copies the
// columns once more for each part, so it is for tall results and for narrow ones.
func (s *staging) forThreads(z *sizes, rowBlocks, columnBlocks poly.Poly, height, unit int) (_, _ poly.Poly) {
	one := constant(1)
	below := func(cycles float64) *nest.Expr {
		return s.Compare(ir.FOLT, z.work, s.Outside(ir.ConstFloat(ir.Double, cycles)))
	}
	granted := s.Op(ir.OpThreads, ir.I64, s.Op(ir.OpZExt, ir.I64, below(2*s.CPU.TaskCycles)))
	threads := z.let(s.Opaque(s.Choose(below(s.CPU.BriefCycles()), s.Const(ir.I64, 1), granted)))
	alone := s.AtMost(threads, one)
	multiple := func(p poly.Poly) poly.Poly { return s.CeilDiv(p, threads).Mul(threads) }
	byRows := s.Bool(false)
	if count, _ := z.m.Const(); z.m.Top() != 0 || count > int64(4*height) {
		tall := s.And(s.AtMost(threads.Scale(16*int64(height)), z.m), s.AtMost(columnBlocks, threads.Scale(2).Plus(-1)))
		// Columns that are read in place, from a cache, cost nothing to share.
		shared := s.And(s.Not(z.packed), s.Not(z.streamed), s.AtMost(threads.Scale(4*int64(height)), z.m))
		// A few panels may not divide evenly, which costs more than copying them all.
		round := threads.Scale(int64(unit))
		m, n := z.small(z.m), z.small(z.n)
		uneven := s.And(s.AtMost(z.n, round.Scale(8)), s.AtMost(n.Mul(m.Add(threads.Scale(copyRows))), s.CeilDiv(n, round).Mul(round).Mul(m.Plus(copyRows))))
		byRows = s.Or(tall, shared, uneven, s.AtMost(z.n, threads.Plus(-1).Scale(int64(unit))))
		rowBlocks = z.let(s.Pick(s.And(byRows, s.Not(alone)), multiple(rowBlocks), rowBlocks))
	}
	return rowBlocks, z.let(s.Pick(s.Or(s.AtMost(z.n, constant(unit)), byRows, alone), columnBlocks, multiple(columnBlocks)))
}

// effort estimates the work for m rows and n columns of sums of k steps, times the other sizes.
func (s *staging) effort(m, n, k poly.Poly, others ...poly.Poly) effort {
	perPair := s.termCycles
	if s.rows != nil {
		perPair *= tileEagerness
	}
	// Fewer rows only wait for the columns to arrive, and storing a result is as dear as some steps.
	const rows, steps = 6, 2
	return effort{perPair, append([]poly.Poly{s.Max(m, constant(rows)), s.Max(n, constant(s.vector.Lanes)), k.Plus(steps)}, others...)}
}
