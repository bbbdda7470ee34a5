package guard

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// intervalOfChoice bounds an index that counters or sizes pick, as at a mirrored border, by its arms.
func (g *guard) intervalOfChoice(e *nest.Expr, in *scope) (interval, bool) {
	isArm := func(arm *nest.Expr) bool {
		_, isConst := arm.Int()
		return isConst || arm.Kind == nest.KindIndex
	}
	if !e.Is(ir.OpSelect) || e.Type != ir.I64 || !g.followsCounters(e) || !isArm(e.Args[1]) || !isArm(e.Args[2]) {
		return interval{}, false
	}
	cond, x, y := e.Args[0], g.n.Opaque(e.Args[1]), g.n.Opaque(e.Args[2])
	if len(cond.Uses) == 0 {
		return interval{g.n.Pick(cond, g.lower(x, in), g.lower(y, in)), g.n.Pick(cond, g.upper(x, in), g.upper(y, in))}, true
	}
	// For i == 0 one arm has a single value, and the other, which is i-1 or i+1, has the rest.
	var los, his []poly.Poly
	for k, arm := range []poly.Poly{x, y} {
		for _, way := range nest.Disjuncts([]*nest.Expr{cond, g.n.Not(cond)}[k]) {
			if slices.ContainsFunc(nest.Conjuncts(way), func(c *nest.Expr) bool { return c.Kind != nest.KindHolds }) {
				return interval{}, false
			}
			if taken := g.under(in, way); poly.Feasible(nil, taken.space.domain) {
				los, his = append(los, g.lower(arm, taken)), append(his, g.upper(arm, taken))
			}
		}
	}
	if los == nil {
		return interval{}, false
	}
	return interval{g.n.Min(los...), g.n.Max(his...)}, true
}

// intervalByTests bounds data that the conditions around it hold between two invariants.
func (g *guard) intervalByTests(e *nest.Expr, in *scope) (interval, bool) {
	var los, his []poly.Poly
	for ; in != nil; in = in.parent {
		if in.cond == nil {
			continue
		}
		for _, test := range nest.Conjuncts(in.cond) {
			if !test.Is(ir.OpICmp) {
				continue
			}
			pred, x, limit := test.Pred, test.Args[0], test.Args[1]
			if limit == e {
				pred, x, limit = pred.Swapped(), limit, x
			}
			if x != e || len(limit.Uses) > 0 || limit.Risky {
				continue
			}
			switch p := g.n.Opaque(limit); pred {
			case ir.SGE:
				los = append(los, p)
			case ir.SGT:
				los = append(los, p.Plus(1))
			case ir.SLE:
				his = append(his, p)
			case ir.ULT:
				g.need(p, in)
				los = append(los, nil)
				fallthrough
			case ir.SLT:
				his = append(his, p.Plus(-1))
			}
		}
	}
	if los == nil || his == nil || !g.hopeful {
		return interval{}, false
	}
	g.Hoped = true // the data may stay well inside them
	// A limit so far out that one more or less wraps around fails the test for overflow.
	g.magnitudes.add(los[0])
	g.magnitudes.add(his[0])
	return interval{los[0], his[0]}, true
}

// leastWalks is how many walks through small tables repay a scan of those.
const leastWalks = 16

// intervalOfTable bounds an entry that comparisons pick from a small table, as on the way
// down a tree, by all the entries that they could pick. That saves the scan from walking too.
func (g *guard) intervalOfTable(e *nest.Expr) (interval, bool) {
	read := e
	if e.Is(ir.OpZExt) || e.Is(ir.OpSExt) {
		read = e.Args[0]
	}
	load := g.defs[read.Var].value
	if !g.hopeful || load == nil || load.Kind != nest.KindLoad || g.n.IsPlain(load.Access.Offset) || load.Access.Array.Rows {
		return interval{}, false
	}
	a, in := load.Access, g.defs[read.Var].scope
	var plain poly.Poly
	var first, count int64
	for _, t := range a.Offset {
		if g.n.IsPlain(poly.Poly{t}) {
			plain = append(plain, t)
		} else if lo, hi, ok := g.n.WalkRange(poly.Poly{t}); ok && t.Coef%a.Size() == 0 {
			first, count = first+lo, count+(hi-lo)/a.Size()
		} else {
			return interval{}, false
		}
	}
	// Under a condition, the checks would not vouch for all these entries.
	for s := in; s.parent != nil; s = s.parent {
		if s.loop == nil || !g.isCounted(s.loop.Bounds()...) {
			return interval{}, false
		}
	}
	c := g.n.NewCounter(nil)
	replacer := g.n.NewReplacer()
	replacer.Exprs[read] = g.n.Load(g.n.Derive(a, nil, plain.Plus(first).Add(c.Poly().Scale(a.Size())), a.Type))
	depth := g.ScanDepth
	span := g.intervalByScan(replacer.Expr(e), g.inside(in, nest.Range(c, nil, poly.Const(count+1))))
	g.ScanDepth, g.Hoped = max(depth, g.ScanDepth-1), true
	g.NeedTrips(leastWalks)
	return span, true
}
