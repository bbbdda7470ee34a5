package legalize

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/ir"
)

// maskLane returns the integer type of which that many lanes best fill a
// register, and can still be numbered.
func (l limits) maskLane(lanes int) *ir.Type {
	filling := min(64, l.registerBytes*8/ceilPowerOfTwo(lanes))
	return ir.Int(max(8, filling, ceilPowerOfTwo(bits.Len(uint(lanes))+1)))
}

// maskAsInts turns a mask or an i1 into integers, 0 or -1, that suit a vector of that many lanes.
func (e emitter) maskAsInts(mask *ir.Value, lanes int) *ir.Value {
	return e.resize(ir.OpSExt, mask, e.maskLane(lanes))
}

func (e emitter) intsAsMask(x *ir.Value) *ir.Value { return e.ICmp(ir.SGT, ir.Zero(x.Type), x) }

// maskBits returns the integer with a bit for each lane. Eight lanes become the bytes
// of a word, and a product gathers one bit of each in its top byte.
func (e emitter) maskBits(mask *ir.Value, t *ir.Type) *ir.Value {
	const ones, weights = 0x0101010101010101, 0x8040201008040201
	words := e.withConst(ir.OpAnd, e.regroup(e.resize(ir.OpSExt, mask, ir.I8), 64), weights)
	all := index(0)
	for i := range words.Type.Lanes() {
		eight := e.withConst(ir.OpLShr, e.withConst(ir.OpMul, e.lane(words, i), ones), 56)
		all = e.Or(all, e.withConst(ir.OpShl, eight, uint64(8*i)))
	}
	return e.resize(ir.OpZExt, all, t)
}

// countLanes compares each lane's number with n, which is first clamped to -1..lanes.
func (e emitter) countLanes(p ir.Predicate, n *ir.Value, lanes int) *ir.Value {
	clamped := e.Op(ir.OpSMin, e.Op(ir.OpSMax, n, index(-1)), index(lanes))
	all := e.Splat(e.resize(ir.OpSExt, clamped, e.maskLane(lanes)), lanes)
	return e.ICmp(p, all, laneNumbers(all.Type))
}

func (e emitter) firstLanes(n *ir.Value, lanes int) *ir.Value { return e.countLanes(ir.SGT, n, lanes) }

func (e emitter) onlyLane(lane *ir.Value, lanes int) *ir.Value {
	return e.countLanes(ir.EQ, e.resize(ir.OpZExt, lane, ir.I64), lanes)
}

// orLanes returns the union of the bits in all lanes.
func (e emitter) orLanes(x *ir.Value) *ir.Value {
	if !x.Type.IsVector() || x.Type.Len == 1 {
		return e.lane(x, 0)
	}
	half := (x.Type.Len + 1) / 2
	return e.orLanes(e.Or(e.slice(x, 0, half), e.slice(x, x.Type.Len-half, half)))
}

// extractElement gives zero for a lane that does not exist.
func (e emitter) extractElement(x, lane *ir.Value) *ir.Value {
	if isMask(x.Type) {
		return e.intsAsMask(e.ExtractElement(e.maskAsInts(x, x.Type.Len), lane))
	}
	ints := e.asInts(x)
	return e.bitcast(e.orLanes(e.Select(e.onlyLane(lane, x.Type.Len), ints, ir.Zero(ints.Type))), x.Type.Elem)
}

// insertElement ignores a lane that does not exist.
func (e emitter) insertElement(x, element, lane *ir.Value) *ir.Value {
	lanes := x.Type.Len
	if isMask(x.Type) {
		return e.intsAsMask(e.InsertElement(e.maskAsInts(x, lanes), e.maskAsInts(element, lanes), lane))
	}
	return e.Select(e.onlyLane(lane, lanes), e.Splat(element, lanes), x)
}

func (e emitter) selectBits(cond, x, y *ir.Value) *ir.Value {
	if x.Type.IsVector() && !cond.Type.IsVector() {
		return e.Select(e.Splat(cond, x.Type.Len), x, y)
	}
	xBits, yBits := e.asInts(x), e.asInts(y)
	if !x.Type.IsVector() && width(x) > 1 && width(x) < 32 {
		wide := e.Select(cond, e.resize(ir.OpZExt, xBits, ir.I32), e.resize(ir.OpZExt, yBits, ir.I32))
		return e.bitcast(e.Convert(ir.OpTrunc, wide, xBits.Type), x.Type)
	}
	return e.bitcast(e.Xor(yBits, e.And(e.resize(ir.OpSExt, cond, xBits.Type.Scalar()), e.Xor(xBits, yBits))), x.Type)
}

func (e emitter) permute(x *ir.Value, indices []int) *ir.Value { return e.Shuffle(x, x, indices...) }

func (e emitter) supportsShuffle(t *ir.Type, indices []int) bool {
	x := &ir.Value{Op: ir.OpParam, Type: t}
	return e.machine.Selects(&ir.Value{Op: ir.OpShuffle, Type: ir.Vector(t.Elem, len(indices)), Args: []*ir.Value{x, x}, Indices: indices})
}

func (e emitter) shuffle(v *ir.Value) *ir.Value {
	x, y, each := v.Args[0], v.Args[1], v.Args[0].Type.Len
	if isMask(v.Type) {
		lanes := max(each, v.Type.Len)
		return e.intsAsMask(e.Shuffle(e.maskAsInts(x, lanes), e.maskAsInts(y, lanes), v.Indices...))
	}
	fromX, fromY := slices.Clone(v.Indices), slices.Clone(v.Indices)
	for i, lane := range v.Indices {
		if lane < each {
			fromY[i] = -1
		} else {
			fromX[i], fromY[i] = -1, lane-each
		}
	}
	if slices.Max(fromY) >= 0 && e.supportsShuffle(x.Type, fromX) && e.supportsShuffle(x.Type, fromY) {
		takeX := constantVector(v.Type.WithScalar(ir.I1), func(i int) uint64 { return uint64(min(fromX[i]+1, 1)) })
		return e.Select(takeX, e.permute(x, fromX), e.permute(y, fromY))
	}
	result := ir.Zero(v.Type)
	for i, lane := range v.Indices {
		if lane >= 0 {
			result = e.InsertElement(result, e.lane(v.Args[lane/each], lane%each), index(i))
		}
	}
	return result
}
