package x86

import "github.com/quern/quern/internal/backend/mach"

// An alu holds the forms of one arithmetic instruction: from a register or
// memory, to memory, and with an immediate.
type alu struct{ from, to, imm mach.Op }

func defALU(name, from, to, digit string) alu {
	return alu{
		def(name+" r,r", "rm L.w "+from),
		def(name+" r,r", "mr L.w "+to),
		def(name+" r,I", "mi L.w.s 81 "+digit),
	}
}

// Moves.
var (
	mov      = def("mov r,r", "rm L.w 8B")
	movStore = def("mov r,r", "mr L.w 89")
	movImm   = def("mov r,I", "mi L.w C7 /0")
	movImm32 = def("mov d,I", "oi L B8")
	movabs   = def("movabs Q,I", "oi L.W1 B8")
	lea      = def("lea r,a", "rm L 8D")
	// By the size of the source. A 32-bit move clears the upper half.
	movzx = bySize{def("movzx d,b", "rm L.0F B6"), def("movzx d,w", "rm L.0F B7"), def("mov d,d", "rm L 8B"), def("mov Q,Q", "rm L.W1 8B")}
	movsx = bySize{def("movsx Q,b", "rm L.0F.W1 BE"), def("movsx Q,w", "rm L.0F.W1 BF"), def("movsxd Q,d", "rm L.W1 63"), movzx[3]}

	prefetch = [3]mach.Op{def("prefetcht0 a1", "m L.0F 18 /1"), def("prefetcht1 a1", "m L.0F 18 /2"), def("prefetcht2 a1", "m L.0F 18 /3")}
)

// Arithmetic.
var (
	add = defALU("add", "03", "01", "/0")
	or  = defALU("or", "0B", "09", "/1")
	and = defALU("and", "23", "21", "/4")
	sub = defALU("sub", "2B", "29", "/5")
	xor = defALU("xor", "33", "31", "/6")
	cmp = defALU("cmp", "3B", "39", "/7")

	adcImm  = def("adc r,I", "mi L.w.s 81 /2")
	test    = def("test r,r", "mr L.w 85")
	testImm = def("test r,I", "mi L.w F7 /0")
	not     = def("not r", "m L.w F7 /2")
	neg     = def("neg r", "m L.w F7 /3")
	mulWide = def("mul r", "m L.w F7 /4")
	imul    = def("imul r,r", "rm L.0F AF")
	imulImm = def("imul r,r,I", "rmi L.s 69")
	// The signed mulWide.
	imulWide = def("imul r", "m L.w F7 /5")
	div      = def("div r", "m L.w F7 /6")
	idiv     = def("idiv r", "m L.w F7 /7")
	cdq      = def("cdq", "- L 99")
	cqo      = def("cqo", "- L.W1 99")

	shl    = def("shl r,i", "mi L.w C1 /4")
	shr    = def("shr r,i", "mi L.w C1 /5")
	sar    = def("sar r,i", "mi L.w C1 /7")
	shlx   = def("shlx r,r,r", "rmv V.66.0F38 F7")
	shrx   = def("shrx r,r,r", "rmv V.F2.0F38 F7")
	sarx   = def("sarx r,r,r", "rmv V.F3.0F38 F7")
	rorx   = def("rorx r,r,i", "rmi V.F2.0F3A F0")
	andn   = def("andn r,r,r", "rvm V.0F38 F2")
	bzhi   = def("bzhi r,r,r", "rmv V.0F38 F5")
	popcnt = def("popcnt r,r", "rm L.F3.0F B8")
	tzcnt  = def("tzcnt r,r", "rm L.F3.0F BC")
	lzcnt  = def("lzcnt r,r", "rm L.F3.0F BD")
	bswap  = def("bswap r", "o L.0F C8")
)

// Conditions and control. Jumps are sized by the linker.
var (
	cmov = defConditions("cmov", " r,r", "rm L.0F 4", "")
	set  = defConditions("set", " b", "m L.0F 9", " /0")
	ret  = def("ret", "- L C3")
)

func defConditions(name, operands, encoding, digit string) (ops [16]mach.Op) {
	for c, suffix := range conditionNames {
		ops[c] = def(name+suffix+operands, encoding+"0123456789ABCDEF"[c:c+1]+digit)
	}
	return ops
}
