// Package emit turns a scheduled tree back into SSA.
//
// A loop whose schedule runs several iterations in step adds an axis. Every
// statement inside it is then emitted once per instance, that is, per choice of a
// copy along each axis, and as vectors if an axis has lanes. A value that does not
// vary along an axis is computed once and shared. Register tiles, outer-loop
// vectors and unroll-and-jam are all this one mechanism.
package emit

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/runtime/memory"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Exits are where a failed guard goes.
type Exits struct {
	Counted, Quiet *ir.Block
}

type emitter struct {
	n     *nest.Nest
	b     *ir.Builder
	cpu   *target.CPU
	exits Exits

	axes []*axis
	// narrowed counts the open loops that are not in their widest pass.
	narrowed int
	mask     *mask // the conditions that differ between instances; nil if none
	// counters holds each open loop's counter for its first instance.
	counters map[*nest.Counter]position
	vars     scoped[slot, binding]
	bases    map[*nest.Array]*ir.Value
	// private holds what stands for the pointers to arrays of which each thread has its own.
	private map[*nest.Expr]*ir.Value
	// forked, if not nil, says whether this code runs in a task.
	forked *ir.Value
	wayOut *wayOut // of the innermost open loop that has one

	cache *scoped[cacheKey, cached]
	clock int
	// changed holds, by place, when it was last written.
	changed map[nest.Place]int
	stores  []store
	block   *statements
}

type position struct {
	value *ir.Value
	depth int
}

// caches holds the emptied caches of earlier trees, as growing one costs more than filling it.
var caches sync.Pool

// Tree emits the statements at b, and returns the results' values after them.
func Tree(b *ir.Builder, n *nest.Nest, cpu *target.CPU, exits Exits, stmts []nest.Stmt, results []*nest.Expr) []*ir.Value {
	e := &emitter{
		n: n, b: b, cpu: cpu, exits: exits,
		counters: map[*nest.Counter]position{}, bases: map[*nest.Array]*ir.Value{}, changed: map[nest.Place]int{},
	}
	e.block, e.cache = &statements{}, memory.Take[scoped[cacheKey, cached]](&caches)
	defer func() {
		e.cache.empty()
		caches.Put(e.cache)
	}()
	guard := 0
	for i, s := range stmts {
		if _, ok := s.(*nest.Bail); ok {
			guard = i + 1
		}
	}
	e.stmts(stmts[:guard])
	e.bindLocals(locals(stmts), e.placeLocals(locals(stmts)))
	e.stmts(stmts[guard:])
	values := make([]*ir.Value, len(results))
	for i, r := range results {
		values[i] = e.value(r, 0)
	}
	return values
}

func (e *emitter) stmts(stmts []nest.Stmt) {
	outer := e.block
	e.flushStores()
	e.block = &statements{list: stmts}
	for i := 0; i < len(stmts); i++ {
		if e.byRows(stmts[i]) {
			continue
		}
		switch s := stmts[i].(type) {
		case *nest.Assign:
			e.indicesInStep(s)
			if branch := e.sharedChoice(stmts[i:]); len(branch.Then) > 1 {
				e.branch(branch)
				i += len(branch.Then) - 1
			} else {
				e.assign(s)
			}
		case *nest.Store:
			e.store(s)
		case *nest.If:
			e.branch(s)
		case *nest.Loop:
			e.flushStores()
			e.loop(s)
		case *nest.Bail:
			e.bail(s)
		case *nest.Reserve:
			e.reserve(s)
		case *nest.Prefetch:
			e.prefetch(s)
		}
	}
	e.flushStores()
	e.block = outer
}

// sharedChoice returns one if for as many of the first statements as assign choices that
// would each branch on the same condition.
func (e *emitter) sharedChoice(stmts []nest.Stmt) *nest.If {
	branch := &nest.If{}
	for _, s := range stmts {
		s, ok := s.(*nest.Assign)
		if !ok || s.Value.Kind != nest.KindChoose || e.mask != nil {
			break
		}
		cond := s.Value.Args[0]
		if branch.Cond != nil && cond != branch.Cond || e.variance(cond.Uses) != 0 || cond.Uses.Has(s.Var.Place) {
			break
		}
		branch.Cond = cond
		branch.Then = append(branch.Then, &nest.Assign{Var: s.Var, Value: s.Value.Args[1]})
		branch.Else = append(branch.Else, &nest.Assign{Var: s.Var, Value: s.Value.Args[2]})
	}
	return branch
}

// words holds the small constants, which most addresses need, once they have been asked for.
var words [1024]atomic.Pointer[ir.Value]

func word(n int64) *ir.Value {
	if uint64(n) >= uint64(len(words)) {
		return ir.ConstInt(ir.I64, n)
	}
	if words[n].Load() == nil {
		words[n].Store(ir.ConstInt(ir.I64, n))
	}
	return words[n].Load()
}

func (e *emitter) bail(s *nest.Bail) {
	exit := e.exits.Counted
	if s.Quiet {
		exit = e.exits.Quiet
	}
	next := e.b.NewBlock("guarded")
	ways := nest.Disjuncts(s.OK)
	// The first way is the usual one. The others are tried out of line, and only if it fails.
	var mark int
	for i, ok := range ways {
		failed, otherwise := e.value(e.n.Not(ok), 0), exit
		if i < len(ways)-1 {
			otherwise = e.b.NewBlock("guard")
		}
		e.b.CondBr(failed, otherwise, next).With(ir.Unlikely)
		if e.b.SetBlock(otherwise); i == 0 {
			mark = e.cache.mark()
		}
	}
	e.cache.restore(mark)
	e.b.SetBlock(next)
}

// prefetch emits s in a loop's main pass, and leaves it out of those for the
// edges. It asks once for each cache line.
func (e *emitter) prefetch(s *nest.Prefetch) {
	if e.mask != nil || e.narrowed > 0 && !s.First || e.narrowed > 1 {
		return
	}
	a, v := s.Access, e.variance(s.Access.Uses)
	axis, _ := e.vectorAxis(v)
	lanes := 1
	if axis != nil {
		if step, _ := e.laneStep(a, axis); len(step) > 0 && step.Top() != 0 {
			lanes = axis.lanes
		}
	}
	for _, at := range e.instances(v) {
		offset, constant := e.shift(a.Offset, at).SplitConst()
		line := cacheKey{array: a.Array, poly: offset.Key(), offset: constant >> 6, typ: ir.Void}
		e.remember(line, a.Uses, func() *ir.Value {
			for lane := range lanes {
				p := e.address(a, at)
				if lane > 0 {
					p = e.lane(a, axis, at, lane)
				}
				e.b.Emit(ir.OpPrefetch, ir.Void, p, word(s.Level))
			}
			return nil
		})
		if s.First {
			break
		}
	}
}

func (e *emitter) reserve(s *nest.Reserve) {
	e.bases[s.Array] = e.choose(e.value(s.Needed, 0), func() []*ir.Value {
		return []*ir.Value{e.b.Emit(ir.OpScratch, ir.Ptr, e.value(e.n.Index(s.Bytes), 0))}
	}, func() []*ir.Value {
		return []*ir.Value{e.value(s.Instead, 0)}
	})[0]
	if len(s.Skip) > 0 {
		e.bases[s.Array] = e.b.GEP(ir.I8, e.bases[s.Array], e.sum(s.Skip.Scale(-1), 0))
	}
	e.touch(s.Array.Peers)
}

// choose emits one of two pieces of code, by a condition that all instances share.
func (e *emitter) choose(cond *ir.Value, then, otherwise func() []*ir.Value) []*ir.Value {
	if cond.IsConst() && cond.Bits != 0 {
		return then()
	} else if cond.IsConst() {
		return otherwise()
	}
	arm := func(emit func() []*ir.Value) func() []*ir.Value {
		return func() []*ir.Value {
			defer e.cache.restore(e.cache.mark())
			defer e.vars.restore(e.vars.mark())
			return emit()
		}
	}
	e.flushStores()
	return e.b.If(cond, arm(then), arm(otherwise))
}

// A slot is one instance of a variable.
type slot struct {
	v  *nest.Var
	at instance
}

// A binding is a slot's value, and the mask under which it got its first one.
type binding struct {
	value *ir.Value
	mask  *mask
}

func (e *emitter) assign(s *nest.Assign) {
	if e.scan(s) || e.assignByRows(s) {
		return
	}
	variance := e.variance(nest.Set{}.With(s.Var.Place))
	instances := e.instances(variance)
	e.stepByStep(s, instances)
	values := make([]*ir.Value, len(instances))
	for i, at := range instances {
		values[i] = e.shaped(s.Value, at, variance)
	}
	for i, at := range instances {
		old, defined := e.vars.get(slot{s.Var, at})
		if !defined {
			old.mask = e.mask
		} else if old.mask != e.mask && variance != 0 {
			if active := e.active(at, variance); active != nil {
				values[i] = e.b.Select(e.maskFor(old.value, active), values[i], old.value)
			}
		}
		e.vars.set(slot{s.Var, at}, binding{values[i], old.mask})
	}
	e.clock++
	e.changed[s.Var.Place] = e.clock
	if e.wayOut != nil && slices.Contains(e.wayOut.stops, s) {
		e.flushStores()
		e.leave(e.wayOut, ir.ConstBool(true))
	}
}

// slots lists the instances of the variables that the statements assign: those
// that have a value now, and any that keep says to add.
func (e *emitter) slots(stmts []nest.Stmt, keep func(*nest.Var) bool) []slot {
	var slots []slot
	var seen nest.Set
	for s := range nest.All[*nest.Assign](stmts) {
		if _, defined := e.vars.get(slot{s.Var, 0}); !seen.Has(s.Var.Place) && (defined || keep != nil && keep(s.Var)) {
			seen = seen.With(s.Var.Place)
			for _, at := range e.instances(e.variance(nest.Set{}.With(s.Var.Place))) {
				slots = append(slots, slot{s.Var, at})
			}
		}
	}
	return slots
}

func (e *emitter) read(slots []slot) []*ir.Value {
	values := make([]*ir.Value, len(slots))
	for i, s := range slots {
		b, _ := e.vars.get(s)
		values[i] = b.value
	}
	return values
}

func (e *emitter) write(slots []slot, values []*ir.Value) {
	for i, s := range slots {
		old, defined := e.vars.get(s)
		if !defined {
			old.mask = e.mask
		}
		e.vars.set(s, binding{values[i], old.mask})
	}
}

// branch emits an if: as a branch when all instances agree, and otherwise by
// running both arms under masks.
func (e *emitter) branch(s *nest.If) {
	e.flushStores()
	if e.variance(s.Cond.Uses) == 0 && (e.mask == nil || !s.Cond.Risky) {
		inThen, inElse := nest.Writes(s.Then...), nest.Writes(s.Else...)
		slots := e.slots([]nest.Stmt{s}, func(v *nest.Var) bool { return defines(s.Then, v) && defines(s.Else, v) })
		arm := func(stmts []nest.Stmt) func() []*ir.Value {
			return func() []*ir.Value {
				e.stmts(stmts)
				return e.readOrZero(slots)
			}
		}
		e.write(slots, e.choose(e.value(s.Cond, 0), arm(s.Then), arm(s.Else)))
		e.touch(inThen.Union(inElse))
		return
	}
	if outer := e.sharedTestFirst(s); outer != nil {
		e.branch(outer)
		return
	}
	then, otherwise := e.narrow(s.Cond, false), (*mask)(nil)
	if len(s.Else) > 0 {
		otherwise = e.narrow(s.Cond, true)
	}
	e.arm(s.Cond, then, s.Then)
	if otherwise != nil {
		e.arm(s.Cond, otherwise, s.Else)
	}
}

// sharedTestFirst returns a conditional store behind a branch on the tests that all lanes share, or nil.
// Where those fail, its addresses may be far from any memory, and there even an empty mask is slow.
func (e *emitter) sharedTestFirst(s *nest.If) *nest.If {
	var shared, own []*nest.Expr
	for _, test := range nest.Conjuncts(s.Cond) {
		if e.variance(test.Uses) == 0 && !test.Risky {
			shared = append(shared, test)
		} else {
			own = append(own, test)
		}
	}
	if shared == nil || own == nil || len(s.Else) > 0 || !nest.Contains[*nest.Store](s.Then) {
		return nil
	}
	return &nest.If{Cond: e.n.And(shared...), Then: nest.Branch(e.n.And(own...), s.Then, nil)}
}

// defines reports whether the statements assign v outside their loops, whose own variables end with them.
func defines(stmts []nest.Stmt, v *nest.Var) bool {
	return slices.ContainsFunc(stmts, func(s nest.Stmt) bool {
		if branch, ok := s.(*nest.If); ok {
			return defines(branch.Then, v) || defines(branch.Else, v)
		}
		assign, ok := s.(*nest.Assign)
		return ok && assign.Var == v
	})
}

// readOrZero is like read, for the end of an arm in which a variable may have
// been a temporary of some inner branch.
func (e *emitter) readOrZero(slots []slot) []*ir.Value {
	values := e.read(slots)
	for i, s := range slots {
		if values[i] == nil {
			values[i] = ir.Zero(e.typeOf(s.v.Type, e.variance(nest.Set{}.With(s.v.Place))))
		}
	}
	return values
}
