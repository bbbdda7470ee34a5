package plan

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/depend"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// maxStaged bounds the operands of each kind that are copied.
const maxStaged = 4

// A staging is a tile whose body is one nest of sums with work before and after
// it. Such a tile can be cut into blocks that fit the caches, and what its rows
// or its columns share can be computed once, into the layout that it reads best.
type staging struct {
	*planner
	tile
	before, after []nest.Stmt
	sums          []*nest.Loop // without bodies
	update        []nest.Stmt
	// columns holds the operands that all rows share, and scalars those that all
	// columns share and that are worth copying.
	columns, scalars []*nest.Expr
	// derived holds what each use computes from the columns, where those are plain loads.
	derived []*nest.Expr
	// optional says that the columns could as well be read where they are.
	optional bool
	// optionalRows says the same of the scalars.
	optionalRows bool
	// acrossRows, if not nil, is such a scalar: one whose rows lie side by side.
	acrossRows *nest.Expr
	// kept lists the variables that wait in memory between blocks of the sums.
	kept []*nest.Var
	// spans holds the ranges of the rows (nil without), the columns and the
	// outermost sum, over all values of the others.
	spans [3]*nest.Loop
	// termCycles is what the model says of one term of one sum.
	termCycles float64
}

// offerBlocks cuts each register tile's loops into blocks that fit the caches.
func (p *planner) offerBlocks(b *band) {
	for _, t := range b.tiles {
		if s := p.stagingFor(t); s != nil {
			b.offer(s.choose())
		}
	}
}

func (p *planner) stagingFor(t *tile) *staging {
	s := &staging{planner: p, tile: *t}
	body := t.vector.Body
	at := slices.IndexFunc(body, func(s nest.Stmt) bool { _, ok := s.(*nest.Loop); return ok })
	if at < 0 || body[at].(*nest.Loop).While != nil {
		return nil
	}
	for l := range nest.All[*nest.Loop](slices.Concat(body[:at], body[at+1:])) {
		if !l.Leftover {
			return nil
		}
	}
	s.before, s.after = body[:at], body[at+1:]
	for _, l := range rewrite.Band(body[at].(*nest.Loop)) {
		s.sums, s.update = append(s.sums, l.WithBody()), l.Body
	}
	for _, stmt := range s.update {
		if _, ok := stmt.(*nest.Assign); !ok {
			return nil
		}
	}
	own := nest.Writes(rewrite.Wrap(s.area(), body...)...)
	for _, l := range s.sums[1:] {
		if p.Uses(l.Bounds()...).Meets(own) || len(l.Spans()) > 1 {
			return nil
		}
	}
	later := p.Reads(body[at:]...)
	for a := range nest.All[*nest.Assign](s.before) {
		if later.Has(a.Var.Place) && !slices.Contains(s.kept, a.Var) {
			s.kept = append(s.kept, a.Var)
		}
	}
	if !s.findSpans() || !s.findOperands(own) || slices.ContainsFunc(s.kept, func(v *nest.Var) bool { return v.Type.Bits == 1 }) {
		return nil
	}
	return s
}

// area returns the loops over the results: the rows, if any, and the columns.
func (s *staging) area() []*nest.Loop { return s.loops()[len(s.others):] }

func (s *staging) around() []*nest.Loop { return nest.Inside(s.outer, s.others...) }

func (s *staging) findSpans() bool {
	for i, l := range []*nest.Loop{s.rows, s.vector, s.sums[0]} {
		if l == nil {
			continue
		}
		band := s.area()
		if l == s.sums[0] {
			band = nest.Inside(band, l)
		}
		loops, _, ok := s.Scan(s.around(), band, l.Counter)
		if !ok {
			return false
		}
		s.spans[i] = loops[0]
	}
	return true
}

// findOperands collects the largest parts of the sums that rows or columns share.
// It reports false if blocks would gain nothing.
func (s *staging) findOperands(own nest.Set) bool {
	var inSums, rowPlace nest.Set
	for _, l := range s.sums {
		inSums = inSums.With(l.Counter.Place)
	}
	if s.rows != nil {
		rowPlace = rowPlace.With(s.rows.Counter.Place)
	}
	stores := s.Sites(s.around(), rewrite.Wrap(s.area(), s.vector.Body...)...)
	steady := func(e *nest.Expr) bool {
		for p := range e.Uses.All {
			if own.Has(p) && s.Vars().Has(p) {
				return false
			}
		}
		sites := s.Sites(slices.Concat(s.around(), s.area(), s.sums), &nest.If{Cond: e})
		return e.Type.Bits > 1 && !s.Depend.Any(sites, stores, depend.Relation{Moving: own})
	}
	var find func(*nest.Expr)
	find = s.Visitor(func(e *nest.Expr) bool {
		column, row := e.Uses.Has(s.vector.Counter.Place), e.Uses.Meets(rowPlace)
		switch {
		case !e.Risky || !e.Uses.Meets(inSums):
			return false
		case s.rows == nil && e.Kind != nest.KindLoad:
			// Nothing is shared, so only how the loads walk memory matters.
			if e.Kind == nest.KindChoose {
				return false
			}
		case column != row && steady(e):
			if column {
				s.columns = append(s.columns, e)
			} else if e.Kind != nest.KindLoad || s.spacing(e.Access, s.sums[len(s.sums)-1], nil) >= strided {
				s.scalars = append(s.scalars, e)
			}
			return false
		case e.Kind == nest.KindChoose:
			find(e.Args[0])
		}
		return e.Kind != nest.KindChoose
	})
	for _, stmt := range s.update {
		s.Exprs(stmt, find)
	}
	if len(s.scalars) > maxStaged {
		s.scalars = nil
	}
	s.optionalRows = len(s.scalars) > 0 && len(s.sums) == 1 && !slices.ContainsFunc(s.scalars, func(e *nest.Expr) bool {
		return e.Kind != nest.KindLoad || !s.isRowOfMatrix(e.Access, s.rows)
	})
	if s.optionalRows {
		s.acrossRows = s.scalars[0]
	}
	if few, _ := s.spans[1].MaxTrips(); s.optionalRows && few >= 0 && few < reusingColumns {
		s.scalars, s.optionalRows = nil, false
	}
	var inPlace []*nest.Expr
	for _, e := range s.columns {
		if load := s.cheapSource(e); load.Kind == nest.KindLoad && s.isRowOfMatrix(load.Access, s.vector) {
			inPlace = append(inPlace, load)
		}
	}
	if s.optional = len(inPlace) == len(s.columns); s.optional {
		s.derived, s.columns = s.columns, slices.Compact(inPlace)
	}
	if s.rows == nil || s.optional && len(s.sums) > 1 {
		return s.optional && len(s.sums) == 1 && slices.ContainsFunc(s.columns, func(e *nest.Expr) bool { return s.isFar(e.Access, s.sums[0]) })
	}
	return len(s.columns) > 0 && len(s.columns) <= maxStaged
}

// cheapSource returns what e is computed from, if doing that at each use beats a copy of
// e: if it only widens, or if it only moves bits and few rows use it. Otherwise it returns e.
func (s *staging) cheapSource(e *nest.Expr) *nest.Expr {
	if e.Op.IsConversion() && e.Type.Bits > e.Args[0].Type.Bits {
		return e.Args[0]
	}
	if s.rows == nil || s.rows.Trips() > 2*thinRows {
		return e
	}
	source := e
	for source.Kind == nest.KindOp && source.Type.IsInt() && operation(source, 1).Size() <= 2 &&
		(source.Is(ir.OpEvenBytes) || len(source.Args) == 2 && source.Args[1].Kind == nest.KindOutside) {
		source = source.Args[0]
	}
	return source
}

// isRowOfMatrix reports whether a's elements are neighbours along l, at fixed strides in the sums.
func (s *staging) isRowOfMatrix(a *nest.Access, l *nest.Loop) bool {
	step, _ := a.Offset.Coef(l.Counter.Atom).Const()
	return step == a.Size() && !a.Array.Rows && s.IsPlain(a.Offset)
}

// choose returns the blocked tile, or nil if blocks would change nothing.
func (s *staging) choose() *choice {
	staged, replacer := map[*nest.Expr]bool{}, s.NewReplacer()
	scratch := s.NewArray(nil)
	for i, e := range s.columns {
		offset := s.vector.Counter.Poly().Add(s.sums[len(s.sums)-1].Counter.Poly().Scale(2)).Plus(int64(i))
		staged[e], replacer.Exprs[e] = true, s.Load(s.Access(scratch, nil, offset.Scale(int64(e.Type.Size())), e.Type))
	}
	for _, e := range slices.Concat(s.scalars, s.derived) {
		staged[e] = true
	}
	// The shape is that of the tile as it will be, reading the copies.
	s.vector = s.vector.WithBody(s.vector.Body...)
	copied := s.vector.WithBody(replacer.Stmts(s.vector.Body...)...)
	s.vectorize(copied)
	copied.EveryWidth = s.hasFewRows()
	s.vector.Schedule = copied.Schedule
	rows := 1
	if rows, s.vector.Copies = s.shape(s.rows, copied); s.rows != nil {
		s.rows = s.rows.WithBody()
		s.rows.Copies = rows
		// Blocks start at whole tiles from the span's first row, which must be the loop's.
		count, exact := s.rows.MaxTrips()
		if spanned, known := s.spans[0].MaxTrips(); exact && known && spanned == count {
			s.rows.Rest = new(int(count) % rows)
		}
	}
	columns, _ := s.vector.MaxTrips()
	if onePanel := columns >= 0 && columns <= int64(s.vector.Width()); s.optional && len(s.scalars) == 0 && (s.isSmall() || onePanel && s.rows == nil) {
		return nil
	}
	if s.rows == nil {
		staged = nil // without rows to share a copy, blocks only walk memory in a better order
	}
	m := model{planner: s.planner, loops: slices.Clip(s.outer), blocked: true, packed: !s.optional, staged: staged}
	cycles := m.cycles(rewrite.Wrap(s.loops(), s.vector.Body...))
	s.termCycles = cycles
	for _, l := range slices.Concat(s.loops(), s.sums) {
		s.termCycles /= max(l.Trips(), 1)
	}
	copying := s.vector.Trips() / float64(s.vector.Lanes) * float64(len(s.columns))
	if !s.optional {
		copying *= 4
	}
	for _, e := range s.scalars {
		if e.Kind != nest.KindLoad && !s.liesAlong(e, s.sums[len(s.sums)-1]) {
			copying += s.rows.Trips() // computed a few at a time
		} else {
			copying += s.rows.Trips() / 4
		}
	}
	for _, l := range s.sums {
		copying *= l.Trips()
	}
	copying += setupCycles
	for _, l := range s.others {
		copying *= l.Trips()
	}
	o := s.outcome()
	text := "cut into blocks that fit the caches"
	if s.rows != nil {
		text += fmt.Sprintf(", with %d of its operands packed when they are reused enough", len(s.columns)+len(s.scalars))
	}
	o.Notes = append(o.Notes, Note{Source: s.sums[0].Counter.Source, Text: text})
	return &choice{cycles + copying, func() []nest.Stmt { return rewrite.Wrap(s.others, s.blocks()...) }, o}
}

// hasFewRows reports whether the results are known to be at most one tile high.
func (s *staging) hasFewRows() bool {
	rows := s.rows
	if rows == nil && len(s.others) > 0 {
		rows = s.others[len(s.others)-1]
	}
	if rows == nil {
		return false
	}
	count, exact := rows.MaxTrips()
	return exact && count <= maxTileRows
}

// setupCycles is what it takes to work out the blocks and get their memory.
const setupCycles = 100

// isSmall reports whether the shared operands are known to fit the first cache.
func (s *staging) isSmall() bool {
	elements := int64(s.columnBytes())
	for _, l := range append([]*nest.Loop{s.spans[1], s.spans[2]}, s.sums[1:]...) {
		count, _ := l.MaxTrips()
		if elements *= count; count < 0 || count > int64(s.CPU.L1) || elements > int64(s.CPU.L1) {
			return false
		}
	}
	return true
}

func (s *staging) columnBytes() (bytes int) {
	for _, e := range s.columns {
		bytes += e.Type.Size()
	}
	return bytes
}
