package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/exec"
)

// This file writes the paths that leave for Go; package exec defines the protocol.

type failure struct {
	at    label
	check *mach.Instr
}

type poll struct{ at, back label }

const wordBytes = 8

func (e *encoder) leave(request exec.Request) {
	e.integer(0, uint64(request))
	e.put(inst{op: ret})
}

func (e *encoder) check(in *mach.Instr) {
	f := failure{e.newLabel(), in}
	e.failures = append(e.failures, f)
	e.branch(testOf(in).inverse(), f.at)
}

func (e *encoder) poll() {
	p := poll{e.newLabel(), e.newLabel()}
	e.polls = append(e.polls, p)
	e.x(ldr, exec.GuardOffset, scratch, guard)
	e.x(cmpSP, 0, scratch)
	e.branch(inst{op: bcond, mod: uint8(ls)}, p.at)
	e.bind(p.back)
}

// yield goes through code that all yields share, but resumes at an address of its
// own, by which the host tells requests apart.
func (e *encoder) yield(request exec.Request) {
	if e.suspend == 0 {
		e.suspend, e.resume = e.newLabel(), e.newLabel()
	}
	e.integer(scratch, uint64(request))
	for _, shared := range [...]label{e.suspend, e.resume} {
		e.x(adr, 2*instBytes, scratch2)
		e.jump(shared)
	}
}

func (e *encoder) coldPaths() {
	for _, f := range e.failures {
		e.bind(f.at)
		e.fail(f.check)
		e.describe(mach.Line{Pos: e.f.Pos(f.check)})
	}
	for _, p := range e.polls {
		e.bind(p.at)
		e.yield(exec.Poll)
		e.jump(p.back)
	}
	if e.suspend != 0 {
		e.suspendAndResume()
	}
	e.describe(mach.Line{})
}

func (e *encoder) fail(check *mach.Instr) {
	e.integer(scratch2, uint64(check.Imm))
	e.x(str, exec.FrameOperands, scratch2, frame)
	for i := 1; i <= 2; i++ {
		operand := check.Args[i]
		if operand.IsVirtual() {
			if c := e.f.Const(operand); c != nil {
				e.integer(scratch2, c.Bits)
			} else {
				e.access(inst{op: ldr, size: sizeD, regs: [4]uint8{scratch2, frame}, imm: int64(e.f.Slot(operand))})
			}
			operand = mach.Physical(mach.Int, scratch2)
		}
		e.access(inst{op: str, size: sizeD, regs: [4]uint8{numberOf(operand), frame}, imm: int64(exec.FrameOperands + i*wordBytes)})
	}
	e.leave(exec.Failed)
}

// suspendAndResume writes two routines. The first saves every register that the
// function uses, and returns the request in scratch to Go. The second restores
// them. Both find in scratch2 the address at which to go on.
func (e *encoder) suspendAndResume() {
	var saved []inst
	var offset int64
	for class, s := range [...]size{mach.Int: sizeD, mach.Vector: sizeQ} {
		for _, r := range allocatable[class] {
			if e.f.Used[class].Has(r.Number()) {
				offset += -offset & int64(s.bytes()-1)
				saved = append(saved, inst{size: s, regs: [4]uint8{numberOf(r)}, imm: offset})
				offset += int64(s.bytes())
			}
		}
	}
	area := e.f.Reserve(int(offset), vectorBytes)
	transfer := func(intOp, vectorOp mach.Op, base uint8) {
		e.integer(base, uint64(area))
		e.x(add, 0, base, frame, base)
		for _, in := range saved {
			if in.op, in.regs[1] = intOp, base; in.size == sizeQ {
				in.op = vectorOp
			}
			e.access(in)
		}
	}
	e.bind(e.suspend)
	e.x(str, exec.FrameResume, scratch2, frame)
	transfer(str, strV, scratch2)
	e.x(mov, 0, 0, scratch)
	e.put(inst{op: ret})
	e.bind(e.resume)
	transfer(ldr, ldrV, scratch)
	e.x(br, 0, scratch2)
}
