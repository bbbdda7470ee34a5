package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

const (
	// tileRowBytes is the run of a row that keeps the hardware's prefetching going.
	tileRowBytes = 4096
	// leastTileSide keeps what a tile shares with its neighbours small beside the tile.
	leastTileSide = 8
	// mostTileLag bounds how far a tile's last step is behind its first.
	mostTileLag = 64
	// A grid is tiled if it has this many times the bytes of its threads' second caches.
	leastGridCaches = 2
)

// A timeTiling takes a tile of a grid through several steps while it is in the cache. The
// tile moves back a little with each step, so it needs only tiles that are before it.
type timeTiling struct {
	*planner
	*rewrite.Sweeps
	steps *nest.Loop
	// sides holds a tile's size along each axis, and counts the tiles there.
	sides, counts []poly.Poly
	// depth is the steps of a tile, and layers how many tiles lie on top of each other.
	depth, layers poly.Poly
	// bytes is the size of the grid, as a double.
	bytes *nest.Expr
}

// offerTimeTiles adds a version of a loop over time steps for grids that outgrow the caches.
func (p *planner) offerTimeTiles(b *band) {
	l := b.loops[0]
	if p.Compact || b.independent || l.IsInnermost() || len(l.Carried()) > 0 || len(l.Lo) > 1 || b.best.Regroups || b.best.skews() ||
		slices.ContainsFunc(b.sites, func(s nest.Site) bool { return s.Writes && s.Access.Uses.Has(l.Counter.Place) }) {
		return
	}
	sweeps := p.Sweeps(b.outer, l)
	// Without a skew there are no neighbours, and interchange does better.
	if sweeps == nil || sweeps.Axes[0].Skew == 0 {
		return
	}
	t := &timeTiling{planner: p, Sweeps: sweeps, steps: l}
	if !t.chooseSizes() {
		return
	}
	pays := t.pays()
	if holds, known := pays.Int(); known && holds == 0 {
		return
	}
	tiles := t.tiles(b.outer)
	if tiles.Regroups {
		return
	}
	c := p.whenever(b, pays, tiles)
	c.Notes = append(c.Notes, Note{Source: l.Counter.Source, Skews: true, Text: "tiled in time when its grid is larger than the cache: several steps run on a part of it"})
	b.offer(c)
}

// whenever returns a version of a band that runs special if cond holds. Otherwise it leaves
// the work to the source's loops, if they follow, or else to the best plan so far.
func (p *planner) whenever(b *band, cond *nest.Expr, special *choice) *choice {
	c := version(cond, special, b.best)
	if p.Ahead && len(b.outer) == 0 {
		c.build = func() []nest.Stmt { return append([]nest.Stmt{&nest.Bail{OK: cond, Quiet: true}}, special.build()...) }
	}
	return c
}

func (o *Outcome) skews() bool {
	return slices.ContainsFunc(o.Notes, func(n Note) bool { return n.Skews })
}

// pointBytes returns the bytes that sweeps touch for one position on their axes, and for one
// element of their grid. An array with several stores has as many fields.
func (p *planner) pointBytes(s *rewrite.Sweeps, axes int) (point poly.Poly, element int64) {
	stores := map[*nest.Array][]*nest.Access{}
	var arrays []*nest.Access
	for _, site := range s.Sites {
		a := site.Access
		if len(site.Loops) == 0 || !a.Uses.Has(site.Loops[len(site.Loops)-1].Counter.Place) {
			continue
		}
		if !slices.ContainsFunc(arrays, func(known *nest.Access) bool { return known.Array == a.Array }) {
			arrays = append(arrays, a)
		}
		if site.Writes && a.Uses.Has(s.Grid[0].Counter.Place) && !slices.Contains(stores[a.Array], a) {
			stores[a.Array] = append(stores[a.Array], a)
		}
	}
	for _, a := range arrays {
		element += a.Size() * int64(max(len(stores[a.Array]), 1))
	}
	point = poly.Const(max(element, 1))
	for _, l := range s.Grid[axes:] {
		if span := l.Spans()[0]; len(p.Uses(span)) == 0 {
			point = point.Mul(p.Max(p.Min(span, poly.Const(1<<20)), poly.Const(1)))
		}
	}
	return point, max(element, 1)
}

func (p *planner) double(x poly.Poly) *nest.Expr {
	if c, ok := x.Const(); ok {
		return p.Outside(ir.ConstFloat(ir.Double, float64(c)))
	}
	return p.Op(ir.OpSIToFP, ir.Double, p.Index(x))
}

// chooseSizes makes one step of a tile fill half a cache.
func (t *timeTiling) chooseSizes() bool {
	point, element := t.pointBytes(t.Sweeps, len(t.Axes))
	if point.IsWild() || len(t.Grid) > len(t.Axes)+2 {
		return false
	}
	cache := t.CPU.L2
	if len(t.Grid) == 1 {
		cache = t.CPU.L1
	}
	points := t.Div(constant(cache/2), t.Max(point, constant(1)))
	var skew int64
	for _, axis := range t.Axes {
		skew = max(skew, axis.Skew, axis.Spread)
	}
	least := poly.Const(max(leastTileSide, 2*skew))
	t.sides = []poly.Poly{points}
	if len(t.Axes) == 2 {
		across := t.Max(t.Div(poly.Const(min(tileRowBytes*2, int64(cache)/32)), poly.Const(element)), least)
		if len(t.Grid) > 2 {
			root := t.Op(ir.OpFPToSI, ir.I64, t.Op(ir.OpSqrt, ir.Double, t.double(points)))
			across = t.Max(t.Div(t.Opaque(root), constant(4)).Scale(4), least)
		}
		t.sides = []poly.Poly{t.Div(points, across), across}
	}
	t.sides[0] = t.Max(t.Div(t.sides[0], constant(4)).Scale(4), least) // whole tiles of rows
	t.depth = t.Div(t.Min(append(slices.Clone(t.sides), constant(mostTileLag))...), poly.Const(skew))
	t.layers = t.CeilDiv(t.Min(t.steps.Spans()...), t.depth)
	t.bytes = t.double(point)
	for d, axis := range t.Axes {
		extent := axis.Hi.Sub(axis.Lo)
		t.bytes = t.Op(ir.OpFMul, ir.Double, t.bytes, t.double(extent))
		t.counts = append(t.counts, t.CeilDiv(extent.Add(t.depth.Plus(-1).Scale(axis.Skew)).Plus(axis.Spread), t.sides[d]))
	}
	return true
}

// pays returns whether the grid is too large for the caches, and has tiles enough for the threads.
func (t *timeTiling) pays() *nest.Expr {
	enough := float64(leastGridCaches * t.CPU.L2)
	extents := constant(1)
	for _, axis := range t.Axes {
		extents = extents.Mul(axis.Hi.Sub(axis.Lo))
	}
	point, _ := t.pointBytes(t.Sweeps, len(t.Axes))
	if bytes, known := extents.Mul(point).Const(); known && float64(bytes) < enough {
		return t.Bool(false)
	}
	least := t.Outside(ir.ConstFloat(ir.Double, enough))
	pays := t.And(t.Runs(), t.Holds(t.Min(t.steps.Spans()...).Plus(-2)), t.Compare(ir.FOGE, t.bytes, least))
	if !t.Threads {
		return pays
	}
	threads := t.Op(ir.OpThreads, ir.I64, t.Const(ir.I64, 0))
	abreast := t.layers
	if len(t.Axes) == 2 {
		abreast = abreast.Mul(t.counts[1])
	}
	return t.Choose(pays, t.And(t.Compare(ir.SLE, threads, t.Index(t.Min(abreast, t.counts[0]))),
		t.Compare(ir.FOGE, t.bytes, t.Op(ir.OpFMul, ir.Double, least, t.Op(ir.OpSIToFP, ir.Double, threads)))), t.Bool(false))
}

// tiles goes through the tiles by diagonals. A tile needs at most the next one along each axis
// from the layer below, so with layers that far apart those of a diagonal are independent.
func (t *timeTiling) tiles(outer []*nest.Loop) *choice {
	diagonal, first, layer := t.NewCounter(nil), t.NewCounter(t.steps.Counter.Source), t.NewCounter(nil)
	apart, others := int64(len(t.Axes)+1), poly.Poly(nil)
	if len(t.Axes) == 2 {
		others = t.counts[1].Plus(-1)
	}
	reach := t.layers.Plus(-1).Scale(apart).Add(others)
	left := diagonal.Poly().Sub(first.Poly())
	diagonals := nest.Range(diagonal, nil, reach.Add(t.counts[0]))
	abreast := &nest.Loop{Counter: first, Lo: []poly.Poly{nil, diagonal.Poly().Sub(reach)}, Hi: []poly.Poly{t.counts[0], diagonal.Poly().Plus(1)}}
	abreast.Work = t.Outside(ir.ConstFloat(ir.Double, 1<<30))
	layers := nest.Range(layer, t.CeilDiv(t.Max(left.Sub(others), nil), poly.Const(apart)), t.Min(t.layers, t.Div(left, poly.Const(apart)).Plus(1)))

	step := t.NewCounter(nil)
	done := layer.Poly().Mul(t.depth)
	within := &nest.Loop{Counter: step, Lo: []poly.Poly{nil}, Hi: []poly.Poly{t.depth, t.Min(t.steps.Spans()...).Sub(done)}}
	now := nest.Range(t.steps.Counter, t.steps.Lo[0].Add(done).Add(step.Poly()), t.steps.Lo[0].Add(done).Add(step.Poly()).Plus(1))
	var parts []rewrite.Part
	for d, number := range []poly.Poly{first.Poly(), left.Sub(layer.Poly().Scale(apart))}[:len(t.Axes)] {
		start := t.Axes[d].Lo.Add(number.Mul(t.sides[d])).Sub(step.Poly().Scale(t.Axes[d].Skew))
		parts = append(parts, rewrite.Part{Start: start, Size: t.sides[d], Estimate: nest.UnknownTrips})
	}
	loops := []*nest.Loop{diagonals, abreast, layers, within, now}
	inner := t.alone(nest.Inside(outer, loops...), t.Within(parts...))
	return &choice{inner.cycles, func() []nest.Stmt { return rewrite.Wrap(loops, inner.build()...) }, inner.Outcome}
}
