package nest

import (
	"cmp"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Kind is the class of an expression.
type Kind uint8

// The kinds of expression.
const (
	KindOutside Kind = iota // Value: a constant, or a value from before the nest
	KindIndex               // Poly, as an i64
	KindHolds               // Poly >= 0
	KindRead                // Var
	KindLoad                // Access
	KindOp                  // Op applied to Args
	KindChoose              // Args[1] if Args[0], else Args[2]; the other is not computed
)

// An Expr is a value that is computed when its statement runs: loads and reads
// see the state at that time. Equal expressions are the same pointer.
type Expr struct {
	Kind   Kind
	Op     ir.Op
	Pred   ir.Predicate
	Flags  ir.Flags
	Type   *ir.Type
	Args   []*Expr
	Value  *ir.Value
	Poly   poly.Poly
	Var    *Var
	Access *Access
	// Shuffle is the source's instruction, for the lanes that a shuffle picks.
	Shuffle *ir.Value
	// Uses holds the counters, variables and arrays that it depends on.
	Uses Set
	// Risky says that it is safe to compute only where the source would.
	Risky bool
	// Costly says that it holds a function which becomes many instructions, or branches.
	Costly bool
	// Choices is how deep choices nest in it. What several arms share is computed
	// in each, so rewrites keep this small.
	Choices int
	// Size counts its operations as if none were shared, up to a limit.
	Size int
}

type exprKey struct {
	kind     Kind
	op       ir.Op
	pred     ir.Predicate
	flags    ir.Flags
	typ      *ir.Type
	args     [3]*Expr
	value    *ir.Value
	bits     uint64
	poly     string
	variable *Var
	access   *Access
}

func (n *Nest) intern(e Expr) *Expr {
	key := exprKey{kind: e.Kind, op: e.Op, pred: e.Pred, flags: e.Flags, typ: e.Type, value: cmp.Or(e.Value, e.Shuffle), poly: e.Poly.Key(), variable: e.Var, access: e.Access}
	if e.Value != nil && e.Value.IsConst() {
		key.value, key.bits = nil, e.Value.Bits
	}
	long := len(e.Args) > len(key.args)
	copy(key.args[:], e.Args)
	if known := n.exprs[key]; known != nil && !long {
		return known
	}
	fresh := new(e)
	fresh.Uses = e.Uses.Union(n.Uses(e.Poly))
	for a := range e.Poly.Atoms {
		inner := n.Unknown(a).Expr
		fresh.Risky = fresh.Risky || a.IsVariable() && inner != nil && inner.Risky
	}
	for _, arg := range e.Args {
		fresh.Uses = fresh.Uses.Union(arg.Uses)
		fresh.Risky = fresh.Risky || arg.Risky
		fresh.Costly = fresh.Costly || arg.Costly
		fresh.Size = min(fresh.Size+arg.Size+1, 1<<20)
		fresh.Choices = max(fresh.Choices, arg.Choices)
	}
	fresh.Costly = fresh.Costly || e.Op >= ir.OpExp && e.Op <= ir.OpCos || e.Op == ir.OpFRem
	if e.Kind == KindChoose {
		fresh.Choices++
	}
	n.exprs[key] = fresh
	return fresh
}

// Outside returns a constant, or a value from before the nest.
func (n *Nest) Outside(v *ir.Value) *Expr {
	return n.intern(Expr{Kind: KindOutside, Type: v.Type, Value: v})
}

// Const returns an integer constant.
func (n *Nest) Const(t *ir.Type, c int64) *Expr { return n.Outside(ir.ConstInt(t, c)) }

// Bool returns an i1 constant.
func (n *Nest) Bool(b bool) *Expr { return n.Outside(ir.ConstBool(b)) }

// Index returns p as an i64.
func (n *Nest) Index(p poly.Poly) *Expr {
	if c, ok := p.Const(); ok {
		return n.Const(ir.I64, c)
	}
	return n.intern(Expr{Kind: KindIndex, Type: ir.I64, Poly: p})
}

// Holds returns whether p, which must not overflow, is at least zero.
func (n *Nest) Holds(p poly.Poly) *Expr {
	if c, ok := p.Const(); ok {
		return n.Bool(c >= 0)
	}
	return n.intern(Expr{Kind: KindHolds, Type: ir.I1, Poly: p})
}

// Read returns a variable's value.
func (n *Nest) Read(v *Var) *Expr {
	e := Expr{Kind: KindRead, Type: v.Type, Var: v}
	if !v.Uniform {
		e.Uses = e.Uses.With(v.Place)
	}
	return n.intern(e)
}

// Load returns an element's value.
func (n *Nest) Load(a *Access) *Expr {
	return n.intern(Expr{Kind: KindLoad, Type: a.Type, Access: a, Uses: a.Uses.With(a.Array.Place), Risky: true})
}

// Choose returns x if cond and otherwise y, computing only the one chosen if
// the other is not safe to.
func (n *Nest) Choose(cond, x, y *Expr) *Expr {
	if _, known := cond.Int(); known || x == y || !x.Risky && !y.Risky {
		return n.Op(ir.OpSelect, x.Type, cond, x, y)
	}
	// Nested choices with a common arm are what && and || become.
	if x.Kind == KindChoose && !x.Args[0].Risky {
		if x.Args[2] == y {
			return n.Choose(n.And(cond, x.Args[0]), x.Args[1], y)
		} else if x.Args[1] == y {
			return n.Choose(n.And(cond, n.Not(x.Args[0])), x.Args[2], y)
		}
	}
	if y.Kind == KindChoose && !y.Args[0].Risky && (y.Args[1] == x || y.Args[2] == x) {
		return n.Choose(n.Not(cond), y, x)
	}
	return n.intern(Expr{Kind: KindChoose, Op: ir.OpSelect, Type: x.Type, Args: []*Expr{cond, x, y}})
}

// Op returns an operation with a result of type t.
//
//go:noinline
func (n *Nest) Op(op ir.Op, t *ir.Type, args ...*Expr) *Expr {
	return n.Like(&Expr{Kind: KindOp, Op: op, Type: t}, args...)
}

// Compare returns an integer or float comparison.
func (n *Nest) Compare(p ir.Predicate, x, y *Expr) *Expr {
	model := Expr{Kind: KindOp, Op: ir.OpICmp, Pred: p, Type: ir.I1}
	if p.IsFloat() {
		model.Op = ir.OpFCmp
	}
	return n.Like(&model, x, y)
}

// Like returns model's operation on other operands.
func (n *Nest) Like(model *Expr, args ...*Expr) *Expr {
	if model.Kind == KindChoose {
		return n.Choose(args[0], args[1], args[2])
	}
	e := Expr{Kind: KindOp, Op: model.Op, Pred: model.Pred, Flags: model.Flags, Type: model.Type, Shuffle: model.Shuffle, Args: args}
	if folded := n.fold(&e); folded != nil {
		return folded
	}
	if e.Risky = !e.Op.IsPure(); e.Op.MayTrap() {
		divisor, ok := args[1].Int()
		e.Risky = !ok || divisor == 0
	}
	return n.intern(e)
}

// Int returns e's value, sign-extended, if it is an integer constant.
func (e *Expr) Int() (int64, bool) {
	if e.Kind == KindOutside && e.Value.IsConst() && e.Type.IsInt() {
		return e.Value.Int(), true
	}
	return 0, false
}

// Is reports whether e applies op.
func (e *Expr) Is(op ir.Op) bool { return e.Op == op }

// Operands yields what e is computed from: its arguments, and the expressions
// behind the variable atoms of its polynomials.
func (n *Nest) Operands(e *Expr, yield func(*Expr)) {
	for _, arg := range e.Args {
		yield(arg)
	}
	n.Hidden(yield, e.Poly)
	if e.Access != nil {
		n.Hidden(yield, e.Access.Row, e.Access.Offset)
	}
}

// Hidden yields the expressions behind the variable atoms of the polynomials.
func (n *Nest) Hidden(yield func(*Expr), polys ...poly.Poly) {
	for _, p := range polys {
		for a := range p.Atoms {
			if e := n.Unknown(a).Expr; e != nil && a.IsVariable() {
				yield(e)
			}
		}
	}
}

// Visitor returns a function that offers visit each part of an expression that
// it has not offered before, and goes inside those for which visit returns true.
func (n *Nest) Visitor(visit func(*Expr) bool) func(*Expr) {
	seen := map[*Expr]bool{}
	var walk func(*Expr)
	walk = func(e *Expr) {
		if !seen[e] {
			seen[e] = true
			if visit(e) {
				n.Operands(e, walk)
			}
		}
	}
	return walk
}
