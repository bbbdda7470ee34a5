package gofront

import (
	"go/types"
	"slices"

	"github.com/quern/quern/ir"
)

// sizes is Go's layout on every architecture that quern generates code for.
var sizes = types.SizesFor("gc", "amd64")

const halfPath = "github.com/quern/quern/half"

// maxParts is the most scalars that a value is held in. A larger one stays in memory.
const maxParts = 64

// A role is what a scalar is for in the Go value that it is part of.
type role uint8

const (
	number   role = iota
	pointer       // a Go pointer
	data          // of a slice or string; what it may reach is counted by its last part
	length        // or capacity
	opaque        // a word of an interface, map, channel or function
	halfBits      // a half type, which Go compares and converts as its bits
)

// A route is the last step by which memory is reached: the name of a field, or
// one of these. Go's types keep memory apart that is reached by different routes.
type route string

const (
	byPointer  route = ""   // may be any of the others
	byElement  route = "[]" // of a slice or array
	byVariable route = "."  // a whole variable; the name of a package-level one follows
)

// A part is one scalar of a Go type.
type part struct {
	typ    *ir.Type // in a register: a bool is an i1 there, and a byte in memory
	offset int64
	role   role
	route  route // inside the type; byPointer if the type is not an array or struct
	huge   bool  // of a length: its elements take no memory, so that nothing bounds it
	extent int   // of data: how many parts further on its capacity is
}

// resolve returns the type that t stands for in this instance, at its top level only:
// its elements and fields still mention the kernel's type parameters, so that the
// twin can name them. All that the front end learns of a type starts here, so it is recorded.
func (l *lowerer) resolve(t types.Type) types.Type {
	l.open(t)
	t = types.Unalias(t)
	if param, ok := t.(*types.TypeParam); ok {
		return l.resolve(l.instance[param])
	}
	return types.Default(t)
}

// under returns the underlying type of t in this instance.
func (l *lowerer) under(t types.Type) types.Type { return l.resolve(t).Underlying() }

func (l *lowerer) sizeOf(t types.Type) int64 {
	return sizes.Sizeof(l.instance.applyAll(l.resolve(t)))
}

func (l *lowerer) fieldOffsets(s *types.Struct) []int64 {
	return sizes.Offsetsof(slices.Collect(l.instance.applyAll(s).(*types.Struct).Fields()))
}

// is reports whether t is a basic type with any of these properties.
func (l *lowerer) is(t types.Type, properties types.BasicInfo) bool {
	basic, ok := l.under(t).(*types.Basic)
	return ok && basic.Info()&properties != 0
}

func (l *lowerer) isInterface(t types.Type) bool { return types.IsInterface(l.under(t)) }

// elemOf returns the element type of a slice, array or pointer.
func (l *lowerer) elemOf(t types.Type) types.Type {
	return l.under(t).(interface{ Elem() types.Type }).Elem()
}

// halfType returns the IR type of package half's structs, and nil for any other.
func halfType(s *types.Struct) *ir.Type {
	if s.NumFields() != 1 || s.Field(0).Pkg().Path() != halfPath {
		return nil
	}
	for name, t := range map[string]*ir.Type{"Float16": ir.Half, "BFloat16": ir.BFloat} {
		if s.Field(0).Pkg().Scope().Lookup(name).Type().Underlying() == s {
			return t
		}
	}
	return nil
}

// countParts returns how many scalars t has, or any number above maxParts.
func (l *lowerer) countParts(t types.Type) int {
	switch u := l.under(t).(type) {
	case *types.Array:
		return int(min(u.Len(), maxParts+1)) * min(l.countParts(u.Elem()), maxParts+1)
	case *types.Struct:
		n := 0
		for field := range u.Fields() {
			if n <= maxParts {
				n += l.countParts(field.Type())
			}
		}
		return n
	}
	return len(l.partsOf(t))
}

func (l *lowerer) isLarge(t types.Type) bool { return l.countParts(t) > maxParts }

// partsOf returns the scalars of a type that is not large, in the order of memory.
func (l *lowerer) partsOf(t types.Type) []part {
	var parts []part
	nest := func(inner types.Type, offset int64, via route) {
		for _, p := range l.partsOf(inner) {
			if p.offset += offset; p.route == byPointer {
				p.route = via
			}
			parts = append(parts, p)
		}
	}
	switch u := l.under(t).(type) {
	case *types.Basic:
		return basicParts(u)
	case *types.Pointer:
		return []part{{typ: ir.Ptr, role: pointer}}
	case *types.Slice:
		huge := l.sizeOf(u.Elem()) == 0
		return []part{{typ: ir.Ptr, role: data, extent: 2}, {typ: ir.I64, offset: 8, role: length, huge: huge}, {typ: ir.I64, offset: 16, role: length, huge: huge}}
	case *types.Interface:
		return []part{{typ: ir.Ptr, role: opaque}, {typ: ir.Ptr, offset: 8, role: opaque}}
	case *types.Array:
		for i := range min(u.Len(), maxParts) {
			nest(u.Elem(), i*l.sizeOf(u.Elem()), byElement)
		}
	case *types.Struct:
		if half := halfType(u); half != nil {
			return []part{{typ: half, role: halfBits}}
		}
		for i, offset := range l.fieldOffsets(u) {
			nest(u.Field(i).Type(), offset, route(u.Field(i).Name()))
		}
	default:
		return []part{{typ: ir.Ptr, role: opaque}}
	}
	return parts
}

func basicParts(t *types.Basic) []part {
	size := sizes.Sizeof(t)
	floats := map[int64]*ir.Type{4: ir.Float, 8: ir.Double}
	switch info := t.Info(); {
	case info&types.IsBoolean != 0:
		return []part{{typ: ir.I1}}
	case info&types.IsInteger != 0:
		return []part{{typ: ir.Int(int(size) * 8)}}
	case info&types.IsFloat != 0:
		return []part{{typ: floats[size]}}
	case info&types.IsComplex != 0:
		return []part{{typ: floats[size/2]}, {typ: floats[size/2], offset: size / 2}}
	case info&types.IsString != 0:
		return []part{{typ: ir.Ptr, role: data, extent: 1}, {typ: ir.I64, offset: 8, role: length}}
	}
	return []part{{typ: ir.Ptr, role: opaque}}
}

// scalarType returns the IR type of a number, or of each half of a complex one.
func (l *lowerer) scalarType(t types.Type) *ir.Type { return l.partsOf(t)[0].typ }

// memoryType returns an IR type with the size and alignment of t.
func (l *lowerer) memoryType(t types.Type) *ir.Type {
	if array, ok := l.under(t).(*types.Array); ok {
		return ir.Array(l.memoryType(array.Elem()), int(array.Len()))
	}
	size := int(l.sizeOf(t))
	if !l.isLarge(t) {
		parts := l.partsOf(t)
		if len(parts) == 1 && parts[0].typ != ir.I1 && parts[0].typ.Size() == size {
			return parts[0].typ
		}
	}
	align := int(sizes.Alignof(l.instance.applyAll(t)))
	if size == align {
		return ir.Int(8 * size)
	}
	return ir.Array(ir.Int(8*align), size/align)
}

// contains reports whether t is, or holds by value, a type that matches.
func (l *lowerer) contains(t types.Type, matches func(underlying types.Type) bool) bool {
	u := l.under(t)
	if matches(u) {
		return true
	}
	switch u := u.(type) {
	case *types.Array:
		return l.contains(u.Elem(), matches)
	case *types.Struct:
		return slices.ContainsFunc(slices.Collect(u.Fields()), func(f *types.Var) bool { return l.contains(f.Type(), matches) })
	}
	return false
}

func (l *lowerer) hasArray(t types.Type) bool {
	return l.contains(t, func(u types.Type) bool { _, ok := u.(*types.Array); return ok })
}

func (l *lowerer) hasPointers(t types.Type) bool {
	return l.contains(t, func(u types.Type) bool {
		switch u := u.(type) {
		case *types.Array, *types.Struct:
			return false
		case *types.Basic:
			return u.Info()&(types.IsNumeric|types.IsBoolean) == 0
		}
		return true
	})
}
