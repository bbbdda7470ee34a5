package exec

import (
	"math"
	"reflect"
	"runtime"
	"testing"
	"weak"
)

type sixteen struct{ bits uint16 }

type inGo func(Block)

func (run inGo) Call(args Block, _ func(int)) { run(args) }

func mustDirect[F any](t *testing.T, run func(Block)) F {
	t.Helper()
	if !VerifiedRuntime {
		t.Skip("this build has no direct path")
	}
	f, ok := Direct[F](inGo(run), 77, nil)
	if !ok {
		t.Fatalf("Direct declines %T", f)
	}
	return f
}

// checkDirect calls an F through reflect, which has its own model of Go's convention.
func checkDirect[F any](t *testing.T) {
	type expected struct {
		value uint64
		bytes int
	}
	want := []expected{{0, 8}, {77, 8}}
	var args []reflect.Value
	for param := range reflect.TypeFor[F]().Ins() {
		v, n := reflect.New(param).Elem(), len(want)+1
		size := int(param.Size())
		switch param.Kind() {
		case reflect.Slice:
			v.Set(reflect.MakeSlice(param, n, 2*n))
			want = append(want, expected{uint64(v.Pointer()), 8}, expected{uint64(n) * uint64(param.Elem().Size()), 8})
		case reflect.Pointer:
			v.Set(reflect.New(param.Elem()))
			want = append(want, expected{uint64(v.Pointer()), 8}, expected{uint64(param.Elem().Size()), 8})
		case reflect.Float32:
			v.SetFloat(float64(n))
			want = append(want, expected{uint64(math.Float32bits(float32(n))), size})
		case reflect.Float64:
			v.SetFloat(float64(n))
			want = append(want, expected{math.Float64bits(float64(n)), size})
		case reflect.Struct:
			v.Set(reflect.ValueOf(sixteen{uint16(n)}))
			want = append(want, expected{uint64(n), size})
		default:
			v.SetInt(int64(n))
			want = append(want, expected{uint64(n), size})
		}
		args = append(args, v)
	}
	calls := 0
	reflect.ValueOf(mustDirect[F](t, func(b Block) {
		calls++
		for i, w := range want {
			if got := b.Word(8*i) & (1<<(8*w.bytes) - 1); got != w.value {
				t.Errorf("%v: word %d is %#x, want %#x", reflect.TypeFor[F](), i, got, w.value)
			}
		}
	})).Call(args)
	if calls != 1 {
		t.Errorf("%d calls", calls)
	}
}

func TestDirectFindsEveryArgument(t *testing.T) {
	type f32 = float32
	type f64 = float64
	checkDirect[func()](t)
	checkDirect[func(int, int, int, []f32, []f32, []f32)](t)
	checkDirect[func([]f64, int8, []byte, int16, []f32, int32, sixteen, []int, int8, int64, *[7]f32, f32)](t)
	checkDirect[func([]int, []int, []int, []int, []int, []int, int8, int8, int16, int8, int32, sixteen, *int, []byte)](t)
	checkDirect[func(f32, f64, f32, f32, f64, f64, f32, f32, f32, f64, f32, f64, f32, f32, f64, f32, f32, f64, int8, f32)](t)
}

func TestDirectReturnsResults(t *testing.T) {
	returning := func(bits uint64) func(Block) { return func(b Block) { *(*uint64)(b.p) = bits } }
	if got := mustDirect[func() int16](t, returning(0xfffe))(); got != -2 {
		t.Errorf("int16: %d", got)
	}
	if got := mustDirect[func(float32) float32](t, returning(uint64(math.Float32bits(1.5))))(9); got != 1.5 {
		t.Errorf("float32: %v", got)
	}
	if got := mustDirect[func() float64](t, returning(math.Float64bits(-2.5)))(); got != -2.5 {
		t.Errorf("float64: %v", got)
	}
	if got := mustDirect[func(*int) bool](t, func(b Block) { *(*uint64)(b.p) = b.Word(24) })(nil); got {
		t.Error("a nil pointer has a size")
	}
}

func TestDirectKeepsArgumentsAlive(t *testing.T) {
	var watched []weak.Pointer[byte]
	fresh := func() []byte {
		s := make([]byte, 1000)
		watched = append(watched, weak.Make(&s[0]))
		return s
	}
	mustDirect[func(a, b, c, d, e, f, g []byte)](t, func(Block) {
		GrowStack(100)
		runtime.GC()
		for i, p := range watched {
			if p.Value() == nil {
				t.Errorf("argument %d was collected during the call", i)
			}
		}
	})(fresh(), fresh(), fresh(), fresh(), fresh(), fresh(), fresh())
}
