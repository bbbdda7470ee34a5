package language

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"github.com/quern/quern"
)

// A pair is a kernel and its twin. The list of them, pairs, is generated with the twins.
type pair struct {
	name        string
	plain, twin any
}

const trials = 400

// TestTwins calls each twin and its function on equal random inputs, and compares
// results, panics and all memory that the inputs reach.
func TestTwins(t *testing.T) {
	quern.SetStrict(true)
	for _, p := range pairs {
		t.Run(p.name, func(t *testing.T) {
			// Away from amd64, the runtime's complex division fuses.
			c := comparison{approximate: strings.HasPrefix(p.name, "Approx") || strings.HasPrefix(p.name, "Complex") && runtime.GOARCH != "amd64"}
			returned := 0
			for seed := range uint64(trials) {
				want, got := run(p.plain, seed), run(p.twin, seed)
				if want.panicked != got.panicked || !c.same(want.results, got.results) || !c.same(want.memory, got.memory) {
					t.Fatalf("seed %d, arguments %s\n  Go: %v\ntwin: %v", seed, show(newInputs(p.plain, seed).args), want, got)
				}
				if want.panicked == "" {
					returned++
				}
			}
			if returned < trials/50 {
				t.Errorf("only %d calls ended without a panic", returned)
			}
		})
	}
}

type outcome struct {
	results, memory []reflect.Value
	panicked        string
}

func (o outcome) String() string {
	return fmt.Sprintf("results %s, panic %q, memory %s", show(o.results), o.panicked, show(o.memory[:len(o.memory)-1]))
}

func show(values []reflect.Value) string {
	var texts []string
	for _, v := range values {
		texts = append(texts, fmt.Sprintf("%.400s", fmt.Sprint(v)))
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

func run(function any, seed uint64) (o outcome) {
	in := newInputs(function, seed)
	resetGlobals()
	defer func() {
		if cause := recover(); cause != nil {
			_, isRuntime := cause.(runtime.Error)
			if o.panicked = fmt.Sprintf("%T: %v", cause, cause); isRuntime {
				o.panicked = fmt.Sprint("runtime.Error: ", cause)
			}
		}
		o.memory = append(append(in.args, in.arrays...), reflect.ValueOf(globals()))
	}()
	if f := reflect.ValueOf(function); f.Type().IsVariadic() {
		o.results = f.CallSlice(in.args)
	} else {
		o.results = f.Call(in.args)
	}
	return o
}

// inputs are random arguments. An int is small, so that it can be a size; other
// numbers are often extreme. Slices are sometimes short, nil or overlapping.
type inputs struct {
	*rand.Rand
	args, arrays []reflect.Value
	tame         bool // slices are long, and sizes and floats ordinary
}

func newInputs(function any, seed uint64) *inputs {
	in := &inputs{Rand: rand.New(rand.NewPCG(seed, 1)), tame: seed%2 == 0}
	for t := range reflect.TypeOf(function).Ins() {
		arg := reflect.New(t).Elem()
		in.fill(arg, 0)
		in.args = append(in.args, arg)
	}
	return in
}

func (in *inputs) fill(v reflect.Value, depth int) {
	v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem() // unexported fields too
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		v.SetBool(in.IntN(2) == 0)
	case kind == reflect.Int && in.tame:
		v.SetInt(in.Int64N(7))
	case kind == reflect.Int:
		v.SetInt(in.Int64N(24) - 3)
	case v.CanInt():
		v.SetInt(int64(in.bits(v.Type().Bits())))
	case v.CanUint():
		v.SetUint(in.bits(v.Type().Bits()))
	case v.CanFloat():
		v.SetFloat(in.float())
	case v.CanComplex():
		v.SetComplex(complex(in.float(), in.float()))
	case kind == reflect.String:
		v.SetString([]string{"", "sum", "sums", "max", "é", "a longer \"name\"\n"}[in.IntN(6)])
	case kind == reflect.Array:
		for i := range v.Len() {
			in.fill(v.Index(i), depth)
		}
	case kind == reflect.Struct:
		for i := range v.NumField() {
			in.fill(v.Field(i), depth)
		}
	case kind == reflect.Pointer && depth < 4 && (in.tame || in.IntN(8) > 0):
		v.Set(reflect.New(v.Type().Elem()))
		in.fill(v.Elem(), depth+1)
	case kind == reflect.Slice && depth < 4 && (in.tame || in.IntN(12) > 0):
		v.Set(in.slice(v.Type(), depth))
	case v.Type() == reflect.TypeFor[error]() && in.IntN(2) == 0:
		v.Set(reflect.ValueOf(errEmpty))
	}
}

func (in *inputs) slice(t reflect.Type, depth int) reflect.Value {
	size := 72 >> (2 * min(depth, 1))
	var array reflect.Value
	for _, old := range in.arrays {
		if old.Type() == t && in.IntN(5) == 0 {
			array = old
		}
	}
	if !array.IsValid() {
		array = reflect.MakeSlice(t, size, size)
		for i := range size {
			in.fill(array.Index(i), depth+1)
		}
		in.arrays = append(in.arrays, array)
	}
	start := in.IntN(3)
	if in.tame {
		return array.Slice(start, start+array.Len()-4)
	}
	end := start + in.IntN(array.Len()-start+1)
	return array.Slice3(start, end, min(end+in.IntN(6), array.Len()))
}

func (in *inputs) bits(width int) uint64 {
	switch in.IntN(4) {
	case 0:
		return in.Uint64()
	case 1:
		return []uint64{0, math.MaxUint64, 1 << (width - 1), 1<<(width-1) - 1, uint64(width), 256}[in.IntN(6)]
	}
	return in.Uint64N(12)
}

func (in *inputs) float() float64 {
	if !in.tame && in.IntN(3) == 0 {
		special := []float64{0, math.Copysign(0, -1), math.Inf(1), math.Inf(-1), math.NaN(), 0.5, -2.5, 1, 1e-42, 5e-324, 1e30, -1e300}
		return special[in.IntN(len(special))]
	}
	return in.NormFloat64() * 4
}

type comparison struct{ approximate bool }

func (c comparison) same(as, bs []reflect.Value) bool {
	for i := range max(len(as), len(bs)) {
		if len(as) != len(bs) || !c.equal(as[i], bs[i]) {
			return false
		}
	}
	return true
}

func (c comparison) equal(a, b reflect.Value) bool {
	switch kind := a.Kind(); {
	case a.Type() != b.Type():
		return false
	case a.CanFloat():
		return c.equalFloats(a.Float(), b.Float())
	case a.CanComplex():
		return c.equalFloats(real(a.Complex()), real(b.Complex())) && c.equalFloats(imag(a.Complex()), imag(b.Complex()))
	case a.Type().PkgPath() == "github.com/quern/quern/half":
		x, y, infinity := a.Field(0).Uint(), b.Field(0).Uint(), map[string]uint64{"Float16": 0x7c00, "BFloat16": 0x7f80}[a.Type().Name()]
		return x == y || x&0x7fff > infinity && y&0x7fff > infinity
	case kind == reflect.Pointer || kind == reflect.Interface:
		return a.IsNil() == b.IsNil() && (a.IsNil() || c.equal(a.Elem(), b.Elem()))
	case kind == reflect.Struct:
		for i := range a.NumField() {
			if !c.equal(a.Field(i), b.Field(i)) {
				return false
			}
		}
		return true
	case kind == reflect.Slice && (a.IsNil() != b.IsNil() || a.Len() != b.Len()):
		return false
	case kind == reflect.Slice || kind == reflect.Array:
		for i := range a.Len() {
			if !c.equal(a.Index(i), b.Index(i)) {
				return false
			}
		}
		return true
	case kind == reflect.Map || kind == reflect.Func:
		return a.IsNil() == b.IsNil()
	}
	return a.Equal(b)
}

func (c comparison) equalFloats(x, y float64) bool {
	if c.approximate && math.Abs(x-y) <= 1e-6*max(math.Abs(x), 1e-3) {
		return true
	}
	return math.Float64bits(x) == math.Float64bits(y) || math.IsNaN(x) && math.IsNaN(y)
}
