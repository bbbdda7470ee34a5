package nest

import (
	"cmp"

	"github.com/quern/quern/internal/base/poly"
)

// A Replacer makes copies of trees with some expressions, counters and elements
// exchanged for others. What it puts in is not searched again.
type Replacer struct {
	n *Nest
	// Exprs maps expressions to their replacements, and remembers the copies made.
	Exprs map[*Expr]*Expr
	// Accesses maps elements to the ones that are loaded and stored in their place.
	Accesses map[*Access]*Access
	// Vars maps variables to the ones that are assigned in their place; see [Replacer.Rename].
	Vars map[*Var]*Var
	// Counter, if not nil, is replaced by Value.
	Counter *Counter
	Value   poly.Poly
}

// NewReplacer returns a replacer that changes nothing yet.
func (n *Nest) NewReplacer() *Replacer { return &Replacer{n: n, Exprs: map[*Expr]*Expr{}} }

// At returns a replacer that puts value in place of a counter.
func (n *Nest) At(c *Counter, value poly.Poly) *Replacer {
	r := n.NewReplacer()
	r.Counter, r.Value = c, value
	return r
}

// Rename gives the copies a fresh variable for v, which no loop carries.
func (r *Replacer) Rename(v *Var) {
	if r.Vars == nil {
		r.Vars = map[*Var]*Var{}
	}
	if r.Vars[v] == nil {
		r.Vars[v] = r.n.NewVar(v.Type)
		r.Exprs[r.n.Read(v)] = r.n.Read(r.Vars[v])
	}
}

// Expr returns the copy of e.
func (r *Replacer) Expr(e *Expr) *Expr {
	if done := r.Exprs[e]; done != nil {
		return done
	}
	result := e
	switch e.Kind {
	case KindOutside, KindRead:
		return e
	case KindIndex:
		result = r.n.Index(r.Poly(e.Poly))
	case KindHolds:
		result = r.n.Holds(r.Poly(e.Poly))
	case KindLoad:
		result = r.n.Load(r.Access(e.Access))
	default:
		args, changed := make([]*Expr, len(e.Args)), false
		for i, arg := range e.Args {
			args[i] = r.Expr(arg)
			changed = changed || args[i] != arg
		}
		if changed {
			result = r.n.Like(e, args...)
		}
	}
	r.Exprs[e] = result
	return result
}

// Poly returns the copy of p.
func (r *Replacer) Poly(p poly.Poly) poly.Poly {
	if r.n.IsPlain(p) {
		if r.Counter == nil {
			return p
		}
		return p.Substitute(r.Counter.Atom, r.Value)
	}
	return p.Map(func(a poly.Atom) poly.Poly {
		switch u := r.n.Unknown(a); {
		case u.Counter != nil && u.Counter == r.Counter:
			return r.Value
		case u.Counter == nil && a.IsVariable():
			// A symbol is computed wherever it suits, which a division must not be.
			e := r.Expr(u.Expr)
			return r.n.atom(e, len(e.Uses) > 0 || e.Risky)
		}
		return poly.Of(a)
	})
}

// Access returns the copy of a.
func (r *Replacer) Access(a *Access) *Access {
	if other := r.Accesses[a]; other != nil {
		return other
	}
	return r.n.Derive(a, r.Poly(a.Row), r.Poly(a.Offset), a.Type)
}

func (r *Replacer) polys(polys []poly.Poly) []poly.Poly {
	copies := make([]poly.Poly, len(polys))
	for i, p := range polys {
		copies[i] = r.Poly(p)
	}
	return copies
}

// Stmts returns the copy of the statements.
func (r *Replacer) Stmts(stmts ...Stmt) []Stmt {
	copies := make([]Stmt, 0, len(stmts))
	for _, s := range stmts {
		switch s := s.(type) {
		case *Assign:
			copies = append(copies, &Assign{cmp.Or(r.Vars[s.Var], s.Var), r.Expr(s.Value)})
		case *Store:
			copies = append(copies, &Store{r.Access(s.Access), r.Expr(s.Value)})
		case *If:
			copies = append(copies, Branch(r.Expr(s.Cond), r.Stmts(s.Then...), r.Stmts(s.Else...))...)
		case *Loop:
			l := &Loop{s.Counter, r.polys(s.Lo), r.polys(s.Hi), r.Stmts(s.Body...), s.Schedule}
			l.Ahead = nil
			for _, e := range s.Ahead {
				l.Ahead = append(l.Ahead, r.Expr(e))
			}
			copies = append(copies, l)
		case *Prefetch:
			copies = append(copies, &Prefetch{r.Access(s.Access), s.Level, s.First})
		case *Assume:
			copies = append(copies, &Assume{r.Poly(s.Poly), s.AnySign})
		case *Check:
			check := *s
			if s.OK != nil {
				check.OK = r.Expr(s.OK)
			}
			if s.Enough != nil {
				check.Enough = r.polys(s.Enough)
			}
			copies = append(copies, &check)
		default:
			copies = append(copies, s)
		}
	}
	return copies
}

// Transform rebuilds a tree from the inside out: change gets each statement with
// its inner statements done, and the loops around it, and returns what takes its place.
func Transform(outer []*Loop, stmts []Stmt, change func(outer []*Loop, s Stmt) []Stmt) []Stmt {
	var result []Stmt
	for _, s := range stmts {
		switch old := s.(type) {
		case *If:
			s = &If{old.Cond, Transform(outer, old.Then, change), Transform(outer, old.Else, change)}
		case *Loop:
			s = old.WithBody(Transform(Inside(outer, old), old.Body, change)...)
		}
		result = append(result, change(outer, s)...)
	}
	return result
}

// Inside returns the outer loops followed by more, leaving outer as it is.
//
//go:noinline
func Inside(outer []*Loop, more ...*Loop) []*Loop {
	return append(outer[:len(outer):len(outer)], more...)
}

// Pattern returns the element that a is when the counter is first, and how many
// elements after that one it is for each of count values from there on, if those
// are constants.
func (n *Nest) Pattern(a *Access, c *Counter, first int64, count int) (start *Access, steps []int64, ok bool) {
	start = n.At(c, poly.Const(first)).Access(a)
	for i := range int64(count) {
		bytes, isConst := n.At(c, poly.Const(first+i)).Access(a).Distance(start)
		if !isConst || bytes%a.Size() != 0 {
			return nil, nil, false
		}
		steps = append(steps, bytes/a.Size())
	}
	return start, steps, true
}
