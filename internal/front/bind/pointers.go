package bind

import "github.com/quern/quern/ir"

// A pointer of public form is taken apart into plain values.
type pointer struct {
	extent
	offset *ir.Value // in bytes from the base, which is what checks look at
	// address is base plus offset. It keeps the element types of the source, so
	// that back ends can fold them into addressing modes.
	address *ir.Value
}

// An extent is the memory that a pointer may touch.
type extent struct {
	base     *ir.Value
	size     *ir.Value // in bytes
	writable *ir.Value // size, or zero for a constant
}

func startOf(base, size, writable *ir.Value) pointer {
	return pointer{extent{base, size, writable}, i64(0), base}
}

func (e extent) at(b *ir.Builder, offset *ir.Value) pointer {
	return pointer{e, offset, b.GEP(ir.I8, e.base, offset)}
}

// parts returns the parts of a pointer that has been rewritten already.
func (s *binder) parts(v *ir.Value) pointer {
	if p, known := s.pointers[v]; known {
		return p
	}
	return startOf(ir.Zero(ir.Ptr), i64(0), i64(0))
}

// mixed is the root of a pointer whose extent is known only at run time.
var mixed = &ir.Value{}

// findRoots traces each pointer to the one parameter, global, alloca or load that
// it comes from. Such a pointer needs only an integer offset in phis, so a loop
// that steps a pointer becomes one that steps a counter.
func (s *binder) findRoots() {
	s.roots = map[*ir.Value]*ir.Value{}
	for changed := true; changed; {
		changed = false
		for v := range s.f.Instructions {
			if !v.Type.IsPointer() {
				continue
			}
			if root := s.commonRoot(v); root != s.roots[v] {
				s.roots[v], changed = root, true
			}
		}
	}
}

func (s *binder) commonRoot(v *ir.Value) (root *ir.Value) {
	var sources []*ir.Value
	switch v.Op {
	case ir.OpGEP, ir.OpBitcast, ir.OpAddrSpaceCast, ir.OpFreeze:
		sources = v.Args[:1]
	case ir.OpSelect:
		sources = v.Args[1:]
	case ir.OpPhi:
		sources = v.Args
	default:
		return v
	}
	for _, source := range sources {
		switch r := s.root(source); {
		case root == nil:
			root = r
		case r != nil && r != root:
			return mixed
		}
	}
	return root
}

func (s *binder) root(v *ir.Value) *ir.Value {
	if v.IsConst() {
		return mixed
	}
	return s.roots[v]
}

// step applies a GEP, one index at a time.
func (s *binder) step(b *ir.Builder, v *ir.Value) pointer {
	p, t := s.parts(v.Args[0]), v.Elem
	for i, index := range v.Args[1:] {
		elem := t
		switch {
		case i == 0:
		case t.Kind == ir.StructKind:
			field := int(index.Int())
			elem, index, t = ir.I8, i64(t.Offset(field)), t.Fields[field]
		default:
			elem, t = t.Elem, t.Elem
		}
		if index = toI64(b, ir.OpSExt, index); !index.IsInt(0) {
			p.address = b.GEP(elem, p.address, index)
			p.offset = b.Add(p.offset, b.Mul(index, i64(elem.Size())))
		}
	}
	return p
}

func toI64(b *ir.Builder, extend ir.Op, x *ir.Value) *ir.Value {
	if x.Type.Scalar() == ir.I64 {
		return x
	}
	return b.Convert(extend, x, x.Type.WithScalar(ir.I64))
}

// merge makes the pointer for a select or phi v. Part makes the select or phi of one part.
func (s *binder) merge(b *ir.Builder, v *ir.Value, part func(of func(pointer) *ir.Value) *ir.Value) pointer {
	offset := part(func(p pointer) *ir.Value { return p.offset })
	if root := s.root(v); root != mixed {
		return s.parts(root).at(b, offset)
	}
	var e extent
	e.base = part(func(p pointer) *ir.Value { return p.base })
	e.size = part(func(p pointer) *ir.Value { return p.size })
	if e.writable = e.size; s.readOnly {
		e.writable = part(func(p pointer) *ir.Value { return p.writable })
	}
	return e.at(b, offset)
}

func (s *binder) choose(b *ir.Builder, v *ir.Value) pointer {
	return s.merge(b, v, func(of func(pointer) *ir.Value) *ir.Value {
		return b.Select(v.Args[0], of(s.parts(v.Args[1])), of(s.parts(v.Args[2])))
	})
}

func (s *binder) join(b *ir.Builder, v *ir.Value) pointer {
	return s.merge(b, v, func(of func(pointer) *ir.Value) *ir.Value {
		phi := b.Phi(of(s.parts(ir.Zero(ir.Ptr))).Type)
		s.pending = append(s.pending, func() {
			for i, arg := range v.Args {
				phi.AddIncoming(of(s.parts(arg)), v.Blocks[i])
			}
		})
		return phi
	})
}

// compare orders two pointers into one extent by their offsets, as loop bounds need.
func (s *binder) compare(b *ir.Builder, v *ir.Value) *ir.Value {
	x, y := s.parts(v.Args[0]), s.parts(v.Args[1])
	if root := s.root(v.Args[0]); root == mixed || root != s.root(v.Args[1]) {
		return b.ICmp(v.Pred, asInt(b, x), asInt(b, y))
	}
	pred := v.Pred
	if pred.IsUnsigned() {
		pred -= ir.ULT - ir.SLT
	}
	return b.ICmp(pred, x.offset, y.offset)
}

// asInt keeps the base apart, so that it cancels in a difference of pointers.
func asInt(b *ir.Builder, p pointer) *ir.Value {
	if p.base.IsConst() {
		return p.offset
	}
	return b.Add(b.Convert(ir.OpPtrToInt, p.base, ir.I64), p.offset)
}
