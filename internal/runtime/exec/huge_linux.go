package exec

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// PreferHugePages asks the system to back the whole huge pages within s by such pages.
// It does most good before s is first written.
func PreferHugePages[T any](s []T) {
	const huge = 2 << 20
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(s[0])))
	if skip := int(-AddressOf(bytes) % huge); len(bytes)-skip >= huge {
		// This is only advice, which a system without such pages refuses.
		_ = unix.Madvise(bytes[skip:][:(len(bytes)-skip)&^(huge-1)], unix.MADV_HUGEPAGE)
	}
}
