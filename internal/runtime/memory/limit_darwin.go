package memory

import "golang.org/x/sys/unix"

func systemLimit() uint64 {
	if n, err := unix.SysctlUint64("hw.memsize"); err == nil {
		return n
	}
	return assumed
}
