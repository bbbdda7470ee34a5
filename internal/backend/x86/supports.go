package x86

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// Selects implements [mach.Machine].
func (b *Backend) Selects(v *ir.Value) bool {
	switch v.Op {
	case ir.OpLoad, ir.OpStore, ir.OpSplat, ir.OpFirstLanes, ir.OpAnyLane, ir.OpPrefetch, ir.OpAnd, ir.OpOr, ir.OpXor:
		return true
	case ir.OpGEP:
		return len(v.Args) == 2
	case ir.OpMaskedLoad:
		return b.avx512 || elemBytes(v.Type) >= 4
	case ir.OpMaskedStore:
		return b.avx512 || elemBytes(v.Args[0].Type) >= 4
	case ir.OpLookup:
		return b.lookupForm(v) != 0
	case ir.OpCompress:
		return b.has(vpcompress.at(elemBytes(v.Type)))
	case ir.OpGather:
		// Under a mask, scalar loads would take a branch each.
		return elemBytes(v.Type) >= 4 && (b.cpu.Has(target.Gather) || !v.Args[2].IsInt(-1))
	case ir.OpExtractElement, ir.OpInsertElement:
		return !isMask(v.Args[0].Type)
	case ir.OpShuffle:
		return !isMask(v.Type) || !b.avx512 || isSlice(v) || isConcat(v) && v.Type.Len >= 16
	case ir.OpSelect:
		return !isMask(v.Type) && v.Type.IsVector() == v.Args[0].Type.IsVector()
	}
	if !v.Op.IsLanewise() {
		return false
	}
	switch t := v.Args[0].Type; {
	case v.Op.IsConversion():
		return b.converts(v.Op, t, v.Type)
	case t.Scalar().IsFloat():
		return t.Scalar().Bits >= 32 && selectsFloat(v)
	case t.IsVector():
		return b.selectsVector(v)
	}
	return selectsInt(v)
}

// has reports whether op is a form that this CPU can run.
func (b *Backend) has(op mach.Op) bool { return op != 0 && (b.avx512 || formOf(op).vex) }

func selectsFloat(v *ir.Value) bool {
	switch v.Op {
	case ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFNeg, ir.OpFAbs, ir.OpCopySign, ir.OpSqrt, ir.OpFMA,
		ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRoundEven, ir.OpMinimum, ir.OpMaximum:
		return true
	case ir.OpFCmp:
		return v.Pred != ir.FFalse && v.Pred != ir.FTrue
	}
	return false
}

func selectsInt(v *ir.Value) bool {
	switch v.Op {
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpICmp,
		ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		return true
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem, ir.OpAbs, ir.OpCtPop, ir.OpCtlz, ir.OpCttz, ir.OpBSwap:
		return v.Type.Bits >= 32
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return v.Type.Bits == 64
	case ir.OpFShl, ir.OpFShr:
		return v.Type.Bits >= 32 && v.Args[0] == v.Args[1] && v.Args[2].IsConst()
	}
	return false
}

func (b *Backend) selectsVector(v *ir.Value) bool {
	elem := elemBytes(v.Args[0].Type)
	switch v.Op {
	case ir.OpICmp:
		return b.avx512 || v.Pred == ir.EQ || v.Pred == ir.SGT || v.Pred == ir.SLT
	case ir.OpMul:
		return elem > 1
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		byConst, byLanes := shiftForms(v.Op)
		return b.has(byLanes.at(elem)) || v.Args[1].IsConst() && b.has(byConst.at(elem))
	case ir.OpFShl, ir.OpFShr:
		return v.Args[0] == v.Args[1] && b.has(vprolv.at(elem))
	case ir.OpCtPop, ir.OpDot2, ir.OpDotPairs:
		return true
	case ir.OpDot4:
		return b.cpu.Has(target.Dot4)
	}
	forms := integerForms[v.Op]
	return forms != nil && b.has(forms.at(elem))
}

func (b *Backend) converts(op ir.Op, from, to *ir.Type) bool {
	x, y := from.Scalar(), to.Scalar()
	switch op {
	case ir.OpBitcast:
		switch {
		case isMask(from):
			return to.IsInt()
		case isMask(to):
			return from.IsInt() && b.avx512
		}
		return true
	case ir.OpFPExt, ir.OpFPTrunc:
		return x != ir.BFloat && y != ir.BFloat && (x == ir.Float || y == ir.Float)
	case ir.OpSIToFP:
		return y.Bits >= 32 && (x.Bits == 32 || x.Bits == 64 && (b.avx512 || !from.IsVector()))
	case ir.OpUIToFP:
		return y.Bits >= 32 && x.Bits >= 32 && b.avx512
	case ir.OpFPToSI:
		return x.Bits >= 32 && (y.Bits == 32 || y.Bits == 64 && (b.avx512 || !from.IsVector()))
	case ir.OpFPToUI:
		return x.Bits >= 32 && y.Bits == 32 && b.avx512 && from.IsVector()
	}
	return true
}
