package machtest

import (
	"slices"

	"github.com/quern/quern/ir"
)

// lanewise adds op on random operands, of which the first is still needed afterwards.
func (g *generator) lanewise(op ir.Op, t *ir.Type, operands int) {
	g.add(func(k *kit) *ir.Value {
		args := make([]*ir.Value, operands)
		for i := range args {
			args[i] = k.input(t)
		}
		if op.MayTrap() {
			args[1] = k.Select(k.ICmp(ir.EQ, args[1], ir.Zero(t)), ir.ConstInt(t, 1), args[1])
		}
		result := k.Emit(op, t, args...)
		k.storeAt(args[0], spareOffset)
		return result
	}, op, t)
}

func (g *generator) integers() {
	for _, t := range append(g.shapes(intTypes...), ir.I1, ir.Vector(ir.I1, 4)) {
		for op := ir.OpAdd; op <= ir.OpUMulHigh; op++ {
			g.lanewise(op, t, 2)
		}
		for op := ir.OpAbs; op <= ir.OpBitReverse; op++ {
			if op != ir.OpBSwap || t.Scalar().Bits%16 == 0 {
				g.lanewise(op, t, 1)
			}
		}
		for _, op := range []ir.Op{ir.OpFShl, ir.OpFShr} {
			g.lanewise(op, t, 3)
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), k.input(t), ir.ConstInt(t, 67)) }, op, t, "by 67")
			g.add(func(k *kit) *ir.Value { x := k.input(t); return k.Op(op, x, x, k.input(t)) }, op, t, "rotation")
		}
		for p := ir.EQ; p <= ir.ULE; p++ {
			g.add(func(k *kit) *ir.Value { return k.ICmp(p, k.input(t), k.input(t)) }, "icmp", p, t)
		}
	}
	g.smallNumbers()
	for _, t := range g.shapes(ir.I32) {
		for op := ir.OpDot2; op <= ir.OpDotPairs; op++ {
			g.lanewise(op, t, 3)
		}
		g.lanewise(ir.OpEvenBytes, t, 1)
		g.add(func(k *kit) *ir.Value { return k.Op(ir.OpEvenBytes, k.LShr(k.input(t), ir.ConstInt(t, 8))) }, "odd bytes", t)
	}
	for _, elem := range intTypes {
		g.constantOperands(elem)
		g.constantOperands(ir.Vector(elem, g.cpu.VectorBytes/elem.Size()))
	}
}

// smallNumbers adds the operations that take a shorter way when no lane is large.
func (g *generator) smallNumbers() {
	for _, t := range g.shapes(ir.I64) {
		for _, bits := range []int64{9, 31, 52, 53} {
			small := func(k *kit, bits int64) *ir.Value { return k.And(k.input(t), ir.ConstInt(t, 1<<bits-1)) }
			for _, op := range []ir.Op{ir.OpSDiv, ir.OpURem} {
				g.add(func(k *kit) *ir.Value {
					return k.Op(op, small(k, bits), k.Op(ir.OpUMax, small(k, bits/2), ir.ConstInt(t, 1)))
				}, op, t, "of bits:", bits)
			}
			g.add(func(k *kit) *ir.Value {
				x := k.Convert(ir.OpSIToFP, k.Sub(small(k, bits), small(k, bits)), t.WithScalar(ir.Double))
				return k.Convert(ir.OpFPToSI, k.FMul(x, ir.ConstFloat(x.Type, 1.25)), t)
			}, ir.OpFPToSI, t, "of bits:", bits)
		}
	}
}

func (g *generator) constantOperands(t *ir.Type) {
	bits := int64(t.Scalar().Bits)
	ops := []ir.Op{ir.OpAdd, ir.OpSub, ir.OpMul, ir.OpShl, ir.OpLShr, ir.OpAShr, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpSMin, ir.OpUMax}
	for _, n := range []int64{0, 1, -1, 5, bits - 1, bits, -128, 0xff0, 0x3000, 0x12345, 1<<32 - 1, 0x123456789abcdef} {
		c := ir.ConstInt(t, n)
		for _, op := range ops {
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), c) }, op, t, "x,", n)
			g.add(func(k *kit) *ir.Value { return k.Op(op, c, k.input(t)) }, op, t, n, "first")
		}
		for _, p := range []ir.Predicate{ir.EQ, ir.NE, ir.SLT, ir.SGE, ir.SGT, ir.SLE, ir.ULT, ir.UGT} {
			g.add(func(k *kit) *ir.Value { return k.ICmp(p, k.input(t), c) }, "icmp", p, t, n)
			g.add(func(k *kit) *ir.Value { return k.ICmp(p, c, k.input(t)) }, "icmp", p, t, n, "first")
		}
	}
	for _, op := range ops {
		if t.IsVector() {
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), k.Splat(k.input(t.Elem), t.Len)) }, op, t, "splat")
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), ramp(t, 3)) }, op, t, "ramp")
		}
	}
}

func (g *generator) floats() {
	for _, t := range g.shapes(g.floatTypes()...) {
		for _, op := range []ir.Op{ir.OpFNeg, ir.OpFAbs, ir.OpSqrt, ir.OpFloor, ir.OpCeil, ir.OpFTrunc, ir.OpRoundEven} {
			g.lanewise(op, t, 1)
		}
		for _, op := range []ir.Op{ir.OpFAdd, ir.OpFSub, ir.OpFMul, ir.OpFDiv, ir.OpCopySign, ir.OpMinimum, ir.OpMaximum, ir.OpMinNum, ir.OpMaxNum} {
			g.lanewise(op, t, 2)
			for _, x := range []float64{0, -1.5, 0.1} {
				g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), ir.ConstFloat(t, x)) }, op, t, x)
			}
		}
		g.lanewise(ir.OpFMA, t, 3)
		for p := ir.FFalse; p <= ir.FTrue; p++ {
			g.add(func(k *kit) *ir.Value { return k.FCmp(p, k.input(t), k.input(t)) }, "fcmp", p, t)
			g.add(func(k *kit) *ir.Value {
				x, y := k.input(t), k.input(t)
				return k.Select(k.FCmp(p, x, y), x, k.Select(k.FCmp(p, y, ir.Zero(t)), ir.Zero(t), y))
			}, "select on fcmp", p, t)
		}
	}
}

func (g *generator) conversions() {
	convert := func(op ir.Op, from, to *ir.Type) {
		wider := from
		if to.Bits > from.Bits {
			wider = to
		}
		for _, t := range append(g.shapes(wider), ir.Vector(wider, min(64, 4*g.cpu.VectorBytes/wider.Size()))) {
			g.add(func(k *kit) *ir.Value { return k.convert(op, k.input(t.WithScalar(from)), to) }, op, t.WithScalar(from), "to", to)
		}
	}
	ints := append([]*ir.Type{ir.I1}, intTypes...)
	for _, from := range ints {
		for _, to := range ints {
			if from.Bits < to.Bits {
				convert(ir.OpZExt, from, to)
				convert(ir.OpSExt, from, to)
				convert(ir.OpTrunc, to, from)
			}
		}
		for _, float := range g.floatTypes() {
			convert(ir.OpSIToFP, from, float)
			convert(ir.OpUIToFP, from, float)
			convert(ir.OpFPToSI, float, from)
			convert(ir.OpFPToUI, float, from)
		}
	}
	for _, pair := range [][2]*ir.Type{{ir.Half, ir.Float}, {ir.Float, ir.Double}} {
		convert(ir.OpFPExt, pair[0], pair[1])
		convert(ir.OpFPTrunc, pair[1], pair[0])
	}
	types := append(g.shapes(laneTypes...), ir.Vector(ir.I8, 6), ir.Vector(ir.I16, 3), ir.Vector(ir.I64, 1))
	for _, from := range types {
		for _, to := range types {
			if from != to && from.Lanes()*from.Scalar().Bits == to.Lanes()*to.Scalar().Bits {
				g.add(func(k *kit) *ir.Value { return k.Convert(ir.OpBitcast, k.input(from), to) }, "bitcast", from, "to", to)
			}
		}
	}
}

// patterns adds pairs of operations that some machine does in one instruction.
func (g *generator) patterns() {
	for _, t := range g.shapes(intTypes...) {
		for _, op := range []ir.Op{ir.OpAdd, ir.OpSub, ir.OpAnd, ir.OpOr, ir.OpXor} {
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), k.Mul(k.input(t), k.input(t))) }, op, "of mul", t)
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.Not(k.input(t)), k.input(t)) }, op, "of not", t)
			for _, shift := range []ir.Op{ir.OpShl, ir.OpLShr, ir.OpAShr} {
				g.add(func(k *kit) *ir.Value {
					return k.Op(op, k.input(t), k.Op(shift, k.input(t), ir.ConstInt(t, 3)))
				}, op, "of", shift, t)
			}
		}
		if t.Scalar() == ir.I8 {
			continue
		}
		narrow := t.WithScalar(ir.Int(t.Scalar().Bits / 2))
		for _, ext := range []ir.Op{ir.OpSExt, ir.OpZExt} {
			wide := func(k *kit) *ir.Value { return k.Convert(ext, k.load(narrow), t) }
			g.add(func(k *kit) *ir.Value { return k.Mul(wide(k), wide(k)) }, "mul of", ext, t)
			g.add(func(k *kit) *ir.Value { return k.Add(k.input(t), k.Mul(wide(k), wide(k))) }, "sum of mul of", ext, t)
			g.add(func(k *kit) *ir.Value { return k.Add(k.input(t), wide(k)) }, "add of", ext, t)
		}
	}
	for _, t := range g.shapes(g.floatTypes()...) {
		g.add(func(k *kit) *ir.Value { return k.FMA(k.FNeg(k.input(t)), k.input(t), k.input(t)) }, "fma of fneg", t)
		g.add(func(k *kit) *ir.Value { return k.FMA(k.input(t), k.input(t), k.FNeg(k.input(t))) }, "fma to fneg", t)
		g.add(func(k *kit) *ir.Value { return k.Op(ir.OpFAbs, k.FSub(k.input(t), k.input(t))) }, "fabs of fsub", t)
		if t.IsVector() {
			g.broadcastFactors(ir.OpFMA, t)
			g.broadcastFactors(ir.OpFMul, t)
			g.add(func(k *kit) *ir.Value {
				return k.FMA(k.FNeg(k.input(t)), k.Splat(k.input(t.Elem), t.Len), k.input(t))
			}, "fma of fneg and a splat", t)
		}
	}
	for _, t := range g.vectors(ir.I32) {
		for _, op := range []ir.Op{ir.OpMul, ir.OpDot2, ir.OpDot4, ir.OpDot4S} {
			g.broadcastFactors(op, t)
		}
		g.add(func(k *kit) *ir.Value { return k.Op(ir.OpDot2, k.input(t), k.input(t), ir.ConstInt(t, 0x10001)) }, "dot2 by ones", t)
		for _, op := range []ir.Op{ir.OpAdd, ir.OpSub} {
			g.add(func(k *kit) *ir.Value {
				return k.Op(op, k.input(t), k.Mul(k.input(t), k.Splat(k.input(t.Elem), t.Len)))
			}, op, "of mul by a splat", t)
		}
	}
	for _, op := range []ir.Op{ir.OpDotSquare, ir.OpDotSquareS} {
		if t := ir.Vector(ir.I32, 4); g.cpu.HasDotSquares() {
			g.add(func(k *kit) *ir.Value { return k.Op(op, k.input(t), k.input(t), k.input(t)) }, op, t)
		}
	}
}

// broadcastFactors adds op with each operand in turn a scalar, or a lane, in all lanes.
func (g *generator) broadcastFactors(op ir.Op, t *ir.Type) {
	operands := 3
	if op.IsCommutative() {
		operands = 2
	}
	for place := range operands {
		for form, broadcast := range []func(k *kit) *ir.Value{
			func(k *kit) *ir.Value { return k.Splat(k.load(t.Elem), t.Len) },
			func(k *kit) *ir.Value { return k.Splat(k.ExtractElement(k.input(t), index(t.Len-1)), t.Len) },
			func(k *kit) *ir.Value { x := k.input(t); return k.Shuffle(x, x, slices.Repeat([]int{1}, t.Len)...) },
		} {
			g.add(func(k *kit) *ir.Value {
				args := []*ir.Value{k.input(t), k.input(t), k.input(t)}[:operands]
				args[place] = broadcast(k)
				return k.Emit(op, t, args...)
			}, op, t, "with broadcast", form, "as operand", place)
		}
	}
}
