// Package poly is integer polynomials over loop counters and sizes, and the
// reasoning about systems of them that subscripts and loop bounds need.
package poly

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/quern/quern/internal/base/stable"
)

// An Atom is an unknown: a symbol, which is fixed while a nest runs, or a
// variable, which is not. Zero is no atom.
type Atom uint16

// Atoms are numbered from FirstSymbol and FirstVariable, at most MaxAtoms of each.
const (
	FirstSymbol   Atom = 1
	FirstVariable Atom = 0x4000
	MaxAtoms           = 0x3fff
	wildAtom      Atom = 0xffff
)

// IsVariable reports whether a changes while the nest runs.
func (a Atom) IsVariable() bool { return a >= FirstVariable }

// Primed returns the same variable in a second instance of a statement.
func (a Atom) Primed() Atom { return a + 0x4000 }

// A Monomial is a product of atoms, highest first and padded with zeros.
type Monomial [6]Atom

// Atoms returns the factors of m.
func (m *Monomial) Atoms() []Atom {
	n := 0
	for n < len(m) && m[n] != 0 {
		n++
	}
	return m[:n]
}

// Over returns m divided by d, if d divides it.
func (m Monomial) Over(d Monomial) (Monomial, bool) {
	for _, a := range d.Atoms() {
		i := slices.Index(m[:], a)
		if i < 0 {
			return m, false
		}
		copy(m[i:], m[i+1:])
		m[len(m)-1] = 0
	}
	return m, true
}

func (m Monomial) times(o Monomial) (Monomial, bool) {
	n, factors := len(m.Atoms()), o.Atoms()
	if n+len(factors) > len(m) {
		return m, false
	}
	copy(m[n:], factors)
	stable.Sort(m[:n+len(factors)], descending)
	return m, true
}

// A Term is a multiple of a monomial.
type Term struct {
	Coef int64
	Mono Monomial
}

// A Poly is a sum of terms, highest monomial first, so that a constant comes
// last. Nil is zero. A Poly is never changed once made.
type Poly []Term

const (
	maxCoef  = 1 << 48
	maxTerms = 48
)

// wild stands for any result too large to keep; it absorbs every operation.
var wild = Poly{{1, Monomial{wildAtom}}}

// IsWild reports whether p's coefficients, degree or length outgrew their limits.
func (p Poly) IsWild() bool { return len(p) > 0 && p[0].Mono[0] == wildAtom }

// Const returns the constant n.
//
//go:noinline
func Const(n int64) Poly {
	switch {
	case n == 0:
		return nil
	case n > maxCoef || n < -maxCoef:
		return wild
	case -int64(len(smallConsts)/2) <= n && n < int64(len(smallConsts)/2):
		at := int(n) + len(smallConsts)/2
		return smallConsts[at : at+1 : at+1]
	}
	return Poly{{Coef: n}}
}

// smallConsts holds the constants around zero, which most steps and offsets are.
var smallConsts = func() (terms [256]Term) {
	for i := range terms {
		terms[i].Coef = int64(i - len(terms)/2)
	}
	return terms
}()

// Of returns the polynomial that is just a.
func Of(a Atom) Poly { return Poly{{1, Monomial{a}}} }

// Add returns p + q.
func (p Poly) Add(q Poly) Poly { return p.merge(q, 1) }

// Sub returns p - q.
func (p Poly) Sub(q Poly) Poly { return p.merge(q, -1) }

// merge returns p + sign*q. It allocates only what the result needs, as terms often cancel.
func (p Poly) merge(q Poly, sign int64) Poly {
	switch {
	case len(q) == 0 || p.IsWild():
		return p
	case len(p) == 0 && sign == 1 || q.IsWild():
		return q
	}
	sum := make(Poly, 0, 16)
	for len(q) > 0 {
		order := -1
		if len(p) > 0 {
			order = slices.Compare(p[0].Mono[:], q[0].Mono[:])
		}
		switch {
		case order > 0:
			sum, p = append(sum, p[0]), p[1:]
		case order < 0:
			sum, q = append(sum, Term{sign * q[0].Coef, q[0].Mono}), q[1:]
		default:
			if c := p[0].Coef + sign*q[0].Coef; c > maxCoef || c < -maxCoef {
				return wild
			} else if c != 0 {
				sum = append(sum, Term{c, p[0].Mono})
			}
			p, q = p[1:], q[1:]
		}
	}
	if sum = append(sum, p...); len(sum) > maxTerms {
		return wild
	}
	return sum.kept()
}

// kept returns a copy of a polynomial that was built on the stack.
func (p Poly) kept() Poly {
	if len(p) == 0 {
		return nil
	} else if p.Top() == 0 {
		return Const(p[0].Coef)
	}
	return append(make(Poly, 0, len(p)), p...)
}

// Plus returns p + n.
func (p Poly) Plus(n int64) Poly { return p.Add(Const(n)) }

// Scale returns p * n.
func (p Poly) Scale(n int64) Poly { return p.timesTerm(Term{Coef: n}) }

func (p Poly) timesTerm(t Term) Poly {
	switch {
	case p.IsWild() || t == Term{Coef: 1}:
		return p
	case t.Coef == 0:
		return nil
	}
	product := make(Poly, len(p))
	for i, u := range p {
		mono, ok := u.Mono, true
		if t.Mono[0] != 0 {
			mono, ok = mono.times(t.Mono)
		}
		if !ok || math.Abs(float64(u.Coef)*float64(t.Coef)) > maxCoef {
			return wild
		}
		product[i] = Term{u.Coef * t.Coef, mono}
	}
	return product
}

// Mul returns p * q.
func (p Poly) Mul(q Poly) Poly {
	if q.IsWild() {
		return q
	}
	var product Poly
	for _, t := range q {
		product = product.Add(p.timesTerm(t))
	}
	return product
}

// DivExact returns p / n, if n divides every coefficient.
//
//go:noinline
func (p Poly) DivExact(n int64) (Poly, bool) {
	quotient := slices.Clone(p)
	for i := range quotient {
		if quotient[i].Coef%n != 0 {
			return nil, false
		}
		quotient[i].Coef /= n
	}
	return quotient, true
}

// Divide returns the terms that m divides, divided by it, and the other terms.
func (p Poly) Divide(m Monomial) (quotient, rest Poly) {
	divided, others := make(Poly, 0, 16), make(Poly, 0, 16)
	for _, t := range p {
		if mono, ok := t.Mono.Over(m); ok {
			divided = append(divided, Term{t.Coef, mono})
		} else {
			others = append(others, t)
		}
	}
	if len(divided) == 0 {
		return nil, p
	}
	return divided.kept(), others.kept()
}

// Coef returns what multiplies a in p, which must be linear in a.
func (p Poly) Coef(a Atom) Poly {
	var coef Poly
	for _, t := range p {
		if mono, ok := t.Mono.Over(Monomial{a}); ok && coef == nil && mono[0] == 0 {
			coef = Const(t.Coef)
		} else if ok {
			coef = append(coef, Term{t.Coef, mono})
		}
	}
	return coef
}

// Substitute returns p with q in place of a.
func (p Poly) Substitute(a Atom, q Poly) Poly {
	if !p.Has(a) {
		return p
	}
	coef, rest := p.Divide(Monomial{a})
	return rest.Add(coef.Substitute(a, q).Mul(q))
}

// Map returns p with replace(a) in place of each atom a, all at once.
func (p Poly) Map(replace func(Atom) Poly) Poly {
	var sum Poly
	for _, t := range p {
		product := Const(t.Coef)
		for _, a := range t.Mono.Atoms() {
			product = product.Mul(replace(a))
		}
		sum = sum.Add(product)
	}
	return sum
}

// Rename returns p with other atoms; different atoms must stay different.
func (p Poly) Rename(rename func(Atom) Atom) Poly {
	if p.IsWild() {
		return p
	}
	renamed := slices.Clone(p)
	for i := range renamed {
		atoms := renamed[i].Mono.Atoms()
		for k, a := range atoms {
			atoms[k] = rename(a)
		}
		stable.Sort(atoms, descending)
	}
	stable.Sort(renamed, func(t, u Term) int { return slices.Compare(u.Mono[:], t.Mono[:]) })
	return renamed
}

func descending(a, b Atom) int { return cmp.Compare(b, a) }

// Atoms yields p's atoms, once for each time that they occur.
func (p Poly) Atoms(yield func(Atom) bool) {
	for i := range p {
		for _, a := range p[i].Mono.Atoms() {
			if !yield(a) {
				return
			}
		}
	}
}

// Has reports whether a occurs in p.
func (p Poly) Has(a Atom) bool {
	return slices.ContainsFunc(p, func(t Term) bool { return slices.Contains(t.Mono[:], a) })
}

// Top returns p's highest atom, or zero for a constant.
func (p Poly) Top() Atom {
	if len(p) == 0 {
		return 0
	}
	return p[0].Mono[0]
}

// IsInvariant reports whether p holds no variable.
func (p Poly) IsInvariant() bool { return !p.Top().IsVariable() }

// IsAffine reports whether no term of p multiplies two variables.
func (p Poly) IsAffine() bool {
	return !p.IsWild() && !slices.ContainsFunc(p, func(t Term) bool { return t.Mono[1].IsVariable() })
}

// Const returns p's value if it is a constant, and otherwise 0.
func (p Poly) Const() (int64, bool) {
	if p.Top() != 0 {
		return 0, false
	}
	_, n := p.SplitConst()
	return n, true
}

// SplitConst returns p without its constant term, and that term.
func (p Poly) SplitConst() (Poly, int64) {
	if last := len(p) - 1; last >= 0 && p[last].Mono[0] == 0 {
		return p[:last:last], p[last].Coef
	}
	return p, 0
}

// SplitInvariant returns p's terms with variables, and the others.
func (p Poly) SplitInvariant() (varying, invariant Poly) {
	n := 0
	for n < len(p) && p[n].Mono[0].IsVariable() {
		n++
	}
	return p[:n:n], p[n:]
}

// Distance returns p - q if that is a constant, and otherwise 0.
func Distance(p, q Poly) (int64, bool) {
	pRest, pConst := p.SplitConst()
	qRest, qConst := q.SplitConst()
	if p.IsWild() || !slices.Equal(pRest, qRest) {
		return 0, false
	}
	return pConst - qConst, true
}

// Content returns the greatest common divisor of p's coefficients.
func (p Poly) Content() int64 {
	var g int64
	for _, t := range p {
		g = GCD(g, t.Coef)
	}
	return g
}

// GCD returns the greatest common divisor, which is never negative.
func GCD(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}

// Key returns a string that equal polynomials, and only they, share.
func (p Poly) Key() string {
	key := make([]byte, 0, 64)
	for _, t := range p {
		key = binary.AppendVarint(key, t.Coef)
		for _, a := range t.Mono.Atoms() {
			key = binary.AppendUvarint(key, uint64(a))
		}
		key = append(key, 0)
	}
	return string(key)
}
