package gen

import (
	"go/types"

	"github.com/quern/quern/internal/front/gofront"
)

// runsOnStack reports whether the operands of a twin may stay on the caller's stack.
func (t Twin) runsOnStack() bool { return t.Serial && !t.Block.StoresPointers }

// escapeBehind returns the function of package twin that keeps on the heap what is
// reached through two or more pointers from a parameter, or "" if nothing is.
func escapeBehind(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Pointer:
		if pointerDepth(u.Elem(), 1) > 0 {
			return "EscapePointee"
		}
	case *types.Slice:
		if pointerDepth(u.Elem(), 1) > 0 {
			return "EscapeElements"
		}
	default:
		if pointerDepth(t, 2) > 1 {
			return "Escape"
		}
	}
	return ""
}

// pointerDepth returns how many pointers in a row a t may lead through, up to a limit.
func pointerDepth(t types.Type, limit int) int {
	depth := 0
	if param, ok := types.Unalias(t).(*types.TypeParam); ok {
		if gofront.Terms(param) == nil {
			return limit
		}
		for _, term := range gofront.Terms(param) {
			depth = max(depth, pointerDepth(term.Type(), limit))
		}
		return depth
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Info()&(types.IsNumeric|types.IsBoolean) == 0 {
			return 1
		}
	case *types.Array:
		return pointerDepth(u.Elem(), limit)
	case *types.Struct:
		for field := range u.Fields() {
			depth = max(depth, pointerDepth(field.Type(), limit))
		}
	case *types.Pointer, *types.Slice:
		if limit > 1 {
			depth = pointerDepth(u.(interface{ Elem() types.Type }).Elem(), limit-1)
		}
		return 1 + depth
	default:
		return limit
	}
	return depth
}
