package exec

import (
	"math/bits"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

var kernel32 = windows.NewLazySystemDLL("kernel32.dll")

// Go's own clock ticks only every 0.5 to 15.6 ms here.
var performanceCounter = sync.OnceValues(func() (read uintptr, perSecond uint64) {
	return kernel32.NewProc("QueryPerformanceCounter").Addr(), query(kernel32.NewProc("QueryPerformanceFrequency").Addr())
})

// query calls one of the two functions above, which never fail.
func query(function uintptr) (answer uint64) {
	syscall.SyscallN(function, uintptr(unsafe.Pointer(&answer)))
	return answer
}

// Clock returns the time since some fixed moment, finely enough to time a microsecond.
func Clock() time.Duration {
	read, perSecond := performanceCounter()
	high, low := bits.Mul64(query(read), uint64(time.Second))
	nanoseconds, _ := bits.Div64(high, low, perSecond)
	return time.Duration(nanoseconds)
}
