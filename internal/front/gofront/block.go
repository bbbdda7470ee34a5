package gofront

import (
	"fmt"
	"go/types"
	"regexp"

	"github.com/quern/quern/ir"
)

// The names that the Go code of a [Block] uses.
const (
	// ExitField, if the block has it, is an array that starts with one more than the index of an exit.
	ExitField = "exit"
	// DeclinedField, if the block has it, is set when the kernel has done nothing,
	// and the twin must call the Go function.
	DeclinedField = "declined"
	// TwinPath is the import path of the package that twins call.
	TwinPath = "github.com/quern/quern/twin/v2"
)

// maxStackBlock is the size up to which Go keeps a variable on the stack. Only
// there may generated code store pointers without a write barrier.
const maxStackBlock = 64 << 10

// A Block is the struct through which a twin and its kernel talk. All instances of
// a kernel share one.
type Block struct {
	// Fields are the receiver and parameters, then the results, then the rest.
	Fields []Field
	// Unfit holds the conditions of if statements under which the kernel would decline the
	// call. Testing them first spares compiling it.
	Unfit []string
	// Callbacks holds the Go statement for each index of [ir.OpCallback].
	Callbacks []string
	// Prologue holds the statements that each of them starts with.
	Prologue []string
	// Exits holds the panics and return statements that the twin may have to end with.
	Exits []Exit
	// Return is the statement that it ends with otherwise, or "".
	Return string
	// StoresPointers says that the kernel stores a pointer in Go's memory, or keeps
	// one of its parameters' pointers in any memory.
	StoresPointers bool
}

// An Exit is a statement, or else a panic with the value of the expression Cause.
type Exit struct {
	Statement, Cause string
	// Before holds statements to run first.
	Before string
	Pos    ir.Pos
}

// A slotUse is what a field is for, if it is no input or result of the kernel.
type slotUse uint8

const (
	noSlot      slotUse = iota
	operandSlot         // of a callback or an exit
	storeSlot           // of the callback that stores a pointer
	resultSlot          // of a callback
	rootSlot            // see [lowerer.publishRoots]
)

// A Field is one field of a [Block].
type Field struct {
	Name string
	Type types.Type
	// Init is the Go expression that the twin sets it to, if it is no parameter.
	Init string

	slot slotUse
}

// reservedField matches the names of parameters that cannot be those of their fields too.
var reservedField = regexp.MustCompile(`^(|_|` + ExitField + `|` + DeclinedField + `|(param|result|slot)\d+)$`)

func newBlock(k *Kernel) Block {
	var b Block
	for i, param := range k.Parameters() {
		name := param.Name()
		if reservedField.MatchString(name) {
			name = fmt.Sprint("param", i)
		}
		b.Fields = append(b.Fields, Field{Name: name, Type: param.Type()})
	}
	for i := range k.Signature().Results().Len() {
		b.Fields = append(b.Fields, Field{Name: fmt.Sprint("result", i), Type: k.Signature().Results().At(i).Type()})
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
	l.typeText(field.Type) // refuses a type that the twin cannot name
	if field.Name == "" {
		field.Name = fmt.Sprint("slot", len(l.block.Fields))
	}
	l.block.Fields = append(l.block.Fields, field)
	return len(l.block.Fields) - 1
}

// newSlot returns a field of type t that nothing else in this instance uses.
func (l *lowerer) newSlot(t types.Type, use slotUse) int {
	i := l.fieldFor(Field{Type: t, slot: use}, func(i int, f Field) bool {
		return f.slot == use && !l.takenFields[i] && types.Identical(f.Type, t)
	})
	l.takenFields[i] = true
	return i
}

// sharedSlot returns a field for a value that is taken from it at once.
func (l *lowerer) sharedSlot(t types.Type, use slotUse) int {
	return l.fieldFor(Field{Type: t, slot: use}, func(_ int, f Field) bool { return f.slot == use && types.Identical(f.Type, t) })
}

// fieldText returns a field as Go code names it.
func (l *lowerer) fieldText(i int) string { return l.kernel.BlockName() + "." + l.block.Fields[i].Name }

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
		panic(l.kernel.refuse("hands back pointers, and has more than %d bytes of parameters and results", maxStackBlock))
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
