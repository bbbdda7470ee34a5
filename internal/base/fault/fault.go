// Package fault numbers the panics of generated code, and makes the runtime's errors.
// Users keep IR and machine code that
// hold these numbers, so they never change.
package fault

// A Code is the panic that a failed check raises. Package ir says what each means.
type Code int64

// The faults. Each has the text of Go's run-time error.
const (
	Index Code = iota
	SliceLen
	SliceCap
	SliceOrder
	Slice3Len
	Slice3Cap
	Slice3Max
	Slice3Order
	Convert
	Divide
	Shift
	MakeLen
	MakeCap
	Nil
	Access
	Unreachable

	// Unsigned is added to a fault whose x is an unsigned number.
	Unsigned Code = 64
)

// siteShift is where a fault keeps its site.
const siteShift = 8

// Site returns the number by which a twin finds the fault's line in its source, or 0.
func (c Code) Site() int { return int(max(c, 0) >> siteShift) }

// At returns the same fault at another site.
func (c Code) At(site int) Code { return c + Code(site-c.Site())<<siteShift }

// MaxExits limits the numbers that [Exit] takes.
const MaxExits = 1 << 12

// exitFlag marks a fault whose site is an offset and a number.
const exitFlag Code = 128

// Exit returns the fault that stands for a return with a number, which goes to an offset in the block.
func Exit(offset, number int) Code { return exitFlag | Code(offset*MaxExits+number)<<siteShift }

// IsExit reports whether c comes from [Exit].
func (c Code) IsExit() bool { return c > 0 && c&exitFlag != 0 }

// Exit returns what was given to [Exit].
func (c Code) Exit() (offset, number int) { return c.Site() / MaxExits, c.Site() % MaxExits }
