//go:build !linux

package exec

func nameForPerf(string, uintptr, int) {}
