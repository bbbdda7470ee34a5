package twin

import (
	"reflect"
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
)

// Detach returns a field of the block. Go's escape analysis takes a struct as a
// whole, so reading the field plainly would send all the arguments wherever it goes.
// The twin's call of its Go function shows the analysis where they really go.
func Detach[T any](field T) T { return exec.Detach(field) }

// Keep returns x, and adds it to a list that keeps it alive while only the kernel
// points to it.
func Keep[T any](list *[]any, x T) T {
	if !reflect.ValueOf(&x).Elem().IsZero() {
		list = Detach(list)
		*list = append(*list, x)
	}
	return x
}

// Recycle is [Keep] for the slices that one call of make or append gives. It drops
// those that none of the live addresses points into.
func Recycle[E any](list *[]any, fresh []E, live ...uintptr) []E {
	list = Detach(list)
	*list = append(slices.DeleteFunc(*list, func(kept any) bool {
		old := reflect.ValueOf(kept)
		first, bytes := old.Pointer(), uintptr(old.Cap())*old.Type().Elem().Size()
		return !slices.ContainsFunc(live, func(address uintptr) bool { return address-first <= bytes })
	}), fresh)
	return fresh
}
