package lower_test

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/lower"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/internal/testing/testenv"
)

// These match testdata/main.c.
const inputs, outputs = 67, 8192

var engines = map[string][]quern.Option{"interpreted": {quern.MaxISA("off")}, "compiled": nil}

// TestC runs what clang makes of each file in testdata/c, and compares the results
// with those of the same file as a native program.
func TestC(t *testing.T) {
	for _, path := range irtest.Files(t, "testdata/c/*.c") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			want := runNatively(t, path)
			for _, flags := range clangFlags() {
				t.Run(flags, func(t *testing.T) {
					text := emitLLVM(t, path, flags)
					irtest.LLVMAccepts(t, irtest.ParseText(t, text))
					for label, options := range engines {
						compare(t, label, runInQuern(t, text, options...), want, tolerance(path))
					}
				})
			}
		})
	}
}

func clangFlags() []string {
	flags := []string{"-O0", "-O1", "-O2 -g"}
	if runtime.GOARCH == "amd64" {
		// Only the IR is used, so this machine need not have AVX-512.
		flags = append(flags, "-O2 -fno-math-errno -march=x86-64-v4")
	}
	return flags
}

// TestPassesOnC runs the passes of quern opt one after another. After each, lli
// must give what the interpreter gave before the first.
func TestPassesOnC(t *testing.T) {
	for _, path := range irtest.Files(t, "testdata/c/*.c") {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			want := runInQuern(t, emitLLVM(t, path, "-O2"), quern.MaxISA("off"))
			text := emitLLVM(t, path, "-O2 -include testdata/main.c")
			file := filepath.Join(t.TempDir(), "program.ll")
			for _, pass := range compile.Passes() {
				m := irtest.ParseText(t, text)
				if err := pass.Run(m, opt.Options{CPU: target.Default(target.AVX2)}); err != nil {
					t.Fatal(err)
				}
				if lower.ForLLVM(m); m.String() == text {
					continue
				}
				text = m.String()
				if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
					t.Fatal(err)
				}
				compare(t, pass.Name, runProgram(t, testenv.LLVM(t, "lli"), "-O0", file), want, tolerance(path))
			}
		})
	}
}

// tolerance returns by how many ULP a file's results may differ.
func tolerance(path string) uint64 {
	if filepath.Base(path) == "libm.c" {
		return 4
	}
	return 0
}

func testInputs() []float64 {
	in := make([]float64, inputs)
	random := rand.New(rand.NewPCG(5, 4))
	for i := range in {
		in[i] = 8*random.Float64() - 4
	}
	return in
}

func clang(t *testing.T, args ...string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("runs clang")
	}
	return irtest.LLVM(t, "", "clang", append(args, "-ffp-contract=off", "-w")...)
}

func emitLLVM(t *testing.T, path, flags string) string {
	t.Helper()
	return clang(t, append(strings.Fields(flags), "-S", "-emit-llvm", "-o", "-", path)...)
}

func runInQuern(t *testing.T, text string, options ...quern.Option) []float64 {
	t.Helper()
	out := make([]float64, outputs)
	compileLL[func(int32, []float64, []float64)](t, text, "run", options...)(inputs, testInputs(), out)
	return out
}

func runNatively(t *testing.T, path string) []float64 {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	clang(t, "-o", program, path, "testdata/main.c", "-lm")
	return runProgram(t, program)
}

func runProgram(t *testing.T, program string, args ...string) []float64 {
	t.Helper()
	input, err := binary.Append(nil, binary.NativeEndian, testInputs())
	if err != nil {
		t.Fatal(err)
	}
	var complaints strings.Builder
	cmd := exec.Command(program, args...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), &complaints
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, &complaints)
	}
	out := make([]float64, outputs)
	if _, err := binary.Decode(output, binary.NativeEndian, out); err != nil {
		t.Fatal(err)
	}
	return out
}

func compileLL[F any](t *testing.T, text, name string, options ...quern.Option) F {
	t.Helper()
	program, err := quern.CompileLL(text, options...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := quern.Func[F](program, name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func compare(t *testing.T, label string, got, want []float64, ulps uint64) {
	t.Helper()
	shown := 0
	for i := range want {
		x, y := math.Float64bits(got[i]), math.Float64bits(want[i])
		if max(x, y)-min(x, y) > ulps && !(math.IsNaN(got[i]) && math.IsNaN(want[i])) {
			t.Errorf("%s: result %d is %v, want %v", label, i, got[i], want[i])
			if shown++; shown == 5 {
				return
			}
		}
	}
}
