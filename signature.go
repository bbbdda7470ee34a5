package quern

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/quern/quern/internal/front/bind"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/ir"
)

// goNames has a Go type for each number type that Go can pass.
var goNames = map[*ir.Type]string{
	ir.I1: "bool", ir.I8: "int8", ir.I16: "int16", ir.I32: "int32", ir.I64: "int64",
	ir.Half: "half.Float16", ir.BFloat: "half.BFloat16", ir.Float: "float32", ir.Double: "float64",
}

// numberType returns the IR type that a Go type stands for, or nil.
func numberType(t reflect.Type) *ir.Type {
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return ir.I1
	case kind == reflect.Int || kind == reflect.Uint || kind == reflect.Uintptr:
		return ir.I64
	case kind > reflect.Int && kind < reflect.Uintptr:
		return ir.Int(t.Bits())
	case kind == reflect.Float32:
		return ir.Float
	case kind == reflect.Float64:
		return ir.Double
	case t.PkgPath() != halfPackage:
		return nil
	case t.Name() == "Float16":
		return ir.Half
	case t.Name() == "BFloat16":
		return ir.BFloat
	}
	return nil
}

// halfPackage is known by name, as it holds twins and so sits above this package.
var halfPackage = path.Join(reflect.TypeFor[Program]().PkgPath(), "half")

func checkSignature(t reflect.Type, s *bind.Signature) error {
	switch {
	case t.Kind() != reflect.Func:
		return errors.New("that is not a function type")
	case t.NumIn() != len(s.Params):
		return fmt.Errorf("it has %d parameters, not %d", len(s.Params), t.NumIn())
	case s.Result == ir.Void && t.NumOut() > 0:
		return errors.New("it has no result")
	case s.Result != ir.Void && (t.NumOut() != 1 || numberType(t.Out(0)) != s.Result):
		return fmt.Errorf("it has one result, of type %v; use %s", s.Result, goNames[s.Result])
	}
	for i, p := range s.Params {
		if err := checkParam(t.In(i), p); err != nil {
			if p.Name != "" {
				return fmt.Errorf("parameter %d (%%%s) %w", i+1, p.Name, err)
			}
			return fmt.Errorf("parameter %d %w", i+1, err)
		}
	}
	return nil
}

func checkParam(t reflect.Type, p bind.Param) error {
	switch {
	case !p.Type.IsPointer():
		if numberType(t) != p.Type {
			return fmt.Errorf("has type %v; use %s, not %v", p.Type, goNames[p.Type], t)
		}
	case t.Kind() != reflect.Slice && t.Kind() != reflect.Pointer:
		return fmt.Errorf("is a pointer; use a slice, not %v", t)
	case exec.HoldsPointers(t.Elem()):
		return fmt.Errorf("cannot be %v, whose elements hold pointers", t)
	case !elementsFit(t.Elem(), p.Elems):
		return fmt.Errorf("is used as an array of %v; use []%s, not %v", p.Elems[0], goNames[p.Elems[0]], t)
	}
	return nil
}

// elementsFit catches a []float64 that is given for floats, which would be safe
// but senseless. Bytes and structs may hold anything, and 16-bit integers may hold halves.
func elementsFit(t reflect.Type, used []*ir.Type) bool {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	given := numberType(t)
	if given == nil || given.Bits <= 8 || len(used) == 0 {
		return true
	}
	return slices.ContainsFunc(used, func(u *ir.Type) bool {
		return u == given || u.Bits == given.Bits && (u.IsInt() || given == ir.I16)
	})
}
