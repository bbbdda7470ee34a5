package mach

import "testing"

// LimitLiveIns lowers the bound on the live-in lists, for one test.
func LimitLiveIns(t *testing.T, n int) {
	old := maxLiveIns
	maxLiveIns = n
	t.Cleanup(func() { maxLiveIns = old })
}
