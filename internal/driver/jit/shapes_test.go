package jit

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/quern/quern/internal/driver/compile"
	"github.com/quern/quern/internal/driver/intake"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/process"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// rowSums adds up, or subtracts, each of m rows of n floats that lie step apart.
const rowSums = `
define void @f(i64 %shift, i64 %step, i1 %negate, i64 %m, i32 %n, ptr %x, ptr %y) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i1, %store ]
  %more = icmp slt i64 %i, %m
  br i1 %more, label %cols, label %done
cols:
  %j = phi i32 [ 0, %rows ], [ %j1, %add ]
  %sum = phi float [ 0.0, %rows ], [ %sum1, %add ]
  %inside = icmp slt i32 %j, %n
  br i1 %inside, label %add, label %store
add:
  %row = mul i64 %i, %step
  %start = add i64 %row, %shift
  %p = getelementptr float, ptr %x, i64 %start
  %q = getelementptr float, ptr %p, i32 %j
  %v = load float, ptr %q
  %square = fmul contract float %v, %v
  %sum1 = fadd contract float %sum, %square
  %j1 = add i32 %j, 1
  br label %cols
store:
  %minus = fneg float %sum
  %result = select i1 %negate, float %minus, float %sum
  %r = getelementptr float, ptr %y, i64 %i
  store float %result, ptr %r
  %i1 = add i64 %i, 1
  br label %rows
done:
  ret void
}`

type rowSumsArgs struct {
	_                         [2]uint64
	shift, step, negate, m, n int64
	x, xBytes, y, yBytes      uint64
}

func settled(t testing.TB, text string) *ir.Function {
	t.Helper()
	m, err := intake.Accept(irtest.ParseText(t, text))
	if err != nil {
		t.Fatal(err)
	}
	f, _, err := m.Bind(m.Funcs[0], compile.Options{Verify: true})
	if err == nil {
		err = compile.Settle(f, compile.Options{Verify: true})
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func newKernel(t testing.TB, text string) *Kernel {
	t.Helper()
	cpu, why := Host()
	if cpu.ISA == target.Off {
		t.Skip(why)
	}
	k, err := New("f", settled(t, text), compile.Options{CPU: cpu, Verify: true}, process.Linkage{})
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func (a rowSumsArgs) on(x, y []float32) exec.Block {
	a.x, a.xBytes, a.y, a.yBytes = exec.AddressOf(x), uint64(4*len(x)), exec.AddressOf(y), uint64(4*len(y))
	return exec.BlockOf(&a)
}

func TestSizesAreBoundsFlagsAndStrides(t *testing.T) {
	want := []size{
		{place{offset: 40, bytes: 8}, bound}, {place{offset: 48, bytes: 4}, bound},
		{place{offset: 32, bytes: 1}, flag}, {place{offset: 24, bytes: 8}, stride},
	}
	if got := findSizes(settled(t, rowSums)); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestShapesKeepTheBits(t *testing.T) {
	t.Run("in order", func(t *testing.T) { compareShapes(t, rowSums) })
	t.Run("regrouped", func(t *testing.T) { compareShapes(t, strings.ReplaceAll(rowSums, "contract", "contract reassoc")) })
}

func compareShapes(t *testing.T, text string) {
	k, random := newKernel(t, text), rand.New(rand.NewPCG(4, 4))
	x := make([]float32, 5000)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	for range 60 {
		a := rowSumsArgs{step: random.Int64N(50), negate: random.Int64N(2), m: 1 + random.Int64N(MaxSmall), n: random.Int64N(70) - 2}
		shape := k.shapes.shapeOf(a.on(nil, nil))
		k.specialize(shape, nil)
		if v := k.shapes.lookUp(shape); v == nil || v.code == k.general {
			t.Fatalf("%s has no code", k.shapes.describe(shape))
		}
		for a.shift = range 3 {
			got, want := make([]float32, MaxSmall), make([]float32, MaxSmall)
			k.Call(a.on(x, got), nil)
			k.general.Call(a.on(x, want), nil)
			if !slices.Equal(got, want) {
				t.Fatalf("%+v:\n got %v\nwant %v", a, got, want)
			}
		}
	}
}

func TestAShapeThatCrashesTheCompilerKeepsTheGeneralCode(t *testing.T) {
	for _, faulty := range []string{"resimplify", "loops", "codegen"} {
		k, y := newKernel(t, rowSums), make([]float32, 1)
		k.options.After = func(pass string, _ *ir.Function) {
			if pass == faulty {
				panic("a fault that this test puts in")
			}
		}
		args := rowSumsArgs{m: 1, n: 2}
		k.specialize(k.shapes.shapeOf(args.on(nil, nil)), nil)
		if k.Call(args.on([]float32{3, 4}, y), nil); y[0] != 25 || k.Shapes() != 0 || !k.shapes.warned {
			t.Errorf("%s: the sum is %v, %d shapes have code, warned %t", faulty, y[0], k.Shapes(), k.shapes.warned)
		}
	}
}

func TestOnlyHotSmallShapesGetCode(t *testing.T) {
	k, x, y := newKernel(t, rowSums), make([]float32, 100), make([]float32, 100)
	k.shapes.compileTime = time.Nanosecond
	for range 1000 {
		k.Call(rowSumsArgs{m: large, n: large}.on(x, y), nil)
	}
	if empty := k.shapes.shapeOf(rowSumsArgs{m: 0, n: large}.on(x, y)); k.shapes.isDue(empty, time.Nanosecond, time.Hour) {
		t.Error("a shape without work is due")
	}
	k.shapes.compileTime = time.Hour
	for range 1000 {
		k.Call(rowSumsArgs{m: 3, n: 5}.on(x, y), nil)
	}
	if n := k.Shapes(); n != 0 {
		t.Fatalf("%d shapes have code too early", n)
	}
	k.shapes.compileTime = 100 * time.Microsecond
	for deadline := time.Now().Add(30 * time.Second); k.Shapes() == 0; {
		k.Call(rowSumsArgs{m: 3, n: 5}.on(x, y), nil)
		if time.Now().After(deadline) {
			t.Fatal("a hot shape never got code")
		}
	}
}

func TestExpectedCodeDeclinesOtherShapes(t *testing.T) {
	k, x := newKernel(t, rowSums), slices.Repeat([]float32{1}, 5000)
	usual := rowSumsArgs{m: 2, n: 100, step: 3}
	k.specialize(k.shapes.shapeOf(usual.on(nil, nil)), nil)
	for _, other := range []rowSumsArgs{
		{m: 3, n: 100, step: 3}, {m: 2, n: MaxSmall, step: 3}, {m: 2, n: 100, step: 4}, {m: 2, n: 100, step: 3, negate: 1}, {m: 2 - 1<<32, n: 100, step: 3},
	} {
		for range 200 * expectEvery {
			if k.Call(usual.on(x, make([]float32, 2)), nil); k.expected.Load() != nil {
				break
			}
		}
		if k.expected.Load() == nil && exec.VerifiedRuntime {
			t.Fatal("the usual shape is not expected")
		}
		got, want := make([]float32, 3), make([]float32, 3)
		k.Call(other.on(x, got), nil)
		k.general.Call(other.on(x, want), nil)
		if !slices.Equal(got, want) || k.expected.Load() != nil {
			t.Errorf("%+v gives %v, want %v; still expected: %t", other, got, want, k.expected.Load() != nil)
		}
	}
}

func TestAFullCacheAsksMoreOfANewcomer(t *testing.T) {
	s := newShapes(settled(t, rowSums))
	s.compileTime = time.Millisecond
	of := s.shapeOf(rowSumsArgs{m: 3, n: 5}.on(nil, nil))
	if !s.isDue(of, 0, s.compileTime) {
		t.Error("a hot shape is refused a free slot")
	}
	for i := range s.variants {
		s.variants[i].Store(&variant{})
	}
	if s.isDue(of, 0, 2*s.compileTime) || !s.isDue(of, 0, evictionFactor*s.compileTime) {
		t.Error("eviction does not wait for its factor")
	}
}

func TestBudgetIsAShareOfTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const piece, total = 5 * time.Millisecond, time.Minute
		var b budget
		var spent time.Duration
		for start := time.Now(); time.Since(start) < total; time.Sleep(time.Millisecond) {
			if b.take() {
				b.spend(func() {
					time.Sleep(piece)
					spent += piece
				})
			}
		}
		if want := total/budgetFactor + budgetBurst; (spent - want).Abs() > piece {
			t.Errorf("spent %v of %v, want %v", spent, total, want)
		}
	})
}

func (s *shapes) shapeOf(args exec.Block) shape { return s.withNarrow(s.wideShape(args), args) }

// rowProducts sets the m×n matrix c to the dot products of the rows of a and of b.
const rowProducts = `
define void @f(i64 %m, i64 %n, i64 %k, ptr %a, ptr %b, ptr %c) {
entry:
  br label %rows
rows:
  %i = phi i64 [ 0, %entry ], [ %i1, %next ]
  %more = icmp slt i64 %i, %m
  br i1 %more, label %cols, label %done
cols:
  %j = phi i64 [ 0, %rows ], [ %j1, %store ]
  %inside = icmp slt i64 %j, %n
  br i1 %inside, label %terms, label %next
terms:
  %p = phi i64 [ 0, %cols ], [ %p1, %add ]
  %sum = phi float [ 0.0, %cols ], [ %sum1, %add ]
  %left = icmp slt i64 %p, %k
  br i1 %left, label %add, label %store
add:
  %ik = mul i64 %i, %k
  %ip = add i64 %ik, %p
  %pa = getelementptr float, ptr %a, i64 %ip
  %jk = mul i64 %j, %k
  %jp = add i64 %jk, %p
  %pb = getelementptr float, ptr %b, i64 %jp
  %x = load float, ptr %pa
  %y = load float, ptr %pb
  %term = fmul contract reassoc float %x, %y
  %sum1 = fadd contract reassoc float %sum, %term
  %p1 = add i64 %p, 1
  br label %terms
store:
  %in = mul i64 %i, %n
  %ij = add i64 %in, %j
  %pc = getelementptr float, ptr %c, i64 %ij
  store float %sum, ptr %pc
  %j1 = add i64 %j, 1
  br label %cols
next:
  %i1 = add i64 %i, 1
  br label %rows
done:
  ret void
}`

func TestBlocksOfRegroupedSumsKeepTheBits(t *testing.T) {
	k, random := newKernel(t, rowProducts), rand.New(rand.NewPCG(5, 5))
	x := make([]float32, 200*200)
	for i := range x {
		x[i] = float32(random.NormFloat64())
	}
	size := func() int64 { return 1 + random.Int64N([]int64{4, 17, 200}[random.IntN(3)]) }
	for range 50 {
		m, n, terms := size(), size(), size()
		on := func(c []float32) exec.Block {
			address, bytes := exec.AddressOf(x), uint64(4*len(x))
			return exec.BlockOf(&[...]uint64{2: uint64(m), uint64(n), uint64(terms), address, bytes, address + 4, bytes - 4, exec.AddressOf(c), uint64(4 * len(c))})
		}
		got, want := make([]float32, m*n), make([]float32, m*n)
		shape := k.shapes.shapeOf(on(got))
		k.specialize(shape, nil)
		code := k.shapes.lookUp(shape).code
		if code == k.general {
			t.Fatalf("%s has no code", k.shapes.describe(shape))
		}
		code.Call(on(got), nil)
		k.general.Call(on(want), nil)
		if !slices.Equal(got, want) || slices.Contains(got, 0) {
			t.Fatalf("%d×%d×%d:\n got %v\nwant %v", m, n, terms, got, want)
		}
	}
}
