package depend

import (
	"encoding/binary"
	"iter"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// maxSystems bounds the work on one nest. Past it, accesses that are not apart at a glance conflict.
const maxSystems = 4000

// A Relation says how two runs of statements stand to each other.
type Relation struct {
	// Moving holds the places that may differ between the two; all others are equal.
	Moving nest.Set
	// Later, if not nil, is a counter that is greater in the second.
	Later *nest.Counter
	// Within, if not zero, is the most that Later may be greater by.
	Within int64
	Lead   *Lead
}

// Conflict reports whether first and second, one of them a store, may touch the
// same byte in runs that are so related.
func (a *Analysis) Conflict(first, second nest.Site, r Relation) bool {
	if !first.Writes && !second.Writes || !first.Access.Array.Peers.Has(second.Access.Array.Place) {
		return false
	}
	if a.GroupOf(first.Access) != a.GroupOf(second.Access) {
		return false
	}
	prime := func(p poly.Poly) poly.Poly {
		return p.Rename(func(atom poly.Atom) poly.Atom {
			if atom.IsVariable() && a.n.Depends(atom, r.Moving) {
				return atom.Primed()
			}
			return atom
		})
	}
	var zero []poly.Poly
	var domain poly.Domain
	firstSubs, secondSubs := a.subscripts(first.Access), a.subscripts(second.Access)
	for i, sub := range firstSubs {
		gap := sub.Sub(prime(secondSubs[i]))
		if size := first.Access.Size(); i == len(firstSubs)-1 && (size != second.Access.Size() || gap.Content()%size != 0) {
			domain = append(domain, gap.Plus(size-1), gap.Scale(-1).Plus(second.Access.Size()-1))
			break
		}
		rest, c := gap.SplitConst()
		if step := rest.Content(); step == 0 && c != 0 || step != 0 && c%step != 0 || r.Later != nil && pins(gap, r.Later.Atom) {
			return false
		}
		zero = append(zero, gap)
	}
	if len(a.solved) > maxSystems {
		return true
	}
	if r.Later != nil {
		ahead := poly.Of(r.Later.Atom.Primed()).Sub(r.Later.Poly())
		if domain = append(domain, ahead.Plus(-1)); r.Within > 0 {
			domain = append(domain, poly.Const(r.Within).Sub(ahead))
		}
	}
	if r.Lead != nil {
		domain = append(domain, r.Lead.First.Sub(prime(r.Lead.Second)).Plus(-1))
	}
	domain = append(domain, domainOf(first)...)
	for _, c := range domainOf(second) {
		domain = append(domain, prime(c))
	}
	// The planner asks the same of many arrangements of the loops.
	key := system{first.Access, second.Access, keyOf(zero), keyOf(domain)}
	meet, known := a.solved[key]
	if !known {
		meet = poly.Feasible(a.withWraps(zero, domain, first.Access.Offset.Add(first.Access.Row), second.Access.Offset.Add(second.Access.Row), prime))
		a.solved[key] = meet
	}
	return meet
}

// A system is the constraints under which two accesses meet.
type system struct {
	first, second *nest.Access
	zero, domain  string
}

func keyOf(polys []poly.Poly) string {
	var key []byte
	for _, p := range polys {
		own := p.Key()
		key = append(binary.AppendUvarint(key, uint64(len(own))), own...)
	}
	return string(key)
}

// pins reports whether gap is zero only where x equals its primed self.
func pins(gap poly.Poly, x poly.Atom) bool {
	return len(gap) == 2 && gap[0].Coef == -gap[1].Coef && gap[0].Mono == poly.Monomial{x.Primed()} && gap[1].Mono == poly.Monomial{x}
}

func domainOf(s nest.Site) poly.Domain {
	d := nest.DomainOf(s.Loops)
	for _, cond := range s.Conds {
		if cond.Kind == nest.KindHolds {
			d = append(d, cond.Poly)
		}
	}
	return d
}

func (a *Analysis) subscripts(access *nest.Access) []poly.Poly {
	subs := a.subs[access]
	if subs == nil {
		var strides []poly.Poly
		if g := a.GroupOf(access); g != nil {
			strides = g.Strides
		}
		subs = append([]poly.Poly{access.Row}, split(access.Offset, strides, a.borrows[access.Origin])...)
		a.subs[access] = subs
	}
	return subs
}

// Any reports whether any of the first sites conflicts with any of the second.
func (a *Analysis) Any(first, second []nest.Site, r Relation) bool {
	var stores []nest.Site // all that a load can meet
	for _, s := range second {
		if s.Writes {
			stores = append(stores, s)
		}
	}
	return slices.ContainsFunc(first, func(f nest.Site) bool {
		others := stores
		if f.Writes {
			others = second
		}
		return slices.ContainsFunc(others, func(s nest.Site) bool { return a.Conflict(f, s, r) })
	})
}

// Backward reports whether running width iterations of an innermost loop in
// step, statement by statement, would swap two of its sites that conflict.
func (a *Analysis) Backward(sites []nest.Site, l *nest.Loop, width int) bool {
	for range a.swapped(sites, l, width) {
		return true
	}
	return false
}

// swapped yields the pairs that [Analysis.Backward] is about: a site in one
// iteration, and a site in a later one.
func (a *Analysis) swapped(sites []nest.Site, l *nest.Loop, width int) iter.Seq2[nest.Site, nest.Site] {
	r := Relation{Moving: nest.Writes(l), Later: l.Counter, Within: int64(width - 1)}
	return func(yield func(early, late nest.Site) bool) {
		for _, early := range sites {
			for _, late := range sites {
				if (early.Order > late.Order || early.Order == late.Order && early.Writes) && a.Conflict(early, late, r) && !yield(early, late) {
					return
				}
			}
		}
	}
}

// Meeting returns the one value of l's counter at which the store, which moves
// with l, can hit the load, which does not. Moving holds what l writes.
func (a *Analysis) Meeting(load, store nest.Site, l *nest.Loop, moving nest.Set) (poly.Poly, bool) {
	if !store.Access.Uses.Has(l.Counter.Place) || !a.n.IsPlain(store.Access.Offset) || !a.Conflict(store, load, Relation{Moving: moving}) {
		return nil, false
	}
	for i, sub := range a.subscripts(store.Access) {
		slope, rest := sub.Divide(poly.Monomial{l.Counter.Atom})
		if step, isConst := slope.Const(); isConst && step != 0 {
			at, ok := a.subscripts(load.Access)[i].Sub(rest).DivExact(step)
			return at, ok && a.n.IsPlain(at)
		}
	}
	return nil, false
}

// Safe returns a test under which [Analysis.Backward] would be false, for sites
// that walk an array together an unknown distance apart, or nil if there are others.
func (a *Analysis) Safe(sites []nest.Site, l *nest.Loop, width int) *nest.Expr {
	safe, writes := a.n.Bool(true), nest.Writes(l)
	for early, late := range a.swapped(sites, l, width) {
		step, _ := early.Access.Offset.Coef(l.Counter.Atom).Const()
		gap := early.Access.Offset.Sub(late.Access.Offset)
		if max(step, -step) != early.Access.Size() || late.Access.Size() != early.Access.Size() || early.Access.Array != late.Access.Array ||
			early.Access.Array.Rows || gap.Top() == 0 || a.n.Uses(gap).Meets(writes) || !a.n.IsPlain(early.Access.Offset) {
			return nil
		}
		if step < 0 {
			gap, step = gap.Scale(-1), -step
		}
		safe = a.n.And(safe, a.n.Or(a.n.AtMost(gap, nil), a.n.AtMost(poly.Const(step*int64(width)), gap)))
	}
	return safe
}
