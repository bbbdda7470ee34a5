package compile

import (
	"fmt"
	"runtime/debug"

	"github.com/quern/quern/ir"
)

// maxValues bounds a function as it grows, and with it the compiler's memory. One
// operation on a long vector, or one math function, becomes hundreds of instructions.
const maxValues = 1_000_000

// Step runs one pass over f. If it panics or breaks the IR, that is an [InternalError].
func (o Options) Step(pass string, f *ir.Function, run func() error) (err error) {
	defer Recover(pass, &err)
	f.MaxValues = maxValues
	if err := run(); err != nil {
		return err
	}
	if o.After != nil {
		o.After(pass, f)
	}
	if o.Verify {
		if err := f.Verify(); err != nil {
			return &InternalError{Pass: pass, Cause: err}
		}
	}
	return nil
}

// Recover, when deferred, turns a panic into an error in *err: an [InternalError],
// unless a function has passed its limit.
func Recover(pass string, err *error) {
	switch cause := recover().(type) {
	case nil:
	case *ir.Error:
		*err = cause
	default:
		*err = &InternalError{pass, cause, debug.Stack()}
	}
}

// An InternalError is a fault of the compiler, not of its input.
type InternalError struct {
	Pass  string
	Cause any
	Stack []byte // of a panic
}

func (e *InternalError) Error() string {
	return fmt.Sprintf("internal compiler error in %s: %v", e.Pass, e.Cause)
}
