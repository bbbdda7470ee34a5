package plan

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// groupTiles is how many tiles of rows are copied at once when their elements lie
// side by side, so that whole cache lines are used.
const groupTiles = 16

// step returns how far into its block an iteration of the sums is.
func (s *staging) step(depth strip) poly.Poly {
	position := s.sums[0].Counter.Poly().Sub(depth.first)
	for _, l := range s.sums[1:] {
		position = position.Mul(l.Spans()[0]).Add(l.Counter.Poly().Sub(l.Lo[0]))
	}
	return position
}

// liesAlong reports whether the lanes of all of e's loads would be near each other along l.
func (s *staging) liesAlong(e *nest.Expr, l *nest.Loop) bool {
	return !slices.ContainsFunc(s.Sites(nil, &nest.If{Cond: e}), func(site nest.Site) bool { return s.spacing(site.Access, l, nil) >= strided })
}

// rowsSideBySide reports whether the rows' elements for one step of the sums are neighbours.
func (s *staging) rowsSideBySide() bool {
	return slices.ContainsFunc(s.scalars, func(e *nest.Expr) bool { return s.liesAlong(e, s.rows) })
}

// domain returns loops over the elements that the tile uses in one block of the
// sums: those of across, and those of the sums, with across outside or inside.
func (s *staging) domain(across *nest.Loop, acrossFirst bool, depth strip) (own *nest.Loop, sums []*nest.Loop, some *nest.Expr) {
	order := []*nest.Counter{across.Counter, s.sums[0].Counter}
	if !acrossFirst {
		slices.Reverse(order)
	}
	loops, some, _ := s.Scan(s.around(), nest.Inside(s.area(), s.sums[0]), order...)
	if !acrossFirst {
		slices.Reverse(loops)
	}
	return loops[0], append([]*nest.Loop{clip(loops[1], s.spans[2], depth)}, s.sums[1:]...), some
}

// vectorized returns l around the body with the schedule of a plain copy.
func (p *planner) vectorized(l *nest.Loop, body ...nest.Stmt) *nest.Loop {
	l = l.WithBody(body...)
	if l.Schedule = (nest.Schedule{}); !p.canRunInStep(l) || !p.vectorize(l) {
		l.Schedule = nest.Schedule{}
	} else if l.Copies = 1; l.IsInnermost() {
		l.Copies = p.copies(l)
	} else {
		p.unrollInner(l, 1)
	}
	return l
}

// packColumns returns the statements that copy one block of the columns' operands,
// and has the replacer read them from there.
func (s *staging) packColumns(z *sizes, depth, panels strip, replacer *nest.Replacer) (stmts []nest.Stmt) {
	if packed, known := z.packed.Int(); known && packed == 0 {
		return nil
	}
	column, width := s.vector.Counter, int64(s.vector.Width())
	for _, e := range s.columns {
		array, size := s.NewArray(nil), int64(e.Type.Size())
		// A spare line keeps the panels in different sets of the caches.
		panelBytes := z.depth.Mul(z.inner).Scale(width * size).Plus(lineBytes)
		at := func(stepBytes, panelBytes poly.Poly) *nest.Access {
			offset := column.Poly().Sub(panels.first).Scale(size).Add(s.step(depth).Mul(stepBytes)).Add(panels.index.Mul(panelBytes))
			return s.Access(array, nil, offset, e.Type)
		}
		element := at(poly.Const(width*size), panelBytes)
		reserve := &nest.Reserve{Array: array, Bytes: panelBytes.Mul(panels.count), Needed: z.packed, Instead: s.Outside(ir.Zero(ir.Ptr))}
		if replacer.Exprs[e] = s.Load(element); s.optional {
			// The same code reads the operand where it is, with other strides.
			source, sum := e.Access, s.sums[0].Counter.Atom
			corner := source.Offset.Substitute(column.Atom, panels.first.Sub(panels.index.Scale(width))).Substitute(sum, depth.first)
			reserve.Instead = s.Op(ir.OpGEP, ir.Ptr, source.Array.Base, s.Index(corner))
			stepBytes := z.let(s.Pick(z.packed, poly.Const(width*size), source.Offset.Coef(sum)))
			replacer.Exprs[e] = s.Load(at(stepBytes, z.let(s.Pick(z.packed, panelBytes, poly.Const(width*size)))))
		}
		store, along := &nest.Store{Access: element, Value: e}, s.liesAlong(e, s.vector)
		across, sums, some := s.domain(s.vector, !along, depth)
		across = clip(across, s.spans[1], panels)
		var copying []nest.Stmt
		if along {
			copying = rewrite.Wrap(sums, s.packTiles(across, panels, s.copyAhead(store, sums[len(sums)-1], s.CPU.PrefetchLines))...)
		} else {
			copying = panels.each(s.vectorized(across, rewrite.Wrap(sums, s.copyAhead(store, across, s.vector.Lanes)...)...))
		}
		stmts = append(append(stmts, reserve), nest.Branch(s.And(z.packed, some), copying, nil)...)
	}
	return stmts
}

// eachRow returns the loops over a block's rows around their tiles. If the rows
// have operands to copy, it has the replacer read the copies before it asks for the tiles.
func (s *staging) eachRow(z *sizes, depth, rows strip, replacer *nest.Replacer, tiles func() []nest.Stmt) []nest.Stmt {
	if s.rows == nil {
		return tiles()
	}
	if z.packedRows == s.Bool(false) {
		return []nest.Stmt{clip(s.rows.WithBody(tiles()...), s.spans[0], rows)}
	}
	height, perGroup := int64(s.rows.Width()), int64(1)
	sideBySide := s.rowsSideBySide()
	if sideBySide {
		perGroup = groupTiles
	}
	count := z.let(s.Min(z.rows, z.firstRow.Add(z.m).Sub(rows.first)))
	group := s.named(s.cut(rows.first, poly.Const(height*perGroup), z.let(s.CeilDiv(count, poly.Const(height*perGroup)))))
	group.whole = group.whole && rows.whole
	left := s.Min(count.Sub(group.index.Mul(group.size)), group.size)
	tile := group
	if sideBySide {
		tile = s.cut(group.first, poly.Const(height), s.CeilDiv(left, poly.Const(height)))
		tile.whole, tile.total = tile.whole && group.whole, left
	}
	var reserves, copying []nest.Stmt
	steps, row := z.depth.Mul(z.inner), s.rows.Counter.Poly().Sub(tile.first)
	for _, e := range s.scalars {
		array, size := s.NewArray(nil), int64(e.Type.Size())
		// Padding each step to a power of two keeps it within one cache line.
		padded := int64(1) << bits.Len64(uint64(height-1))
		offset := row.Add(s.step(depth).Add(tile.index.Mul(steps)).Scale(padded))
		if !sideBySide {
			offset = row.Mul(steps).Add(s.step(depth))
		}
		element := s.Access(array, nil, offset.Scale(size), e.Type)
		replacer.Exprs[e] = s.Load(element)
		reserve := &nest.Reserve{Array: array, Bytes: steps.Scale(padded * perGroup * size), Needed: z.packedRows}
		if reserves = append(reserves, reserve); s.optionalRows {
			// As for the columns, the same code reads the operand where it is.
			source, sum := e.Access, s.sums[0].Counter.Atom
			corner := source.Offset.Substitute(s.rows.Counter.Atom, rows.first).Substitute(sum, depth.first)
			reserve.Instead = s.Op(ir.OpGEP, ir.Ptr, source.Array.Base, s.Index(corner))
			stepBytes := z.let(s.Pick(z.packedRows, poly.Const(padded*size), source.Offset.Coef(sum)))
			tileBytes := z.let(s.Pick(z.packedRows, steps.Scale(padded*size), poly.Const(height*size)))
			groupBytes := z.let(s.Pick(z.packedRows, nil, group.size.Scale(size)))
			offset := row.Scale(size).Add(s.step(depth).Mul(stepBytes)).Add(tile.index.Mul(tileBytes)).Add(group.index.Mul(groupBytes))
			replacer.Exprs[e] = s.Load(s.Access(array, nil, offset, e.Type))
		}
		store := &nest.Store{Access: element, Value: e}
		across, sums, some := s.domain(s.rows, !sideBySide, depth)
		across = clip(across, s.spans[0], tile)
		var loops []nest.Stmt
		if last := len(sums) - 1; sideBySide {
			loops = rewrite.Wrap(sums, s.packTiles(across, tile, s.copyAhead(store, sums[last], 2*s.CPU.PrefetchLines))...)
		} else {
			loops = rewrite.Wrap(append([]*nest.Loop{across}, sums[:last]...), s.vectorized(sums[last], store))
		}
		copying = append(copying, nest.Branch(s.And(z.packedRows, some), loops, nil)...)
	}
	body := append(copying, clip(s.rows.WithBody(tiles()...), s.spans[0], tile))
	if sideBySide {
		body = append(copying, tile.each(body[len(copying)])...)
	}
	return append(reserves, group.each(body...)...)
}

// packTiles copies one step of the sums for each tile of rows, or panel of columns.
// Whole ones get a loop of their own, whose count and mask are constants.
func (s *staging) packTiles(across *nest.Loop, tile strip, body []nest.Stmt) []nest.Stmt {
	general := s.vectorized(across, body...)
	if tile.counter == nil || len(across.Lo) > 1 || len(across.Hi) > 2 || s.Uses(across.Hi[0]).Has(s.sums[0].Counter.Place) {
		return tile.each(general)
	}
	whole := s.Div(tile.total, tile.size)
	full := nest.Range(across.Counter, tile.first, tile.first.Add(tile.size))
	return []nest.Stmt{
		nest.Range(tile.counter, nil, whole, s.vectorized(full, body...)),
		nest.Range(tile.counter, whole, tile.count, general),
	}
}
