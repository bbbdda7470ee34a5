package mach

import (
	"slices"

	"github.com/quern/quern/ir"
)

// A Class is a kind of register.
type Class uint8

// The classes.
const (
	Int    Class = iota
	Vector       // scalar floats too
	Mask         // AVX-512's predicate registers
	NumClasses
)

const (
	classRegs        = 32 // the most registers that a class may have
	maxRegisterBytes = 64
)

// A Reg is a physical or a virtual register. The zero Reg is none.
type Reg int32

const firstVirtual = Reg(NumClasses+1) * classRegs

// Physical returns the register of a class that has this number in encodings.
func Physical(class Class, number int) Reg { return Reg(class+1)*classRegs + Reg(number) }

// IsVirtual reports whether r is a virtual register.
func (r Reg) IsVirtual() bool { return r >= firstVirtual }

// Class returns a physical register's class.
func (r Reg) Class() Class { return Class(r/classRegs - 1) }

// Number returns a physical register's number in encodings.
func (r Reg) Number() int { return int(r % classRegs) }

// A RegSet is a set of the physical registers of one class, by number.
type RegSet uint32

// SetOf returns the set of these physical registers.
func SetOf(regs ...Reg) RegSet {
	var set RegSet
	for _, r := range regs {
		set |= 1 << r.Number()
	}
	return set
}

// Has reports whether the register with this number is in s.
func (s RegSet) Has(number int) bool { return s>>number&1 != 0 }

// An Op says what an [Instr] does. A back end numbers its own from [FirstOp].
type Op uint16

// The operations that the shared stages emit and every back end encodes. The
// first four must leave the condition flags alone, as the allocator puts them
// anywhere. Size is the number of bytes that they move.
const (
	opDeleted    Op = iota
	OpMove          // Dst = Args[0], of the same class
	OpConstant      // Dst = the constant Args[0], which stays virtual; see [Func.Const]
	OpLoadFrame     // Dst = the frame at Disp
	OpStoreFrame    // the frame at Disp = Args[0]
	OpPoll          // yields if Go wants the thread back; keeps all registers but the flags
	OpYield         // makes the request Imm of the host; keeps all registers but the flags
	OpReturn        // makes the request Imm of the host, and is not resumed; a shortcut returns Imm and Args
	OpArgument      // Dst is in the register Imm already, at the start of a shortcut
	FirstOp
)

// MaxArgs is the number of registers that an instruction can read.
const MaxArgs = 6

// An ArgSet is a set of indices into [Instr.Args], one bit each.
type ArgSet uint8

// Has reports whether Args[i] is in s.
func (s ArgSet) Has(i int) bool { return s>>i&1 != 0 }

// An Instr is one machine instruction, or a short run that the allocator must
// not split. Condition flags are implicit: instructions stay in their order.
type Instr struct {
	Op Op
	// Size, Cond, Scale, Disp and Imm mean what the back end likes.
	Size, Cond, Scale uint8

	// Tied makes Dst the same register as one of these arguments, whichever needs
	// no copy. If that value is still needed, the argument is replaced by a copy.
	Tied ArgSet
	// Memory lets one of these arguments be read from its slot or from the
	// constant pool, in which case it stays virtual; see [Func.Slot] and [Func.Const].
	Memory ArgSet
	// Cold arguments are read on a rare path only. They stay wherever they are,
	// so any of them may stay virtual.
	Cold ArgSet
	// Early says that Dst is written before all arguments are read, so it may
	// share a register only with a tied one.
	Early bool

	Dst  Reg          // the virtual register that this instruction defines, if any
	Temp Reg          // a fresh virtual register for scratch use, distinct from Dst and Args
	Args [MaxArgs]Reg // zero where unused; a physical one must not be allocatable
	// Clobbers are Int registers that the instruction overwrites. They hold
	// none of its arguments, but Dst may be one of them.
	Clobbers RegSet

	Disp   int32
	Source int32 // the ID of the IR value that it was selected for, or 0
	Imm    int64
}

// A Block is a run of instructions. With one successor it ends in an implicit
// jump. With two, its last instruction is the back end's conditional branch,
// which goes to Succs[0] if it holds and else to Succs[1].
type Block struct {
	Index  int // in [Func.Blocks]
	Instrs []Instr
	Succs  []*Block
	Depth  int  // the number of loops around it
	Inner  int  // numbers the innermost loop that it is in, from 1, if that holds no other
	Align  bool // it is the top of an innermost loop

	preds []*Block
	edges [2]int32 // where it is among each successor's preds
	phis  []phi
	loop  *loop // the innermost one around it
	cold  bool

	start, end int32 // positions: of its phis, and of the moves after its last instruction
}

// A phi defines dst as the argument that belongs to the predecessor taken.
type phi struct {
	dst    Reg
	args   []Reg       // in step with preds
	values []*ir.Value // what args are selected from
}

// A loop is a natural loop. Until layout, its blocks are neighbours.
type loop struct {
	parent       *loop
	header, last *Block
	inner        int // see [Block.Inner]
}

// frequency estimates how often b runs.
func (b *Block) frequency() float32 {
	f := float32(uint64(1) << min(3*b.Depth, 60))
	if b.cold {
		return f / 64
	}
	return f
}

// edgeTo returns b's index among the predecessors of a successor.
func (b *Block) edgeTo(succ *Block) int32 { return b.edges[slices.Index(b.Succs, succ)] }

func (b *Block) isHeader() bool { return b.loop != nil && b.loop.header == b }

// A Const is a value that is made anew where it is needed, and never spilled.
type Const struct {
	// Bits is an Int or Mask register's value. In a Vector register it is an
	// element of Elem bytes, which repeats, unless Data gives the bytes.
	Bits uint64
	Elem int
	// Data is a Vector register's contents, of any length up to the register's.
	// For an Int register it is a table, and the constant is the table's address.
	Data string
}

type virtual struct {
	class    Class
	size     uint8
	constant int32 // one more than its index in consts, or 0
	slot     int32 // the offset in the frame, if it is spilled
}

// A Func is a function in machine instructions.
type Func struct {
	Name   string
	Blocks []*Block // the first is the entry
	// Used holds, after allocation, the physical registers that the function writes.
	Used [NumClasses]RegSet
	// VectorSize is the widest use of a Vector register, in bytes.
	VectorSize int
	// Shortcut says that it follows Go's convention; see [CompileShortcut].
	Shortcut bool

	virtuals  []virtual // by Reg
	consts    []Const
	sources   []*ir.Value // by ID
	frameSize int
	saves     [][]Save
	saveSlots [firstVirtual]int32 // by physical register
}

// NewReg returns a fresh virtual register, of which size bytes matter.
//
//go:noinline
func (f *Func) NewReg(class Class, size int) Reg {
	if class == Vector {
		f.VectorSize = max(f.VectorSize, size)
	}
	f.virtuals = append(f.virtuals, virtual{class: class, size: uint8(size)})
	return Reg(len(f.virtuals) - 1)
}

// Const returns the constant that a virtual register stands for, or nil.
func (f *Func) Const(r Reg) *Const {
	if i := f.virtuals[r].constant; i > 0 {
		return &f.consts[i-1]
	}
	return nil
}

// Slot returns the offset in the frame where a virtual register is spilled.
func (f *Func) Slot(r Reg) int32 { return f.virtuals[r].slot }

// A Save is a register that holds a value across a yield, and room for it in the frame.
type Save struct {
	Reg    Reg
	Size   uint8
	Offset int32
}

// Saves returns the registers that an [OpPoll] or [OpYield] must keep.
func (f *Func) Saves(in *Instr) []Save { return f.saves[in.Disp] }

// Reserve adds room to the frame and returns its offset.
func (f *Func) Reserve(size, align int) int32 {
	offset := (f.frameSize + align - 1) / align * align
	f.frameSize = offset + size
	return int32(offset)
}

// Pos returns the place in the source that an instruction stems from.
func (f *Func) Pos(in *Instr) ir.Pos {
	if v := f.sources[in.Source]; v != nil {
		return v.Pos
	}
	return ir.Pos{}
}
