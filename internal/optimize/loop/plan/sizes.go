package plan

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

const (
	// maxPartialBytes bounds one thread's memory for unfinished sums.
	maxPartialBytes = 4 << 20
	// capped keeps products of sizes from overflowing; larger ones all decide alike.
	capped = 1 << 20
	// reusingColumns is the fewest columns that pay for a copy of plain rows.
	reusingColumns = 192
	pageBytes      = 4096
	// shallow is the most steps of the sums that are never cut into blocks.
	shallow = 32
)

// sizes are the block sizes of a staging. They are worked out at run time, from
// the problem's sizes and the caches; what is known at compile time folds away.
type sizes struct {
	nest *nest.Nest
	lets []nest.Stmt

	firstRow, firstColumn, firstSum poly.Poly
	m, n, k                         poly.Poly // rows, columns and iterations of the outermost sum
	inner                           poly.Poly // iterations of the other sums for each of those

	packed                             *nest.Expr // whether the columns are copied
	packedRows                         *nest.Expr // whether the scalars are
	streamed                           *nest.Expr // whether they pass by once, a few rows at a time
	blockAhead                         *nest.Expr // whether a lone tile asks for its next block, not its next panel
	rows, columns, depth               poly.Poly  // of a block
	rowBlocks, columnBlocks, sumBlocks poly.Poly
	work                               *nest.Expr
}

// let has p computed here, once.
func (z *sizes) let(p poly.Poly) poly.Poly {
	if p.Top() == 0 || slices.Equal(p, poly.Of(p.Top())) && z.nest.Unknown(p.Top()).Expr != nil && len(z.nest.Unknown(p.Top()).Expr.Args) == 0 {
		return p
	}
	v := z.nest.NewVar(ir.I64)
	z.lets = append(z.lets, &nest.Assign{Var: v, Value: z.nest.Index(p)})
	return z.nest.Opaque(z.nest.Read(v))
}

func (z *sizes) span(l *nest.Loop) (first, count poly.Poly) {
	if l == nil {
		return nil, constant(1)
	}
	first = z.let(z.nest.Max(l.Lo...))
	return first, z.let(z.nest.Max(z.nest.Min(l.Spans()...), constant(1)))
}

// even returns the size of equal pieces of total, each a multiple of unit and at most about limit.
func (z *sizes) even(total, pieces poly.Poly, unit int) (size, count poly.Poly) {
	n := z.nest
	units := z.let(n.CeilDiv(total, constant(unit)))
	if isOne(pieces) {
		return units.Scale(int64(unit)), pieces
	}
	single := n.AtMost(pieces, constant(1))
	each := z.let(z.unless(single, units, n.CeilDiv(units, pieces)))
	return each.Scale(int64(unit)), z.let(z.unless(single, constant(1), n.CeilDiv(units, each)))
}

// unless returns easy if cond holds, without computing hard, which may divide.
func (z *sizes) unless(cond *nest.Expr, easy, hard poly.Poly) poly.Poly {
	return z.nest.Pick(cond, easy, hard)
}

func (z *sizes) small(p poly.Poly) poly.Poly { return z.nest.Min(p, constant(capped)) }

// pieces returns how many pieces of at most limit make up total.
func (z *sizes) pieces(total, limit poly.Poly) poly.Poly {
	return z.let(z.unless(z.nest.AtMost(total, limit), constant(1), z.nest.CeilDiv(total, limit)))
}

// cache returns the bytes of one of that many parts of a level of cache, from 1 to 3.
func (p *planner) cache(level, parts int) poly.Poly {
	if p.Caches == nil {
		return constant([]int{p.CPU.L1, p.CPU.L2, p.CPU.L3}[level-1] / parts)
	}
	return p.Div(p.Symbol(p.Outside(p.Caches[level-1])), constant(parts))
}

func (s *staging) sizes() *sizes {
	z := &sizes{nest: s.Nest, inner: constant(1)}
	z.firstRow, z.m = z.span(s.spans[0])
	z.firstColumn, z.n = z.span(s.spans[1])
	z.firstSum, z.k = z.span(s.spans[2])
	for _, l := range s.sums[1:] {
		_, count := z.span(l)
		z.inner = z.let(z.inner.Mul(count))
	}
	cpu, one := s.CPU, constant(1)
	height, width, bytes := 1, s.vector.Width(), s.columnBytes()
	if s.rows != nil {
		height = s.rows.Width()
	}
	keptBytes := 1
	for _, v := range s.kept {
		keptBytes += v.Type.Size()
	}
	footprint := z.let(z.small(z.n).Mul(z.small(z.k.Mul(z.inner))).Scale(int64(bytes)))

	// Columns are copied when enough rows reuse them. If not, and they are too
	// many for the second cache, a few long rows of them stream by at a time.
	z.packed = s.Bool(!s.optional)
	isNarrow := width*bytes <= lineBytes
	if s.optional && s.rows != nil && !s.isPacked() {
		reused := s.AtMost(constant(max(width*bytes/2, 4*height+1)), z.m)
		if isNarrow {
			reused = s.Or(reused, s.And(s.AtMost(constant(2*height+1), z.m), s.collides(s.columns[0])))
		}
		z.packed = s.And(reused, s.AtMost(s.cache(1, 1), footprint))
	}
	z.streamed = s.And(s.Not(z.packed), s.AtMost(s.cache(2, 1), footprint), s.Bool(!s.isPacked()))
	z.blockAhead = s.AtMost(s.cache(3, 2), footprint) // they come from memory

	// Rows that lie side by side are copied only if each step of the sums meets another page.
	z.packedRows = s.Bool(len(s.scalars) > 0)
	if s.optionalRows {
		stride := s.scalars[0].Access.Offset.Coef(s.sums[0].Counter.Atom)
		far := s.AtMost(constant(pageBytes+1), stride)
		if isNarrow {
			far = s.Or(far, s.collides(s.scalars[0]))
		}
		z.packedRows = s.And(far, s.AtMost(constant(reusingColumns), z.n), s.AtMost(constant(64), z.k))
	}

	// A tile's rows stay in the first cache while the panels pass by from the second.
	deepest := s.Min(s.cache(1, 4*max(height, 4)*max(bytes, cpu.VectorBytes/s.vector.Lanes)), s.cache(2, 4*width*bytes))
	if s.rowsSideBySide() {
		// Such rows are dear to copy, and are copied once for each block of columns.
		// Shallow blocks are wide, and so are few.
		deepest = s.Max(s.Div(deepest, constant(2)), s.Min(deepest, constant(128)))
	}
	// More rows spend more on unfinished sums; memory prefers few streams.
	streamDepth := s.Pick(s.AtMost(z.m, constant(4*height)), s.Pick(s.And(s.AtMost(z.m, constant(height)), z.blockAhead), constant(16), constant(32)), constant(128))
	if m, isConst := z.m.Const(); isConst && m <= 2 && s.optional && len(s.columns) == 1 {
		// Streams that share their sets of the first cache must not outnumber its ways.
		crowded := s.collides(s.columns[0])
		streamDepth, z.blockAhead = s.Pick(crowded, constant(8), streamDepth), s.And(z.blockAhead, s.Not(crowded))
	}
	// Rows that meet a single panel need not stay in any cache, and are best read in long runs.
	onePanel := s.AtMost(z.n, constant(width))
	depth := s.Pick(s.And(onePanel, s.Bool(s.rows != nil && !s.rowsSideBySide())), s.cache(2, 4*width*bytes), deepest)
	if s.acrossRows != nil {
		// Each step takes a cache line, which must last until the next tiles have used it. With
		// many columns, fetching it again costs little.
		depth = s.Pick(s.AtMost(constant(reusingColumns), z.n), depth, constant(2*shallow))
	}
	limit := s.Max(s.Div(s.Pick(z.streamed, streamDepth, depth), z.inner), one)
	if steps, known := z.k.Mul(z.inner).Const(); known && steps <= shallow {
		limit = z.k
	}
	z.depth, z.sumBlocks = z.even(z.k, z.pieces(z.k, z.let(limit)), 1)

	streamWidth := s.Div(s.cache(1, 2*keptBytes), z.m)
	packWidth := s.Div(s.cache(2, 2*bytes), z.depth.Mul(z.inner))
	widest := z.let(s.Pick(s.Or(onePanel, s.AtMost(footprint, s.cache(2, 4))), z.n, s.Max(s.Pick(z.streamed, streamWidth, packWidth), constant(width))))
	columnBlocks := z.pieces(z.n, widest)
	tallest := s.Max(s.Div(constant(maxPartialBytes/keptBytes), s.Min(widest, z.n).Plus(int64(width))), constant(height))
	rowBlocks := z.let(s.Pick(s.Or(s.AtMost(z.sumBlocks, one), s.AtMost(z.m, constant(8*height))), one, s.CeilDiv(z.m, tallest)))

	// A low tile is too wide to be the least that a thread gets.
	unit := width
	if s.vector.EveryWidth {
		unit = min(width, 2*s.vector.Lanes)
	}
	z.work = s.effort(z.m, z.n, z.k, z.inner).expr(s.planner)
	if s.Threads && z.work != nil {
		rowBlocks, columnBlocks = s.forThreads(z, rowBlocks, columnBlocks, height, unit)
	}
	z.columns, z.columnBlocks = z.even(z.n, columnBlocks, unit)
	z.rows, z.rowBlocks = z.even(z.m, rowBlocks, height)
	return z
}

// collides returns whether the steps of the sums take a load to the same few sets
// of the first cache. A narrow tile does too little on each line to hide that.
func (s *staging) collides(load *nest.Expr) *nest.Expr {
	stride := load.Access.Offset.Coef(s.sums[0].Counter.Atom)
	half := constant(pageBytes / 2)
	return s.AtMost(stride, s.Div(stride, half).Mul(half))
}

// isPacked reports whether the columns' operands are already laid out as a panel.
func (s *staging) isPacked() bool {
	for _, e := range s.columns {
		if !s.optional || s.isFar(e.Access, s.sums[0]) {
			return false
		}
		// Several vectors that each straddle two cache lines are more than a tile can load.
		if stride, _ := e.Access.Offset.Coef(s.sums[0].Counter.Atom).Const(); stride > lineBytes && stride%int64(s.CPU.VectorBytes) != 0 {
			return false
		}
	}
	return true
}
