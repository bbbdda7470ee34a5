package exec

import "unsafe"

// A Shortcut is a second entry to a kernel, for calls that are too short to need a poll. It
// follows Go's internal convention, and has no frame. It takes the twin's parameters, and
// returns true and the twin's results. Where the kernel would ask anything of Go, or fault,
// it returns false, having written nothing.
type Shortcut struct {
	entry uintptr // first, as the Shortcut is also the function value
	owner *Code
}

// Shortcut returns the way into code that was compiled as one.
func (c *Code) Shortcut() *Shortcut { return newShortcut(c.entry, c) }

// newShortcut returns nil if there is no such code, or Go's convention is not known.
func newShortcut(entry uintptr, owner *Code) *Shortcut {
	if entry == 0 || !VerifiedRuntime {
		return nil
	}
	return &Shortcut{entry, owner}
}

// Func returns s, which may be nil, as the function of type F that it is.
func Func[F any](s *Shortcut) F { return *(*F)(unsafe.Pointer(&s)) }
