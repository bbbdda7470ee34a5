package eval_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

func apply(op ir.Op, from, to *ir.Type, operands ...uint64) uint64 {
	operands = append(operands, 0, 0)
	v := &ir.Value{Op: op, Type: to, Args: []*ir.Value{ir.Zero(from)}}
	return eval.Lane(v, operands[0], operands[1], operands[2])
}

func TestEdgeCases(t *testing.T) {
	const negativeZero, one, nan = 0x80000000, 0x3f800000, 0x7fc00000
	for _, c := range []struct {
		op       ir.Op
		from, to *ir.Type
		operands []uint64
		want     uint64
	}{
		{ir.OpSDiv, ir.I8, ir.I8, []uint64{0x80, 0xff}, 0x80},
		{ir.OpSRem, ir.I64, ir.I64, []uint64{1 << 63, math.MaxUint64}, 0},
		{ir.OpShl, ir.I32, ir.I32, []uint64{1, 32}, 0},
		{ir.OpLShr, ir.I64, ir.I64, []uint64{1 << 63, 64}, 0},
		{ir.OpAShr, ir.I16, ir.I16, []uint64{0x8000, 0xffff}, 0xffff},
		{ir.OpAbs, ir.I8, ir.I8, []uint64{0x80}, 0x80},
		{ir.OpCtlz, ir.I16, ir.I16, []uint64{0}, 16},
		{ir.OpCttz, ir.I16, ir.I16, []uint64{0}, 16},
		{ir.OpBSwap, ir.I32, ir.I32, []uint64{0x01020304}, 0x04030201},
		{ir.OpBitReverse, ir.I8, ir.I8, []uint64{3}, 0xc0},
		{ir.OpFShl, ir.I8, ir.I8, []uint64{0x12, 0x34, 12}, 0x23},
		{ir.OpFShr, ir.I8, ir.I8, []uint64{0x12, 0x34, 8}, 0x34},
		{ir.OpDot2, ir.I32, ir.I32, []uint64{1, 0x80008000, 0x80008000}, 0x80000001},
		{ir.OpDot4, ir.I32, ir.I32, []uint64{0, 0xffff, 0x7f7f}, 64770},
		{ir.OpDot4, ir.I32, ir.I32, []uint64{0, 0xffff, 0x8080}, 1<<32 - 65280},
		{ir.OpDot4S, ir.I32, ir.I32, []uint64{0, 0xffff, 0x8080}, 256},
		{ir.OpDotPairs, ir.I32, ir.I32, []uint64{0x00010001, 0x0203ffff, 0xff047f7f}, 0x000b8000},
		{ir.OpDotPairs, ir.I32, ir.I32, []uint64{0, 0xffff, 0x8080}, 0x8000},
		{ir.OpEvenBytes, ir.I32, ir.I32, []uint64{0x12803456}, 0xff800056},
		{ir.OpSExt, ir.I1, ir.I8, []uint64{1}, 0xff},
		{ir.OpMinimum, ir.Float, ir.Float, []uint64{0, negativeZero}, negativeZero},
		{ir.OpMaxNum, ir.Float, ir.Float, []uint64{nan, one}, one},
		{ir.OpFNeg, ir.Half, ir.Half, []uint64{0xfd00}, 0x7d00},
		{ir.OpFPToSI, ir.Double, ir.I8, []uint64{math.Float64bits(-3.9)}, 0xfd},
		{ir.OpFPToUI, ir.Double, ir.I64, []uint64{math.Float64bits(0x1.8p63)}, 3 << 62},
		{ir.OpSIToFP, ir.I64, ir.Float, []uint64{1<<60 + 1<<36 + 1}, 0x5d800001},
	} {
		if got := apply(c.op, c.from, c.to, c.operands...); got != c.want {
			t.Errorf("%v %v %#x = %#x, want %#x", c.op, c.from, c.operands, got, c.want)
		}
	}
}

func TestMulHighMatchesBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, typ := range []*ir.Type{ir.I8, ir.I32, ir.I64} {
		for range 1000 {
			x, y := ir.ConstBits(typ, random.Uint64()), ir.ConstBits(typ, random.Uint64())
			signed, unsigned := big.NewInt(x.Int()), new(big.Int).SetUint64(x.Bits)
			signed.Mul(signed, big.NewInt(y.Int())).Rsh(signed, uint(typ.Bits))
			unsigned.Mul(unsigned, new(big.Int).SetUint64(y.Bits)).Rsh(unsigned, uint(typ.Bits))
			if apply(ir.OpSMulHigh, typ, typ, x.Bits, y.Bits) != ir.ConstInt(typ, signed.Int64()).Bits ||
				apply(ir.OpUMulHigh, typ, typ, x.Bits, y.Bits) != unsigned.Uint64() {
				t.Fatalf("wrong upper half of %v * %v", x, y)
			}
		}
	}
}
