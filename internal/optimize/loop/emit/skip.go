package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// leastSkipped is how many loads and stores under a mask repay a test of it.
// Costly arithmetic gets its branch later, one vector at a time.
const leastSkipped = 4

// arm emits the statements of a branch under their mask. If the data decide that mask
// and the statements are costly, they are skipped when no lane wants them.
func (e *emitter) arm(cond *nest.Expr, m *mask, stmts []nest.Stmt) {
	isRunning := cond.Kind == nest.KindRead && len(cond.Var.Carried) > 0 // its loop has just tested it
	if isRunning || cond.Uses.Within(e.n.Counters()) || !e.isCostly(stmts) {
		e.under(m, func() { e.stmts(stmts) })
		return
	}
	var wanted *ir.Value
	for _, at := range e.instances(m.variance) {
		if wanted == nil {
			wanted = m.values[at]
		} else {
			wanted = e.b.Or(wanted, m.values[at])
		}
	}
	if wanted.Type.IsVector() {
		wanted = e.b.Emit(ir.OpAnyLane, ir.I1, wanted)
	}
	e.under(m, func() {
		slots := e.slots(stmts, func(v *nest.Var) bool { return defines(stmts, v) })
		e.write(slots, e.choose(wanted, func() []*ir.Value {
			e.stmts(stmts)
			return e.readOrZero(slots)
		}, func() []*ir.Value { return e.readOrZero(slots) }))
	})
	e.touch(nest.Writes(stmts...))
}

// isCostly reports whether the statements loop, make many or scattered accesses, or note
// a position, whose lanes are wide.
func (e *emitter) isCostly(stmts []nest.Stmt) bool {
	for _, a := range e.axes {
		if slices.ContainsFunc(a.loop.Reductions, func(r *nest.Reduction) bool { return r.Latest && nest.Writes(stmts...).Has(r.Var.Place) }) {
			return true
		}
	}
	sites := e.n.Sites(nil, stmts...)
	return nest.Contains[*nest.Loop](stmts) || len(sites) >= leastSkipped || slices.ContainsFunc(sites, func(s nest.Site) bool {
		axis, _ := e.vectorAxis(e.variance(s.Access.Uses))
		if axis == nil {
			return false
		}
		step, regular := e.laneStep(s.Access, axis)
		bytes, isConst := step.Const()
		return !regular || !isConst || max(bytes, -bytes) != s.Access.Size()
	})
}

// A wayOut is where a loop without lanes goes as soon as it stops running, so
// that the flag which says so needs no test.
type wayOut struct {
	// stops holds the assignments that clear the flag and end an iteration.
	stops []*nest.Assign
	slots []slot
	block *ir.Block
	phis  []*ir.Value
}

// lastStops returns the assignments of false to a flag after which the statements do nothing more.
func lastStops(stmts []nest.Stmt, flag *nest.Var) []*nest.Assign {
	if len(stmts) == 0 {
		return nil
	}
	switch s := stmts[len(stmts)-1].(type) {
	case *nest.If:
		return append(lastStops(s.Then, flag), lastStops(s.Else, flag)...)
	case *nest.Assign:
		if c, ok := s.Value.Int(); ok && c == 0 && s.Var == flag {
			return []*nest.Assign{s}
		}
	}
	return nil
}

// leave takes the way out if cond holds, and otherwise goes on in a new block.
func (e *emitter) leave(w *wayOut, cond *ir.Value) {
	for i, value := range e.read(w.slots) {
		w.phis[i].AddIncoming(value, e.b.Block())
	}
	next := e.b.NewBlock("running")
	e.b.CondBr(cond, w.block, next)
	e.b.SetBlock(next)
}

// whileScalar emits a loop that can stop early, outside all vector loops.
func (r *runner) whileScalar(lo, hi *ir.Value) {
	b, flag, outer := r.b, slot{r.l.While, 0}, r.wayOut
	w := &wayOut{stops: lastStops(r.l.Body, flag.v), slots: r.slots(r.l.Body, nil), block: b.NewBlock("done")}
	if !slices.Contains(w.slots, flag) { // a piece of a loop that is cut up may never stop, but may have stopped before
		w.slots = append(w.slots, flag)
	}
	for _, first := range r.read(w.slots) {
		w.phis = append(w.phis, ir.NewBuilder(w.block).Phi(first.Type))
	}
	stopped := func() *ir.Value { return b.Not(r.read([]slot{flag})[0]) }
	r.leave(w, stopped())
	before, header := b.Block(), b.NewBlock("while")
	b.Br(header)
	b.SetBlock(header)
	state := append(r.read(w.slots), lo)
	for k, first := range state {
		state[k] = b.Phi(first.Type)
		state[k].AddIncoming(first, before)
	}
	i, mark := state[len(w.slots)], r.cache.mark()
	r.write(w.slots, state)
	r.write([]slot{flag}, []*ir.Value{ir.ConstBool(true)})
	r.touch(r.writes)
	if !r.l.Endless {
		r.leave(w, b.ICmp(ir.SGE, i, hi))
	}
	r.wayOut = w
	r.write(w.slots, r.step(pass{copies: 1, lanes: 1, unroll: 1}, i, hi, w.slots, r.read(w.slots)))
	r.wayOut = outer
	r.leave(w, stopped())
	for k, value := range append(r.read(w.slots), b.Add(i, word(1))) {
		state[k].AddIncoming(value, b.Block())
	}
	b.Br(header)
	b.SetBlock(w.block)
	r.cache.restore(mark)
	r.write(w.slots, w.phis)
}
