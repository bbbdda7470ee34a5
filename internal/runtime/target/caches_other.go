//go:build !darwin

package target

func systemCacheSizes() [3]int { return linuxCacheSizes(linuxCPU + "/cache") }
