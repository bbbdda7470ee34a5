package machtest

import "github.com/quern/quern/ir"

// folds yields instructions that a back end may merge with their neighbours.
func (g *generator) folds() {
	g.addressFolds()
	for _, t := range g.shapes(intTypes...) {
		for _, op := range []ir.Op{ir.OpFShl, ir.OpFShr} {
			g.add(func(k *kit) *ir.Value { x := k.input(t); return k.Op(op, x, x, ir.ConstInt(t, 75)) }, "rotation by", op, t)
		}
		g.add(func(k *kit) *ir.Value { return k.And(k.input(t), k.Not(k.input(t))) }, "and with not", t)
		g.add(func(k *kit) *ir.Value {
			top := func() *ir.Value { return k.LShr(k.input(t), ir.ConstInt(t, int64(t.Scalar().Bits/2+1))) }
			return k.Mul(top(), top())
		}, "mul of short numbers", t)
		g.add(func(k *kit) *ir.Value {
			return k.convert(ir.OpZExt, k.LShr(k.input(t), k.input(t)), ir.I64)
		}, "zext of lshr", t)
		g.add(func(k *kit) *ir.Value {
			return k.ICmp(ir.NE, k.And(k.input(t), k.input(t)), ir.Zero(t))
		}, "test of bits", t)
	}
	for _, t := range g.vectors(ir.I8, ir.I32, ir.Float, ir.Double) {
		g.vectorFolds(t)
	}
	for _, t := range g.shapes(g.floatTypes()...) {
		g.add(func(k *kit) *ir.Value {
			negated := k.FNeg(k.input(t))
			return k.FMA(negated, k.input(t), negated)
		}, "fma of a shared fneg", t)
		for _, c := range []uint64{0, 1 << (t.Scalar().Bits - 1), 1 << (t.Scalar().Bits - 2)} {
			for _, op := range []ir.Op{ir.OpMinimum, ir.OpMaximum} {
				g.add(func(k *kit) *ir.Value { return k.Op(op, ir.ConstBits(t, c), k.input(t)) }, op, "of constant", c, t)
			}
		}
	}
	for _, t := range g.vectors(ir.I32) {
		g.add(func(k *kit) *ir.Value { return k.Op(ir.OpDot2, ir.Zero(t), k.input(t), k.input(t)) }, "dot2 from zero", t)
	}
}

func (g *generator) addressFolds() {
	spare := func(k *kit) *ir.Value { return k.at(spareOffset + slotBytes) }
	for _, elem := range []*ir.Type{ir.I8, ir.I32, ir.Array(ir.I32, 3)} {
		g.add(func(k *kit) *ir.Value {
			return k.Load(ir.I32, k.GEP(elem, spare(k), k.Add(k.Shl(k.below(8), index(1)), index(-9))))
		}, "load at a scaled index over", elem)
		g.add(func(k *kit) *ir.Value {
			there := k.GEP(elem, spare(k), k.Add(k.below(8), index(1<<31-1)))
			return k.Load(ir.I32, k.GEP(elem, there, index(-1<<31)))
		}, "load by far steps over", elem)
	}
	g.add(func(k *kit) *ir.Value {
		words := ir.Array(ir.I32, 3)
		table := &ir.Global{Name: "table", Type: words, Constant: true}
		table.Init = ir.ConstAggregate(words, ir.ConstInt(ir.I32, 7), ir.ConstInt(ir.I32, -8), ir.ConstInt(ir.I32, 9))
		return k.Load(ir.I32, k.GEP(ir.I32, table.Address(), k.below(3)))
	}, "load from a constant table")
}

func (g *generator) vectorFolds(t *ir.Type) {
	op, compare := ir.OpSub, func(k *kit) *ir.Value { return k.ICmp(ir.ULT, k.input(t), k.input(t)) }
	if t.Elem.IsFloat() {
		op, compare = ir.OpFSub, func(k *kit) *ir.Value { return k.FCmp(ir.FULT, k.input(t), k.input(t)) }
	}
	for other := range 3 {
		g.add(func(k *kit) *ir.Value {
			x, y := k.input(t), k.input(t)
			return k.Select(compare(k), k.Op(op, x, y), []*ir.Value{x, y, ir.Zero(t)}[other])
		}, "masked", op, other, t)
	}
	g.add(func(k *kit) *ir.Value { return k.And(compare(k), compare(k)) }, "and of comparisons", t)
	g.add(func(k *kit) *ir.Value { return k.Splat(k.ExtractElement(k.input(t), index(0)), t.Len) }, "splat of lane 0", t)
	g.add(func(k *kit) *ir.Value {
		twice := make([]int, 2*t.Len)
		for i := range twice {
			twice[i] = i % t.Len
		}
		return k.Shuffle(k.input(t), ir.Zero(t), twice...)
	}, "repeated load", t)
}
