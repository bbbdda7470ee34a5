package plan

import (
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
)

// A ragged loop asks for records of at least recordBytes, stepsPerMiss early for each
// miss that the CPU wants under way.
const recordBytes, stepsPerMiss = 8, 32

// prefetchRecords makes an innermost loop whose count comes from the data, under the vector
// loop v, ask for its records early. A long body keeps the CPU from looking far ahead.
func (p *planner) prefetchRecords(l, v *nest.Loop) *nest.Loop {
	l = l.WithBody(slices.Clone(l.Body)...)
	later := p.At(l.Counter, l.Counter.Poly().Plus(int64(stepsPerMiss*p.CPU.PrefetchLines)))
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

// prefetchScatter makes v ask early for the rows that it stores narrowed results to, if
// data picks them. The CPU cannot foresee those, and as it takes several such stores to
// fill a line, it waits for few lines at a time.
func (p *planner) prefetchScatter(outer []*nest.Loop, v *nest.Loop) {
	if len(outer) == 0 || v.IsInnermost() || v.Copies < 2 || p.Compact {
		return
	}
	// A later iteration's indices are read now, so it must be one that reads them itself.
	around := outer[len(outer)-1]
	if around.While != nil || p.Conditional || p.Uses(slices.Concat(around.Bounds(), v.Bounds())...).Meets(nest.Writes(around)) {
		return
	}
	later := p.At(around.Counter, p.Min(around.Counter.Poly().Plus(int64(p.CPU.PrefetchLines)), p.Min(around.Hi...).Plus(-1)))
	var requests []nest.Stmt
	for _, s := range v.Body {
		if store, ok := s.(*nest.Store); ok {
			a := store.Access
			if !p.IsPlain(a.Offset) && !a.Array.Rows && !a.Uses.Meets(p.Vars()) && int(a.Size())*v.Lanes < p.CPU.VectorBytes && p.spacing(a, v, p.Varying(v)) == adjacent {
				requests = append(requests, &nest.Prefetch{Access: later.Access(a), Level: 1})
			}
		}
	}
	v.Body = slices.Concat(requests, v.Body)
}
