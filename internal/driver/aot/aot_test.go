package aot_test

import (
	"fmt"
	"go/types"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/mach"
	"github.com/quern/quern/internal/driver/aot"
	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/testenv"
)

// A block is that of every kernel in testdata/kernels.
type block struct {
	x, y    []float32
	k       int32
	by      float64
	narrow  float32
	wide    float64
	integer int
	exit    [8]int64
}

type shortcut = func(x, y []float32, k int32, by float64) (bool, float32, float64, int)

// newBlock draws arguments, of which some make a kernel fault and some overlap.
func newBlock(seed int) *block {
	random, n := rand.New(rand.NewPCG(1, uint64(seed))), seed%150
	if seed%50 == 49 {
		n = 200_000 // enough for threads
	}
	both := testenv.AtPageEdge[float32](2 * n)
	for i := range both {
		both[i] = 2*random.Float32() - 1
	}
	b := &block{x: both[:n], y: both[n:], k: random.Int32N(int32(min(n, 150))+3) - 1, by: 3 * random.Float64()}
	switch random.IntN(8) {
	case 0:
		b.y = b.y[:n/2]
	case 1:
		b.y = both[min(n, 1):]
	}
	return b
}

// run calls the code, and returns what it has panicked with.
func (b *block) run(code *exec.Code) (cause any) {
	defer func() { cause = recover() }()
	code.Call(exec.BlockOf(b), nil)
	return nil
}

func (b *block) sameAs(other *block) bool {
	results := func(b *block) string { return fmt.Sprint(b.narrow, b.wide, b.integer, b.exit[0]) }
	return results(b) == results(other) && slices.Equal(b.y, other.y)
}

func load(t *testing.T, code *mach.Code) *exec.Code {
	loaded, err := exec.Load(t.Name(), code.Image)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestVariantsAndShortcutsDoWhatTheJITDoes(t *testing.T) {
	host := target.Host()
	if host.ISA == target.Off || exec.Supported() != nil {
		t.Skip("no code runs here")
	}
	packages, err := gofront.Load("testdata/kernels", "", ".")
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile("testdata/kernels/kernels.go")
	if err != nil {
		t.Fatal(err)
	}
	arch := aot.Archs[slices.IndexFunc(aot.Archs, func(a aot.Arch) bool { return a.Name == runtime.GOARCH })]
	for _, k := range packages[0].Kernels {
		t.Run(k.Twin, func(t *testing.T) {
			lowered, err := k.Lower((*types.Package).Name)
			if err != nil {
				t.Fatal(err)
			}
			kernel := aot.Kernel{Func: lowered.Instances[0].Module.Funcs[0]}
			if lowered.Shortcut != nil {
				kernel.Words = lowered.Instances[0].Words
			}
			variants, err := arch.Compile(kernel)
			if err != nil {
				t.Fatal(err)
			}
			wantsShortcut := runtime.GOARCH == "amd64" && strings.Contains(string(source), k.Directive+" // shortcut")
			for _, v := range variants {
				if has := v.Shortcut != nil; has != wantsShortcut {
					t.Errorf("%s has a shortcut: %v", v.CPU.Name, has)
				}
				if cpu := target.HostCapped(v.CPU.ISA); v.CPU.Offers()&^cpu.Offers() == 0 {
					compareWithJIT(t, kernel, v, cpu)
				}
			}
		})
	}
}

func compareWithJIT(t *testing.T, k aot.Kernel, v aot.Variant, cpu *target.CPU) {
	f, options := k.Func.Clone(), compile.Options{CPU: cpu}
	if err := compile.Settle(f, options); err != nil {
		t.Fatal(err)
	}
	result, err := compile.Generate(f, options)
	if err != nil {
		t.Fatal(err)
	}
	jit, general := load(t, result.Code), load(t, v.Code)
	general.SetCaches(cpu.L1, cpu.L2, cpu.L3)
	var short shortcut
	if v.Shortcut != nil {
		short = exec.Func[shortcut](load(t, v.Shortcut).Shortcut())
	}
	const calls = 200
	declined := 0
	for seed := range calls {
		want, got := newBlock(seed), newBlock(seed)
		fault := want.run(jit)
		if cause := got.run(general); fmt.Sprint(cause) != fmt.Sprint(fault) || !got.sameAs(want) {
			t.Errorf("%s differs from the JIT in call %d", v.CPU.Name, seed)
		}
		if short == nil {
			continue
		}
		var done bool
		got = newBlock(seed)
		if done, got.narrow, got.wide, got.integer = short(got.x, got.y, got.k, got.by); !done {
			if declined++; !slices.Equal(got.y, newBlock(seed).y) {
				t.Errorf("the shortcut of %s writes, and then declines call %d", v.CPU.Name, seed)
			}
		} else if fault != nil || !got.sameAs(want) {
			t.Errorf("the shortcut of %s differs from the JIT in call %d", v.CPU.Name, seed)
		}
	}
	if short != nil && (declined == 0 || declined > calls/2) {
		t.Errorf("the shortcut of %s declines %d of %d calls", v.CPU.Name, declined, calls)
	}
}
