package rewrite

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxChannels bounds the interleaved channels of a loop that is rerolled.
const maxChannels = 8

// Reroll turns a loop over pixels, which does the same to each of their interleaved
// channels, into one over all the channels of all pixels. It returns nil for any other.
func (r *Rewriter) Reroll(outer []*nest.Loop, l *nest.Loop) *nest.Loop {
	stores := slices.Collect(nest.All[*nest.Store](l.Body))
	if len(stores) < 2 || len(stores) > maxChannels || l.While != nil || len(l.Carried()) > 0 || !r.Uses(l.Bounds()...).Within(r.Counters()) {
		return nil
	}
	m := channels{Rewriter: r, counter: l.Counter, count: int64(len(stores))}
	first := stores[0]
	for _, s := range stores {
		if d, ok := s.Access.Distance(first.Access); ok && d < 0 {
			first = s
		}
	}
	var covered []nest.Stmt
	model, _ := r.sliceFor(first, l.Body)
	for _, s := range stores {
		d, ok := s.Access.Distance(first.Access)
		part, used := r.sliceFor(s, l.Body)
		m.channel, m.vars, m.seen = d/first.Access.Size(), map[*nest.Var]*nest.Var{}, map[[2]*nest.Expr]bool{}
		if !ok || m.channel >= m.count || slices.ContainsFunc(stores, func(other *nest.Store) bool { return other != s && other.Access == s.Access }) || !m.sameStmts(model, part) {
			return nil
		}
		covered = append(covered, used...)
	}
	for s := range nest.All[*nest.Assign](l.Body) {
		if !slices.Contains(covered, nest.Stmt(s)) || r.Live.Has(s.Var.Place) {
			return nil
		}
	}
	replacer := r.NewReplacer()
	replacer.Accesses = map[*nest.Access]*nest.Access{}
	for _, s := range r.Sites(nil, model...) {
		if a := s.Access; a.Uses.Has(l.Counter.Place) {
			replacer.Accesses[a] = r.Derive(a, a.Row, a.Offset.Sub(l.Counter.Poly().Scale((m.count-1)*a.Size())), a.Type)
		}
	}
	flat := l.WithBody(replacer.Stmts(model...)...)
	flat.Lo, flat.Hi, flat.Estimate = []poly.Poly{r.Max(l.Lo...).Scale(m.count)}, []poly.Poly{r.Min(l.Hi...).Scale(m.count)}, l.Estimate*float64(m.count)
	if len(l.Spans()) == 1 {
		flat.Lo, flat.Hi = []poly.Poly{l.Lo[0].Scale(m.count)}, []poly.Poly{l.Hi[0].Scale(m.count)}
	}
	// Channels now run one after the other. Unless they did before, none may need another's result.
	wereInOrder := len(stores) == len(l.Body) && !nest.Contains[*nest.If](l.Body) && l.IsInnermost() && slices.IsSortedFunc(stores, func(x, y *nest.Store) int {
		d, _ := x.Access.Distance(y.Access)
		return int(d)
	})
	if !wereInOrder && !r.Independent(r.Sites(outer, flat), flat, flat) {
		return nil
	}
	return flat
}

// sliceFor returns a store with the statements that compute its value, as a tree and as a list of its leaves.
func (r *Rewriter) sliceFor(store *nest.Store, body []nest.Stmt) (tree, leaves []nest.Stmt) {
	needed := r.Reads(store)
	for known := nest.Set(nil); !needed.Within(known); {
		known, leaves = needed, nil
		tree = nest.Transform(nil, body, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
			switch s := s.(type) {
			case *nest.Loop:
				if len(s.Body) == 0 {
					return nil
				}
			case *nest.If:
				if len(s.Then)+len(s.Else) == 0 {
					return nil
				}
			default:
				if assign, ok := s.(*nest.Assign); s != nest.Stmt(store) && (!ok || !needed.Has(assign.Var.Place)) {
					return nil
				}
				leaves = append(leaves, s)
			}
			needed = needed.Union(r.Reads(s))
			return []nest.Stmt{s}
		})
	}
	return tree, leaves
}

// channels compares what is done to the first channel and to another.
type channels struct {
	*Rewriter
	counter        *nest.Counter
	count, channel int64
	vars           map[*nest.Var]*nest.Var
	seen           map[[2]*nest.Expr]bool
}

func (m *channels) sameStmts(first, other []nest.Stmt) bool {
	return slices.EqualFunc(first, other, func(s, t nest.Stmt) bool {
		switch s := s.(type) {
		case *nest.Assign:
			t, ok := t.(*nest.Assign)
			if ok && m.vars[s.Var] == nil {
				for _, taken := range m.vars {
					ok = ok && taken != t.Var
				}
				m.vars[s.Var] = t.Var
			}
			return ok && m.vars[s.Var] == t.Var && m.same(s.Value, t.Value)
		case *nest.Store:
			t, ok := t.(*nest.Store)
			return ok && s.Access.Uses.Has(m.counter.Place) && m.sameElement(s.Access, t.Access) && m.same(s.Value, t.Value)
		case *nest.Loop:
			t, ok := t.(*nest.Loop)
			return ok && s.Counter == t.Counter && s.While == nil && m.isSteady(s.Bounds()...) && slices.EqualFunc(s.Bounds(), t.Bounds(), slices.Equal) &&
				len(s.Lo) == len(t.Lo) && m.sameStmts(s.Body, t.Body)
		case *nest.If:
			t, ok := t.(*nest.If)
			return ok && m.same(s.Cond, t.Cond) && m.sameStmts(s.Then, t.Then) && m.sameStmts(s.Else, t.Else)
		}
		return false
	})
}

// isSteady reports whether the polynomials are the same for all pixels and channels.
func (m *channels) isSteady(polys ...poly.Poly) bool {
	uses := m.Uses(polys...)
	return !uses.Has(m.counter.Place) && !uses.Meets(m.Vars())
}

func (m *channels) sameElement(a, b *nest.Access) bool {
	if a == b && m.isSteady(a.Offset, a.Row) {
		return true
	}
	step, rest := a.Offset.Divide(poly.Monomial{m.counter.Atom})
	d, ok := b.Distance(a)
	return ok && d == m.channel*a.Size() && a.Type == b.Type && slices.Equal(step, poly.Const(m.count*a.Size())) && m.isSteady(rest, a.Row)
}

func (m *channels) same(x, y *nest.Expr) bool {
	if m.seen[[2]*nest.Expr{x, y}] {
		return true
	}
	m.seen[[2]*nest.Expr{x, y}] = true
	switch {
	case x.Kind != y.Kind || x.Op != y.Op || x.Pred != y.Pred || x.Flags != y.Flags || x.Type != y.Type || x.Shuffle != y.Shuffle:
		return false
	case x.Kind == nest.KindRead:
		return cmp.Or(m.vars[x.Var], x.Var) == y.Var
	case x.Kind == nest.KindLoad:
		return m.sameElement(x.Access, y.Access)
	case len(x.Args) == 0:
		return x == y && m.isSteady(x.Poly)
	}
	return slices.EqualFunc(x.Args, y.Args, m.same)
}
