package lower

import "github.com/quern/quern/ir"

// LLVM 22 dropped the alignment argument of the masked accesses, so their masks
// are counted from the end.
var vectorBuiltins = map[string]builtin{
	"llvm.vector.reduce.add":      {"n:v", reduction(ir.OpAdd)},
	"llvm.vector.reduce.mul":      {"n:v", reduction(ir.OpMul)},
	"llvm.vector.reduce.and":      {"n:v", reduction(ir.OpAnd)},
	"llvm.vector.reduce.or":       {"n:v", reduction(ir.OpOr)},
	"llvm.vector.reduce.xor":      {"n:v", reduction(ir.OpXor)},
	"llvm.vector.reduce.smin":     {"n:v", reduction(ir.OpSMin)},
	"llvm.vector.reduce.smax":     {"n:v", reduction(ir.OpSMax)},
	"llvm.vector.reduce.umin":     {"n:v", reduction(ir.OpUMin)},
	"llvm.vector.reduce.umax":     {"n:v", reduction(ir.OpUMax)},
	"llvm.vector.reduce.fmin":     {"f:v", reduction(ir.OpMinNum)},
	"llvm.vector.reduce.fmax":     {"f:v", reduction(ir.OpMaxNum)},
	"llvm.vector.reduce.fminimum": {"f:v", reduction(ir.OpMinimum)},
	"llvm.vector.reduce.fmaximum": {"f:v", reduction(ir.OpMaximum)},
	"llvm.vector.reduce.fadd":     {"f:fv", orderedReduction(ir.OpFAdd)},
	"llvm.vector.reduce.fmul":     {"f:fv", orderedReduction(ir.OpFMul)},

	"llvm.vector.partial.reduce.add":              {"v:v?", partialSums},
	"llvm.experimental.vector.partial.reduce.add": {"v:v?", partialSums},

	"llvm.masked.load":          {"v:p??*", maskedLoad},
	"llvm.masked.store":         {"-:vp?*", maskedStore},
	"llvm.masked.gather":        {"v:???*", gather},
	"llvm.masked.scatter":       {"-:v??*", scatter},
	"llvm.masked.expandload":    {"v:p?v", expandLoad},
	"llvm.masked.compressstore": {"-:vp?", compressStore},

	"llvm.vector.reverse": {"v:v", func(c call) *ir.Value {
		return pick(c.Builder, c.args[0], c.result.Len, func(i int) int { return c.result.Len - 1 - i })
	}},
	"llvm.experimental.cttz.elts":                  {"n:vn", firstSetLane},
	"llvm.experimental.vector.extract.last.active": {"?:v??", lastActiveLane},
	"llvm.stepvector":                              {"v:", func(c call) *ir.Value { return laneNumbers(c.result) }},
	"llvm.get.active.lane.mask":                    {"v:nn", activeLanes},
}

func reduction(op ir.Op) func(call) *ir.Value {
	return func(c call) *ir.Value { return c.reduce(op, c.args[0]) }
}

// reduce folds the upper half of x onto the lower while it can.
func (c call) reduce(op ir.Op, x *ir.Value) *ir.Value {
	for x.Type.Len%2 == 0 && x.Type.Len > 2 {
		n := x.Type.Len / 2
		low := pick(c.Builder, x, n, func(i int) int { return i })
		high := pick(c.Builder, x, n, func(i int) int { return n + i })
		x = c.Op(op, low, high).With(c.flags)
	}
	return c.foldLanes(op, element(c.Builder, x, 0), x, 1)
}

func (c call) foldLanes(op ir.Op, total, x *ir.Value, from int) *ir.Value {
	for i := from; i < x.Type.Len; i++ {
		total = c.Op(op, total, element(c.Builder, x, i)).With(c.flags)
	}
	return total
}

func orderedReduction(op ir.Op) func(call) *ir.Value {
	return func(c call) *ir.Value {
		if c.flags.Has(ir.Reassoc) {
			return c.Op(op, c.args[0], c.reduce(op, c.args[1])).With(c.flags)
		}
		return c.foldLanes(op, c.args[0], c.args[1], 0)
	}
}

// partialSums adds each slice of a long vector to a short one.
func partialSums(c call) *ir.Value {
	sums, n := c.args[0], c.result.Len
	if long := c.args[1].Type; !long.IsVector() || long.Len%n != 0 {
		return c.kept
	}
	for from := 0; from < c.args[1].Type.Len; from += n {
		sums = c.Add(sums, pick(c.Builder, c.args[1], n, func(i int) int { return from + i }))
	}
	return sums
}

// fromEnd returns the last argument for 1, and so on.
func (c call) fromEnd(n int) *ir.Value { return c.args[len(c.args)-n] }

func maskedLoad(c call) *ir.Value {
	mask := c.fromEnd(2)
	return c.Select(mask, c.Emit(ir.OpMaskedLoad, c.result, c.args[0], mask), c.fromEnd(1))
}

func maskedStore(c call) *ir.Value {
	c.Emit(ir.OpMaskedStore, ir.Void, c.args[0], c.args[1], c.fromEnd(1))
	return nil
}

// lane copes with an argument of the wrong type, which the verifier then reports.
func (c call) lane(x *ir.Value, i int) *ir.Value {
	if !x.Type.IsVector() || i >= x.Type.Len {
		return c.ExtractElement(x, i64(i))
	}
	return element(c.Builder, x, i)
}

// loadLanes loads, where mask is set, from the address that at gives for the lane.
func (c call) loadLanes(mask, otherwise *ir.Value, at func(i int) *ir.Value) *ir.Value {
	return assemble(c.Builder, c.result, func(i int) *ir.Value {
		on, address, kept := c.lane(mask, i), at(i), c.lane(otherwise, i)
		if on.IsInt(-1) {
			return c.Load(c.result.Elem, address)
		}
		return c.If(on,
			func() []*ir.Value { return []*ir.Value{c.Load(c.result.Elem, address)} },
			func() []*ir.Value { return []*ir.Value{kept} })[0]
	})
}

// storeLanes stores the first argument's lanes likewise.
func (c call) storeLanes(mask *ir.Value, at func(i int) *ir.Value) *ir.Value {
	for i := range c.args[0].Type.Len {
		address := at(i)
		store := func() { c.Store(c.lane(c.args[0], i), address) }
		if on := c.lane(mask, i); on.IsInt(-1) {
			store()
		} else {
			c.When(on, store)
		}
	}
	return nil
}

func gather(c call) *ir.Value {
	return c.loadLanes(c.fromEnd(2), c.fromEnd(1), func(i int) *ir.Value { return c.lane(c.args[0], i) })
}

func scatter(c call) *ir.Value {
	return c.storeLanes(c.fromEnd(1), func(i int) *ir.Value { return c.lane(c.args[1], i) })
}

// packedAddresses gives neighbouring addresses to the lanes where mask is set. It
// must be asked for them in order.
func (c call) packedAddresses(elem *ir.Type, next, mask *ir.Value) func(i int) *ir.Value {
	return func(i int) *ir.Value {
		address := next
		next = c.GEP(elem, next, c.Convert(ir.OpZExt, c.lane(mask, i), ir.I64))
		return address
	}
}

func expandLoad(c call) *ir.Value {
	return c.loadLanes(c.args[1], c.args[2], c.packedAddresses(c.result.Elem, c.args[0], c.args[1]))
}

func compressStore(c call) *ir.Value {
	return c.storeLanes(c.args[2], c.packedAddresses(c.args[0].Type.Elem, c.args[1], c.args[2]))
}

// firstSetLane gives the number of lanes if all are zero.
func firstSetLane(c call) *ir.Value {
	x := c.args[0]
	t := x.Type.WithScalar(c.result)
	return c.reduce(ir.OpUMin, c.Select(c.ICmp(ir.NE, x, like(x, 0)), laneNumbers(t), ir.ConstInt(t, int64(t.Len))))
}

func lastActiveLane(c call) *ir.Value {
	last := c.args[2]
	for i := range c.args[0].Type.Len {
		last = c.Select(c.lane(c.args[1], i), c.lane(c.args[0], i), last)
	}
	return last
}

func laneNumbers(t *ir.Type) *ir.Value {
	numbers := ir.ConstAggregate(t)
	for i := range t.Len {
		numbers.Args = append(numbers.Args, ir.ConstInt(t.Elem, int64(i)))
	}
	return numbers
}

// activeLanes is the mask of the lanes i with base+i < end, without wrapping.
func activeLanes(c call) *ir.Value {
	base, end := c.size(0), c.size(1)
	left := c.Sub(c.Op(ir.OpUMax, base, end), base)
	return c.Emit(ir.OpFirstLanes, c.result, c.Op(ir.OpUMin, left, i64(c.result.Len)))
}
