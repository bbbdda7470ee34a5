package bench

import (
	"bytes"

	"github.com/quern/quern/half"
	"github.com/quern/quern/internal/runtime/exec"
)

// Access says what a call does with an operand.
type Access int

const (
	// Read operands are never changed.
	Read Access = iota
	// Write operands are overwritten without being read. They are restored
	// before each sample, so that no contender passes on another's result.
	Write
	// Update operands are changed in place. They are restored before every
	// call, outside the timed span, so that each call does the same work.
	Update
)

// An Operand is a buffer that all contenders of a case work on. A contender in
// another process gets a copy.
type Operand struct {
	Access  Access
	Memory  []byte
	initial []byte
}

// NewOperand makes s, with its present contents, an operand.
func NewOperand[T Number | half.Float16 | half.BFloat16](access Access, s []T) Operand {
	o := Operand{Access: access, Memory: exec.AsBytes(s)}
	if access != Read {
		o.initial = bytes.Clone(o.Memory)
	}
	return o
}

// Restore puts back the contents that the operand was made with.
func (o Operand) Restore() { copy(o.Memory, o.initial) }
