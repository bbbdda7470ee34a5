package exec

import (
	"runtime"
	"unsafe"
)

// A Door is a way into a kernel: straight into its [Code], or into Go that picks some.
// It takes a block and a callback as plain words, as whatever goes to a function value
// would escape. The third word only makes room on the stack for doorStub.
type Door func(args, callback, _ uintptr)

// Door returns the way straight into c.
func (c *Code) Door() *Door { return &c.door }

// leafFrameBytes is the size of the frame that enterLeaf has.
const leafFrameBytes = 2048

func (c *Code) openDoor() {
	if !VerifiedRuntime {
		c.door = *DoorTo(func(args Block, callback func(int), _ uintptr) { c.Call(args, callback) })
		return
	}
	// A function value points at a record whose first word is the address of its code.
	general, leaf := doorStubs()
	if c.stub = general; !c.needsGo && !c.mayDetour && c.frameBytes <= leafFrameBytes {
		c.stub = leaf
	}
	c.door = *(*Door)(unsafe.Pointer(&c))
}

// DoorTo returns a way into a Go function, which must not keep its arguments.
func DoorTo(call func(args Block, callback func(int), _ uintptr)) *Door {
	return (*Door)(unsafe.Pointer(&call))
}

// Call is [Code.Call] through d. No other call lies between the conversions and the
// callee, so the stack cannot move.
//
//go:norace
//go:nocheckptr
func (d Door) Call(args Block, callback func(index int)) {
	d(uintptr(args.p), *(*uintptr)(unsafe.Pointer(&callback)), 0)
	runtime.KeepAlive(args.p)
	runtime.KeepAlive(callback)
}

// Enter is [Door.Call] without a callback, at less cost to the inliner.
func Enter[A any](d Door, args *A) {
	d(uintptr(unsafe.Pointer(args)), 0, 0)
	runtime.KeepAlive(args)
}
