package gofront

import (
	"go/types"
	"reflect"
	"slices"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/quern/quern/internal/runtime/decls"
)

// fingerprint returns what [decls.Fingerprint] will find at run time, while t is unchanged.
func fingerprint(t types.Type, opened []string) uint64 {
	return decls.Fingerprint(checked{known: new(typeutil.Map)}.with(t), opened)
}

// declaredName returns a defined type's name as package reflect gives it, or "".
func declaredName(t types.Type) string {
	if named, ok := types.Unalias(t).(*types.Named); ok && named.Obj().Pkg() != nil {
		return named.Obj().Pkg().Name() + "." + named.Obj().Name()
	}
	return ""
}

// A checked type is the type checker's side of [decls.Type].
type checked struct {
	typ types.Type
	// known makes identical types equal.
	known *typeutil.Map
}

func (c checked) with(t types.Type) checked {
	if c.known.At(t) == nil {
		c.known.Set(t, t)
	}
	return checked{c.known.At(t).(types.Type), c.known}
}

func (c checked) Name() string { return declaredName(c.typ) }

func (c checked) Size() int64 { return sizes.Sizeof(c.typ) }

func (c checked) Kind() reflect.Kind {
	switch u := c.typ.Underlying().(type) {
	case *types.Array:
		return reflect.Array
	case *types.Chan:
		return reflect.Chan
	case *types.Interface:
		return reflect.Interface
	case *types.Map:
		return reflect.Map
	case *types.Pointer:
		return reflect.Pointer
	case *types.Signature:
		return reflect.Func
	case *types.Slice:
		return reflect.Slice
	case *types.Basic:
		switch u.Kind() {
		case types.String:
			return reflect.String
		case types.UnsafePointer:
			return reflect.UnsafePointer
		}
		return reflect.Bool + reflect.Kind(u.Kind()-types.Bool) // the numbers are in the same order
	}
	return reflect.Struct
}

func (c checked) Parts() (parts []decls.Part[checked]) {
	switch u := c.typ.Underlying().(type) {
	case *types.Array:
		return []decls.Part[checked]{{Offset: u.Len(), Type: c.with(u.Elem())}}
	case *types.Pointer:
		return []decls.Part[checked]{{Type: c.with(u.Elem())}}
	case *types.Slice:
		return []decls.Part[checked]{{Type: c.with(u.Elem())}}
	case *types.Struct:
		for i, offset := range sizes.Offsetsof(slices.Collect(u.Fields())) {
			parts = append(parts, decls.Part[checked]{Name: u.Field(i).Name(), Offset: offset, Type: c.with(u.Field(i).Type())})
		}
	}
	return parts
}
