package ir

import (
	"fmt"
	"slices"
)

// A Builder adds instructions to the end of a block, or before its terminator if
// it has one. It checks nothing: the verifier reports mistakes.
type Builder struct {
	// Pos is given to each new instruction.
	Pos   Pos
	block *Block
}

// NewBuilder returns a builder at the end of block.
func NewBuilder(block *Block) *Builder { return &Builder{block: block} }

// SetBlock moves b to the end of block.
func (b *Builder) SetBlock(block *Block) { b.block = block }

// Block returns the block that b adds to.
func (b *Builder) Block() *Block { return b.block }

// NewBlock adds a block to b's function, and leaves b where it is.
func (b *Builder) NewBlock(name string) *Block { return b.block.Func.NewBlock(name) }

// Insert places an instruction that is in no block yet. A phi joins the block's other phis.
func (b *Builder) Insert(v *Value) *Value {
	v.Block = b.block
	if v.Pos == (Pos{}) {
		v.Pos = b.Pos
	}
	at := len(b.block.Values)
	switch {
	case v.Op == OpPhi:
		at = len(b.block.Phis())
	case !v.Op.IsTerminator() && b.block.Terminator() != nil:
		at--
	}
	b.block.Values = slices.Insert(b.block.Values, at, v)
	return v
}

// Emit adds any instruction with a result of type t.
func (b *Builder) Emit(op Op, t *Type, args ...*Value) *Value {
	return b.Insert(b.block.Func.NewValue(op, t, args...))
}

// misuse leaves an invalid instruction, by which the verifier reports a mistake
// that no real instruction would show.
func (b *Builder) misuse(format string, args ...any) *Value {
	return b.Emit(OpInvalid, Void).Named(fmt.Sprintf(format, args...))
}

// Op adds an instruction whose result has the type of its first operand, such as
// [OpSqrt] or [OpSMin].
//
//go:noinline
func (b *Builder) Op(op Op, x *Value, more ...*Value) *Value {
	args := make([]*Value, 1, 1+len(more))
	args[0] = x
	return b.Emit(op, x.typ(), append(args, more...)...)
}

// Convert adds a conversion, such as [OpSExt], of x to type t.
//
//go:noinline
func (b *Builder) Convert(op Op, x *Value, t *Type) *Value { return b.Emit(op, t, x) }

// Add returns x + y.
func (b *Builder) Add(x, y *Value) *Value { return b.Op(OpAdd, x, y) }

// Sub returns x - y.
func (b *Builder) Sub(x, y *Value) *Value { return b.Op(OpSub, x, y) }

// Mul returns x * y.
func (b *Builder) Mul(x, y *Value) *Value { return b.Op(OpMul, x, y) }

// SDiv returns the signed x / y.
func (b *Builder) SDiv(x, y *Value) *Value { return b.Op(OpSDiv, x, y) }

// UDiv returns the unsigned x / y.
func (b *Builder) UDiv(x, y *Value) *Value { return b.Op(OpUDiv, x, y) }

// SRem returns the signed x % y.
func (b *Builder) SRem(x, y *Value) *Value { return b.Op(OpSRem, x, y) }

// URem returns the unsigned x % y.
func (b *Builder) URem(x, y *Value) *Value { return b.Op(OpURem, x, y) }

// Shl returns x << y.
func (b *Builder) Shl(x, y *Value) *Value { return b.Op(OpShl, x, y) }

// LShr returns the unsigned x >> y.
func (b *Builder) LShr(x, y *Value) *Value { return b.Op(OpLShr, x, y) }

// AShr returns the signed x >> y.
func (b *Builder) AShr(x, y *Value) *Value { return b.Op(OpAShr, x, y) }

// And returns x & y.
func (b *Builder) And(x, y *Value) *Value { return b.Op(OpAnd, x, y) }

// Or returns x | y.
func (b *Builder) Or(x, y *Value) *Value { return b.Op(OpOr, x, y) }

// Xor returns x ^ y.
func (b *Builder) Xor(x, y *Value) *Value { return b.Op(OpXor, x, y) }

// FAdd returns the float x + y.
func (b *Builder) FAdd(x, y *Value) *Value { return b.Op(OpFAdd, x, y) }

// FSub returns the float x - y.
func (b *Builder) FSub(x, y *Value) *Value { return b.Op(OpFSub, x, y) }

// FMul returns the float x * y.
func (b *Builder) FMul(x, y *Value) *Value { return b.Op(OpFMul, x, y) }

// FDiv returns the float x / y.
func (b *Builder) FDiv(x, y *Value) *Value { return b.Op(OpFDiv, x, y) }

// FNeg returns x with its sign bit flipped.
func (b *Builder) FNeg(x *Value) *Value { return b.Op(OpFNeg, x) }

// FMA returns x*y + z, rounded once.
func (b *Builder) FMA(x, y, z *Value) *Value { return b.Op(OpFMA, x, y, z) }

// Not returns x with every bit flipped.
func (b *Builder) Not(x *Value) *Value { return b.Xor(x, ConstInt(x.typ(), -1)) }

// ICmp compares integers or pointers.
func (b *Builder) ICmp(p Predicate, x, y *Value) *Value { return b.compare(OpICmp, p, x, y) }

// FCmp compares floats.
func (b *Builder) FCmp(p Predicate, x, y *Value) *Value { return b.compare(OpFCmp, p, x, y) }

func (b *Builder) compare(op Op, p Predicate, x, y *Value) *Value {
	v := b.Emit(op, x.typ().WithScalar(I1), x, y)
	v.Pred = p
	return v
}

// Select returns x where cond holds and y elsewhere.
//
//go:noinline
func (b *Builder) Select(cond, x, y *Value) *Value { return b.Emit(OpSelect, x.typ(), cond, x, y) }

// Splat returns a vector with x in every lane.
func (b *Builder) Splat(x *Value, lanes int) *Value {
	if x.IsConst() {
		return ConstBits(Vector(x.typ(), lanes), x.Bits)
	}
	return b.Emit(OpSplat, Vector(x.typ(), lanes), x)
}

// ExtractElement returns one lane of a vector.
func (b *Builder) ExtractElement(vector, lane *Value) *Value {
	return b.Emit(OpExtractElement, vector.typ().Scalar(), vector, lane)
}

// InsertElement returns vector with one lane replaced.
func (b *Builder) InsertElement(vector, element, lane *Value) *Value {
	return b.Op(OpInsertElement, vector, element, lane)
}

// Shuffle returns the given lanes of x followed by y; -1 leaves a lane free.
func (b *Builder) Shuffle(x, y *Value, lanes ...int) *Value {
	v := b.Emit(OpShuffle, Vector(x.typ().Scalar(), len(lanes)), x, y)
	v.Indices = lanes
	return v
}

// ExtractValue returns the part of an array or struct that the indices name.
func (b *Builder) ExtractValue(aggregate *Value, indices ...int) *Value {
	v := b.Emit(OpExtractValue, aggregate.typ().PartAt(indices), aggregate)
	v.Indices = indices
	return v
}

// InsertValue returns an array or struct with the part that the indices name replaced.
func (b *Builder) InsertValue(aggregate, part *Value, indices ...int) *Value {
	v := b.Op(OpInsertValue, aggregate, part)
	v.Indices = indices
	return v
}

// Alloca returns a pointer to a zeroed t that lives until the function returns.
func (b *Builder) Alloca(t *Type) *Value {
	v := b.Emit(OpAlloca, Ptr)
	v.Elem = t
	return v
}

// GEP returns the address of pointer[indices[0]], taken as an array of elem, and
// of that element's part which the further indices name.
func (b *Builder) GEP(elem *Type, pointer *Value, indices ...*Value) *Value {
	v := b.Op(OpGEP, pointer, indices...)
	v.Elem = elem
	return v
}

// Load reads a t.
func (b *Builder) Load(t *Type, pointer *Value) *Value { return b.Emit(OpLoad, t, pointer) }

// Store writes a value.
func (b *Builder) Store(value, pointer *Value) *Value { return b.Emit(OpStore, Void, value, pointer) }

// Call calls a function of the same module.
func (b *Builder) Call(callee *Function, args ...*Value) *Value {
	if callee == nil {
		return b.misuse("Call of a nil function")
	}
	return b.Emit(OpCall, callee.Result, append([]*Value{callee.Address()}, args...)...)
}

// Check panics with the fault unless ok. Only trusted functions may use it.
func (b *Builder) Check(ok *Value, fault Fault, x, y *Value) *Value {
	return b.Emit(OpCheck, Void, ok, ConstInt(I64, int64(fault)), x, y)
}

// Phi returns a phi with no incoming values yet; see [Value.AddIncoming].
func (b *Builder) Phi(t *Type) *Value { return b.Emit(OpPhi, t) }

// Br ends the block with a jump.
//
//go:noinline
func (b *Builder) Br(to *Block) *Value {
	v := b.Emit(OpBr, Void)
	v.Blocks = []*Block{to}
	return v
}

// CondBr ends the block with a choice of two.
//
//go:noinline
func (b *Builder) CondBr(cond *Value, then, otherwise *Block) *Value {
	v := b.Emit(OpCondBr, Void, cond)
	v.Blocks = []*Block{then, otherwise}
	return v
}

// Ret ends the block with a return of one result, or of none.
func (b *Builder) Ret(result ...*Value) *Value { return b.Emit(OpRet, Void, result...) }

// Unreachable ends the block with a panic.
func (b *Builder) Unreachable() *Value { return b.Emit(OpUnreachable, Void) }
