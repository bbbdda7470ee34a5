package guard

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// needThroughout makes the guard test that p >= 0 wherever the scope runs.
//
// The length of a slice is a difference of two ends that move together, so the
// least end less the greatest start is too low a bound for it.
func (g *guard) needThroughout(p poly.Poly, in *scope) {
	bound := g.lower(p, in)
	if _, isConst := bound.Const(); isConst {
		g.need(bound, in)
	} else if cases := g.casesOfLimit(p); cases != nil {
		for _, c := range cases {
			g.needThroughout(c, in)
		}
	} else if g.isDifferenceOfData(p) {
		g.upper(p, in) // so that it cannot wrap around
		e := g.n.Index(p)
		g.need(g.n.Symbol(g.scan(e, g.origin(e, in), fold{ir.OpSMin, 0})[0]), in)
	} else if !g.isKnown(bound) {
		g.needUnless(bound, g.excuseFor(p, in))
	}
}

// casesOfLimit returns two polynomials of which p is the lesser, if p varies in more
// than the minimum that it adds or the maximum that it subtracts: x[i:min(i+32, n)].
func (g *guard) casesOfLimit(p poly.Poly) []poly.Poly {
	const maxTerms = 3 // each may double the cases
	varying, _ := p.SplitInvariant()
	if len(varying) < 2 || len(varying) > maxTerms {
		return nil
	}
	for _, t := range varying {
		e := g.n.Unknown(t.Mono[0]).Expr
		if e == nil || t.Mono != (poly.Monomial{t.Mono[0]}) || !(t.Coef > 0 && e.Is(ir.OpSMin) || t.Coef < 0 && e.Is(ir.OpSMax)) {
			continue
		}
		if x, ok := g.operands(e); ok {
			rest := p.Sub(poly.Poly{t})
			return []poly.Poly{rest.Add(x[0].Scale(t.Coef)), rest.Add(x[1].Scale(t.Coef))}
		}
	}
	return nil
}

// isDifferenceOfData reports whether p is like the length of x[starts[i]:starts[i+1]].
func (g *guard) isDifferenceOfData(p poly.Poly) bool {
	data, constant := p.SplitConst()
	return constant <= 0 && len(data) == 2 && data[0].Coef > 0 != (data[1].Coef > 0) && !g.n.IsPlain(data[:1]) && !g.n.IsPlain(data[1:])
}
