//go:build !plan9 && !purego

#include "go_asm.h"
#include "funcdata.h"
#include "textflag.h"

// The assembler uses R27 for long offsets, so the guard is the last register set.

#define SYNCHRONIZE_IF_YOUNG \
	MOVW ·youngCode(SB), R1; \
	CBZW R1, 2(PC); \
	ISB $15

#define PASS_ARGUMENTS \
	MOVD c+0(FP), R1; MOVD R1, 8(RSP); \
	MOVD args+8(FP), R1; MOVD R1, 16(RSP); \
	MOVD callback+16(FP), R1; MOVD R1, 24(RSP)

// The locals are the arguments of detour or finish, and from 48 on StackFrameBytes
// with room to align them. The usual call takes no branch.
TEXT ·enter(SB), 0, $4208-24
	NO_LOCAL_POINTERS
	MOVD c+0(FP), R2
	MOVBU Code_mayDetour(R2), R0
	CBNZ R0, ask
run:
	ADD $(48+63), RSP, R26
	AND $-64, R26
	MOVD args+8(FP), R0
	MOVD R0, const_FrameArgs(R26)
	MOVD Code_caches(R2), R0
	MOVD R0, const_FrameCaches(R26)
	MOVD Code_entry(R2), R0
	SYNCHRONIZE_IF_YOUNG
	MOVD ·pollGuard(SB), R1
	CMP $0, R1
	CSEL EQ, g, R1, R27
	CALL (R0)
	CBNZW R0, request
	RET
request:
	PASS_ARGUMENTS
	MOVD R26, 32(RSP)
	MOVW R0, 40(RSP)
	CALL ·finish(SB)
	RET
ask:
	PASS_ARGUMENTS
	CALL ·detour(SB)
	MOVD c+0(FP), R2
	MOVBU 32(RSP), R0
	CBZ R0, run
	RET

TEXT ·doorStub(SB), NOSPLIT|NOFRAME, $0-24
	MOVD R26, c+0(FP)
	MOVD R0, args+8(FP)
	MOVD R1, callback+16(FP)
	JMP ·enter(SB)

TEXT ·doorStubs(SB), NOSPLIT, $0-16
	MOVD $·doorStub(SB), R0
	MOVD R0, general+0(FP)
	MOVD R0, leaf+8(FP)
	RET

TEXT ·resume(SB), NOSPLIT, $8-28
	NO_LOCAL_POINTERS
	MOVD f+0(FP), R26
	MOVD args+8(FP), R0
	MOVD R0, const_FrameArgs(R26)
	MOVD const_FrameResume(R26), R0
	SYNCHRONIZE_IF_YOUNG
	MOVD limit+16(FP), R1
	CMP $0, R1
	CSEL EQ, g, R1, R27
	CALL (R0)
	MOVW R0, ret+24(FP)
	RET

TEXT ·yield(SB), 0, $512-0
	NO_LOCAL_POINTERS
	RET

TEXT ·stackBounds(SB), NOSPLIT, $0-16
	MOVD guard_stackLow(g), R0
	MOVD guard_stackHigh(g), R1
	MOVD R0, low+0(FP)
	MOVD R1, high+8(FP)
	RET

TEXT ·pause(SB), NOSPLIT, $0-0
	ISB $15
	RET

TEXT ·cacheType(SB), NOSPLIT, $0-8
	MRS CTR_EL0, R0
	MOVD R0, ret+0(FP)
	RET

TEXT ·cleanDataLine(SB), NOSPLIT, $0-8
	MOVD at+0(FP), R0
	DC CVAU, R0
	RET

TEXT ·invalidateInstructionLine(SB), NOSPLIT, $0-8
	MOVD at+0(FP), R0
	WORD $0xd50b7520 // ic ivau, x0
	RET

TEXT ·awaitCaches(SB), NOSPLIT, $0-0
	DSB $11 // ish
	ISB $15
	RET

// The locals are callDirect's arguments and result, and from 40 on the argument
// registers: 16 integers, then 16 floats. R26 is the function value.
TEXT ·funcStub(SB), NOSPLIT, $288-0
	NO_LOCAL_POINTERS
	STP (R0, R1), 40(RSP); STP (R2, R3), 56(RSP); STP (R4, R5), 72(RSP); STP (R6, R7), 88(RSP)
	STP (R8, R9), 104(RSP); STP (R10, R11), 120(RSP); STP (R12, R13), 136(RSP); STP (R14, R15), 152(RSP)
	FSTPD (F0, F1), 168(RSP); FSTPD (F2, F3), 184(RSP); FSTPD (F4, F5), 200(RSP); FSTPD (F6, F7), 216(RSP)
	FSTPD (F8, F9), 232(RSP); FSTPD (F10, F11), 248(RSP); FSTPD (F12, F13), 264(RSP); FSTPD (F14, F15), 280(RSP)
	ADD $40, RSP, R0
	STP (R26, R0), 8(RSP)
	CALL ·callDirect(SB)
	MOVD 24(RSP), R0
	FMOVD R0, F0
	RET

TEXT ·funcStubAddress(SB), NOSPLIT, $0-8
	MOVD $·funcStub(SB), R0
	MOVD R0, ret+0(FP)
	RET
