package gofront

import (
	"go/ast"
	"go/types"
	"maps"
	"slices"
)

// maxInstances limits the combinations of types that a generic kernel has IR for.
const maxInstances = 256

// A Choice is a type parameter of a kernel, with the types that its constraint lists.
type Choice struct {
	Param *types.TypeParam
	Terms []*types.Term
	// Open says that the constraint allows other types too, for which the twin calls its function.
	Open bool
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
func (k *Kernel) instances() ([]Choice, []substitution, *Error) {
	var choices []Choice
	all := []substitution{{}}
	for i, param := range k.TypeParams() {
		terms := Terms(param)
		hasMethods := param.Constraint().Underlying().(*types.Interface).NumMethods() > 0
		// The twin can tell other types apart only by their identity.
		open := terms == nil || slices.ContainsFunc(terms, func(term *types.Term) bool {
			_, basic := term.Type().(*types.Basic)
			return term.Tilde() && (hasMethods || !basic && len(terms) > 1)
		})
		if open {
			terms = k.argumentsSeen(i)
		}
		if len(terms) == 0 {
			return nil, nil, k.refuse("has no list of types for %s, and its package never gives it one", param)
		}
		if len(all)*len(terms) > maxInstances {
			return nil, nil, k.refuse("allows more than the limit of %d combinations of types", maxInstances)
		}
		if len(terms) > 1 || open {
			choices = append(choices, Choice{param, terms, open})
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
	generic := k.Func.Type()
	if named := receiverType(k.Func); named != nil {
		generic = named.Origin()
	}
	for i := 0; i < len(all) && slices.ContainsFunc(choices, func(c Choice) bool { return c.Open }); i++ {
		args := k.newInstance(all[i]).TypeArgs
		if _, err := types.Instantiate(nil, generic, args, true); err != nil {
			return nil, nil, k.refuse("has type parameters that depend on each other")
		}
	}
	return choices, all, nil
}

// argumentsSeen returns the types that the package gives to one of the type parameters.
func (k *Kernel) argumentsSeen(param int) (terms []*types.Term) {
	named := receiverType(k.Func)
	k.eachNode(func(node ast.Node, _ []ast.Node) {
		name, _ := node.(*ast.Ident)
		args := k.fn.info.Instances[name].TypeArgs
		if args.Len() <= param || named != nil && k.fn.info.Uses[name] != named.Obj() || named == nil && !k.isNamedBy(name) {
			return
		}
		t := types.Unalias(args.At(param))
		if !hasTypeParams(t) && k.unnameable(t) == nil && !slices.ContainsFunc(terms, func(known *types.Term) bool { return types.Identical(known.Type(), t) }) {
			terms = append(terms, types.NewTerm(false, t))
		}
	})
	return terms
}

// hasTilde reports whether an instance of the kernel may serve several types.
func (k *Kernel) hasTilde() bool {
	return slices.ContainsFunc(k.TypeParams(), func(param *types.TypeParam) bool { return slices.ContainsFunc(Terms(param), (*types.Term).Tilde) })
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
// It leaves the insides of maps, channels and interfaces, which kernels only pass along.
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
	case *types.Signature:
		if params, results := s.applyToTuple(t.Params()), s.applyToTuple(t.Results()); params != t.Params() || results != t.Results() {
			return types.NewSignatureType(nil, nil, nil, params, results, t.Variadic())
		}
	case *types.Struct:
		return s.applyToStruct(t)
	case *types.Named:
		return s.applyToNamed(t)
	}
	return t
}

func (s substitution) applyToTuple(t *types.Tuple) *types.Tuple {
	variables, result := slices.Collect(t.Variables()), t
	for i, v := range variables {
		if actual := s.apply(v.Type()); actual != v.Type() {
			variables[i] = types.NewParam(v.Pos(), v.Pkg(), v.Name(), actual)
			result = types.NewTuple(variables...)
		}
	}
	return result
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
