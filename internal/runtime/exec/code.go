package exec

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/quern/quern/internal/base/fault"
)

// Code is a compiled function in executable memory. The memory is freed once the
// Code is unreachable, which it is not while it runs.
type Code struct {
	stub       uintptr // first, as the Code is also the function value in door
	door       Door
	caches     uint64 // for [FrameCaches]
	needsGo    bool
	entry      uintptr
	frameBytes int
	// mayDetour makes the trampoline ask [detour] first, and heed pollGuard.
	mayDetour bool
	// stack is set if operands may lie on the caller's stack.
	stack *Layout
	// otherwise makes the calls that the code declines.
	otherwise func(Block, func(int))
	// Checked counts the runs of ir.OpCountChecked. It may be replaced before the first call.
	Checked *atomic.Uint64
	// Locate, unless nil, names the source line of a fault's site. It may be set before the first call.
	Locate func(site int) string
}

// Load puts an image into executable memory. The name is for profilers.
func Load(name string, image Image) (*Code, error) {
	if err := Supported(); err != nil {
		return nil, err
	}
	memory, err := mapCode(image.Text)
	if err != nil {
		return nil, err
	}
	synchronizeCores()
	c := newCode(uintptr(AddressOf(memory)), image)
	removeSymbol := addSymbol("quern:"+name, c.entry, len(image.Text))
	mappedBytes.Add(int64(len(memory)))
	runtime.AddCleanup(c, func(memory []byte) {
		removeSymbol()
		unmap(memory)
		mappedBytes.Add(-int64(len(memory)))
	}, memory)
	nameForPerf(name, c.entry, len(image.Text))
	return c, nil
}

func newCode(entry uintptr, image Image) *Code {
	c := &Code{
		entry:      entry,
		frameBytes: max(image.FrameBytes, FrameOperands),
		needsGo:    image.NeedsGo,
		mayDetour:  image.FrameBytes > StackFrameBytes || pollGuard != nil,
		Checked:    new(atomic.Uint64),
	}
	c.openDoor()
	return c
}

// mapCode gives each function pages of its own, so that none is ever made writable again.
func mapCode(text []byte) ([]byte, error) {
	memory, err := mapWritable(wholePages(len(text)))
	if err != nil {
		return nil, fault.Wrap(err, "the system refuses memory for code")
	}
	copy(memory, text)
	if err := makeExecutable(memory); err != nil {
		unmap(memory)
		return nil, fault.Wrap(err, "the system refuses executable memory")
	}
	return memory, nil
}

// Supported returns nil if this process can run generated code, or else why not.
func Supported() error {
	support.Do(func() { support.err = checkSupport() })
	return support.err
}

// A sync.OnceValue would link the mapping of code into programs that never do it.
var support struct {
	sync.Once
	err error
}

func checkSupport() error {
	if !HasTrampoline {
		return fault.Errorf("this build for %s/%s leaves the JIT out", runtime.GOOS, runtime.GOARCH)
	}
	if runtime.GOOS == "ios" {
		return errors.New("iOS allows no code that is made at run time")
	}
	if err := checkSigning(); err != nil {
		return err
	}
	probe, err := mapCode([]byte{0})
	if err == nil {
		unmap(probe)
	}
	return err
}

var mappedBytes atomic.Int64

// MappedBytes returns the size of all code that has not been freed.
func MappedBytes() int64 { return mappedBytes.Load() }
