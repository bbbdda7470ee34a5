package blockdot_test

import (
	"bytes"
	"encoding/binary"
	"flag"
	"fmt"
	"go/types"
	"math/bits"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/ir"
)

var (
	seed    = flag.Uint64("seed", 1, "of the random formats")
	formats = flag.Int("formats", 24, "how many random formats to try")
)

// A machine is a CPU, and the op with which it multiplies weights of up to seven bits.
type machine struct {
	cpu *target.CPU
	dot ir.Op
}

var machines = []machine{
	{target.Default(target.AVX2), ir.OpDotPairs},
	{target.Default(target.AVX512), ir.OpDot4},
	{target.Default(target.NEON), ir.OpDot4S},
}

type shape struct{ tokens, rows, blocks int }

func TestFormats(t *testing.T) {
	for _, k := range load(t, "", "./testdata/formats") {
		t.Run(k.Twin, func(t *testing.T) {
			t.Parallel()
			source := settled(t, k)
			for _, m := range machines {
				// Without blocks in the source, the ordinary tiles of a CPU with signed dots are about as fast.
				// So are any CPU's where dividing by three takes most of the time.
				f, isProduct := optimized(t, source, m.cpu, k.Twin == "Digits" || m.dot == ir.OpDot4S && (k.Twin == "Groups" || k.Twin == "WholeRows"))
				if m.dot == ir.OpDotPairs && slices.Contains([]string{"Bytes", "Codebook", "Groups"}, k.Twin) {
					m.dot = ir.OpDot2 // pairs of whole bytes could clamp
				}
				if !isProduct || !f.Has(func(v *ir.Value) bool { return v.Op == m.dot }) {
					t.Errorf("%v: planned as a product of blocks: %t; it should be, with %v", m.cpu.ISA, isProduct, m.dot)
				}
				if k.Twin == "Codebook" && !f.Has(func(v *ir.Value) bool { return v.Op == ir.OpLookup && v.Type.Len == m.cpu.VectorBytes }) {
					t.Errorf("%v: codes are not looked up a register at a time", m.cpu.ISA)
				}
				for _, s := range []shape{{1, 37, 3}, {6, 35, 2}, {5, 66, 2}, {2, 17, 1}, {3, 3, 2}, {2, 32, 0}, {0, 32, 1}} {
					compare(t, k, source, f, s)
				}
				if k.Twin == "WholeRows" {
					for _, s := range []shape{{1, 37, 96}, {6, 35, 64}, {5, 33, 70}} {
						compare(t, k, source, f, s)
					}
				}
				if k.Twin == "SixteenTokens" {
					compare(t, k, source, f, shape{16, 35, 8})
				}
				if k.Twin == "Nibbles" {
					compare(t, k, source, f, shape{261, 33, 1}) // past a chunk of tokens
					compare(t, k, source, f, shape{9, 200, 64}) // on threads
				}
			}
		})
	}
}

// TestRandomFormats draws the arithmetic that makes factors and scales of a block's bytes.
func TestRandomFormats(t *testing.T) {
	random, dir := rand.New(rand.NewPCG(*seed, 0)), t.TempDir()
	var sources []string
	for i := range *formats {
		sources = append(sources, format{random}.kernel(i))
	}
	for name, text := range map[string]string{"go.mod": "module formats\n\ngo 1.24\n", "formats.go": preamble + strings.Join(sources, "")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	products := 0
	for i, k := range load(t, dir, ".") {
		source, m := settled(t, k), machines[i%len(machines)]
		f, isProduct := optimized(t, source, m.cpu, true)
		if isProduct {
			products++
		}
		if !compare(t, k, source, f, shape{1, 18, 2}) || !compare(t, k, source, f, shape{5, 33, 1}) {
			t.Log(m.cpu.ISA, sources[i])
		}
	}
	if products < *formats/3 {
		t.Errorf("only %d of %d were planned as products of blocks", products, *formats)
	}
}

const preamble = `package formats

type weights struct{ q [43]uint8 }

type inputs struct{ x [67]int8 }

func pick[T any](c bool, x, y T) T {
	if c {
		return x
	}
	return y
}
`

// A format draws Go expressions of a block w of weights and b of inputs, for element j of group g.
type format struct{ *rand.Rand }

func (f format) one(choices ...string) string { return choices[f.IntN(len(choices))] }

func (f format) kernel(number int) string {
	whole := f.one("int32", "int32", "int32", "int", "uint32")
	factor := func(e string) string { return whole + "(" + e + ")" }
	term := func() string {
		input := fmt.Sprintf(f.one("%s", "%s", "%s", "%s", "uint8(%s)", "uint8(%s)", "%s>>2", "int16(%s)*3"), f.one("b.x[g*20+j]", "b.x[g*20+j+3]", "b.x[2*j+g]", "b.x[66-j]"))
		weight := factor(f.narrow(f.one("j", "j+g*20", "j+g*20", "j/2+g", "2*j+g")))
		weight = strings.ReplaceAll(f.one("%s", "%s", "(%s - 8)", "(%s + 3)", "(5 - %s)", "(2*%s - 1)", "(%s - "+factor(f.narrow("g"))+")"), "%s", weight)
		return weight + f.one(" * ", " * ", " * "+factor(f.narrow("g+8"))+" * ", " * 3 * ") + factor(input)
	}
	// A result that needs the one before leaves each sum to itself.
	start := f.one("0", "0", "last")
	return fmt.Sprintf(`
//quern:kernel Format%[1]d
func format%[1]d(out []float32, ws []weights, xs []inputs, tokens, rows, blocks int) {
	var last int32
	_ = last
	for r := range rows {
		for t := range tokens {
			sum := int32(%[6]s)
			for p := range blocks {
				w, b := &ws[r*blocks+p], &xs[t*blocks+p]
				var s %[2]s
				const j = 5 // for scales
				for g := range 2 {
					part := %[2]s(g)
					for j := range %[3]s {
						part %[4]s
					}
					s += part%[5]s
				}
				sum = sum*5 ^ int32(s>>1) + int32(s)
			}
			out[t*rows+r] = float32(sum>>20 ^ sum&0xfffff)
			last = sum
		}
	}
}
`, number, whole, f.one("16", "16", "8", "13", "19"), f.one("+= ", "+= ", "-= ")+term()+f.one("", " + "+term(), " - "+term()),
		f.one("", "*"+factor(f.narrow("g+1")), "*"+factor("b.x[g]"), "<<2", "*"+factor(f.narrow("g"))+" + "+factor(f.narrow("3"))+"*"+factor("b.x[g+9]")), start)
}

// narrow returns a small integer that is made of the bytes from an index on.
func (f format) narrow(index string) string {
	return fmt.Sprintf(f.one("%s", "%s", "int8(%s)", "int8(%s)>>3", "int8(%s)-32", "int16(%s)<<1"), f.byte(index, f.IntN(4)))
}

func (f format) byte(index string, depth int) string {
	if depth == 0 {
		return fmt.Sprintf("w.q[%s+%d]", index, f.IntN(4))
	}
	x, y, n := f.byte(index, depth-1), f.byte(index, f.IntN(depth)), f.IntN(8)
	return "(" + strings.NewReplacer("X", x, "Y", y, "N", fmt.Sprint(n), "C", fmt.Sprint(f.IntN(256)), "M", fmt.Sprint(1<<(n+1)-1)).Replace(f.one(
		"X&M", "X&M", "X>>N", "X>>N&15", "X<<N", "X&C", "X|C", "X^C", "X+C", "C-X", "^X", "X>>(g*4)&15", "X>>(j&7)&1", "X&15|Y>>N&3<<4", "X&3+Y&M<<2",
		"X&7-Y&8", "X&Y", "X+Y", "X*4", "X/3", "X%5", "min(X, C)", "uint8(int8(X)>>N)", "X&15+pick[uint8](Y&(1<<N) != 0, 16, 0)",
		"pick(int8(Y) < 0, X&3, X&3-4)", "pick(Y>>N == 1, X, Y)")) + ")"
}

func load(t *testing.T, dir, pattern string) []*gofront.Kernel {
	if bits.UintSize != 64 {
		t.Skip("kernels take their arguments in the layout of a 64-bit machine")
	}
	packages, err := gofront.Load(dir, "", pattern)
	if err != nil {
		t.Fatal(err)
	}
	return packages[0].Kernels
}

func settled(t *testing.T, k *gofront.Kernel) *ir.Function {
	lowered, err := k.Lower((*types.Package).Name)
	if err != nil {
		t.Fatal(err)
	}
	f := lowered.Instances[0].Module.Funcs[0]
	if err := compile.Settle(f, compile.Options{}); err != nil {
		t.Fatal(err)
	}
	return f
}

// optimized may force the package's plans on the planner, whatever they cost.
func optimized(t *testing.T, source *ir.Function, cpu *target.CPU, force bool) (f *ir.Function, isProduct bool) {
	f = source.Clone()
	remarks := loop.Optimize(f, cpu, loop.Options{Threads: true, Probe: &plan.Probe{Price: func(c plan.Candidate) float64 {
		if force && strings.Contains(c.Strategy, "quantized") {
			return 0
		}
		return c.Cycles
	}}})
	if err := f.Verify(); err != nil {
		t.Fatal(err)
	}
	return f, slices.ContainsFunc(remarks, func(r loop.Remark) bool { return strings.Contains(r.Text, "unpacked into the words") })
}

// arguments has the layout of every kernel's. The lengths of w and x count blocks.
type arguments struct {
	out  []float32
	w, x []byte
	shape
	codebook *[16]int8
}

// compare interprets a kernel before and after optimizing, and reports whether the bits are the same.
func compare(t *testing.T, k *gofront.Kernel, source, f *ir.Function, s shape) bool {
	t.Helper()
	random, params := rand.New(rand.NewPCG(uint64(s.rows), 1)), k.Func.Signature().Params()
	blocks := func(param, count int) []byte {
		block := params.At(param).Type().(*types.Slice).Elem()
		size := int(sizes.Sizeof(block))
		data := testenv.AtPageEdge[byte](count * size)
		for i := range count {
			// Some blocks have all their bytes at an extreme, where a sum of pairs could clamp.
			fill(data[i*size:], block, random, []func() byte{random8(random), random8(random), always(0xff), always(0x80), always(0x7f)}[random.IntN(5)])
		}
		return data[:count]
	}
	w, x := blocks(1, s.rows*max(s.blocks, 1)), blocks(2, max(s.tokens, 1)*max(s.blocks, 1))
	var results [2][]byte
	for i, f := range []*ir.Function{source, f} {
		args := &arguments{testenv.AtPageEdge[float32](max(s.tokens, 1) * s.rows), w, x, s, &[16]int8{-128, -88, -64, -47, -33, -21, -10, 0, 9, 19, 30, 43, 58, 76, 98, 127}}
		for j := range args.out {
			args.out[j] = float32(j % 7)
		}
		host := &interp.Host{Args: exec.PointerAddress(args), Threads: 3}
		if interp.Load(f).Run(f, host); host.Checked > 0 {
			t.Errorf("%s%v took the checked path", k.Twin, s)
		}
		results[i] = exec.AsBytes(args.out)
	}
	same := bytes.Equal(results[0], results[1])
	if !same {
		t.Errorf("%s%v gives other results", k.Twin, s)
	}
	return same
}

var sizes = types.SizesFor("gc", "amd64")

func random8(random *rand.Rand) func() byte { return func() byte { return byte(random.Uint32()) } }

func always(x byte) func() byte { return func() byte { return x } }

// fill draws the bytes of integers, and makes floats numbers near one.
func fill(data []byte, t types.Type, random *rand.Rand, draw func() byte) {
	size := sizes.Sizeof(t)
	if t == types.Typ[types.Float32] || strings.HasSuffix(t.String(), "Float16") {
		binary.LittleEndian.PutUint16(data[size-2:], 0x3c00|uint16(random.Uint32())&0x83ff)
		return
	}
	switch t := t.Underlying().(type) {
	case *types.Struct:
		fields := slices.Collect(t.Fields())
		for i, offset := range sizes.Offsetsof(fields) {
			fill(data[offset:], fields[i].Type(), random, draw)
		}
	case *types.Array:
		for i := range t.Len() {
			fill(data[i*size/t.Len():], t.Elem(), random, draw)
		}
	default:
		for i := range size {
			data[i] = draw()
		}
	}
}
