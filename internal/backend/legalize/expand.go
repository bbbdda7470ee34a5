package legalize

import "github.com/quern/quern/ir"

// expandAll replaces each instruction that has the flaw by simpler ones.
func expandAll(f *ir.Function, l limits, mend flaw) {
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if l.flawOf(v) != mend {
			return v
		}
		return emitter{b, l}.expand(v)
	})
}

// expand returns what takes v's place: nil if it has no result, and v if there is no way.
func (e emitter) expand(v *ir.Value) *ir.Value {
	switch v.Op {
	case ir.OpPrefetch:
		return nil
	case ir.OpMemMove:
		return e.memMove(v.Args[0], v.Args[1], v.Args[2])
	case ir.OpMemSet:
		return e.memSet(v.Args[0], v.Args[1], v.Args[2])
	case ir.OpMaskedLoad:
		return e.maskedLoad(v.Type, v.Args[0], v.Args[1])
	case ir.OpMaskedStore:
		return e.maskedStore(v.Args[0], v.Args[1], v.Args[2])
	case ir.OpGather:
		return e.gather(v.Type, v.Args[0], v.Args[1], v.Args[2])
	case ir.OpLookup:
		return e.expandLookup(v.Args[0], v.Args[1], int(v.Args[2].Int()))
	case ir.OpCompress:
		return e.expandCompress(v.Args[0], v.Args[1])
	case ir.OpExtractElement:
		return e.extractElement(v.Args[0], v.Args[1])
	case ir.OpInsertElement:
		return e.insertElement(v.Args[0], v.Args[1], v.Args[2])
	case ir.OpShuffle:
		return e.shuffle(v)
	case ir.OpSplat:
		if isMask(v.Type) {
			return e.intsAsMask(e.Splat(e.maskAsInts(v.Args[0], v.Type.Len), v.Type.Len))
		}
	case ir.OpBitcast:
		if isMask(v.Args[0].Type) && v.Type.IsInt() && v.Type.Bits%8 == 0 {
			return e.maskBits(v.Args[0], v.Type)
		}
	case ir.OpFirstLanes:
		return e.firstLanes(v.Args[0], v.Type.Len)
	case ir.OpAnyLane:
		return e.ICmp(ir.NE, e.orLanes(e.maskAsInts(v.Args[0], v.Args[0].Type.Len)), ir.Zero(e.maskLane(v.Args[0].Type.Len)))
	}
	if !v.Op.IsLanewise() {
		return v
	}
	if result := e.expandLanewise(v); result != nil {
		return result
	}
	if v.Type.IsVector() {
		return e.scalarize(v)
	}
	return v
}

// expandLanewise returns nil if it has nothing better than working lane by lane.
func (e emitter) expandLanewise(v *ir.Value) *ir.Value {
	x := v.Args[0]
	switch {
	case v.Op == ir.OpSelect:
		return e.selectBits(x, v.Args[1], v.Args[2])
	case v.Op.IsConversion():
		return e.expandConversion(v.Op, x, v.Type.Scalar())
	case x.Type.Scalar().IsFloat():
		return e.expandFloat(v)
	case width(x) == 1:
		return e.expandBit(v)
	case !x.Type.IsVector() && width(x) < 32:
		return e.widen(v, ir.I32)
	}
	return e.expandInteger(v)
}

func (e emitter) scalarize(v *ir.Value) *ir.Value {
	return e.fromLanes(v.Type, func(lane int) *ir.Value {
		args := make([]*ir.Value, len(v.Args))
		for i, arg := range v.Args {
			args[i] = e.lane(arg, lane)
		}
		return e.like(v, v.Type.Elem, args...)
	})
}

// unlessAny returns what usual makes, or if a lane is unusual, v worked out lane by lane.
func (e emitter) unlessAny(unusual, v *ir.Value, usual func() *ir.Value) *ir.Value {
	isUnusual, before := e.Emit(ir.OpAnyLane, ir.I1, unusual), e.Block()
	result := e.choose(isUnusual, func() *ir.Value { return e.scalarize(v) }, usual)
	before.Terminator().With(ir.Unlikely)
	return result
}

// compareAnotherWay uses a predicate that the machine has, with the operands
// exchanged, the result inverted, or both. It returns nil if there is none.
func (e emitter) compareAnotherWay(v *ir.Value) *ir.Value {
	x, y := v.Args[0], v.Args[1]
	try := func(p ir.Predicate, x, y *ir.Value) *ir.Value {
		if !e.machine.Selects(&ir.Value{Op: v.Op, Pred: p, Type: v.Type, Args: []*ir.Value{x, y}}) {
			return nil
		}
		c := e.like(v, v.Type, x, y)
		c.Pred = p
		return c
	}
	if c := try(v.Pred.Swapped(), y, x); c != nil {
		return c
	}
	if c := try(v.Pred.Not(), x, y); c != nil {
		return e.Not(c)
	}
	if c := try(v.Pred.Not().Swapped(), y, x); c != nil {
		return e.Not(c)
	}
	return nil
}
