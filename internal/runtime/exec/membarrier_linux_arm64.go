//go:build !purego

package exec

import (
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// From Linux's membarrier.h.
const (
	syncCores         = 1 << 5
	registerSyncCores = 1 << 6
)

func membarrier(command uintptr) bool {
	_, _, errno := unix.Syscall(unix.SYS_MEMBARRIER, command, 0, 0)
	return errno == 0
}

// Android before version 10 kills an app that makes the call.
var hasMembarrier = sync.OnceValue(func() bool { return runtime.GOOS != "android" && membarrier(registerSyncCores) })

// interruptCores synchronizes each core that runs this process, and reports whether it could.
func interruptCores() bool { return hasMembarrier() && membarrier(syncCores) }
