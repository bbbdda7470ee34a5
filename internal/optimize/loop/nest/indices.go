package nest

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Wrapping says that an atom is Of modulo Size.
type Wrapping struct{ Of, Size poly.Poly }

// Wrap returns p modulo size. The guard must show that p is at least -size and below 2*size.
func (n *Nest) Wrap(p, size poly.Poly) poly.Poly {
	below := n.Op(ir.OpSelect, ir.I64, n.AtMost(p.Plus(1), size), n.Index(p), n.Index(p.Sub(size)))
	wrapped := n.Opaque(n.Op(ir.OpSelect, ir.I64, n.Holds(p), below, n.Index(p.Add(size))))
	n.Unknown(wrapped.Top()).Wraps = &Wrapping{p, size}
	return wrapped
}

// Walk returns p with one atom for 2*node + turn, if that is a step down a tree. Each level
// then takes one step from the last, where a sum would add up all the turns again.
func (n *Nest) Walk(p poly.Poly) poly.Poly {
	varying, constant := p.SplitConst()
	if _, _, ok := n.WalkRange(varying); !ok || len(varying) != 2 {
		return p
	}
	for i, t := range varying {
		turn, above := varying[i:i+1], varying[1-i:2-i]
		if t.Coef == 1 && n.Unknown(t.Mono[0]).Expr.Is(ir.OpZExt) && above[0].Coef%2 == 0 {
			return n.Opaque(n.Op(ir.OpOr, ir.I64, n.Index(above), n.Index(turn))).Plus(constant)
		}
	}
	return p
}

// WalkRange returns the least and greatest value of p, if it is made of the outcomes of comparisons alone.
func (n *Nest) WalkRange(p poly.Poly) (lo, hi int64, ok bool) {
	const most = 1 << 20
	for _, t := range p {
		least, greatest := int64(1), int64(1)
		switch a := t.Mono[0]; {
		case a == 0:
		case !a.IsVariable() || t.Mono[1] != 0 || p.IsWild() || n.Unknown(a).Expr == nil:
			return 0, 0, false
		default:
			if least, greatest, ok = n.turns(n.Unknown(a).Expr); !ok {
				return 0, 0, false
			}
		}
		if max(t.Coef, -t.Coef, -least, greatest) > most {
			return 0, 0, false
		}
		lo, hi = lo+min(t.Coef*least, t.Coef*greatest), hi+max(t.Coef*least, t.Coef*greatest)
	}
	return lo, hi, true
}

func (n *Nest) turns(e *Expr) (lo, hi int64, ok bool) {
	if e.Is(ir.OpOr) && e.Args[0].Kind == KindIndex && e.Args[1].Kind == KindIndex && e.Args[0].Poly.Content()%2 == 0 {
		lo, hi, ok = n.WalkRange(e.Args[0].Poly)
		least, most, isTurn := n.WalkRange(e.Args[1].Poly)
		return lo, hi + 1, ok && isTurn && least == 0 && most == 1
	}
	return 0, 1, e.Is(ir.OpZExt) && e.Args[0].Type == ir.I1
}

// Quotient returns the dividend and the shift, if a moves along a counter only as x[(i+k)>>shift] does.
// The varying places change with the counter.
func (n *Nest) Quotient(a *Access, c *Counter, varying Set) (dividend poly.Poly, shift int64, ok bool) {
	for _, t := range a.Offset {
		if !n.Uses(poly.Poly{t}).Meets(varying) {
			continue
		}
		e := n.Unknown(t.Mono[0]).Expr
		if ok || e == nil || t.Mono[1] != 0 || t.Coef != a.Size() || !e.Is(ir.OpAShr) || e.Args[0].Kind != KindIndex {
			return nil, 0, false
		}
		dividend = e.Args[0].Poly
		if shift, ok = e.Args[1].Int(); !ok || shift < 1 || shift > 3 || !n.IsPlain(dividend) || !slices.Equal(dividend.Coef(c.Atom), poly.Const(1)) {
			return nil, 0, false
		}
	}
	return dividend, shift, ok && !a.Array.Rows
}

// ComparesData reports whether each part of a condition compares elements, or variables that
// hold data, with no counter or length. Then it bounds no subscript that follows from those.
func (n *Nest) ComparesData(cond *Expr, holdsData func(*Var) bool) bool {
	ok := !slices.ContainsFunc(Conjuncts(cond), func(part *Expr) bool { return len(part.Uses) == 0 })
	n.Visitor(func(e *Expr) bool {
		switch v := e.Value; e.Kind {
		case KindRead:
			ok = ok && holdsData(e.Var)
		case KindLoad:
			return false
		case KindOutside:
			ok = ok && (v.IsConst() || e.Type != ir.I1 && (e.Type != ir.I64 || v.Op == ir.OpLoad && !v.Flags.Has(ir.NonNeg)))
		case KindIndex, KindHolds:
			ok = false
		}
		return ok
	})(cond)
	return ok
}
