package exec

import (
	"errors"
	"runtime"
	"slices"
	"unsafe"

	"github.com/quern/quern/internal/base/fault"
)

// A Table lists the variants of a kernel whose code is part of the program. Generated
// assembly holds it, and its layout is part of the [ABI].
type Table struct {
	abi, sum, count uint64
	// The variants follow.
}

type variant struct{ entry, needs, frameBytes, needsGo, shortcut uint64 }

// SetCaches tells code that was compiled for any caches the bytes of this machine's.
func (c *Code) SetCaches(levels ...int) {
	for level, bytes := range levels {
		c.caches |= uint64(min(bytes>>10, 1<<CacheBits-1)) << (level * CacheBits)
	}
}

// Link returns the code of the last variant whose needs are among those offered, and any
// shortcut. The sum is that of the Go file that expects the table.
func Link(table uintptr, sum uint64, offers uint32) (*Code, *Shortcut, error) {
	if table == 0 {
		return nil, nil, fault.Errorf("its assembly for %s is missing; run quern gen", runtime.GOARCH)
	}
	t := (*Table)(pointer(Address(table)))
	if t.abi != ABI {
		return nil, nil, fault.Errorf("its assembly has version %d, and this release of quern runs version %d", t.abi, ABI)
	}
	if t.sum != sum {
		return nil, nil, errors.New("its assembly and its Go file were not generated together; run quern gen")
	}
	for _, v := range slices.Backward(unsafe.Slice((*variant)(pointer(Address(table+unsafe.Sizeof(*t)))), t.count)) {
		if v.needs&^uint64(offers) != 0 {
			continue
		}
		c := newCode(uintptr(v.entry), Image{FrameBytes: int(v.frameBytes), NeedsGo: v.needsGo != 0})
		return c, newShortcut(uintptr(v.shortcut), nil), nil
	}
	return nil, nil, errors.New("its assembly has no variant for this CPU")
}
