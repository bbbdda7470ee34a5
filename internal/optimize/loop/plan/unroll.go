package plan

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// Limits on the loops with constant counts that are tried as straight code.
const (
	maxUnrolledTrips  = 16
	maxUnrolledSize   = 600
	maxUnrolledStores = 16
)

// unrollInnermost turns the short innermost loops inside others into straight
// code, which shows the loop around them their neighbouring accesses.
func (p *planner) unrollInnermost(stmts []nest.Stmt) ([]nest.Stmt, bool) {
	var innermost nest.Set
	for l := range nest.All[*nest.Loop](stmts) {
		if trips, exact := l.MaxTrips(); exact && l.IsInnermost() && trips <= maxUnrolledTrips && int(trips)*p.size(l.Body) <= maxUnrolledSize &&
			int(trips)*number[*nest.Store](l.Body) <= maxUnrolledStores {
			innermost = innermost.With(l.Counter.Place)
		}
	}
	changed := false
	stmts = nest.Transform(nil, stmts, func(outer []*nest.Loop, s nest.Stmt) []nest.Stmt {
		if l, ok := s.(*nest.Loop); ok && len(outer) > 0 && innermost.Has(l.Counter.Place) {
			if straight, ok := p.Unroll(l); ok {
				changed = true
				return straight
			}
		}
		return []nest.Stmt{s}
	})
	return stmts, changed
}

func number[T nest.Stmt](stmts []nest.Stmt) (n int) {
	for range nest.All[T](stmts) {
		n++
	}
	return n
}

// unrolling returns how many iterations of an innermost loop make one pass, or 0 for one.
// The loop is scalar, or lies under the vector loop v with so many rows of a tile in step.
func (p *planner) unrolling(l, v *nest.Loop, rows int) (iterations int) {
	const (
		tinySize    = 16 // below it, a loop's counter and branch matter
		recordSize  = 24 // for each lane of a record, likewise
		loneSumSize = 10 // the most that one term of one sum takes
	)
	if l.Leftover || l.While != nil || v == nil && p.Compact {
		return 0
	}
	size := p.size(l.Body)
	if v == nil {
		switch lanes := p.sharedLanes(l.Body); {
		case !l.Ordered && p.storesOneVector(l.Body, lanes) && size <= recordSize*lanes:
			return 4
		case lanes <= 1 && size <= tinySize && l.Trips() >= nest.UnknownTrips/2 && !nest.Contains[*nest.If](l.Body) && !nest.Contains[*nest.Check](l.Body):
			return 2
		}
		return 0
	}
	if count, exact := l.MaxTrips(); exact && count <= maxUnrolledTrips && int(count)*size*v.Copies*rows <= maxUnrolledSize {
		return int(count)
	}
	// Where the lanes walk rows side by side, runs of each row are loaded and transposed.
	varying := p.Varying(v)
	for _, site := range p.Sites(nil, l) {
		if p.spacing(site.Access, v, varying) == strided && p.spacing(site.Access, l, nil) == adjacent && len(site.Conds) == 0 {
			if iterations = min(v.Lanes, 16); !rewrite.IsSums(l) || size*v.Copies*rows > 24 {
				iterations = min(v.Lanes, 8)
			} else if site.Access.Type == ir.I8 {
				iterations = 16 // they move four at a time
			}
		}
	}
	if iterations == 0 && l.Counter.Ragged && rows == 1 && size <= loneSumSize && rewrite.IsSums(l) {
		return 2 // which leaves the CPU fewer branches to learn
	}
	return iterations
}

// storesOneVector reports whether a body only stores one whole register, given how many lanes its statements share.
func (p *planner) storesOneVector(body []nest.Stmt, lanes int) bool {
	stores := slices.Collect(nest.All[*nest.Store](body))
	return len(stores) == lanes && len(body) == lanes && lanes*int(stores[0].Access.Size()) == p.CPU.VectorBytes
}

// unrollInner schedules the innermost loops under the vector loop v, with so many rows of a tile in step.
func (p *planner) unrollInner(v *nest.Loop, rows int) {
	v.Body = nest.Transform(nil, v.Body, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		l, ok := s.(*nest.Loop)
		if !ok || !l.IsInnermost() || l.Leftover || l.While != nil {
			return []nest.Stmt{s}
		}
		if l.Unroll = cmp.Or(p.unrolling(l, v, rows), l.Unroll); l.Counter.Ragged && l.Unroll == 0 && rows == 1 {
			l = p.prefetchRecords(l, v)
		}
		return []nest.Stmt{l}
	})
}
