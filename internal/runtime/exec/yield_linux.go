package exec

import "golang.org/x/sys/unix"

// yieldCPU lets another thread have this core. Linux often wakes a worker on the
// caller's own, where spinning would only keep the caller waiting.
func yieldCPU() { unix.Syscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
