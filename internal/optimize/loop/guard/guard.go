// Package guard replaces the checks inside a nest by one test before it. The test
// shows that no check can fail, that no subscript overflows, and that memory is
// laid out as the dependence analysis takes it to be.
package guard

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A Guarded is a nest split into its guard and the rest.
type Guarded struct {
	// Guard bails out unless Body may stand for the source.
	Guard, Body []nest.Stmt
	Depend      *depend.Analysis
	// Checks counts the checks that Body no longer makes.
	Checks int
	// Scans says that the guard runs loops of its own, over indices or rows.
	Scans, ScansRows bool
	// ScanDepth is how many of the nest's loops the deepest of those stands for.
	ScanDepth int
	// Doubtful says that the guard may well fail where those of the inner loops would
	// pass: it keeps apart what only different passes touch, or rests on a guess at a shape.
	Doubtful bool
	// Hoped says that it asks for more than the source needs.
	Hoped bool

	n     *nest.Nest
	root  *nest.Loop
	entry *nest.Bail
	// pitches tests that rows are no longer than their distance, where nothing says so.
	pitches *nest.Bail
}

// ForgiveOverlappingRows makes it no failure of the guard if the rows of a written
// array overlap. It reports whether they can.
func (g *Guarded) ForgiveOverlappingRows() bool {
	if g.pitches != nil {
		g.pitches.Quiet = true
	}
	return g.pitches != nil
}

// NeedTrips leaves the nest to the source unless its outermost loop runs at least
// that many times, which is no failure of the guard.
func (g *Guarded) NeedTrips(count int64) {
	g.entry.OK = g.n.Bool(true)
	for _, span := range g.root.Spans() {
		g.entry.OK = g.n.And(g.entry.OK, g.n.Holds(span.Plus(-count)))
	}
	for _, span := range g.n.Positive {
		g.entry.OK = g.n.And(g.entry.OK, g.n.Holds(span.Plus(-1)))
	}
}

type guard struct {
	Guarded
	pos     ir.Pos
	hopeful bool

	// What the next Bail must test, and what earlier ones have.
	signs, known poly.Domain
	conds        []*nest.Expr
	excused      []excused
	doubts       []doubt
	magnitudes   magnitudes

	written   nest.Set
	defs      map[*nest.Var]definition
	intervals map[intervalKey]interval
	sites     []site
	// ahead holds the loads that have moved from the body into the guard.
	ahead       []nest.Stmt
	assignments map[*nest.Var]int
	// anyByte says that every table which the nest checks an index against is a
	// fixed array, so that a byte's type bounds it well enough.
	anyByte bool
}

// An excused is signs that matter only if the excuse does not hold.
type excused struct {
	signs  poly.Domain
	excuse *nest.Expr
}

// A definition is a variable's one assignment.
type definition struct {
	value *nest.Expr
	scope *scope
}

type site struct {
	access *nest.Access
	scope  *scope
}

// Build makes the guard of a lifted nest. If hopeful, it may ask for what is nearly always so.
func Build(n *nest.Nest, stmts []nest.Stmt, hopeful bool) (guarded *Guarded, obstacle *nest.Obstacle) {
	g := &guard{Guarded: Guarded{n: n}, hopeful: hopeful, written: nest.Writes(stmts...), defs: map[*nest.Var]definition{}, intervals: map[intervalKey]interval{}}
	defer nest.Catch(&obstacle)
	g.assignments, g.anyByte = map[*nest.Var]int{}, true
	for s := range nest.Walk(stmts) {
		switch s := s.(type) {
		case *nest.Assign:
			g.assignments[s.Var]++
		case *nest.Check:
			g.anyByte = g.anyByte && !slices.ContainsFunc(s.Enough, func(p poly.Poly) bool {
				_, invariant := p.SplitInvariant()
				limit, isConst := invariant.Const()
				return !n.IsPlain(p) && (!isConst || limit > 0 && limit < math.MaxUint8)
			})
		}
	}
	g.Body = g.block(stmts, &scope{excuse: n.Bool(false)})
	g.Depend = depend.New(n, slices.Concat(g.Body, g.ahead), hopeful)
	g.Hoped = g.Hoped || g.Depend.Hoped
	g.separate()
	n.AnyData = !g.Scans && !nest.Contains[*nest.Loop](g.Guard)
	return &g.Guarded, nil
}

func (g *guard) refuse(what string) { panic(&nest.Obstacle{Pos: g.pos, What: what}) }

// block proves the statements' checks in order, so that what the guard loads is
// covered by the checks before it, and returns the other statements.
func (g *guard) block(stmts []nest.Stmt, in *scope) []nest.Stmt {
	for _, s := range stmts {
		switch s := s.(type) {
		case *nest.Check:
			g.check(s, in)
		case *nest.Bail:
			g.Guard = append(g.Guard, s)
		case *nest.Assume:
			if g.isNarrowData(s.Poly) {
				continue
			}
			if g.upper(s.Poly, in); s.AnySign {
				g.lower(s.Poly, in)
			} else {
				g.needThroughout(s.Poly, in)
			}
		case *nest.Assign:
			if s.Var.Uniform {
				g.uniform(s, in)
				continue
			}
			if g.assignments[s.Var] == 1 && len(s.Var.Carried) == 0 {
				g.defs[s.Var] = definition{s.Value, in}
			}
			if s.Value.Kind == nest.KindLoad {
				g.sites = append(g.sites, site{s.Value.Access, in})
			}
			if in.kept = append(in.kept, s); s.Var.IsOffset {
				span := g.interval(g.n.Read(s.Var), in)
				g.magnitudes.add(span.lo)
				g.magnitudes.add(span.hi)
				g.n.Unknown(g.n.Opaque(g.n.Read(s.Var)).Top()).Range = []poly.Poly{span.lo, span.hi}
			}
		case *nest.Store:
			g.sites = append(g.sites, site{s.Access, in})
			in.kept = append(in.kept, s)
		case *nest.If:
			g.branch(s, in)
		case *nest.Loop:
			if source := s.Counter.Source; source != nil {
				g.pos = source.Terminator().Pos
			}
			if in.parent == nil {
				g.enter(s)
			} else if trips, _ := s.MaxTrips(); trips == 0 {
				g.skip(s)
				continue
			}
			body := g.block(s.Body, g.inside(in, s))
			in.kept = append(in.kept, s.WithBody(body...))
		}
	}
	return in.kept
}

// skip gives values to the uniform variables of a loop that never runs. Other loops that
// never run may share them.
func (g *guard) skip(l *nest.Loop) {
	for s := range nest.All[*nest.Assign](l.Body) {
		if s.Var.Uniform {
			g.Guard = append(g.Guard, &nest.Assign{Var: s.Var, Value: g.n.Outside(ir.Zero(s.Var.Type))})
		}
	}
}

// enter leaves a nest to the source if it does not run at all, or if an empty loop
// inside leaves it nothing to do.
func (g *guard) enter(root *nest.Loop) {
	if len(g.n.Uses(root.Bounds()...)) > 0 { // as for one in a peeled iteration
		g.refuse("its bounds are not known before it starts")
	}
	g.root, g.entry = root, &nest.Bail{Quiet: true}
	for l := wholeWork(root); l != nil; l = wholeWork(l) {
		for _, span := range l.Spans() {
			if g.isGiven(span) {
				g.n.Positive, g.known = append(g.n.Positive, span), g.known.With(span.Plus(-1))
			}
		}
	}
	g.NeedTrips(1)
	g.Guard = append(g.Guard, g.entry)
	for _, span := range root.Spans() {
		g.known = g.known.With(span.Plus(-1))
	}
}

// wholeWork returns the one loop in l, if nothing beside it branches or stores.
func wholeWork(l *nest.Loop) (inner *nest.Loop) {
	for _, s := range l.Body {
		switch s := s.(type) {
		case *nest.Store, *nest.If:
			return nil
		case *nest.Loop:
			if inner != nil {
				return nil
			}
			inner = s
		}
	}
	return inner
}

// isGiven reports whether p is made of values from before the nest, and is no constant.
func (g *guard) isGiven(p poly.Poly) bool {
	for a := range p.Atoms {
		if a.IsVariable() || g.n.Unknown(a).Expr.Kind != nest.KindOutside {
			return false
		}
	}
	_, isConst := p.Const()
	return !isConst && !p.IsWild()
}

func (g *guard) check(s *nest.Check, in *scope) {
	g.Checks++
	g.pos = s.Source.Pos
	// A way out that depends on the data or a counter is probably meant to be taken.
	if s.Source.Op != ir.OpCheck && (s.OK != nil && len(s.OK.Uses) > 0 || len(g.n.Uses(s.Enough...)) > 0) {
		g.refuse("it can end early")
	}
	for _, p := range s.Enough {
		g.prove(p, in)
	}
	switch {
	case s.OK == nil:
	case len(s.OK.Uses) == 0 && !s.OK.Risky:
		g.conds = append(g.conds, g.n.Or(in.excuse, s.OK))
	default:
		failed := g.n.Op(ir.OpZExt, ir.I32, g.n.Not(s.OK))
		g.conds = append(g.conds, g.n.Compare(ir.EQ, g.scan(failed, in, fold{ir.OpOr, 0})[0], g.n.Const(ir.I32, 0)))
	}
}

// need makes the guard test p >= 0, unless the scope turns out not to run.
func (g *guard) need(p poly.Poly, in *scope) { g.needUnless(p, in.excuse) }

func (g *guard) needUnless(p poly.Poly, excuse *nest.Expr) {
	if _, never := excuse.Int(); never {
		g.signs = g.signs.With(p)
	} else if i := slices.IndexFunc(g.excused, func(e excused) bool { return e.excuse == excuse }); i >= 0 {
		g.excused[i].signs = g.excused[i].signs.With(p)
	} else {
		g.excused = append(g.excused, excused{poly.Domain{p}, excuse})
	}
}

// isKnown reports whether p >= 0 follows at a glance from the tests so far.
func (g *guard) isKnown(p poly.Poly) bool {
	atLeast := func(p poly.Poly) bool {
		return slices.ContainsFunc(g.known, func(q poly.Poly) bool {
			slack, ok := poly.Distance(p, q)
			return ok && slack >= 0
		})
	}
	return atLeast(p) || !slices.ContainsFunc(p, func(t poly.Term) bool {
		return t.Coef < 0 || slices.ContainsFunc(t.Mono.Atoms(), func(a poly.Atom) bool { return !g.isLength(a) && !atLeast(poly.Of(a)) })
	})
}

// isLength reports whether a symbol is a slice's length or capacity, or max(that - c, 0).
func (g *guard) isLength(a poly.Atom) bool {
	v := g.n.Unknown(a).Expr.Value
	if v != nil && v.Op == ir.OpSMax && v.Args[1].IsInt(0) {
		if less := v.Args[0]; less.Op == ir.OpAdd && less.Args[1].IsConst() && less.Args[1].Int() < 0 {
			v = less.Args[0]
		}
	}
	return v != nil && v.Op == ir.OpLoad && v.Flags.Has(ir.NonNeg)
}

// flush tests all that has been asked for so far. The signs are tested together,
// as the sign of their bitwise or.
func (g *guard) flush() {
	ok := g.testMagnitudes()
	g.bail(g.allHold(g.signs))
	g.bail(ok)
	g.known = g.known.With(g.signs...)
	for _, e := range g.excused {
		g.bail(g.n.Or(g.allHold(e.signs), e.excuse))
	}
	for _, cond := range g.conds {
		g.bail(cond)
	}
	for _, d := range g.doubts {
		g.settle(d)
	}
	g.signs, g.conds, g.excused, g.doubts = nil, nil, nil, nil
}

// allHold returns whether none of the polynomials is negative.
func (g *guard) allHold(signs poly.Domain) *nest.Expr {
	signs = slices.DeleteFunc(slices.Clone(signs), g.isKnown)
	if len(signs) == 0 || slices.ContainsFunc(signs, func(p poly.Poly) bool { return p.Top() == 0 }) {
		return g.n.Bool(len(signs) == 0)
	}
	return g.n.Compare(ir.SGE, g.anySign(signs), g.n.Const(ir.I64, 0))
}

func (g *guard) bail(ok *nest.Expr) {
	switch holds, known := ok.Int(); {
	case !known:
		g.Guard = append(g.Guard, &nest.Bail{OK: ok})
	case holds == 0:
		g.refuse("a subscript may leave its array, or the rows of an array overlap")
	}
}
