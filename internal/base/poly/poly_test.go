package poly

import (
	"math/rand/v2"
	"testing"
)

const unknowns = 3

func randomPoly(r *rand.Rand, degree int) (p Poly) {
	for range 1 + r.IntN(4) {
		term := Const(r.Int64N(9) - 4)
		for range r.IntN(degree + 1) {
			term = term.Mul(Of(FirstVariable + Atom(r.IntN(unknowns))))
		}
		p = p.Add(term)
	}
	return p
}

func (p Poly) at(point [unknowns]int64) (sum int64) {
	for _, t := range p {
		for _, a := range t.Mono.Atoms() {
			t.Coef *= point[a-FirstVariable]
		}
		sum += t.Coef
	}
	return sum
}

func TestArithmeticAgreesWithNumbers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		p, q, x := randomPoly(r, 2), randomPoly(r, 2), [unknowns]int64{r.Int64N(9), -r.Int64N(9), r.Int64N(9)}
		moved := x
		moved[1] = q.at(x)
		quotient, rest := p.Divide(Monomial{FirstVariable})
		if p.Sub(q).at(x) != p.at(x)-q.at(x) || p.Mul(q).at(x) != p.at(x)*q.at(x) || p.Mul(q).Key() != q.Mul(p).Key() ||
			p.Substitute(FirstVariable+1, q).at(x) != p.at(moved) || quotient.at(x)*x[0]+rest.at(x) != p.at(x) {
			t.Fatalf("%v and %v at %v", p, q, x)
		}
	}
}

func TestOverflowIsWild(t *testing.T) {
	big := Const(1 << 40)
	if !big.Mul(big).IsWild() || !big.Mul(big).Sub(big.Mul(big)).IsWild() || !Feasible([]Poly{big.Mul(big)}, nil) {
		t.Error("a product that overflows passes for a number")
	}
}

// Feasible may answer true for an empty system, but seldom, and never false for another.
func TestFeasibleAgainstSearch(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	empty, missed := 0, 0
	for range 3000 {
		zero, domain := randomPoly(r, 1), Domain{randomPoly(r, 1), randomPoly(r, 1)}
		for a := range Atom(unknowns) {
			domain = append(domain, Of(FirstVariable+a), Const(4).Sub(Of(FirstVariable+a)))
		}
		found := false
		for i := range int64(125) {
			x := [unknowns]int64{i % 5, i / 5 % 5, i / 25}
			found = found || zero.at(x) == 0 && domain[0].at(x) >= 0 && domain[1].at(x) >= 0
		}
		switch feasible := Feasible([]Poly{zero}, domain); {
		case found && !feasible:
			t.Fatalf("%v = 0 has a solution in %v", zero, domain)
		case !found && feasible:
			missed++
		case !found:
			empty++
		}
	}
	if missed > empty/50 {
		t.Errorf("it found %d systems empty and missed %d", empty, missed)
	}
}
