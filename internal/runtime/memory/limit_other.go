//go:build !linux && !darwin

package memory

func systemLimit() uint64 { return assumed }
