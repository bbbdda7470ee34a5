package ir

import "strings"

// A signature is a rule for operand and result types that several ops share.
type signature uint8

const (
	sigOwn  signature = iota // the op has a rule of its own
	sigLeaf                  // not an instruction
	sigInt1                  // that many integer operands, all of the result's type
	sigInt2
	sigInt3
	sigFloat1 // likewise for floats
	sigFloat2
	sigFloat3
	sigCompare
	sigSelect
	sigConvert
)

type traits uint8

const (
	commutes traits = 1 << iota
	reads
	writes
	acts   // has an effect other than on memory
	traps  // is safe only behind the checks and branches that lead to it
	pinned // gives another result at another place or time
	ends
	trustedOnly
)

type opInfo struct {
	name   string // a name with a dot is an intrinsic, written as a call
	sig    signature
	traits traits
}

var ops = [NumOps]opInfo{
	OpInvalid:   {"invalid", sigLeaf, 0},
	OpConst:     {"constant", sigLeaf, 0},
	OpAggregate: {"aggregate", sigLeaf, 0},
	OpUndef:     {"undef", sigLeaf, 0},
	OpPoison:    {"poison", sigLeaf, 0},
	OpParam:     {"parameter", sigLeaf, 0},
	OpGlobal:    {"global", sigLeaf, 0},
	OpFunc:      {"function", sigLeaf, 0},

	OpAdd:        {"add", sigInt2, commutes},
	OpMul:        {"mul", sigInt2, commutes},
	OpAnd:        {"and", sigInt2, commutes},
	OpOr:         {"or", sigInt2, commutes},
	OpXor:        {"xor", sigInt2, commutes},
	OpSMin:       {"llvm.smin", sigInt2, commutes},
	OpSMax:       {"llvm.smax", sigInt2, commutes},
	OpUMin:       {"llvm.umin", sigInt2, commutes},
	OpUMax:       {"llvm.umax", sigInt2, commutes},
	OpSMulHigh:   {"quern.smulhigh", sigInt2, commutes},
	OpUMulHigh:   {"quern.umulhigh", sigInt2, commutes},
	OpSub:        {"sub", sigInt2, 0},
	OpShl:        {"shl", sigInt2, 0},
	OpLShr:       {"lshr", sigInt2, 0},
	OpAShr:       {"ashr", sigInt2, 0},
	OpSDiv:       {"sdiv", sigInt2, traps},
	OpUDiv:       {"udiv", sigInt2, traps},
	OpSRem:       {"srem", sigInt2, traps},
	OpURem:       {"urem", sigInt2, traps},
	OpAbs:        {"llvm.abs", sigInt1, 0},
	OpCtPop:      {"llvm.ctpop", sigInt1, 0},
	OpCtlz:       {"llvm.ctlz", sigInt1, 0},
	OpCttz:       {"llvm.cttz", sigInt1, 0},
	OpBSwap:      {"llvm.bswap", sigInt1, 0},
	OpBitReverse: {"llvm.bitreverse", sigInt1, 0},
	OpFShl:       {"llvm.fshl", sigInt3, 0},
	OpFShr:       {"llvm.fshr", sigInt3, 0},
	OpDot2:       {"quern.dot2", sigInt3, 0},
	OpDot4:       {"quern.dot4", sigInt3, 0},
	OpDot4S:      {"quern.dot4s", sigInt3, 0},
	OpDotPairs:   {"quern.dotpairs", sigInt3, 0},
	OpEvenBytes:  {"quern.evenbytes", sigInt1, 0},

	OpFAdd:      {"fadd", sigFloat2, commutes},
	OpFMul:      {"fmul", sigFloat2, commutes},
	OpMinimum:   {"llvm.minimum", sigFloat2, commutes},
	OpMaximum:   {"llvm.maximum", sigFloat2, commutes},
	OpFSub:      {"fsub", sigFloat2, 0},
	OpFDiv:      {"fdiv", sigFloat2, 0},
	OpFRem:      {"frem", sigFloat2, 0},
	OpCopySign:  {"llvm.copysign", sigFloat2, 0},
	OpMinNum:    {"llvm.minnum", sigFloat2, 0},
	OpMaxNum:    {"llvm.maxnum", sigFloat2, 0},
	OpPow:       {"llvm.pow", sigFloat2, 0},
	OpFNeg:      {"fneg", sigFloat1, 0},
	OpFAbs:      {"llvm.fabs", sigFloat1, 0},
	OpSqrt:      {"llvm.sqrt", sigFloat1, 0},
	OpFloor:     {"llvm.floor", sigFloat1, 0},
	OpCeil:      {"llvm.ceil", sigFloat1, 0},
	OpFTrunc:    {"llvm.trunc", sigFloat1, 0},
	OpRound:     {"llvm.round", sigFloat1, 0},
	OpRoundEven: {"llvm.roundeven", sigFloat1, 0},
	OpExp:       {"llvm.exp", sigFloat1, 0},
	OpExp2:      {"llvm.exp2", sigFloat1, 0},
	OpLog:       {"llvm.log", sigFloat1, 0},
	OpLog2:      {"llvm.log2", sigFloat1, 0},
	OpTanh:      {"llvm.tanh", sigFloat1, 0},
	OpErf:       {"quern.erf", sigFloat1, 0},
	OpSin:       {"llvm.sin", sigFloat1, 0},
	OpCos:       {"llvm.cos", sigFloat1, 0},
	OpFMA:       {"llvm.fma", sigFloat3, 0},
	OpFMulAdd:   {"llvm.fmuladd", sigFloat3, 0},

	OpICmp:   {"icmp", sigCompare, 0},
	OpFCmp:   {"fcmp", sigCompare, 0},
	OpSelect: {"select", sigSelect, 0},
	OpFreeze: {"freeze", sigOwn, 0},

	OpTrunc:         {"trunc", sigConvert, 0},
	OpZExt:          {"zext", sigConvert, 0},
	OpSExt:          {"sext", sigConvert, 0},
	OpFPTrunc:       {"fptrunc", sigConvert, 0},
	OpFPExt:         {"fpext", sigConvert, 0},
	OpFPToSI:        {"fptosi", sigConvert, 0},
	OpFPToUI:        {"fptoui", sigConvert, 0},
	OpSIToFP:        {"sitofp", sigConvert, 0},
	OpUIToFP:        {"uitofp", sigConvert, 0},
	OpBitcast:       {"bitcast", sigConvert, 0},
	OpPtrToInt:      {"ptrtoint", sigConvert, 0},
	OpIntToPtr:      {"inttoptr", sigConvert, 0},
	OpAddrSpaceCast: {"addrspacecast", sigConvert, 0},

	OpExtractElement: {"extractelement", sigOwn, 0},
	OpInsertElement:  {"insertelement", sigOwn, 0},
	OpShuffle:        {"shufflevector", sigOwn, 0},
	OpSplat:          {"quern.splat", sigOwn, 0},
	OpFirstLanes:     {"quern.firstlanes", sigOwn, 0},
	OpAnyLane:        {"llvm.vector.reduce.or", sigOwn, 0},
	OpExtractValue:   {"extractvalue", sigOwn, 0},
	OpInsertValue:    {"insertvalue", sigOwn, 0},
	OpMatrixMul:      {"quern.matrix.multiply", sigOwn, 0},
	OpTranspose:      {"quern.matrix.transpose", sigOwn, 0},

	OpAlloca:      {"alloca", sigOwn, pinned},
	OpGEP:         {"getelementptr", sigOwn, 0},
	OpLoad:        {"load", sigOwn, reads | traps},
	OpMaskedLoad:  {"quern.maskedload", sigOwn, reads | traps},
	OpGather:      {"quern.gather", sigOwn, reads | traps},
	OpStore:       {"store", sigOwn, writes | traps},
	OpMaskedStore: {"quern.maskedstore", sigOwn, writes | traps},
	OpMemSet:      {"llvm.memset", sigOwn, writes | traps},
	OpMemMove:     {"llvm.memmove", sigOwn, reads | writes | traps},
	OpCall:        {"call", sigOwn, reads | writes | traps},
	OpPrefetch:    {"quern.prefetch", sigOwn, acts},
	OpPhi:         {"phi", sigOwn, pinned},
	OpOpaque:      {"opaque", sigOwn, reads | writes | acts | traps | pinned},

	OpCheck:        {"quern.check", sigOwn, acts | trustedOnly},
	OpCountChecked: {"quern.countchecked", sigOwn, acts | trustedOnly},
	OpCaches:       {"quern.caches", sigOwn, pinned | trustedOnly},
	OpArgs:         {"quern.args", sigOwn, pinned | trustedOnly},
	OpAlloc:        {"quern.alloc", sigOwn, pinned | trustedOnly},
	OpScratch:      {"quern.scratch", sigOwn, pinned | trustedOnly},
	OpThreads:      {"quern.threads", sigOwn, pinned | trustedOnly},
	OpFork:         {"quern.fork", sigOwn, reads | writes | trustedOnly},
	OpJoin:         {"quern.join", sigOwn, reads | writes | trustedOnly},
	OpCallback:     {"quern.callback", sigOwn, reads | writes | trustedOnly},
	OpStorePointer: {"quern.storepointer", sigOwn, writes | trustedOnly},
	OpRows:         {"quern.rows", sigOwn, reads | trustedOnly},
	OpLookup:       {"quern.lookup", sigOwn, trustedOnly},
	OpCompress:     {"quern.compress", sigOwn, trustedOnly},
	OpDotSquare:    {"quern.dotsquare", sigOwn, trustedOnly},
	OpDotSquareS:   {"quern.dotsquares", sigOwn, trustedOnly},

	OpBr:          {"br", sigOwn, ends},
	OpCondBr:      {"br", sigOwn, ends},
	OpSwitch:      {"switch", sigOwn, ends},
	OpRet:         {"ret", sigOwn, ends},
	OpUnreachable: {"unreachable", sigOwn, ends},
	OpOpaqueBr:    {"opaque", sigOwn, reads | writes | ends},
}

// String returns the op's name in LLVM's text.
func (op Op) String() string {
	if op >= NumOps {
		op = OpInvalid
	}
	return ops[op].name
}

// IsIntrinsic reports whether LLVM's text writes op as a call.
func (op Op) IsIntrinsic() bool { return strings.Contains(op.String(), ".") }

func (op Op) is(any traits) bool { return op < NumOps && ops[op].traits&any != 0 }

// IsTerminator reports whether op ends a block.
func (op Op) IsTerminator() bool { return op.is(ends) }

// IsCommutative reports whether op's two operands may be exchanged.
func (op Op) IsCommutative() bool { return op.is(commutes) }

// IsConversion reports whether op turns one operand into another type.
func (op Op) IsConversion() bool { return ops[op].sig == sigConvert }

// IsLanewise reports whether op works on scalars, and on each lane of vectors alike.
func (op Op) IsLanewise() bool { return ops[op].sig > sigLeaf }

// ReadsMemory reports whether op's outcome may depend on memory.
func (op Op) ReadsMemory() bool { return op.is(reads) }

// WritesMemory reports whether op may change memory.
func (op Op) WritesMemory() bool { return op.is(writes) }

// HasEffect reports whether op must run even if its result is unused. It holds
// for trusted functions; elsewhere an op that [Op.MayTrap] can panic too.
func (op Op) HasEffect() bool { return op.is(writes | acts | ends) }

// MayTrap reports whether op is safe only behind the checks and branches that lead to it.
func (op Op) MayTrap() bool { return op.is(traps) }

// IsPure reports whether op's result depends on its operands alone, so that it
// may be shared, moved, or computed when it is not needed.
func (op Op) IsPure() bool { return !op.is(reads | writes | acts | traps | pinned | ends) }
