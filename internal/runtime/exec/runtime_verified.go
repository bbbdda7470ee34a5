//go:build (amd64 || arm64) && !plan9 && !purego && !go1.28 && !quern_unverified

package exec

import "unsafe"

// VerifiedRuntime says that this Go release was checked for all that this package
// assumes of it: the start of a goroutine's record, the register convention, and
// the functions below. On any other, nothing depends on those.
const VerifiedRuntime = true

//go:linkname enterSyscall runtime.entersyscall
func enterSyscall()

//go:linkname exitSyscall runtime.exitsyscall
func exitSyscall()

// Rand returns a random number of low quality, several times faster than math/rand does.
//
//go:linkname Rand runtime.cheaprand
func Rand() uint32

//go:linkname profileLabels runtime/pprof.runtime_getProfLabel
func profileLabels() unsafe.Pointer

//go:linkname setProfileLabels runtime/pprof.runtime_setProfLabel
func setProfileLabels(unsafe.Pointer)

// BuildInfo returns the text of debug.ReadBuildInfo, between some bytes that mark it. Parsing it
// would be a tenth of what a twin compiled ahead of time links, and most of its first call.
//
//go:linkname BuildInfo runtime/debug.modinfo
func BuildInfo() string

// setPanicOnFault is debug.SetPanicOnFault, which never moves the stack.
//
//go:linkname setPanicOnFault runtime/debug.setPanicOnFault
func setPanicOnFault(on bool) (before bool)
