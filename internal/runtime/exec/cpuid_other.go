//go:build !amd64 || plan9 || purego

package exec

// CPUID returns zeros in this build.
func CPUID(leaf, subleaf uint32) (a, b, c, d uint32) { return 0, 0, 0, 0 }
