package nest

import (
	"math/bits"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

// maxSplit bounds the size of a condition that is taken apart.
const maxSplit = 200

// fold simplifies the logic and the size arithmetic that guards and plans are
// made of, so that known sizes decide them at compile time. It returns nil if it cannot.
func (n *Nest) fold(e *Expr) *Expr {
	if c := n.foldIntegers(e); c != nil || len(e.Args) < 2 {
		return c
	}
	x, y := e.Args[0], e.Args[1]
	a, xKnown := x.Int()
	b, yKnown := y.Int()
	switch {
	case e.Op == ir.OpSelect && (xKnown && a != 0 || y == e.Args[2]):
		return y
	case e.Op == ir.OpSelect && xKnown:
		return e.Args[2]
	case x == y && (e.Op == ir.OpAnd || e.Op == ir.OpOr || e.Op == ir.OpSMin || e.Op == ir.OpSMax):
		return x
	case e.Type == ir.I1 && (e.Op == ir.OpAnd || e.Op == ir.OpOr) && (xKnown || yKnown):
		if !xKnown {
			x, y, a = y, x, b
		}
		if (a != 0) == (e.Op == ir.OpOr) {
			return x
		}
		return y
	case e.Op == ir.OpSub && x.Kind == KindIndex && y.Kind == KindIndex:
		// Within a sliding window, the distance from its centre is the same for every centre.
		if distance := x.Poly.Sub(y.Poly); len(distance) < max(len(x.Poly), len(y.Poly)) && !distance.IsWild() {
			return n.Index(distance)
		}
	}
	return nil
}

// foldIntegers returns the result of a lanewise operation on integer constants, or nil.
func (n *Nest) foldIntegers(e *Expr) *Expr {
	var operands [3]uint64
	for i, arg := range e.Args {
		if _, ok := arg.Int(); !ok || i >= len(operands) {
			return nil
		}
		operands[i] = arg.Value.Bits
	}
	if len(e.Args) == 0 || !e.Type.IsInt() || !e.Op.IsLanewise() || e.Op.MayTrap() && operands[1] == 0 {
		return nil
	}
	op := eval.Of(&ir.Value{Op: e.Op, Pred: e.Pred, Type: e.Type, Args: []*ir.Value{e.Args[0].Value}})
	return n.Outside(ir.ConstBits(e.Type, op.Apply(operands[0], operands[1], operands[2])))
}

// And returns whether all of the conditions hold.
func (n *Nest) And(conds ...*Expr) *Expr { return n.chain(ir.OpAnd, n.Bool(true), conds) }

// Or returns whether any of the conditions holds.
func (n *Nest) Or(conds ...*Expr) *Expr { return n.chain(ir.OpOr, n.Bool(false), conds) }

func (n *Nest) chain(op ir.Op, result *Expr, more []*Expr) *Expr {
	for _, e := range more {
		result = n.Op(op, result.Type, result, e)
	}
	return result
}

// Not returns the opposite of a condition.
func (n *Nest) Not(cond *Expr) *Expr {
	if c, ok := cond.Int(); ok {
		return n.Bool(c == 0)
	}
	switch {
	case cond.Kind == KindHolds:
		return n.Holds(cond.Poly.Scale(-1).Plus(-1))
	case cond.Size >= maxSplit:
	case cond.Is(ir.OpAnd):
		return n.Or(n.Not(cond.Args[0]), n.Not(cond.Args[1]))
	case cond.Is(ir.OpOr):
		return n.And(n.Not(cond.Args[0]), n.Not(cond.Args[1]))
	case cond.Is(ir.OpICmp), cond.Is(ir.OpFCmp):
		return n.Compare(cond.Pred.Not(), cond.Args[0], cond.Args[1])
	}
	return n.Op(ir.OpXor, ir.I1, cond, n.Bool(true))
}

// Conjuncts returns conditions that all hold exactly when cond does.
func Conjuncts(cond *Expr) []*Expr { return joinedBy(ir.OpAnd, cond) }

// Disjuncts returns conditions of which one holds exactly when cond does.
func Disjuncts(cond *Expr) []*Expr { return joinedBy(ir.OpOr, cond) }

func joinedBy(op ir.Op, cond *Expr) []*Expr {
	if cond.Is(op) && cond.Size < maxSplit {
		return append(joinedBy(op, cond.Args[0]), joinedBy(op, cond.Args[1])...)
	}
	return []*Expr{cond}
}

// AtMost returns whether p <= q.
func (n *Nest) AtMost(p, q poly.Poly) *Expr { return n.Holds(q.Sub(p)) }

// Min returns the least of the polynomials.
func (n *Nest) Min(polys ...poly.Poly) poly.Poly { return n.extreme(ir.OpSMin, 1, polys) }

// Max returns the greatest of the polynomials.
func (n *Nest) Max(polys ...poly.Poly) poly.Poly { return n.extreme(ir.OpSMax, -1, polys) }

func (n *Nest) extreme(op ir.Op, sign int64, polys []poly.Poly) poly.Poly {
	var kept []poly.Poly
next:
	for _, p := range polys {
		for i, known := range kept {
			if d, ok := poly.Distance(p, known); ok {
				if d*sign < 0 {
					kept[i] = p
				}
				continue next
			}
		}
		kept = append(kept, p)
	}
	result := n.Index(kept[0])
	for _, p := range kept[1:] {
		result = n.Op(op, ir.I64, result, n.Index(p))
	}
	return n.Opaque(result)
}

// Pick returns p if cond holds, and otherwise q.
func (n *Nest) Pick(cond *Expr, p, q poly.Poly) poly.Poly {
	return n.Opaque(n.Choose(cond, n.Index(p), n.Index(q)))
}

// Div returns p / q. It rounds down if p is not negative; q must be positive.
func (n *Nest) Div(p, q poly.Poly) poly.Poly {
	if d, ok := q.Const(); ok {
		if exact, ok := p.DivExact(d); ok {
			return exact
		}
		if d&(d-1) == 0 {
			shift := n.Const(ir.I64, int64(bits.TrailingZeros64(uint64(d))))
			return n.Opaque(n.Op(ir.OpAShr, ir.I64, n.Index(p), shift))
		}
	}
	return n.Opaque(n.Op(ir.OpSDiv, ir.I64, n.Index(p), n.Index(q)))
}

// CeilDiv is like [Nest.Div], and rounds up.
func (n *Nest) CeilDiv(p, q poly.Poly) poly.Poly { return n.Div(p.Add(q).Plus(-1), q) }
