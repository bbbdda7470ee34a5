package legalize_test

import (
	"fmt"
	"hash/fnv"
	"strings"
	"testing"

	"github.com/quern/quern/internal/backend/legalize"
	"github.com/quern/quern/internal/backend/machtest"
	"github.com/quern/quern/internal/runtime/target"
	"github.com/quern/quern/ir"
)

// A machine has what every back end must, and of the rest what has says.
type machine struct {
	bytes int
	has   func(v *ir.Value) bool
}

func (m machine) VectorBytes() int { return m.bytes }

func (m machine) Selects(v *ir.Value) bool { return required(v) || m.has(v) }

func everything(*ir.Value) bool { return true }
func nothing(*ir.Value) bool    { return false }

// half has each operation on about half of its types.
func half(v *ir.Value) bool {
	h := fnv.New32a()
	h.Write([]byte{byte(v.Op), byte(v.Pred), byte(v.Type.Scalar().Bits), byte(v.Args[0].Type.Scalar().Bits)})
	return h.Sum32()&0x100 != 0
}

func required(v *ir.Value) bool {
	from, to := v.Args[0].Type, v.Type.Scalar()
	isMask := func(t *ir.Type) bool { return t.IsVector() && t.Elem == ir.I1 }
	word := !from.IsVector() && from.Bits >= 32
	switch v.Op {
	case ir.OpLoad, ir.OpStore, ir.OpGEP, ir.OpPtrToInt, ir.OpAnd, ir.OpOr, ir.OpXor:
		return true
	case ir.OpSplat, ir.OpBitcast, ir.OpExtractElement, ir.OpInsertElement:
		return !isMask(from) && !isMask(v.Type)
	case ir.OpICmp:
		return word || from.IsVector() && (v.Pred == ir.EQ || v.Pred == ir.SGT)
	case ir.OpFCmp:
		return v.Pred == ir.FOEQ || v.Pred == ir.FOGT || v.Pred == ir.FOGE
	case ir.OpSelect:
		return !v.Type.IsVector() && to.Bits >= 32
	case ir.OpSExt:
		return isMask(from) || !from.IsVector()
	case ir.OpZExt, ir.OpTrunc:
		return !from.IsVector() && to != ir.I1
	case ir.OpSIToFP, ir.OpFPToSI:
		return word && to.Bits >= 32
	case ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpSDiv, ir.OpUDiv, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpSMulHigh, ir.OpUMulHigh,
		ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpFMA, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRoundEven:
		return word
	case ir.OpFPExt, ir.OpFPTrunc:
		return !from.IsVector()
	}
	return false
}

func TestResultsStayTheSame(t *testing.T) {
	for name, m := range map[string]machine{"everything": {16, everything}, "half": {32, half}, "nothing": {16, nothing}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cpu := &target.CPU{VectorBytes: m.bytes}
			machtest.Compare(t, cpu, func(f *ir.Function) (machtest.Runner, error) {
				if err := legalize.Run(f, m); err != nil {
					return nil, err
				}
				if err := f.Verify(); err != nil {
					return nil, err
				}
				for v := range f.Instructions {
					if t := v.Type; t.IsVector() && (t.Len < 2 || t.Len&(t.Len-1) != 0 || t.Len*t.Elem.Size() > m.bytes) {
						return nil, fmt.Errorf("%v %v is left", v.Op, t)
					}
				}
				return machtest.Interpret(f), nil
			})
		})
	}
}

// build returns a function that stores what body computes from a pointer.
func build(body func(b *ir.Builder, p *ir.Value) *ir.Value) *ir.Function {
	f := ir.NewModule().NewFunc("f", ir.Void)
	f.Trusted = true
	b := ir.NewBuilder(f.NewBlock("entry"))
	p := b.Load(ir.Ptr, b.Emit(ir.OpArgs, ir.Ptr))
	b.Store(body(b, p), p)
	b.Ret()
	return f
}

func count(f *ir.Function, op ir.Op) int {
	n := 0
	for v := range f.Instructions {
		if v.Op == op {
			n++
		}
	}
	return n
}

func TestSplittingAddsOnlyTheShufflesItNeeds(t *testing.T) {
	floats, doubles := ir.Vector(ir.Float, 8), ir.Vector(ir.Double, 8)
	for _, test := range []struct {
		name     string
		shuffles int
		body     func(b *ir.Builder, p *ir.Value) *ir.Value
	}{
		{"widening a load", 0, func(b *ir.Builder, p *ir.Value) *ir.Value {
			return b.Convert(ir.OpFPExt, b.Load(floats, p), doubles)
		}},
		{"a masked sum with the mask in a phi", 0, func(b *ir.Builder, p *ir.Value) *ir.Value {
			zero, one := ir.Zero(ir.I64), ir.ConstInt(ir.I64, 1)
			start := []*ir.Value{ir.Zero(doubles), b.Emit(ir.OpFirstLanes, ir.Vector(ir.I1, 8), b.Load(ir.I64, p))}
			return b.Loop(zero, one, one, start, func(_ *ir.Value, x []*ir.Value) []*ir.Value {
				sum := b.FAdd(x[0], b.Emit(ir.OpMaskedLoad, doubles, p, x[1]))
				return []*ir.Value{sum, b.And(x[1], b.FCmp(ir.FOLT, sum, b.Splat(b.Load(ir.Double, p), 8)))}
			})[0]
		}},
		{"exchanging whole registers", 0, func(b *ir.Builder, p *ir.Value) *ir.Value {
			return b.Shuffle(b.Load(doubles, p), b.Load(doubles, p), 12, 13, 14, 15, 0, 1, 2, 3)
		}},
		{"packing four registers into one", 3, func(b *ir.Builder, p *ir.Value) *ir.Value {
			return b.Convert(ir.OpTrunc, b.Load(ir.Vector(ir.I32, 32), p), ir.Vector(ir.I8, 32))
		}},
		{"every third lane of three registers", 2, func(b *ir.Builder, p *ir.Value) *ir.Value {
			x := b.Load(ir.Vector(ir.Double, 12), p)
			return b.Shuffle(x, x, 0, 3, 6, 9)
		}},
	} {
		f := build(test.body)
		if err := legalize.Run(f, machine{32, everything}); err != nil {
			t.Fatal(err)
		}
		if got := count(f, ir.OpShuffle) + count(f, ir.OpInsertElement); got != test.shuffles {
			t.Errorf("%s: %d shuffles, want %d", test.name, got, test.shuffles)
		}
	}
}

func TestLegalFunctionCostsNoMemory(t *testing.T) {
	f := build(func(b *ir.Builder, p *ir.Value) *ir.Value { return b.FNeg(b.Load(ir.Vector(ir.Float, 4), p)) })
	m := &machine{16, everything}
	if allocs := testing.AllocsPerRun(10, func() { _ = legalize.Run(f, m) }); allocs > 0 {
		t.Errorf("%v allocations, want none", allocs)
	}
}

func TestImpossibleOperationIsAnError(t *testing.T) {
	f := build(func(b *ir.Builder, p *ir.Value) *ir.Value { return b.Op(ir.OpExp, b.Load(ir.Float, p)) })
	if err := legalize.Run(f, machine{16, nothing}); err == nil || !strings.Contains(err.Error(), "llvm.exp") {
		t.Errorf("got %v, want an error that names the operation", err)
	}
}
