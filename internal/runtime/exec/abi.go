package exec

// This file is the contract between the back ends and the trampoline. Machine code in
// users' repositories follows it, so a number in it never changes: a new release may add
// requests, and any other change needs a new [ABI] beside this one.
//
// Generated code is called like a leaf function, and leaves by a plain return
// with a [Request] in the request register. It never moves the stack pointer or
// writes near it, and leaves the floating-point control state as it found it.
//
//	                 amd64   arm64
//	frame            rbp     x26
//	guard            r14     x27
//	request          eax     w0
//	never written    rsp     sp, x18, x28, x29, x30
//
// Frame and guard are set afresh at every entry and are not written either. All
// other registers, vector and mask registers too, hold nothing at entry and may
// hold anything at return. On amd64, code that touched the upper half of a vector
// register runs vzeroupper before every return.
//
// The frame is 64-byte aligned and starts with any contents. It may move at every
// yield and is copied at a fork, so no address inside it outlives one. Everything
// else that the code points at, except the block of arguments, stays where it is.
//
// To yield, the code saves its live registers in the frame, writes the operands,
// and the address to go on at to [FrameResume], and returns the request. When it
// is entered there, [FrameResult] holds the result, if the request has one. No two
// yields share a resume address: it says whose buffer a [RequestScratch] wants.
//
// ir.OpArgs is a load from [FrameArgs], and ir.OpCaches one from [FrameCaches]. No
// ir.OpAlloca reaches a back end.
//
// A fork has at least one task. Every task starts at the fork's resume address
// with its own copy of the frame as it was at the fork. The caller goes on at the
// join's resume address with the frame that one of the tasks had at the join.
//
// A poll yields if the stack pointer is below or equal to (unsigned) the word at
// [GuardOffset] from the guard register:
//
//	cmp rsp, [r14+16]; jbe yield
//	ldr x16, [x27, #16]; cmp sp, x16; b.ls yield

// ABI is the version of this contract.
const ABI = 1

// The offsets of the 64-bit words at the start of a frame.
const (
	FrameArgs   = 0  // the current address of the block of arguments
	FrameResume = 8  // where the code goes on after a yield
	FrameResult = 16 // the result of the last request
	FrameCaches = 24 // the KiB of each level of cache, in [CacheBits] bits each, from the lowest
	// FrameOperands is the first operand of a request; the others follow it. The
	// rest of the frame, after the longest such list, is the back end's.
	FrameOperands = 32
)

// CacheBits is the width of a field of [FrameCaches].
const CacheBits = 21

// GuardOffset is where a poll reads, from the guard register.
const GuardOffset = 16

// A Request is what generated code returns to ask something of Go: in the low byte its
// kind, and above that how many operands it wrote.
type Request uint32

// The kinds of request. From RequestAlloc on, each has the operands and the result of the
// op in package ir that it is named after.
const (
	Done                Request = 0 // the call is over; there is no resume address
	Poll                Request = 1
	RequestFault        Request = 2 // a fault.Code, x and y; nothing is saved or resumed
	RequestAlloc        Request = 3
	RequestScratch      Request = 4
	RequestThreads      Request = 5
	RequestFork         Request = 6
	RequestJoin         Request = 7
	RequestStorePointer Request = 8
	RequestCallback     Request = 9
	RequestCountChecked Request = 10
	RequestRows         Request = 11

	// Failed is the whole request of a failed check.
	Failed = RequestFault | 3<<8
)

// RowSpan is the number of operands of [RequestRows] that describe one span of memory.
const RowSpan = 4

// maxAllocBytes is the most that a [RequestAlloc] may ask for.
const maxAllocBytes = 1 << 48

// With returns the request of this kind that wrote that many operands.
func (r Request) With(operands int) Request { return r | Request(operands)<<8 }

func (r Request) kind() Request { return r & 0xff }

func (r Request) operands() int { return int(r >> 8) }

// An Image is a compiled function that is not in executable memory yet.
type Image struct {
	// Text is position-independent code that starts at its first byte, with any
	// constants after it. It is loaded at a 64-byte boundary and is read-only.
	Text []byte
	// FrameBytes is the size of the whole frame. One of up to [StackFrameBytes]
	// costs a call nothing.
	FrameBytes int
	// NeedsGo says that the code may make a request other than a poll, a fault or a count,
	// or that it reads [FrameCaches].
	NeedsGo bool
}

// StackFrameBytes is the size of the frame that the trampoline keeps on its own stack.
const StackFrameBytes = 4096
