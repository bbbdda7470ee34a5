package ir

import "slices"

// A Module is a set of functions and globals that are compiled together.
type Module struct {
	Funcs   []*Function
	Globals []*Global
	// Types lists named types in the order of their definitions in LLVM's text.
	// The printer adds any others that are in use.
	Types []*Type
	// Text.Before holds lines such as the target triple, and Text.After the
	// attribute groups and metadata.
	Text *Text
}

// NewModule returns an empty module.
func NewModule() *Module { return &Module{} }

// Func returns the function of that name, or nil.
func (m *Module) Func(name string) *Function {
	for _, f := range m.Funcs {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// A Global is a named piece of memory.
type Global struct {
	Name      string
	Type      *Type  // of its contents
	Init      *Value // a constant; nil for a declaration
	Constant  bool
	AddrSpace int
	Pos       Pos
	Text      *Text
}

// Address returns a pointer to g.
func (g *Global) Address() *Value {
	return &Value{Op: OpGlobal, Type: PointerTo(nil, g.AddrSpace), Global: g}
}

// MaxInstructions is the size of the longest function, with its calls inlined, that quern compiles.
const MaxInstructions = 200_000

// A Function is a list of blocks, of which the first is the entry. One without
// blocks is a declaration.
type Function struct {
	Name   string
	Result *Type
	Params []*Value
	Blocks []*Block
	// Variadic says that calls may pass further arguments.
	Variadic bool
	// Serial keeps the function on its caller's goroutine.
	Serial bool
	// Trusted says that pointers are plain addresses, and that explicit checks
	// guard every access and division. The compiler sets it, and refuses it in
	// users' modules.
	Trusted bool
	Pos     Pos
	Text    *Text
	// MaxValues, unless zero, limits the values ever made in the function: one more
	// panics with an [*Error]. The compiler sets it, as passes can multiply a function's size.
	MaxValues int

	lastValue, lastBlock int32
}

// NewFunc adds a function with no blocks yet.
func (m *Module) NewFunc(name string, result *Type, params ...*Type) *Function {
	f := &Function{Name: name, Result: result}
	for _, t := range params {
		f.Params = append(f.Params, f.NewValue(OpParam, t))
	}
	m.Funcs = append(m.Funcs, f)
	return f
}

// Address returns f as a value, to be called.
func (f *Function) Address() *Value { return &Value{Op: OpFunc, Type: Ptr, Func: f} }

// Signature returns f's type.
func (f *Function) Signature() *Type {
	params := make([]*Type, len(f.Params))
	for i, p := range f.Params {
		params[i] = p.typ()
	}
	return Signature(f.Result, f.Variadic, params...)
}

// Entry returns the block where f starts.
func (f *Function) Entry() *Block { return f.Blocks[0] }

// Has reports whether any instruction of f matches.
func (f *Function) Has(matches func(*Value) bool) bool {
	return slices.ContainsFunc(f.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Values, matches) })
}

// NewValue returns an instruction with a fresh ID, in no block yet.
func (f *Function) NewValue(op Op, t *Type, args ...*Value) *Value {
	return &Value{Op: op, Type: t, Args: args, ID: f.newID()}
}

func (f *Function) newID() int32 {
	if f.lastValue++; f.MaxValues != 0 && int(f.lastValue) > f.MaxValues {
		panic(f.Errorf("compiling it takes more than the limit of %d instructions; split the function", f.MaxValues))
	}
	return f.lastValue
}

// CopyValue returns a copy of v with a fresh ID, in no block yet.
func (f *Function) CopyValue(v *Value) *Value {
	c := new(*v)
	c.ID, c.Block = f.newID(), nil
	c.Args, c.Blocks = slices.Clone(v.Args), slices.Clone(v.Blocks)
	return c
}

// NumValues returns the length of a table that is indexed by value ID.
func (f *Function) NumValues() int { return int(f.lastValue) + 1 }

// NumBlocks returns the length of a table that is indexed by block ID.
func (f *Function) NumBlocks() int { return int(f.lastBlock) }

// A Block is a run of instructions: phis first, one terminator last.
type Block struct {
	Name   string // optional; the printer makes names unique
	ID     int32  // unique in its function, below [Function.NumBlocks]
	Func   *Function
	Values []*Value
}

// NewBlock adds an empty block.
//
//go:noinline
func (f *Function) NewBlock(name string) *Block {
	b := &Block{Name: name, ID: f.lastBlock, Func: f}
	f.lastBlock++
	f.Blocks = append(f.Blocks, b)
	return b
}

// Terminator returns b's last instruction if that ends a block, or else nil.
//
//go:noinline
func (b *Block) Terminator() *Value {
	if n := len(b.Values); n > 0 && b.Values[n-1].Op.IsTerminator() {
		return b.Values[n-1]
	}
	return nil
}

// Succs returns the blocks that b may branch to.
func (b *Block) Succs() []*Block {
	if t := b.Terminator(); t != nil {
		return t.Blocks
	}
	return nil
}

// Phis returns the phis at the start of b.
//
//go:noinline
func (b *Block) Phis() []*Value {
	n := 0
	for n < len(b.Values) && b.Values[n].Op == OpPhi {
		n++
	}
	return b.Values[:n:n]
}
