package opt_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// anyBits returns numbers of every length, and their negations.
func anyBits(random *rand.Rand) uint64 {
	n := random.Uint64() >> random.IntN(64)
	switch random.IntN(6) {
	case 0:
		return -n
	case 1:
		return 1<<random.IntN(64) + uint64(random.IntN(3)-1)
	case 2:
		return math.MaxUint64 - uint64(random.IntN(3))
	}
	return n
}

// checkRewrite compares a function of integers with what a pass makes of it.
func checkRewrite(t *testing.T, random *rand.Rand, f *ir.Function, trials int, pass func(*ir.Function)) *ir.Function {
	t.Helper()
	g := f.Clone()
	pass(g)
	irtest.Verify(t, irtest.Module(g))
	p := interp.Load(f, g)
	for range trials {
		var args []interp.Word
		for _, param := range f.Params {
			for range param.Type.Lanes() {
				args = append(args, interp.Word{Bits: ir.ConstBits(param.Type, anyBits(random)).Bits})
			}
		}
		if want, got := p.Call(f, args...), p.Call(g, args...); !slices.Equal(got, want) {
			t.Fatalf("%v gives %v, want %v\n%v\n%v", args, got, want, f, g)
		}
	}
	return g
}

func cheapen(f *ir.Function) { opt.Cheapen(f, target.Default(target.NEON)) }

func TestFieldsStayInTheirWords(t *testing.T) {
	random, words := rand.New(rand.NewPCG(2, 1)), ir.Vector(ir.I32, 4)
	for range scaled(300) {
		narrow := ir.Vector([]*ir.Type{ir.I8, ir.I16}[random.IntN(2)], words.Len)
		widen := []ir.Op{ir.OpSExt, ir.OpZExt, ir.OpSIToFP, ir.OpUIToFP}[random.IntN(4)]
		result := ir.Vector([]*ir.Type{ir.I32, ir.I64}[random.IntN(2)], words.Len)
		if widen == ir.OpSIToFP || widen == ir.OpUIToFP {
			result = ir.Vector(ir.Float, words.Len)
		}
		f := ir.NewModule().NewFunc("f", result, words)
		b := ir.NewBuilder(f.NewBlock("entry"))
		field := b.Convert(ir.OpTrunc, b.LShr(f.Params[0], ir.ConstInt(words, random.Int64N(34))), narrow)
		for range random.IntN(3) {
			field = b.LShr(b.And(field, ir.ConstBits(narrow, anyBits(random))), ir.ConstInt(narrow, random.Int64N(10)))
		}
		b.Ret(b.Convert(widen, field, result))
		g := checkRewrite(t, random, f, 20, cheapen)
		if field.Op == ir.OpTrunc && g.Has(func(v *ir.Value) bool { return v.Type == narrow }) {
			t.Fatalf("the lanes are packed:\n%v", g)
		}
	}
}

func TestDivisionByConstants(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, typ := range []*ir.Type{ir.I8, ir.I16, ir.I32, ir.I64} {
		for _, op := range []ir.Op{ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem} {
			for i := range scaled(400) {
				by := ir.ConstBits(typ, anyBits(random))
				if i < 256 {
					by = ir.ConstInt(typ, int64(i-128))
				}
				if by.IsInt(0) || by.IsInt(-1) {
					continue
				}
				f := ir.NewModule().NewFunc("divide", typ, typ)
				b := ir.NewBuilder(f.NewBlock(""))
				b.Ret(b.Op(op, b.LShr(f.Params[0], ir.ConstInt(typ, max(random.Int64N(12)-6, 0))), by))
				if g := checkRewrite(t, random, f, 100, cheapen); irtest.Count(g, op) > 0 {
					t.Fatalf("the division is still there:\n%v", g)
				}
			}
		}
	}
}

// randomArithmetic widens some narrow integers, computes on them, and may narrow the result.
func randomArithmetic(random *rand.Rand, lanes int) *ir.Function {
	typ := func(bits ...int) *ir.Type {
		t := ir.Int(bits[random.IntN(len(bits))])
		if lanes > 1 {
			return ir.Vector(t, lanes)
		}
		return t
	}
	wide, result := typ(32, 64), typ(8, 16, 32, 64)
	f := ir.NewModule().NewFunc("compute", result, typ(8), typ(8, 16), typ(8, 16, 32, 64))
	b := ir.NewBuilder(f.NewBlock(""))
	resize := func(v *ir.Value, t *ir.Type) *ir.Value {
		switch {
		case v.Type == t:
			return v
		case v.Type.Size() > t.Size():
			return b.Convert(ir.OpTrunc, v, t)
		}
		return b.Convert(ir.OpZExt+ir.Op(random.IntN(2)), v, t)
	}
	var values []*ir.Value
	for _, p := range f.Params {
		values = append(values, resize(p, wide))
	}
	operand := func() *ir.Value {
		switch random.IntN(8) {
		case 0:
			return ir.ConstBits(wide, anyBits(random))
		case 1, 2:
			return ir.ConstInt(wide, random.Int64N(20)-1)
		}
		return values[random.IntN(len(values))]
	}
	for range 1 + random.IntN(7) {
		x, y := values[max(len(values)-1-random.IntN(3), 0)], operand()
		switch op := ir.OpAdd + ir.Op(random.IntN(int(ir.OpUMax-ir.OpAdd)+4)); {
		case op > ir.OpUMax+2:
			x = b.Select(b.ICmp(ir.EQ+ir.Predicate(random.IntN(10)), x, y), operand(), x)
		case op > ir.OpUMax+1:
			x = resize(resize(x, typ(8, 16, 32)), wide)
		case op > ir.OpUMax:
			x = b.Op(ir.OpAbs, x)
		case op.MayTrap():
			x = b.Op(op, x, ir.ConstInt(wide, 1+random.Int64N(300)))
		default:
			x = b.Op(op, x, y)
		}
		values = append(values, x)
	}
	b.Ret(resize(values[len(values)-1], result))
	return f
}

func TestRandomArithmeticKeepsItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range scaled(10000) {
		checkRewrite(t, random, randomArithmetic(random, 4<<random.IntN(2)), 5, cheapen)
		checkRewrite(t, random, randomArithmetic(random, 1), 20, opt.Simplify)
	}
}

// scaled returns how many of a test's usual cases to run.
func scaled(cases int) int {
	if testing.Short() {
		return cases / 20
	}
	return cases
}
