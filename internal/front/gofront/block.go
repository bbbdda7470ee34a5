package gofront

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/quern/quern/ir"
)

// The names that the Go code of a [Block] uses.
const (
	// BlockName is the twin's variable for the block.
	BlockName = "quernArgs"
	// ExitField, if the block has it, is set to one more than the index of an exit.
	ExitField = "exit"
	// DeclinedField, if the block has it, is set when the kernel has done nothing,
	// and the twin must call the Go function.
	DeclinedField = "declined"
	// TwinPath is the import path of the package that twins call.
	TwinPath = "github.com/quern/quern/twin"
)

// maxStackBlock is the size up to which Go keeps a variable on the stack. Only
// there may generated code store pointers without a write barrier.
const maxStackBlock = 64 << 10

// A Block is the struct through which a twin and its kernel talk. All instances of
// a kernel share one.
type Block struct {
	// Fields are the receiver and parameters, then the results, then the rest.
	Fields []Field
	// Callbacks holds the Go statement for each index of [ir.OpCallback].
	Callbacks []string
	// Exits holds the panics and return statements that the twin may have to end with.
	Exits []string
	// Return is the statement that it ends with otherwise, or "".
	Return string
	// StoresPointers says that the kernel stores a pointer in Go's memory, or keeps
	// one of its parameters' pointers in any memory.
	StoresPointers bool
}

// A Field is one field of a [Block].
type Field struct {
	Name string
	Type types.Type
	// Init is the Go expression that the twin sets it to, if it is no parameter.
	Init string

	slot bool // it carries values to or from callbacks
}

// reservedField matches the names of parameters that cannot be those of their fields too.
var reservedField = regexp.MustCompile(`^(|_|` + ExitField + `|` + DeclinedField + `|(param|result|slot)\d+)$`)

func newBlock(k *Kernel) Block {
	var b Block
	for i, param := range parameters(k.Func) {
		name := param.Name()
		if reservedField.MatchString(name) {
			name = fmt.Sprint("param", i)
		}
		b.Fields = append(b.Fields, Field{Name: name, Type: param.Type()})
	}
	for i := range k.Func.Signature().Results().Len() {
		b.Fields = append(b.Fields, Field{Name: fmt.Sprint("result", i), Type: k.Func.Signature().Results().At(i).Type()})
	}
	return b
}

// fieldFor returns the index of the first field that matches, after adding this one if none does.
func (l *lowerer) fieldFor(field Field, matches func(i int, f Field) bool) int {
	for i, f := range l.block.Fields {
		if matches(i, f) {
			return i
		}
	}
	if name := l.unnameable(field.Type); name != nil {
		panic(l.refuse("the twin must hand a value of type %s to Go, and cannot name that type; declare it at the top level of this package", name.Name()))
	}
	if field.Name == "" {
		field.Name = fmt.Sprint("slot", len(l.block.Fields))
	}
	l.block.Fields = append(l.block.Fields, field)
	return len(l.block.Fields) - 1
}

// unnameable returns a part of t that code at the top level of the package cannot name, or nil.
func (l *lowerer) unnameable(t types.Type) types.Object {
	var inner []types.Type
	switch t := t.(type) {
	case interface {
		Obj() *types.TypeName
		TypeArgs() *types.TypeList
	}:
		if name := t.Obj(); isLocal(name) || l.isPrivate(name) {
			return name
		}
		inner = slices.Collect(t.TypeArgs().Types())
	case interface{ Elem() types.Type }:
		inner = []types.Type{t.Elem()}
	case *types.Struct:
		for field := range t.Fields() {
			if l.isPrivate(field) {
				return field
			}
			inner = append(inner, field.Type())
		}
	}
	for _, t := range inner {
		if name := l.unnameable(t); name != nil {
			return name
		}
	}
	return nil
}

// isPrivate reports whether object belongs to another package, and is unexported or
// in an internal package that the kernel's may not import.
func (l *lowerer) isPrivate(object types.Object) bool {
	own := l.kernel.Func.Pkg()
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

// newSlot returns a field of type t that nothing else in this instance uses.
func (l *lowerer) newSlot(t types.Type) int {
	i := l.fieldFor(Field{Type: t, slot: true}, func(i int, f Field) bool {
		return f.slot && !l.takenFields[i] && types.Identical(f.Type, t)
	})
	l.takenFields[i] = true
	return i
}

// signal sets a field that tells the twin what to do next, and ends the kernel.
func (l *lowerer) signal(name string, v value) {
	l.writeField(l.fieldFor(Field{Name: name, Type: v.typ}, func(_ int, f Field) bool { return f.Name == name }), v)
	l.b.Ret()
}

// fieldText returns a field as Go code names it.
func (l *lowerer) fieldText(i int) string { return BlockName + "." + l.block.Fields[i].Name }

// fieldOffset returns where a field starts; later fields do not change that.
func (l *lowerer) fieldOffset(i int) int64 {
	fields := make([]*types.Var, i+1)
	for k := range fields {
		fields[k] = types.NewField(0, nil, "_", l.instance.applyAll(l.block.Fields[k].Type), false)
	}
	return sizes.Offsetsof(fields)[i]
}

// fieldPlace returns a field in the block where it is now.
func (l *lowerer) fieldPlace(i int) place {
	return place{typ: l.block.Fields[i].Type, address: offsetBy(l.b, l.b.Emit(ir.OpArgs, ir.Ptr), l.fieldOffset(i))}
}

// input returns a field that the twin sets before the call. It is loaded once.
func (l *lowerer) input(i int, name string) value {
	t := l.block.Fields[i].Type
	if l.isLarge(t) {
		l.block.StoresPointers = l.block.StoresPointers || l.hasPointers(t)
		return l.readField(i)
	}
	if _, ok := l.inputs[i]; !ok {
		outer := l.b
		l.b = l.entry
		l.inputs[i] = l.load(place{typ: t, address: offsetBy(l.b, l.args, l.fieldOffset(i))})
		l.b = outer
		_, isSlice := l.under(t).(*types.Slice)
		for k, part := range l.inputs[i].parts {
			if part.Name = name; isSlice {
				part.Name += []string{"", ".len", ".cap"}[k]
			}
		}
	}
	return l.inputs[i]
}

// constantInput returns the value of a Go expression that the twin passes along.
func (l *lowerer) constantInput(t types.Type, expression, name string) value {
	return l.input(l.fieldFor(Field{Type: t, Init: expression}, func(_ int, f Field) bool { return f.Init == expression }), name)
}

func (l *lowerer) readField(i int) value {
	t := l.block.Fields[i].Type
	if !l.isLarge(t) {
		return l.load(l.fieldPlace(i))
	}
	held := l.newPlace(t, "", true)
	l.piecewise(held, i, func(outside, inside place) { l.store(outside, l.load(inside)) })
	return l.load(held)
}

func (l *lowerer) writeField(i int, v value) {
	if l.hasPointers(v.typ) && l.fieldOffset(i)+l.sizeOf(v.typ) > maxStackBlock {
		panic(l.kernel.refuse("the parameters and results take more than the limit of %d bytes for a kernel that hands back pointers; pass large arrays by pointer", maxStackBlock))
	}
	if !l.isLarge(v.typ) {
		l.store(l.fieldPlace(i), v)
		return
	}
	if v.parts == nil {
		v = l.snapshot(v)
	}
	l.piecewise(place{typ: v.typ, address: v.scalar()}, i, func(outside, inside place) { l.store(inside, l.load(outside)) })
}

// piecewise pairs the small pieces of a large value with those of a field. The
// block may move while a loop runs, so its address is taken afresh for each.
func (l *lowerer) piecewise(whole place, field int, move func(outside, inside place)) {
	var walk func(outside place, inside func() place)
	walk = func(outside place, inside func() place) {
		if !l.isLarge(outside.typ) {
			move(outside, inside())
			return
		}
		switch u := l.under(outside.typ).(type) {
		case *types.Array:
			l.b.For(i64(0), i64(u.Len()), func(i *ir.Value) {
				walk(l.element(u.Elem(), outside.address, i), func() place { return l.element(u.Elem(), inside().address, i) })
			})
		case *types.Struct:
			for i := range u.NumFields() {
				walk(l.field(outside, i), func() place { return l.field(inside(), i) })
			}
		}
	}
	walk(whole, func() place { return l.fieldPlace(field) })
}
