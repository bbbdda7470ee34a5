package target

import (
	"runtime"
	"testing"

	"github.com/klauspost/cpuid/v2"

	"github.com/quern/quern/internal/runtime/exec"
)

func TestX86AgreesWithALibrary(t *testing.T) {
	if runtime.GOARCH != "amd64" || !exec.HasTrampoline {
		t.Skip("this build cannot ask an x86 CPU")
	}
	want := cpuid.CPU
	if maker, family, model := x86Identity(); string(maker) != want.VendorString || family != want.Family || model != want.Model {
		t.Errorf("got %s %#x %#x, want %s %#x %#x", maker, family, model, want.VendorString, want.Family, want.Model)
	}
	if got := x86HasSmallExtensions(); got != want.Supports(cpuid.F16C, cpuid.LZCNT) {
		t.Errorf("F16C and LZCNT: got %v", got)
	}
	if got := thisX86.caches; got[0] > 0 && got != [3]int{want.Cache.L1D, want.Cache.L2, max(want.Cache.L3, 0)} {
		t.Errorf("the caches are %v, want %+v", got, want.Cache)
	}
}
