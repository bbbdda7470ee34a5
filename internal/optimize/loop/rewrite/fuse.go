package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A Pipeline is nests that feed each other. They can run on one strip of rows after the other, if
// each also computes the rows around the strip that later ones need. Strips are then
// independent, and the arrays that nothing else sees shrink to a buffer.
type Pipeline struct {
	*Sweeps
	// Halo is the most rows that a nest computes beyond its strip.
	Halo    int64
	Buffers []Buffer
	// Valid says when it stands for the nests.
	Valid *nest.Expr
	halos map[*sweep]halo
}

type halo struct{ before, after int64 }

// A Buffer is the part of an array that a strip touches: for one that is just row r, the
// bytes from r*Stride + Lo up to r*Stride + Hi.
type Buffer struct {
	Array          *nest.Array
	Elem           *ir.Type
	Stride, Lo, Hi poly.Poly
	// Cleared says that the nests may read elements that none of them has written.
	Cleared bool
}

// Pipeline returns a whole tree as a pipeline, or nil.
func (r *Rewriter) Pipeline(stmts []nest.Stmt) *Pipeline {
	s, moving := r.sweeps(nil, stmts), nest.Writes(stmts...)
	if s == nil || !s.place(0, moving) {
		return nil
	}
	s.addAxis(0, Axis{})
	p := &Pipeline{Sweeps: s, Valid: s.Runs(), halos: map[*sweep]halo{}}
	for k, each := range slices.Backward(s.list) {
		for _, later := range s.list[k:] {
			if !p.feeds(each, later, moving) {
				return nil
			}
		}
	}
	for k, each := range s.list {
		h := p.halos[each]
		if p.Halo = max(p.Halo, h.before+h.after); h != (halo{}) && !p.isRepeatable(k, moving) {
			return nil
		}
	}
	for _, array := range r.Arrays {
		if array.Intermediate && !p.addBuffer(array) {
			return nil
		}
	}
	return p
}

// feeds widens a sweep by what a later one needs of it. It reports whether all else that they share stays within a row.
func (p *Pipeline) feeds(first, second *sweep, moving nest.Set) bool {
	if first.places == nil || second.places == nil {
		return true
	}
	at, other, relation := first.places[0].at, second.places[0].at, depend.Relation{Moving: moving}
	for _, x := range first.sites {
		for _, y := range second.sites {
			same := x.Access.Array == y.Access.Array
			flows, private := same && first != second && x.Writes && !y.Writes, x.Access.Array.Intermediate || y.Access.Array.Intermediate
			if private && (!same || first != second && !flows) || !p.r.Depend.Conflict(x, y, relation) {
				continue
			}
			after, afterOK := p.r.Depend.Lag(x, y, at, other, relation, 0)
			before, beforeOK := p.r.Depend.Lag(y, x, other, at, relation, 0)
			switch own, needed, near := p.halos[first], p.halos[second], afterOK && beforeOK; {
			case near && flows:
				p.halos[first] = halo{max(own.before, needed.before+before), max(own.after, needed.after+after)}
			case near && before+after == 0:
			case same:
				return false
			default:
				p.keepApart(x, y)
			}
		}
	}
	return true
}

func (p *Pipeline) keepApart(x, y nest.Site) {
	p.Valid = p.r.And(p.Valid, p.r.Compare(ir.NE, x.Access.Array.Base, y.Access.Array.Base))
}

// isRepeatable reports whether two strips can both run a row of sweep k. They may then store to one
// element of the caller's, even on two threads, but only ever its final value.
func (p *Pipeline) isRepeatable(k int, moving nest.Set) bool {
	for _, x := range p.list[k].sites {
		if x.Access.Array.Intermediate {
			continue
		}
		if x.Writes && !p.storesOnce(x) {
			return false
		}
		for j, other := range p.list {
			for _, y := range other.sites {
				switch {
				case y.Access.Array.Intermediate || !p.r.Depend.Conflict(x, y, depend.Relation{Moving: moving}):
				case x.Access.Array != y.Access.Array:
					p.keepApart(x, y)
				case !y.Writes && j > k, !x.Writes && j < k, x.Writes && y.Writes && j == k && x.Order == y.Order:
				default:
					return false
				}
			}
		}
	}
	return true
}

// storesOnce reports whether each run of a store has its own element, and comes after no loop that could leave partial sums there.
func (p *Pipeline) storesOnce(store nest.Site) bool {
	return !slices.ContainsFunc(store.Loops, func(l *nest.Loop) bool {
		return l == store.Loops[len(store.Loops)-1] && !l.IsInnermost() || !p.r.Independent([]nest.Site{store}, store.Loops[0], l)
	})
}

func (p *Pipeline) addBuffer(array *nest.Array) bool {
	r, w := p.r, Buffer{Array: array}
	var los, his []poly.Poly
	for k, each := range p.list {
		for _, site := range each.sites {
			a := site.Access
			if a.Array != array {
				continue
			}
			if each.places == nil || !r.IsPlain(a.Offset) || w.Elem != nil && a.Type != w.Elem || a.Type.IsVector() {
				return false
			}
			if w.Stride == nil {
				w.Elem, w.Stride = a.Type, p.strideOf(array)
			}
			rest, h := a.Offset.Sub(each.places[0].at.Mul(w.Stride)), p.halos[each]
			lo, hi, ok := p.extent(rest, site.Loops, each.places[0].loop)
			if !ok || len(w.Stride) == 0 || w.Stride.Content()%a.Size() != 0 || a.Offset.Content()%a.Size() != 0 {
				return false
			}
			los, his = append(los, lo.Sub(w.Stride.Scale(h.before))), append(his, hi.Add(w.Stride.Scale(h.after)).Plus(a.Size()))
			w.Cleared = w.Cleared || !site.Writes && !slices.ContainsFunc(p.list[:k], func(earlier *sweep) bool { return p.covers(earlier, site) })
		}
	}
	if los == nil {
		return false
	}
	w.Lo, w.Hi = r.Min(los...), r.Max(his...)
	p.Valid, p.Buffers = r.And(p.Valid, r.Holds(w.Stride.Plus(-1))), append(p.Buffers, w)
	return true
}

// strideOf returns the bytes from one row of an array to the next, by the first sweep that goes through its rows.
func (p *Pipeline) strideOf(array *nest.Array) poly.Poly {
	for _, each := range p.list {
		for _, site := range each.sites {
			if site.Access.Array == array && each.places != nil && each.places[0].loop != nil {
				return site.Access.Offset.Coef(each.places[0].loop.Counter.Atom)
			}
		}
	}
	return nil
}

// extent returns the least and the greatest that an offset is within a row, if those are the same for all rows.
func (p *Pipeline) extent(offset poly.Poly, loops []*nest.Loop, rows *nest.Loop) (lo, hi poly.Poly, ok bool) {
	r := p.r
	lo, hi = offset, offset
	for _, l := range slices.Backward(loops) {
		step := offset.Coef(l.Counter.Atom)
		if len(step) == 0 {
			continue
		}
		if rows != nil && l.Counter == rows.Counter || len(r.Uses(l.Bounds()...)) > 0 {
			return nil, nil, false
		}
		first, last, size := l.Lo[0], r.Min(l.Hi...).Plus(-1), step
		if step[0].Coef < 0 {
			first, last, size = last, first, step.Scale(-1)
		}
		p.Valid = r.And(p.Valid, r.Holds(size), r.Runs(l))
		lo, hi = lo.Substitute(l.Counter.Atom, first), hi.Substitute(l.Counter.Atom, last)
	}
	return lo, hi, lo.IsInvariant() && hi.IsInvariant()
}

// covers reports whether a sweep certainly stores each element that a load reads.
func (p *Pipeline) covers(each *sweep, load nest.Site) bool {
	return slices.ContainsFunc(each.sites, func(store nest.Site) bool {
		if !store.Writes || store.Access.Array != load.Access.Array || len(store.Conds) > 0 || len(store.Loops) == 0 {
			return false
		}
		// Find the iteration that stores it.
		_, start := store.Access.Offset.SplitInvariant()
		left, domain := load.Access.Offset.Sub(start), nest.DomainOf(load.Loops)
		for _, l := range store.Loops {
			stride := store.Access.Offset.Coef(l.Counter.Atom)
			at := quotient(left, stride)
			if left = left.Sub(at.Mul(stride)); l.While != nil || len(p.r.Uses(l.Bounds()...)) > 0 ||
				slices.ContainsFunc(l.Domain(), func(c poly.Poly) bool { return !domain.Implies(c.Substitute(l.Counter.Atom, at)) }) {
				return false
			}
		}
		return len(left) == 0
	})
}

// Strip returns the statements for some rows.
func (p *Pipeline) Strip(rows Part) (stmts []nest.Stmt) {
	for _, each := range p.list {
		h := p.halos[each]
		stmts = append(stmts, p.cut(each, Part{rows.Start.Plus(-h.before), rows.Size.Plus(h.before + h.after), rows.Estimate})...)
	}
	return stmts
}
