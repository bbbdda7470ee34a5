package wavefront

import (
	"maps"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A line is a delay line: vectors that hold what a stream of values was at the last few steps.
type line struct {
	// values holds a variable for each delay; that of the least is set at each step.
	values map[int64]*nest.Var
	least  int64
	t      *ir.Type // of a lane
	// element is where memory has the value that a lane of the stream takes at a step.
	element func(lane, step poly.Poly) *nest.Access
	// above, unless nil, has the same stream for the lanes before, aboveBy steps ahead.
	// Lane 0 then comes from memory.
	above   *line
	aboveBy int64
}

type lineKey struct {
	output *output
	row    int64 // within a lane's rows; negative for those of the lane before
	column *nest.Access
}

// at returns the line's variable for a delay.
func (b *builder) at(l *line, delay int64) *nest.Var {
	if len(l.values) == 0 || delay < l.least {
		l.least = delay
	}
	if l.values[delay] == nil {
		l.values[delay] = b.NewVar(b.vectorOf(l.t))
	}
	return l.values[delay]
}

func (l *line) longest() int64 { return slices.Max(slices.Collect(maps.Keys(l.values))) }

func (b *builder) lineFor(key lineKey, t *ir.Type, element func(lane, step poly.Poly) *nest.Access) *line {
	if b.lineOf[key] == nil {
		b.lineOf[key] = &line{values: map[int64]*nest.Var{}, t: t, element: element}
		b.lines = append(b.lines, b.lineOf[key])
	}
	return b.lineOf[key]
}

// outputLine returns the line of what one of each lane's rows stores.
func (b *builder) outputLine(o *output, row int64) *line {
	l := b.lineFor(lineKey{output: o, row: row}, o.Type, func(lane, step poly.Poly) *nest.Access {
		return b.place(o.sweep, lane, poly.Const(row), step).Access(o.Access)
	})
	if row < 0 {
		l.above = b.outputLine(o, row+b.copies)
	} else {
		b.at(l, 0)
	}
	return l
}

// A cell is the body of a sweep for one of each lane's rows, as vectors.
type cell struct {
	*builder
	*sweep
	row  int64
	vars map[*nest.Var]*nest.Expr
	// stored holds what the outputs have been set to; nil if only under a condition.
	stored map[*nest.Access]*nest.Expr
	known  map[*nest.Expr]*nest.Expr
}

// refuse gives the wavefront up.
func refuse() { panic(&nest.Obstacle{}) }

// cell returns the statements of one step for a sweep and a row.
func (b *builder) cell(s *sweep, row int64) (stmts []nest.Stmt) {
	c := &cell{builder: b, sweep: s, row: row, vars: map[*nest.Var]*nest.Expr{}, stored: map[*nest.Access]*nest.Expr{}}
	state := map[*nest.Var]*nest.Var{}
	for _, v := range s.Carried() {
		state[v] = b.perRow(s, b.Read(v), row, true)
		c.vars[v] = b.Read(state[v])
	}
	c.run(s.Body)
	for _, o := range b.outputs {
		if o.sweep == s {
			if c.stored[o.Access] == nil {
				refuse()
			}
			stmts = append(stmts, &nest.Assign{Var: b.at(b.outputLine(o, row), 0), Value: c.stored[o.Access]})
		}
	}
	var updates []nest.Stmt
	for _, v := range s.Carried() {
		next := b.NewVar(state[v].Type)
		stmts, updates = append(stmts, &nest.Assign{Var: next, Value: c.vars[v]}), append(updates, &nest.Assign{Var: state[v], Value: b.Read(next)})
	}
	return append(stmts, updates...)
}

func (c *cell) run(stmts []nest.Stmt) {
	for _, s := range stmts {
		c.known = map[*nest.Expr]*nest.Expr{}
		switch s := s.(type) {
		case *nest.Assign:
			c.vars[s.Var] = c.widen(s.Value)
		case *nest.Store:
			c.stored[s.Access] = c.widen(s.Value)
		case *nest.If:
			cond, other := c.widen(s.Cond), *c
			other.vars, other.stored = maps.Clone(c.vars), maps.Clone(c.stored)
			c.run(s.Then)
			other.run(s.Else)
			merge(c.Nest, cond, c.vars, other.vars)
			merge(c.Nest, cond, c.stored, other.stored)
		default:
			refuse()
		}
	}
}

// merge leaves in then the values after a branch. What only one arm has becomes nil.
func merge[K comparable](n *nest.Nest, cond *nest.Expr, then, otherwise map[K]*nest.Expr) {
	for key := range otherwise {
		if then[key] == nil {
			then[key] = nil
		}
	}
	for key, x := range then {
		if y := otherwise[key]; x == nil || y == nil {
			then[key] = nil
		} else {
			then[key] = n.Op(ir.OpSelect, x.Type, cond, x, y)
		}
	}
}

func (c *cell) widen(e *nest.Expr) *nest.Expr {
	if c.known[e] == nil {
		if e.Type.IsVector() || e.Type.IsPointer() {
			refuse()
		}
		c.known[e] = c.compute(e)
	}
	return c.known[e]
}

// isSteady reports whether e is the same all along a row, and can be computed before it.
func (w *Wavefront) isSteady(s *sweep, e *nest.Expr) bool {
	if e.Kind == nest.KindLoad {
		return !e.Access.Uses.Meets(nest.Writes(s.Loop))
	}
	return !e.Risky && !e.Uses.Meets(nest.Writes(s.Loop))
}

func (c *cell) compute(e *nest.Expr) *nest.Expr {
	switch {
	case !e.Risky && !e.Uses.Meets(c.moving):
		c.invariants = append(c.invariants, e)
		return c.splat(e)
	case c.isSteady(c.sweep, e) && e.Type != ir.I1:
		return c.Read(c.perRow(c.sweep, e, c.row, false))
	case e.Kind == nest.KindRead && c.vars[e.Var] != nil:
		return c.vars[e.Var]
	case e.Kind == nest.KindLoad:
		return c.load(e.Access)
	case e.Kind == nest.KindHolds:
		return c.Like(&nest.Expr{Op: ir.OpICmp, Pred: ir.SGE, Type: c.vectorOf(ir.I1)}, c.widen(c.Index(e.Poly)), c.splat(c.Const(ir.I64, 0)))
	case e.Kind == nest.KindIndex && c.IsPlain(e.Poly):
		// Its value at the first step is a constant of the row.
		start := c.At(c.Counter, c.column(c.sweep, c.lane.Poly(), c.copy.Poly(), nil))
		gain := c.splat(c.Index(e.Poly.Coef(c.Counter.Atom).Mul(c.step)))
		return c.Op(ir.OpAdd, gain.Type, c.Read(c.perRow(c.sweep, start.Expr(e), c.row, false)), gain)
	case len(e.Args) == 0 || e.Op.MayTrap() && (!e.Args[1].Value.IsConst() || e.Args[1].Value.IsInt(0)):
		refuse()
	}
	args := make([]*nest.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = c.widen(arg)
	}
	if t := c.vectorOf(e.Type); !e.Op.IsConversion() || t != args[0].Type {
		return c.Like(&nest.Expr{Op: e.Op, Pred: e.Pred, Flags: e.Flags, Type: t}, args...)
	}
	return args[0] // a conversion that narrow lanes make needless
}

func (c *cell) load(a *nest.Access) *nest.Expr {
	if value, ok := c.stored[a]; ok {
		if value == nil {
			refuse()
		}
		return value
	}
	if from, ok := c.sources[a]; ok {
		if from.rows > c.copies || c.narrow && from.Type != a.Type {
			refuse()
		}
		value := c.Read(c.at(c.outputLine(from.output, c.row-from.rows), from.columns+from.rows*c.skew+c.lag-from.sweep.lag))
		if from.Type != a.Type {
			return c.Op(ir.OpBitcast, c.vectorOf(a.Type), value)
		}
		return value
	}
	if a.Uses.Meets(c.variables(c.moving)) || slices.ContainsFunc(c.outputs, func(o *output) bool { return a.Uses.Has(o.Array.Place) }) {
		refuse()
	}
	if step, _ := a.Offset.Coef(c.Counter.Atom).Const(); step != 0 && c.IsPlain(a.Offset) && !a.Uses.Has(c.rows.Counter.Place) && !a.Row.Has(c.Counter.Atom) {
		return c.columnValue(a)
	}
	return c.Load(c.staged(c.sweep, a, false).slot(c.builder, poly.Const(c.row), c.within.Poly()))
}

// columnValue returns a load that is the same for all rows. It passes down the lanes as the rows reach its column.
func (c *cell) columnValue(a *nest.Access) *nest.Expr {
	s := c.sweep
	l := c.lineFor(lineKey{column: c.At(s.Counter, c.within.Poly()).Access(a)}, a.Type, func(lane, step poly.Poly) *nest.Access {
		return c.At(s.Counter, c.column(s, lane, nil, step).Plus(s.lag)).Access(a)
	})
	l.above, l.aboveBy = l, c.copies*c.skew
	return c.Read(c.at(l, c.row*c.skew+s.lag))
}

// feed returns the statements that start a step: each line that follows another takes in its new vector.
func (b *builder) feed() (stmts []nest.Stmt) {
	shift := &ir.Value{Indices: make([]int, b.lanes)}
	for lane := range shift.Indices {
		shift.Indices[lane] = b.lanes - 1 + lane
	}
	for _, l := range b.lines {
		if l.above != nil {
			entering := b.splat(b.Load(l.element(nil, b.step.Plus(-l.least))))
			above := b.Read(b.at(l.above, l.least+l.aboveBy))
			stmts = append(stmts, &nest.Assign{Var: b.at(l, l.least), Value: b.Like(&nest.Expr{Op: ir.OpShuffle, Type: above.Type, Shuffle: shift}, entering, above)})
		}
	}
	return stmts
}

// finish returns the statements that end a step: they store its outputs and move the lines on.
func (b *builder) finish() (stmts []nest.Stmt) {
	for _, o := range b.outputs {
		if o.reused {
			// The last row overwrites what all others store.
			l := b.outputLine(o, b.copies-1)
			value := b.Op(ir.OpExtractElement, b.laneType(o.Type), b.Read(b.at(l, 0)), b.Const(ir.I64, int64(b.lanes-1)))
			stmts = append(stmts, &nest.Store{Access: l.element(poly.Const(int64(b.lanes-1)), b.step), Value: b.fromLane(value, o.Type)})
		}
		for row := range b.copies {
			if l := b.outputLine(o, row); o.reused {
				b.at(l, b.skew)
			} else {
				stmts = append(stmts, &nest.Store{Access: b.staged(o.sweep, o.Access, true).slot(b, poly.Const(row), b.within.Poly()), Value: b.Read(b.at(l, 0))})
			}
		}
	}
	for _, l := range b.lines {
		for delay := l.longest(); delay > l.least; delay-- {
			stmts = append(stmts, &nest.Assign{Var: b.at(l, delay), Value: b.Read(b.at(l, delay-1))})
		}
	}
	return stmts
}

func (b *builder) splat(e *nest.Expr) *nest.Expr {
	return b.Op(ir.OpSplat, b.vectorOf(e.Type), b.toLane(e))
}
