package target

import "golang.org/x/sys/unix"

func systemCacheSizes() (sizes [3]int) {
	for level, name := range []string{"hw.l1dcachesize", "hw.l2cachesize", "hw.l3cachesize"} {
		bytes, _ := unix.SysctlUint64(name) // zero if there is no such cache
		sizes[level] = int(bytes)
	}
	return sizes
}
