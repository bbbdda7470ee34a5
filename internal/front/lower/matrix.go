package lower

import (
	"slices"
	"strings"

	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/ir"
)

// MatrixPass runs [Matrices]. It is not in the compiler's table, so that programs which
// only call twins do not link this package.
var MatrixPass = opt.Pass{Name: "lower-matrix", Summary: "flatten matrices, and arrays of them, to arrays of their elements", Run: Matrices}

// Matrices is the pass lower-matrix. It flattens every matrix, and array of
// matrices, to an array of their elements, and turns vector accesses through a
// pointer to one into accesses of elements. A use of such a pointer that cannot
// be followed is an error. In a library, signatures stay as they are, and so do
// the casts that reach a call.
func Matrices(m *ir.Module, o opt.Options) error {
	l := newFlattener(m)
	l.library, l.stats = o.Library, o.Stats
	for _, f := range m.Funcs {
		if err := l.followPointers(f); err != nil {
			return err
		}
	}
	return l.run()
}

// A flattener rewrites a module without matrix types.
type flattener struct {
	*matrixTypes
	m       *ir.Module
	library bool
	stats   opt.Stats

	// What followPointers found.
	byElement map[*ir.Value]bool // the vector accesses to take apart
	kept      map[*ir.Value]bool // the casts that stay

	*ir.Builder
	original map[*ir.Value]*ir.Type // of the values that were given a new type
	casts    map[*ir.Value]bool     // those that may be left without a use
	err      error
}

func newFlattener(m *ir.Module) *flattener {
	return &flattener{
		matrixTypes: newMatrixTypes(), m: m,
		byElement: map[*ir.Value]bool{}, kept: map[*ir.Value]bool{},
		original: map[*ir.Value]*ir.Type{}, casts: map[*ir.Value]bool{},
	}
}

func (l *flattener) run() error {
	for _, g := range l.m.Globals {
		if g.Init != nil {
			g.Init = l.constant(g.Init, l.inMemory(g.Init.Type))
		}
		g.Type = l.inMemory(g.Type)
	}
	for _, f := range l.m.Funcs {
		l.signature(f)
	}
	for _, f := range l.m.Funcs {
		if l.err == nil && f.Has(l.concerns) {
			l.function(f)
		}
	}
	l.listTypes()
	return l.err
}

func (l *flattener) count(what string) { l.stats.Add("lowered matrix "+what, 1) }

func (l *flattener) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

// concerns reports whether v, or a constant that it uses, names a matrix type.
func (l *flattener) concerns(v *ir.Value) bool {
	return l.mentions(l.typeOf(v)) || l.mentions(v.Elem) || l.byElement[v] || slices.ContainsFunc(v.Args, func(arg *ir.Value) bool {
		return l.mentions(l.typeOf(arg)) || arg.ID == 0 && l.concerns(arg)
	})
}

// typeOf returns the type that v had at the start.
func (l *flattener) typeOf(v *ir.Value) *ir.Type {
	if t, changed := l.original[v]; changed {
		return t
	}
	return v.Type
}

// retype gives v its flat type.
func (l *flattener) retype(v *ir.Value) {
	if t := l.typeOf(v); l.mentions(t) {
		l.original[v], v.Type = t, l.asValue(t)
	}
}

func (l *flattener) signature(f *ir.Function) {
	if !l.mentions(f.Signature()) {
		return
	}
	if l.library {
		f.Result = l.inSignature(f.Result)
		for _, param := range f.Params {
			l.keepSignature(param)
		}
		return
	}
	f.Result = l.asValue(f.Result)
	for _, param := range f.Params {
		l.retype(param)
		param.Elem = l.inMemory(param.Elem)
	}
}

func (l *flattener) function(f *ir.Function) {
	f.SortBlocks()
	replaced := map[*ir.Value]*ir.Value{}
	update := func(v *ir.Value) {
		for i, arg := range v.Args {
			if arg.ID == 0 {
				v.Args[i] = l.constant(arg, l.asValue(arg.Type))
			} else if replaced[arg] != nil {
				v.Args[i] = replaced[arg]
			}
		}
	}
	var phis []*ir.Value
	isFirst := true
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if l.Builder = b; isFirst {
			for _, param := range f.Params {
				replaced[param] = l.fromSignature(param)
			}
			isFirst = false
		}
		if v.Op == ir.OpPhi {
			phis = append(phis, v)
			l.retype(v)
			return v
		}
		concerned, types := l.concerns(v), l.operandTypes(v)
		if update(v); !concerned {
			return v
		}
		if result := l.instruction(v, types); result != v {
			replaced[v] = result
		}
		return nil
	})
	for _, phi := range phis {
		update(phi)
	}
	l.removeUnusedCasts(f)
}

func (l *flattener) operandTypes(v *ir.Value) []*ir.Type {
	types := make([]*ir.Type, len(v.Args))
	for i, arg := range v.Args {
		types[i] = l.typeOf(arg)
	}
	return types
}

// instruction places v, whose operands are flat and had the given types, or what
// stands for it. It returns the result.
func (l *flattener) instruction(v *ir.Value, types []*ir.Type) *ir.Value {
	switch v.Op {
	case ir.OpBitcast:
		if l.kept[v] {
			v.Args[0] = l.cast(v.Args[0], l.asValue(types[0]))
			return l.flatPointer(l.Insert(v))
		}
		l.count("casts")
		return l.cast(v.Args[0], l.asValue(v.Type))
	case ir.OpGEP:
		l.count("addresses")
		return l.address(v)
	case ir.OpLoad, ir.OpStore:
		return l.access(v, types)
	case ir.OpMatrixMul:
		l.count("products")
		return l.product(v, types[0], types[1])
	case ir.OpTranspose:
		l.count("transposes")
		return l.transpose(v, types[0])
	case ir.OpExtractValue, ir.OpInsertValue:
		return l.part(v, types[0])
	case ir.OpCall, ir.OpRet:
		if l.library {
			for i, t := range types {
				v.Args[i] = l.toSignature(v.Args[i], t)
			}
			l.keepSignature(v)
			v.Elem = l.inSignature(v.Elem)
			return l.fromSignature(l.Insert(v))
		}
	case ir.OpOpaque, ir.OpOpaqueBr:
		l.fail(v.Errorf("cannot lower a matrix in this instruction"))
	}
	l.retype(v)
	v.Elem = l.inMemory(v.Elem)
	return l.Insert(v)
}

// flatPointer casts a pointer whose type stays to its flat type.
func (l *flattener) flatPointer(v *ir.Value) *ir.Value {
	if !v.Type.IsPointer() || !l.mentions(v.Type) {
		return v
	}
	return l.newCast(v, l.asValue(v.Type))
}

func (l *flattener) newCast(pointer *ir.Value, t *ir.Type) *ir.Value {
	cast := l.Convert(ir.OpBitcast, pointer, t)
	l.casts[cast] = true
	return cast
}

// cast returns a typed pointer as one of type t. It looks back through earlier
// casts, so that none are piled up.
func (l *flattener) cast(pointer *ir.Value, t *ir.Type) *ir.Value {
	if !t.IsPointer() || t.Elem == nil || pointer.Type.Elem == nil {
		return pointer
	}
	for pointer.Type != t && pointer.Op == ir.OpBitcast {
		pointer = pointer.Args[0]
	}
	switch {
	case pointer.Type == t:
		return pointer
	case pointer.ID == 0:
		return &ir.Value{Op: ir.OpBitcast, Type: t, Args: []*ir.Value{pointer}}
	}
	return l.newCast(pointer, t)
}

// pointerTo returns the type of a pointer to elem that is of pointer's kind.
func pointerTo(elem *ir.Type, pointer *ir.Value) *ir.Type {
	if pointer.Type.Elem == nil || pointer.Type.IsVector() {
		return pointer.Type
	}
	return ir.PointerTo(elem, pointer.Type.AddrSpace)
}

func (l *flattener) removeUnusedCasts(f *ir.Function) {
	uses := make([]int, f.NumValues())
	for v := range f.Instructions {
		for _, arg := range v.Args {
			uses[arg.ID]++
		}
	}
	unused := map[*ir.Value]bool{}
	for v := range f.Instructions {
		for ; l.casts[v] && uses[v.ID] == 0 && !unused[v]; v = v.Args[0] {
			unused[v] = true
			uses[v.Args[0].ID]--
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return unused[v] })
	}
}

// listTypes drops the definitions of matrix types, except those that text which
// is only passed through may name. The printer adds any that are still in use.
func (l *flattener) listTypes() {
	texts := []*ir.Text{l.m.Text}
	for _, f := range l.m.Funcs {
		texts = append(texts, f.Text)
		for v := range f.Instructions {
			texts = append(texts, v.Text)
		}
	}
	stillNamed := slices.ContainsFunc(texts, namesMatrix)
	var types []*ir.Type
	for _, t := range l.m.Types {
		switch {
		case !t.IsMatrix():
			types = append(types, l.inMemory(t))
		case stillNamed:
			types = append(types, t)
		}
	}
	l.m.Types = types
}

func namesMatrix(text *ir.Text) bool {
	return text != nil && slices.ContainsFunc(
		slices.Concat([]string{text.Before, text.After}, text.Params, text.Metadata, text.Form),
		func(s string) bool { return strings.Contains(s, ir.MatrixPrefix) })
}
