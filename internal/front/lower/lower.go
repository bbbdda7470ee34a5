// Package lower rewrites the wide IR that users and other compilers write in the
// narrow IR that the rest of the compiler works on.
//
// [Module] runs first, and flattens matrices. [Function] runs once a function's
// calls are inlined. It turns calls to LLVM's intrinsics and to the C library into
// ops, and leaves only values that fit registers: pointers, floats, integers of 1,
// 8, 16, 32 or 64 bits, and vectors of those numbers.
package lower

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// Module rewrites a verified module in place.
func Module(m *ir.Module) error {
	if err := checkLayout(m); err != nil {
		return err
	}
	cutFailures(m)
	freezeTables(m)
	if err := newFlattener(m).run(); err != nil {
		return err
	}
	for _, f := range m.Funcs {
		opt.CopyByValueParams(f)
	}
	return nil
}

// Function rewrites a function of a module that went through [Module], or names
// the first instruction in it that quern cannot run.
func Function(f *ir.Function) error {
	if expandCalls(f) {
		// A call's types were checked against its declaration only.
		if err := f.Verify(); err != nil {
			return err
		}
	}
	localizeTables(f)
	f.SortBlocks()
	for v := range f.Instructions {
		if isOpaque(v) {
			return v.Errorf("quern cannot run this instruction")
		}
		// Other calls are refused later, as promoting variables may yet show their callees.
		if v.Op == ir.OpCall && touches(v, needsLowering) {
			return RefuseCall(v)
		}
	}
	for _, stage := range []func(*ir.Function) error{
		copyCoercedStructs, bufferLargeAggregates, splitAggregates, splitPointerVectors, expandOddOps, widenOddInts, splitWideInts,
	} {
		if err := stage(f); err != nil {
			return err
		}
	}
	for v := range f.Instructions {
		if v.Type.IsPointer() {
			v.Type = ir.PointerTo(nil, v.Type.AddrSpace)
		}
		if touches(v, needsLowering) {
			return v.Errorf("quern cannot compute with this type")
		}
	}
	return nil
}

// needsLowering reports whether no register holds a t.
func needsLowering(t *ir.Type) bool {
	return t.IsAggregate() || t.Kind == ir.ForeignKind || isPointerVector(t) || isOddInt(t)
}

// isOpaque reports whether v, or a constant that it uses, is known only as text.
// A wide integer is the one such constant that has a meaning here.
func isOpaque(v *ir.Value) bool {
	if v.Op == ir.OpOpaque || v.Op == ir.OpOpaqueBr {
		_, _, isInteger := wideValue(v)
		return v.ID != 0 || !isInteger
	}
	return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg.ID == 0 && isOpaque(arg) })
}

// touches reports whether v's result or one of its operands has a type that is wanted.
func touches(v *ir.Value, wanted func(*ir.Type) bool) bool {
	return wanted(v.Type) || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return wanted(arg.Type) })
}

func holds(f *ir.Function, wanted func(*ir.Type) bool) bool {
	return f.Has(func(v *ir.Value) bool { return touches(v, wanted) })
}

var (
	dataLayout   = regexp.MustCompile(`target\s+datalayout\s*=\s*"([^"]*)"`)
	otherMachine = regexp.MustCompile(`(^|-)(E|p0?:(16|32))($|[-:])`)
)

// checkLayout refuses IR in which a compiler has worked out offsets for another
// kind of machine. Shaders have 32-bit pointers but no such offsets.
func checkLayout(m *ir.Module) error {
	if m.Text == nil || strings.Contains(m.Text.Before, `"dxil`) {
		return nil
	}
	if m.Func("wcslen") != nil && strings.Contains(m.Text.After, `"wchar_size", i32 2`) {
		return errors.New("quern knows wcslen for a 32-bit wchar_t only: compile with -fno-builtin-wcslen")
	}
	if layout := dataLayout.FindStringSubmatch(m.Text.Before); layout != nil && otherMachine.MatchString(layout[1]) {
		return fmt.Errorf("the target datalayout %q is not that of a 64-bit little-endian machine: compile for x86-64 or arm64", layout[1])
	}
	return nil
}

func i64(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

// like returns the integer n in x's type.
func like(x *ir.Value, n int) *ir.Value { return ir.ConstInt(x.Type, int64(n)) }

// resize brings an integer to the type t, by extend if that is wider.
func resize(b *ir.Builder, extend ir.Op, x *ir.Value, t *ir.Type) *ir.Value {
	switch from, to := x.Type.Scalar().Bits, t.Scalar().Bits; {
	case from < to:
		return b.Convert(extend, x, t)
	case from > to:
		return b.Convert(ir.OpTrunc, x, t)
	}
	return x
}

func bitcast(b *ir.Builder, x *ir.Value, t *ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.Convert(ir.OpBitcast, x, t)
}

// byteOffset returns the address that many bytes past pointer.
func byteOffset(b *ir.Builder, pointer *ir.Value, bytes int) *ir.Value {
	if bytes == 0 {
		return pointer
	}
	return b.GEP(ir.I8, pointer, i64(bytes))
}

// element returns lane or field i of a vector, array or struct.
func element(b *ir.Builder, x *ir.Value, i int) *ir.Value {
	switch {
	case x.Op == ir.OpAggregate:
		return x.Args[i]
	case x.IsConst():
		return ir.ConstBits(x.Type.Part(i), x.Bits)
	case x.Type.IsVector():
		return b.ExtractElement(x, i64(i))
	}
	return b.ExtractValue(x, i)
}

// assemble returns the vector, array or struct whose parts are given by part.
func assemble(b *ir.Builder, t *ir.Type, part func(i int) *ir.Value) *ir.Value {
	whole := &ir.Value{Op: ir.OpUndef, Type: t}
	for i := range t.NumParts() {
		if t.IsVector() {
			whole = b.InsertElement(whole, part(i), i64(i))
		} else {
			whole = b.InsertValue(whole, part(i), i)
		}
	}
	return whole
}

// pair returns the struct or vector t of two values.
func pair(b *ir.Builder, t *ir.Type, first, second *ir.Value) *ir.Value {
	return assemble(b, t, func(i int) *ir.Value { return [2]*ir.Value{first, second}[i] })
}

// pick returns the n lanes of x that from names.
func pick(b *ir.Builder, x *ir.Value, n int, from func(lane int) int) *ir.Value {
	lanes := make([]int, n)
	for i := range lanes {
		lanes[i] = from(i)
	}
	return b.Shuffle(x, &ir.Value{Op: ir.OpUndef, Type: x.Type}, lanes...)
}
