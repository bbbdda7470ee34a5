package ir

import "github.com/quern/quern/internal/base/fault"

// An Op says what a [Value] is or does.
type Op uint8

// The operations. Arithmetic, comparisons, select and conversions work lane by
// lane on vectors.
const (
	OpInvalid Op = iota

	OpConst     // Bits in every lane
	OpAggregate // the constants Args as a vector, array or struct
	OpUndef     // reads as zero
	OpPoison    // reads as zero
	OpParam
	OpGlobal
	OpFunc

	OpAdd
	OpSub
	OpMul
	OpSDiv // MIN / -1 is MIN
	OpUDiv
	OpSRem
	OpURem
	OpShl // the count is unsigned; one of the width or more shifts everything out
	OpLShr
	OpAShr
	OpAnd
	OpOr
	OpXor
	OpSMin
	OpSMax
	OpUMin
	OpUMax
	OpSMulHigh // the upper half of the double-width product
	OpUMulHigh
	OpAbs
	OpCtPop
	OpCtlz // the width for zero
	OpCttz // the width for zero
	OpBSwap
	OpBitReverse
	OpFShl
	OpFShr
	OpDot2  // (sum, x, y) on i32: adds the two products of x's and y's int16 halves
	OpDot4  // (sum, x, y) on i32: adds the four products of x's uint8 and y's int8 bytes
	OpDot4S // as OpDot4, with x's bytes signed too
	// OpDotPairs is as OpDot4, but each int16 half of sum gains the two products of its own
	// bytes. Their total is first clamped to int16, and then added with wrap-around.
	OpDotPairs
	OpEvenBytes // (x) on i32: each half becomes its low byte, sign-extended

	OpFAdd
	OpFSub
	OpFMul
	OpFDiv
	OpFRem
	OpFNeg
	OpFAbs
	OpSqrt
	OpFMA     // x*y + z, rounded once
	OpFMulAdd // a multiply and an add, both flagged contract
	OpFloor
	OpCeil
	OpFTrunc
	OpRound // halves away from zero
	OpRoundEven
	OpCopySign
	OpMinimum // as Go's min: NaN if either is, and -0 < +0
	OpMaximum
	OpMinNum // ignores a NaN operand
	OpMaxNum
	OpExp
	OpExp2
	OpLog
	OpLog2
	OpPow
	OpTanh
	OpErf
	OpSin
	OpCos

	OpICmp
	OpFCmp
	OpSelect // the condition is an i1 or one per lane
	OpFreeze

	OpTrunc
	OpZExt
	OpSExt
	OpFPTrunc
	OpFPExt
	OpFPToSI // out of range, what Go gives on this architecture
	OpFPToUI
	OpSIToFP
	OpUIToFP
	OpBitcast
	OpPtrToInt
	OpIntToPtr
	OpAddrSpaceCast

	OpExtractElement // (vector, lane)
	OpInsertElement  // (vector, element, lane)
	OpShuffle        // (x, y) picks the lanes Indices of x followed by y
	OpSplat          // (element) in every lane
	OpFirstLanes     // (n i64) is the mask of the lanes below n, for any signed n
	OpAnyLane        // (mask) is an i1
	OpExtractValue
	OpInsertValue
	OpMatrixMul // (R×K, K×C) sums each element's products in order of k
	OpTranspose

	OpAlloca      // room for one Elem, or for (count) of them
	OpGEP         // (pointer, index...), stepping over Elem
	OpLoad        // (pointer)
	OpStore       // (value, pointer)
	OpMaskedLoad  // (pointer, mask): other lanes read as zero and touch no memory
	OpMaskedStore // (value, pointer, mask)
	OpGather      // (pointer, indices, mask): signed i32 or i64 indices count elements
	OpMemMove     // (to, from, bytes i64), which may overlap
	OpMemSet      // (to, byte i8, bytes i64)
	OpPrefetch    // (pointer, cache level i64 const from 1); never faults

	OpCall // (callee, argument...)
	OpPhi
	// OpOpaque is an instruction or constant of LLVM's that quern only passes
	// through; see [Text.Form]. If it is a direct call, Func is its callee.
	OpOpaque

	// Only trusted functions hold the following. All their integers are i64.

	OpCheck        // (ok i1, Fault const, x, y) panics unless ok
	OpCaches       // the sizes of the CPU's caches, for code that was made without knowing them
	OpArgs         // the current address of the call's block of arguments and results
	OpAlloc        // (bytes): zeroed, 64-byte aligned, lives until the call ends
	OpScratch      // (bytes): any contents, 64-byte aligned, lives until this instruction runs again on this thread, or its task ends
	OpThreads      // (brief) how many threads the call may use, for work that is brief if that is not 0
	OpFork         // (tasks) runs the code up to OpJoin once per task, in parallel, and gives the task's index
	OpJoin         // goes on once, when all tasks have arrived; no value made since the fork is used after it
	OpStorePointer // (value, pointer) stores a Go pointer with Go's write barrier
	OpCallback     // (index const) runs that piece of a twin's Go code, which talks through the block of arguments
	OpCountChecked // records that a guard chose the checked path
	OpRows         // (start, rows, bytes, written const)... is an i1: no written span overlaps another; see [RowSpan]
	// OpLookup (table, indices, entries const) picks a lane of table for each index. All lanes are
	// integers of one width. Entries is a power of two, and a longer table repeats after that many
	// lanes. An index that is not below it gives any value.
	OpLookup
	OpCompress // (x, bits): first the lanes of x whose bits are set, then any values; no higher bit may be set
	// OpDotSquare (sums, x, y) on <4 x i32> adds to lane 2i+j the eight products of the uint8
	// bytes of x's half i and the int8 bytes of y's half j.
	OpDotSquare
	OpDotSquareS // as OpDotSquare, with x's bytes signed too

	OpBr     // to Blocks[0]
	OpCondBr // (condition) to Blocks[0] if true, else Blocks[1]
	OpSwitch // (value, case...) to the block after Blocks[0], the default, that matches
	OpRet    // (result), or nothing
	OpUnreachable
	OpOpaqueBr // as OpOpaque, and ends a block

	// NumOps is the length of a table that is indexed by Op.
	NumOps
)

// A Fault is the panic that a failed [OpCheck] raises. The comments say what its
// operands x and y are.
type Fault = fault.Code

// The faults. Each has the text of Go's run-time error.
const (
	FaultIndex       = fault.Index       // s[x] with length y
	FaultSliceLen    = fault.SliceLen    // s[:x] with length y
	FaultSliceCap    = fault.SliceCap    // s[:x] with capacity y
	FaultSliceOrder  = fault.SliceOrder  // s[x:y]
	FaultSlice3Len   = fault.Slice3Len   // s[::x] with length y
	FaultSlice3Cap   = fault.Slice3Cap   // s[::x] with capacity y
	FaultSlice3Max   = fault.Slice3Max   // s[:x:y]
	FaultSlice3Order = fault.Slice3Order // s[x:y:]
	FaultConvert     = fault.Convert     // a slice of length y to an array of length x
	FaultDivide      = fault.Divide
	FaultShift       = fault.Shift
	FaultMakeLen     = fault.MakeLen
	FaultMakeCap     = fault.MakeCap
	FaultNil         = fault.Nil
	FaultAccess      = fault.Access      // built IR touches byte offset x of y bytes
	FaultUnreachable = fault.Unreachable // built IR reaches unreachable

	// FaultUnsigned is added to a fault whose x is an unsigned number.
	FaultUnsigned = fault.Unsigned
)

// MaxExits limits the numbers that [ExitFault] takes.
const MaxExits = fault.MaxExits

// ExitFault returns a fault that is no panic. The function stores the number, x and y as
// three words at an offset in its block of arguments, and returns.
func ExitFault(offset, number int) Fault { return fault.Exit(offset, number) }

// RowSpan is the number of operands of [OpRows] that describe one span of
// memory. With rows negative the span is the bytes at start. Otherwise start
// points at that many slice headers, and the span is the first bytes of each.
const RowSpan = 4
