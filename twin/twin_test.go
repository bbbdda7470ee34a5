package twin_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	osexec "os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/testing/testenv"
	"github.com/quern/quern/twin"
)

// sumIR is sumGo as a generated file of format 1 holds it. It must keep running.
const sumIR = `
define void @sum() "quern-trusted" "quern-serial" {
entry:
  %args = call ptr @quern.args()
  %x = load ptr, ptr %args, !quern.invariant !{}
  %len.at = getelementptr i8, ptr %args, i64 8
  %len = load i64, ptr %len.at, !quern.invariant !{}
  %n.at = getelementptr i8, ptr %args, i64 24
  %n = load i64, ptr %n.at, !quern.invariant !{}
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %sum = phi i64 [ 0, %entry ], [ %more, %body ]
  %again = icmp slt i64 %i, %n
  br i1 %again, label %body, label %done
body:
  %inside = icmp ult i64 %i, %len
  call void @quern.check(i1 %inside, i64 0, i64 %i, i64 %len)
  %at = getelementptr i64, ptr %x, i64 %i
  %value = load i64, ptr %at
  %more = add i64 %sum, %value
  %next = add i64 %i, 1
  br label %loop
done:
  %block = call ptr @quern.args()
  %result = getelementptr i8, ptr %block, i64 32
  store i64 %sum, ptr %result
  ret void
}`

//go:noinline
func sumGo(x []int64, n int) (sum int64) {
	for i := range n {
		sum += x[i]
	}
	return sum
}

//go:noinline
func sum(k *twin.Kernel, x []int64, n int) int64 {
	args := struct {
		x      []int64
		n      int
		result int64
	}{x: x, n: n}
	if k.Ready() {
		twin.Rerun(k, &args)
	} else if !twin.RunSerial(k, &args, nil) {
		return sumGo(x, n)
	}
	return args.result
}

func newKernel(t testing.TB) *twin.Kernel {
	if isa, why := quern.Backend(); isa == "off" {
		t.Skip(why)
	}
	return &twin.Kernel{Name: fmt.Sprint(t.Name(), len(quern.Twins())), Format: 1, IR: sumIR}
}

func describe(t *testing.T, k *twin.Kernel) quern.Kernel {
	t.Helper()
	found := slices.DeleteFunc(quern.Twins(), func(d quern.Kernel) bool { return d.Name != k.Name })
	if len(found) != 1 {
		t.Fatalf("%s is listed %d times", k.Name, len(found))
	}
	return found[0]
}

func recovered(f func()) (cause any) {
	defer func() { cause = recover() }()
	f()
	return nil
}

func TestFirstCallsRace(t *testing.T) {
	k := newKernel(t)
	var asked atomic.Int32
	k.Stale = func() error { asked.Add(1); return nil }
	var callers sync.WaitGroup
	for i := range int64(64) {
		callers.Go(func() {
			if got := sum(k, []int64{i, 1, 2}, 3); got != i+3 {
				t.Errorf("got %d, want %d", got, i+3)
			}
		})
	}
	callers.Wait()
	if d := describe(t, k); d.Fallback != nil || d.CompileTime <= 0 || asked.Load() != 1 {
		t.Errorf("%+v, compiled %d times", d, asked.Load())
	}
}

func TestTheUsualCallIsInlined(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles a package")
	}
	build := osexec.Command(testenv.Tool(t, "go"), "build", "-gcflags=-m", "./internal/bench/projects")
	build.Dir = testenv.Root(t)
	notes, err := build.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, notes)
	}
	for _, name := range []string{"(*Kernel).Ready", "Rerun[go.shape"} {
		if !strings.Contains(string(notes), "inlining call to twin."+name) {
			t.Errorf("no twin inlines %s", name)
		}
	}
}

func TestPanicIsGos(t *testing.T) {
	k, x := newKernel(t), []int64{1, 2}
	got, want := recovered(func() { sum(k, x, 3) }), recovered(func() { sumGo(x, 3) })
	if _, ok := got.(runtime.Error); !ok || got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSerialArgumentsStayOnTheStack(t *testing.T) {
	if !exec.VerifiedRuntime {
		t.Skip("operands always escape on this Go release")
	}
	k := newKernel(t)
	if allocs := testing.AllocsPerRun(100, func() {
		if x := [50]int64{49: 7}; sum(k, x[:], len(x)) != 7 {
			t.Error("wrong sum")
		}
	}); allocs != 0 {
		t.Errorf("%v allocations a call", allocs)
	}
}

func TestOtherArgumentsEscape(t *testing.T) {
	k := newKernel(t)
	if allocs := testing.AllocsPerRun(10, func() {
		var x, y [50]int64
		args := struct {
			x         []int64
			n, result int
			y         *[50]int64
		}{x: x[:], y: &y}
		twin.Run(k, &args, nil)
	}); allocs != 2 {
		t.Errorf("%v allocations a call, want one for each operand and none for the block", allocs)
	}
}

func stderrOf(t *testing.T, f func()) string {
	r, w, err := os.Pipe() // its buffer holds a few lines
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer func(old *os.File) { os.Stderr = old }(os.Stderr)
	os.Stderr = w
	f()
	w.Close()
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestFallbacksGiveGosResultAndOneLine(t *testing.T) {
	for want, spoil := range map[string]func(*twin.Kernel){
		"sum changed": func(k *twin.Kernel) { k.Stale = func() error { return errors.New("sum\nchanged") } },
		"format 99":   func(k *twin.Kernel) { k.Format = 99 },
		"internal compiler error": func(k *twin.Kernel) {
			k.IR = strings.Replace(sumIR, "[ 0, %entry ], [ %next, %body ]", "[ 0, %entry ]", 1)
		},
	} {
		k, x := newKernel(t), []int64{1, 2}
		spoil(k)
		wasStrict := quern.SetStrict(false)
		text := stderrOf(t, func() {
			if sum(k, x, 2) != 3 || sum(k, x, 1) != 1 {
				t.Errorf("%s: wrong sum", want)
			}
		})
		if strings.Count(text, "\n") != 1 || !strings.Contains(text, want) || !strings.Contains(text, k.Name) || describe(t, k).Fallback == nil {
			t.Errorf("%s: stderr has %q", want, text)
		}
		quern.SetStrict(true)
		if cause := recovered(func() { sum(k, x, 2) }); !strings.Contains(fmt.Sprint(cause), k.Name) {
			t.Errorf("%s: strict mode gives %v", want, cause)
		}
		quern.SetStrict(wasStrict)
	}
}

func BenchmarkShortCall(b *testing.B) {
	k, x := newKernel(b), make([]int64, 40)
	for _, n := range []int{0, 1, 4, 40} {
		b.Run(fmt.Sprint("go/", n), func(b *testing.B) {
			for b.Loop() {
				sumGo(x, n)
			}
		})
		b.Run(fmt.Sprint("twin/", n), func(b *testing.B) {
			for b.Loop() {
				sum(k, x, n)
			}
		})
	}
}
