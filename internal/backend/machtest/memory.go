package machtest

import "github.com/quern/quern/ir"

func (g *generator) memory() {
	for _, t := range append(g.shapes(laneTypes...), ir.Vector(ir.Float, 1)) {
		g.add(func(k *kit) *ir.Value {
			last := k.at(memoryBytes - t.StoreSize())
			x := k.Load(t, last)
			k.Store(k.input(t), last)
			return x
		}, "load and store at the edge", t)
		for _, displacement := range []int{-300, -1, 0, 256, 1 << 20} {
			g.add(func(k *kit) *ir.Value {
				base := k.GEP(ir.I8, k.at(spareOffset-displacement), k.below(8))
				address := k.GEP(ir.I8, k.GEP(t.Scalar(), base, k.below(8)), index(displacement))
				k.Store(ir.Zero(t), k.GEP(ir.Array(ir.I8, 3), k.at(0), k.below(8)))
				return k.Load(t, address)
			}, "address", t, displacement)
		}
		g.add(func(k *kit) *ir.Value {
			x, y := k.Load(t, k.at(64)), k.Load(t, k.at(64+t.StoreSize()))
			k.Store(y, k.at(0))
			k.Store(x, k.at(t.StoreSize()))
			k.Emit(ir.OpPrefetch, ir.Void, k.at(memoryBytes), index(1+t.Lanes()%3))
			return k.Load(t, k.GEP(t.Scalar(), k.memory, k.below(4)))
		}, "neighbours", t)
		for _, step := range []int{1, -2} {
			g.add(func(k *kit) *ir.Value {
				start := []*ir.Value{k.at(spareOffset), k.at(2 * slotBytes)}
				k.Loop(index(0), k.below(3), index(1), start, func(_ *ir.Value, p []*ir.Value) []*ir.Value {
					x, y := k.Load(t, p[0]), k.Load(t, k.GEP(t, p[0], index(1)))
					k.Store(x, p[1])
					k.Store(y, k.at(0))
					return []*ir.Value{k.GEP(t, p[0], index(step)), k.GEP(t, p[1], index(step))}
				})
				return nil
			}, "walk", t, step)
		}
	}
	for _, t := range g.vectors(laneTypes...) {
		g.maskedMemory(t)
	}
	for _, n := range []int{-1, 0, 1, 3, 8, 24, 64, 100, 129, 400} {
		size := func(k *kit) *ir.Value {
			if k.effort = 4; n < 0 {
				return k.LShr(k.below(400), k.below(6))
			}
			return index(n)
		}
		place := func(k *kit) *ir.Value { return k.GEP(ir.I8, k.at(spareOffset), k.below(300)) }
		g.add(func(k *kit) *ir.Value { k.Emit(ir.OpMemMove, ir.Void, place(k), place(k), size(k)); return nil }, "memmove", n)
		g.add(func(k *kit) *ir.Value { k.Emit(ir.OpMemSet, ir.Void, place(k), k.input(ir.I8), size(k)); return nil }, "memset", n)
	}
}

func (g *generator) maskedMemory(t *ir.Type) {
	maskType := t.WithScalar(ir.I1)
	// Each kind of mask comes with a pointer whose inactive lanes may be off the edge.
	for kind, build := range []func(k *kit) (mask, pointer *ir.Value){
		func(k *kit) (mask, pointer *ir.Value) {
			n := k.below(t.Len + 4)
			return k.Emit(ir.OpFirstLanes, maskType, k.Sub(n, index(2))),
				k.GEP(t.Elem, k.at(memoryBytes), k.Op(ir.OpSMin, index(0), k.Sub(index(2), n)))
		},
		func(k *kit) (mask, pointer *ir.Value) {
			return k.And(k.input(maskType), k.Emit(ir.OpFirstLanes, maskType, index(t.Len-1))), k.at(memoryBytes - t.StoreSize() + t.Elem.Size())
		},
		func(k *kit) (mask, pointer *ir.Value) { return k.Splat(k.input(ir.I1), t.Len), k.at(spareOffset) },
		func(k *kit) (mask, pointer *ir.Value) { return ramp(maskType, 5), k.at(spareOffset) },
		func(k *kit) (mask, pointer *ir.Value) { return ir.ConstInt(maskType, 1), k.at(spareOffset) },
		func(k *kit) (mask, pointer *ir.Value) { return leading(maskType, t.Len/4), k.at(spareOffset) },
		func(k *kit) (mask, pointer *ir.Value) { return leading(maskType, t.Len/4+1), k.at(spareOffset) },
	} {
		g.add(func(k *kit) *ir.Value {
			mask, pointer := build(k)
			return k.Emit(ir.OpMaskedLoad, t, pointer, mask)
		}, "masked load", t, kind)
		g.add(func(k *kit) *ir.Value {
			mask, pointer := build(k)
			k.Emit(ir.OpMaskedStore, ir.Void, k.input(t), pointer, mask)
			return nil
		}, "masked store", t, kind)
		for _, indexType := range []*ir.Type{t.WithScalar(ir.I32), t.WithScalar(ir.I64)} {
			g.add(func(k *kit) *ir.Value {
				mask, _ := build(k)
				near := k.Sub(k.And(k.input(indexType), ir.ConstInt(indexType, 63)), ir.ConstInt(indexType, 32))
				indices := k.Select(mask, near, ir.ConstInt(indexType, 1<<30))
				return k.Emit(ir.OpGather, t, k.at(spareOffset), indices, mask)
			}, "gather", t, indexType, kind)
		}
	}
}

// leading returns the constant mask with the first n lanes on.
func leading(t *ir.Type, n int) *ir.Value {
	lanes := make([]*ir.Value, t.Len)
	for i := range lanes {
		lanes[i] = ir.ConstBool(i < n)
	}
	return ir.ConstAggregate(t, lanes...)
}

func (g *generator) control() {
	for _, t := range g.shapes(append([]*ir.Type{ir.I1}, laneTypes...)...) {
		for _, carried := range []int{3, 40} {
			if carried*t.Lanes()*t.Scalar().Size() > 2*slotBytes {
				continue
			}
			g.add(func(k *kit) *ir.Value {
				values := []*ir.Value{k.input(t), k.input(t)}
				for len(values) < carried-1 {
					values = append(values, k.loadAt(t, spareOffset+len(values)))
				}
				values = k.Loop(index(0), k.below(5), index(1), append(values, ramp(t, 3)), func(_ *ir.Value, x []*ir.Value) []*ir.Value {
					k.Emit(ir.OpCountChecked, ir.Void)
					return append(x[1:], x[0])
				})
				for i, x := range values {
					k.storeAt(x, i*t.Lanes()*t.Scalar().Size())
				}
				return nil
			}, "rotate", carried, t, "across a yield")
		}
	}
	g.add(func(k *kit) *ir.Value {
		first, second := k.Emit(ir.OpScratch, ir.Ptr, index(8)), k.Emit(ir.OpScratch, ir.Ptr, index(8))
		k.Store(k.input(ir.I64), first)
		k.Store(k.input(ir.I64), second)
		return k.Load(ir.I64, first)
	}, "two scratch buffers")
	branch := func(k *kit, cond *ir.Value) *ir.Value {
		return k.If(cond, func() []*ir.Value { return []*ir.Value{index(1)} }, func() []*ir.Value { return []*ir.Value{index(2)} })[0]
	}
	for _, t := range intTypes {
		for p := ir.EQ; p <= ir.ULE; p++ {
			g.add(func(k *kit) *ir.Value { return branch(k, k.ICmp(p, k.input(t), k.input(t))) }, "branch on", p, t)
			g.add(func(k *kit) *ir.Value { return branch(k, k.ICmp(p, k.input(t), ir.Zero(t))) }, "branch on", p, t, 0)
			g.add(func(k *kit) *ir.Value {
				return branch(k, k.Not(k.ICmp(p, k.And(k.input(t), ir.ConstInt(t, 4)), ir.Zero(t))))
			}, "branch on a bit", p, t)
			for _, op := range []ir.Op{ir.OpAnd, ir.OpOr} {
				g.add(func(k *kit) *ir.Value {
					return branch(k, k.Op(op, k.ICmp(p, k.input(t), k.input(t)), k.ICmp(p.Swapped(), k.input(t), ir.ConstInt(t, 1))))
				}, "branch on", op, "of", p, t)
			}
		}
	}
	for _, t := range g.floatTypes() {
		for p := ir.FFalse; p <= ir.FTrue; p++ {
			g.add(func(k *kit) *ir.Value { return branch(k, k.FCmp(p, k.input(t), k.input(t))) }, "branch on", p, t)
		}
	}
}
