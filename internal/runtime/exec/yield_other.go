//go:build !linux

package exec

func yieldCPU() {}
