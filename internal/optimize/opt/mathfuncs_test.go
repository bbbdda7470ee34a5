package opt_test

import (
	"math"
	"strings"
	"testing"

	"github.com/quern/quern/internal/driver/interp"
	"github.com/quern/quern/internal/optimize/elementary"
	"github.com/quern/quern/internal/optimize/opt"
	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

func TestNarrowMath(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"%r = call double @llvm.exp.f64(double %wide)", "@llvm.exp.f32(float %x)"},
		{"%n = fneg double %wide\n %r = call double @llvm.tanh.f64(double %n)", "@llvm.tanh.f32("},
		{"%r = call double @llvm.pow.f64(double %wide, double 1.5)", "@llvm.pow.f32("},
		{"%r = call double @llvm.pow.f64(double %wide, double 2.0)", "fmul float %x, %x"},
		{"%r = call double @llvm.pow.f64(double %wide, double 0.1)", "fptrunc"},
		{"%n = fmul double %wide, 3.0\n %r = call double @llvm.exp.f64(double %n)", "fptrunc"},
		{"%r = call double @llvm.exp.f64(double %wide)\n store double %r, ptr %p", "fptrunc"},
	} {
		m := irtest.ParseText(t, "define float @f(float %x, ptr %p) {\n %wide = fpext float %x to double\n"+
			c.body+"\n %narrow = fptrunc double %r to float\n ret float %narrow\n}")
		opt.NarrowMath(m.Funcs[0])
		irtest.Verify(t, m)
		if result := m.Funcs[0].Entry().Terminator().Args[0].String(); !strings.Contains(result, c.want) {
			t.Errorf("%s\nends in %s, want %s", c.body, result, c.want)
		}
	}
}

func TestExpandMathInsideALoop(t *testing.T) {
	m := ir.NewModule()
	f := m.NewFunc("f", ir.Double, ir.Double)
	b := ir.NewBuilder(f.NewBlock(""))
	b.Ret(b.Loop(ir.Zero(ir.I64), ir.ConstInt(ir.I64, 3), ir.ConstInt(ir.I64, 1), f.Params, func(_ *ir.Value, x []*ir.Value) []*ir.Value {
		power := b.Op(ir.OpPow, b.Op(ir.OpExp, b.Op(ir.OpSin, x[0])), ir.ConstFloat(ir.Double, 40))
		return []*ir.Value{b.FAdd(b.Op(ir.OpLog, power), b.Op(ir.OpFRem, power, x[0]))}
	})[0])
	before := f.Clone()
	opt.ExpandMath(f)
	irtest.Verify(t, m)
	if f.Has(func(v *ir.Value) bool { return elementary.Has(v.Op) }) {
		t.Errorf("a math function is left in\n%v", f)
	}
	program := interp.Load(before, f)
	for _, x := range []float64{0.3, -2, 1e22} {
		arg := interp.Word{Bits: math.Float64bits(x)}
		if got, want := program.Call(f, arg)[0].Bits, program.Call(before, arg)[0].Bits; got != want {
			t.Errorf("f(%v) = %#x, want %#x", x, got, want)
		}
	}
	irtest.LLVMAccepts(t, m)
}
