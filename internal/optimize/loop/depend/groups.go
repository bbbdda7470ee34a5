// Package depend tells which accesses of a nest can touch the same memory.
//
// It sorts accesses into groups and recovers each group's dimensions from
// subscripts such as i*n+j. Its answers hold only under the guard, which checks
// that groups do not overlap and that each dimension stays within its stride.
package depend

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

// An Analysis holds the groups of one nest.
type Analysis struct {
	n      *nest.Nest
	Groups []*Group
	// Hoped says that the groups may well overlap on operands that are in order.
	Hoped bool
	// bounding holds the symbols that occur in loop bounds.
	bounding map[poly.Atom]bool
	whole    map[*nest.Array]bool // arrays that are one group whatever their offsets
	byKey    map[groupKey]*Group
	// borrows holds, by dimension, what moves from an access's subscript into the rest.
	borrows map[*nest.Access][]int64
	solved  map[system]bool
	subs    map[*nest.Access][]poly.Poly
}

// A Group is accesses whose addresses can be compared by reasoning. Those of
// different arrays in it are compared as if the arrays started at one address.
type Group struct {
	Accesses []*nest.Access
	Written  bool
	// Strides lists the sizes of its dimensions that are not constants, outermost first.
	Strides []poly.Poly
}

type groupKey struct {
	array  nest.Place
	offset string
}

// New sorts the accesses of a nest's statements into groups, and makes peers of
// arrays that the nest could use in place.
// If hopeful, it may take parts of a slice that a lone loop walks together to lie apart.
func New(n *nest.Nest, stmts []nest.Stmt, hopeful bool) *Analysis {
	a := &Analysis{n: n, bounding: map[poly.Atom]bool{}, whole: map[*nest.Array]bool{}, byKey: map[groupKey]*Group{}, solved: map[system]bool{}, subs: map[*nest.Access][]poly.Poly{}}
	for l := range nest.All[*nest.Loop](stmts) {
		for _, bound := range l.Bounds() {
			for atom := range bound.Atoms {
				a.bounding[atom] = true
			}
		}
	}
	sites := n.Sites(nil, stmts...)
	a.findPeers(sites)
	for _, s := range sites {
		varying, _ := s.Access.Offset.SplitInvariant()
		if !n.IsPlain(varying) || slices.ContainsFunc(varying, func(t poly.Term) bool { return t.Mono[1] != 0 }) || s.Access.Array.Rows || len(varying) == 0 {
			a.whole[s.Access.Array] = true
		}
	}
	for _, s := range sites {
		if s.Writes && a.isShifted(s, sites) {
			a.Hoped, a.whole[s.Access.Array] = hopeful, !hopeful
		}
	}
	for _, s := range sites {
		g := a.GroupOf(s.Access)
		if g == nil {
			g = &Group{}
			a.byKey[a.key(s.Access)] = g
			a.Groups = append(a.Groups, g)
		}
		if g.Written = g.Written || s.Writes; !slices.Contains(g.Accesses, s.Access) {
			g.Accesses = append(g.Accesses, s.Access)
		}
	}
	steps := findSteps(sites)
	for _, g := range a.Groups {
		g.Strides = a.findStrides(g.Accesses, steps)
	}
	a.findBorrows(sites)
	return a
}

// isShifted reports whether one loop walks the store's array in several places, which
// move together an unknown distance apart, as in x[i] = x[i+k].
func (a *Analysis) isShifted(store nest.Site, sites []nest.Site) (shifted bool) {
	own, _ := store.Access.Offset.SplitInvariant()
	for _, s := range sites {
		if s.Access.Array != store.Access.Array {
			continue
		}
		varying, _ := s.Access.Offset.SplitInvariant()
		if len(s.Loops) != 1 || len(varying) != 1 || !slices.Equal(varying, own) || max(varying[0].Coef, -varying[0].Coef) != s.Access.Size() {
			return false
		}
		shifted = shifted || a.key(s.Access) != a.key(store.Access)
	}
	return shifted
}

// AddScratch tells of a scratch array whose rows are a multiple of stride long.
func (a *Analysis) AddScratch(array *nest.Array, stride poly.Poly) {
	a.whole[array], a.byKey[groupKey{array: array.Place}] = true, &Group{Strides: []poly.Poly{stride}}
}

// IsCount reports whether all of a stride's sizes occur in loop bounds.
func (a *Analysis) IsCount(stride poly.Poly) bool {
	for atom := range stride.Atoms {
		if !a.bounding[atom] {
			return false
		}
	}
	return true
}

// GroupOf returns the group of an access; scratch memory may have none.
func (a *Analysis) GroupOf(access *nest.Access) *Group { return a.byKey[a.key(access)] }

// key tells apart two pieces of one flat array that lie an unknown distance
// apart, such as rows i and k when only the columns are the nest's own.
func (a *Analysis) key(access *nest.Access) groupKey {
	var key groupKey
	for key.array = range access.Array.Peers.All {
		break
	}
	if !a.whole[access.Array] && access.Array.Base != nil {
		_, invariant := access.Offset.SplitInvariant()
		key.offset = slices.DeleteFunc(slices.Clone(invariant), func(t poly.Term) bool {
			return !slices.ContainsFunc(t.Mono.Atoms(), func(s poly.Atom) bool { return !a.bounding[s] })
		}).Key()
	}
	return key
}

// findPeers joins a written array with the others that are used element by
// element in the same pattern. Treating those as one costs no freedom, and lets
// the guard pass one slice given as both input and output.
func (a *Analysis) findPeers(sites []nest.Site) {
	const irregular = "-"
	patterns, written := map[*nest.Array]string{}, map[*nest.Array]bool{}
	for _, s := range sites {
		array, pattern := s.Access.Array, s.Access.Offset
		regular := !array.Fixed && !array.Rows && !array.Constant && a.n.IsPlain(pattern)
		for depth, l := range s.Loops {
			regular = regular && pattern.Has(l.Counter.Atom)
			pattern = pattern.Substitute(l.Counter.Atom, poly.Of((poly.FirstVariable + poly.Atom(depth)).Primed()))
		}
		key := pattern.Plus(s.Access.Size()).Key()
		if known, ok := patterns[array]; !regular || ok && known != key {
			key = irregular
		}
		patterns[array], written[array] = key, written[array] || s.Writes
	}
	for _, w := range a.n.Arrays {
		for _, other := range a.n.Arrays {
			if written[w] && patterns[w] != irregular && patterns[other] == patterns[w] {
				w.Peers = w.Peers.Union(other.Peers)
			}
		}
		for _, other := range a.n.Arrays {
			if w.Peers.Has(other.Place) {
				other.Peers = w.Peers
			}
		}
	}
}

// findSteps returns the products of a counter and a size that conditions test, such as
// y*stride. Such a size is a step within one dimension, and not the length of another.
func findSteps(sites []nest.Site) (steps []poly.Monomial) {
	for _, s := range sites {
		for _, cond := range s.Conds {
			for _, t := range cond.Poly {
				if cond.Kind == nest.KindHolds && t.Mono[0].IsVariable() && t.Mono[1] != 0 && len(cond.Poly.Coef(t.Mono[1])) == 1 && !slices.Contains(steps, t.Mono) {
					steps = append(steps, t.Mono)
				}
			}
		}
	}
	return steps
}

// findStrides picks from what multiplies the accesses' variables the strides that
// explain them all, or none if that fails.
func (a *Analysis) findStrides(accesses []*nest.Access, steps []poly.Monomial) []poly.Poly {
	type candidate struct {
		stride poly.Poly
		users  []poly.Atom // the variables that it multiplies
	}
	var candidates []candidate
	for _, access := range accesses {
		varying, _ := access.Offset.SplitInvariant()
		for _, t := range varying {
			coef := varying.Coef(t.Mono[0])
			if t.Mono[1] == 0 || t.Mono[1] != coef.Top() {
				continue
			}
			for _, step := range steps {
				if whole, rest := coef.Divide(poly.Monomial{step[1]}); step[0] == t.Mono[0] && len(rest) == 0 {
					coef = whole
				}
			}
			if coef.Top() == 0 {
				continue
			}
			stride, ok := coef.DivExact(coef[0].Coef)
			if !ok {
				return nil
			}
			if i := slices.IndexFunc(candidates, func(c candidate) bool { return slices.Equal(c.stride, stride) }); i < 0 {
				candidates = append(candidates, candidate{stride, []poly.Atom{t.Mono[0]}})
			} else if !slices.Contains(candidates[i].users, t.Mono[0]) {
				candidates[i].users = append(candidates[i].users, t.Mono[0])
			}
		}
	}
	// A size that bounds no loop is a row's whole length, so beside it lda+1 walks a diagonal.
	all := slices.Clone(candidates)
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		return len(c.stride) > 1 && !a.IsCount(c.stride) && slices.ContainsFunc(all, func(other candidate) bool { return slices.Equal(other.stride, c.stride[:1]) })
	})
	// Otherwise, of n and n+1, the one with fewer variables does, however often it occurs.
	stable.Sort(candidates, func(x, y candidate) int {
		return cmp.Or(len(y.stride[0].Mono.Atoms())-len(x.stride[0].Mono.Atoms()), len(y.users)-len(x.users), len(x.stride)-len(y.stride), int(x.users[0])-int(y.users[0]))
	})
	var strides []poly.Poly
	for _, c := range candidates {
		if !slices.ContainsFunc(strides, func(s poly.Poly) bool { return s[0].Mono == c.stride[0].Mono }) {
			strides = append(strides, c.stride)
		}
	}
	// Strides that no access has together are rival views of the array, and not its dimensions.
	together := false
	for _, access := range accesses {
		subs := split(access.Offset, strides, nil)
		for _, sub := range subs {
			if sub.IsWild() || slices.ContainsFunc(sub, func(t poly.Term) bool {
				return t.Mono[0].IsVariable() && t.Mono[1] != 0 && !slices.Contains(steps, t.Mono)
			}) {
				return nil
			}
		}
		together = together || !slices.ContainsFunc(subs[:len(strides)], func(sub poly.Poly) bool { return len(sub) == 0 })
	}
	if !together {
		return nil
	}
	return strides
}

// findBorrows notes the accesses that count back from the end of a row. Dividing
// i*n + n-1-j by n gives row i+1 and a negative column; it is meant as row i.
func (a *Analysis) findBorrows(sites []nest.Site) {
	a.borrows = map[*nest.Access][]int64{}
	for _, s := range sites {
		strides := a.GroupOf(s.Access).Strides
		if a.borrows[s.Access] != nil || len(strides) == 0 {
			continue
		}
		borrows := make([]int64, len(strides))
		for d := range strides {
			subs := split(s.Access.Offset, strides[:d+1], borrows)
			_, invariant := subs[d+1].SplitInvariant()
			if len(invariant) > 0 && invariant[0].Coef < 0 && domainOf(s).Implies(subs[d+1].Scale(-1).Plus(-1)) {
				borrows[d] = subs[d].Content()
			}
		}
		a.borrows[s.Access] = borrows
	}
}

// Subscripts returns an access's subscripts in the first dimensions of its group,
// each to be multiplied by its stride, followed by the bytes that are left.
func (a *Analysis) Subscripts(access *nest.Access, dimensions int) []poly.Poly {
	return split(access.Offset, a.GroupOf(access).Strides[:dimensions], a.borrows[access.Origin])
}

func split(offset poly.Poly, strides []poly.Poly, borrows []int64) []poly.Poly {
	subs := make([]poly.Poly, 0, len(strides)+1)
	for d, stride := range strides {
		quotient, _ := offset.Divide(stride[0].Mono)
		if borrows != nil {
			quotient = quotient.Plus(-borrows[d])
		}
		offset = offset.Sub(quotient.Mul(stride))
		subs = append(subs, quotient)
	}
	return append(subs, offset)
}
