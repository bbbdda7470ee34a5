//go:build !plan9 && !purego

package exec

import (
	"runtime"
	"sync/atomic"
	"time"
)

// New code reaches an Arm core in two steps: the caches are made to agree, and then the
// core discards what it has fetched, as it does at an isb and at every interrupt.

// The fields of the register CTR_EL0.
const (
	instructionLineShift = 0 // four bits: the base-2 logarithm of a line's words
	dataLineShift        = 16
	needsNoCleaning      = 1 << 28
	needsNoInvalidating  = 1 << 29
)

// flushInstructions makes the caches agree on code that starts at a page boundary.
func flushInstructions(code []byte) {
	// Reading the register traps on macOS. These are the values that Apple's own routine assumes.
	caches := uint64(needsNoCleaning | 4<<instructionLineShift)
	if runtime.GOOS != "darwin" {
		// Where firmware traps each ic ivau, as on Neoverse N1, Linux reports lines of a whole page.
		caches = cacheType()
	}
	line := func(shift int) Address { return 4 << (caches >> shift & 15) }
	start := AddressOf(code)
	end := start + Address(len(code))
	for at := start; at < end && caches&needsNoCleaning == 0; at += line(dataLineShift) {
		cleanDataLine(at)
	}
	awaitCaches()
	for at, lines := start, 1; at < end && caches&needsNoInvalidating == 0; at, lines = at+line(instructionLineShift), lines+1 {
		invalidateInstructionLine(at)
		if lines%20 == 0 { // some of Apple's cores allow no more to be under way
			awaitCaches()
		}
	}
	awaitCaches()
}

// youngCode counts the functions that some core may not have synchronized with. While
// there are any, the trampoline runs an isb at each entry.
var youngCode atomic.Int32

// synchronizeCores lets any thread run the code that was flushed last.
func synchronizeCores() {
	if !interruptCores() {
		const everyCoreInterrupted = 100 * time.Millisecond // several of any scheduler's ticks
		youngCode.Add(1)
		time.AfterFunc(everyCoreInterrupted, func() { youngCode.Add(-1) })
	}
}

func cacheType() uint64
func cleanDataLine(at Address)
func invalidateInstructionLine(at Address)

// awaitCaches waits for the two above, and synchronizes this core.
func awaitCaches()
