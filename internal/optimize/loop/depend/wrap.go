package depend

import "github.com/quern/quern/internal/base/poly"

// withWraps adds what is known of the indices that wrap around to a system on two offsets.
// They stay within their sizes, and differ for values that are less than a turn apart.
func (a *Analysis) withWraps(zero []poly.Poly, domain poly.Domain, first, second poly.Poly, prime func(poly.Poly) poly.Poly) ([]poly.Poly, poly.Domain) {
	for side, offset := range []poly.Poly{first, second} {
		for atom := range offset.Atoms {
			w := a.n.Unknown(atom).Wraps
			if w == nil {
				continue
			}
			self := poly.Of(atom)
			if side == 1 {
				self = prime(self)
			}
			domain = append(domain, self, w.Size.Plus(-1).Sub(self))
		}
	}
	for _, gap := range zero {
		if len(gap) != 2 || !first.Has(gap[1].Mono[0]) || gap[1].Mono[0] == 0 || !pins(gap, gap[1].Mono[0]) {
			continue
		}
		if w := a.n.Unknown(gap[1].Mono[0]).Wraps; w != nil {
			apart, most := w.Of.Sub(prime(w.Of)), w.Size.Plus(-1)
			if domain.Implies(most.Sub(apart)) && domain.Implies(most.Add(apart)) {
				zero = append(zero, apart)
			}
		}
	}
	return zero, domain
}
