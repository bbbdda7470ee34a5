// Package nest is the form in which the loop optimizer sees a loop nest: a tree
// of loops and statements over shared expressions, with subscripts and bounds as
// polynomials. Trees are never changed in place; a rewrite makes new nodes.
package nest

import (
	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/ir"
)

// A Nest owns the names that one nest's trees use.
type Nest struct {
	// Arrays lists the memory that the source touches.
	Arrays []*Array
	// Positive lists the spans that the guard tests before all else.
	Positive []poly.Poly
	// AnyData says that the guard passes whatever the arrays hold.
	AnyData bool

	symbols   []*Unknown
	variables []*Unknown
	atomOf    map[*Expr]poly.Atom
	exprs     map[exprKey]*Expr
	accesses  map[accessKey]*Access
	places    int
	// counters and vars are the places of those kinds.
	counters, vars Set
}

// New returns a nest with no names yet.
func New() *Nest {
	return &Nest{atomOf: map[*Expr]poly.Atom{}, exprs: map[exprKey]*Expr{}, accesses: map[accessKey]*Access{}}
}

// An Unknown says what an atom of a polynomial stands for: a counter, or the
// sign-extended value of an expression that is no polynomial.
type Unknown struct {
	Counter *Counter
	Expr    *Expr
	// Wraps is nil unless [Nest.Wrap] made it.
	Wraps *Wrapping
	// Range, for an offset from a table, holds its least and greatest value once the guard has found them.
	Range []poly.Poly
}

// Unknown returns the meaning of a.
func (n *Nest) Unknown(a poly.Atom) *Unknown {
	if a.IsVariable() {
		return n.variables[a-poly.FirstVariable]
	}
	return n.symbols[a-poly.FirstSymbol]
}

func (n *Nest) newAtom(u *Unknown, varies bool) poly.Atom {
	list, first := &n.symbols, poly.FirstSymbol
	if varies {
		list, first = &n.variables, poly.FirstVariable
	}
	if len(*list) == poly.MaxAtoms {
		panic("nest: too many unknowns")
	}
	*list = append(*list, u)
	return first + poly.Atom(len(*list)-1)
}

// Opaque returns a polynomial for the integer e that does not look inside it.
func (n *Nest) Opaque(e *Expr) poly.Poly { return n.atom(e, len(e.Uses) > 0) }

// Symbol is like [Nest.Opaque] for an e that the caller knows to be fixed
// wherever the polynomial is used.
func (n *Nest) Symbol(e *Expr) poly.Poly { return n.atom(e, false) }

func (n *Nest) atom(e *Expr, varies bool) poly.Poly {
	if e.Kind == KindIndex {
		return e.Poly
	}
	if c, ok := e.Int(); ok && !poly.Const(c).IsWild() {
		return poly.Const(c)
	}
	a, ok := n.atomOf[e]
	if !ok {
		a = n.newAtom(&Unknown{Expr: e}, varies)
		n.atomOf[e] = a
	}
	return poly.Of(a)
}

// IsOpaque reports whether some polynomial has e as an atom.
func (n *Nest) IsOpaque(e *Expr) bool { return n.atomOf[e] != 0 }

// Uses returns the places that the polynomials depend on.
func (n *Nest) Uses(polys ...poly.Poly) Set {
	var uses Set
	for _, p := range polys {
		for a := range p.Atoms {
			if u := n.Unknown(a); u.Counter != nil {
				uses = uses.With(u.Counter.Place)
			} else if a.IsVariable() {
				uses = uses.Union(u.Expr.Uses)
			}
		}
	}
	return uses
}

// Depends reports whether a variable atom depends on any of the places.
func (n *Nest) Depends(a poly.Atom, places Set) bool {
	u := n.Unknown(a)
	return u.Counter != nil && places.Has(u.Counter.Place) || u.Counter == nil && u.Expr.Uses.Meets(places)
}

// IsPlain reports whether p's variables are all counters.
func (n *Nest) IsPlain(p poly.Poly) bool {
	for a := range p.Atoms {
		if a.IsVariable() && n.Unknown(a).Counter == nil {
			return false
		}
	}
	return true
}

// Stride returns how much p grows when the counter grows by one, if that is the
// same everywhere and p depends on none of the places hidden in any other way.
func (n *Nest) Stride(p poly.Poly, c *Counter, hidden Set) (poly.Poly, bool) {
	for a := range p.Atoms {
		if e := n.Unknown(a).Expr; a.IsVariable() && e != nil && (e.Uses.Has(c.Place) || e.Uses.Meets(hidden)) {
			return nil, false
		}
	}
	return p.Coef(c.Atom), true
}

// Counters returns the places of all counters.
func (n *Nest) Counters() Set { return n.counters }

// Vars returns the places of all variables.
func (n *Nest) Vars() Set { return n.vars }

func (n *Nest) newPlace() Place {
	n.places++
	return Place(n.places - 1)
}

// A Counter is the variable of a loop, and of the pieces that rewrites cut it into.
type Counter struct {
	Atom  poly.Atom
	Place Place
	// Source is the header of the loop that it came from; nil if a rewrite made it.
	Source *ir.Block
	// Ragged says that the loop's bounds are data.
	Ragged bool
	// MeanTrips, if not nil, is what the guard found of a loop whose bounds are data.
	MeanTrips poly.Poly

	poly poly.Poly
}

// NewCounter returns a fresh counter.
func (n *Nest) NewCounter(source *ir.Block) *Counter {
	c := &Counter{Place: n.newPlace(), Source: source}
	c.Atom = n.newAtom(&Unknown{Counter: c}, true)
	c.poly, n.counters = poly.Of(c.Atom), n.counters.With(c.Place)
	return c
}

// Poly returns the counter as a polynomial.
func (c *Counter) Poly() poly.Poly { return c.poly }

// A Var is a scalar variable.
type Var struct {
	Place Place
	Type  *ir.Type
	Name  string // in the source, if it has one
	// Carried holds the counters of the loops that pass its value from one
	// iteration to the next. In other loops each iteration has its own.
	Carried Set
	// Uniform says that it has one value for the whole nest, which the guard
	// computes, so that reading it depends on nothing.
	Uniform bool
	// IsOffset says that it is an entry of a table that is added to a counter. It keeps its variable.
	IsOffset bool
	// IsEarly says that it is loaded ahead of the branch that needs it. It keeps its variable too.
	IsEarly bool
}

// NewVar returns a fresh variable.
func (n *Nest) NewVar(t *ir.Type) *Var {
	v := &Var{Place: n.newPlace(), Type: t}
	n.vars = n.vars.With(v.Place)
	return v
}

// An Array is the memory that is reached from one pointer.
type Array struct {
	Place Place
	// Base is that pointer; nil for scratch memory, which a [Reserve] provides.
	Base *Expr
	// Rows says that Base points at slice headers, and the memory is what they point at.
	Rows bool
	// Fixed says that the tree relies on no store changing this memory.
	Fixed bool
	// Constant says that this is so without a guard.
	Constant bool
	// Peers holds this array and those that may be the very same memory.
	Peers Set
	// Intermediate says that it starts out zero, that only this tree uses it, and that it has no memory until a [Reserve].
	Intermediate bool
	// Bytes is the size of memory that the kernel made, if known. It is Temporary if only this nest reads it.
	Bytes     poly.Poly
	Temporary bool
	// MadeIn, if not nil, is the counter of a loop whose iterations each make it anew.
	MadeIn *Counter
	// Around holds the counters of the loops around all uses of a temporary.
	Around Set
}

// NewArray returns a fresh array.
func (n *Nest) NewArray(base *Expr) *Array {
	a := &Array{Place: n.newPlace(), Base: base}
	a.Peers = a.Peers.With(a.Place)
	return a
}

// An Access is one element of an array. Equal accesses are the same pointer.
type Access struct {
	Array  *Array
	Row    poly.Poly // in an array of rows, the byte offset of the row's header
	Offset poly.Poly // in bytes
	Type   *ir.Type
	Uses   Set // what the address depends on
	// Origin is the access of the source that a rewrite made this one from, or itself.
	Origin *Access
}

type accessKey struct {
	array       *Array
	row, offset string
	typ         *ir.Type
}

// Access returns the element of type t at that place in the array.
func (n *Nest) Access(array *Array, row, offset poly.Poly, t *ir.Type) *Access {
	key := accessKey{array, row.Key(), offset.Key(), t}
	a := n.accesses[key]
	if a == nil {
		a = &Access{array, row, offset, t, n.Uses(row, offset), nil}
		a.Origin, n.accesses[key] = a, a
	}
	return a
}

// Derive is like [Nest.Access] for an element that origin touches too.
func (n *Nest) Derive(origin *Access, row, offset poly.Poly, t *ir.Type) *Access {
	known := len(n.accesses)
	a := n.Access(origin.Array, row, offset, t)
	if len(n.accesses) > known {
		a.Origin = origin.Origin
	}
	return a
}

// Size returns the bytes that a touches.
func (a *Access) Size() int64 { return int64(a.Type.StoreSize()) }

// Distance returns how many bytes a lies after b, if that is a constant.
func (a *Access) Distance(b *Access) (int64, bool) {
	rows, sameRow := poly.Distance(a.Row, b.Row)
	if !sameRow || rows != 0 || a.Array != b.Array {
		return 0, false
	}
	return poly.Distance(a.Offset, b.Offset)
}

// Overlaps reports whether a may share a byte with b, an element of the same array.
func (a *Access) Overlaps(b *Access) bool {
	d, known := a.Distance(b)
	return !known || d < b.Size() && -d < a.Size()
}

// An Obstacle is something in the source that keeps a loop from being optimized.
type Obstacle struct {
	Pos ir.Pos
	// What names it, and what the user could change.
	What string
}

// Catch, when deferred, ends a panic with an obstacle and stores that.
func Catch(obstacle **Obstacle) {
	switch r := recover().(type) {
	case nil:
	case *Obstacle:
		*obstacle = r
	default:
		panic(r)
	}
}
