package depend_test

import (
	"testing"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/testing/nesttest"
)

// A question is whether a loop carries a dependence between two sites: whether they meet
// with the same counters outside it, and its own greater in the second by at most within.
type question struct {
	first, second, level int
	within               int64
}

// meetings returns the questions to which some input that passes the guard answers yes.
// A level past the loops that the two share stands for the same iteration of all.
func meetings(l *nesttest.Lifted, sites []nest.Site) map[question]bool {
	met, passes := map[question]bool{}, l.Load(nil)
	for i := range 30 {
		in := l.Awkward(l.Random)
		if i%3 == 0 {
			in = l.Valid(l.Random)
		}
		if !passes(in) {
			continue
		}
		for first, second := range l.Meetings(in) {
			q := question{first: first.Site, second: second.Site}
			depth := shared(sites[q.first], sites[q.second])
			for q.level < depth && first.Counters[q.level] == second.Counters[q.level] {
				q.level++
			}
			if met[q] = true; q.level < depth {
				q.within = second.Counters[q.level] - first.Counters[q.level]
				met[q] = true
			}
		}
	}
	return met
}

func shared(a, b nest.Site) (depth int) {
	for depth < min(len(a.Loops), len(b.Loops)) && a.Loops[depth] == b.Loops[depth] {
		depth++
	}
	return depth
}

func (q question) ask(a *depend.Analysis, sites []nest.Site) bool {
	first, second := sites[q.first], sites[q.second]
	r := depend.Relation{Within: q.within}
	for _, s := range []nest.Site{first, second} {
		for _, l := range s.Loops[q.level:] {
			r.Moving = r.Moving.With(l.Counter.Place)
		}
	}
	if q.level < shared(first, second) {
		r.Later = first.Loops[q.level].Counter
	}
	return a.Conflict(first, second, r)
}

// The analysis must find every dependence that occurs, and should deny most that never do.
func TestConflictsAgainstBruteForce(t *testing.T) {
	var found, absent, denied int
	nesttest.Each(t, 250, func(l *nesttest.Lifted) {
		if l.Guarded == nil {
			return
		}
		a, sites := l.Guarded.Depend, l.Tree.Nest.Sites(nil, l.Tree.Body...)
		met := meetings(l, sites)
		for q := range met {
			if found++; !q.ask(a, sites) {
				t.Errorf("%+v occurs, but is denied", q)
			}
		}
		for i, first := range sites {
			for j, second := range sites {
				for level := range shared(first, second) {
					if q := (question{i, j, level, 0}); first.Writes && first.Access.Array == second.Access.Array && !met[q] {
						if absent++; !q.ask(a, sites) {
							denied++
						}
					}
				}
			}
		}
	})
	if t.Logf("%d dependences are found; %d of %d absent ones are denied", found, denied, absent); found < 2000 || denied < absent*9/10 {
		t.Error("too few of one kind")
	}
}
