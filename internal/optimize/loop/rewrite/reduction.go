package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A Folding says whether a loop's variables can be split among lanes.
type Folding uint8

// The outcomes, best first.
const (
	Exact      Folding = iota // with the same bits
	Regrouped                 // by regrouping float sums that allow it
	NeedsLeave                // only if float sums could be regrouped
	Recurrence                // not at all
)

// Reductions returns a copy of l with its Reductions set, if every variable that
// it carries is one.
func (r *Rewriter) Reductions(l *nest.Loop) (*nest.Loop, Folding) {
	l = l.WithBody(l.Body...)
	left, worst := l.Carried(), Exact
	var owners []*nest.Assign
	for _, v := range slices.Clone(left) {
		if red, own := r.extremum(l, v); red != nil {
			l.Reductions, owners = append(l.Reductions, red), append(owners, own...)
			left = slices.DeleteFunc(left, func(w *nest.Var) bool { return w == v || slices.Contains(red.Followers, w) })
		}
	}
	for _, v := range left {
		if red, own := r.latest(l, v); red != nil {
			l.Reductions, owners = append(l.Reductions, red), append(owners, own...)
			continue
		}
		f := folder{v: v, seen: map[*nest.Expr]bool{}}
		for s := range nest.All[*nest.Assign](l.Body) {
			if s.Var == v {
				f.follow(s.Value)
			}
		}
		if worst = max(worst, f.outcome); f.op == ir.OpInvalid {
			return nil, Recurrence
		}
		l.Reductions = append(l.Reductions, &nest.Reduction{Var: v, Op: f.op})
	}
	// No statement but its own may see a variable that is only partly summed.
	for _, red := range l.Reductions {
		for s := range nest.Walk(l.Body) {
			assign, _ := s.(*nest.Assign)
			for _, v := range append([]*nest.Var{red.Var}, red.Followers...) {
				reads := false
				r.Exprs(s, func(e *nest.Expr) { reads = reads || e.Uses.Has(v.Place) })
				own := assign != nil && (assign.Var == v || v == red.Var && slices.Contains(red.Followers, assign.Var))
				if reads && !own || own && red.Op == ir.OpSelect && !slices.Contains(owners, assign) {
					return nil, Recurrence
				}
			}
		}
	}
	return l, worst
}

// A folder follows a variable through the expression that updates it.
type folder struct {
	v       *nest.Var
	op      ir.Op
	outcome Folding
	seen    map[*nest.Expr]bool
}

func (f *folder) follow(e *nest.Expr) {
	if e.Var == f.v || f.seen[e] {
		return
	}
	f.seen[e] = true
	var through []int
	for i, arg := range e.Args {
		if arg.Uses.Has(f.v.Place) {
			through = append(through, i)
		}
	}
	if e.Is(ir.OpSelect) && slices.Equal(through, []int{1, 2}) {
		f.follow(e.Args[1])
		f.follow(e.Args[2])
		return
	}
	op := ir.OpInvalid
	if len(through) == 1 {
		op = joiningOp(e.Op, through[0])
	}
	if f.join(op, e.Flags) {
		f.follow(e.Args[through[0]])
	}
}

// join notes one more operation on the variable, and reports whether it fits the others.
func (f *folder) join(op ir.Op, flags ir.Flags) bool {
	switch {
	case op == ir.OpInvalid || f.op != ir.OpInvalid && f.op != op:
		f.outcome = Recurrence
		return false
	case op != ir.OpFAdd && op != ir.OpFMul:
	case flags.Has(ir.Reassoc):
		f.outcome = max(f.outcome, Regrouped)
	default:
		f.outcome = max(f.outcome, NeedsLeave)
	}
	f.op = op
	return true
}

// joiningOp returns the operation that joins two partial results of op, when the
// running value is that operand.
func joiningOp(op ir.Op, operand int) ir.Op {
	switch op {
	case ir.OpAdd, ir.OpMul, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax,
		ir.OpFAdd, ir.OpFMul, ir.OpMinimum, ir.OpMaximum, ir.OpMinNum, ir.OpMaxNum:
		return op
	case ir.OpSub, ir.OpDot2, ir.OpDot4, ir.OpDot4S:
		if operand == 0 {
			return ir.OpAdd
		}
	case ir.OpFSub, ir.OpFMA:
		if op == ir.OpFSub && operand == 0 || operand == 2 {
			return ir.OpFAdd
		}
	}
	return ir.OpInvalid
}

// A contest is the update "if others && challenger pred v { v = challenger }".
type contest struct {
	challenger, others *nest.Expr
	pred               ir.Predicate
}

// contestFor returns the contest for key that decides whether s gives its variable
// a new value, and that value.
func (r *Rewriter) contestFor(key *nest.Var, s *nest.Assign) (c contest, value *nest.Expr) {
	c.others, value = r.Bool(true), s.Value
	for value.Is(ir.OpSelect) && (value.Args[1].Var == s.Var || value.Args[2].Var == s.Var) {
		cond, next := value.Args[0], value.Args[1]
		if next.Var == s.Var {
			cond, next = r.Not(cond), value.Args[2]
		}
		for _, part := range nest.Conjuncts(cond) {
			switch isTest := c.challenger == nil && (part.Is(ir.OpICmp) || part.Is(ir.OpFCmp)); {
			case !part.Uses.Has(key.Place):
				c.others = r.And(c.others, part)
			case isTest && part.Args[1].Var == key:
				c.challenger, c.pred = part.Args[0], part.Pred
			case isTest && part.Args[0].Var == key:
				c.challenger, c.pred = part.Args[1], part.Pred.Swapped()
			default:
				return contest{}, nil
			}
		}
		value = next
	}
	ordered := c.pred >= ir.FOGT && c.pred <= ir.FOLE || c.pred >= ir.SLT
	if c.challenger == nil || !ordered || c.challenger.Uses.Has(key.Place) || value.Uses.Has(key.Place) || value.Uses.Has(s.Var.Place) || c.others.Uses.Has(s.Var.Place) {
		return contest{}, nil
	}
	return c, value
}

// instead returns a contest's update e for the variable from, with value as the
// new value of the variable to.
func (r *Rewriter) instead(e *nest.Expr, from, to *nest.Var, value *nest.Expr) *nest.Expr {
	switch {
	case e.Var == from:
		return r.Read(to)
	case e.Is(ir.OpSelect) && (e.Args[1].Var == from || e.Args[2].Var == from):
		return r.Choose(e.Args[0], r.instead(e.Args[1], from, to, value), r.instead(e.Args[2], from, to, value))
	}
	return value
}

// keeps reports whether e is the integer minimum or maximum that c decides for key.
func (c contest) keeps(e *nest.Expr, key *nest.Var) bool {
	op := map[ir.Predicate]ir.Op{
		ir.SLT: ir.OpSMin, ir.SLE: ir.OpSMin, ir.SGT: ir.OpSMax, ir.SGE: ir.OpSMax,
		ir.ULT: ir.OpUMin, ir.ULE: ir.OpUMin, ir.UGT: ir.OpUMax, ir.UGE: ir.OpUMax,
	}[c.pred]
	return op != ir.OpInvalid && e.Is(op) && (e.Args[0].Var == key && e.Args[1] == c.challenger || e.Args[1].Var == key && e.Args[0] == c.challenger)
}

// extremum recognizes key as a running minimum or maximum kept by comparing, with
// the variables that change along with it. It returns the statements that do so,
// and may add one to l that notes when.
func (r *Rewriter) extremum(l *nest.Loop, key *nest.Var) (*nest.Reduction, []*nest.Assign) {
	at := slices.IndexFunc(l.Body, func(s nest.Stmt) bool {
		a, ok := s.(*nest.Assign)
		return ok && a.Var == key
	})
	if at < 0 {
		return nil, nil
	}
	update := l.Body[at].(*nest.Assign)
	c, value := r.contestFor(key, update)
	if c.challenger != value {
		return nil, nil
	}
	red, owners := &nest.Reduction{Var: key, Op: ir.OpSelect}, []*nest.Assign{update}
	for i := at - 1; i >= 0; i-- {
		// Only assignments to followers may stand between a follower and the key.
		s, ok := l.Body[i].(*nest.Assign)
		if !ok || !s.Var.Carried.Has(l.Counter.Place) || update.Value.Uses.Has(s.Var.Place) {
			break
		}
		if own, value := r.contestFor(key, s); value != nil && (own == c || c.challenger == nil && own.others == r.Bool(true) && own.keeps(update.Value, key)) {
			c, red.Followers, owners = own, append(red.Followers, s.Var), append(owners, s)
		}
	}
	if red.Pred = c.pred; c.challenger == nil {
		return nil, nil
	}
	others := slices.Delete(slices.Clone(l.Body), at, at+1)
	switch {
	case len(red.Followers) == 0 && !key.Type.IsFloat():
	case len(red.Followers) == 0 && !r.Reads(l.WithBody(update)).Meets(nest.Writes(others...)):
		red.Recount = []nest.Stmt{&nest.Loop{Counter: l.Counter, Lo: l.Lo, Hi: l.Hi, Body: []nest.Stmt{update}}}
	default:
		when := r.NewVar(ir.I64)
		when.Carried = when.Carried.With(l.Counter.Place)
		model := owners[len(owners)-1]
		note := &nest.Assign{Var: when, Value: r.instead(model.Value, model.Var, when, r.Index(l.Counter.Poly()))}
		l.Body = slices.Insert(slices.Clone(l.Body), at, nest.Stmt(note))
		red.Followers, owners = append(red.Followers, when), append(owners, note)
	}
	return red, owners
}
