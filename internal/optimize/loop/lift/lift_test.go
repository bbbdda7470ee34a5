package lift_test

import (
	"slices"
	"testing"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/testing/nesttest"
)

// The tree has each access of the source with its check, at a subscript of counters
// and sizes alone, and computes what the source does.
func TestTreesAreTheirSources(t *testing.T) {
	nesttest.Each(t, 200, func(l *nesttest.Lifted) {
		n := l.Tree.Nest
		sites, checks := n.Sites(nil, l.Tree.Body...), slices.Collect(nest.All[*nest.Check](l.Tree.Body))
		if len(sites) != l.Sites || len(checks) != l.Sites {
			t.Errorf("%d accesses and %d checks, want %d of each", len(sites), len(checks), l.Sites)
			return
		}
		for _, e := range l.Trace(l.Valid(l.Random)) {
			if s := sites[e.Site]; s.Writes != e.Writes || len(s.Loops) != e.Depth || !n.IsPlain(s.Access.Offset) || checks[e.Site].Enough == nil {
				t.Errorf("access %d is not as in the source:\n%s", e.Site, n.Format(l.Tree.Body))
				return
			}
		}
		if l.Guarded != nil {
			l.Compare(t, "the tree", l.Guarded.Body)
		}
	})
}
