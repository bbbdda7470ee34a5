package loop_test

import (
	"bytes"
	"flag"
	"fmt"
	"go/types"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/front/gofront"
	"github.com/quern/quern/internal/optimize/loop"
	"github.com/quern/quern/internal/optimize/loop/plan"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

var (
	kernelPackage = flag.String("kernels", "./testdata/kernels", "the package whose kernels are tested")
	trials        = flag.Int("trials", 6, "inputs for each kernel and CPU")
)

// TestKernels optimizes each kernel for each CPU, with sizes known and unknown,
// and interprets it before and after. A line "// want: text" in a kernel's doc
// comment names a remark that it must get on every CPU.
func TestKernels(t *testing.T) {
	if reflect.TypeFor[int]().Size() != 8 {
		t.Skip("kernels take their arguments in the layout of a 64-bit machine")
	}
	packages, err := gofront.Load("", "", *kernelPackage)
	if err != nil {
		t.Fatal(err)
	}
	for _, k := range packages[0].Kernels {
		t.Run(k.Twin, func(t *testing.T) {
			t.Parallel()
			lowered, err := k.Lower((*types.Package).Name)
			if err != nil {
				t.Fatal(err)
			}
			f := lowered.Instances[0].Module.Funcs[0]
			if err := compile.Settle(f, compile.Options{}); err != nil {
				t.Fatal(err)
			}
			for _, isa := range []target.ISA{target.AVX2, target.AVX512, target.NEON} {
				t.Run(isa.String(), func(t *testing.T) { testKernel(t, k, f, cramped(isa)) })
			}
		})
	}
}

// cramped returns a CPU with caches so small that small inputs are cut into blocks.
func cramped(isa target.ISA) *target.CPU {
	cpu := *target.Default(isa)
	cpu.L1, cpu.L2 = 1<<10, 4<<10
	if isa == target.AVX512 {
		cpu.Features |= target.Dot4
	}
	return &cpu
}

func testKernel(t *testing.T, k *gofront.Kernel, settled *ir.Function, cpu *target.CPU) {
	general := settled.Clone()
	var remarks strings.Builder
	for _, r := range optimize(t, general, cpu) {
		fmt.Fprintf(&remarks, "%d: %s\n", r.Pos.Line, r.Text)
	}
	for _, line := range k.Doc {
		if _, want, ok := strings.Cut(line, "want: "); ok && !strings.Contains(remarks.String(), want) {
			t.Errorf("no remark says %q:\n%s", want, &remarks)
		}
	}
	fast := 0
	for trial := range *trials {
		seed := uint64(trial)<<8 | uint64(cpu.ISA)
		before, after := newCall(k, seed, trial), newCall(k, seed, trial)
		f := general
		if trial%3 == 2 {
			f = after.specialize(t, settled)
			optimize(t, f, cpu)
		} else if trial%6 == 1 {
			// Candidates that the model passes over must be right too.
			f = settled.Clone()
			optimizeWith(t, f, cpu, &plan.Probe{Price: func(c plan.Candidate) float64 { return c.Cycles * math.Exp(2*after.random.NormFloat64()) }})
		}
		want, _ := before.run(settled)
		got, checked := after.run(f)
		if got != want {
			t.Fatalf("trial %d, sizes %v: the panic is %q, want %q", trial, before.sizes, got, want)
		}
		for i, memory := range before.memory {
			if !same(after.memory[i], memory) {
				t.Fatalf("trial %d, sizes %v: operand %d differs", trial, before.sizes, i)
			}
		}
		if want == "" && checked == 0 {
			fast++
		}
	}
	if fast == 0 {
		t.Error("no trial stayed on the fast path")
	}
}

func optimize(t *testing.T, f *ir.Function, cpu *target.CPU) []loop.Remark {
	t.Helper()
	return optimizeWith(t, f, cpu, nil)
}

func optimizeWith(t *testing.T, f *ir.Function, cpu *target.CPU, probe *plan.Probe) []loop.Remark {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("%v\n%s", cause, debug.Stack())
		}
	}()
	remarks := loop.Optimize(f, cpu, loop.Options{Threads: true, Probe: probe})
	if err := f.Verify(); err != nil {
		t.Fatal(err)
	}
	return remarks
}

// A call is a kernel's block of arguments and results.
type call struct {
	args   reflect.Value
	sizes  map[int]int64 // by offset
	memory []reflect.Value
	random *rand.Rand
	// length is that of every slice, and limit is above every integer in them.
	length, limit int
}

// newCall makes arguments that mostly fit together. Every sixth call has short
// or shared slices.
func newCall(k *gofront.Kernel, seed uint64, trial int) *call {
	c := &call{sizes: map[int]int64{}, random: rand.New(rand.NewPCG(seed, 1))}
	signature := k.Func.Signature()
	var fields []reflect.StructField
	var sizes []int64
	for _, tuple := range []*types.Tuple{signature.Params(), signature.Results()} {
		for v := range tuple.Variables() {
			fields = append(fields, reflect.StructField{Name: fmt.Sprint("F", len(fields)), Type: reflectType(v.Type())})
			if tuple == signature.Params() && v.Type() == types.Typ[types.Int] {
				sizes = append(sizes, 0)
			}
		}
	}
	// One size at a time is large, which keeps deep nests quick.
	c.length, c.limit = 1, 1
	for i := range sizes {
		if sizes[i] = 1 + c.random.Int64N(int64(40/len(sizes))); i == trial%len(sizes) {
			sizes[i] = c.random.Int64N(90 - 40*int64(min(len(sizes)%3, 1)))
		}
		c.limit = max(c.limit, int(sizes[i]))
	}
	if c.length = c.random.IntN(200); len(sizes) > 0 {
		c.length = min((c.limit+8)*(c.limit+8)*16, 40000)
	}
	awkward := trial%6 == 4 && !k.Reassociate
	if awkward && c.random.IntN(2) == 0 {
		c.length /= 40
	}
	c.args = reflect.New(reflect.StructOf(fields)).Elem()
	for i := range signature.Params().Len() {
		switch field := c.args.Field(i); {
		case field.Kind() == reflect.Int:
			field.SetInt(sizes[0])
			c.sizes[int(c.args.Type().Field(i).Offset)], sizes = sizes[0], sizes[1:]
		case awkward && i > 0 && field.Kind() == reflect.Slice && field.Type() == c.args.Field(i-1).Type() && c.random.IntN(2) == 0:
			field.Set(c.args.Field(i - 1))
		default:
			c.fill(field, c.length)
			// Rising indices can be the starts of a sparse matrix's rows.
			if indices, ok := field.Interface().([]int32); ok && trial%2 == 1 {
				slices.Sort(indices[:min(c.limit+1, len(indices))])
			}
		}
	}
	for i := range signature.Results().Len() {
		c.memory = append(c.memory, c.args.Field(signature.Params().Len()+i))
	}
	return c
}

func reflectType(t types.Type) reflect.Type {
	switch t := t.Underlying().(type) {
	case *types.Slice:
		return reflect.SliceOf(reflectType(t.Elem()))
	case *types.Array:
		return reflect.ArrayOf(int(t.Len()), reflectType(t.Elem()))
	}
	return map[string]reflect.Type{
		"int": reflect.TypeFor[int](), "int8": reflect.TypeFor[int8](), "int16": reflect.TypeFor[int16](),
		"int32": reflect.TypeFor[int32](), "int64": reflect.TypeFor[int64](), "bool": reflect.TypeFor[bool](),
		"uint8": reflect.TypeFor[uint8](), "uint16": reflect.TypeFor[uint16](), "uint32": reflect.TypeFor[uint32](),
		"uint64": reflect.TypeFor[uint64](), "float32": reflect.TypeFor[float32](), "float64": reflect.TypeFor[float64](),
	}[t.Underlying().String()]
}

// fill makes floats small whole numbers, whose sums are the same in any order,
// and int32 and int values fit to be indices.
func (c *call) fill(v reflect.Value, length int) {
	switch v.Kind() {
	case reflect.Slice, reflect.Array:
		rows := v.Type().Elem().Kind() == reflect.Slice
		if rows {
			length = c.limit + 1
		}
		if v.Kind() == reflect.Slice {
			if v.Set(reflect.MakeSlice(v.Type(), length, length)); !rows {
				c.memory = append(c.memory, v)
			}
		}
		for i := range v.Len() {
			c.fill(v.Index(i), length)
		}
	case reflect.Float32, reflect.Float64:
		v.SetFloat(math.Copysign(float64(c.random.IntN(8)), c.random.Float64()-0.5))
	case reflect.Int32, reflect.Int:
		v.SetInt(c.random.Int64N(int64(c.limit)))
	case reflect.Int8, reflect.Int16, reflect.Int64:
		v.SetInt(int64(c.random.Uint64()))
	case reflect.Bool:
		v.SetBool(c.random.IntN(2) == 0)
	default:
		v.SetUint(c.random.Uint64())
	}
}

// specialize returns f with most of the call's sizes as constants.
func (c *call) specialize(t *testing.T, settled *ir.Function) *ir.Function {
	f, constants := settled.Clone(), map[*ir.Value]*ir.Value{}
	for _, v := range f.Entry().Values {
		if v.Op != ir.OpLoad || v.Type != ir.I64 {
			continue
		}
		at, offset := v.Args[0], 0
		if at.Op == ir.OpGEP {
			at, offset = at.Args[0], int(at.Args[1].Int())*at.Elem.Size()
		}
		if size, ok := c.sizes[offset]; ok && at.Op == ir.OpArgs && c.random.IntN(5) > 0 {
			constants[v] = ir.ConstInt(ir.I64, size)
		}
	}
	f.ReplaceUses(constants)
	opt.Resimplify(f)
	return f
}

// run returns the text of f's panic, if any, and how often a guard failed.
func (c *call) run(f *ir.Function) (panicked string, checked int) {
	host := &interp.Host{Args: uint64(c.args.Addr().Pointer()), Threads: 3}
	defer func() {
		if cause := recover(); cause != nil {
			panicked = fmt.Sprint(cause)
		}
	}()
	interp.Load(f).Run(f, host)
	return "", host.Checked
}

// same compares bit for bit, except that all NaNs are alike.
func same(x, y reflect.Value) bool {
	switch x.Kind() {
	case reflect.Slice, reflect.Array:
		if x.Kind() == reflect.Slice && bytes.Equal(exec.SliceBytes(x), exec.SliceBytes(y)) {
			return true
		}
		for i := range x.Len() {
			if !same(x.Index(i), y.Index(i)) {
				return false
			}
		}
		return true
	case reflect.Float32, reflect.Float64:
		return math.Float64bits(x.Float()) == math.Float64bits(y.Float()) || math.IsNaN(x.Float()) && math.IsNaN(y.Float())
	}
	return x.Equal(y)
}
