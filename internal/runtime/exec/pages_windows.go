package exec

import "golang.org/x/sys/windows"

func mapWritable(bytes int) ([]byte, error) {
	at, err := windows.VirtualAlloc(0, uintptr(bytes), windows.MEM_COMMIT|windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, err
	}
	return Bytes(Address(at), bytes), nil
}

var flushInstructionCache = kernel32.NewProc("FlushInstructionCache")

func makeExecutable(memory []byte) error {
	if err := protect(memory, windows.PAGE_EXECUTE_READ); err != nil {
		return err
	}
	ok, _, err := flushInstructionCache.Call(uintptr(windows.CurrentProcess()), uintptr(AddressOf(memory)), uintptr(len(memory)))
	if ok == 0 {
		return err
	}
	return nil
}

func makeUnreadable(memory []byte) error { return protect(memory, windows.PAGE_NOACCESS) }

func protect(memory []byte, access uint32) error {
	var old uint32
	return windows.VirtualProtect(uintptr(AddressOf(memory)), uintptr(len(memory)), access, &old)
}

func unmap(memory []byte) {
	_ = windows.VirtualFree(uintptr(AddressOf(memory)), 0, windows.MEM_RELEASE)
}
