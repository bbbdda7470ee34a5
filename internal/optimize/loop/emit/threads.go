package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// tasksPerThread evens out tasks of unequal cost and threads that start late.
const tasksPerThread = 4

// share emits a loop whose iterations are shared among threads when it has enough
// work. Tasks start at multiples of the loop's width, so that each iteration runs
// in the same kind of pass whatever the number of threads.
func (e *emitter) share(l *nest.Loop, lo, hi *ir.Value, emit func(lo, hi *ir.Value)) {
	b, one, width := e.b, word(1), word(int64(l.Width()))
	work := e.value(l.Work, 0)
	least := 2.0 * e.cpu.TaskCycles
	for inner := range nest.All[*nest.Loop]([]nest.Stmt{l}) {
		if inner.Lanes > 1 && (!inner.IsInnermost() || len(inner.Reductions) > 0) {
			least = e.cpu.BriefCycles()
		}
	}
	worthwhile := b.FCmp(ir.FOGE, work, ir.ConstFloat(ir.Double, least))
	// Two loops that end before they start make the estimate positive.
	worthwhile = b.And(worthwhile, b.And(b.ICmp(ir.SLT, lo, hi), b.ICmp(ir.UGT, b.Sub(hi, lo), width)))
	if e.forked != nil {
		worthwhile = b.And(worthwhile, b.Not(e.forked))
	}
	innerShares := false
	for inner := range nest.All[*nest.Loop](l.Body) {
		innerShares = innerShares || inner.Work != nil
	}
	private := locals([]nest.Stmt{l})
	given := slices.DeleteFunc(slices.Clone(l.Locals), func(local nest.Local) bool { return !local.Given })
	var originals []*ir.Value
	for _, local := range given {
		originals = append(originals, e.value(local.Array.Base, 0))
		worthwhile = b.And(worthwhile, b.ICmp(ir.SGT, e.sum(local.Bytes, 0), word(0)))
	}
	alone := func() []*ir.Value {
		values := []*ir.Value{lo, hi, ir.ConstBool(false)}
		for _, local := range private {
			values = append(values, e.bases[local.Array])
		}
		return append(values, originals...)
	}
	before := b.Block()
	split := b.If(worthwhile, func() []*ir.Value {
		brief := b.FCmp(ir.FOLT, work, ir.ConstFloat(ir.Double, 2*e.cpu.TaskCycles))
		threads := b.Emit(ir.OpThreads, ir.I64, b.Convert(ir.OpZExt, brief, ir.I64))
		units := b.UDiv(b.Add(b.Sub(hi, lo), word(width.Int()-1)), width)
		cycles := b.Op(ir.OpMinNum, work, ir.ConstFloat(ir.Double, 1<<40))
		tasks := b.Convert(ir.OpFPToSI, b.FMul(cycles, ir.ConstFloat(ir.Double, 1.0/e.cpu.TaskCycles)), ir.I64)
		tasks = b.Op(ir.OpSMin, b.Op(ir.OpSMin, b.Op(ir.OpSMax, tasks, word(2)), units), b.Mul(threads, word(tasksPerThread)))
		// Equal shares for the threads matter more than small tasks.
		even := b.Sub(tasks, b.URem(tasks, threads))
		tasks = b.Select(b.And(b.ICmp(ir.SGT, even, one), b.ICmp(ir.SLT, tasks, units)), even, tasks)
		forks := b.And(b.ICmp(ir.SGT, threads, one), b.ICmp(ir.SGT, tasks, one))
		if innerShares {
			forks = b.And(forks, b.ICmp(ir.SGE, units, b.Add(threads, threads)))
		}
		return b.If(forks, func() []*ir.Value {
			task := b.Emit(ir.OpFork, ir.I64, tasks)
			edge := func(task *ir.Value) *ir.Value {
				return b.Op(ir.OpSMin, hi, b.Add(lo, b.Mul(b.UDiv(b.Mul(units, task), tasks), width)))
			}
			values := append([]*ir.Value{edge(task), edge(b.Add(task, one)), ir.ConstBool(true)}, e.placeLocals(private)...)
			for _, local := range given {
				values = append(values, e.copyOf(local, b.ICmp(ir.EQ, values[1], hi)))
			}
			return values
		}, alone)
	}, alone)

	before.Terminator().With(ir.Unlikely) // for the sake of short loops

	outer, shared := e.forked, alone()[3:]
	if e.forked = split[2]; outer != nil {
		e.forked = b.Or(outer, split[2])
	}
	cache := e.cache.mark()
	e.bindLocals(private, split[3:])
	undo := e.withCopies(given, split[3+len(private):])
	emit(split[0], split[1])
	undo()
	e.cache.restore(cache)
	e.forked = outer
	e.bindLocals(private, shared)
	b.When(split[2], func() { b.Emit(ir.OpJoin, ir.Void) })
}
