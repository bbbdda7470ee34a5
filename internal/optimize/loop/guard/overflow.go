package guard

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// Each term that the guard relies on is shown to stay below 1<<termBits, which
// leaves room to add up a few polynomials of them, and addresses.
const (
	termBits   = 54
	lengthBits = 47 // no slice is longer
)

// magnitudes holds, for each monomial in use, its largest coefficient.
type magnitudes struct {
	tested, waiting []poly.Term
}

func (m *magnitudes) add(p poly.Poly) {
	for _, t := range p {
		t.Coef = max(t.Coef, -t.Coef)
		covers := func(u poly.Term) bool {
			_, divides := u.Mono.Over(t.Mono)
			return divides && u.Coef >= t.Coef
		}
		if t.Mono[0] == 0 || slices.ContainsFunc(m.tested, covers) || slices.ContainsFunc(m.waiting, covers) {
			continue
		}
		m.waiting = append(slices.DeleteFunc(m.waiting, func(u poly.Term) bool {
			_, divides := t.Mono.Over(u.Mono)
			return divides && t.Coef >= u.Coef
		}), t)
	}
}

// testMagnitudes returns whether the waiting terms are small enough. Products
// are sized up in floating point, where they cannot wrap; a factor counts as one
// more than it is, so that each product also bounds its parts.
func (g *guard) testMagnitudes() *nest.Expr {
	n := g.n
	number := func(x float64) *nest.Expr { return n.Outside(ir.ConstFloat(ir.Double, x)) }
	var total *nest.Expr
	for _, t := range g.magnitudes.waiting {
		if a := t.Mono[0]; t.Mono[1] == 0 {
			room := termBits - bits.Len64(uint64(t.Coef-1))
			if g.isLength(a) && room >= lengthBits || n.Unknown(a).Expr.Type.Bits <= room {
				continue
			}
			limit := poly.Const(1 << min(room, lengthBits))
			g.signs = g.signs.With(limit.Sub(poly.Of(a)), limit.Add(poly.Of(a)))
			continue
		}
		product := number(float64(t.Coef))
		for _, a := range t.Mono.Atoms() {
			size := n.Op(ir.OpFAbs, ir.Double, n.Op(ir.OpSIToFP, ir.Double, n.Index(poly.Of(a))))
			product = n.Op(ir.OpFMA, ir.Double, product, size, product)
		}
		if total != nil {
			product = n.Op(ir.OpFAdd, ir.Double, total, product)
		}
		total = product
	}
	g.magnitudes = magnitudes{tested: append(g.magnitudes.tested, g.magnitudes.waiting...)}
	if total == nil {
		return n.Bool(true)
	}
	return n.Compare(ir.FOLT, total, number(1<<termBits))
}
