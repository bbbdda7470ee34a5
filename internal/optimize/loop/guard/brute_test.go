package guard_test

import (
	"slices"
	"testing"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/testing/nesttest"
)

// Where the guard passes, no subscript is out of range, and accesses that the dependence
// analysis puts into different groups never meet.
func TestGuardAgainstBruteForce(t *testing.T) {
	var passed, stopped int
	nesttest.Each(t, 250, func(l *nesttest.Lifted) {
		if l.Guarded == nil {
			return
		}
		passes, sites := l.Load(nil), l.Tree.Nest.Sites(nil, l.Tree.Body...)
		groupOf := func(e nesttest.Event) int {
			return slices.Index(l.Guarded.Depend.Groups, l.Guarded.Depend.GroupOf(sites[e.Site].Access))
		}
		for range 60 {
			in := l.Awkward(l.Random)
			inRange := l.Run(in.Clone())
			if !passes(in) {
				if !inRange {
					stopped++
				}
				continue
			}
			if passed++; !inRange {
				t.Errorf("the guard passes for %v, where a subscript is out of range", in)
				return
			}
			for first, second := range l.Meetings(in) {
				if groupOf(first) != groupOf(second) {
					t.Errorf("the guard passes for %v, where %+v meets %+v", in, first, second)
					return
				}
			}
		}
	})
	if t.Logf("%d inputs pass, and %d are stopped rightly", passed, stopped); passed < 1500 || stopped < 1500 {
		t.Error("too few inputs of one kind")
	}
}

func TestValidOperandsPass(t *testing.T) {
	var passed, all int
	nesttest.Each(t, 250, func(l *nesttest.Lifted) {
		var passes func(*nesttest.Input) bool
		if l.Guarded != nil {
			passes = l.Load([]nest.Stmt{})
		}
		for range 5 {
			// A nest that does nothing is left to its source.
			if in := l.Valid(l.Random); len(l.Trace(in)) > 0 {
				if all++; passes != nil && passes(in) {
					passed++
				}
			}
		}
	})
	if t.Logf("%d of %d pass", passed, all); passed < all*85/100 {
		t.Error("too few valid inputs pass")
	}
}
