package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/internal/optimize/loop/rewrite"
	"github.com/quern/quern/ir"
)

// thinRows is the most rows or columns of results for which sums along the operands
// beat copying them into tiles. Sums of longSums terms do so for twice as many rows.
const (
	thinRows = 8
	longSums = 128
)

// offerDots tries vectors along a band's inner sum, with one or two of its free
// loops jammed around that, so that several sums share their loads.
func (p *planner) offerDots(b *band) {
	offer := func(c *choice) {
		if b.offer(c); c != nil && (b.dots == nil || c.cycles < b.dots.cycles) {
			b.dots = c
		}
	}
	for i, u := range b.free {
		offer(p.dots(b, u))
		for _, w := range b.free[:i] {
			offer(p.dots(b, u, w))
		}
	}
}

func (p *planner) dots(b *band, jammed ...*nest.Loop) *choice {
	loops, body := p.arrange(b, jammed...)
	var sum *nest.Loop
	for l := range nest.All[*nest.Loop](body) {
		if l.Leftover {
			continue
		}
		if sum != nil || !rewrite.IsSums(l) || !slices.Contains(body, nest.Stmt(l)) {
			return nil
		}
		sum = l
	}
	if sum == nil {
		return nil
	}
	vector, folding := p.Reductions(sum)
	if folding > rewrite.Regrouped || folding == rewrite.Regrouped && !p.Regroup || !p.canRunInStep(vector) || !p.vectorize(vector) {
		return nil
	}
	registers := 0
	for _, red := range vector.Reductions {
		if registers += p.registers(red.Var.Type, vector.Lanes); red.Op == ir.OpSelect {
			return nil
		}
	}
	body = slices.Clone(body)
	body[slices.Index(body, nest.Stmt(sum))] = vector
	o := Outcome{Notes: []Note{{Source: sum.Counter.Source, Text: "vectorized, with a partial result in each lane", Vector: true}},
		Vectors: true, Tiles: true, Regroups: folding == rewrite.Regrouped}
	room := max(p.CPU.VectorRegs/2/max(registers, 1), 1)
	for i, l := range loops[len(loops)-len(jammed):] {
		l.Copies = min(room, 4)
		if count, _ := l.MaxTrips(); count >= 0 {
			l.Copies = min(l.Copies, int(count))
		}
		if room /= max(l.Copies, 1); l.Copies < 2 || !p.canRunInStep(rewrite.Wrap(loops[len(loops)-len(jammed)+i:], body...)[0].(*nest.Loop)) {
			return nil
		}
		if i > 0 {
			l.Work = nil
		}
		o.Notes = append(o.Notes, Note{Source: l.Counter.Source, Text: fmt.Sprintf("%d iterations in step, sharing loads", l.Copies)})
	}
	vector.Copies = min(max(room, 1), 2)
	c := p.priced(b.outer, o, rewrite.Wrap(loops, body...)...)
	if len(jammed) == 2 {
		c.build = func() []nest.Stmt {
			p.fitDots(loops[len(loops)-2:], registers*vector.Copies)
			return rewrite.Wrap(loops, body...)
		}
	}
	return c
}

// maxDotRows bounds the rows of both operands that a block of sums walks, as each takes a register.
const maxDotRows = 10

// fitDots sizes a block of sums to the counts that are known, where each sum takes so many registers.
// The longer of its two loops goes outside, where its operand passes by once and threads share it.
func (p *planner) fitDots(pair []*nest.Loop, registers int) {
	outer, inner := pair[0], pair[1]
	height, width := p.knownTrips(outer), p.knownTrips(inner)
	if height == 0 && width == 0 || p.Uses(inner.Bounds()...).Has(outer.Counter.Place) {
		return
	}
	if cmp.Or(height, divisible) < cmp.Or(width, divisible) {
		outer, inner, height, width = inner, outer, width, height
		pair[0], pair[1], outer.Work, inner.Work = outer, inner, inner.Work, nil
	}
	// A row is seldom aligned, and so a load takes as long as two operations.
	pass := func(r, c float64) float64 { return p.tilePass(r*c, 2*(r+c)) }
	outer.Copies, inner.Copies = cheapestTile(cmp.Or(height, divisible), cmp.Or(width, divisible), maxDotRows, maxDotRows, pass, func(r, c int) bool {
		return r+c <= maxDotRows && r*c*registers+c+2 <= p.CPU.VectorRegs && (height > 0 || r <= 4) && (width > 0 || c <= 4)
	})
	if height > 0 {
		outer.Rest = new(int(height) % outer.Copies)
	}
	if width > 0 {
		inner.Rest = new(int(width) % inner.Copies)
	}
}

// knownTrips returns how often l runs if that is a constant or will be one, and otherwise 0.
func (p *planner) knownTrips(l *nest.Loop) float64 {
	if count, exact := l.MaxTrips(); exact {
		return float64(count)
	}
	spans := l.Spans()
	if len(spans) != 1 || spans[0].Top() == 0 || !slices.Equal(spans[0], poly.Of(spans[0].Top())) {
		return 0
	}
	if e := p.Unknown(spans[0].Top()).Expr; e != nil && e.Kind == nest.KindOutside && p.Known[e.Value] != nil {
		return float64(max(p.Known[e.Value].Int(), 0))
	}
	return 0
}

// offerThinVersion picks at run time, from the sizes alone, between tiles and sums along
// the operands.
func (p *planner) offerThinVersion(b *band) {
	tiles, dots := b.best, b.dots
	if dots == nil || len(b.free) != 2 || !tiles.Tiles || tiles.cycles >= dots.cycles {
		return
	}
	var sum *nest.Loop
	for l := range nest.All[*nest.Loop]([]nest.Stmt{b.loops[0]}) {
		if !l.Leftover && !slices.Contains(b.free, l) {
			sum = l
		}
	}
	own := nest.Writes(b.loops[0])
	if sum == nil || slices.ContainsFunc(b.free, func(l *nest.Loop) bool { return p.Uses(l.Bounds()...).Meets(own) }) {
		return
	}
	apart := slices.DeleteFunc(slices.Clone(b.sites), func(s nest.Site) bool { return p.spacing(s.Access, sum, nil) < strided })
	if len(apart) > 0 && dots.cycles > 4*tiles.cycles {
		return
	}
	thin := p.Bool(false)
	for _, l := range b.free {
		// Only the thin operand is small enough to be read across its rows.
		if !slices.ContainsFunc(apart, func(s nest.Site) bool { return !s.Access.Uses.Has(l.Counter.Place) }) {
			thin = p.Or(thin, p.AtMost(p.Min(l.Spans()...), constant(thinRows)))
		}
	}
	if len(apart) == 0 && !p.Uses(sum.Bounds()...).Meets(own) {
		thin = p.Or(thin, p.And(p.AtMost(p.Min(b.free[0].Spans()...), constant(2*thinRows)), p.AtMost(constant(longSums), p.Min(sum.Spans()...))))
	}
	if isThin, known := thin.Int(); !known {
		b.offer(version(thin, dots, tiles).noting(b.loops[0], "vectorized along the sum instead when there are few rows or columns"))
	} else if isThin != 0 {
		b.offer(&choice{tiles.cycles, dots.build, dots.Outcome})
	}
}
