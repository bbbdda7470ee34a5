package gofront

import (
	"go/types"
	"slices"
	"strings"
	"unicode"

	"github.com/quern/quern/internal/runtime/samecode"
)

// This file says what generated code can name, and finds names for what it declares.

// names are those in use in one package.
type names struct {
	declared map[string]bool // by the user, in any scope
	given    map[string]string
	taken    map[string]bool
}

func (p *program) namesOf(pkg *types.Package) *names {
	if p.names[pkg.Path()] == nil {
		n := &names{map[string]bool{}, map[string]string{}, map[string]bool{}}
		for name := range p.packages[pkg].TypesInfo.Defs {
			n.declared[name.Name] = true
		}
		p.names[pkg.Path()] = n
	}
	return p.names[pkg.Path()]
}

// global returns a package-level name of these words, the same one for the same words.
func (p *program) global(pkg *types.Package, words ...string) string {
	words = slices.DeleteFunc(words, func(word string) bool { return word == "" })
	n, key := p.namesOf(pkg), strings.Join(words, " ")
	for prefix := samecode.CopyPrefix; n.given[key] == ""; prefix += "_" {
		name := strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) {
				return r
			}
			return '_'
		}, prefix+" "+key)
		if !n.declared[name] && !n.taken[name] && pkg.Scope().Lookup(name) == nil {
			n.given[key], n.taken[name] = name, true
		}
	}
	return n.given[key]
}

// Global returns a package-level name for a part of k's twin.
func (k *Kernel) Global(part string) string { return k.program.global(k.Func.Pkg(), k.Name(), part) }

// Local returns a name like the wanted one that hides none of the user's.
func (k *Kernel) Local(wanted string) string {
	for k.program.namesOf(k.Func.Pkg()).declared[wanted] || k.Func.Pkg().Scope().Lookup(wanted) != nil {
		wanted += "_"
	}
	return wanted
}

// BlockName returns the twin's variable for its [Block].
func (k *Kernel) BlockName() string { return k.Local("quernArgs") }

// eachPart calls visit for t and the types that it is written with, until that returns true.
func eachPart(t types.Type, visit func(types.Type) bool) bool {
	var inner []types.Type
	switch t := t.(type) {
	case interface{ TypeArgs() *types.TypeList }:
		inner = slices.Collect(t.TypeArgs().Types())
	case *types.Map:
		inner = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		inner = []types.Type{t.Elem()}
	case *types.Signature:
		inner = []types.Type{t.Params(), t.Results()}
	case *types.Tuple:
		for v := range t.Variables() {
			inner = append(inner, v.Type())
		}
	case *types.Struct:
		for field := range t.Fields() {
			inner = append(inner, field.Type())
		}
	case *types.Interface:
		for method := range t.ExplicitMethods() {
			inner = append(inner, method.Type())
		}
		inner = slices.AppendSeq(inner, t.EmbeddedTypes())
	}
	return visit(t) || slices.ContainsFunc(inner, func(t types.Type) bool { return eachPart(t, visit) })
}

// hasTypeParams reports whether t is generic, or mentions a type parameter.
func hasTypeParams(t types.Type) bool {
	return eachPart(t, func(t types.Type) bool {
		switch t := t.(type) {
		case *types.TypeParam:
			return true
		case *types.Named:
			return t.TypeArgs().Len() < t.TypeParams().Len()
		case *types.Alias:
			return t.TypeArgs().Len() < t.TypeParams().Len() || hasTypeParams(t.Rhs())
		}
		return false
	})
}

// unnameable returns a part of t that code at the top level of the package cannot name, or nil.
func (k *Kernel) unnameable(t types.Type) (found types.Object) {
	eachPart(t, func(t types.Type) bool {
		if name := typeName(t); name != nil && (isLocal(name) || k.isPrivate(name)) {
			found = name
		} else if s, ok := t.(*types.Struct); ok {
			for field := range s.Fields() {
				if k.isPrivate(field) {
					found = field
				}
			}
		}
		return found != nil
	})
	return found
}

// isPrivate reports whether object belongs to another package, and is unexported or
// in one that the kernel's may not import.
func (k *Kernel) isPrivate(object types.Object) bool {
	own := k.Func.Pkg()
	if object.Pkg() == nil || object.Pkg() == own {
		return false
	}
	path := "/" + object.Pkg().Path() + "/"
	if at := strings.LastIndex(path, "/internal/"); at >= 0 {
		if at == 0 || !strings.HasPrefix("/"+strings.TrimSuffix(own.Path(), "_test")+"/", path[:at+1]) {
			return true
		}
	}
	return !object.Exported()
}

// isLocal reports whether an object is declared inside a function.
func isLocal(object types.Object) bool {
	return object.Pkg() != nil && object.Parent() != object.Pkg().Scope()
}

// TypeParamsText returns the brackets that declare type parameters, and those that pass them on.
func TypeParamsText(params []*types.TypeParam, qualifier types.Qualifier) (declared, passed string) {
	if len(params) == 0 {
		return "", ""
	}
	for _, param := range params {
		declared += param.Obj().Name() + " " + types.TypeString(param.Constraint(), qualifier) + ", "
		passed += param.Obj().Name() + ", "
	}
	return "[" + declared + "]", "[" + strings.TrimSuffix(passed, ", ") + "]"
}

// TypeArgsText returns the brackets that hold type arguments, or "" for none.
func TypeArgsText(args []types.Type, qualifier types.Qualifier) string {
	var texts []string
	for _, t := range args {
		texts = append(texts, types.TypeString(t, qualifier))
	}
	if texts == nil {
		return ""
	}
	return "[" + strings.Join(texts, ",") + "]"
}
