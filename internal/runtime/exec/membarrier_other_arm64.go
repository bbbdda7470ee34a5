//go:build !linux && !plan9 && !purego

package exec

func interruptCores() bool { return false }
