package arm64

import (
	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
)

// loopAlignment is the boundary, in bytes, at which inner loops start.
const loopAlignment = 16

// An encoder writes the instructions of one function.
type encoder struct {
	assembler
	f *mach.Func
	// foldsIncrements lets loads and stores advance their pointers.
	foldsIncrements bool

	failures []failure
	polls    []poll
	// suspend and resume are the code that all yields share, if there are any.
	suspend, resume label

	// lines describes each instruction, if a listing is wanted.
	lines   mach.Listing
	listing bool
}

func (be backend) Encode(f *mach.Func, listing bool) *mach.Code {
	e := be.encode(f, listing, false)
	if e.bytes() >= nearBytes {
		e = be.encode(f, listing, true)
	}
	return e.finish()
}

func (be backend) encode(f *mach.Func, listing, far bool) *encoder {
	count := 0
	for _, b := range f.Blocks {
		count += len(b.Instrs) + 1
	}
	e := &encoder{f: f, listing: listing, assembler: assembler{
		far: far, code: make([]inst, 0, count+count/4+64), places: make([]int, len(f.Blocks)+1), pooled: map[string]label{},
	}}
	// That saves decoding, which limits the older cores. Those with i8mm decode
	// enough, and split such an access into more steps than it replaces.
	e.foldsIncrements = !be.cpu.Has(target.Dot4)
	for _, b := range f.Blocks {
		e.block(b)
	}
	e.coldPaths()
	return e
}

func labelOf(b *mach.Block) label { return label(b.Index + 1) }

func (e *encoder) block(b *mach.Block) {
	for b.Align && len(e.code)*instBytes%loopAlignment != 0 {
		e.put(inst{op: nop})
	}
	e.describe(mach.Line{})
	e.bind(labelOf(b))
	line := mach.Line{Depth: b.Depth, Inner: b.Inner}
	succs := b.Succs
	for i := range b.Instrs {
		in := &b.Instrs[i]
		if in.Op == opBranch {
			test, taken := testOf(in), 0
			if succs[0].Index == b.Index+1 {
				test, taken = test.inverse(), 1
			}
			e.branch(test, labelOf(succs[taken]))
			succs = succs[1-taken:]
		} else {
			e.instr(in)
		}
		if e.listing {
			line.Pos = e.f.Pos(in)
			e.describe(line)
		}
	}
	if len(succs) > 0 && succs[0].Index != b.Index+1 {
		if e.jump(labelOf(succs[0])); succs[0].Inner != b.Inner {
			line.Inner = 0
		}
	}
	e.describe(line)
}

// describe gives the instructions that have no line yet this one.
func (e *encoder) describe(line mach.Line) {
	for e.listing && len(e.lines) < len(e.code) {
		e.lines = append(e.lines, line)
	}
}

func numberOf(r mach.Reg) uint8 { return uint8(r.Number()) }

// testOf returns the conditional branch for an opBranch or opCheck.
func testOf(in *mach.Instr) inst {
	if in.Args[0] == 0 {
		return inst{op: bcond, mod: in.Cond}
	}
	test := inst{op: cbz, full: in.Scale != 0, regs: [4]uint8{numberOf(in.Args[0])}}
	if cond(in.Cond) == ne {
		return test.inverse()
	}
	return test
}

func (e *encoder) instr(in *mach.Instr) {
	switch in.Op {
	case mach.OpMove:
		op := mov
		if in.Dst.Class() == mach.Vector {
			op = movV
		}
		e.x(op, 0, numberOf(in.Dst), numberOf(in.Args[0]))
	case mach.OpConstant:
		e.constant(in.Dst, e.f.Const(in.Args[0]))
	case mach.OpLoadFrame:
		e.frameAccess(ldr, ldrV, in.Dst, in)
	case mach.OpStoreFrame:
		e.frameAccess(str, strV, in.Args[0], in)
	case mach.OpPoll:
		e.poll()
	case mach.OpYield:
		e.yield(exec.Request(in.Imm))
	case mach.OpReturn:
		e.leave(exec.Request(in.Imm))
	case opCheck:
		e.check(in)
	case opBlend:
		e.blend(in)
	case addImm, subImm:
		if add := plain(in); !e.foldsIncrements || !e.advance(add) {
			e.put(add)
		}
	case ldr, str, ldrV, strV:
		e.access(plain(in))
	case prfm:
		hint := plain(in)
		hint.regs = [4]uint8{2 * uint8(in.Disp-1), hint.regs[0], hint.regs[1]}
		e.put(hint)
	default:
		e.put(plain(in))
	}
}

// plain converts an instruction whose registers are its result and its arguments
// in order. A tied argument comes first, and is the result's register.
func plain(in *mach.Instr) inst {
	out := inst{op: in.Op, size: size(in.Size), full: in.Scale != 0, mod: in.Cond, imm: in.Imm}
	regs := out.regs[:]
	if in.Dst != 0 && in.Tied == 0 {
		regs[0], regs = numberOf(in.Dst), regs[1:]
	}
	for i := range regs {
		regs[i] = numberOf(in.Args[i])
	}
	return out
}

func (e *encoder) constant(r mach.Reg, c *mach.Const) {
	switch {
	case r.Class() == mach.Vector:
		e.vector(numberOf(r), c)
	case c.Data != "":
		e.addressOf(numberOf(r), e.pool(c.Data))
	default:
		e.integer(numberOf(r), c.Bits)
	}
}

func (e *encoder) frameAccess(intOp, vectorOp mach.Op, r mach.Reg, in *mach.Instr) {
	access := inst{op: intOp, size: sizeD, regs: [4]uint8{numberOf(r), frame}, imm: int64(in.Disp)}
	if r.Class() == mach.Vector {
		access.op, access.size = vectorOp, sizeOf(int(in.Size))
	}
	e.access(access)
}

// blend picks the instruction that overwrites the operand which the allocator chose.
func (e *encoder) blend(in *mach.Instr) {
	mask, x, y := numberOf(in.Args[0]), numberOf(in.Args[1]), numberOf(in.Args[2])
	out := inst{op: bsl, full: in.Scale != 0, regs: [4]uint8{mask, x, y}}
	switch numberOf(in.Dst) {
	case y:
		out.op, out.regs = bit, [4]uint8{y, x, mask}
	case x:
		out.op, out.regs = bif, [4]uint8{x, y, mask}
	}
	e.put(out)
}

func (e *encoder) finish() *mach.Code {
	code := &mach.Code{Image: exec.Image{Text: e.link()}, Listing: e.lines, DataOffset: len(e.code) * instBytes}
	if !e.listing {
		return code
	}
	// Labels at one place share a name.
	named := map[int]label{}
	for i := range e.code {
		if in := &e.code[i]; in.op >= jump && in.op <= cbnz {
			place := e.places[in.to] / instBytes
			if named[place] == 0 {
				named[place], e.lines[place].Label = in.to, in.to.String()
			}
			in.to = named[place]
		}
		e.lines[i].Offset, e.lines[i].Text = i*instBytes, e.code[i].String()
	}
	return code
}
