package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// offerPairs runs a loop over pairs of floats, such as complex numbers, a register's
// worth at a time, for package slp to vectorize as they lie in memory. That takes fewer
// shuffles than vectors that keep the parts apart.
func (p *planner) offerPairs(b *band) {
	source := b.loops[0]
	if b.vectors == nil || !source.IsInnermost() || !slices.Contains(b.free, source) || !p.walksPairs(b) || !p.storesPairs(source.Body) {
		return
	}
	l := source.WithBody(source.Body...)
	widest := 1
	p.Visit(l.Body, func(e *nest.Expr) bool {
		if e.Type.IsFloat() {
			widest = max(widest, e.Type.Size())
		}
		return true
	})
	l.Copies, l.Work, l.Body = p.CPU.VectorBytes/(2*widest), p.marked, p.StoresLast(nest.Inside(b.outer, l), l.Body)
	if l.Copies < 2 || l.Copies*p.size(source.Body) > mostJammedSize || len(l.Body) == len(source.Body) {
		return
	}
	notes := vectorNotes(l, fmt.Sprintf("vectorized: %d pairs at a time", l.Copies))
	b.offer(&choice{b.vectors.cycles, func() []nest.Stmt { return []nest.Stmt{l} }, Outcome{Vectors: true, Notes: notes}})
}

// walksPairs reports whether a loop goes from pair to pair of one float type. What it
// only reads may also stand still, or be pairs that lie far apart.
func (p *planner) walksPairs(b *band) bool {
	counter := b.loops[0].Counter
	for _, s := range b.sites {
		a := s.Access
		step, regular := p.Stride(a.Offset, counter, nest.Writes(b.loops[0]))
		if !regular || a.Type != b.sites[0].Access.Type || a.Type != ir.Float && a.Type != ir.Double || a.Row.Has(counter.Atom) || len(s.Conds) > 0 {
			return false
		}
		inPair := slices.ContainsFunc(b.sites, func(other nest.Site) bool {
			d, ok := other.Access.Distance(a)
			return ok && max(d, -d) == a.Size()
		})
		if bytes, isConst := step.Const(); !(isConst && bytes == 2*a.Size()) && (s.Writes || isConst && bytes != 0 || !isConst && !inPair) {
			return false
		}
	}
	return len(b.sites) > 0
}

// storesPairs reports whether straight code stores only whole pairs, and computes both parts alike.
func (p *planner) storesPairs(body []nest.Stmt) bool {
	m := partMatcher{values: map[*nest.Var]*nest.Expr{}, steps: maxUnrolledSize}
	var stores []*nest.Store
	for _, s := range body {
		switch s := s.(type) {
		case *nest.Store:
			stores = append(stores, s)
		case *nest.Assign:
			if m.values[s.Var] = s.Value; p.Live.Has(s.Var.Place) {
				return false
			}
		default:
			return false
		}
	}
	paired := 0
	for _, s := range stores {
		if next := rewrite.Follower(s, stores); next != nil && m.match(s.Value, next.Value) {
			paired += 2
		}
	}
	return paired > 0 && paired == len(stores)
}

// A partMatcher compares what is done to the two parts of pairs.
type partMatcher struct {
	values map[*nest.Var]*nest.Expr // that the loop assigns
	steps  int                      // that it may still take
}

// pairedOps, with sums, are what complex arithmetic comes to. Go multiplies complex64 in double.
var pairedOps = []ir.Op{ir.OpFMul, ir.OpFMA, ir.OpFPExt, ir.OpFPTrunc}

// match reports whether x and y do the same, but for signs.
func (m *partMatcher) match(x, y *nest.Expr) bool {
	isSum := func(e *nest.Expr) bool { return e.Is(ir.OpFAdd) || e.Is(ir.OpFSub) }
	isFixed := func(e *nest.Expr) bool { return e.Kind == nest.KindRead || len(e.Uses) == 0 }
	x, y = m.bare(x), m.bare(y)
	switch m.steps--; {
	case m.steps < 0:
		return false
	case x.Kind == nest.KindLoad && y.Kind == nest.KindLoad:
		d, ok := x.Access.Distance(y.Access)
		return ok && max(d, -d) <= x.Access.Size()
	case isFixed(x) && isFixed(y):
		return true
	case !(isSum(x) && isSum(y)) && !(slices.ContainsFunc(pairedOps, x.Is) && y.Is(x.Op)):
		return false
	}
	return slices.EqualFunc(x.Args, y.Args, m.match)
}

// bare looks through negations and the loop's variables.
func (m *partMatcher) bare(e *nest.Expr) *nest.Expr {
	for ; m.steps > 0; m.steps-- {
		if e.Is(ir.OpFNeg) {
			e = e.Args[0]
		} else if e.Kind == nest.KindRead && m.values[e.Var] != nil {
			e = m.values[e.Var]
		} else {
			break
		}
	}
	return e
}
