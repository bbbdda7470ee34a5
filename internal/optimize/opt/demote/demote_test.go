package demote_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/optimize/opt/demote"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func runPass(t *testing.T, m *ir.Module, o opt.Options) {
	t.Helper()
	pass := opt.DemotePass
	if err := pass.Run(m, o); err != nil {
		t.Fatal(err)
	}
	irtest.Verify(t, m)
}

func nothing(*ir.Value) bool { return false }

// operations returns a function for every operation on a 16-bit type.
func operations(narrow *ir.Type) *ir.Module {
	m := ir.NewModule()
	add := func(op ir.Op, pred ir.Predicate, result *ir.Type, params ...*ir.Type) {
		f := m.NewFunc(fmt.Sprintf("%d %v %v to %v", len(m.Funcs), op, params[0], result), result, params...)
		b := ir.NewBuilder(f.NewBlock(""))
		v := b.Emit(op, result, append([]*ir.Value(nil), f.Params...)...)
		v.Pred = pred
		b.Ret(v)
	}
	for _, op := range []ir.Op{ir.OpFNeg, ir.OpFAbs, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRound, ir.OpRoundEven} {
		add(op, 0, narrow, narrow)
	}
	for _, op := range []ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFRem, ir.OpCopySign, ir.OpMinimum, ir.OpMaximum, ir.OpMinNum, ir.OpMaxNum} {
		add(op, 0, narrow, narrow, narrow)
	}
	add(ir.OpFMA, 0, narrow, narrow, narrow, narrow)
	add(ir.OpFMulAdd, 0, narrow, narrow, narrow, narrow)
	add(ir.OpFCmp, ir.FOLT, ir.I1, narrow, narrow)
	add(ir.OpFCmp, ir.FUEQ, ir.I1, narrow, narrow)
	for _, wide := range []*ir.Type{ir.Float, ir.Double} {
		add(ir.OpFPExt, 0, wide, narrow)
		add(ir.OpFPTrunc, 0, narrow, wide)
	}
	for _, integer := range []*ir.Type{ir.I16, ir.I32, ir.I64} {
		add(ir.OpSIToFP, 0, narrow, integer)
		add(ir.OpUIToFP, 0, narrow, integer)
		add(ir.OpFPToSI, 0, integer, narrow)
		add(ir.OpFPToUI, 0, integer, narrow)
	}
	return m
}

// operands returns sets of arguments for f. They count through the 16-bit values,
// or lie within one step of a short significand, and so of a tie.
func operands(f *ir.Function, narrow *ir.Type, n int) [][]interp.Word {
	random, format := rand.New(rand.NewPCG(1, 2)), narrow.FloatFormat()
	sets := make([][]interp.Word, n)
	for i := range sets {
		for k, p := range f.Params {
			bits := random.Uint64()
			switch step := random.Uint64N(3) - 1; {
			case p.Type.IsInt():
				bits = uint64(int64(bits)>>(61-format.Fraction()))<<random.IntN(p.Type.Bits) + step
			case p.Type != narrow:
				bits &= 0xffff
				bits = p.Type.FloatFormat().Round((format.Widen(bits)+format.Widen(bits+1))/2) + step
			case k == 0:
				bits = uint64(i) * 40503
			default:
				bits &^= 1<<random.IntN(format.Fraction()) - 1
			}
			sets[i] = append(sets[i], interp.Word{Bits: ir.ConstBits(p.Type, bits).Bits})
		}
	}
	return sets
}

// agree allows NaNs to differ, except where the op only handles the sign bit.
func agree(v *ir.Value, got, want uint64) bool {
	if got == want || !v.Type.IsFloat() || v.Op == ir.OpFNeg || v.Op == ir.OpFAbs || v.Op == ir.OpCopySign {
		return got == want
	}
	return math.IsNaN(v.Type.FloatFormat().Widen(got)) && math.IsNaN(v.Type.FloatFormat().Widen(want))
}

func TestLoweredOperationsKeepTheirResults(t *testing.T) {
	for _, narrow := range []*ir.Type{ir.Half, ir.BFloat} {
		for _, f := range operations(narrow).Funcs {
			lowered := f.Clone()
			opt.DemoteF16(lowered, nothing)
			irtest.Verify(t, irtest.Module(lowered))
			for v := range lowered.Instructions {
				from, to := v.Args[len(v.Args)-1].Type, v.Type
				isHardware := narrow == ir.Half && v.Op.IsConversion() && (from == ir.Float || to == ir.Float)
				if (from == narrow || to == narrow) && v.Op != ir.OpBitcast && v.Op != ir.OpRet && !isHardware {
					t.Errorf("%s: %v is left", f.Name, v)
				}
			}
			program := interp.Load(f, lowered)
			for _, args := range operands(f, narrow, 1<<16) {
				got, want := program.Call(lowered, args...)[0].Bits, program.Call(f, args...)[0].Bits
				if !agree(f.Entry().Values[0], got, want) {
					t.Fatalf("%s of %v gives %#x, want %#x", f.Name, args, got, want)
				}
			}
		}
	}
}

// TestLLVMRunsTheOutput compares lli on the output with the interpreter on the input.
func TestLLVMRunsTheOutput(t *testing.T) {
	const driver = `
@format = constant [5 x i8] c"%lu\0A\00"
declare i32 @printf(ptr, ...)`
	for _, narrow := range []*ir.Type{ir.Half, ir.BFloat} {
		m, host := operations(narrow), irtest.ParseText(t, driver)
		type call struct {
			op   *ir.Value
			args []interp.Word
			want uint64
		}
		var calls []call
		program := interp.Load(m.Funcs...)
		b := ir.NewBuilder(host.NewFunc("main", ir.I32).NewBlock(""))
		for _, f := range m.Funcs {
			op := f.Entry().Values[0]
			if op.Op == ir.OpFPToSI || op.Op == ir.OpFPToUI {
				continue // out of range, LLVM's result is undefined
			}
			for _, args := range operands(f, narrow, 40) {
				calls = append(calls, call{op, args, program.Call(f, args...)[0].Bits})
				var constants []*ir.Value
				for i, arg := range args {
					constants = append(constants, ir.ConstBits(f.Params[i].Type, arg.Bits))
				}
				result := b.Convert(ir.OpBitcast, b.Call(f, constants...), ir.Int(f.Result.Bits))
				if f.Result.Bits < 64 {
					result = b.Convert(ir.OpZExt, result, ir.I64)
				}
				b.Call(host.Func("printf"), host.Globals[0].Address(), result)
			}
		}
		b.Ret(ir.Zero(ir.I32))
		host.Funcs = append(host.Funcs, m.Funcs...)
		runPass(t, host, opt.Options{})
		irtest.LLVMAccepts(t, host)

		// lli has no routine that rounds to bfloat, and x86's instruction flushes subnormals.
		for _, f := range m.Funcs {
			demote.ExpandBFloat(f)
		}
		output := strings.NewReader(irtest.LLVM(t, host.String(), "lli"))
		for _, c := range calls {
			var got uint64
			if _, err := fmt.Fscan(output, &got); err != nil || !agree(c.op, got, c.want) {
				t.Errorf("%v of %v: lli gives %#x (%v), want %#x", c.op, c.args, got, err, c.want)
			}
		}
	}
}

func TestOutputAndStats(t *testing.T) {
	m, stats := irtest.Parse(t, "testdata/mixed.ll"), opt.Stats{}
	runPass(t, m, opt.Options{Stats: stats})
	irtest.Golden(t, "testdata/mixed.ll.want", m.String())
	want := opt.Stats{
		"demoted instructions": 9, "demoted fadd": 4, "demoted fmul": 1, "demoted fsub": 2, "demoted fcmp": 1, "demoted fneg": 1,
		"extensions added": 9, "truncations added": 7,
	}
	if !maps.Equal(stats, want) {
		t.Errorf("got %v, want %v", stats, want)
	}
	irtest.LLVMAccepts(t, m)
}

func TestNativeHalfIsLeftAlone(t *testing.T) {
	for _, c := range []struct {
		features string
		cpu      target.Features
		demoted  int
	}{
		{"", 0, 2},
		{"", target.HalfArithmetic, 1},
		{"+avx2", target.HalfArithmetic, 2},
		{"+neon,+fullfp16", 0, 1},
		{"+fp16fml", 0, 1},
		{"+avx512fp16", 0, 1},
		{"+avx512fp16,-avx512fp16", 0, 2},
	} {
		m, stats := irtest.ParseText(t, `
define void @f(half %h, bfloat %b) "target-features"="`+c.features+`" {
  %x = fadd half %h, %h
  %y = fadd bfloat %b, %b
  ret void
}`), opt.Stats{}
		runPass(t, m, opt.Options{CPU: &target.CPU{Features: c.cpu}, Stats: stats})
		if got := stats["demoted fadd"]; got != c.demoted {
			t.Errorf("with %q and CPU features %#x, %d were demoted, want %d", c.features, c.cpu, got, c.demoted)
		}
	}
}

func TestSupportedArithmeticStays(t *testing.T) {
	m := irtest.Parse(t, "testdata/mixed.ll")
	opt.DemoteF16(m.Func("lost"), func(v *ir.Value) bool { return v.Op == ir.OpFSub })
	if text := m.Func("lost").String(); strings.Count(text, "fsub half") != 2 || strings.Contains(text, "fadd nnan half") {
		t.Errorf("want just the addition demoted in\n%s", text)
	}
}

func TestLaterPassesKeepEveryRounding(t *testing.T) {
	f := irtest.ParseText(t, `
define half @f(half %x, half %y) {
  %once = fadd contract half %x, %y
  %twice = fadd contract half %once, %y
  ret half %twice
}`).Funcs[0]
	opt.DemoteF16(f, nothing)
	opt.Simplify(f)
	opt.Fuse(f)
	opt.Finish(f, target.Default(target.AVX2))
	if got := interp.Load(f).Call(f, interp.Word{Bits: 0x6800}, interp.Word{Bits: 0x3c00})[0].Bits; got != 0x6800 {
		t.Errorf("2048 + 1 + 1 = %#x, want 0x6800\n%v", got, f)
	}
}
