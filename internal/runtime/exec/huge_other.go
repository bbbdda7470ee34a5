//go:build !linux

package exec

// PreferHugePages does nothing on this system.
func PreferHugePages[T any](s []T) {}
