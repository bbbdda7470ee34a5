//go:build !plan9 && !purego

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

#define GOROUTINE(r) MOVQ TLS, r; MOVQ 0(r)(TLS*1), r

#define PASS_ARGUMENTS \
	MOVQ c+0(FP), DX; MOVQ DX, 0(SP); \
	MOVQ args+8(FP), DX; MOVQ DX, 8(SP); \
	MOVQ callback+16(FP), DX; MOVQ DX, 16(SP)

// The locals are the arguments of detour or finish, Go's frame pointer at 40, and
// from 48 on StackFrameBytes with room to align them. The usual call takes no branch.
// R14 is the goroutine and X15 is zero on the way out, as doorStub's caller expects.
TEXT ·enter(SB), 0, $4208-24
	NO_LOCAL_POINTERS
	MOVQ c+0(FP), CX
	CMPB Code_mayDetour(CX), $0
	JNE ask
run:
	MOVQ BP, 40(SP)
	LEAQ (48+63)(SP), BP
	ANDQ $-64, BP
	MOVQ args+8(FP), AX
	MOVQ AX, const_FrameArgs(BP)
	MOVQ Code_caches(CX), AX
	MOVQ AX, const_FrameCaches(BP)
	CALL Code_entry(CX)
	TESTL AX, AX
	JNZ request
	XORPS X15, X15
	RET // which restores BP
request:
	MOVQ BP, 24(SP)
	MOVQ 40(SP), BP
	PASS_ARGUMENTS
	MOVL AX, 32(SP)
	CALL ·finish(SB)
done:
	GOROUTINE(R14)
	XORPS X15, X15
	RET
ask:
	PASS_ARGUMENTS
	CALL ·detour(SB)
	MOVQ c+0(FP), CX
	GOROUTINE(R14)
	MOVQ ·pollGuard(SB), AX
	TESTQ AX, AX
	CMOVQNE AX, R14
	CMPB 24(SP), $0
	JEQ run
	JMP done

TEXT ·doorStub(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ DX, c+0(FP)
	MOVQ AX, args+8(FP)
	MOVQ BX, callback+16(FP)
	JMP ·enter(SB)

// enterLeaf is enter with a frame of leafFrameBytes. The callback is there only for
// the code that a declined call goes to.
TEXT ·enterLeaf(SB), 0, $2160-24
	NO_LOCAL_POINTERS
	MOVQ c+0(FP), CX
	MOVQ args+8(FP), AX
	LEAQ (48+63)(SP), BP
	ANDQ $-64, BP
	MOVQ AX, const_FrameArgs(BP)
	CALL Code_entry(CX)
	TESTL AX, AX
	JNZ request
	XORPS X15, X15
	RET
request:
	MOVQ BP, 24(SP)
	LEAQ 2160(SP), BP
	PASS_ARGUMENTS
	MOVL AX, 32(SP)
	CALL ·finish(SB)
	GOROUTINE(R14)
	XORPS X15, X15
	RET

TEXT ·leafStub(SB), NOSPLIT|NOFRAME, $0-24
	MOVQ DX, c+0(FP)
	MOVQ AX, args+8(FP)
	MOVQ BX, callback+16(FP)
	JMP ·enterLeaf(SB)

TEXT ·doorStubs(SB), NOSPLIT, $0-16
	LEAQ ·doorStub(SB), AX
	MOVQ AX, general+0(FP)
	LEAQ ·leafStub(SB), AX
	MOVQ AX, leaf+8(FP)
	RET

TEXT ·resume(SB), NOSPLIT, $8-28
	NO_LOCAL_POINTERS
	MOVQ BP, 0(SP)
	MOVQ f+0(FP), BP
	MOVQ args+8(FP), AX
	MOVQ AX, const_FrameArgs(BP)
	GOROUTINE(R14)
	MOVQ limit+16(FP), AX
	TESTQ AX, AX
	CMOVQNE AX, R14
	CALL const_FrameResume(BP)
	MOVQ 0(SP), BP
	MOVL AX, ret+24(FP)
	RET

TEXT ·yield(SB), 0, $512-0
	NO_LOCAL_POINTERS
	RET

TEXT ·stackBounds(SB), NOSPLIT, $0-16
	GOROUTINE(CX)
	MOVQ guard_stackLow(CX), AX
	MOVQ guard_stackHigh(CX), DX
	MOVQ AX, low+0(FP)
	MOVQ DX, high+8(FP)
	RET

TEXT ·CPUID(SB), NOSPLIT, $0-24
	MOVL leaf+0(FP), AX
	MOVL subleaf+4(FP), CX
	CPUID
	MOVL AX, a+8(FP)
	MOVL BX, b+12(FP)
	MOVL CX, c+16(FP)
	MOVL DX, d+20(FP)
	RET

TEXT ·pause(SB), NOSPLIT, $0-0
	PAUSE
	RET

// The locals are callDirect's arguments and result, and from 32 on the argument
// registers: 9 integers, then 15 floats. DX is the function value.
TEXT ·funcStub(SB), NOSPLIT, $224-0
	NO_LOCAL_POINTERS
	MOVQ AX, 32(SP); MOVQ BX, 40(SP); MOVQ CX, 48(SP); MOVQ DI, 56(SP); MOVQ SI, 64(SP)
	MOVQ R8, 72(SP); MOVQ R9, 80(SP); MOVQ R10, 88(SP); MOVQ R11, 96(SP)
	CMPB direct_takesFloats(DX), $0
	JNE floats
call:
	MOVQ DX, 0(SP)
	LEAQ 32(SP), AX
	MOVQ AX, 8(SP)
	CALL ·callDirect(SB)
	MOVQ 16(SP), AX
	MOVQ AX, X0
	GOROUTINE(R14)
	XORPS X15, X15
	RET
floats:
	MOVSD X0, 104(SP); MOVSD X1, 112(SP); MOVSD X2, 120(SP); MOVSD X3, 128(SP); MOVSD X4, 136(SP)
	MOVSD X5, 144(SP); MOVSD X6, 152(SP); MOVSD X7, 160(SP); MOVSD X8, 168(SP); MOVSD X9, 176(SP)
	MOVSD X10, 184(SP); MOVSD X11, 192(SP); MOVSD X12, 200(SP); MOVSD X13, 208(SP); MOVSD X14, 216(SP)
	JMP call

TEXT ·funcStubAddress(SB), NOSPLIT, $0-8
	LEAQ ·funcStub(SB), AX
	MOVQ AX, ret+0(FP)
	RET
