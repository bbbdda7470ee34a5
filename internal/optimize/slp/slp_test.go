package slp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/optimize/slp"
	"github.com/quern/quern/internal/runtime/exec"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

const elements = 96

// A kernel is a function on three arrays, which may overlap.
type kernel struct {
	*ir.Builder
	f      *ir.Function
	elem   *ir.Type
	arrays [3]*ir.Value
}

func number(n int) *ir.Value { return ir.ConstInt(ir.I64, int64(n)) }

func newKernel(elem *ir.Type) *kernel {
	k := &kernel{f: ir.NewModule().NewFunc("kernel", ir.Void), elem: elem}
	k.f.Trusted = true
	k.Builder = ir.NewBuilder(k.f.NewBlock("entry"))
	args := k.Emit(ir.OpArgs, ir.Ptr)
	for i := range k.arrays {
		k.arrays[i] = k.Load(ir.Ptr, k.GEP(ir.Ptr, args, number(i)))
	}
	return k
}

func (k *kernel) at(array int, i *ir.Value, offset int) *ir.Value {
	return k.GEP(k.elem, k.arrays[array], k.Add(i, number(offset)))
}

func (k *kernel) load(array int, i *ir.Value, offset int) *ir.Value {
	return k.Load(k.elem, k.at(array, i, offset))
}

// vectorized ends the kernel and returns a vectorized copy, having checked that both do
// the same however the arrays overlap.
func (k *kernel) vectorized(t *testing.T, isa target.ISA) *ir.Function {
	t.Helper()
	k.Ret()
	vectorized := k.f.Clone()
	opt.GatherChecks(vectorized)
	slp.Vectorize(vectorized, target.Baseline(isa), func(*ir.Value) bool { return true })
	if err := vectorized.Verify(); err != nil {
		t.Fatalf("%v\n%v\nwas\n%v", err, vectorized, k.f)
	}
	for _, gap := range []int{elements, 0, 1, 3} {
		if got, want := k.run(vectorized, gap), k.run(k.f, gap); got != want {
			t.Fatalf("with arrays %d apart\n got %s\nwant %s\n%v\nwas\n%v", gap, got, want, vectorized, k.f)
		}
	}
	return vectorized
}

// run returns the memory that f leaves, and its panic.
func (k *kernel) run(f *ir.Function, gap int) (outcome string) {
	size := k.elem.Size()
	memory := exec.Aligned(3 * elements * size)
	for i := range 3 * elements {
		value := ir.ConstInt(k.elem, int64(i*i%37-9))
		if k.elem.IsFloat() {
			value = ir.ConstFloat(k.elem, float64(i*i%37-9)/7)
		}
		value.PutBytes(memory[i*size:])
	}
	var args [3]exec.Address
	for i := range args {
		args[i] = exec.AddressOf(memory[i*gap*size:])
	}
	defer func() {
		runtime.KeepAlive(&args)
		outcome = fmt.Sprint(recover())
		for element := range slices.Chunk(memory, size) {
			var bits uint64
			for i, b := range element {
				bits |= uint64(b) << (8 * i)
			}
			if k.elem.IsFloat() && math.IsNaN(ir.ConstBits(k.elem, bits).Float()) {
				bits = math.MaxUint64
			}
			outcome += fmt.Sprintf(" %x", bits)
		}
	}()
	interp.Load(f).Run(f, &interp.Host{Args: exec.PointerAddress(&args)})
	return ""
}

// count returns how many instructions do op, and how many of those on vectors.
func count(f *ir.Function, op ir.Op) (all, vectors int) {
	for v := range f.Instructions {
		if v.Op == op && (v.Type.IsVector() || op == ir.OpStore && v.Args[0].Type.IsVector()) {
			vectors++
		}
	}
	return irtest.Count(f, op), vectors
}

func wantVectors(t *testing.T, f *ir.Function, op ir.Op, want int) {
	t.Helper()
	if all, vectors := count(f, op); all != want || vectors != want {
		t.Errorf("want only %d vector %v, got %d of %d:\n%v", want, op, vectors, all, f)
	}
}

func TestSumsSideBySideShareAVector(t *testing.T) {
	k := newKernel(ir.Float)
	zeros := slices.Repeat([]*ir.Value{ir.Zero(ir.Float)}, 4)
	sums := k.Loop(number(0), number(64), number(4), zeros, func(i *ir.Value, sums []*ir.Value) []*ir.Value {
		for lane, sum := range sums {
			sums[lane] = k.FMA(k.load(0, i, lane), k.load(1, i, lane), sum)
		}
		return sums
	})
	k.Store(k.FAdd(k.FAdd(sums[0], sums[1]), k.FAdd(sums[2], sums[3])), k.arrays[2])
	wantVectors(t, k.vectorized(t, target.AVX2), ir.OpFMA, 1)
}

func TestComplexProductIsOneMultiplyAndOneFMA(t *testing.T) {
	k := newKernel(ir.Double)
	k.For(number(0), number(8), func(i *ir.Value) {
		i = k.Mul(i, number(2))
		ar, ai, br, bi := k.load(0, i, 0), k.load(0, i, 1), k.load(1, i, 0), k.load(1, i, 1)
		re, im := k.FMA(k.FNeg(ai), bi, k.FMul(ar, br)), k.FMA(ai, br, k.FMul(ar, bi))
		k.Store(re, k.at(2, i, 0))
		k.Store(im, k.at(2, i, 1))
	})
	f := k.vectorized(t, target.NEON)
	wantVectors(t, f, ir.OpFMul, 1)
	wantVectors(t, f, ir.OpFMA, 1)
	wantVectors(t, f, ir.OpStore, 1)
}

func TestSmallProductWorksOnWholeRegisters(t *testing.T) {
	for isa, steps := range map[target.ISA]int{target.AVX512: 4, target.AVX2: 8, target.NEON: 16} {
		k := newKernel(ir.Float)
		var a, b, c [16]*ir.Value
		for i := range a {
			a[i], b[i] = k.load(0, number(0), i), k.load(1, number(0), i)
		}
		for i := range c {
			c[i] = ir.Zero(ir.Float)
			for p := range 4 {
				c[i] = k.FMA(a[i&^3+p], b[4*p+i&3], c[i])
			}
		}
		for i, x := range c {
			k.Store(x, k.at(2, number(0), i))
		}
		wantVectors(t, k.vectorized(t, isa), ir.OpFMA, steps)
	}
}

func TestStoresStayApartAroundACheck(t *testing.T) {
	k := newKernel(ir.Double)
	var values [4]*ir.Value
	for i := range values {
		values[i] = k.Op(ir.OpSqrt, k.FDiv(k.load(0, number(0), i), k.load(1, number(0), i)))
	}
	for i, x := range values {
		k.Check(k.FCmp(ir.FUNE, k.FAdd(x, ir.ConstFloat(ir.Double, float64(i))), ir.ConstFloat(ir.Double, 3)), ir.FaultIndex, number(i), number(0))
		k.Store(x, k.at(2, number(0), i))
	}
	f := k.vectorized(t, target.AVX2)
	wantVectors(t, f, ir.OpSqrt, 1)
	if all, vectors := count(f, ir.OpStore); all != 4 || vectors != 0 {
		t.Errorf("the stores moved:\n%v", f)
	}
}

// checkIndex checks an index as Go does.
func (k *kernel) checkIndex(i *ir.Value, offset, length int) {
	i = k.Add(i, number(offset))
	k.Check(k.ICmp(ir.ULT, i, number(length)), ir.FaultIndex, i, number(length))
}

func TestCheckedStoresMergeAndStillPanicInTurn(t *testing.T) {
	for _, first := range []int{-2, 0} {
		for length := 20; length <= 32; length++ {
			k := newKernel(ir.I32)
			k.Loop(number(first), number(28), number(4), nil, func(i *ir.Value, _ []*ir.Value) []*ir.Value {
				pixel := [4]*ir.Value{k.load(0, i, 2), k.load(0, i, 3), k.load(0, i, 4), k.load(0, i, 5)}
				by := k.load(1, i, 2)
				for lane := range slices.Backward(pixel[:]) {
					k.Check(k.ICmp(ir.NE, by, ir.Zero(ir.I32)), ir.FaultDivide, number(0), number(0))
					quotient := k.SDiv(pixel[lane], by)
					k.checkIndex(i, lane, length)
					k.Store(quotient, k.at(2, i, lane))
				}
				return nil
			})
			if _, vectors := count(k.vectorized(t, target.AVX2), ir.OpSDiv); vectors != 1 {
				t.Errorf("got %d vector divisions, want 1", vectors)
			}
		}
	}
}

func TestSliceBoundsTakeOneTest(t *testing.T) {
	for _, first := range []int{-5, -4, -1, 0, math.MaxInt - 4} {
		for capacity := range 10 {
			k := newKernel(ir.Float)
			k.For(number(0), number(4), func(i *ir.Value) {
				low, high := k.Add(i, number(first)), k.Add(i, number(first+4))
				k.Check(k.ICmp(ir.ULE, high, number(capacity)), ir.FaultSliceCap, high, number(capacity))
				k.Check(k.ICmp(ir.ULE, low, high), ir.FaultSliceOrder, low, high)
				for lane := range 4 {
					k.Store(ir.ConstFloat(ir.Float, float64(lane)), k.at(2, low, lane))
				}
			})
			for v := range k.vectorized(t, target.AVX2).Instructions {
				if v.Op == ir.OpCheck && first <= 0 && v.Block.Terminator().Op != ir.OpUnreachable {
					t.Fatalf("a check is left in the loop:\n%v", v.Block.Func)
				}
			}
		}
	}
}

func TestStridedPairsAreLoadedWholeAndAddedOrSubtracted(t *testing.T) {
	k := newKernel(ir.Double)
	k.For(number(0), number(8), func(i *ir.Value) {
		var results []*ir.Value
		for pair := range 4 {
			from := k.Mul(i, number(pair+1))
			re, im := k.load(0, from, 0), k.load(0, from, 1)
			x, y := k.load(1, i, 2*pair), k.load(1, i, 2*pair+1)
			results = append(results, k.FSub(k.FMul(re, x), k.FMul(im, y)), k.FAdd(k.FMul(im, x), k.FMul(re, y)))
		}
		for lane, result := range results {
			k.Store(result, k.at(2, i, lane))
		}
	})
	f := k.vectorized(t, target.AVX512)
	wantVectors(t, f, ir.OpFMul, 2)
	wantVectors(t, f, ir.OpFMA, 1)
	wantVectors(t, f, ir.OpStore, 1)
}

func TestSumsAreGroupedByTheRecordThatTheyRead(t *testing.T) {
	k := newKernel(ir.Float)
	zeros := slices.Repeat([]*ir.Value{ir.Zero(ir.Float)}, 5)
	sums := k.Loop(number(0), number(64), number(4), zeros, func(i *ir.Value, sums []*ir.Value) []*ir.Value {
		weight := k.load(1, i, 0)
		cover := k.FMul(weight, k.load(0, i, 3))
		sums[0], sums[1] = k.FAdd(sums[0], weight), k.FAdd(sums[1], cover)
		for lane := range 3 {
			sums[4-lane] = k.FAdd(sums[4-lane], k.FMul(k.load(0, i, lane), cover))
		}
		return sums
	})
	for i, sum := range sums {
		k.Store(sum, k.at(2, number(0), 2*i))
	}
	if all, vectors := count(k.vectorized(t, target.AVX2), ir.OpFAdd); all != 2 || vectors != 1 {
		t.Errorf("got %d of %d additions as vectors, want one for the pixel and a scalar for the weights", vectors, all)
	}
}

func TestAnOddLaneIsBlendedIn(t *testing.T) {
	k := newKernel(ir.I32)
	var pixel [4]*ir.Value
	for lane := range pixel {
		pixel[lane] = k.load(0, number(0), lane)
	}
	for lane, x := range pixel {
		if lane < 3 {
			x = k.SDiv(k.Mul(x, pixel[3]), ir.ConstInt(ir.I32, 255))
		}
		k.Store(x, k.at(2, number(0), lane))
	}
	wantVectors(t, k.vectorized(t, target.AVX2), ir.OpSDiv, 1)
}

// A generator writes statements that are alike but for random flaws.
type generator struct {
	*kernel
	flaws *rand.Rand
	rate  int // one choice in this many is a flaw
	i     *ir.Value
	known []*ir.Value
}

func (g *generator) flawed() bool { return g.flaws.IntN(g.rate) == 0 }

// expression makes the choices of shape, which are the same for each lane.
func (g *generator) expression(shape *rand.Rand, lane, depth int, own *ir.Value) *ir.Value {
	kind, array, offset, step := shape.IntN(9), shape.IntN(3), shape.IntN(4), shape.IntN(5)
	var operands [3]*ir.Value
	switch {
	case g.flawed() && len(g.known) > 0:
		return g.known[g.flaws.IntN(len(g.known))]
	case depth == 0 && kind == 0 && g.elem.IsFloat():
		return ir.ConstFloat(g.elem, float64(lane*step-offset))
	case depth == 0 && kind == 0:
		return ir.ConstInt(g.elem, int64(lane*step-offset))
	case depth == 0 && kind == 1 && own != nil:
		return own
	case depth == 0:
		return g.load(array, g.i, offset+[]int{lane, lane, lane ^ 1, lane / 2, 0}[step])
	}
	for k := range operands {
		operands[k] = g.expression(rand.New(rand.NewPCG(shape.Uint64(), 0)), lane, depth-1-min(k, depth-1), own)
	}
	if g.flawed() {
		kind = g.flaws.IntN(9)
		operands[0], operands[1] = operands[1], operands[0]
	}
	v := g.combine(kind, operands[0], operands[1], operands[2])
	g.known = append(g.known, v)
	return v
}

func (g *generator) combine(kind int, x, y, z *ir.Value) *ir.Value {
	switch float := g.elem.IsFloat(); {
	case kind == 0 && float:
		return g.Select(g.FCmp(ir.FOLT, x, y), z, x)
	case kind == 0:
		return g.Select(g.ICmp(ir.SLT, x, y), z, x)
	case kind == 8 && !float:
		return g.SDiv(x, ir.ConstInt(g.elem, 3))
	case kind == 1 && float:
		return g.FNeg(x)
	case kind <= 3 && float:
		return g.FMA(x, y, z)
	case float:
		return g.Op([]ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFMul, ir.OpMinimum}[kind-4], x, y)
	}
	return g.Op([]ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpAnd, ir.OpXor, ir.OpLShr, ir.OpSMax}[kind-1], x, y)
}

// statements gives each lane a new value, and may store it at once or at the end.
func (g *generator) statements(random *rand.Rand, old []*ir.Value) []*ir.Value {
	shape, depth, array, when := random.Uint64(), 1+random.IntN(3), random.IntN(3), random.IntN(4)
	values, length := make([]*ir.Value, len(old)), random.IntN(2)*(16+random.IntN(16))
	store := func(lane int) {
		if g.flawed() {
			g.Check(g.ICmp(ir.ULT, g.i, number(4+g.flaws.IntN(40))), ir.FaultIndex, g.i, number(lane))
		}
		if length > 0 {
			g.checkIndex(g.i, lane, length)
		}
		g.Store(values[lane], g.at(array, g.i, lane))
	}
	for lane := range values {
		values[lane] = g.expression(rand.New(rand.NewPCG(shape, 0)), lane, depth, old[lane])
		switch {
		case when == 0:
			store(lane)
		case when == 1 && g.elem.IsFloat():
			values[lane] = g.FAdd(old[lane], values[lane])
		case when == 1:
			values[lane] = g.Add(old[lane], values[lane])
		}
	}
	for _, lane := range random.Perm(len(values)) {
		if when > 1 {
			store(lane)
		}
	}
	return values
}

func TestRandomStatementsKeepTheirResults(t *testing.T) {
	programs, vectorized := 400, 0
	if testing.Short() {
		programs = 40
	}
	for seed := range programs {
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		g := &generator{kernel: newKernel([]*ir.Type{ir.Float, ir.Double, ir.I32, ir.I8}[seed%4]), flaws: random, rate: []int{8, 30, 1000}[seed%3]}
		start := slices.Repeat([]*ir.Value{ir.Zero(g.elem)}, 2+random.IntN(8))
		results := g.Loop(number(0), number(24), number(8), start, func(i *ir.Value, values []*ir.Value) []*ir.Value {
			g.i = i
			for range 1 + random.IntN(2) {
				if random.IntN(4) > 0 {
					values = g.statements(random, values)
					continue
				}
				outside := len(g.known)
				values = g.If(g.ICmp(ir.NE, i, number(8)),
					func() []*ir.Value { return g.statements(random, values) }, func() []*ir.Value { return values })
				g.known = g.known[:outside]
			}
			return values
		})
		for lane, x := range results {
			g.Store(x, g.at(2, number(64), lane*(1+seed%2)))
		}
		if f := g.vectorized(t, []target.ISA{target.AVX512, target.AVX2, target.NEON}[random.IntN(3)]); f.Has(func(v *ir.Value) bool { return v.Type.IsVector() }) {
			vectorized++
		}
	}
	if vectorized < programs/10 {
		t.Errorf("only %d of %d programs were vectorized", vectorized, programs)
	}
}
