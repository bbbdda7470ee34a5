package emit

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A test for padding differs between the rows of a tile, and not between its lanes. Nearly
// always all rows pass it, and they then run as if there were no test. Otherwise each row branches.

// byRows emits s if it only updates sums, under such a test or from an operand that such a test pads with zeros.
func (e *emitter) byRows(s nest.Stmt) bool {
	if e.mask != nil || len(e.axes) != 2 || e.axes[1].lanes == 1 {
		return false
	}
	if update, ok := s.(*nest.Assign); ok && update.Value.Kind == nest.KindChoose {
		cond, x, y := update.Value.Args[0], update.Value.Args[1], update.Value.Args[2]
		if x.Var == update.Var {
			cond, x, y = e.n.Not(cond), y, x
		}
		if y.Var == update.Var {
			s = &nest.If{Cond: cond, Then: []nest.Stmt{&nest.Assign{Var: update.Var, Value: x}}}
		}
	}
	switch s := s.(type) {
	case *nest.If:
		cond, work := s.Cond, s.Then
		if len(work) == 0 {
			cond, work = e.n.Not(cond), s.Else
		} else if len(s.Else) > 0 {
			return false
		}
		if !e.isRowTest(cond) || nest.Contains[*nest.Store](work) || nest.Contains[*nest.If](work) {
			return false
		}
		e.ifAllRows(cond, work, func() { e.under(e.narrow(cond, false), func() { e.stmts(work) }) })
		return true
	case *nest.Assign:
		for _, padded := range s.Value.Args {
			if padded.Kind != nest.KindChoose || s.Value.Kind != nest.KindOp || e.variance(s.Value.Uses) != 0xffff {
				continue
			}
			for k, cond := range []*nest.Expr{padded.Args[0], e.n.Not(padded.Args[0])} {
				if replacer := e.n.NewReplacer(); e.isRowTest(cond) && padded.Args[1+k].Risky {
					replacer.Exprs[padded] = padded.Args[1+k]
					e.ifAllRows(cond, replacer.Stmts(s), func() { e.assign(s) })
					return true
				}
			}
		}
	}
	return false
}

func (e *emitter) isRowTest(cond *nest.Expr) bool {
	return e.variance(cond.Uses) == 0xff &&
		!slices.ContainsFunc(nest.Conjuncts(cond), func(c *nest.Expr) bool { return c.Kind != nest.KindHolds || !e.n.IsPlain(c.Poly) })
}

// ifAllRows emits the statements for when all rows pass a test, and other code for when some do not.
func (e *emitter) ifAllRows(cond *nest.Expr, stmts []nest.Stmt, otherwise func()) {
	// The test is linear, so the rows between the first and the last pass if those do.
	all := e.b.And(e.value(cond, 0), e.value(cond, instance(e.axes[0].copies-1)))
	slots := e.slots(stmts, func(v *nest.Var) bool { return defines(stmts, v) })
	e.write(slots, e.choose(all, func() []*ir.Value {
		e.stmts(stmts)
		return e.readOrZero(slots)
	}, func() []*ir.Value {
		otherwise()
		return e.readOrZero(slots)
	}))
	e.touch(nest.Writes(stmts...))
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
