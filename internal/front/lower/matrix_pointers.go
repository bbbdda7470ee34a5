package lower

import (
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

func isMatrices(t *ir.Type) bool {
	elem, _ := elementsOf(t)
	return elem != nil
}

// pointsToMatrices reports whether v, taken by itself, is the address of a matrix,
// of a nested array of them, or of a row.
func pointsToMatrices(v *ir.Value) bool {
	switch {
	case !v.Type.IsPointer():
		return false
	case v.Op == ir.OpGlobal:
		return isMatrices(v.Global.Type)
	case v.Op == ir.OpAlloca:
		return isMatrices(v.Elem)
	case v.Op == ir.OpGEP:
		inner := v.Args[min(2, len(v.Args)):]
		return v.Pointee().Elem != nil && follow(v.Elem, len(inner), func(i int) int { return int(inner[i].Int()) }).run != nil
	}
	return isMatrices(v.Type.Elem)
}

// passesPointer reports whether v's result is derived from the pointers among its
// operands, and may be that of more than one element.
func passesPointer(v *ir.Value) bool {
	switch v.Op {
	case ir.OpBitcast, ir.OpAddrSpaceCast, ir.OpPhi, ir.OpSelect, ir.OpFreeze:
		return v.Type.IsPointer()
	}
	return v.Op == ir.OpGEP && v.Type.IsPointer() && v.Pointee().Elem != nil
}

// followPointers finds all that f does with pointers to matrices. It notes the
// vector accesses and the casts that stay, and refuses other uses.
func (l *flattener) followPointers(f *ir.Function) error {
	users := map[*ir.Value][]*ir.Value{}
	var pointers []*ir.Value
	found := map[*ir.Value]bool{}
	add := func(v *ir.Value) {
		if !found[v] {
			found[v], pointers = true, append(pointers, v)
		}
	}
	var visit func(v *ir.Value)
	visit = func(v *ir.Value) {
		for _, arg := range v.Args {
			if arg.Type.IsPointer() {
				users[arg] = append(users[arg], v)
			}
			if arg.ID == 0 {
				visit(arg)
			}
			if pointsToMatrices(arg) {
				add(arg)
			}
		}
	}
	for v := range f.Instructions {
		if visit(v); namesMatrix(&ir.Text{Form: formOf(v)}) && !v.IsDebugRecord() {
			return v.Errorf("cannot lower a matrix in this instruction")
		}
	}
	for i := 0; i < len(pointers); i++ {
		for _, user := range users[pointers[i]] {
			if passesPointer(user) {
				add(user)
			} else if cause := l.use(user, pointers[i]); cause != "" {
				for user.ID == 0 { // a constant expression has no line
					user = containing(f, user)
				}
				return user.Errorf("%s", cause)
			}
		}
	}
	return nil
}

func formOf(v *ir.Value) []string {
	if v.Text == nil {
		return nil
	}
	return v.Text.Form
}

// containing returns the instruction of f that has the constant c in an operand.
func containing(f *ir.Function, c *ir.Value) *ir.Value {
	var has func(v *ir.Value) bool
	has = func(v *ir.Value) bool {
		return slices.ContainsFunc(v.Args, func(arg *ir.Value) bool { return arg == c || arg.ID == 0 && has(arg) })
	}
	for v := range f.Instructions {
		if has(v) {
			return v
		}
	}
	return nil
}

// use notes what v does with a pointer to matrices, or says why it may not.
func (l *flattener) use(v, pointer *ir.Value) (cause string) {
	switch {
	case v.Op == ir.OpLoad || v.Op == ir.OpStore && v.Args[0] != pointer:
		accessed := v.Type
		if v.Op == ir.OpStore {
			accessed = v.Args[0].Type
		}
		if isRowArray(accessed) {
			return "the rows of a matrix are packed, so they cannot be accessed as an array of vectors"
		}
		l.byElement[v] = accessed.IsVector()
	case v.Op == ir.OpGEP || v.Op == ir.OpICmp || v.Op == ir.OpMemMove || v.Op == ir.OpMemSet:
	case isHint(v) || outsideCallee(v) != nil && strings.HasPrefix(outsideCallee(v).Name, "llvm.mem"):
	case v.Op == ir.OpCall:
		return l.passToCall(v, pointer)
	default:
		return "cannot lower this use of a pointer to a matrix"
	}
	return ""
}

// passToCall allows a pointer that needs no cast to reach a function whose
// signature is flattened too. A library keeps signatures and casts instead.
func (l *flattener) passToCall(call, pointer *ir.Value) (cause string) {
	casts := castsBehind(pointer)
	if l.library {
		for _, cast := range casts {
			l.kept[cast] = true
		}
		return ""
	}
	if callee := call.Args[0].Func; len(casts) > 0 || callee == nil || len(callee.Blocks) == 0 {
		return "a pointer to a matrix reaches a call; --library leaves it as it is"
	}
	return ""
}

// castsBehind returns the casts to pointers to matrices that pointer comes from.
func castsBehind(pointer *ir.Value) (casts []*ir.Value) {
	seen := map[*ir.Value]bool{}
	for work := []*ir.Value{pointer}; len(work) > 0; {
		v := work[len(work)-1]
		if work = work[:len(work)-1]; seen[v] || !passesPointer(v) {
			continue
		}
		seen[v], work = true, append(work, v.Args...)
		if v.Op == ir.OpBitcast && isMatrices(v.Type.Elem) {
			casts = append(casts, v)
		}
	}
	return casts
}
