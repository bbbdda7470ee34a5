package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// A strip is one of the equal pieces into which a range is cut.
type strip struct {
	counter     *nest.Counter // nil unless a loop of its own visits the pieces
	index       poly.Poly
	first, size poly.Poly
	count       poly.Poly
	total       poly.Poly    // the length of the range, where copies need it
	start       *nest.Assign // sets the variable that first is, if it is one
	whole       bool         // it is all of the source's range
}

func (s *staging) cut(first, size, count poly.Poly) strip {
	if c, ok := count.Const(); ok && c == 1 {
		return strip{first: first, size: size, count: count, whole: true}
	}
	c := s.NewCounter(nil)
	return strip{counter: c, index: c.Poly(), first: first.Add(c.Poly().Mul(size)), size: size, count: count}
}

// named returns p with its first value in a variable, which keeps the subscripts
// that use it short.
func (s *staging) named(p strip) strip {
	if p.counter != nil {
		p.start = &nest.Assign{Var: s.NewVar(ir.I64), Value: s.Index(p.first)}
		p.first = s.Opaque(s.Read(p.start.Var))
	}
	return p
}

// each returns the body for each piece.
func (p strip) each(body ...nest.Stmt) []nest.Stmt {
	if p.start != nil {
		body = append([]nest.Stmt{p.start}, body...)
	}
	if p.counter == nil {
		return body
	}
	return []nest.Stmt{nest.Range(p.counter, nil, p.count, body...)}
}

// clip returns a copy of l cut down to a strip. The span's bounds, which l's own
// include, are dropped where the strip's make them needless.
func clip(l, span *nest.Loop, p strip) *nest.Loop {
	l = l.WithBody(l.Body...)
	if l.Work = nil; p.whole {
		return l
	}
	l.Lo = append(slices.DeleteFunc(slices.Clone(l.Lo), func(lo poly.Poly) bool {
		return slices.ContainsFunc(span.Lo, func(known poly.Poly) bool { return slices.Equal(lo, known) })
	}), p.first)
	l.Hi = append(slices.Clip(l.Hi), p.first.Add(p.size))
	return l
}

// blocks builds the blocked tile:
//
//	for each task, a block of columns and of rows
//	  for each block of the sums
//	    copy the columns' operands, in panels as wide as the tile
//	    for each group of rows
//	      copy the rows' operands
//	      for each tile of rows, for each panel: the register tile
func (s *staging) blocks() []nest.Stmt {
	*s.blocked = append(*s.blocked, s)
	some := s.widenToHull()
	z := s.sizes()
	stmts := z.lets
	task := s.cut(nil, constant(1), z.columnBlocks.Mul(z.rowBlocks))
	z.lets = nil
	columnIndex, rowIndex := task.index, poly.Poly(nil)
	if isOne(z.columnBlocks) {
		columnIndex, rowIndex = nil, task.index
	} else if !isOne(z.rowBlocks) {
		// Neighbouring tasks share their rows, as it is blocks of columns that differ most in size.
		rowIndex = z.let(s.Div(task.index, z.columnBlocks))
		columnIndex = task.index.Sub(rowIndex.Mul(z.columnBlocks))
	}
	columns := strip{first: z.let(z.firstColumn.Add(columnIndex.Mul(z.columns))), size: z.columns, whole: isOne(z.columnBlocks)}
	rows := strip{first: z.let(z.firstRow.Add(rowIndex.Mul(z.rows))), size: z.rows, whole: isOne(z.rowBlocks)}
	width := constant(s.vector.Width())
	total := z.let(s.Min(z.columns, z.firstColumn.Add(z.n).Sub(columns.first)))
	panels := s.cut(columns.first, width, z.let(s.CeilDiv(total, width)))
	panels.total = total
	panels.whole = panels.whole && columns.whole
	depth := s.named(s.cut(z.firstSum, z.depth, z.sumBlocks))
	reserves, partials := s.partials(z, rows, columns)

	replacer := s.NewReplacer()
	inner := s.packColumns(z, depth, panels, replacer)
	tile := s.eachRow(z, depth, rows, replacer, func() []nest.Stmt { return s.registerTile(z, depth, panels, partials, replacer) })
	body := task.each(slices.Concat(z.lets, reserves, depth.each(append(inner, tile...)...))...)
	if !task.whole {
		body[0].(*nest.Loop).Work = z.work
	}
	return nest.Branch(some, append(stmts, body...), nil)
}

func isOne(p poly.Poly) bool { return slices.Equal(p, constant(1)) }

// partials returns the memory in which each kept variable waits between blocks of the sums.
func (s *staging) partials(z *sizes, rows, columns strip) (reserves []nest.Stmt, elements []*nest.Access) {
	if isOne(z.sumBlocks) {
		return nil, nil
	}
	index := s.vector.Counter.Poly().Sub(columns.first)
	if s.rows != nil {
		index = index.Add(s.rows.Counter.Poly().Sub(rows.first).Mul(z.columns))
	}
	for _, v := range s.kept {
		array, size := s.NewArray(nil), int64(v.Type.Size())
		reserves = append(reserves, &nest.Reserve{
			Array: array, Bytes: z.rows.Mul(z.columns).Scale(size),
			Needed: s.AtMost(constant(2), z.sumBlocks), Instead: s.Outside(ir.Zero(ir.Ptr)),
		})
		elements = append(elements, s.Access(array, nil, index.Scale(size), v.Type))
	}
	return reserves, elements
}

// registerTile returns, for one tile of rows, the loop over the panels. Each sum
// goes on from where the last block left it, so its order is the source's.
func (s *staging) registerTile(z *sizes, depth, panels strip, partials []*nest.Access, replacer *nest.Replacer) []nest.Stmt {
	sums := slices.Clone(s.sums)
	sums[0] = clip(sums[0], s.spans[2], depth)
	sums[0].Short = len(sums) == 1 && !depth.whole
	var resume, pause []nest.Stmt
	for i, element := range partials {
		resume = append(resume, &nest.Assign{Var: s.kept[i], Value: s.Load(element)})
		pause = append(pause, &nest.Store{Access: element, Value: s.Read(s.kept[i])})
	}
	isFirst, isLast := s.AtMost(depth.index, nil), s.AtMost(z.sumBlocks, depth.index.Plus(1))
	vector := clip(s.vector, s.spans[1], panels)
	if vector.EveryWidth && !panels.whole {
		vector.Hi = append(vector.Hi, panels.first.Sub(panels.index.Mul(panels.size)).Add(panels.total))
	}
	update := slices.Concat(replacer.Stmts(s.update...), s.prefetchRows(panels))
	summing := s.prefetchStream(z, func(requests ...nest.Stmt) []nest.Stmt { return rewrite.Wrap(sums, slices.Concat(update, requests)...) })
	vector.Body = slices.Concat(nest.Branch(isFirst, s.before, resume), summing, nest.Branch(isLast, s.after, pause))
	return panels.each(vector)
}
