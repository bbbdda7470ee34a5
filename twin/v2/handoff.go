package twin

import (
	"reflect"
	"runtime"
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

// CodeIfSame returns [CodeOf] the function if that is the literal, with a closure of type C, and otherwise 0.
func CodeIfSame[F, C any](l *Literal, function F, copyWith func(closure *C, inlined bool) F) uintptr {
	code := exec.CodeOf(function)
	switch {
	case code == l.same.Load():
		return code
	case code == l.other.Load() || !hasCode:
		return 0
	}
	if !sameLiteral(l, code, func(inlined bool) uintptr {
		return exec.CodeOfClosure(func(closure *C) F { return copyWith(closure, inlined) })
	}) {
		l.other.Store(code)
		return 0
	}
	l.same.Store(code)
	return code
}

// comparedLiterals keeps a caller that alternates between functions from comparing them again.
var comparedLiterals struct {
	sync.Mutex
	same map[literalPair]bool
}

type literalPair struct {
	literal *Literal
	code    uintptr
}

func sameLiteral(l *Literal, code uintptr, copied func(inlined bool) uintptr) bool {
	c, pair := &comparedLiterals, literalPair{l, code}
	c.Lock()
	defer c.Unlock()
	same, known := c.same[pair]
	if !known {
		same = new(samecode.Comparison).Same(code, copied(false)) || new(samecode.Comparison).Same(code, copied(true))
		if c.same == nil {
			c.same = map[literalPair]bool{}
		}
		c.same[pair] = same
	}
	return same
}

// Wraps reports whether a colour model is what color.ModelFunc makes of the named function.
func Wraps(model any, function string) bool {
	v := reflect.ValueOf(model)
	if v.Kind() != reflect.Pointer || v.Elem().Kind() != reflect.Struct || v.Elem().NumField() != 1 || v.Elem().Field(0).Kind() != reflect.Func {
		return false
	}
	return runtime.FuncForPC(v.Elem().Field(0).Pointer()).Name() == function
}

// IsASCII reports whether each rune of s is one of its bytes.
func IsASCII(s string) bool {
	word := func(s string) uint64 {
		_ = s[7]
		return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	}
	const highBits = 0x8080808080808080
	var seen uint64
	for ; len(s) >= 32 && seen&highBits == 0; s = s[32:] {
		seen = word(s) | word(s[8:]) | word(s[16:]) | word(s[24:])
	}
	for i := range min(len(s), 32) {
		seen |= uint64(s[i])
	}
	return seen&highBits == 0
}
