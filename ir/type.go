package ir

import (
	"fmt"
	"runtime"
	"sync"
	"weak"
)

// Kind is the class of a [Type].
type Kind uint8

// The kinds of type.
const (
	VoidKind Kind = iota
	IntKind
	HalfKind
	BFloatKind
	FloatKind
	DoubleKind
	PointerKind
	VectorKind
	ArrayKind
	StructKind
	MatrixKind
	FuncKind
	// ForeignKind is a type of LLVM's that quern only passes through, such as
	// x86_fp80, token or a scalable vector. Name is its spelling.
	ForeignKind
)

// A Type describes a value. Types are made by this package's constructors and
// never changed, so equal types are the same pointer. A named struct is equal
// only to itself.
type Type struct {
	Kind      Kind
	Bits      int     // width of an integer, float or pointer
	Len       int     // lanes of a vector, elements of an array or matrix
	Rows      int     // of a matrix
	Cols      int     // of a matrix
	Elem      *Type   // element type, pointee of a typed pointer, or a function's result
	Fields    []*Type // a struct's fields or a function's parameters
	AddrSpace int     // of a pointer
	Packed    bool    // a struct without padding
	Variadic  bool    // a function that takes further arguments
	Opaque    bool    // a named struct whose fields are unknown
	Name      string  // of a named struct, a matrix or a foreign type

	layout *structLayout
}

// The scalar types.
var (
	Void   = &Type{Kind: VoidKind}
	I1     = Int(1)
	I8     = Int(8)
	I16    = Int(16)
	I32    = Int(32)
	I64    = Int(64)
	Half   = &Type{Kind: HalfKind, Bits: 16}
	BFloat = &Type{Kind: BFloatKind, Bits: 16}
	Float  = &Type{Kind: FloatKind, Bits: 32}
	Double = &Type{Kind: DoubleKind, Bits: 64}
	Ptr    = PointerTo(nil, 0)
)

// Int returns the integer type of the given width.
func Int(bits int) *Type { return intern(Type{Kind: IntKind, Bits: bits}) }

// PointerTo returns a pointer type; it is opaque when elem is nil.
func PointerTo(elem *Type, addrSpace int) *Type {
	return intern(Type{Kind: PointerKind, Bits: 64, Elem: elem, AddrSpace: addrSpace})
}

// Vector returns the type <lanes x elem>.
//
//go:noinline
func Vector(elem *Type, lanes int) *Type {
	return intern(Type{Kind: VectorKind, Len: lanes, Elem: elem})
}

// Array returns the type [n x elem].
func Array(elem *Type, n int) *Type { return intern(Type{Kind: ArrayKind, Len: n, Elem: elem}) }

// Struct returns the unnamed struct type with these fields.
func Struct(packed bool, fields ...*Type) *Type {
	return intern(Type{Kind: StructKind, Packed: packed, Fields: fields})
}

// NamedStruct returns a new struct type, which differs from every other. To let
// it point to itself, set its Fields afterwards and before any other use.
func NamedStruct(name string, fields ...*Type) *Type {
	return &Type{Kind: StructKind, Name: name, Fields: fields, layout: new(structLayout)}
}

// Foreign returns the type of [ForeignKind] with this spelling.
func Foreign(spelling string) *Type { return intern(Type{Kind: ForeignKind, Name: spelling}) }

// Signature returns a function type.
func Signature(result *Type, variadic bool, params ...*Type) *Type {
	return intern(Type{Kind: FuncKind, Elem: result, Variadic: variadic, Fields: params})
}

type typeKey struct {
	kind                       Kind
	bits, len, rows, addrSpace int
	packed, variadic           bool
	elem                       *Type
	fields, name               string
}

// interned holds its types weakly, so that a server which compiles ever new
// array types does not grow.
var interned = struct {
	sync.Mutex
	types map[typeKey]weak.Pointer[Type]
}{types: map[typeKey]weak.Pointer[Type]{}}

func intern(t Type) *Type {
	var fields []byte
	for _, f := range t.Fields {
		fields = fmt.Appendf(fields, "%p", f)
	}
	key := typeKey{t.Kind, t.Bits, t.Len, t.Rows, t.AddrSpace, t.Packed, t.Variadic, t.Elem, string(fields), t.Name}
	interned.Lock()
	defer interned.Unlock()
	if known := interned.types[key].Value(); known != nil {
		return known
	}
	fresh := new(t)
	fresh.Fields = append([]*Type(nil), t.Fields...)
	if t.Kind == StructKind {
		fresh.layout = new(structLayout)
	}
	interned.types[key] = weak.Make(fresh)
	runtime.AddCleanup(fresh, forgetType, key)
	return fresh
}

func forgetType(key typeKey) {
	interned.Lock()
	defer interned.Unlock()
	if interned.types[key].Value() == nil {
		delete(interned.types, key)
	}
}

// IsInt reports whether t is a scalar integer type.
func (t *Type) IsInt() bool { return t.Kind == IntKind }

// IsFloat reports whether t is a scalar floating-point type of any width.
func (t *Type) IsFloat() bool { return t.Kind >= HalfKind && t.Kind <= DoubleKind }

// IsPointer reports whether t is a scalar pointer type.
func (t *Type) IsPointer() bool { return t.Kind == PointerKind }

// IsVector reports whether t is a vector type.
func (t *Type) IsVector() bool { return t != nil && t.Kind == VectorKind }

// Scalar returns a vector's element type, and any other type itself.
func (t *Type) Scalar() *Type {
	if t.IsVector() {
		return t.Elem
	}
	return t
}

// Lanes returns a vector's length, and 1 for any other type.
func (t *Type) Lanes() int {
	if t.IsVector() {
		return t.Len
	}
	return 1
}

// WithScalar returns elem in t's shape: as a vector if t is one.
func (t *Type) WithScalar(elem *Type) *Type {
	if t.IsVector() {
		return Vector(elem, t.Len)
	}
	return elem
}

// IsAggregate reports whether t is an array, a struct or a matrix.
func (t *Type) IsAggregate() bool { return t.Kind >= ArrayKind && t.Kind <= MatrixKind }

// NumParts returns the number of t's fields, elements or lanes.
func (t *Type) NumParts() int {
	switch t.Kind {
	case StructKind:
		return len(t.Fields)
	case MatrixKind:
		return 1
	}
	return t.Len
}

// Part returns the type that index i selects in t, or nil if there is none. The
// index matters for structs only. A matrix has one part, its array of rows.
func (t *Type) Part(i int) *Type {
	switch {
	case t == nil:
	case t.Kind == ArrayKind || t.Kind == VectorKind:
		return t.Elem
	case t.Kind == MatrixKind && i == 0:
		return Array(Vector(t.Elem, t.Cols), t.Rows)
	case t.Kind == StructKind && i >= 0 && i < len(t.Fields):
		return t.Fields[i]
	}
	return nil
}

// PartAt returns the type that the indices of an extractvalue select in t, or nil.
func (t *Type) PartAt(indices []int) *Type {
	for _, i := range indices {
		if t == nil || !t.IsAggregate() || i < 0 || i >= t.NumParts() {
			return nil
		}
		t = t.Part(i)
	}
	return t
}

// Pointee returns the type that a getelementptr arrives at, or nil if its indices
// do not fit the type that it steps over.
func (v *Value) Pointee() *Type {
	t := v.Elem
	for _, index := range v.Args[min(2, len(v.Args)):] {
		field := -1
		if index.IsConst() {
			field = int(index.Int())
		}
		t = t.Part(field)
	}
	return t
}
