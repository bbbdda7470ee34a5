package opt_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// TestPassFiles sends each testdata/<pass>/<case>.ll through that pass alone. It
// interprets every function before and after, so -update cannot bless a wrong result.
func TestPassFiles(t *testing.T) {
	for _, pass := range []string{"inline", "promote", "simplify", "fuse", "cheapen", "finish", "restore-branches"} {
		for _, path := range irtest.Files(t, filepath.Join("testdata", pass, "*.ll")) {
			t.Run(pass+"/"+filepath.Base(path), func(t *testing.T) {
				before, after := irtest.Parse(t, path), irtest.Parse(t, path)
				runPass(t, pass, after)
				sameResults(t, before, after)
				irtest.Golden(t, path+".want", withoutDeclarations(after))
			})
		}
	}
}

func runPass(t testing.TB, name string, m *ir.Module) {
	t.Helper()
	passes := compile.Passes()
	at := slices.IndexFunc(passes, func(p opt.Pass) bool { return p.Name == name })
	if at < 0 {
		t.Fatalf("no pass is named %s", name)
	}
	if err := passes[at].Run(m, opt.Options{CPU: target.Default(target.AVX512)}); err != nil {
		t.Fatal(err)
	}
	irtest.Verify(t, m)
}

func withoutDeclarations(m *ir.Module) string {
	var text []string
	for _, f := range m.Funcs {
		if len(f.Blocks) > 0 {
			text = append(text, f.String())
		}
	}
	return strings.Join(text, "\n")
}

// sameResults compares results, memory and panics on seeded inputs.
func sameResults(t *testing.T, before, after *ir.Module) {
	t.Helper()
	const trials = 60
	for _, f := range before.Funcs {
		if len(f.Blocks) == 0 {
			continue
		}
		g := after.Func(f.Name)
		original, changed := interp.Load(f), interp.Load(g)
		for seed := range uint64(trials) {
			want, got := observe(original, f, seed), observe(changed, g, seed)
			if got.ending != want.ending || !slices.EqualFunc(got.memory, want.memory, slices.Equal) {
				t.Fatalf("@%s with seed %d ends in %s, want %s, or wrote other bytes:\n%v", f.Name, seed, got.ending, want.ending, g)
			}
		}
	}
}

type observation struct {
	ending string
	memory [][]byte
}

// observe runs f with small integers of either sign, and with memory that holds small
// whole floats, on which fusing changes no bit. A trusted function finds three
// pointers and then three sizes in its block of arguments. Sometimes pointers coincide.
func observe(p *interp.Program, f *ir.Function, seed uint64) (o observation) {
	random := rand.New(rand.NewPCG(seed, 0))
	number := func() int64 { return random.Int64N(11) - 2 }
	buffer := func() []byte {
		if len(o.memory) > 0 && random.IntN(5) == 0 {
			return o.memory[0]
		}
		var bytes []byte
		for range 512 {
			bytes = binary.LittleEndian.AppendUint32(bytes, math.Float32bits(float32(random.IntN(5)-2)))
		}
		o.memory = append(o.memory, bytes)
		return bytes
	}
	defer func() {
		if fault := recover(); fault != nil {
			o.ending = fmt.Sprint("panic: ", fault)
		}
	}()
	if f.Trusted {
		block := make([]uint64, 6)
		for i := range 3 {
			block[i], block[3+i] = exec.AddressOf(buffer()), uint64(number())
		}
		o.memory = append(o.memory, exec.AsBytes(block)[24:])
		p.Run(f, &interp.Host{Args: exec.AddressOf(exec.AsBytes(block))})
		return o
	}
	var args []interp.Word
	for _, param := range f.Params {
		for range param.Type.Lanes() {
			switch t := param.Type.Scalar(); {
			case t.IsPointer():
				args = append(args, interp.Pointer(buffer()))
			case t.IsFloat():
				args = append(args, interp.Word{Bits: ir.ConstFloat(t, float64(number())).Bits})
			default:
				args = append(args, interp.Word{Bits: ir.ConstInt(t, number()).Bits})
			}
		}
	}
	for _, word := range p.Call(f, args...) {
		o.ending += fmt.Sprintf("%#x ", word.Bits)
	}
	return o
}
