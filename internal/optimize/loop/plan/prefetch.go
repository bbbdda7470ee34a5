package plan

import (
	"github.com/quern/quern/internal/optimize/loop/nest"
)

func (s *staging) hasNextRows() bool {
	if s.rows == nil || s.isSmall() {
		return false
	}
	count, _ := s.rows.MaxTrips()
	return count < 0 || count > int64(4*s.rows.Width()) && s.acrossRows == nil
}

// prefetchRows returns, for the innermost loop, requests for what the next tile
// of rows will read along the sum. Each panel asks for two of those rows, which
// spreads the misses over the time that this tile takes.
func (s *staging) prefetchRows(panels strip) (requests []nest.Stmt) {
	if steps, _ := s.sums[0].MaxTrips(); len(s.sums) > 1 || steps >= 0 && steps <= shallow || !s.hasNextRows() {
		return nil
	}
	if s.acrossRows != nil && len(s.scalars) == 0 {
		a := s.acrossRows.Access
		return []nest.Stmt{&nest.Prefetch{Access: s.Access(a.Array, nil, a.Offset.Plus(4*lineBytes), a.Type), Level: 2, First: true}}
	}
	if columns, _ := s.vector.MaxTrips(); columns >= 0 && columns <= int64(s.vector.Width()) {
		return nil
	}
	for _, site := range s.Sites(nil, s.update...) {
		a := site.Access
		if a.Array.Rows || !s.IsPlain(a.Offset) || a.Uses.Has(s.vector.Counter.Place) || !a.Uses.Has(s.rows.Counter.Place) || s.spacing(a, s.sums[0], nil) != adjacent || len(requests) > 0 {
			continue
		}
		const per = 2
		for r := range int64(per) {
			row := s.rows.Counter.Poly().Plus(int64(s.rows.Width()) + r).Add(panels.index.Scale(per))
			requests = append(requests, &nest.Prefetch{Access: s.At(s.rows.Counter, row).Access(a), Level: 2, First: true})
		}
	}
	return requests
}

// copyAhead returns a copy's store, after requests for what it will load that many
// iterations of l later. Its rows are too short for the CPU to see them coming.
func (s *staging) copyAhead(store *nest.Store, l *nest.Loop, iterations int) (stmts []nest.Stmt) {
	later := s.At(l.Counter, l.Counter.Poly().Plus(int64(iterations)))
	for _, site := range s.Sites(nil, store) {
		if a := site.Access; !site.Writes && !s.isSmall() && len(stmts) == 0 && iterations > 0 && !a.Array.Rows && s.IsPlain(a.Offset) && s.isFar(a, l) {
			stmts = append(stmts, &nest.Prefetch{Access: later.Access(a), Level: int64(1)})
		}
	}
	return append(stmts, store)
}

// prefetchStream returns, for the innermost loop, requests for the next block of
// columns that stream by unpacked. Each of a few tiles of rows asks for its share
// of a panel, so that loading overlaps with the work of all of them. It also returns
// when to make them.
func (s *staging) prefetchStream(z *sizes) (requests []nest.Stmt, when *nest.Expr) {
	rows, isConst := z.m.Const()
	if !isConst || isOne(z.sumBlocks) || s.rows == nil || !s.optional || len(s.columns) != 1 {
		return nil, s.Bool(false)
	}
	a, sum := s.columns[0].Access, s.sums[0].Counter
	panel := int64(s.vector.Width()) * a.Size()
	share := s.rows.Counter.Poly().Sub(z.firstRow).Scale(panel / rows)
	ahead := a.Offset.Add(a.Offset.Coef(sum.Atom).Mul(z.depth)).Add(share)
	for line := int64(0); line*rows < panel*int64(s.rows.Width()); line += lineBytes {
		requests = append(requests, &nest.Prefetch{Access: s.Access(a.Array, nil, ahead.Plus(line), a.Type), Level: 2, First: true})
	}
	// A tile that is narrower than the panels it is given skips lines, which the CPU does not foresee.
	stride, _ := a.Offset.Coef(sum.Atom).Const()
	return requests, s.Or(z.streamed, s.Bool(s.isPacked() && stride > panel))
}
