// Package target describes CPUs as data: what the planner and the back ends may
// know about the machine that code is made for.
package target

// An ISA is an instruction set that quern generates code for.
type ISA uint8

// The instruction sets. Off stands for plain Go.
const (
	Off ISA = iota
	AVX2
	AVX512
	NEON
)

// Features are the optional abilities of a CPU, named for what they do.
type Features uint32

// The features.
const (
	// MaskedMemory: masked loads and stores cost about as much as plain ones.
	MaskedMemory Features = 1 << iota
	// MaskedWords: masked loads and stores of 4- and 8-byte lanes are one instruction.
	MaskedWords
	// Slide: one cheap instruction takes a run of 4- or 8-byte lanes from two registers.
	Slide
	// Gather: one instruction loads lanes from computed addresses, no slower than scalar loads.
	Gather
	// Dot2: ir.OpDot2 and ir.OpDotPairs take one or two instructions.
	Dot2
	// Dot4: ir.OpDot4 is one instruction.
	Dot4
	// Dot4S: ir.OpDot4S is one instruction.
	Dot4S
	// HalfArithmetic: arithmetic on half needs no widening.
	HalfArithmetic
	// LaneOperand: a multiply-add can take one factor from any lane of a register.
	LaneOperand
	// VectorPopCount: bits are counted in all lanes by one instruction.
	VectorPopCount
	// BytePermute: one instruction permutes the bytes of whole registers.
	BytePermute
	// IndexedAddress: one access can add a base, a scaled index and a displacement.
	IndexedAddress
)

// A CPU is the record of one machine.
type CPU struct {
	Name        string
	ISA         ISA
	Features    Features
	VectorBytes int // the width of a vector register
	VectorRegs  int // how many the register allocator has to give
	ScalarRegs  int // likewise for integers and pointers
	// L1, L2 and L3 are the sizes in bytes of the data caches that one core sees.
	L1, L2, L3 int
	Tuning
}

// Has reports whether the CPU has all of the features.
func (c *CPU) Has(want Features) bool { return c.Features&want == want }

// HasDotSquares reports whether ir.OpDotSquare and ir.OpDotSquareS are instructions that are worth using.
func (c *CPU) HasDotSquares() bool { return c.ISA == NEON && c.Has(Dot4) && !c.SlowDotSquares }
