package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A test for padding differs between the rows of a tile, and not between its lanes. Nearly
// always all rows pass it, and they then run as if there were no test. Otherwise each row branches.

// rowTest returns s as an if, if it is one, or a choice, that only updates sums under such a test.
func (e *emitter) rowTest(s nest.Stmt) *nest.If {
	if e.mask != nil || len(e.axes) != 2 || e.axes[1].lanes == 1 {
		return nil
	}
	branch, _ := s.(*nest.If)
	if update, ok := s.(*nest.Assign); ok && update.Value.Kind == nest.KindChoose {
		arm := func(value *nest.Expr) []nest.Stmt {
			if value.Var == update.Var {
				return nil
			}
			return []nest.Stmt{&nest.Assign{Var: update.Var, Value: value}}
		}
		branch = &nest.If{Cond: update.Value.Args[0], Then: arm(update.Value.Args[1]), Else: arm(update.Value.Args[2])}
	}
	if branch != nil && len(branch.Then) == 0 {
		branch = &nest.If{Cond: e.n.Not(branch.Cond), Then: branch.Else}
	}
	if branch == nil || len(branch.Else) > 0 || e.variance(branch.Cond.Uses) != 0xff || nest.Contains[*nest.Store](branch.Then) || nest.Contains[*nest.If](branch.Then) ||
		slices.ContainsFunc(nest.Conjuncts(branch.Cond), func(c *nest.Expr) bool { return c.Kind != nest.KindHolds || !e.n.IsPlain(c.Poly) }) {
		return nil
	}
	return branch
}

// branchByRows emits what [emitter.rowTest] returned.
func (e *emitter) branchByRows(s *nest.If) {
	// The test is linear, so the rows between the first and the last pass if those do.
	all := e.b.And(e.value(s.Cond, 0), e.value(s.Cond, instance(e.axes[0].copies-1)))
	slots := e.slots(s.Then, func(v *nest.Var) bool { return defines(s.Then, v) })
	e.write(slots, e.choose(all, func() []*ir.Value {
		e.stmts(s.Then)
		return e.readOrZero(slots)
	}, func() []*ir.Value {
		e.under(e.narrow(s.Cond, false), func() { e.stmts(s.Then) })
		return e.readOrZero(slots)
	}))
	e.touch(nest.Writes(s.Then...))
}

// assignByRows updates a tile's sums under a mask that differs only between rows, with a branch
// for each row in place of masked loads and blends. It reports false for any other assignment.
func (e *emitter) assignByRows(s *nest.Assign) bool {
	m, v := e.mask, e.variance(nest.Set{}.With(s.Var.Place))
	old, defined := e.vars.get(slot{s.Var, 0})
	if m == nil || m.variance != 0xff || v != 0xffff || e.axes[1].lanes == 1 || !defined || old.mask == m || !s.Value.Risky || s.Value.Choices > 0 {
		return false
	}
	e.mask = nil
	for row := range slices.Chunk(e.instances(v), e.axes[1].copies) {
		var slots []slot
		for _, at := range row {
			slots = append(slots, slot{s.Var, at})
		}
		e.write(slots, e.choose(m.values[row[0].on(m.variance)], func() (values []*ir.Value) {
			for _, at := range row {
				values = append(values, e.shaped(s.Value, at, v))
			}
			return values
		}, func() []*ir.Value { return e.read(slots) }))
	}
	e.mask = m
	e.clock++
	e.changed[s.Var.Place] = e.clock
	return true
}

// indicesInStep emits the indices that a statement loads through, level by level for all instances
// of a scalar loop. One whole chain after another would not fit the core's window side by side.
func (e *emitter) indicesInStep(s nest.Stmt) {
	if len(e.axes) != 1 || e.axes[0].lanes > 1 || e.mask != nil {
		return
	}
	var walk func(x *nest.Expr)
	walk = e.n.Visitor(func(x *nest.Expr) bool {
		if x.Kind != nest.KindLoad || e.n.IsPlain(x.Access.Offset) {
			return x.Risky && x.Kind != nest.KindChoose
		}
		e.n.Hidden(func(index *nest.Expr) {
			walk(index)
			for _, at := range e.instances(e.variance(index.Uses)) {
				e.value(index, at)
			}
		}, x.Access.Offset)
		return false
	})
	e.n.Exprs(s, walk)
}
