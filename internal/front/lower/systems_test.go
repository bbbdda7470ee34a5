package lower_test

import (
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/internal/testing/testenv"
)

func TestCForOtherSystems(t *testing.T) {
	const path = "testdata/systems.c"
	want := runNatively(t, path)
	for _, system := range []string{"arm64-apple-macos14", "x86_64-apple-macos14", "x86_64-pc-windows-msvc", "aarch64-pc-windows-msvc", "aarch64-linux-android"} {
		for _, level := range []string{"-O0", "-O2 -fno-vectorize"} {
			t.Run(system+level, func(t *testing.T) {
				compare(t, "compiled", runInQuern(t, emitLLVM(t, path, level+" -target "+system)), want, 4)
			})
		}
	}
}

// Earlier releases of clang wrote these calls for Apple's systems.
func TestCallsOfAppleSystems(t *testing.T) {
	const text = `@pattern = constant [16 x i8] c"0123456789abcdef"
		declare void @memset_pattern16(ptr, ptr, i64)
		declare double @__exp10(double)
		declare float @__exp10f(float)
		declare {double, double} @__sincos_stret(double)
		define double @f(ptr %to, i64 %n, double %zero) {
			call void @memset_pattern16(ptr %to, ptr @pattern, i64 %n)
			%hundred = call double @__exp10(double 2.0)
			%narrow = call float @__exp10f(float 1.0)
			%ten = fpext float %narrow to double
			%both = call {double, double} @__sincos_stret(double %zero)
			%one = extractvalue {double, double} %both, 1
			%part = fadd double %hundred, %ten
			%sum = fadd double %part, %one
			ret double %sum
		}`
	for label, options := range engines {
		f := compileLL[func([]byte, int, float64) float64](t, text, "f", options...)
		for _, n := range []int{0, 5, 16, 37} {
			to := make([]byte, n)
			if sum := f(to, n, 0); sum != 111 || string(to) != strings.Repeat("0123456789abcdef", 3)[:n] {
				t.Errorf("%s: got %v and %q", label, sum, to)
			}
		}
	}
}

func panics(f func()) (did bool) {
	defer func() { _, did = recover().(runtime.Error) }()
	f()
	return
}

func TestRustPanics(t *testing.T) {
	if testing.Short() {
		t.Skip("runs rustc")
	}
	text, err := exec.Command(testenv.Tool(t, "rustc"), "-O", "--emit=llvm-ir=/dev/stdout", "--out-dir", t.TempDir(), "testdata/panics.rs").Output()
	if err != nil {
		t.Fatal(err)
	}
	for label, options := range engines {
		gather := compileLL[func([]float32, int, []float32, int, []uint32, int)](t, string(text), "gather", options...)
		out, x := make([]float32, 3), []float32{5, 6, 7}
		if gather(out, 3, x, 3, []uint32{2, 0, 1}, 3); !slices.Equal(out, []float32{7, 5, 6}) {
			t.Errorf("%s: gathered %v", label, out)
		}
		if !panics(func() { gather(out, 3, x, 2, []uint32{0, 2, 0}, 3) }) || !slices.Equal(out, []float32{5, 5, 6}) {
			t.Errorf("%s: a bad index leaves %v, and should panic after one write", label, out)
		}
		share := compileLL[func([]int32, int, int, int32) int32](t, string(text), "share", options...)
		numbers := []int32{90, 12, 3}
		if got := share(numbers, 3, 1, 4); got != 3 {
			t.Errorf("%s: the share is %d", label, got)
		}
		for cause, f := range map[string]func(){
			"assert_eq": func() { gather(out, 3, x, 3, []uint32{0}, 1) },
			"slicing":   func() { share(numbers, 3, 4, 1) },
			"unwrap":    func() { share(numbers, 3, 3, 1) },
			"dividing":  func() { share(numbers, 3, 0, 0) },
		} {
			if !panics(f) {
				t.Errorf("%s: %s does not panic", label, cause)
			}
		}
	}
}

// LLVM drops all debug information, with a warning, if a call has lost its location.
func TestPassesKeepDebugInformationValid(t *testing.T) {
	const source = `static int first(int n, ...) { return n; }
		static int twice(int n) { int sum = 0; for (int i = 0; i < 2; i++) sum += first(n, i); return sum; }
		static int more(int n) { return n > 0 ? twice(n) + 1 : first(0); }
		int top(int n) { return more(n) * twice(n + 1); }`
	m := irtest.ParseText(t, irtest.LLVM(t, source, "clang", "-g", "-Xclang", "-disable-O0-optnone", "-S", "-emit-llvm", "-xc", "-o", "-", "-"))
	for _, pass := range compile.Passes() {
		if pass.Name != "inline" && pass.Name != "simplify" {
			continue
		}
		if err := pass.Run(m, opt.Options{}); err != nil {
			t.Fatal(err)
		}
		if kept := irtest.LLVM(t, m.String(), "opt", "-S"); !strings.Contains(kept, "DILocation") {
			t.Fatalf("after %s, LLVM drops the debug information of\n%v", pass.Name, m)
		}
	}
}
