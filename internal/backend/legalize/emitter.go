package legalize

import "github.com/quern/quern/ir"

// An emitter is a builder that knows the machine.
type emitter struct {
	*ir.Builder
	limits
}

// supports reports whether the machine has op for one register's worth of t.
func (e emitter) supports(op ir.Op, t *ir.Type, operands int) bool {
	t = vectorOf(t.Scalar(), e.pieceLanes(t))
	operand := &ir.Value{Op: ir.OpParam, Type: t}
	return e.machine.Selects(&ir.Value{Op: op, Type: t, Args: []*ir.Value{operand, operand, operand}[:operands]})
}

// like emits v's operation with another type and other operands.
func (e emitter) like(v *ir.Value, t *ir.Type, args ...*ir.Value) *ir.Value {
	c := e.Emit(v.Op, t, args...)
	c.Pred, c.Flags, c.Elem = v.Pred, v.Flags, v.Elem
	return c
}

// withConst applies op to x and a constant.
func (e emitter) withConst(op ir.Op, x *ir.Value, bits uint64) *ir.Value {
	return e.Op(op, x, ir.ConstBits(x.Type, bits))
}

// shift shifts x by a constant count.
func (e emitter) shift(op ir.Op, x *ir.Value, count int) *ir.Value {
	if count == 0 {
		return x
	}
	return e.withConst(op, x, uint64(count))
}

// convert converts each lane of x to elem.
func (e emitter) convert(op ir.Op, x *ir.Value, elem *ir.Type) *ir.Value {
	if x.Type.Scalar() == elem {
		return x
	}
	return e.Convert(op, x, x.Type.WithScalar(elem))
}

// resize truncates each lane of x to the integer type elem, or extends it by extend.
func (e emitter) resize(extend ir.Op, x *ir.Value, elem *ir.Type) *ir.Value {
	switch {
	case x.IsConst() && extend == ir.OpSExt:
		return ir.ConstInt(x.Type.WithScalar(elem), x.Int())
	case x.IsConst():
		return ir.ConstBits(x.Type.WithScalar(elem), x.Bits)
	case elem.Bits < width(x):
		return e.convert(ir.OpTrunc, x, elem)
	}
	return e.convert(extend, x, elem)
}

// bitcast gives x's bits the type t.
func (e emitter) bitcast(x *ir.Value, t *ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return e.Convert(ir.OpBitcast, x, t)
}

// regroup reads x's bits as integer lanes of another width.
func (e emitter) regroup(x *ir.Value, bits int) *ir.Value {
	return e.bitcast(x, vectorOf(ir.Int(bits), totalBits(x.Type)/bits))
}

// asInts reads each lane of x as an integer.
func (e emitter) asInts(x *ir.Value) *ir.Value {
	return e.convert(ir.OpBitcast, x, ir.Int(width(x)))
}

// lane returns one lane of x; a scalar is its own lane.
func (e emitter) lane(x *ir.Value, i int) *ir.Value {
	switch {
	case !x.Type.IsVector():
		return x
	case isConstant(x):
		return constantPart(x, i, x.Type.Elem)
	case x.Op == ir.OpSplat:
		return x.Args[0]
	}
	return e.ExtractElement(x, index(i))
}

// fromLanes builds a vector or scalar of type t one lane at a time.
func (e emitter) fromLanes(t *ir.Type, lane func(i int) *ir.Value) *ir.Value {
	if !t.IsVector() {
		return lane(0)
	}
	result := ir.Zero(t)
	for i := range t.Len {
		result = e.InsertElement(result, lane(i), index(i))
	}
	return result
}

// slice returns n lanes of x, from lane first on.
func (e emitter) slice(x *ir.Value, first, n int) *ir.Value {
	switch n {
	case 1:
		return e.lane(x, first)
	case x.Type.Len:
		return x
	}
	return e.Shuffle(x, x, sequence(first, 1, n)...)
}

// concat joins two vectors or scalars of one type.
func (e emitter) concat(low, high *ir.Value) *ir.Value {
	if !low.Type.IsVector() {
		return e.InsertElement(e.Splat(low, 2), high, index(1))
	}
	return e.Shuffle(low, high, sequence(0, 1, 2*low.Type.Len)...)
}

// splat is Splat, but leaves a single lane a scalar.
func (e emitter) splat(x *ir.Value, lanes int) *ir.Value {
	if lanes == 1 {
		return x
	}
	return e.Splat(x, lanes)
}

// offset returns the address n elements after pointer.
func (e emitter) offset(elem *ir.Type, pointer *ir.Value, n int) *ir.Value {
	if n == 0 {
		return pointer
	}
	return e.GEP(elem, pointer, index(n))
}

// choose is If for arms with one result, or with none when they return nil.
func (e emitter) choose(cond *ir.Value, then, otherwise func() *ir.Value) *ir.Value {
	return e.If(cond,
		func() []*ir.Value { return []*ir.Value{then()} },
		func() []*ir.Value { return []*ir.Value{otherwise()} })[0]
}

// vectorOf returns a vector type, or elem for a single lane.
func vectorOf(elem *ir.Type, lanes int) *ir.Type {
	if lanes == 1 {
		return elem
	}
	return ir.Vector(elem, lanes)
}

func width(v *ir.Value) int { return v.Type.Scalar().Bits }

func totalBits(t *ir.Type) int { return t.Lanes() * t.Scalar().Bits }

func index(i int) *ir.Value { return ir.ConstInt(ir.I64, int64(i)) }

func sequence(first, step, n int) []int {
	s := make([]int, n)
	for i := range s {
		s[i] = first + i*step
	}
	return s
}

func isConstant(v *ir.Value) bool { return v.Op >= ir.OpConst && v.Op <= ir.OpPoison }

// constantPart returns element i, of type t, of a constant.
func constantPart(c *ir.Value, i int, t *ir.Type) *ir.Value {
	if c.Op == ir.OpAggregate {
		if part := c.Args[i]; part.Op != ir.OpUndef && part.Op != ir.OpPoison {
			return part
		}
	}
	return ir.ConstBits(t, c.Bits)
}

// constantVector returns the constant of type t whose lanes have these bits.
func constantVector(t *ir.Type, bits func(lane int) uint64) *ir.Value {
	lanes, uniform := make([]*ir.Value, t.Lanes()), true
	for i := range lanes {
		lanes[i] = ir.ConstBits(t.Scalar(), bits(i))
		uniform = uniform && lanes[i].Bits == lanes[0].Bits
	}
	if uniform {
		return ir.ConstBits(t, lanes[0].Bits)
	}
	return ir.ConstAggregate(t, lanes...)
}

// laneNumbers returns the constant 0, 1, 2, ... of type t.
func laneNumbers(t *ir.Type) *ir.Value {
	return constantVector(t, func(lane int) uint64 { return uint64(lane) })
}

// repeat fills 64 bits with a pattern of the given width.
func repeat(pattern uint64, bits int) uint64 { return pattern * (^uint64(0) / (1<<bits - 1)) }
