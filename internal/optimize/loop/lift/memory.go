package lift

import (
	"slices"

	"github.com/quern/quern/internal/base/poly"
	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

type arrayKey struct {
	base *nest.Expr
	rows bool
}

// A uniform is a load that the guard makes if those conditions hold.
type uniform struct {
	value   *nest.Expr
	entered []*nest.Expr
}

// origin returns the pointer that p is an offset from.
func (l *lifter) origin(p *ir.Value) *ir.Value {
	for {
		switch loop := l.forest.Of(p.Block); {
		case p.Op == ir.OpGEP:
			p = p.Args[0]
		case p.Op == ir.OpPhi && l.root.Contains(p.Block) && loop.Header == p.Block && loop.Preheader() != nil:
			p = p.Incoming(loop.Preheader())
		default:
			return p
		}
	}
}

// address splits a pointer into its base and a byte offset.
func (l *lifter) address(p *nest.Expr) (*nest.Expr, form) {
	var offset form
	for p = l.inside(p); p.Is(ir.OpGEP); p = l.inside(p.Args[0]) {
		offset = offset.combine(poly.Poly.Add, l.affine(p.Args[1]))
	}
	return p, offset
}

func (l *lifter) access(pointer *ir.Value, t *ir.Type) *nest.Access {
	if l.needScalar(t); t.Scalar() == ir.I1 {
		l.refuse("it keeps single bits in memory")
	}
	base, offset := l.address(l.expr(pointer))
	if !offset.poly.IsAffine() {
		l.refuse("a subscript is too complicated")
	}
	if len(base.Uses) == 0 {
		return l.n.Access(l.array(arrayKey{base, false}), nil, l.settle(offset), t)
	}
	header := l.loaded[base.Var]
	if header == nil || header.Array.Rows || !l.picksNearbyRow(header.Offset) {
		l.refuse("it changes which slice it works on")
	}
	return l.n.Access(l.array(arrayKey{header.Array.Base, true}), header.Offset, l.settle(offset), t)
}

// picksNearbyRow reports whether p is made of counters, which may be clamped or wrap around.
func (l *lifter) picksNearbyRow(p poly.Poly) bool {
	ok := l.n.Uses(p).Within(l.n.Counters())
	for a := range p.Atoms {
		u := l.n.Unknown(a)
		ok = ok && (!a.IsVariable() || u.Expr == nil || u.Wraps != nil || !u.Expr.Risky && (u.Expr.Is(ir.OpSMin) || u.Expr.Is(ir.OpSMax)))
	}
	return ok
}

func (l *lifter) array(key arrayKey) *nest.Array {
	a := l.arrays[key]
	if a == nil {
		a = l.n.NewArray(key.base)
		a.Rows, a.Constant = key.rows, true
		l.arrays[key] = a
		l.noteOwner(a)
		l.n.Arrays = append(l.n.Arrays, a)
	}
	return a
}

// load gives the loaded value a variable. A size or pointer that is the same all
// through the nest becomes a uniform one, as do the lengths of a table's rows.
func (l *lifter) load(v *ir.Value) {
	a := l.access(v.Args[0], v.Type)
	l.sources[v] = a.Array
	a.Array.Constant = a.Array.Constant && v.Flags.Has(ir.Invariant)
	temp := l.n.NewVar(v.Type)
	temp.Name = v.Name
	if (v.Type.IsInt() || v.Type.IsPointer()) && !l.stored[l.origin(v.Args[0])] {
		isLength := v.Flags.Has(ir.NonNeg) && a.Uses.Within(l.n.Counters())
		temp.Uniform = isLength || len(a.Uses) == 0 && l.unsteady == 0
	}
	if temp.Uniform || v.Type.IsPointer() {
		a.Array.Fixed = true
	}
	if temp.Uniform && len(a.Uses) == 0 {
		// A second name for one slice would seem to overlap the first.
		if known, ok := l.uniforms[a]; ok && !slices.ContainsFunc(known.entered, func(c *nest.Expr) bool { return !slices.Contains(l.entered, c) }) {
			l.values[v] = known.value
			return
		}
		l.uniforms[a] = uniform{l.n.Read(temp), slices.Clone(l.entered)}
	}
	if l.given.Hopeful && !temp.Uniform && v.Type.IsInt() && l.unsteady == 0 && l.isInTable(a, v) {
		l.offsets = l.offsets.With(temp.Place)
	}
	l.loaded[temp] = a
	l.values[v] = l.assign(temp, l.n.Load(a))
}

func (l *lifter) store(a *nest.Access, value *nest.Expr) {
	if a.Type.IsPointer() {
		l.refuse("it stores a pointer")
	}
	a.Array.Constant = false
	l.use(value)
	l.out = append(l.out, &nest.Store{Access: a, Value: value})
}

// bulk lifts clear and copy as loops over the widest words that fit.
func (l *lifter) bulk(v *ir.Value) {
	whole, _ := l.exact(l.expr(v.Args[2]), false)
	bytes := l.settle(whole)
	size := poly.GCD(bytes.Content(), 8)
	word := ir.Int(int(size) * 8)
	if local := l.origin(v.Args[0]); v.Op == ir.OpMemMove && local.Op == ir.OpAlloca && local.Elem.Kind == ir.ArrayKind {
		// The elements of a local array can become variables only if all accesses have their type.
		if elem := local.Elem.Elem; (elem.IsInt() || elem.IsFloat()) && size%int64(elem.Size()) == 0 {
			word, size = elem, int64(elem.Size())
		}
	}
	count, _ := bytes.DivExact(size)
	c := l.n.NewCounter(nil)
	element := func(pointer *ir.Value) *nest.Access {
		a := l.access(pointer, word)
		return l.n.Access(a.Array, a.Row, a.Offset.Add(c.Poly().Scale(size)), word)
	}
	to := element(v.Args[0])
	body := l.collect(func() {
		if v.Op == ir.OpMemSet {
			if !v.Args[1].IsConst() {
				l.refuse("it fills memory with a byte that is not constant")
			}
			l.store(to, l.n.Outside(ir.ConstBits(word, v.Args[1].Bits*0x0101010101010101)))
			return
		}
		from := element(v.Args[1])
		if from.Array == to.Array {
			l.refuse("it copies within one slice")
		}
		// Other arrays are either apart or, as peers, the very same: a forward loop is right.
		from.Array.Constant = false
		l.store(to, l.assign(l.n.NewVar(word), l.n.Load(from)))
	})
	l.out = append(l.out, nest.Range(c, nil, count, body...))
}

// ArrayOf returns the array that a load of the source reads.
func (t *Tree) ArrayOf(load *ir.Value) *nest.Array { return t.lifter.sources[load] }
