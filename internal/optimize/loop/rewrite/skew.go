package rewrite

import (
	"math"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxSweptSites bounds the accesses of sweeps, as pairs of them are tested.
const maxSweptSites = 120

// Sweeps are statements that each go over a grid, or an edge of it, and need the ones before
// them only nearby. So each can follow the others over a part of the grid, a little behind.
type Sweeps struct {
	r    *Rewriter
	list []*sweep
	// depth counts the loops around the body of the grid.
	depth int
	// Grid is the band of a deepest sweep. Axes describes the first one or two of its loops.
	Grid []*nest.Loop
	Axes []Axis
	// Sites holds those of all sweeps.
	Sites []nest.Site
}

// An Axis is a dimension along which sweeps can be cut.
type Axis struct {
	// Lo and Hi enclose the positions of all sweeps.
	Lo, Hi poly.Poly
	// Spread is how far the last sweep is behind the first, and Skew how far each step is behind the one before.
	Spread, Skew int64
}

type sweep struct {
	stmt  nest.Stmt
	band  []*nest.Loop
	sites []nest.Site
	// places is nil for an assignment, which is repeated in each part.
	places []place
}

// A place is where a sweep is along an axis: at the counter of one of its loops, or always at one position.
type place struct {
	loop *nest.Loop
	at   poly.Poly
	lag  int64
}

// Sweeps returns the body of a loop over steps as sweeps, or nil.
func (r *Rewriter) Sweeps(outer []*nest.Loop, steps *nest.Loop) *Sweeps {
	s, moving := r.sweeps(nest.Inside(outer, steps), steps.Body), nest.Writes(steps)
	if s == nil {
		return nil
	}
	for d := range min(len(s.Grid), 2) {
		if !s.place(d, moving) || !s.findLags(d, moving) {
			break
		}
	}
	if s.Axes == nil {
		return nil
	}
	return s
}

func (r *Rewriter) sweeps(outer []*nest.Loop, stmts []nest.Stmt) *Sweeps {
	s := &Sweeps{r: r, depth: len(outer)}
	for i, stmt := range stmts {
		each := &sweep{stmt: stmt, sites: r.Sites(outer, stmt)}
		if l, ok := stmt.(*nest.Loop); ok && l.While == nil {
			if each.band = Band(l); len(each.band) > len(s.Grid) {
				s.Grid = each.band
			}
		}
		if !r.keepsToItself(stmts, i) {
			return nil
		}
		s.list, s.Sites = append(s.list, each), append(s.Sites, each.sites...)
	}
	if s.depth += len(s.Grid); s.Grid == nil || len(s.Sites) > maxSweptSites {
		return nil
	}
	return s
}

// keepsToItself reports whether statement i shares no variable with the others, unless
// it is an assignment that gives the same each time.
func (r *Rewriter) keepsToItself(stmts []nest.Stmt, i int) bool {
	others := slices.Concat(stmts[:i], stmts[i+1:])
	for a := range nest.All[*nest.Assign](stmts[i : i+1]) {
		switch v := a.Var.Place; {
		case nest.Writes(others...).Has(v) || r.Live.Has(v):
			return false
		case a == stmts[i] && (len(a.Var.Carried) > 0 || slices.ContainsFunc(r.Sites(nil, a), func(s nest.Site) bool { return nest.Writes(others...).Has(s.Access.Array.Place) })):
			return false
		case a != stmts[i] && r.Reads(others...).Has(v):
			return false
		}
	}
	return true
}

// place finds where each sweep is along axis d, and reports whether all can be cut there.
func (s *Sweeps) place(d int, moving nest.Set) bool {
	for _, each := range s.list {
		if _, ok := each.stmt.(*nest.Assign); ok {
			continue
		}
		p, ok := s.placeOf(each, d)
		if p.loop != nil {
			ok = ok && len(p.loop.Carried()) == 0 && !s.r.Uses(p.loop.Bounds()...).Meets(moving) && (d == 0 || s.keepsOrder(each, p))
		} else {
			ok = ok && !s.r.Uses(p.at).Meets(moving)
		}
		if each.places = append(each.places, p); !ok {
			return false
		}
	}
	return true
}

// placeOf takes a sweep of fewer dimensions than the grid to be where it stores. That is
// a guess, but only the lags rest on it, and they are worked out exactly.
func (s *Sweeps) placeOf(each *sweep, d int) (_ place, ok bool) {
	at := slices.IndexFunc(each.sites, func(site nest.Site) bool { return site.Writes })
	if len(each.band) == len(s.Grid) || d == 0 && len(each.band) > 0 && at >= 0 && len(each.sites[at].Loops) >= s.depth {
		return place{loop: each.band[d], at: each.band[d].Counter.Poly()}, true
	}
	if at < 0 || slices.ContainsFunc(each.sites, func(site nest.Site) bool { return len(site.Loops) >= s.depth }) {
		return place{}, false
	}
	store := each.sites[at].Access
	for _, other := range s.list {
		model := slices.IndexFunc(other.sites, func(site nest.Site) bool { return site.Access.Array == store.Array })
		if len(other.band) < len(s.Grid) || model < 0 {
			continue
		}
		subscript := func(a *nest.Access) poly.Poly {
			if a.Array.Rows && d == 0 {
				return a.Row
			}
			return a.Offset
		}
		_, rest := subscript(store).SplitInvariant()
		var p place
		for e := 0; e <= d; e++ {
			stride := subscript(other.sites[model].Access).Coef(other.band[e].Counter.Atom)
			if p = (place{at: quotient(rest, stride)}); len(stride) == 0 {
				continue
			}
			if k := slices.IndexFunc(each.band, func(l *nest.Loop) bool { return slices.Equal(subscript(store).Coef(l.Counter.Atom), stride) }); k >= 0 {
				p = place{loop: each.band[k], at: each.band[k].Counter.Poly()}
			} else {
				rest = rest.Sub(p.at.Mul(stride))
			}
		}
		return p, p.loop == nil || d == 1 || p.loop == each.band[0]
	}
	return place{}, false
}

// quotient returns about how many strides p is.
func quotient(p, stride poly.Poly) (q poly.Poly) {
	if len(stride) == 0 {
		return nil
	}
	multiples, _ := p.Divide(stride[0].Mono)
	for _, t := range multiples {
		if t.Coef = int64(math.Round(float64(t.Coef) / float64(stride[0].Coef))); t.Coef != 0 {
			q = append(q, t)
		}
	}
	return q
}

// keepsOrder reports whether no iteration of a sweep needs one that is further along the second axis.
func (s *Sweeps) keepsOrder(each *sweep, p place) bool {
	if first := each.band[0]; first != p.loop {
		return len(first.Carried()) == 0 &&
			!s.r.Depend.Any(each.sites, each.sites, depend.Relation{Moving: nest.Writes(first), Later: first.Counter, Lead: &depend.Lead{First: p.at, Second: p.at}})
	}
	return true
}

// findLags adds axis d, if no sweep needs another that is far away along it.
func (s *Sweeps) findLags(d int, moving nest.Set) bool {
	placed := slices.DeleteFunc(slices.Clone(s.list), func(each *sweep) bool { return each.places == nil })
	ok := true
	lag := func(first, second *sweep) (lag int64) {
		for _, x := range first.sites {
			for _, y := range second.sites {
				if ok {
					lag, ok = s.r.Depend.Lag(x, y, first.places[d].at, second.places[d].at, depend.Relation{Moving: moving}, lag)
				}
			}
		}
		return first.places[d].lag + lag
	}
	var axis Axis
	for i, each := range placed {
		p := &each.places[d]
		for _, earlier := range placed[:i] {
			p.lag = max(p.lag, lag(earlier, each))
		}
		axis.Spread = max(axis.Spread, p.lag)
		for _, next := range placed[:i+1] {
			axis.Skew = max(axis.Skew, lag(each, next)-next.places[d].lag)
		}
	}
	if ok {
		s.addAxis(d, axis)
	}
	return ok
}

func (s *Sweeps) addAxis(d int, axis Axis) {
	var los, his []poly.Poly
	for _, each := range s.list {
		if each.places == nil {
			continue
		}
		if p := each.places[d]; p.loop != nil {
			los, his = append(los, p.loop.Lo[0]), append(his, p.loop.Hi[0])
		} else {
			los, his = append(los, p.at), append(his, p.at.Plus(1))
		}
	}
	axis.Lo, axis.Hi = s.r.Min(los...), s.r.Max(his...)
	s.Axes = append(s.Axes, axis)
}

// Runs returns whether no loop that is cut is empty. The axes then span real elements.
func (s *Sweeps) Runs() *nest.Expr {
	runs := s.r.Bool(true)
	for _, each := range s.list {
		for _, p := range each.places[:min(len(each.places), len(s.Axes))] {
			if p.loop != nil {
				runs = s.r.And(runs, s.r.Runs(p.loop))
			}
		}
	}
	return runs
}

// A Part is the positions along an axis from Start on. It has about Estimate of them.
type Part struct {
	Start, Size poly.Poly
	Estimate    float64
}

// Within returns the statements for a part of the first axes, each sweep behind by its lag.
func (s *Sweeps) Within(parts ...Part) (stmts []nest.Stmt) {
	for _, each := range s.list {
		stmts = append(stmts, s.cut(each, parts...)...)
	}
	return stmts
}

func (s *Sweeps) cut(each *sweep, parts ...Part) []nest.Stmt {
	r, cut, inside := s.r, map[*nest.Counter]Part{}, s.r.Bool(true)
	for d, p := range each.places[:min(len(each.places), len(parts))] {
		part := parts[d]
		if part.Start = part.Start.Plus(-p.lag); p.loop != nil {
			cut[p.loop.Counter] = part
		} else {
			inside = r.And(inside, r.AtMost(part.Start, p.at), r.AtMost(p.at.Plus(1), part.Start.Add(part.Size)))
		}
	}
	return nest.Branch(inside, nest.Transform(nil, []nest.Stmt{each.stmt}, func(_ []*nest.Loop, stmt nest.Stmt) []nest.Stmt {
		if l, ok := stmt.(*nest.Loop); ok {
			if part, isCut := cut[l.Counter]; isCut {
				l.Lo, l.Hi = append(slices.Clip(l.Lo), part.Start), append(slices.Clip(l.Hi), part.Start.Add(part.Size))
				l.Estimate = part.Estimate
			}
		}
		return []nest.Stmt{stmt}
	}), nil)
}
