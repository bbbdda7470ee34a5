package plan

import (
	"slices"

	"github.com/quern/quern/internal/loop/nest"
	"github.com/quern/quern/internal/loop/rewrite"
)

const (
	// A ragged loop asks for records of at least recordBytes, stepsAhead before it needs them.
	recordBytes, stepsAhead = 8, 256
	// loneSumSize is the most operations that one term of one sum takes.
	loneSumSize = 10
)

// tuneRagged schedules an innermost loop whose count comes from the data, under the
// vector loop v. A lone sum is unrolled, which leaves the CPU fewer branches to learn.
// A longer body keeps the CPU from looking far ahead, so it asks for its records early.
func (p *planner) tuneRagged(l, v *nest.Loop) *nest.Loop {
	l = l.WithBody(slices.Clone(l.Body)...)
	if p.size(l.Body) <= loneSumSize && rewrite.IsSums(l) {
		l.Unroll = 2
		return l
	}
	later := p.At(l.Counter, l.Counter.Poly().Plus(stepsAhead))
	asked := map[*nest.Array]bool{}
	for _, site := range p.Sites(nil, l) {
		a := site.Access
		step, _ := a.Offset.Coef(l.Counter.Atom).Const()
		if step >= recordBytes && step <= lineBytes && p.IsPlain(a.Offset) && !a.Array.Rows && !a.Uses.Has(v.Counter.Place) && !asked[a.Array] {
			asked[a.Array] = true
			l.Body = append(l.Body, &nest.Prefetch{Access: later.Access(a), Level: 1, First: true})
		}
	}
	return l
}
