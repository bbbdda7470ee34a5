//go:build (darwin || windows) && !ios && !purego

package exec

func interruptCores() bool { return false }
