package lift

import (
	"math"
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A form is a polynomial that equals an integer in that integer's bits, provided
// that its needs hold. Wrapping arithmetic keeps such equalities, so only a
// change of width or a comparison has needs.
type form struct {
	poly  poly.Poly
	needs []nest.Assume
}

func withNeed(needs []nest.Assume, more ...nest.Assume) []nest.Assume {
	for _, need := range more {
		if !slices.ContainsFunc(needs, func(n nest.Assume) bool { return n.AnySign == need.AnySign && slices.Equal(n.Poly, need.Poly) }) {
			needs = append(slices.Clip(needs), need)
		}
	}
	return needs
}

func (f form) combine(op func(p, q poly.Poly) poly.Poly, g form) form {
	return form{op(f.poly, g.poly), withNeed(f.needs, g.needs...)}
}

// affine returns the integer e as a polynomial in as simple parts as it can.
func (l *lifter) affine(e *nest.Expr) form {
	f, ok := l.forms[e]
	if !ok {
		if f, ok = l.expand(e); !ok || !f.poly.IsAffine() {
			f = form{poly: l.n.Opaque(e)}
		} else if e.Type == ir.I64 {
			f.poly = l.n.Walk(f.poly)
		}
		l.forms[e] = f
	}
	return f
}

// inside returns the operation that made a value from before the nest, since
// n-1 and w*h say more than two unknown numbers do.
func (l *lifter) inside(e *nest.Expr) *nest.Expr {
	if e.Kind == nest.KindOutside {
		switch e.Value.Op {
		case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpSExt, ir.OpZExt, ir.OpGEP:
			if e.Value.Block != nil && len(e.Value.Args) <= 2 {
				return l.operation(e.Value)
			}
		}
	}
	return e
}

func (l *lifter) expand(e *nest.Expr) (form, bool) {
	if e.Is(ir.OpSelect) && e.Type == ir.I64 && len(e.Uses) > 0 {
		// Where the condition turns out to be known, an arm's polynomial is left.
		x, y := l.affine(e.Args[1]), l.affine(e.Args[2])
		if step, ok := poly.Distance(x.poly, y.poly); ok && !e.Args[0].Uses.Within(l.n.Counters()) && max(step, -step) == 1 {
			// The way down a tree: 2*i or 2*i+1.
			lesser, right := y.poly, e.Args[0]
			if step < 0 {
				lesser, right = x.poly, l.n.Not(right)
			}
			return form{lesser.Add(l.n.Opaque(l.n.Op(ir.OpZExt, ir.I64, right))), withNeed(x.needs, y.needs...)}, true
		}
		return form{l.n.Opaque(l.n.Like(e, e.Args[0], l.n.Index(x.poly), l.n.Index(y.poly))), withNeed(x.needs, y.needs...)}, l.n.IsPlain(x.poly) || l.n.IsPlain(y.poly) || e.Uses.Within(l.n.Counters())
	}
	if e = l.inside(e); e.Kind != nest.KindOp || len(e.Args) > 2 || !e.Args[0].Type.IsInt() {
		return form{}, false
	}
	x := l.affine(e.Args[0])
	switch e.Op {
	case ir.OpTrunc:
		return x, len(e.Uses) > 0 && l.n.IsPlain(x.poly)
	case ir.OpSExt:
		return l.exact(e.Args[0], false)
	case ir.OpZExt:
		return l.exact(e.Args[0], true)
	}
	if len(e.Args) == 1 {
		return form{}, false
	}
	y := l.affine(e.Args[1])
	c, isConst := y.poly.Const()
	if isConst && len(y.needs) == 0 {
		if f, ok := l.quotient(e, c); ok {
			return f, true
		}
	}
	switch {
	case e.Op == ir.OpAdd:
		return x.combine(poly.Poly.Add, y), true
	case e.Op == ir.OpSub:
		return x.combine(poly.Poly.Sub, y), true
	case e.Op == ir.OpMul:
		return x.combine(poly.Poly.Mul, y), true
	case e.Op == ir.OpShl && e.Args[1].Kind == nest.KindOutside && isConst && c >= 0 && c < 32:
		return form{x.poly.Scale(1 << c), x.needs}, true
	case e.Op == ir.OpXor && isConst && c == -1:
		return form{x.poly.Scale(-1).Plus(-1), withNeed(x.needs, y.needs...)}, true
	case e.Op == ir.OpAnd && isConst && c == math.MaxUint32 && e.Type == ir.I64 && l.isWalk(x.poly):
		// How LLVM extends a 32-bit index that it has computed in 64 bits.
		return form{x.poly, withNeed(x.needs, nest.Assume{Poly: x.poly}, nest.Assume{Poly: poly.Const(c).Sub(x.poly)})}, true
	case e.Op == ir.OpOr && isConst && c >= 0 && c < x.poly.Content()&-x.poly.Content():
		return x.combine(poly.Poly.Add, y), true
	case e.Type == ir.I64 && len(e.Uses) > 0 && slices.Contains([]ir.Op{ir.OpSMin, ir.OpSMax, ir.OpAShr, ir.OpSDiv}, e.Op):
		// The guard can bound these if it sees their operands as polynomials.
		return form{l.n.Opaque(l.n.Like(e, l.n.Index(x.poly), l.n.Index(y.poly))), withNeed(x.needs, y.needs...)}, true
	}
	return form{}, false
}

// isWalk reports whether p is one counter and a small constant, which no hash is.
func (l *lifter) isWalk(p poly.Poly) bool {
	rest, c := p.SplitConst()
	return len(rest) == 1 && rest[0].Coef == 1 && rest[0].Mono[1] == 0 && !rest.IsInvariant() && l.n.IsPlain(rest) && max(c, -c) < 1<<16
}

// quotient takes the counters whose steps a constant divides out of a division or a shift
// by it, so that x[i/2] moves by whole elements where i goes in twos.
func (l *lifter) quotient(e *nest.Expr, by int64) (form, bool) {
	switch e.Op {
	case ir.OpAShr, ir.OpLShr:
		if by < 1 || by > 16 {
			return form{}, false
		}
		by = 1 << by
	case ir.OpSDiv, ir.OpUDiv:
	default:
		return form{}, false
	}
	x, ok := l.exact(e.Args[0], e.Op != ir.OpAShr && e.Op != ir.OpSDiv)
	if !ok || by < 2 || by > 1<<16 || !l.n.IsPlain(x.poly) {
		return form{}, false
	}
	rest, constant := x.poly.SplitConst()
	rest = slices.DeleteFunc(slices.Clone(rest), func(t poly.Term) bool { return t.Coef%by == 0 }).Plus((constant%by + by) % by)
	whole, _ := x.poly.Sub(rest).DivExact(by)
	if whole.IsInvariant() || rest.Has(whole.Top()) {
		return form{}, false
	}
	if len(rest) > 0 && e.Op != ir.OpAShr {
		// Only then does the division round down, for the whole and for the rest.
		x.needs = withNeed(x.needs, nest.Assume{Poly: x.poly}, nest.Assume{Poly: rest})
	}
	if _, isConst := rest.Const(); !isConst {
		op, operand := ir.OpSDiv, by
		if e.Op == ir.OpAShr {
			op, operand = e.Op, int64(bits.TrailingZeros64(uint64(by)))
		}
		x.needs = withNeed(x.needs, nest.Assume{Poly: rest, AnySign: true})
		whole = whole.Add(l.n.Opaque(l.n.Op(op, ir.I64, l.n.Index(rest), l.n.Const(ir.I64, operand))))
	}
	return form{whole, x.needs}, true
}

// exact returns a form that equals e as a whole number, signed or not, or false
// if wrapping is too likely to be meant.
func (l *lifter) exact(e *nest.Expr, unsigned bool) (form, bool) {
	f := l.affine(e)
	_, isConst := e.Int()
	whole := isConst || len(f.poly) == 1 && f.poly[0].Coef == 1 && f.poly[0].Mono[1] == 0 &&
		f.poly.Top() != 0 && l.n.Unknown(f.poly.Top()).Expr == e
	switch {
	case e.Type.Bits == 64:
		f.needs = withNeed(f.needs, nest.Assume{Poly: f.poly, AnySign: !unsigned})
	case whole && !unsigned:
	case e.Type != ir.I32 || !l.n.IsPlain(f.poly) && !l.picksRow(f.poly):
		return f, false
	case whole:
		f.needs = withNeed(f.needs, nest.Assume{Poly: f.poly})
	case unsigned:
		f.needs = withNeed(f.needs, nest.Assume{Poly: f.poly}, nest.Assume{Poly: poly.Const(math.MaxUint32).Sub(f.poly)})
	default:
		f.needs = withNeed(f.needs, nest.Assume{Poly: f.poly.Plus(-math.MinInt32)}, nest.Assume{Poly: poly.Const(math.MaxInt32).Sub(f.poly)})
	}
	return f, true
}

// picksRow reports whether p has the form of rows[i]*n + j, which is meant as a subscript.
func (l *lifter) picksRow(p poly.Poly) bool {
	var scaled, counted bool
	for _, t := range p {
		plain := l.n.IsPlain(poly.Poly{t})
		scaled = scaled || !plain && t.Mono[1] != 0
		counted = counted || plain && !poly.Poly{t}.IsInvariant()
	}
	return scaled && counted
}

// boundDifference is [lifter.difference] for the test of a loop. An unsigned bound
// that is read from memory is taken to be small enough to be signed.
func (l *lifter) boundDifference(p ir.Predicate, x, y *nest.Expr) (form, bool) {
	d, ok := l.difference(p, x, y)
	if ok || !p.IsUnsigned() || x.Type != ir.I32 {
		return d, ok
	}
	d, ok = l.difference(ir.SLT, x, y)
	d.needs = withNeed(d.needs, nest.Assume{Poly: l.affine(x).poly}, nest.Assume{Poly: l.affine(y).poly})
	return d, ok
}

// difference returns y - x as a whole number, taking both as the predicate does.
func (l *lifter) difference(p ir.Predicate, x, y *nest.Expr) (form, bool) {
	if x.Type.IsPointer() {
		xBase, xOffset := l.address(x)
		yBase, yOffset := l.address(y)
		d := yOffset.combine(poly.Poly.Sub, xOffset)
		d.needs = withNeed(d.needs, nest.Assume{Poly: d.poly, AnySign: true})
		return d, xBase == yBase && (p == ir.EQ || p == ir.NE) && d.poly.IsAffine()
	}
	a, aOK := l.exact(x, p.IsUnsigned())
	b, bOK := l.exact(y, p.IsUnsigned())
	d := b.combine(poly.Poly.Sub, a)
	return d, aOK && bOK && d.poly.IsAffine()
}

// slack returns what is at least zero exactly when x and y are in the order p,
// given d = y - x.
func slack(p ir.Predicate, d poly.Poly) poly.Poly {
	switch p {
	case ir.SLT, ir.ULT:
		return d.Plus(-1)
	case ir.SLE, ir.ULE:
		return d
	case ir.SGT, ir.UGT:
		return d.Scale(-1).Plus(-1)
	}
	return d.Scale(-1)
}

// condition returns a comparison of counters in the form that bounds and masks
// are made from, or nil for any other comparison.
func (l *lifter) condition(p ir.Predicate, x, y *nest.Expr) *nest.Expr {
	uses := x.Uses.Union(y.Uses)
	if len(uses) == 0 || !uses.Within(l.n.Counters().Union(l.offsets)) || p.IsUnsigned() || x.Type != ir.I64 && x.Type != ir.I32 {
		return nil
	}
	d, ok := l.difference(p, x, y)
	counted, offsets := l.withoutOffsets(d.poly)
	varying, _ := counted.SplitInvariant()
	if !ok || len(varying) == 0 || !l.n.Uses(counted).Within(l.n.Counters()) || slices.ContainsFunc(varying, func(t poly.Term) bool {
		// A counter may be scaled by one size, such as a stride; a clamp may stand in for it.
		hidden := l.n.Unknown(t.Mono[0]).Expr
		return t.Mono[2] != 0 || len(varying.Coef(t.Mono[0])) > 1 || max(t.Coef, -t.Coef) > 1024 || hidden != nil && !hidden.Is(ir.OpSMin) && !hidden.Is(ir.OpSMax)
	}) {
		return nil
	}
	l.relyOn(offsets)
	cond := l.n.Holds(slack(p, d.poly))
	if p == ir.EQ || p == ir.NE {
		if cond = l.n.And(cond, l.n.Holds(d.poly)); p == ir.NE {
			cond = l.n.Not(cond)
		}
	}
	l.require(cond, withNeed(d.needs, nest.Assume{Poly: d.poly, AnySign: true}))
	return cond
}

// FindTests looks again for comparisons of counters, after a rewrite has put those in place of other values.
func (t *Tree) FindTests() {
	l := t.lifter
	l.offsets = nil
	t.Body = nest.Transform(nil, t.Body, func(_ []*nest.Loop, s nest.Stmt) []nest.Stmt {
		replacer := l.n.NewReplacer()
		assumed := l.collect(func() {
			l.n.Exprs(s, l.n.Visitor(func(e *nest.Expr) bool {
				if e.Is(ir.OpICmp) && !e.Risky {
					if cond := l.condition(e.Pred, e.Args[0], e.Args[1]); cond != nil {
						replacer.Exprs[e] = l.use(cond)
					}
				}
				return true
			}))
		})
		return append(assumed, replacer.Stmts(s)...)
	})
}

// check lifts a check or branch whose condition must have the wanted value, with
// polynomials that imply that if there are any.
func (l *lifter) check(v *ir.Value, want bool) {
	s := &nest.Check{Source: v}
	var needs []nest.Assume
	if l.enough(v.Args[0], want, s, &needs) {
		l.assume(needs...)
		for _, p := range s.Enough {
			l.settle(form{poly: p})
		}
	} else if s.OK, s.Enough = l.use(l.expr(v.Args[0])), nil; !want {
		s.OK = l.n.Not(s.OK)
	}
	l.out = append(l.out, s)
}

// enough adds to s polynomials which, if none is negative, give cond the wanted value.
func (l *lifter) enough(cond *ir.Value, want bool, s *nest.Check, needs *[]nest.Assume) bool {
	switch {
	case cond.Op == ir.OpXor && cond.Args[1].IsInt(-1):
		return l.enough(cond.Args[0], !want, s, needs)
	case cond.Op == ir.OpAnd && want, cond.Op == ir.OpOr && !want:
		return l.enough(cond.Args[0], want, s, needs) && l.enough(cond.Args[1], want, s, needs)
	case cond.Op != ir.OpICmp || !cond.Args[0].Type.IsInt():
		return false
	}
	p, x, y := cond.Pred, l.expr(cond.Args[0]), l.expr(cond.Args[1])
	if !want {
		p = p.Not()
	}
	if p == ir.UGT || p == ir.UGE {
		p, x, y = p.Swapped(), y, x
	}
	// Signed order with the lesser side not negative implies unsigned order.
	d, ok := l.difference(ir.SLT, x, y)
	if !ok || p == ir.EQ || p == ir.NE {
		return false
	}
	if p.IsUnsigned() {
		s.Enough = append(s.Enough, l.affine(x).poly)
	}
	s.Enough = append(s.Enough, slack(p, d.poly))
	*needs = withNeed(*needs, d.needs...)
	return true
}
