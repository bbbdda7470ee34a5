package exec

import (
	"fmt"
	"math"

	"github.com/quern/quern/internal/base/fault"
)

// Raise panics with the runtime.Error for a failed ir.OpCheck. Where Go has such
// an error it commits the same fault, so the value and text are Go's own.
func Raise(code fault.Code, x, y int64) {
	code = code.At(0)
	if code&fault.Unsigned != 0 {
		commit(code&^fault.Unsigned, uint64(x), y)
	} else {
		commit(code, x, y)
	}
	panic(faultError(fmt.Sprintf("fault %d with %d and %d", code, x, y)))
}

func commit[X int64 | uint64](code fault.Code, x X, y int64) {
	// Elements without size give a slice of any length for free.
	s := make([]struct{}, min(max(y, 0), math.MaxInt))
	var zero, minusOne = 0, -1
	switch code {
	case fault.Index:
		_ = s[x]
	case fault.SliceCap:
		_ = s[:x]
	case fault.SliceOrder:
		_ = s[x:]
	case fault.Slice3Cap:
		_ = s[:0:x]
	case fault.Slice3Max:
		_ = s[:x:len(s)]
	case fault.Slice3Order:
		_ = s[x:len(s):len(s)]
	case fault.SliceLen:
		panic(sliceError(x, "[:%d]", y))
	case fault.Slice3Len:
		panic(sliceError(x, "[::%d]", y))
	case fault.Convert:
		panic(faultError(fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", y, x)))
	case fault.Divide:
		_ = 1 / zero
	case fault.Shift:
		_ = 1 << minusOne
	case fault.MakeLen:
		sink = make([]byte, minusOne)
	case fault.MakeCap:
		sink = make([]byte, 0, minusOne)
	case fault.Nil:
		var p *int
		sink = *p
	case fault.Access:
		panic(faultError(fmt.Sprintf("access out of range at byte %d of %d", x, y)))
	case fault.Unreachable:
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

func (c *Code) raise(code fault.Code, x, y int64) {
	if code.Site() == 0 || c.Locate == nil {
		Raise(code, x, y)
	}
	PanicAt(recovered(func() { Raise(code, x, y) }), c.Locate, code.Site())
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
