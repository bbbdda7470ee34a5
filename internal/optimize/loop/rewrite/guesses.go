package rewrite

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
)

const (
	// leastLayerDepth is the depth of a nest from which it is taken for a layer of a network.
	leastLayerDepth = 5
	// A batch is often one image, and a filter's side mostly three taps.
	batchTrips, tapTrips = 2, 3
)

// guessCounts expects few iterations of a layer's loops over its batch and its taps, which make poor rows or lanes.
func (r *Rewriter) guessCounts(stmts []nest.Stmt) {
	sites := r.Sites(nil, stmts...)
	if !slices.ContainsFunc(sites, func(s nest.Site) bool { return len(s.Loops) >= leastLayerDepth }) {
		return
	}
	batch := findBatch(sites)
	if batch != nil {
		batch.Estimate = batchTrips
	}
	for _, s := range sites {
		tests := nest.DomainOf(s.Loops)
		for _, cond := range s.Conds {
			tests = append(tests, cond.Poly)
		}
		for _, test := range tests {
			if pair := slices.DeleteFunc(slices.Clone(s.Loops), func(l *nest.Loop) bool { return !test.Has(l.Counter.Atom) }); len(pair) == 2 {
				if tap := pickTap(pair[0], pair[1], test, batch, sites); tap.Estimate == 0 && isSum(test, pair) {
					tap.Estimate = tapTrips
				}
			}
		}
	}
}

// isSum reports whether a test is no triangle's, which compares two counters and has no size.
func isSum(test poly.Poly, pair []*nest.Loop) bool {
	_, sizes := test.SplitInvariant()
	return sizes.Top() != 0 || test.Coef(pair[0].Counter.Atom)[0].Coef*test.Coef(pair[1].Counter.Atom)[0].Coef > 0
}

// pickTap tells which of two loops, whose counters a test adds up, goes over the taps of a
// filter: the one without a stride, the one that indexes the weights, or else the inner one.
func pickTap(outer, inner *nest.Loop, test poly.Poly, batch *nest.Loop, sites []nest.Site) *nest.Loop {
	if batch != nil {
		if slices.ContainsFunc(sites, func(s nest.Site) bool {
			return s.Access.Uses.Has(outer.Counter.Place) && !s.Access.Uses.Has(batch.Counter.Place) && !s.Access.Uses.Has(inner.Counter.Place)
		}) {
			return outer
		}
	} else if degree(test, inner) > degree(test, outer) {
		return outer
	}
	return inner
}

// findBatch returns the loop that picks the outermost dimension of two arrays, or nil.
func findBatch(sites []nest.Site) *nest.Loop {
	firstOf := map[*nest.Counter]*nest.Array{}
	for _, s := range sites {
		if len(s.Loops) == 0 {
			continue
		}
		first := slices.MaxFunc(s.Loops, func(a, b *nest.Loop) int { return degree(s.Access.Offset, a) - degree(s.Access.Offset, b) })
		if degree(s.Access.Offset, first) <= 0 {
			continue // a bias has one dimension, and is no image
		}
		if known := firstOf[first.Counter]; known == nil {
			firstOf[first.Counter] = s.Access.Array
		} else if known != s.Access.Array && first.Estimate == 0 {
			return first
		}
	}
	return nil
}

// degree returns how many sizes multiply l's counter in p, or -1 if it is not there.
func degree(p poly.Poly, l *nest.Loop) int {
	if step := p.Coef(l.Counter.Atom); len(step) > 0 {
		return len(step[0].Mono.Atoms())
	}
	return -1
}
