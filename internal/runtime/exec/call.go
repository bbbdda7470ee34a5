package exec

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/quern/quern/internal/base/fault"
)

// A frame is the start of the memory that generated code keeps its state in.
type frame struct {
	args, resume, result, caches, firstOperand uint64
}

func (f *frame) bytes(c *Code) []byte { return unsafe.Slice((*byte)(unsafe.Pointer(f)), c.frameBytes) }

func (f *frame) operands(r Request) []uint64 {
	return unsafe.Slice((*uint64)(unsafe.Pointer(f)), FrameOperands/8+r.operands())[FrameOperands/8:]
}

// A guard is what a poll reads. It has the layout of the start of a goroutine's record.
type guard struct{ stackLow, stackHigh, limit uintptr }

var (
	alwaysYield = guard{limit: ^uintptr(0)}
	neverYield  = guard{}
	// pollGuard is nil where polls may read the goroutine's own record.
	pollGuard *guard
)

func init() {
	if !VerifiedRuntime {
		pollGuard = &alwaysYield
	}
}

// Call runs c on a block of arguments. Unless [Code.AllowStack] says otherwise,
// what they point to must be on the heap. The callback serves ir.OpCallback.
func (c *Code) Call(args Block, callback func(index int)) {
	if VerifiedRuntime {
		c.door.Call(args, callback)
	} else {
		enter(c, args.p, callback)
	}
}

// Declined is the fault of a check with which code, before it does anything else, finds
// that it is not meant for its arguments.
const Declined fault.Code = -1

// OnDecline has c hand the calls that it declines to another function. It reports
// false if c must not be given any such call.
func (c *Code) OnDecline(otherwise func(Block, func(int))) bool {
	c.otherwise = otherwise
	return !c.mayDetour
}

// detour is asked by the trampoline about code that may not suit it. It reports
// whether it has made the call itself.
func detour(c *Code, args unsafe.Pointer, callback func(int)) bool {
	switch {
	case c.stack != nil && c.stack.pointsIntoStack(args):
		c.callOnCopies(args, callback)
	case c.frameBytes > StackFrameBytes:
		c.callWithLargeFrame(args, callback)
	default:
		return false
	}
	return true
}

func (c *Code) callWithLargeFrame(args unsafe.Pointer, callback func(int)) {
	h := hosts.Get().(*host)
	defer h.release()
	f := h.frame(c)
	f.resume, f.caches = uint64(c.entry), c.caches
	h.serve(c, args, callback, f, resume(f, args, pollGuard))
}

// finish takes over from the trampoline at a call's first request. The stack must
// not move until it is known that the code holds no address in it.
//
//go:nosplit
//go:norace
func finish(c *Code, args unsafe.Pointer, callback func(int), f *frame, r Request) {
	if r.kind() == RequestFault && fault.Code(f.firstOperand) == Declined {
		c.otherwise(Block{args}, callback)
		return
	}
	if c.stack != nil && c.stack.pointsIntoStack(args) {
		r = c.runPinned(args, f, r)
	}
	if r != Done {
		serveToEnd(c, args, callback, f, r)
	}
}

func serveToEnd(c *Code, args unsafe.Pointer, callback func(int), f *frame, r Request) {
	h := hosts.Get().(*host)
	defer h.release()
	h.serve(c, args, callback, f, r)
}

// serve answers r and all later requests, until the code returns or its task ends.
func (h *host) serve(c *Code, args unsafe.Pointer, callback func(int), f *frame, r Request) {
	for ; r != Done && r.kind() != RequestJoin; r = resume(f, args, pollGuard) {
		x := f.operands(r)
		switch r.kind() {
		case Poll:
			yield()
		case RequestFault:
			c.raise(fault.Code(x[0]), int64(x[1]), int64(x[2]))
		case RequestAlloc:
			f.result = AddressOf(h.alloc(int(x[0])))
		case RequestScratch:
			f.result = AddressOf(h.scratchAt(f.resume, int(x[0])))
		case RequestThreads:
			if f.result = 1; x[0] == 0 || h.wantsHelp() {
				f.result = uint64(h.threads())
			}
		case RequestFork:
			h.fork(c, f, int64(x[0]))
		case RequestStorePointer:
			h.keep(StorePointer(x[0], x[1]))
		case RequestCallback:
			callback(int(x[0]))
		case RequestCountChecked:
			c.Checked.Add(1)
		case RequestRows:
			f.result = 0
			if h.spans.Disjoint(x) {
				f.result = 1
			}
		default:
			panic(fmt.Sprintf("quern: generated code made the unknown request %#x", r))
		}
	}
	runtime.KeepAlive(c)
}
