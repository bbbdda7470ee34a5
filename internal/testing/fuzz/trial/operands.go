package trial

import (
	"strings"

	"github.com/quern/quern/internal/base/round"
)

// A Number is the name of one of Go's number types, or of a half type.
type Number string

// Numbers lists the types that kernels compute in.
var Numbers = []Number{"float32", "float64", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"}

// The half types.
const (
	Float16  Number = "half.Float16"
	BFloat16 Number = "half.BFloat16"
)

// IsFloat reports whether t is a floating-point type.
func (t Number) IsFloat() bool {
	return t == "float32" || t == "float64" || t == Float16 || t == BFloat16
}

// Format returns the format of a floating-point type.
func (t Number) Format() round.Format {
	switch t {
	case Float16:
		return round.Half
	case BFloat16:
		return round.BFloat
	case "float32":
		return round.Single
	}
	return round.Double
}

// Size returns t's size in bytes.
func (t Number) Size() int {
	switch t[len(t)-2:] {
	case "64":
		return 8
	case "32":
		return 4
	case "16":
		return 2
	}
	return 1
}

// Types are what the placeholders in a kernel's text stand for.
type Types struct {
	T, U Number // $T and $U
	H    Number // $H, a half type
	F    Number // $F, the parts of the complex type $C
}

// Replace fills in the placeholders.
func (t Types) Replace(text string) string {
	complexType := map[Number]string{"float32": "complex64", "float64": "complex128"}[t.F]
	return strings.NewReplacer("$T", string(t.T), "$U", string(t.U), "$H", string(t.H), "$F", string(t.F), "$C", complexType).Replace(text)
}

// A Field is one number of an operand's element: a type or its placeholder, or one of the constants.
type Field string

// The fields that hold an int32 with a meaning.
const (
	Index Field = "index" // below n
	Start Field = "start" // where a row of a sparse matrix starts: element i lies from i*k to (i+1)*k
)

// Of returns a field's type.
func (t Types) Of(f Field) Number {
	switch f {
	case "$T":
		return t.T
	case "$U":
		return t.U
	case "$H":
		return t.H
	case "$F":
		return t.F
	case Index, Start:
		return "int32"
	}
	return Number(f)
}

// A Form says how an operand holds its elements. It is the start of its type.
type Form string

// The forms.
const (
	Slice  Form = "[]"
	Matrix Form = "[][]"
	Table  Form = "*[256]"
)

// TableLength is the length of a [Table].
const TableLength = 256

// An Operand is a parameter that leads to memory.
type Operand struct {
	Name string
	Form Form
	Elem string
	// Fields all have one size.
	Fields []Field
}

// Operands follow the sizes and alpha in every kernel's parameters.
var Operands = [...]Operand{
	{"a", Slice, "$T", []Field{"$T"}},
	{"b", Slice, "$T", []Field{"$T"}},
	{"c", Slice, "$T", []Field{"$T"}},
	{"d", Slice, "$T", []Field{"$T"}},
	{"x", Slice, "$U", []Field{"$U"}},
	{"y", Slice, "$U", []Field{"$U"}},
	{"at", Slice, "int32", []Field{Index}},
	{"starts", Slice, "int32", []Field{Start}},
	{"rows", Matrix, "$T", []Field{"$T"}},
	{"grid", Matrix, "$T", []Field{"$T"}},
	{"taps", Matrix, "tap", []Field{Index, "float32"}},
	{"lut", Table, "$T", []Field{"$T"}},
	{"raw", Slice, "byte", []Field{"uint8"}},
	{"packed", Slice, "byte", []Field{"uint8"}},
	{"ha", Slice, "$H", []Field{"$H"}},
	{"hc", Slice, "$H", []Field{"$H"}},
	{"za", Slice, "$C", []Field{"$F", "$F"}},
	{"zc", Slice, "$C", []Field{"$F", "$F"}},
	{"va", Slice, "vec[$T]", []Field{"$T", "$T", "$T"}},
	{"vc", Slice, "vec[$T]", []Field{"$T", "$T", "$T"}},
}

// NumberIn returns the type as which an operand's buffer is compared.
func (t Types) NumberIn(operand int) Number { return t.Of(Operands[operand].Fields[0]) }

// ElemSize returns the size in bytes of an operand's elements.
func (t Types) ElemSize(operand int) int {
	return t.NumberIn(operand).Size() * len(Operands[operand].Fields)
}

// Parameters returns the names and types of every kernel's parameters.
func Parameters() (names, types []string) {
	names, types = []string{"m", "n", "k", "ld", "alpha"}, []string{"int", "int", "int", "int", "$T"}
	for _, o := range Operands {
		names, types = append(names, o.Name), append(types, string(o.Form)+o.Elem)
	}
	return names, types
}
