package ir

import "fmt"

// A Value is an instruction, a parameter, a constant or a global's address. A
// constant expression looks like an instruction, with ID 0 and no block.
type Value struct {
	Op    Op
	Pred  Predicate // of icmp and fcmp
	Flags Flags
	// ID is unique among the instructions and parameters of one function, at
	// least 1 and below [Function.NumValues]. Constants have ID 0.
	ID   int32
	Type *Type
	Args []*Value
	// Blocks holds a terminator's successors, or a phi's incoming blocks in step
	// with Args.
	Blocks []*Block
	Block  *Block // the block that holds this instruction; nil for other values
	// Bits is a constant's bit pattern, zero-extended; every lane of a vector
	// constant has it. An integer of more than 64 bits sign-extends it.
	Bits    uint64
	Elem    *Type     // the type that getelementptr steps over, alloca makes room for, a call spells out or a byval parameter copies
	Indices []int     // of shufflevector (-1 for a free lane), extractvalue and insertvalue
	Func    *Function // what an OpFunc value names
	Global  *Global   // what an OpGlobal value names
	Align   int       // as written on a load, store or alloca; never trusted
	Name    string    // optional; the printer makes names unique
	Pos     Pos
	Text    *Text
}

// typ returns v's type, or nil for a missing value, which the verifier reports.
func (v *Value) typ() *Type {
	if v == nil {
		return nil
	}
	return v.Type
}

// Pos is a place in Go source or IR text. The zero Pos is unknown.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.File == "" {
		return fmt.Sprintf("line %d", p.Line)
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Flags are an instruction's modifiers.
type Flags uint32

// LLVM's flags. Only Contract, Reassoc and Fast change what quern does; the
// others are kept for the text and never trusted.
const (
	NUW Flags = 1 << iota
	NSW
	Exact
	Disjoint
	NonNeg
	SameSign
	InBounds
	NUSW
	Volatile
	Reassoc  // a sum or product may be regrouped
	NoNaN    // nnan
	NoInf    // ninf
	NoSZ     // nsz
	ARcp     // arcp
	Contract // a multiply and an add that both carry it may fuse
	AFn      // afn

	// Invariant marks a load of memory that nothing changes while the function
	// runs. It is honoured in trusted functions only.
	Invariant
	// Bounded marks the terminator of a loop's header when the loop ends within
	// microseconds, so it needs no poll. It is honoured in trusted functions only.
	Bounded
	// Unlikely marks a conditional branch whose first successor is cold.
	Unlikely

	// Fast is all of LLVM's fast-math flags.
	Fast = Reassoc | NoNaN | NoInf | NoSZ | ARcp | Contract | AFn
)

// Has reports whether all of want are set.
func (f Flags) Has(want Flags) bool { return f&want == want }

// With sets flags on v and returns it.
func (v *Value) With(flags Flags) *Value {
	v.Flags |= flags
	return v
}

// Named names v and returns it.
func (v *Value) Named(name string) *Value {
	v.Name = name
	return v
}

// AddIncoming gives a phi its value for control that arrives from a block.
//
//go:noinline
func (v *Value) AddIncoming(value *Value, from *Block) {
	if v.Args == nil && v.Blocks == nil { // most phis get two
		v.Args, v.Blocks = make([]*Value, 0, 2), make([]*Block, 0, 2)
	}
	v.Args = append(v.Args, value)
	v.Blocks = append(v.Blocks, from)
}

// Incoming returns a phi's value for control that arrives from a block, or nil.
//
//go:noinline
func (v *Value) Incoming(from *Block) *Value {
	for i, b := range v.Blocks {
		if b == from {
			return v.Args[i]
		}
	}
	return nil
}

// Same reports whether a and b are one value, or equal constants. Constants are
// not shared, so == misses those.
func Same(a, b *Value) bool {
	return a == b || a.Op == OpConst && b.Op == OpConst && a.Type == b.Type && a.Bits == b.Bits
}
