//go:build !(amd64 || arm64) || plan9 || purego || go1.28 || quern_unverified

package exec

import (
	"math/rand/v2"
	"runtime/debug"
	"unsafe"
)

// VerifiedRuntime is false for a Go release that this package was not checked
// against. Every poll then yields, all operands escape, and [Direct] declines.
const VerifiedRuntime = false

// Rand returns a random number.
func Rand() uint32 { return rand.Uint32() }

// BuildInfo returns the text of debug.ReadBuildInfo.
func BuildInfo() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.String()
	}
	return ""
}

func enterSyscall()                   {}
func exitSyscall()                    {}
func profileLabels() unsafe.Pointer   { return nil }
func setProfileLabels(unsafe.Pointer) {}

func setPanicOnFault(on bool) (before bool) { return debug.SetPanicOnFault(on) }

func addSymbol(string, uintptr, int) (remove func()) { return func() {} }
