//go:build !(windows && arm64)

package target

func unlistedFeatures() Features { return 0 }
