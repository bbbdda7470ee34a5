package ir_test

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/quern/quern/internal/testing/irtest"
	"github.com/quern/quern/ir"
)

// A site is where a test builds: in f(x i32, y float, p ptr), which returns nothing.
type site struct {
	*ir.Builder
	m       *ir.Module
	x, y, p *ir.Value
}

func newSite() site {
	m := ir.NewModule()
	f := m.NewFunc("f", ir.Void, ir.I32, ir.Float, ir.Ptr)
	return site{ir.NewBuilder(f.NewBlock("entry")), m, f.Params[0].Named("x"), f.Params[1].Named("y"), f.Params[2].Named("p")}
}

func TestVerifyNamesTheFault(t *testing.T) {
	for want, build := range map[string]func(s site){
		"operand 2 must be i32, not float: %0 = add i32 %x, float %y": func(s site) { s.Add(s.x, s.y) },
		"this op needs floats: %0 = fadd i32 %x, %x":                  func(s site) { s.FAdd(s.x, s.x) },
		"operand 1 is nil":                        func(s site) { s.Add(nil, s.x) },
		"this op takes 2 operands, not 1":         func(s site) { s.Op(ir.OpSMin, s.x) },
		"icmp needs an integer predicate":         func(s site) { s.ICmp(ir.FOLT, s.x, s.x) },
		"zext cannot turn i32 into i8":            func(s site) { s.Convert(ir.OpZExt, s.x, ir.I8) },
		"operand 1 must be a pointer, not i32":    func(s site) { s.Load(ir.Float, s.x) },
		"a type is nil":                           func(s site) { s.Load(nil, s.p) },
		"a vector has 1 to 4096 lanes, not 0":     func(s site) { s.Splat(s.x, 0) },
		"the operands have no lane 8":             func(s site) { v := s.Splat(s.x, 4); s.Shuffle(v, v, 8) },
		"the indices name no part of { i8 }":      func(s site) { s.GEP(ir.Struct(false, ir.I8), s.p, s.x, s.x) },
		"an instruction without a result":         func(s site) { s.Add(s.x, s.Store(s.x, s.p)) },
		"operand 1 is not in this function":       func(s site) { s.Not(newSite().x) },
		"ConstFloat needs a float type, not i32":  func(s site) { s.Add(s.x, ir.ConstFloat(ir.I32, 1)) },
		"the function returns nothing":            func(s site) { s.Ret(s.x); s.SetBlock(s.NewBlock("")) },
		"block %entry has already ended in a ret": func(s site) { s.Ret() },
		"block %empty does not end in a branch":   func(s site) { s.NewBlock("empty") },
		"no branch may lead to the entry block":   func(s site) { s.Br(s.Block()); s.SetBlock(s.NewBlock("")) },
		"a block that it names is not in this":    func(s site) { s.Br(nil); s.SetBlock(s.NewBlock("")) },
		"only the compiler may use this op":       func(s site) { s.Emit(ir.OpArgs, ir.Ptr) },
		"@g is not in this module":                func(s site) { s.Call(ir.NewModule().NewFunc("g", ir.Void)) },
		"the callee takes 1 arguments, not 0":     func(s site) { s.Call(s.m.NewFunc("g", ir.Void, ir.I8)) },
		"another function has this name":          func(s site) { s.m.NewFunc("f", ir.Void) },
		"MatrixMul needs two matrices, not i32":   func(s site) { s.MatrixMul(s.x, nil) },
		"cannot multiply 2×3 float by 2×3 float":  func(s site) { m := s.Load(ir.Matrix(ir.Float, 2, 3), s.p); s.MatrixMul(m, m) },
		"Loop carries 1 values, but its body returns 0": func(s site) {
			s.Loop(s.x, s.x, s.x, []*ir.Value{s.y}, func(*ir.Value, []*ir.Value) []*ir.Value { return nil })
		},
		"the phi has no value for block %entry": func(s site) {
			next := s.NewBlock("next")
			s.Br(next)
			s.SetBlock(next)
			s.Phi(ir.I32)
		},
		"operand 1 is not defined on every path to this use: store i32 %inside": func(s site) {
			var inside *ir.Value
			s.When(s.ICmp(ir.EQ, s.x, s.x), func() { inside = s.Not(s.x).Named("inside") })
			s.Store(inside, s.p)
		},
	} {
		s := newSite()
		build(s)
		s.Ret()
		if err := ir.Verify(s.m); err == nil || !strings.HasPrefix(err.Error(), "in @f: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestErrorHoldsTheInstructionAndItsPosition(t *testing.T) {
	s := newSite()
	s.Pos = ir.Pos{File: "kernel.go", Line: 7}
	wrong := s.FNeg(s.x)
	s.Ret()
	err := ir.Verify(s.m)
	if fault, ok := errors.AsType[*ir.Error](err); !ok || fault.Value != wrong || !strings.HasPrefix(err.Error(), "kernel.go:7: ") {
		t.Errorf("got %v", err)
	}
}

// TestRandomInstructions gives every op arbitrary operands and types. Nothing may
// crash, and LLVM must accept whatever the verifier does.
func TestRandomInstructions(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 7))
	types := []*ir.Type{
		nil, ir.Void, ir.I1, ir.I32, ir.I64, ir.Half, ir.Float, ir.Ptr, ir.PointerTo(nil, 1), ir.Int(0),
		ir.Vector(ir.I1, 4), ir.Vector(ir.I32, 4), ir.Vector(ir.Float, 4), ir.Vector(ir.Ptr, 4), ir.Vector(nil, 4),
		ir.Array(ir.I32, 2), ir.Array(nil, -1), ir.Struct(false, ir.I32, ir.Ptr), ir.Matrix(ir.Float, 2, 2), ir.Signature(nil, false),
	}
	anyType := func() *ir.Type { return types[random.IntN(len(types))] }
	valid := ir.NewModule()
	for round := range 40_000 {
		s, usual := newSite(), anyType()
		likelyUsual := func() *ir.Type {
			if random.IntN(3) == 0 {
				return anyType()
			}
			return usual
		}
		v := s.Emit(ir.Op(random.IntN(int(ir.NumOps)+1)), likelyUsual())
		for range random.IntN(4) {
			choices := []*ir.Value{ir.Zero(likelyUsual()), ir.Zero(usual), ir.Zero(usual), s.p, s.x, nil, v}
			v.Args = append(v.Args, choices[random.IntN(len(choices))])
		}
		v.Elem, v.Pred, v.Flags = anyType(), ir.Predicate(random.IntN(30)), ir.Flags(random.Uint32())
		if random.IntN(4) == 0 {
			v.Indices = []int{random.IntN(4) - 1}
		}
		if s.Block().Terminator() == nil {
			s.Ret()
		}
		if err := ir.Verify(s.m); err != nil {
			if round%16 == 0 && err.Error()+s.m.String() == "" {
				t.Fatal("there is no text")
			}
			continue
		}
		s.m.Funcs[0].Name += "." + strconv.Itoa(round)
		valid.Funcs = append(valid.Funcs, s.m.Funcs[0])
	}
	if len(valid.Funcs) < 200 {
		t.Fatalf("only %d instructions were valid", len(valid.Funcs))
	}
	if text := valid.String(); irtest.ParseText(t, text).String() != text {
		t.Error("the text does not read back the same")
	}
	irtest.LLVMAccepts(t, valid)
}
