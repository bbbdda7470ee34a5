package x86

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/exec"
)

// An emitter turns a function with physical registers into instructions.
type emitter struct {
	assembler
	f     *mach.Func
	stubs []stub
	exit  label // returns the request in eax
}

// A stub is the rare path of a check or a poll, which goes after all blocks.
type stub struct {
	in          *mach.Instr
	entry, back label
}

// Encode implements [mach.Backend].
func (b *Backend) Encode(f *mach.Func, listing bool) *mach.Code {
	e := &emitter{f: f}
	e.listing = listing
	count := 0
	for _, block := range f.Blocks {
		count += len(block.Instrs)
	}
	e.code, e.labels = make([]byte, 0, 8*count), make([]point, len(f.Blocks))
	e.exit = e.newLabel()

	var loopEnd label
	for i, block := range f.Blocks {
		if block.Align {
			loopEnd = e.newLabel()
			e.alignLoop(loopEnd)
		}
		e.block(block)
		if loopEnd != 0 && (i+1 == len(f.Blocks) || f.Blocks[i+1].Inner != block.Inner) {
			e.bind(loopEnd)
			loopEnd = 0
		}
	}
	for _, s := range e.stubs {
		e.stub(s)
	}
	if len(e.stubs) > 0 {
		e.line = mach.Line{}
		e.bind(e.exit)
		e.leave()
	}
	return e.finish()
}

func labelOf(b *mach.Block) label { return label(b.Index + 1) }

func (e *emitter) block(b *mach.Block) {
	e.bind(labelOf(b))
	e.line.Depth, e.line.Inner = b.Depth, b.Inner
	var compared *mach.Instr // what the flags tell
	for i := range b.Instrs {
		in := &b.Instrs[i]
		if e.listing {
			e.line.Pos = e.f.Pos(in)
		}
		if in.Op != opBranch && !repeats(in, compared) {
			e.instr(in)
		}
		compared = flagsAfter(in, compared)
	}
	if len(b.Succs) == 0 {
		return
	}
	next := b.Succs[len(b.Succs)-1]
	if len(b.Succs) == 2 {
		when, taken := condition(b.Instrs[len(b.Instrs)-1].Cond), b.Succs[0]
		if taken.Index == b.Index+1 || next.Index != b.Index+1 && next.Depth > taken.Depth {
			when, taken, next = when.not(), next, taken
		}
		e.jump(when, labelOf(taken))
	}
	if next.Index != b.Index+1 {
		e.jump(always, labelOf(next))
	}
}

// repeats reports whether in is a comparison whose outcome the flags hold already.
func repeats(in, compared *mach.Instr) bool {
	return compared != nil && in.Op == compared.Op && in.Size == compared.Size && in.Args == compared.Args && in.Imm == compared.Imm
}

// flagsAfter returns the comparison of registers that the flags tell after in, or nil.
func flagsAfter(in, compared *mach.Instr) *mach.Instr {
	switch in.Op {
	case cmp.from, cmp.imm, testImm, vucomi[2], vucomi[3]:
		if in.Args[baseArg] == 0 {
			return in
		}
	case opChoose, opSet, opCheck, mach.OpMove, mach.OpConstant, mach.OpLoadFrame:
		if compared != nil && (in.Dst == 0 || !slices.Contains(compared.Args[:], in.Dst)) {
			return compared
		}
	}
	return nil
}

func (e *emitter) instr(in *mach.Instr) {
	switch size := int(in.Size); in.Op {
	case mach.OpMove:
		e.move(in.Dst, in.Args[0], size)
	case mach.OpConstant:
		e.materialize(in.Dst, e.f.Const(in.Args[0]), size)
	case mach.OpLoadFrame:
		e.load(in.Dst, frame(in.Disp), size)
	case mach.OpStoreFrame:
		e.store(frame(in.Disp), in.Args[0], size)
	case mach.OpPoll:
		e.put(inst{op: cmp.from, size: 8, regs: regs{rsp, memory}, at: address{base: guardRegister, disp: exec.GuardOffset}})
		e.jumpToStub(belowOrEqual, in)
	case mach.OpYield:
		e.yield(in, exec.Request(in.Imm))
	case mach.OpArgument:
	case mach.OpReturn:
		e.placeResults(in.Args[:])
		e.setInt(rax, in.Imm)
		e.leave()
	case opCheck:
		e.jumpToStub(condition(in.Cond).not(), in)
	default:
		if in.Op < firstForm {
			e.composite(in)
		} else {
			e.plain(in)
		}
	}
}

// plain emits an instruction that is one form: its operands are the result, then
// the sources but for a tied one.
func (e *emitter) plain(in *mach.Instr) {
	x, y, z := in.Args[0], in.Args[1], in.Args[2]
	op := in.Op
	switch commutes := in.Memory&firstTwo == firstTwo || in.Tied == firstTwo; {
	case op == cmp.from && isMemory(x):
		op = cmp.to
	case op == cmp.imm && in.Imm == 0 && !isMemory(x):
		op, y = test, x // shorter, with the same flags
	case commutes && (isMemory(x) || in.Tied != 0 && y == in.Dst):
		x, y = y, x
	}
	switch {
	case in.Dst == 0:
		e.modified(in, op, regs{x, y, z})
	case in.Tied != 0:
		e.modified(in, op, regs{in.Dst, y, z})
	default:
		e.modified(in, op, regs{in.Dst, x, y, z})
	}
}

func isMemory(r mach.Reg) bool { return r == memory || r.IsVirtual() }

func addressOf(in *mach.Instr) address {
	return address{base: in.Args[baseArg], index: in.Args[indexArg], scale: in.Scale, disp: in.Disp}
}

// modified emits a form with in's size, address, immediate and mask.
func (e *emitter) modified(in *mach.Instr, op mach.Op, operands regs) {
	e.resolved(inst{op: op, size: int(in.Size), regs: operands, at: addressOf(in), imm: in.Imm, mask: in.Args[maskArg], how: modifiers(in.Cond)})
}

// op emits a form on registers, of which one may be virtual.
//
//go:noinline
func (e *emitter) op(op mach.Op, size int, operands ...mach.Reg) {
	in := inst{op: op, size: size}
	copy(in.regs[:], operands)
	e.resolved(in)
}

func (e *emitter) opImm(op mach.Op, size int, r mach.Reg, imm int64) {
	e.resolved(inst{op: op, size: size, regs: regs{r}, imm: imm})
}

// resolved emits in, reading a virtual register from its slot or the pool.
func (e *emitter) resolved(in inst) {
	for i, r := range in.regs {
		if !r.IsVirtual() {
			continue
		}
		in.regs[i] = memory
		c, f := e.f.Const(r), formOf(in.op)
		switch size := f.memoryBytes(in.size); {
		case c == nil:
			in.at = frame(e.f.Slot(r))
		case size == 64 && c.Data == "" && c.Elem <= f.broadcastBytes():
			in.at, in.how = e.constant(constantBytes(c, f.broadcastBytes())), in.how|broadcasting
		default:
			in.at = e.constant(constantBytes(c, size))
		}
	}
	e.put(in)
}

// constantBytes returns the first size bytes of a register that holds c.
func constantBytes(c *mach.Const, size int) string {
	if c.Data != "" {
		return (c.Data + strings.Repeat("\x00", max(size-len(c.Data), 0)))[:size]
	}
	elem := c.Elem
	if elem == 0 {
		elem = 8
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], c.Bits)
	return strings.Repeat(string(word[:elem]), max(size/elem, 1))[:size]
}

func frame(offset int32) address { return address{base: frameRegister, disp: offset} }

// move copies a register, or what a virtual one stands for. It keeps the flags.
func (e *emitter) move(to, from mach.Reg, size int) {
	switch {
	case to == from:
	case from.IsVirtual() && e.f.Const(from) != nil:
		e.materialize(to, e.f.Const(from), size)
	case from.IsVirtual():
		e.load(to, frame(e.f.Slot(from)), size)
	case to.Class() == mach.Int:
		e.op(mov, 8, to, from)
	case to.Class() == mach.Mask:
		e.op(kmov, 0, to, from)
	default:
		e.op(vmovaps, max(size, 16), to, from)
	}
}

// transferOps returns the forms that load and store a register of at least 4 bytes.
func transferOps(class mach.Class, size int) (load, store mach.Op) {
	switch {
	case class == mach.Int:
		return mov, movStore
	case class == mach.Mask:
		return kmov, kmovStore
	case size == 4:
		return vmovss, vmovssStore
	case size == 8:
		return vmovsd, vmovsdStore
	}
	return vmovups, vmovupsStore
}

func (e *emitter) load(r mach.Reg, at address, size int) {
	op, _ := transferOps(r.Class(), size)
	e.put(inst{op: op, size: size, regs: regs{r, memory}, at: at})
}

func (e *emitter) store(at address, r mach.Reg, size int) {
	_, op := transferOps(r.Class(), size)
	e.put(inst{op: op, size: size, regs: regs{memory, r}, at: at})
}

// setInt loads an integer with the shortest instruction that keeps the flags.
func (e *emitter) setInt(r mach.Reg, n int64) {
	switch {
	case uint64(n) <= math.MaxUint32:
		e.opImm(movImm32, 4, r, n)
	case fitsInt32(n):
		e.opImm(movImm, 8, r, n)
	default:
		e.opImm(movabs, 8, r, n)
	}
}

func (e *emitter) materialize(r mach.Reg, c *mach.Const, size int) {
	switch class := r.Class(); {
	case class == mach.Int && c.Data != "":
		e.put(inst{op: lea, size: 8, regs: regs{r, memory}, at: e.constant(c.Data)})
	case class == mach.Int:
		e.setInt(r, int64(c.Bits))
	case class == mach.Vector && c.Data == "" && c.Bits == 0:
		e.clear(r)
	case class == mach.Vector && c.Data == "" && size > 8:
		elem := max(c.Elem, 4)
		e.put(inst{op: vbroadcast.at(elem), size: size, regs: regs{r, memory}, at: e.constant(constantBytes(c, elem))})
	default:
		e.load(r, e.constant(constantBytes(c, size)), size)
	}
}

// clear zeroes a vector register in a way that does not wait for its old value.
func (e *emitter) clear(r mach.Reg) { e.op(vxor[0], 16, r, r, r) }

func (e *emitter) jumpToStub(when condition, in *mach.Instr) {
	s := stub{in, e.newLabel(), e.newLabel()}
	e.jump(when, s.entry)
	e.bind(s.back)
	e.stubs = append(e.stubs, s)
}

func (e *emitter) stub(s stub) {
	if e.listing {
		e.line = mach.Line{Pos: e.f.Pos(s.in)}
	}
	e.bind(s.entry)
	if s.in.Op == mach.OpPoll {
		e.yield(s.in, exec.Poll)
		e.jump(always, s.back)
		return
	}
	if e.f.Shortcut {
		e.setInt(rax, 0)
		e.jump(always, e.exit)
		return
	}
	// Nothing is resumed, so rax is free once the operands in registers are out.
	operand := func(i int) address { return frame(exec.FrameOperands + 8*int32(i)) }
	for i, r := range s.in.Args[:2] {
		if !r.IsVirtual() {
			e.store(operand(i+1), r, 8)
		}
	}
	for i, r := range s.in.Args[:2] {
		if r.IsVirtual() {
			e.move(rax, r, 8)
			e.store(operand(i+1), rax, 8)
		}
	}
	e.put(inst{op: movImm, size: 8, regs: regs{memory}, at: operand(0), imm: s.in.Imm})
	e.setInt(rax, int64(exec.Failed))
	e.jump(always, e.exit)
}

// yield hands a request to Go, and goes on when that is served.
func (e *emitter) yield(in *mach.Instr, request exec.Request) {
	saves, resume := e.f.Saves(in), e.newLabel()
	for _, s := range saves {
		e.store(frame(s.Offset), s.Reg, int(s.Size))
	}
	e.put(inst{op: lea, size: 8, regs: regs{rax, memory}, at: address{label: resume}})
	e.store(frame(exec.FrameResume), rax, 8)
	e.setInt(rax, int64(request))
	e.leave()
	e.bind(resume)
	for _, s := range saves {
		e.load(s.Reg, frame(s.Offset), int(s.Size))
	}
}

func (e *emitter) leave() {
	if e.f.VectorSize > 16 {
		e.op(vzeroupper, 0)
	}
	if e.f.Shortcut {
		e.clear(zeroRegister)
	}
	e.op(ret, 0)
}
