//go:build !darwin

package exec

func checkSigning() error { return nil }
