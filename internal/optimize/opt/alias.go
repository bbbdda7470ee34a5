package opt

import (
	"cmp"
	"slices"

	"github.com/quern/quern/internal/base/stable"
	"github.com/quern/quern/ir"
)

// An access is the memory that an instruction touches: size bytes at
// base + Σ terms + offset, in arithmetic that wraps.
type access struct {
	base   *ir.Value
	terms  [4]scaled // by ID, the unused ones last
	offset int64
	size   int64 // or unknownSize
}

const unknownSize = -1

// scaled is an integer, sign-extended, times a constant.
type scaled struct {
	value *ir.Value
	scale int64
}

// accessOf describes a load or a write. The base is nil if that may touch anything.
func accessOf(v *ir.Value) access {
	switch v.Op {
	case ir.OpLoad:
		return accessAt(v.Args[0], int64(v.Type.StoreSize()))
	case ir.OpStore, ir.OpStorePointer, ir.OpMaskedStore:
		return accessAt(v.Args[1], int64(v.Args[0].Type.StoreSize()))
	case ir.OpMemSet, ir.OpMemMove:
		return access{base: v.Args[0], size: unknownSize}
	}
	return access{}
}

func accessAt(pointer *ir.Value, size int64) access {
	const maxSteps = 16
	a := access{base: pointer, size: size}
	for range maxSteps {
		if a.base.Op != ir.OpGEP {
			break
		}
		wider, fits := a, true
		wider.offset += gepSteps(a.base, func(index *ir.Value, stride int64) {
			fits = fits && wider.add(index, stride, maxIndexDepth)
		})
		if !fits {
			break
		}
		wider.base = a.base.Args[0]
		a = wider
	}
	return a
}

// gepSteps returns the constant part of a GEP's offset in bytes, and hands each
// of its other indices to variable.
func gepSteps(gep *ir.Value, variable func(index *ir.Value, stride int64)) (offset int64) {
	t := gep.Elem
	for i, index := range gep.Args[1:] {
		if i > 0 && t.Kind == ir.StructKind {
			offset += int64(t.Offset(int(index.Int())))
			t = t.Fields[index.Int()]
			continue
		}
		if i > 0 {
			t = t.Elem
		}
		if stride := int64(t.Size()); index.IsConst() {
			offset += index.Int() * stride
		} else {
			variable(index, stride)
		}
	}
	return offset
}

const maxIndexDepth = 5

// add moves a by v times scale, and reports whether that left room for all its terms.
func (a *access) add(v *ir.Value, scale int64, depth int) bool {
	if v.IsConst() {
		a.offset += v.Int() * scale
		return true
	}
	if depth--; depth >= 0 && v.Type == ir.I64 {
		switch {
		case v.Op == ir.OpAdd:
			return a.add(v.Args[0], scale, depth) && a.add(v.Args[1], scale, depth)
		case v.Op == ir.OpSub:
			return a.add(v.Args[0], scale, depth) && a.add(v.Args[1], -scale, depth)
		case v.Op == ir.OpMul && v.Args[1].IsConst():
			return a.add(v.Args[0], scale*v.Args[1].Int(), depth)
		case v.Op == ir.OpShl && v.Args[1].IsConst():
			return a.add(v.Args[0], scale<<v.Args[1].Bits, depth)
		}
	}
	i := slices.IndexFunc(a.terms[:], func(t scaled) bool { return t.value == v || t.value == nil })
	if i < 0 {
		return false
	}
	a.terms[i] = scaled{v, a.terms[i].scale + scale}
	stable.Sort(a.terms[:i+1], func(x, y scaled) int { return cmp.Compare(x.value.ID, y.value.ID) })
	return true
}

// isFixedWithin reports whether a lies in the first size bytes at its base.
func (a *access) isFixedWithin(size int) bool {
	return a.terms[0].value == nil && a.size >= 0 && a.offset >= 0 && a.offset <= int64(size)-a.size
}

// isBeside reports whether a and b are a constant distance apart.
func (a *access) isBeside(b *access) bool { return sameOperand(a.base, b.base) && a.terms == b.terms }

// coincides reports whether a and b are the same bytes.
func (a *access) coincides(b *access) bool {
	return a.offset == b.offset && a.size == b.size && a.isBeside(b)
}

// mayOverlap reports whether a and b could share a byte.
func (a *access) mayOverlap(b *access) bool {
	switch {
	case a.base == nil || b.base == nil:
		return true
	case a.size != unknownSize && b.size != unknownSize && a.isBeside(b):
		distance := b.offset - a.offset
		return -b.size < distance && distance < a.size
	}
	x, y := objectOf(a.base), objectOf(b.base)
	return x == y || !isPrivateFrom(x, y) && !isPrivateFrom(y, x)
}

func mayWriteAny(writes []*ir.Value, a access) bool {
	return slices.ContainsFunc(writes, func(w *ir.Value) bool {
		written := accessOf(w)
		return written.mayOverlap(&a)
	})
}

// objectOf returns the pointer from which an address is derived, unless that is very far back.
func objectOf(pointer *ir.Value) *ir.Value {
	const maxSteps = 32
	for i := 0; i < maxSteps && (pointer.Op == ir.OpGEP || pointer.Op == ir.OpBitcast); i++ {
		pointer = pointer.Args[0]
	}
	return pointer
}

// isPrivateFrom reports whether x is memory of the function's own that the
// different object y cannot point into.
func isPrivateFrom(x, y *ir.Value) bool {
	return isAllocation(x) && (isAllocation(y) || isArgument(y) || y.Op == ir.OpGlobal || y.Op == ir.OpArgs)
}

func isAllocation(v *ir.Value) bool {
	return v.Op == ir.OpAlloca || v.Op == ir.OpAlloc || v.Op == ir.OpScratch
}

// isArgument reports whether v came from the caller.
func isArgument(v *ir.Value) bool {
	return v.Op == ir.OpParam || v.Op == ir.OpLoad && v.Flags.Has(ir.Invariant) && objectOf(v.Args[0]).Op == ir.OpArgs
}
