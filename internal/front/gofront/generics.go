package gofront

import (
	"go/types"
	"maps"
	"slices"
	"strings"
)

// maxInstances limits the combinations of types that a generic kernel has IR for.
const maxInstances = 256

// A Choice is a type parameter of a kernel, with the types that its constraint lists.
type Choice struct {
	Param *types.TypeParam
	Terms []*types.Term
}

// A substitution gives the type that each of some type parameters stands for.
type substitution map[types.Type]types.Type

// TypeParams returns the type parameters of the kernel, or of its receiver.
func (k *Kernel) TypeParams() []*types.TypeParam { return typeParams(k.Func) }

func typeParams(fn *types.Func) []*types.TypeParam {
	sig := fn.Signature()
	return slices.AppendSeq(slices.Collect(sig.RecvTypeParams().TypeParams()), sig.TypeParams().TypeParams())
}

// instances returns the type parameters that leave a choice, and a substitution
// for each combination of their terms, the last one varying fastest.
func (k *Kernel) instances() ([]Choice, []substitution, error) {
	var choices []Choice
	all := []substitution{{}}
	for _, param := range k.TypeParams() {
		if param.Obj().Name() == "_" {
			return nil, nil, k.refuse("the twin needs a name for each type parameter; give _ one")
		}
		terms := Terms(param)
		if len(terms) == 0 {
			return nil, nil, k.refuse("the constraint of %s lists no types, and a twin carries code for each; write one such as ~float32 | ~float64", param)
		}
		if len(all)*len(terms) > maxInstances {
			return nil, nil, k.refuse("the constraints allow more than the limit of %d combinations of types; list fewer", maxInstances)
		}
		hasMethods := param.Constraint().Underlying().(*types.Interface).NumMethods() > 0
		for _, term := range terms {
			_, basic := term.Type().(*types.Basic)
			if term.Tilde() && (hasMethods || !basic && len(terms) > 1) {
				return nil, nil, k.refuse("the twin cannot tell the types of %s apart in the constraint of %s; list them without ~", term, param)
			}
		}
		if len(terms) > 1 {
			choices = append(choices, Choice{param, terms})
		}
		var wider []substitution
		for _, s := range all {
			for _, term := range terms {
				wider = append(wider, maps.Clone(s))
				wider[len(wider)-1][param] = term.Type()
			}
		}
		all = wider
	}
	return choices, all, nil
}

// Terms returns the types that the constraint of a kernel's type parameter lists.
func Terms(param *types.TypeParam) []*types.Term {
	terms, _ := termsOf(param.Constraint())
	return terms
}

// termsOf returns the types that a constraint allows, and false if it lists none.
func termsOf(constraint types.Type) (terms []*types.Term, listed bool) {
	switch t := constraint.Underlying().(type) {
	case *types.Union:
		for term := range t.Terms() {
			more, listed := termsOf(term.Type())
			if !listed {
				return nil, false
			}
			if term.Tilde() {
				more = []*types.Term{types.NewTerm(true, types.Unalias(term.Type()))}
			}
			for _, m := range more {
				if !slices.ContainsFunc(terms, func(known *types.Term) bool { return covers(known, m) }) {
					terms = append(slices.DeleteFunc(terms, func(known *types.Term) bool { return covers(m, known) }), m)
				}
			}
		}
		return terms, true
	case *types.Interface:
		for embedded := range t.EmbeddedTypes() {
			switch more, limits := termsOf(embedded); {
			case limits && listed:
				terms = intersect(terms, more)
			case limits:
				terms, listed = more, true
			}
		}
		return terms, listed
	}
	return []*types.Term{types.NewTerm(false, types.Unalias(constraint))}, true
}

// covers reports whether every type of term b is one of term a.
func covers(a, b *types.Term) bool {
	if a.Tilde() {
		return types.Identical(a.Type(), b.Type().Underlying())
	}
	return !b.Tilde() && types.Identical(a.Type(), b.Type())
}

func intersect(as, bs []*types.Term) (both []*types.Term) {
	for _, a := range as {
		for _, b := range bs {
			if covers(a, b) {
				both = append(both, b)
			} else if covers(b, a) {
				both = append(both, a)
			}
		}
	}
	return both
}

// typeArguments returns the brackets that name an instance, such as "[float32]".
func (k *Kernel) typeArguments(s substitution) string {
	var names []string
	for _, param := range k.TypeParams() {
		names = append(names, types.TypeString(s.applyAll(param), namesFrom(k.Func.Pkg())))
	}
	if names == nil {
		return ""
	}
	return "[" + strings.Join(names, ",") + "]"
}

// applyAll is apply for an instance, whose terms may mention other parameters,
// as S ~[]E does.
func (s substitution) applyAll(t types.Type) types.Type {
	for range len(s) {
		next := s.apply(t)
		if next == t {
			break
		}
		t = next
	}
	return t
}

// apply returns t with its type parameters replaced; t itself if it has none.
// It leaves the insides of maps, channels, functions and interfaces, which
// kernels only pass along.
func (s substitution) apply(t types.Type) types.Type {
	if len(s) == 0 {
		return t
	}
	if known := s[t]; known != nil {
		return known
	}
	switch t := t.(type) {
	case *types.Alias:
		if actual := s.apply(t.Rhs()); actual != t.Rhs() {
			return actual
		}
	case *types.Pointer:
		if elem := s.apply(t.Elem()); elem != t.Elem() {
			return types.NewPointer(elem)
		}
	case *types.Slice:
		if elem := s.apply(t.Elem()); elem != t.Elem() {
			return types.NewSlice(elem)
		}
	case *types.Array:
		if elem := s.apply(t.Elem()); elem != t.Elem() {
			return types.NewArray(elem, t.Len())
		}
	case *types.Struct:
		return s.applyToStruct(t)
	case *types.Named:
		return s.applyToNamed(t)
	}
	return t
}

func (s substitution) applyToStruct(t *types.Struct) types.Type {
	fields, tags := slices.Collect(t.Fields()), make([]string, t.NumFields())
	changed := false
	for i, f := range fields {
		tags[i] = t.Tag(i)
		if actual := s.apply(f.Type()); actual != f.Type() {
			fields[i], changed = types.NewField(f.Pos(), f.Pkg(), f.Name(), actual, f.Embedded()), true
		}
	}
	if !changed {
		return t
	}
	return types.NewStruct(fields, tags)
}

func (s substitution) applyToNamed(t *types.Named) types.Type {
	if isLocal(t.Obj()) {
		// A type inside a generic function may mention its parameters, and itself.
		name := t.Obj()
		fresh := types.NewNamed(types.NewTypeName(name.Pos(), name.Pkg(), name.Name(), nil), nil, nil)
		s[t], s[fresh] = fresh, fresh
		fresh.SetUnderlying(s.apply(t.Underlying()))
		return fresh
	}
	given := slices.Collect(t.TypeArgs().Types())
	actual := make([]types.Type, len(given))
	for i, arg := range given {
		actual[i] = s.apply(arg)
	}
	if slices.Equal(given, actual) {
		return t
	}
	instance, _ := types.Instantiate(nil, t.Origin(), actual, false) // only validation fails
	return instance
}

// isLocal reports whether an object is declared inside a function.
func isLocal(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() != object.Pkg().Scope()
}
