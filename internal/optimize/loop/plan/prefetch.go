package plan

import (
	"github.com/quern/quern/internal/base/poly"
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

// prefetchStream returns the sums of a tile, with versions that ask ahead for columns
// which stream by unpacked. Summing makes their loops, with more statements in the innermost.
func (s *staging) prefetchStream(z *sizes, summing func(...nest.Stmt) []nest.Stmt) []nest.Stmt {
	rows, isConst := z.m.Const()
	if !isConst || isOne(z.sumBlocks) || s.rows == nil || !s.optional || len(s.columns) != 1 {
		return summing()
	}
	a, height := s.columns[0].Access, int64(s.rows.Width())
	panel, stride := int64(s.vector.Width())*a.Size(), a.Offset.Coef(s.sums[0].Counter.Atom)
	// Each of a few tiles of rows asks for its share of a panel, so that loading overlaps with the work of all.
	asking := func(ahead poly.Poly, level int64) []nest.Stmt {
		var requests []nest.Stmt
		ahead = ahead.Add(a.Offset).Add(s.rows.Counter.Poly().Sub(z.firstRow).Scale(panel / rows))
		for line := int64(0); line*rows < panel*height; line += lineBytes {
			requests = append(requests, &nest.Prefetch{Access: s.Access(a.Array, nil, ahead.Plus(line), a.Type), Level: level, First: true})
		}
		return summing(requests...)
	}
	nextBlock := asking(stride.Mul(z.depth), 2)
	if rows <= height && !s.isPacked() {
		// From the last cache, a lone tile has time to fetch its next panel all the way.
		nextBlock = nest.Branch(z.blockAhead, nextBlock, asking(poly.Const(panel), 1))
	}
	bytes, _ := stride.Const()
	return nest.Branch(s.Or(z.streamed, s.Bool(s.isPacked() && bytes > panel)), nextBlock, summing())
}
