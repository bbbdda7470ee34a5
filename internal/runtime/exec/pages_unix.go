//go:build linux || darwin

package exec

import "golang.org/x/sys/unix"

func mapWritable(bytes int) ([]byte, error) {
	at, err := unix.MmapPtr(-1, 0, nil, uintptr(bytes), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	return Bytes(Address(uintptr(at)), bytes), nil
}

func makeExecutable(memory []byte) error {
	if err := unix.Mprotect(memory, unix.PROT_READ|unix.PROT_EXEC); err != nil {
		return err
	}
	flushInstructions(memory)
	return nil
}

func makeUnreadable(memory []byte) error { return unix.Mprotect(memory, unix.PROT_NONE) }

// unmap can fail only at the system's limit on mappings, and then leaks the pages.
func unmap(memory []byte) { _ = unix.MunmapPtr(pointer(AddressOf(memory)), uintptr(len(memory))) }
