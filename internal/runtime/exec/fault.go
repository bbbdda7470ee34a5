package exec

import (
	"fmt"
	"math"

	"github.com/quern/quern/ir"
)

// Raise panics with the runtime.Error for a failed ir.OpCheck. Where Go has such
// an error it commits the same fault, so the value and text are Go's own.
func Raise(fault ir.Fault, x, y int64) {
	fault = fault.At(0)
	if fault&ir.FaultUnsigned != 0 {
		commit(fault&^ir.FaultUnsigned, uint64(x), y)
	} else {
		commit(fault, x, y)
	}
	panic(faultError(fmt.Sprintf("fault %d with %d and %d", fault, x, y)))
}

func commit[X int64 | uint64](fault ir.Fault, x X, y int64) {
	// Elements without size give a slice of any length for free.
	s := make([]struct{}, min(max(y, 0), math.MaxInt))
	var zero, minusOne = 0, -1
	switch fault {
	case ir.FaultIndex:
		_ = s[x]
	case ir.FaultSliceCap:
		_ = s[:x]
	case ir.FaultSliceOrder:
		_ = s[x:]
	case ir.FaultSlice3Cap:
		_ = s[:0:x]
	case ir.FaultSlice3Max:
		_ = s[:x:len(s)]
	case ir.FaultSlice3Order:
		_ = s[x:len(s):len(s)]
	case ir.FaultSliceLen:
		panic(sliceError(x, "[:%d]", y))
	case ir.FaultSlice3Len:
		panic(sliceError(x, "[::%d]", y))
	case ir.FaultConvert:
		panic(faultError(fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", y, x)))
	case ir.FaultDivide:
		_ = 1 / zero
	case ir.FaultShift:
		_ = 1 << minusOne
	case ir.FaultMakeLen:
		sink = make([]byte, minusOne)
	case ir.FaultMakeCap:
		sink = make([]byte, 0, minusOne)
	case ir.FaultNil:
		var p *int
		sink = *p
	case ir.FaultAccess:
		panic(faultError(fmt.Sprintf("access out of range at byte %d of %d", x, y)))
	case ir.FaultUnreachable:
		panic(faultError("unreachable code reached"))
	}
}

// sliceError has Go's text for slicing an array or a string, which would take one
// of that very length to provoke.
func sliceError[X int64 | uint64](x X, bounds string, length int64) faultError {
	text := "slice bounds out of range " + fmt.Sprintf(bounds, x)
	if x >= 0 {
		text += fmt.Sprintf(" with length %d", length)
	}
	return faultError(text)
}

// A faultError is a runtime.Error of quern's own.
type faultError string

func (e faultError) Error() string { return "runtime error: " + string(e) }

func (faultError) RuntimeError() {}

func (c *Code) raise(fault ir.Fault, x, y int64) {
	if fault.Site() == 0 || c.Locate == nil {
		Raise(fault, x, y)
	}
	PanicAt(recovered(func() { Raise(fault, x, y) }), c.Locate, fault.Site())
}

// recovered returns what f panics with, or nil.
func recovered(f func()) (cause any) {
	defer func() { cause = recover() }()
	f()
	return nil
}

// PanicAt panics with the cause. No frame of the stack can show a line of compiled code,
// so the panic replaces another, which only a crash prints and which names the line.
func PanicAt(cause any, locate func(site int) string, site int) {
	defer func() { panic(cause) }()
	panic(located{cause, locate, site})
}

type located struct {
	cause  any
	locate func(site int) string
	site   int
}

func (l located) Error() string { return fmt.Sprintf("%v, in %s", l.cause, l.locate(l.site)) }
