package ir

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
)

// typeRule checks v's operand and result types against its op's rule. The
// operands are known to exist and to have valid types.
func (c *verifier) typeRule(v *Value) string {
	if cause := c.ownFields(v); cause != "" {
		return cause
	}
	t := v.Type
	switch sig := ops[v.Op].sig; sig {
	case sigInt1, sigInt2, sigInt3:
		return cmp.Or(takes(v, t, []*Type{t, t, t}[:sig-sigInt1+1]...), integerRule(v))
	case sigFloat1, sigFloat2, sigFloat3:
		return cmp.Or(takes(v, t, []*Type{t, t, t}[:sig-sigFloat1+1]...), unless(t.Scalar().IsFloat(), "this op needs floats"))
	case sigCompare:
		return compareRule(v)
	case sigSelect:
		if condition := v.arg(0).typ(); condition.IsVector() {
			return takes(v, t, t.WithScalar(I1), t, t)
		}
		return takes(v, t, I1, t, t)
	case sigConvert:
		if len(v.Args) != 1 {
			return wantCount(v, 1)
		}
		if from := v.Args[0].Type; !converts(v.Op, from, t) {
			return fmt.Sprintf("%v cannot turn %v into %v", v.Op, from, t)
		}
		return ""
	}
	switch {
	case v.Op == OpOpaque || v.Op == OpOpaqueBr:
		return unless(len(v.Text.orNone().Form) > len(v.Args), "an opaque instruction needs its text")
	case v.Op.IsTerminator():
		return c.terminatorRule(v)
	case v.Op.is(trustedOnly):
		return trustedRule(v)
	case v.Op >= OpAlloca && v.Op <= OpPrefetch:
		return c.memoryRule(v)
	case v.Op == OpCall:
		return callRule(v)
	case v.Op == OpPhi:
		return takes(v, t, slices.Repeat([]*Type{t}, len(v.Args))...)
	case v.Op == OpFreeze:
		return takes(v, t, t)
	case v.Op >= OpExtractValue && v.Op <= OpTranspose:
		return partsRule(v)
	}
	return vectorRule(v)
}

// ownFields checks what v holds besides its operands.
func (c *verifier) ownFields(v *Value) string {
	switch {
	case v.Align < 0 || bits.OnesCount(uint(v.Align)) > 1:
		return "an alignment must be a power of two"
	case (v.Op == OpExtractValue || v.Op == OpInsertValue) && v.arg(0).typ().PartAt(v.Indices) == nil:
		return "the indices name no part of the operand"
	case v.Type == Void && v.Op != OpLoad && v.Op != OpPhi:
		return ""
	}
	return c.valueTypeFault(v.Type)
}

func unless(ok bool, cause string) string {
	if ok {
		return ""
	}
	return cause
}

func wantCount(v *Value, n int) string {
	if len(v.Args) == n {
		return ""
	}
	return fmt.Sprintf("this op takes %d operands, not %d", n, len(v.Args))
}

// Stand-ins for classes of type in the operands of takes.
var (
	anyType    = &Type{Kind: ForeignKind, Name: "any type"}
	anyInt     = &Type{Kind: ForeignKind, Name: "an integer"}
	anyPointer = &Type{Kind: ForeignKind, Name: "a pointer"}
)

// takes checks v against a signature.
func takes(v *Value, result *Type, operands ...*Type) string {
	if cause := wantCount(v, len(operands)); cause != "" {
		return cause
	}
	for i, want := range operands {
		got := v.Args[i].Type
		if want == anyType || want == anyInt && got.IsInt() || want == anyPointer && got.IsPointer() || interchangeable(got, want) {
			continue
		}
		return wantType(fmt.Sprintf("operand %d", i+1), got, want)
	}
	if result == anyPointer && v.Type.IsPointer() {
		return ""
	}
	return wantType("the result", v.Type, result)
}

func integerRule(v *Value) string {
	switch scalar := v.Type.Scalar(); {
	case !scalar.IsInt():
		return "this op needs integers"
	case v.Op == OpBSwap:
		return unless(scalar.Bits%16 == 0, "this op needs an even number of bytes")
	case v.Op >= OpDot2 && v.Op <= OpEvenBytes:
		return unless(scalar == I32, "this op needs i32")
	}
	return ""
}

func compareRule(v *Value) string {
	t := v.arg(0).typ()
	if cause := takes(v, t.WithScalar(I1), t, t); cause != "" {
		return cause
	}
	if v.Op == OpFCmp {
		return cmp.Or(unless(t.Scalar().IsFloat(), "fcmp needs floats"), unless(v.Pred.IsFloat(), "fcmp needs a float predicate"))
	}
	return cmp.Or(unless(t.Scalar().IsInt() || t.Scalar().IsPointer(), "icmp needs integers or pointers"),
		unless(v.Pred >= EQ && v.Pred <= ULE, "icmp needs an integer predicate"))
}

func converts(op Op, from, to *Type) bool {
	a, b := from.Scalar(), to.Scalar()
	if op == OpBitcast && !a.IsPointer() && !b.IsPointer() {
		return a.Bits > 0 && a.Bits*from.Lanes() == b.Bits*to.Lanes()
	}
	if from.IsVector() != to.IsVector() || from.Lanes() != to.Lanes() {
		return false
	}
	switch op {
	case OpTrunc:
		return a.IsInt() && b.IsInt() && a.Bits > b.Bits
	case OpZExt, OpSExt:
		return a.IsInt() && b.IsInt() && a.Bits < b.Bits
	case OpFPTrunc:
		return a.IsFloat() && b.IsFloat() && a.Bits > b.Bits
	case OpFPExt:
		return a.IsFloat() && b.IsFloat() && a.Bits < b.Bits
	case OpFPToSI, OpFPToUI:
		return a.IsFloat() && b.IsInt()
	case OpSIToFP, OpUIToFP:
		return a.IsInt() && b.IsFloat()
	case OpPtrToInt:
		return a.IsPointer() && b.IsInt()
	case OpIntToPtr:
		return a.IsInt() && b.IsPointer()
	}
	return a.IsPointer() && b.IsPointer() && (a.AddrSpace == b.AddrSpace) == (op == OpBitcast)
}

func vectorRule(v *Value) string {
	t, vector := v.Type, v.arg(0).typ()
	if v.Op == OpSplat || v.Op == OpFirstLanes {
		vector = t
	}
	if !vector.IsVector() {
		return "this op needs a vector"
	}
	switch v.Op {
	case OpExtractElement:
		return takes(v, vector.Elem, vector, anyInt)
	case OpInsertElement:
		return takes(v, vector, vector, vector.Elem, anyInt)
	case OpSplat:
		return takes(v, t, t.Elem)
	case OpFirstLanes:
		return takes(v, t.WithScalar(I1), I64)
	case OpAnyLane:
		return takes(v, I1, vector.WithScalar(I1))
	}
	for _, lane := range v.Indices {
		if lane < -1 || lane >= 2*vector.Len {
			return fmt.Sprintf("the operands have no lane %d", lane)
		}
	}
	return takes(v, Vector(vector.Elem, len(v.Indices)), vector, vector)
}

func partsRule(v *Value) string {
	x, y := v.arg(0).typ(), v.arg(1).typ()
	switch {
	case v.Op == OpExtractValue:
		return cmp.Or(unless(len(v.Indices) > 0, "this op needs an index"), takes(v, x.PartAt(v.Indices), x))
	case v.Op == OpInsertValue:
		return cmp.Or(unless(len(v.Indices) > 0, "this op needs an index"), takes(v, x, x, x.PartAt(v.Indices)))
	case !x.IsMatrix() || v.Op == OpMatrixMul && !y.IsMatrix():
		return "this op needs matrices"
	case v.Op == OpTranspose:
		return takes(v, Matrix(x.Elem, x.Cols, x.Rows), x)
	case x.Cols != y.Rows || x.Elem != y.Elem:
		return fmt.Sprintf("cannot multiply %d×%d %v by %d×%d %v", x.Rows, x.Cols, x.Elem, y.Rows, y.Cols, y.Elem)
	}
	return takes(v, Matrix(x.Elem, x.Rows, y.Cols), x, y)
}

func (c *verifier) memoryRule(v *Value) string {
	t, first := v.Type, v.arg(0).typ()
	switch v.Op {
	case OpAlloca:
		return cmp.Or(c.valueTypeFault(v.Elem), takes(v, anyPointer, []*Type{anyInt}[:min(len(v.Args), 1)]...))
	case OpGEP:
		if cause := c.valueTypeFault(v.Elem); cause != "" {
			return cause
		}
		return addressRule(v)
	case OpLoad:
		return takes(v, t, anyPointer)
	case OpStore:
		return takes(v, Void, anyType, anyPointer)
	case OpMaskedLoad:
		return cmp.Or(unless(t.IsVector(), "this op needs a vector"), takes(v, t, anyPointer, t.WithScalar(I1)))
	case OpMaskedStore:
		return cmp.Or(unless(first.IsVector(), "this op needs a vector"), takes(v, Void, first, anyPointer, first.WithScalar(I1)))
	case OpGather:
		index := I64
		if v.arg(1).typ().Scalar() == I32 {
			index = I32
		}
		return cmp.Or(unless(t.IsVector(), "this op needs a vector"), takes(v, t, anyPointer, t.WithScalar(index), t.WithScalar(I1)))
	case OpMemMove:
		return takes(v, Void, anyPointer, anyPointer, I64)
	case OpMemSet:
		return takes(v, Void, anyPointer, I8, I64)
	}
	return cmp.Or(takes(v, Void, anyPointer, I64), unless(v.arg(1).IsConst(), "the cache level must be a constant"))
}

// addressRule checks a getelementptr. With a vector among its operands, it gives
// a vector of addresses.
func addressRule(v *Value) string {
	if len(v.Args) == 0 || !v.Args[0].Type.Scalar().IsPointer() {
		return "operand 1 must be a pointer"
	}
	result := v.Args[0].Type
	for i, index := range v.Args[1:] {
		switch t := index.Type; {
		case !t.Scalar().IsInt():
			return fmt.Sprintf("operand %d must be an integer, not %v", i+2, t)
		case t.IsVector() && result.IsVector() && t.Len != result.Len:
			return "the operands differ in their number of lanes"
		case t.IsVector():
			result = t.WithScalar(result.Scalar())
		}
	}
	if v.Pointee() == nil {
		return fmt.Sprintf("the indices name no part of %v", v.Elem)
	}
	return wantType("the result", v.Type, result)
}

func callRule(v *Value) string {
	callee := v.arg(0)
	if callee == nil || !callee.Type.IsPointer() {
		return "the callee must be a function"
	}
	signature := v.Elem
	if signature == nil && callee.Op == OpFunc {
		signature = callee.Func.Signature()
	}
	if signature == nil {
		return ""
	}
	args := v.Args[1:]
	if n := len(signature.Fields); len(args) < n || len(args) > n && !signature.Variadic {
		return fmt.Sprintf("the callee takes %d arguments, not %d", n, len(args))
	}
	for i, want := range signature.Fields {
		if !interchangeable(args[i].Type, want) {
			return wantType(fmt.Sprintf("argument %d", i+1), args[i].Type, want)
		}
	}
	return wantType("the result", v.Type, signature.Elem)
}

func trustedRule(v *Value) string {
	switch v.Op {
	case OpCheck:
		return cmp.Or(takes(v, Void, I1, I64, I64, I64), unless(v.arg(1).IsConst(), "the fault must be a constant"))
	case OpCaches:
		return takes(v, I64)
	case OpArgs:
		return takes(v, Ptr)
	case OpAlloc, OpScratch:
		return takes(v, Ptr, I64)
	case OpThreads, OpFork:
		return takes(v, I64, I64)
	case OpStorePointer:
		return takes(v, Void, Ptr, Ptr)
	case OpCallback:
		return cmp.Or(takes(v, Void, I64), unless(v.arg(0).IsConst(), "the index must be a constant"))
	case OpRows:
		return takes(v, I1, slices.Repeat([]*Type{Ptr, I64, I64, I64}, len(v.Args)/RowSpan)...)
	case OpLookup:
		t, table, entries := v.Type, v.arg(0).typ(), v.arg(2)
		return cmp.Or(unless(t.IsVector() && t.Elem.IsInt() && table.IsVector() && table.Elem == t.Elem, "this op needs vectors of one type of integer"),
			takes(v, t, table, t, I64), unless(entries.IsConst() && entries.Bits > 1 && entries.Bits&(entries.Bits-1) == 0 && uint64(table.Lanes())%entries.Bits == 0,
				"the entries must be a constant power of two that divides the table"))
	case OpDotSquare, OpDotSquareS:
		t := Vector(I32, 4)
		return takes(v, t, t, t, t)
	case OpCompress:
		return cmp.Or(unless(v.Type.IsVector(), "this op needs a vector"), takes(v, v.Type, v.Type, I64))
	}
	return takes(v, Void)
}

func (c *verifier) terminatorRule(v *Value) string {
	var operands []*Type
	targets := 0
	switch v.Op {
	case OpBr:
		targets = 1
	case OpCondBr:
		operands, targets = []*Type{I1}, 2
	case OpSwitch:
		if cause := casesRule(v); cause != "" {
			return cause
		}
		operands, targets = slices.Repeat([]*Type{v.Args[0].Type}, len(v.Args)), len(v.Args)
	case OpRet:
		switch result := c.f.Result; {
		case result == Void && len(v.Args) > 0:
			return "the function returns nothing"
		case result != Void && (len(v.Args) != 1 || !interchangeable(v.Args[0].Type, result)):
			return fmt.Sprintf("the function returns one %v", result)
		case result != Void:
			operands = []*Type{result}
		}
	}
	if len(v.Blocks) != targets {
		return fmt.Sprintf("this op takes %d blocks, not %d", targets, len(v.Blocks))
	}
	return takes(v, Void, operands...)
}

func casesRule(v *Value) string {
	if len(v.Args) == 0 || !v.Args[0].Type.IsInt() {
		return "a switch needs an integer"
	}
	seen := make(map[uint64]bool, len(v.Args))
	for _, c := range v.Args[1:] {
		if !c.IsConst() {
			return "a case must be a constant"
		}
		if seen[c.Bits] {
			return fmt.Sprintf("case %d appears twice", c.Int())
		}
		seen[c.Bits] = true
	}
	return ""
}
