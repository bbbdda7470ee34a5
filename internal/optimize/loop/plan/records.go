package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// sharedLanes returns how many statements of a body will share each vector
// instruction once package slp has vectorized them: up to a register's worth if all
// are stores of like values to neighbouring elements, and otherwise 1.
func (p *planner) sharedLanes(body []nest.Stmt) int {
	stores := slices.Collect(nest.All[*nest.Store](body))
	if len(stores) < 2 || len(stores) != len(body) || stores[0].Access.Type.IsVector() {
		return 1
	}
	lanes := min(p.CPU.VectorBytes/int(stores[0].Access.Size()), len(stores)&-len(stores))
	for run := range slices.Chunk(stores, lanes) {
		var values []*nest.Expr
		for i, s := range run {
			if i > 0 && rewrite.Follower(run[i-1], run) != s {
				return 1
			}
			values = append(values, s.Value)
		}
		if steps := maxUnrolledSize; len(run) < lanes || !p.areAlike(values, &steps) {
			return 1
		}
	}
	return lanes
}

// areAlike reports whether the expressions do the same to loads that one vector spans.
func (p *planner) areAlike(lanes []*nest.Expr, steps *int) bool {
	first, same := lanes[0], true
	var low, high int64
	for _, e := range lanes {
		same = same && e == first
		if e.Kind != first.Kind || e.Op != first.Op || e.Type != first.Type {
			return false
		}
		if e.Kind == nest.KindLoad {
			d, ok := e.Access.Distance(first.Access)
			if low, high = min(low, d), max(high, d); !ok || high-low >= int64(p.CPU.VectorBytes) {
				return false
			}
		}
	}
	if *steps--; same || first.Kind != nest.KindOp || *steps < 0 {
		return same || first.Kind == nest.KindLoad
	}
	for k := range first.Args {
		args := make([]*nest.Expr, len(lanes))
		for i, e := range lanes {
			args[i] = e.Args[k]
		}
		if !p.areAlike(args, steps) {
			return false
		}
	}
	return true
}

// sparingShortRuns gives a loop around a vector loop over records more versions, for
// when that is too short for one vector, as in the first stages of an FFT. A power of
// two of records is then straight code, for package slp to vectorize as it lies in memory,
// and a power of two of single elements is one narrow vector.
func (p *planner) sparingShortRuns(l *nest.Loop) []nest.Stmt {
	stmts := []nest.Stmt{l}
	if p.Compact || number[*nest.Loop](l.Body) != 1 {
		return stmts
	}
	inner := slices.Collect(nest.All[*nest.Loop](l.Body))[0]
	if inner.Width() == 1 || len(inner.Reductions) > 0 {
		return stmts
	}
	spans, stores := inner.Spans(), slices.Collect(nest.All[*nest.Store](inner.Body))
	if trips, _ := inner.MaxTrips(); trips >= 0 || len(spans) != 1 || p.Uses(spans[0]).Meets(nest.Writes(l)) {
		return stmts
	}
	stalls := inner.MaskTail && p.updatesAdjoiningRuns(l, spans[0])
	hasRecords := slices.ContainsFunc(stores, func(s *nest.Store) bool { return rewrite.Follower(s, stores) != nil })
	if !stalls && (inner.MaskTail || !hasRecords && !p.updatesTwoRuns(inner, stores)) {
		return stmts
	}
	version := func(hi []poly.Poly, count int) []nest.Stmt {
		schedule := nest.Schedule{Copies: count, Ordered: inner.Ordered, Short: true, Leftover: true}
		if !hasRecords {
			schedule.Lanes, schedule.Copies = count, 0
		}
		short := l.WithBody(nest.Transform(nil, l.Body, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
			if scalar, ok := s.(*nest.Loop); ok {
				scalar.Hi, scalar.Schedule = hi, schedule
			}
			return []nest.Stmt{s}
		})...)
		short.Work = nil
		return []nest.Stmt{short}
	}
	short, enough := version(inner.Hi, 0), inner.Lanes
	if enough <= 1 {
		enough = 2 * inner.Copies
	}
	for count := 1; count < enough && count*p.size(inner.Body) <= mostJammedSize && !inner.Ordered && inner.Scans == nil && !stalls; count *= 2 {
		isCount := p.Compare(ir.EQ, p.Index(spans[0]), p.Const(ir.I64, int64(count)))
		short = nest.Branch(isCount, version([]poly.Poly{inner.Lo[0].Plus(int64(count))}, count), short)
	}
	return nest.Branch(p.Holds(spans[0].Plus(-int64(enough))), stmts, short)
}

// updatesTwoRuns reports whether l stores to two runs of one array, a varying
// distance apart, as butterflies do when the parts of their numbers lie apart.
func (p *planner) updatesTwoRuns(l *nest.Loop, stores []*nest.Store) bool {
	return slices.ContainsFunc(stores, func(s *nest.Store) bool {
		return p.spacing(s.Access, l, nil) == adjacent && slices.ContainsFunc(stores, func(other *nest.Store) bool {
			_, isFixed := other.Access.Distance(s.Access)
			return other.Access.Array == s.Access.Array && !isFixed
		})
	})
}

// updatesAdjoiningRuns reports whether each iteration of l updates runs of that length right
// after those of the one before. A masked load then waits until the last masked store is done.
func (p *planner) updatesAdjoiningRuns(l *nest.Loop, length poly.Poly) bool {
	sites := p.Sites(nil, l)
	return slices.ContainsFunc(sites, func(store nest.Site) bool {
		return store.Writes && length.Top() != 0 && store.Access.Offset.Coef(l.Counter.Atom).Has(length.Top()) &&
			slices.ContainsFunc(sites, func(load nest.Site) bool { return !load.Writes && load.Access == store.Access })
	})
}

// mostJammedSize bounds the operations of a version for a fixed number of records.
const mostJammedSize = 320
