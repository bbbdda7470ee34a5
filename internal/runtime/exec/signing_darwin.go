package exec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"syscall"
	"unsafe"
)

// From XNU's codesign.h and cs_blobs.h.
const (
	csopsStatus       = 0
	csopsEntitlements = 7
	csHardenedRuntime = 0x10000
)

const unsignedMemory = "com.apple.security.cs.allow-unsigned-executable-memory"

// checkSigning fails if the program's signature forbids generated code. macOS
// would let mprotect succeed, and then kill the process at the first call.
func checkSigning() error {
	var status [4]byte
	if !csops(csopsStatus, status[:]) || binary.NativeEndian.Uint32(status[:])&csHardenedRuntime == 0 {
		return nil
	}
	entitlements := make([]byte, 64<<10)
	if csops(csopsEntitlements, entitlements) && grants(entitlements, unsignedMemory) {
		return nil
	}
	return errors.New("the program is signed with the hardened runtime and lacks the entitlement " + unsignedMemory)
}

// grants reports whether a property list sets key to true.
func grants(plist []byte, key string) bool {
	_, value, _ := bytes.Cut(plist, []byte("<key>"+key+"</key>"))
	return bytes.HasPrefix(bytes.TrimSpace(value), []byte("<true"))
}

func csops(op uintptr, answer []byte) (ok bool) {
	_, _, errno := syscall.Syscall6(syscall.SYS_CSOPS, uintptr(os.Getpid()), op, uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)), 0, 0)
	return errno == 0
}
