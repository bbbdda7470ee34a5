package gofront

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"github.com/quern/quern/internal/runtime/decls"
)

// A Layout is the description, by [decls.Layout], of the type that Path leads to from Root.
type Layout struct {
	Root string
	Path []int // as [decls.Inner] takes it
	Text string

	root types.Type
}

// layout notes that the IR rests on what t is.
func (n *Needs) layout(l *lowerer, t types.Type) {
	named, ok := t.(interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	})
	if !ok || n.seenTypes[t] || named.Obj().Pkg() == nil || isLocal(named.Obj()) {
		return
	}
	if n.seenTypes == nil {
		n.seenTypes = map[types.Type]bool{}
	}
	actual := l.instance.applyAll(t)
	n.seenTypes[t] = actual == t
	n.typeName(l, named.Obj())
	if alias, ok := t.(*types.Alias); ok {
		n.layout(l, alias.Rhs())
	}
	if n.settled(l, actual) || hasTypeParams(actual) {
		return
	}
	fact, ok := Layout{Text: layoutOf(actual), root: actual}, true
	if l.unnameable(actual) != nil {
		fact.root, fact.Path, ok = n.reach(actual)
	}
	if !ok {
		return
	}
	fact.Root = types.TypeString(fact.root, l.qualifier)
	if !slices.ContainsFunc(n.Layouts, func(f Layout) bool { return f.Root == fact.Root && slices.Equal(f.Path, fact.Path) }) {
		n.Layouts = append(n.Layouts, fact)
	}
}

// reach finds a way to another package's private type from one that the twin checks already.
func (n *Needs) reach(private types.Type) (root types.Type, path []int, ok bool) {
	seen := map[types.Type]bool{}
	var walk func(t types.Type) bool
	step := func(i int, t types.Type) bool {
		if path = append(path, i); walk(t) {
			return true
		}
		path = path[:len(path)-1]
		return false
	}
	walk = func(t types.Type) bool {
		if found := types.Identical(t, private); found || seen[t] {
			return found
		}
		seen[t] = true
		switch u := t.Underlying().(type) {
		case *types.Struct:
			for i := range u.NumFields() {
				if step(i, u.Field(i).Type()) {
					return true
				}
			}
		case interface{ Elem() types.Type }:
			return step(decls.Element, u.Elem())
		}
		return false
	}
	for _, known := range n.Layouts {
		if walk(known.root) {
			return known.root, path, true
		}
	}
	return nil, nil, false
}

// settled reports whether the declarations of the kernel's package fix the size and
// layout of t, and adds them.
func (n *Needs) settled(l *lowerer, t types.Type) bool {
	if named, ok := t.(interface{ Obj() *types.TypeName }); ok && named.Obj().Pkg() != nil && !isLocal(named.Obj()) {
		if named.Obj().Pkg().Path() == halfPath || types.IsInterface(t) {
			return true
		}
		if !l.kernel.alwaysWith(named.Obj()) {
			return false
		}
		n.typeName(l, named.Obj())
	}
	all := true
	switch u := t.Underlying().(type) {
	case *types.Array:
		return n.settled(l, u.Elem())
	case *types.Struct:
		for field := range u.Fields() {
			all = n.settled(l, field.Type()) && all
		}
	}
	return all
}

// hasTypeParams reports whether t is a generic type, or an instance of one with
// a helper's type parameters.
func hasTypeParams(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return t.TypeArgs().Len() < t.TypeParams().Len() || slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), hasTypeParams)
	case interface{ Elem() types.Type }:
		return hasTypeParams(t.Elem())
	}
	return false
}

// layoutOf describes t as [decls.Layout] does at run time.
func layoutOf(t types.Type) string {
	s, ok := t.Underlying().(*types.Struct)
	if !ok {
		return shapeOf(t, decls.LayoutDepth)
	}
	var fields []string
	for i, offset := range sizes.Offsetsof(slices.Collect(s.Fields())) {
		fields = append(fields, fmt.Sprintf("%d %s %s", offset, s.Field(i).Name(), shapeOf(s.Field(i).Type(), decls.LayoutDepth)))
	}
	return fmt.Sprintf("%d{%s}", sizes.Sizeof(t), strings.Join(fields, ", "))
}

func shapeOf(t types.Type, depth int) string {
	if depth == 0 {
		return ""
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		if u.Kind() != types.UnsafePointer {
			return types.Typ[u.Kind()].Name()
		}
	case *types.Pointer:
		return "*" + shapeOf(u.Elem(), depth-1)
	case *types.Slice:
		return "[]" + shapeOf(u.Elem(), depth-1)
	case *types.Array:
		return fmt.Sprintf("[%d]%s", u.Len(), shapeOf(u.Elem(), depth-1))
	case *types.Struct:
		if named, ok := types.Unalias(t).(*types.Named); ok {
			return named.Obj().Name()
		}
	}
	return "other"
}
