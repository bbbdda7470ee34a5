package interp

import (
	"slices"

	"github.com/quern/quern/internal/runtime/exec"
)

// An Access is a read or write by a trusted function, as [Host.Watch] sees it.
type Access struct {
	At    exec.Address
	Bytes int
	Write bool
	// Allocated and Scratch say that it lies within such memory of the call's own.
	Allocated, Scratch bool
	// Fork counts the forks so far, and is 0 outside them. Task is the running task of that one.
	Fork, Task int
}

// Within reports whether a lies wholly in memory.
func (a Access) Within(memory []byte) bool {
	offset := a.At - exec.AddressOf(memory)
	return offset < uint64(len(memory)) && a.Bytes <= len(memory)-int(offset)
}

func (fr *frame) watch(at Word, n uint64, write bool) {
	if fr.host == nil || fr.host.Watch == nil || n == 0 {
		return
	}
	a := Access{At: at.Bits, Bytes: int(n), Write: write}
	a.Allocated = slices.ContainsFunc(fr.allocated, a.Within)
	for _, memory := range fr.scratch {
		a.Scratch = a.Scratch || a.Within(memory)
	}
	if t := &fr.forked; t.current < t.count {
		a.Fork, a.Task = fr.forks, int(t.current)
	}
	fr.host.Watch(a)
}
