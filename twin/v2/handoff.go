package twin

import (
	"sync"
	"sync/atomic"

	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/samecode"
)

// Detach returns a field of the block. Go's escape analysis takes a struct as a
// whole, so reading the field plainly would send all the arguments wherever it goes.
// The twin's call of its Go function shows the analysis where they really go.
func Detach[T any](field T) T { return exec.Detach(field) }

// Clear zeroes a field of the block, so that the collector can free what it pointed to.
func Clear[T any](field *T) {
	var zero T
	*field = zero
}

// Panic is panic(cause), in the line of k's source that the site stands for.
func (k *Kernel) Panic(site int, cause any) { exec.PanicAt(cause, k.Locate, site) }

// ContinueIteration panics as Go does when an iterator goes on after its loop has ended.
func ContinueIteration() {
	for range func(yield func() bool) { yield(); yield() } {
		break
	}
}

// CodeOf returns where the code of a declared function starts.
func CodeOf[F any](function F) uintptr { return exec.CodeOf(function) }

// A Literal is a function literal that a kernel has inlined. No name leads to its code,
// so it is known by comparing that with a copy's.
type Literal struct{ same, other atomic.Uintptr }

// CodeIfSame returns [CodeOf] the function if that is the literal, and otherwise 0.
func CodeIfSame[F any](l *Literal, function, copied F) uintptr {
	return l.match(exec.CodeOf(function), exec.CodeOf(copied))
}

func (l *Literal) match(code, copied uintptr) uintptr {
	switch {
	case code == l.same.Load():
		return code
	case code == l.other.Load() || !hasCode:
		return 0
	}
	if !sameLiteral(code, copied) {
		l.other.Store(code)
		return 0
	}
	l.same.Store(code)
	return code
}

// comparedLiterals keeps a caller that alternates between functions from comparing them again.
var comparedLiterals struct {
	sync.Mutex
	same map[[2]uintptr]bool
}

func sameLiteral(code, copied uintptr) bool {
	c, pair := &comparedLiterals, [2]uintptr{code, copied}
	c.Lock()
	defer c.Unlock()
	same, known := c.same[pair]
	if !known {
		if same = new(samecode.Comparison).Same(code, copied); c.same == nil {
			c.same = map[[2]uintptr]bool{}
		}
		c.same[pair] = same
	}
	return same
}
