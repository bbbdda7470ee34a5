package format1

import (
	"fmt"
	"reflect"
	"strings"
)

// LayoutDepth is how many pointers, slices and arrays deep [Layout] looks.
const LayoutDepth = 6

// Layout describes a type's memory: for a struct its size, and the offset, name and
// shape of each field. A struct inside it is only named.
func Layout(t reflect.Type) string {
	if t.Kind() != reflect.Struct {
		return shape(t, LayoutDepth)
	}
	var fields []string
	for field := range t.Fields() {
		fields = append(fields, fmt.Sprintf("%d %s %s", field.Offset, field.Name, shape(field.Type, LayoutDepth)))
	}
	return fmt.Sprintf("%d{%s}", t.Size(), strings.Join(fields, ", "))
}

// Element is the step of a path into a pointer, slice or array. Others are fields' numbers.
const Element = -1

// Inner returns the type that a path leads to from t, or nil if there is none.
func Inner(t reflect.Type, path []int) reflect.Type {
	for _, step := range path {
		switch kind := t.Kind(); {
		case step == Element && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Array):
			t = t.Elem()
		case step >= 0 && kind == reflect.Struct && step < t.NumField():
			t = t.Field(step).Type
		default:
			return nil
		}
	}
	return t
}

func shape(t reflect.Type, depth int) string {
	switch kind := t.Kind(); {
	case depth == 0:
		return ""
	case kind <= reflect.Complex128 || kind == reflect.String:
		return kind.String()
	case kind == reflect.Pointer:
		return "*" + shape(t.Elem(), depth-1)
	case kind == reflect.Slice:
		return "[]" + shape(t.Elem(), depth-1)
	case kind == reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), shape(t.Elem(), depth-1))
	case kind == reflect.Struct && t.Name() != "":
		name, _, _ := strings.Cut(t.Name(), "[")
		return name
	}
	return "other"
}
