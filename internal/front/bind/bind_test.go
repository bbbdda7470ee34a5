package bind_test

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/irtest"
)

type kernel = func(a, b []int32, n int) int64

type outcome struct {
	a, b     [9]int32
	result   int64
	panicked bool
}

// run gives f slices with room after them, which it must not touch.
func run(f kernel, lenA, lenB, n int) (o outcome) {
	for i := range o.a {
		o.a[i], o.b[i] = int32(i+1), int32(-10*i)
	}
	defer func() {
		if cause := recover(); cause != nil {
			o.panicked = cause.(runtime.Error) != nil
		}
	}()
	o.result = f(o.a[:lenA], o.b[:lenB], n)
	return o
}

func mustFunc(t *testing.T, text, name string, options ...quern.Option) kernel {
	t.Helper()
	p, err := quern.CompileLL(text, options...)
	if err != nil {
		t.Fatal(err)
	}
	f, err := quern.Func[kernel](p, name)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// The oracle is the interpreter on public form, which checks accesses in its own way.
func TestBoundFunctionsMeanTheSame(t *testing.T) {
	text, err := os.ReadFile("testdata/pointers.ll")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range irtest.ParseText(t, string(text)).Funcs {
		for _, isa := range []string{"off", "avx2", "avx512"} {
			if len(f.Blocks) == 0 {
				continue
			}
			t.Run(f.Name+"/"+isa, func(t *testing.T) {
				public, bound := interp.Load(f), mustFunc(t, string(text), f.Name, quern.MaxISA(isa))
				oracle := func(a, b []int32, n int) int64 {
					pointers := []interp.Word{interp.Pointer(exec.AsBytes(a)), interp.Pointer(exec.AsBytes(b))}
					return int64(public.Call(f, append(pointers, interp.Word{Bits: uint64(n)})...)[0].Bits)
				}
				var panics []bool
				for n := -2; n < 12; n++ {
					for lengths := range 9 * 9 {
						got, want := run(bound, lengths/9, lengths%9, n), run(oracle, lengths/9, lengths%9, n)
						if got != want {
							t.Fatalf("lengths %d and %d, n = %d:\n got %+v\nwant %+v", lengths/9, lengths%9, n, got, want)
						}
						panics = append(panics, want.panicked)
					}
				}
				if !slices.Contains(panics, true) || !slices.Contains(panics, false) {
					t.Error("the inputs do not reach both a result and a panic")
				}
			})
		}
	}
}

func TestMemoryStaysSafe(t *testing.T) {
	for name, body := range map[string]string{
		"a store to a constant": `store i32 1, ptr @table`,
		"a store that may go to a constant": `%first = icmp eq i64 %n, 1
			%p = select i1 %first, ptr @table, ptr %a
			store i32 1, ptr %p`,
		"a pointer forged in a local": `%slots = alloca [2 x ptr]
			%slot = getelementptr ptr, ptr %slots, i64 %n
			store ptr %a, ptr %slot
			%forged = ptrtoint ptr %b to i64
			store i64 %forged, ptr %slot
			%p = load ptr, ptr %slot
			store i32 1, ptr %p`,
		"a huge alloca": `%count = shl i64 %n, 61
			%local = alloca i64, i64 %count
			store i64 1, ptr %local`,
		"a false promise": `%p = getelementptr inbounds nuw i32, ptr %a, i64 -1
			%x = load i32, ptr %p, !quern.invariant !{}`,
	} {
		f := mustFunc(t, "@table = constant i32 0\ndefine i64 @f(ptr %a, ptr %b, i64 %n) {\n"+body+"\nret i64 0\n}", "f")
		if !run(f, 4, 4, 1).panicked {
			t.Errorf("%s does not panic", name)
		}
	}
}

func TestRefusals(t *testing.T) {
	for body, want := range map[string]string{
		"%p = inttoptr i64 %n to ptr\nstore i8 0, ptr %p": "inttoptr",
		"%p = load ptr, ptr %a\nstore i8 0, ptr %p":       "only a local variable",
		"store ptr %b, ptr %a":                            "only a local variable",
		"call void @outside()":                            "@outside",
		"store i8 0, ptr @elsewhere":                      "@elsewhere is not defined",
		"store i8 0, ptr @vast":                           "limit",
		"%p = alloca [2000000000 x i8]\n%q = getelementptr i8, ptr %p, i64 %n\nstore i8 0, ptr %q": "limit",
	} {
		_, err := quern.CompileLL("define void @f(ptr %a, ptr %b, i64 %n) {\n" + body + `
			ret void
			}
			declare void @outside()
			@elsewhere = external global i8
			@vast = global [2000000000 x i8] zeroinitializer`)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%q: got %v, want an error at line 2 with %q", body, err, want)
		}
	}
}
