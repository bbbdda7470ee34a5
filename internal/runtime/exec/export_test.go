package exec

import "testing"

// GrowStack uses about that many kilobytes of stack, and so is likely to move it.
//
//go:noinline
func GrowStack(kilobytes int) byte {
	var pad [1024]byte
	if kilobytes > 0 {
		pad[kilobytes%len(pad)] = GrowStack(kilobytes - 1)
	}
	return pad[len(pad)-1-kilobytes%len(pad)]
}

// YieldAtEveryPoll makes polls act as on an unverified Go release, for one test.
func YieldAtEveryPoll(t *testing.T) {
	old := pollGuard
	pollGuard = &alwaysYield
	t.Cleanup(func() { pollGuard = old })
}

// LiveWorkers returns how many workers have a goroutine.
func LiveWorkers() (n int) {
	if all := workers.all.Load(); all != nil {
		for _, w := range *all {
			if w.mail.Load() != &absent {
				n++
			}
		}
	}
	return n
}

// Entry returns the address of c's first instruction.
func (c *Code) Entry() uintptr { return c.entry }
