package legalize

import "github.com/quern/quern/ir"

// lowFields selects the lower field of every pair of fields of that many bits.
func lowFields(bits int) uint64 { return repeat(1<<bits-1, 2*bits) }

// onBytes applies op to each byte of a vector, or returns nil if the machine cannot.
func (e emitter) onBytes(op ir.Op, x *ir.Value) *ir.Value {
	if !x.Type.IsVector() || width(x) == 8 || !e.supports(op, ir.Vector(ir.I8, x.Type.StoreSize()), 1) {
		return nil
	}
	return e.bitcast(e.Op(op, e.regroup(x, 8)), x.Type)
}

func (e emitter) countOnes(x *ir.Value) *ir.Value {
	counts := e.onBytes(ir.OpCtPop, x)
	if counts == nil {
		field := func(x *ir.Value, shift, bits int) *ir.Value {
			return e.withConst(ir.OpAnd, e.shift(ir.OpLShr, x, shift), lowFields(bits))
		}
		counts = e.Sub(x, field(x, 1, 1))
		counts = e.Add(field(counts, 0, 2), field(counts, 2, 2))
		counts = field(e.Add(counts, e.shift(ir.OpLShr, counts, 4)), 0, 4)
	}
	for shift := 8; shift < width(x); shift *= 2 {
		counts = e.Add(counts, e.shift(ir.OpShl, counts, shift))
	}
	return e.shift(ir.OpLShr, counts, width(x)-8)
}

func (e emitter) countLeadingZeros(x *ir.Value) *ir.Value {
	for shift := 1; shift < width(x); shift *= 2 {
		x = e.Or(x, e.shift(ir.OpLShr, x, shift))
	}
	return e.Op(ir.OpCtPop, e.Not(x))
}

func (e emitter) countTrailingZeros(x *ir.Value) *ir.Value {
	below := e.And(e.Not(x), e.withConst(ir.OpSub, x, 1))
	if e.supports(ir.OpCtlz, x.Type, 1) && !e.supports(ir.OpCtPop, x.Type, 1) {
		return e.Sub(ir.ConstInt(x.Type, int64(width(x))), e.Op(ir.OpCtlz, below))
	}
	return e.Op(ir.OpCtPop, below)
}

// swapFields exchanges neighbouring fields of first bits, of twice that, and so on below limit.
func (e emitter) swapFields(x *ir.Value, first, limit int) *ir.Value {
	for bits := first; bits < limit; bits *= 2 {
		down := e.withConst(ir.OpAnd, e.shift(ir.OpLShr, x, bits), lowFields(bits))
		x = e.Or(down, e.shift(ir.OpShl, e.withConst(ir.OpAnd, x, lowFields(bits)), bits))
	}
	return x
}

func (e emitter) swapBytes(x *ir.Value) *ir.Value {
	if x.Type.IsVector() && width(x) > 8 {
		bytes := ir.Vector(ir.I8, x.Type.StoreSize())
		indices := sequence(0, 1, bytes.Len)
		for i := range indices {
			indices[i] ^= width(x)/8 - 1
		}
		if e.supportsShuffle(bytes, indices) {
			return e.bitcast(e.permute(e.bitcast(x, bytes), indices), x.Type)
		}
	}
	return e.swapFields(x, 8, width(x))
}

func (e emitter) reverseBits(x *ir.Value) *ir.Value {
	reversed := e.onBytes(ir.OpBitReverse, x)
	if reversed == nil {
		reversed = e.swapFields(x, 1, 8)
	}
	if width(x) == 8 {
		return reversed
	}
	return e.Op(ir.OpBSwap, reversed)
}
