package x86

import "github.com/quern/quern/internal/backend/mach"

// These operations become instructions only when their registers are known. Some
// carry a form in Imm.
const (
	opBranch  = mach.FirstOp + iota // ends a block, on Cond
	opCheck                         // fails with fault Imm and the cold x and y, unless Cond
	opAdd                           // x + y, by add or lea
	opAddImm                        // x + Imm, likewise
	opSet                           // 1 if Cond, else 0
	opChoose                        // x if Cond, else y
	opDivide                        // x / y; Cond is a division
	opMulHigh                       // the upper half of x * y by form Imm
	opFMA                           // x*y + z by the forms from Imm on
	opPermute                       // lanes x of the table y, z by the forms from Imm on
	opConvert                       // the integer x as a float, by form Imm
	opGather                        // the lanes of mask x by form Imm; all if there is no x
	firstForm
)

// The kinds of division.
const (
	signedDivision = 1 << iota
	remainder
)

func (e *emitter) composite(in *mach.Instr) {
	dst, x, y, size := in.Dst, in.Args[0], in.Args[1], int(in.Size)
	switch in.Op {
	case opAdd:
		e.add(dst, x, y, size)
	case opAddImm:
		if dst == x {
			e.opImm(add.imm, size, dst, in.Imm)
		} else {
			e.put(inst{op: lea, size: size, regs: regs{dst, memory}, at: address{base: x, disp: int32(in.Imm)}})
		}
	case opSet:
		e.set(dst, condition(in.Cond))
	case opChoose:
		e.choose(dst, x, y, size, condition(in.Cond))
	case opDivide:
		e.divide(in)
	case opMulHigh:
		e.move(rax, x, 8)
		e.op(mach.Op(in.Imm), 8, y)
		e.move(dst, rdx, 8)
	case opFMA:
		e.fma(in)
	case opPermute:
		if dst == y {
			e.modified(in, mach.Op(in.Imm), regs{dst, x, in.Args[2]})
		} else {
			e.modified(in, mach.Op(in.Imm)+1, regs{dst, y, in.Args[2]})
		}
	case opConvert:
		e.clear(dst) // the conversion keeps dst's upper lanes, and would wait for them
		e.modified(in, mach.Op(in.Imm), regs{dst, dst, x})
	case opGather:
		e.gather(in)
	}
}

func (e *emitter) add(dst, x, y mach.Reg, size int) {
	if dst == y || x.IsVirtual() {
		x, y = y, x
	}
	switch {
	case dst == x:
		e.op(add.from, size, dst, y)
	case y.IsVirtual():
		e.move(dst, y, 8)
		e.op(add.from, size, dst, x)
	default:
		e.put(inst{op: lea, size: size, regs: regs{dst, memory}, at: address{base: x, index: y, scale: 1}})
	}
}

// set clears the register first, as setcc writes only its lowest byte.
func (e *emitter) set(dst mach.Reg, when condition) {
	if when < equalAndOrdered {
		e.setInt(dst, 0)
		e.op(set[when], 1, dst)
		return
	}
	unordered := e.newLabel()
	e.setInt(dst, int64(bit(when == notEqualOrUnordered)))
	e.jump(parity, unordered)
	e.op(set[equal+when-equalAndOrdered], 1, dst)
	e.bind(unordered)
}

func (e *emitter) choose(dst, x, y mach.Reg, size int, when condition) {
	if dst != y {
		x, when = y, when.not()
	}
	if when == notEqualOrUnordered {
		e.op(cmov[parity], size, dst, x)
		when = notEqual
	}
	e.op(cmov[when], size, dst, x)
}

// divide keeps a divisor of -1 from idiv, which traps on MIN / -1.
func (e *emitter) divide(in *mach.Instr) {
	y, size, result := in.Args[1], int(in.Size), rax
	if in.Cond&remainder != 0 {
		result = rdx
	}
	e.move(rax, in.Args[0], 8)
	if in.Cond&signedDivision == 0 {
		e.op(xor.from, 4, rdx, rdx)
		e.op(div, size, y)
		e.move(in.Dst, result, 8)
		return
	}
	ordinary, done := e.newLabel(), e.newLabel()
	e.opImm(cmp.imm, size, y, -1)
	e.jump(notEqual, ordinary)
	if result == rdx {
		e.op(xor.from, 4, rdx, rdx)
	} else {
		e.op(neg, size, rax)
	}
	e.jump(always, done)
	e.bind(ordinary)
	e.op([2]mach.Op{cdq, cqo}[size/8], 0)
	e.op(idiv, size, y)
	e.bind(done)
	e.move(in.Dst, result, 8)
}

// fma picks the form that overwrites the operand which the result shares a register with.
func (e *emitter) fma(in *mach.Instr) {
	const form132, form213, form231 = 0, 1, 2
	dst, x, y, z, forms := in.Dst, in.Args[0], in.Args[1], in.Args[2], mach.Op(in.Imm)
	if dst == y || isMemory(x) {
		x, y = y, x
	}
	switch {
	case dst == z:
		e.modified(in, forms+form231, regs{dst, x, y})
	case isMemory(y):
		e.modified(in, forms+form132, regs{dst, z, y})
	default:
		e.modified(in, forms+form213, regs{dst, y, z})
	}
}

// gather works on a copy of the mask, which the instruction clears.
func (e *emitter) gather(in *mach.Instr) {
	mask, size := in.Temp, int(in.Size)
	gather := inst{op: mach.Op(in.Imm), size: size, regs: regs{in.Dst, memory, mask}, at: addressOf(in)}
	switch {
	case in.Args[0] != 0:
		e.move(mask, in.Args[0], size)
	case mask.Class() == mach.Mask:
		e.op(kxnor, 0, mask, k0, k0)
	default:
		e.op(vpcmpeq[2], size, mask, mask, mask)
	}
	if mask.Class() == mach.Mask {
		gather.regs[2], gather.mask = 0, mask
	}
	e.clear(in.Dst)
	e.put(gather)
}
