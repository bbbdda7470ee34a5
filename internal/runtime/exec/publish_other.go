//go:build !arm64 || plan9 || purego

package exec

// x86 keeps its caches coherent, and no core has fetched from a page before it is executable.

func flushInstructions([]byte) {}
func synchronizeCores()        {}
