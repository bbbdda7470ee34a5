package arm64

import "github.com/quern/quern/internal/backend/mach"

// The operations. All but the first three are single instructions, described in [forms].
const (
	// opBranch ends a block. It tests the flags, or compares Args[0] with zero.
	opBranch = mach.FirstOp + iota
	// opCheck raises the fault Imm with Args[1] and Args[2], unless a test like opBranch's holds.
	opCheck
	// opBlend takes the bits of Args[1] where Args[0] has ones, and else those of Args[2].
	opBlend

	// Integers.
	add
	sub
	and
	bic
	orr
	orn
	eor
	eon
	addExtended
	addImm
	subImm
	andImm
	orrImm
	eorImm
	mov
	movz
	movn
	movk
	mul
	madd
	msub
	smulh
	umulh
	sdiv
	udiv
	lsl
	lsr
	asr
	lslImm
	ubfx
	sbfx
	lsrImm
	asrImm
	extr
	clz
	rbit
	revW
	revX

	// Flags and branches.
	cmp
	cmpImm
	cmnImm
	cmpSP
	tstImm
	ccmp
	csel
	csinc
	csinv
	csneg
	jump
	bcond
	cbz
	cbnz
	br
	adr
	ret
	nop

	// Memory.
	ldrb
	ldrh
	ldr
	ldrsb
	ldrsh
	ldrsw
	strb
	strh
	str
	ldrV
	strV
	prfm
	ldp
	stp
	ldpV
	stpV
	ldrLiteral
	ld1r
	ld1Lane
	st1Lane

	// Scalar floats.
	fadd
	fsub
	fmul
	fdiv
	fmax
	fmin
	fmaxnm
	fminnm
	fmadd
	fmsub
	fabs
	fneg
	fsqrt
	frintn
	frintp
	frintm
	frintz
	fcmp
	fcmpZero
	fcsel
	fcvtToH
	fcvtToS
	fcvtToD
	scvtf
	ucvtf
	fmovFromGPR
	fcvtzs
	fcvtzu
	fmovToGPR

	// Vectors of floats.
	faddV
	fsubV
	fmulV
	fdivV
	fabdV
	fmaxV
	fminV
	fmaxnmV
	fminnmV
	fmla
	fmls
	fcmeq
	fcmge
	fcmgt
	fmulLane
	fmlaLane
	fmlsLane
	fabsV
	fnegV
	fsqrtV
	frintnV
	frintpV
	frintmV
	frintzV
	scvtfV
	ucvtfV
	fcvtzsV
	fcvtzuV
	fcvtl
	fcvtn

	// Vectors of integers. Where lanes widen or narrow, size is that of the narrow
	// ones, and full picks the upper half of their register.
	addV
	subV
	mulV
	mla
	mls
	smax
	smin
	umax
	umin
	umaxp
	sshl
	ushl
	cmeq
	cmgt
	cmge
	cmhi
	cmhs
	cmtst
	mulLane
	mlaLane
	mlsLane
	absV
	negV
	clzV
	cnt
	rbitV
	mvnV
	andV
	bicV
	orrV
	ornV
	eorV
	bsl
	bit
	bif
	shlV
	uqshl
	sshr
	ushr
	sshll
	ushll
	xtn
	sqxtn
	smull
	umull
	smlal
	umlal
	saddw
	uaddw
	uaddlp
	sadalp
	addAcross
	sdot
	usdot
	smmla
	usmmla
	sdotLane
	usdotLane
	sudotLane

	// Lanes.
	movV
	movi
	moviMask
	dupGPR
	dupLane
	dupScalar
	insGPR
	insLane
	umov
	zip1
	zip2
	uzp1
	uzp2
	trn1
	trn2
	rev16
	rev32
	rev64
	ext
	tbl
	tbx

	numOps
)
