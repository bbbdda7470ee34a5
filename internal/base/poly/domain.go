package poly

import "slices"

// A Domain is the integer points at which each of its polynomials is at least zero.
type Domain []Poly

// With returns d narrowed by the constraints, keeping only the tighter of two
// that differ by a constant.
func (d Domain) With(constraints ...Poly) Domain {
	d = slices.Clone(d)
next:
	for _, c := range constraints {
		if n, ok := c.Const(); ok && n >= 0 {
			continue
		}
		for i, known := range d {
			if slack, ok := Distance(c, known); ok {
				if slack < 0 {
					d[i] = c
				}
				continue next
			}
		}
		d = append(d, c)
	}
	return d
}

// A Bound says that Times * x is at least, or at most, Limit.
type Bound struct {
	Times int64
	Limit Poly
}

// Eliminate returns the bounds that d puts on x, and a domain without x that
// holds every point of d. Exact says that it holds no others, and that the
// bounds are all there are and have Times 1.
func (d Domain) Eliminate(x Atom) (lower, upper []Bound, rest Domain, exact bool) {
	exact = true
	for _, c := range d {
		coef, others := c.Divide(Monomial{x})
		n, isConst := coef.Const()
		switch {
		case !isConst:
			exact = false
			continue
		case n == 0:
			rest = append(rest, c)
		case n > 0:
			lower = append(lower, Bound{n, others.Scale(-1)})
		default:
			upper = append(upper, Bound{-n, others})
		}
		exact = exact && n >= -1 && n <= 1
	}
	for _, lo := range lower {
		for _, hi := range upper {
			if gap := hi.Limit.Scale(lo.Times).Sub(lo.Limit.Scale(hi.Times)); gap.IsWild() {
				exact = false
			} else {
				rest = rest.With(gap)
			}
		}
	}
	return lower, upper, rest, exact
}

// Implies reports whether p is certainly at least zero all over d.
func (d Domain) Implies(p Poly) bool {
	for _, c := range d {
		if slack, ok := Distance(p, c); ok && slack >= 0 {
			return true
		}
	}
	return !Feasible(nil, append(slices.Clip(d), p.Scale(-1).Plus(-1)))
}
