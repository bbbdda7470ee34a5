// Package rewrite holds the transformations of a nest's tree. Each checks that it
// is legal; whether it pays is for the planner to say.
package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A Rewriter transforms the trees of one guarded nest.
type Rewriter struct {
	*nest.Nest
	Depend *depend.Analysis
	// Live holds the variables that are read after the tree.
	Live nest.Set
	// Conditional says that the trees stand under an if, so that the guard may not have vetted their sizes.
	Conditional bool
}

// Tidy writes each variable's value into the statements that use it, where
// nothing in between changes that, and turns branches that only pick values into
// expressions. What is left says what is stored and summed, and little else.
func (r *Rewriter) Tidy(stmts []nest.Stmt) []nest.Stmt {
	stmts = r.Scalarize(r.dropCopies(r.forward(r.dropImplied(nil, stmts))))
	if nest.Contains[*nest.If](stmts) {
		stmts = r.forward(nest.Transform(nil, nest.Transform(nil, stmts, r.unguard), r.flatten))
		stmts = nest.Transform(nil, r.coalesce(stmts), r.promoteUpdates)
	}
	for _, change := range []func([]*nest.Loop, nest.Stmt) []nest.Stmt{r.dropOverwritten, r.tighten, r.splitAtTest} {
		stmts = nest.Transform(nil, stmts, change)
	}
	stmts = nest.Transform(nil, stmts, r.copyAsWords)
	r.findScopes(stmts)
	r.guessCounts(stmts)
	return stmts
}

// dropOverwritten removes from a loop the stores of constants that it overwrites
// unread, as LLVM leaves them before a sum that it keeps in a register.
func (r *Rewriter) dropOverwritten(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
	l, ok := s.(*nest.Loop)
	for i := 0; ok && i < min(len(l.Body), maxDistributed); i++ {
		first, isStore := l.Body[i].(*nest.Store)
		if !isStore || len(first.Value.Uses) > 0 {
			continue
		}
		rest, inside := l.Body[i+1:], nest.Inside(outer, l)
		again := slices.IndexFunc(rest, func(s nest.Stmt) bool {
			store, ok := s.(*nest.Store)
			return ok && store.Access == first.Access
		})
		if again < 0 || !r.IsPlain(first.Access.Offset) || !r.IsPlain(first.Access.Row) {
			continue
		}
		reads := slices.DeleteFunc(r.Sites(inside, rest[:again+1]...), func(s nest.Site) bool { return s.Writes })
		if !r.Depend.Any(r.Sites(inside, first), reads, depend.Relation{Moving: nest.Writes(rest[:again+1]...)}) {
			l, i = l.WithBody(slices.Concat(l.Body[:i], rest)...), i-1
			s = l
		}
	}
	return []nest.Stmt{s}
}

// maxChoices bounds the nesting of choices in a value that is written into its uses.
const maxChoices = 2

type forwarder struct {
	*Rewriter
	assignments map[*nest.Var]int
	replacer    *nest.Replacer
}

func (r *Rewriter) forward(stmts []nest.Stmt) []nest.Stmt {
	f := forwarder{r, map[*nest.Var]int{}, r.NewReplacer()}
	for s := range nest.All[*nest.Assign](stmts) {
		f.assignments[s.Var]++
	}
	return f.block(nil, stmts)
}

func (f *forwarder) block(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	reads, writes := make([]nest.Set, len(stmts)), make([]nest.Set, len(stmts))
	for i, s := range stmts {
		reads[i], writes[i] = f.Reads(s), nest.Writes(s)
	}
	var result []nest.Stmt
	for i, s := range stmts {
		switch s := s.(type) {
		case *nest.If:
			result = append(result, nest.Branch(f.replacer.Expr(s.Cond), f.block(outer, s.Then), f.block(outer, s.Else))...)
		case *nest.Loop:
			l := f.replacer.Stmts(s.WithBody())[0].(*nest.Loop)
			if l.Body = f.block(nest.Inside(outer, l), s.Body); len(l.Body) > 0 {
				result = append(result, l)
			}
		case *nest.Assign:
			def := &nest.Assign{Var: s.Var, Value: f.replacer.Expr(s.Value)}
			last := len(stmts) - 1
			for last > i && !reads[last].Has(s.Var.Place) {
				last--
			}
			single := f.assignments[s.Var] == 1 && len(s.Var.Carried) == 0 && !f.Live.Has(s.Var.Place) && !s.Var.IsOffset && !s.Var.IsEarly
			if single && def.Value.Choices <= maxChoices && !f.disturbed(outer, def, stmts[i+1:last+1], writes[i+1:]) {
				f.replacer.Exprs[f.Read(s.Var)] = def.Value
			} else {
				result = append(result, def)
			}
		default:
			result = append(result, f.replacer.Stmts(s)...)
		}
	}
	return result
}

// disturbed reports whether the statements, of which the last is the last to use
// def's variable, change its value before they have used it.
func (f *forwarder) disturbed(outer []*nest.Loop, def *nest.Assign, stmts []nest.Stmt, writes []nest.Set) bool {
	var moving nest.Set
	for i, s := range stmts {
		moving = moving.Union(writes[i])
		switch s.(type) {
		case *nest.Assign, *nest.Store:
			if i == len(stmts)-1 {
				return false
			}
		}
		if f.changes(outer, s, writes[i], moving, def.Value) {
			return true
		}
	}
	return false
}

// changes reports whether s, which writes those places, may change e's value.
// The moving places may differ between where e is computed and inside s.
func (r *Rewriter) changes(outer []*nest.Loop, s nest.Stmt, writes, moving nest.Set, e *nest.Expr) bool {
	if !e.Uses.Meets(writes) {
		return false
	}
	for p := range e.Uses.All {
		if writes.Has(p) && (r.Vars().Has(p) || r.Counters().Has(p)) {
			return true
		}
	}
	return r.Depend.Any(r.Sites(outer, &nest.If{Cond: e}), r.Sites(outer, s), depend.Relation{Moving: moving})
}

// flatten turns an if whose arms only assign variables, or store to one element,
// into choices.
func (r *Rewriter) flatten(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
	branch, ok := s.(*nest.If)
	if !ok || len(branch.Then) != len(branch.Else) {
		return []nest.Stmt{s}
	}
	var flat []nest.Stmt
	for i, then := range branch.Then {
		var merged nest.Stmt
		switch then := then.(type) {
		case *nest.Assign:
			if other, ok := branch.Else[i].(*nest.Assign); ok && other.Var == then.Var {
				merged = &nest.Assign{Var: then.Var, Value: r.Choose(branch.Cond, then.Value, other.Value)}
			}
		case *nest.Store:
			if other, ok := branch.Else[i].(*nest.Store); ok && other.Access == then.Access {
				merged = &nest.Store{Access: then.Access, Value: r.Choose(branch.Cond, then.Value, other.Value)}
			}
		}
		if merged == nil || i < len(branch.Then)-1 && nest.Writes(merged).Meets(branch.Cond.Uses) {
			return []nest.Stmt{s}
		}
		flat = append(flat, merged)
	}
	return flat
}

// Hoist computes before each loop the loads, divisions and costly functions that
// give the same in all its iterations. Plain arithmetic is left to the scalar passes.
func (r *Rewriter) Hoist(outer []*nest.Loop, stmts []nest.Stmt) []nest.Stmt {
	return nest.Transform(outer, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		l, ok := s.(*nest.Loop)
		if !ok {
			return []nest.Stmt{s}
		}
		if trips, _ := l.MaxTrips(); trips >= 0 && trips <= int64(l.Width()) {
			return []nest.Stmt{s}
		}
		writes, replacer := nest.Writes(l), r.NewReplacer()
		var hoisted []nest.Stmt
		var find func(*nest.Expr)
		find = r.Visitor(func(e *nest.Expr) bool {
			if !e.Risky && !e.Costly {
				return false
			}
			if r.changes(outer, l, writes, writes, e) {
				if e.Kind == nest.KindChoose {
					find(e.Args[0])
				}
				return e.Kind != nest.KindChoose
			}
			v := r.NewVar(e.Type)
			hoisted = append(hoisted, &nest.Assign{Var: v, Value: r.Choose(r.Runs(l), e, r.Outside(ir.Zero(e.Type)))})
			replacer.Exprs[e] = r.Read(v)
			return false
		})
		for _, inner := range l.Body {
			r.Exprs(inner, find)
		}
		if hoisted == nil {
			return []nest.Stmt{s}
		}
		rest := replacer.Stmts(l)[0].(*nest.Loop)
		rest.Lo, rest.Hi = l.Lo, l.Hi
		return append(hoisted, rest)
	})
}
