package guard

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// maxBlockTests bounds the pairs of arrays that may be blocks of one matrix.
const maxBlockTests = 6

// A region is the part of a group that lies in one array.
type region struct {
	array   *nest.Array
	group   *depend.Group
	sites   []site
	written bool
}

// separate makes the guard test what the dependence analysis takes for granted.
func (g *guard) separate() {
	var regions []*region
	var pitches []*nest.Expr
	for _, group := range g.Depend.Groups {
		var sites []site
		first := len(regions)
		for _, s := range g.sites {
			if g.Depend.GroupOf(s.access) != group {
				continue
			}
			sites = append(sites, s)
			i := slices.IndexFunc(regions[first:], func(r *region) bool { return r.array == s.access.Array })
			if i < 0 {
				i = len(regions) - first
				regions = append(regions, &region{array: s.access.Array, group: group, written: group.Written && g.written.Has(s.access.Array.Place)})
			}
			r := regions[first+i]
			if r.sites = append(r.sites, s); r.written && r.array.Fixed {
				g.refuse("it changes memory that its bounds or slices come from")
			}
		}
		if group.Written {
			pitches = append(pitches, g.dimensionsApart(group, sites))
		}
	}
	if slices.ContainsFunc(regions, func(r *region) bool { return r.array.Rows }) {
		g.separateRows(regions)
	} else {
		g.separatePairs(regions)
	}
	g.flush()
	tests := len(g.Guard)
	if g.bail(g.n.And(pitches...)); len(g.Guard) > tests {
		g.pitches = g.Guard[tests].(*nest.Bail)
	}
}

func (g *guard) separatePairs(regions []*region) {
	blockTests := 0
	for i, x := range regions {
		for _, y := range regions[:i] {
			if !x.written && !y.written || x.array.Constant || y.array.Constant || distinct(x.array, y.array) {
				continue
			}
			g.Doubtful = g.Doubtful || inOtherPasses(x, y)
			ways := []*nest.Expr{g.apart(x, y)}
			if x.group == y.group {
				ways = append(ways, g.n.Compare(ir.EQ, x.array.Base, y.array.Base))
			}
			if blockTests < maxBlockTests {
				if between := g.interleaved(x, y); between != nil {
					ways = append(ways, between)
					blockTests++
				}
			}
			g.conds = append(g.conds, g.n.Or(ways...))
		}
	}
}

// inOtherPasses reports whether loops inside the root touch two regions, but none touches both.
func inOtherPasses(x, y *region) bool {
	for _, a := range x.sites {
		for _, b := range y.sites {
			if first, second := a.scope.pass(), b.scope.pass(); first == nil || second == nil || first == second {
				return false
			}
		}
	}
	return true
}

// pass returns the outermost loop around the scope that is inside the root, if any.
func (s *scope) pass() (pass *nest.Loop) {
	for ; s.depth > 1; s = s.parent {
		pass = cmp.Or(s.loop, pass)
	}
	return pass
}

// distinct reports whether two arrays are certainly different memory.
func distinct(a, b *nest.Array) bool {
	x, y := a.Base, b.Base
	fresh := func(e *nest.Expr) bool {
		return e.Value != nil && (e.Value.Op == ir.OpAlloc || e.Value.Op == ir.OpScratch || e.Value.Op == ir.OpAlloca)
	}
	given := func(e *nest.Expr) bool {
		return e.Value != nil && (e.Value.Op == ir.OpGlobal || e.Value.Op == ir.OpLoad && e.Value.Flags.Has(ir.Invariant))
	}
	return x != y && (a.Temporary || b.Temporary || fresh(x) && (fresh(y) || given(y)) || fresh(y) && given(x))
}

// extent returns the bytes from lo up to hi that hold the given part of every site.
func (g *guard) extent(sites []site, part func(*nest.Access) poly.Poly) interval {
	var los, his []poly.Poly
	for _, s := range sites {
		p := part(s.access)
		los, his = append(los, g.capped(p.Scale(-1), s.scope).Scale(-1)), append(his, g.capped(p, s.scope).Plus(s.access.Size()))
	}
	return interval{g.n.Min(los...), g.n.Max(his...)}
}

func wholeOffset(a *nest.Access) poly.Poly { return a.Offset }

// below returns what is left of an offset under the first dimensions of a group,
// and the distance in bytes between neighbours in the last of those.
func (g *guard) below(group *depend.Group, dimensions int) (rest func(*nest.Access) poly.Poly, pitch poly.Poly) {
	var unit int64
	for _, a := range group.Accesses {
		unit = poly.GCD(unit, g.Depend.Subscripts(a, dimensions)[dimensions-1].Content())
	}
	rest = func(a *nest.Access) poly.Poly { return g.Depend.Subscripts(a, dimensions)[dimensions] }
	return rest, group.Strides[dimensions-1].Scale(unit)
}

// dimensionsApart returns whether no row reaches into the next. Of two unrelated
// strides, either may be the greater: the heads of an attention layer lie side by side.
func (g *guard) dimensionsApart(group *depend.Group, sites []site) *nest.Expr {
	var slacks, pitches []poly.Poly
	slack := func(pitch poly.Poly, rest func(*nest.Access) poly.Poly) poly.Poly {
		row := g.extent(sites, rest)
		return pitch.Sub(row.hi).Add(row.lo)
	}
	for d := range group.Strides {
		if rest, pitch := g.below(group, d+1); len(pitch) > 0 {
			g.magnitudes.add(pitch)
			slacks, pitches = append(slacks, slack(pitch, rest)), append(pitches, pitch)
			// A size that bounds a loop too, but not this row, is no leading dimension.
			g.Doubtful = g.Doubtful || g.Depend.IsCount(pitch) && slices.ContainsFunc(sites, func(s site) bool {
				return !g.seemsWithin(g.upper(rest(s.access), s.scope), pitch)
			})
		}
	}
	if len(group.Strides) != 2 || len(pitches) != 2 || slices.ContainsFunc(pitches, func(p poly.Poly) bool { return len(p) > 1 || p[0].Mono[1] != 0 }) {
		return g.allHold(slacks)
	}
	innermost, _ := g.below(group, 2)
	withoutSecond := func(a *nest.Access) poly.Poly {
		return a.Offset.Sub(g.Depend.Subscripts(a, 2)[1].Mul(group.Strides[1]))
	}
	both := func(x, y poly.Poly) *nest.Expr { return g.n.And(g.n.Holds(x), g.n.Holds(y)) }
	return g.n.Or(both(slacks[0], slacks[1]), both(slack(pitches[1], withoutSecond), slack(pitches[0], innermost)))
}

// seemsWithin reports whether p <= q for large counts, going by their terms.
func (g *guard) seemsWithin(p, q poly.Poly) bool {
	room, _ := q.Sub(p).SplitConst()
	return !slices.ContainsFunc(room, func(t poly.Term) bool { return t.Coef < 0 && g.Depend.IsCount(poly.Poly{t}) })
}

func (g *guard) start(r *region) poly.Poly {
	return g.n.Symbol(g.n.Op(ir.OpPtrToInt, ir.I64, r.array.Base))
}

// apart returns whether one region ends before the other starts.
func (g *guard) apart(x, y *region) *nest.Expr {
	xs, ys, gap := g.extent(x.sites, wholeOffset), g.extent(y.sites, wholeOffset), g.start(y).Sub(g.start(x))
	after, before := gap.Add(ys.lo).Sub(xs.hi), xs.lo.Sub(ys.hi).Sub(gap)
	either := g.n.Op(ir.OpAnd, ir.I64, g.n.Index(after), g.n.Index(before))
	return g.n.Compare(ir.SGE, either, g.n.Const(ir.I64, 0))
}

// columns describes a region as rows that lie pitch bytes apart; a region that is
// one row has no pitch.
func (g *guard) columns(r *region) (row interval, pitch poly.Poly) {
	if len(r.group.Strides) > 0 {
		rest, pitch := g.below(r.group, 1)
		g.magnitudes.add(pitch)
		return g.extent(r.sites, rest), pitch
	}
	var widest int64
	for _, s := range r.sites {
		varying, _ := s.access.Offset.SplitInvariant()
		for _, t := range varying {
			if step := max(t.Coef, -t.Coef); step > s.access.Size() {
				widest = max(widest, step)
			}
		}
	}
	return g.extent(r.sites, func(a *nest.Access) poly.Poly {
		return slices.DeleteFunc(slices.Clone(a.Offset), func(t poly.Term) bool { return widest > 0 && t.Coef%widest == 0 })
	}), poly.Const(widest)
}

// interleaved returns whether two regions are different columns of one matrix, or
// nil if they cannot be.
func (g *guard) interleaved(x, y *region) *nest.Expr {
	xRow, pitch := g.columns(x)
	yRow, yPitch := g.columns(y)
	switch {
	case len(pitch)+len(yPitch) == 0:
		return nil
	case len(pitch) == 0:
		pitch = yPitch
	case len(yPitch) == 0:
		yPitch = pitch
	}
	n := g.n
	same := n.And(n.AtMost(pitch, yPitch), n.AtMost(yPitch, pitch), n.Holds(pitch.Plus(-1)),
		n.AtMost(xRow.hi.Sub(xRow.lo).Add(yRow.hi).Sub(yRow.lo), pitch))
	if possible, known := same.Int(); known && possible == 0 || slices.Equal(xRow.hi.Sub(xRow.lo), pitch) {
		return nil
	}
	// Adding the pitch to a negative remainder gives the column where y starts.
	distance := g.start(y).Add(yRow.lo).Sub(g.start(x)).Sub(xRow.lo)
	remainder := n.Op(ir.OpSRem, ir.I64, n.Index(distance), n.Index(n.Max(pitch, poly.Const(1))))
	negative := n.Compare(ir.SLT, remainder, n.Const(ir.I64, 0))
	column := n.Op(ir.OpAdd, ir.I64, remainder, n.Choose(negative, n.Index(pitch), n.Const(ir.I64, 0)))
	return n.And(same, n.Compare(ir.SGE, column, n.Index(xRow.hi.Sub(xRow.lo))),
		n.Compare(ir.SLE, column, n.Index(pitch.Sub(yRow.hi).Add(yRow.lo))))
}
