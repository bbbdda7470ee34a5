package eval

import (
	"math"
	"math/bits"

	"github.com/quern/quern/ir"
)

// intOp may leave bits set above the lane's width.
func (l lane) intOp(op ir.Op, x, y, z uint64) uint64 {
	width := uint64(l.width)
	switch op {
	case ir.OpAdd:
		return x + y
	case ir.OpSub:
		return x - y
	case ir.OpMul:
		return x * y
	case ir.OpSDiv, ir.OpUDiv, ir.OpSRem, ir.OpURem:
		return l.divide(op, x, y)
	case ir.OpShl:
		return x << y
	case ir.OpLShr:
		return x >> y
	case ir.OpAShr:
		return uint64(l.signed(x) >> y)
	case ir.OpAnd:
		return x & y
	case ir.OpOr:
		return x | y
	case ir.OpXor:
		return x ^ y
	case ir.OpSMin:
		return uint64(min(l.signed(x), l.signed(y)))
	case ir.OpSMax:
		return uint64(max(l.signed(x), l.signed(y)))
	case ir.OpUMin:
		return min(x, y)
	case ir.OpUMax:
		return max(x, y)
	case ir.OpUMulHigh:
		return l.mulHigh(x, y)
	case ir.OpSMulHigh:
		// A negative factor, read as unsigned, adds the other to the upper half.
		return l.mulHigh(x, y) - x>>(width-1)*y - y>>(width-1)*x
	case ir.OpAbs:
		return uint64(max(l.signed(x), -l.signed(x)))
	case ir.OpCtPop:
		return uint64(bits.OnesCount64(x))
	case ir.OpCtlz:
		return width - uint64(bits.Len64(x))
	case ir.OpCttz:
		return min(uint64(bits.TrailingZeros64(x)), width)
	case ir.OpBSwap:
		return bits.ReverseBytes64(x) >> (64 - width)
	case ir.OpBitReverse:
		return bits.Reverse64(x) >> (64 - width)
	case ir.OpFShl:
		return x<<(z%width) | y>>(width-z%width)
	case ir.OpFShr:
		return x<<(width-z%width) | y>>(z%width)
	case ir.OpDot2:
		return x + dot[int16, int16](y, z, 16)
	case ir.OpDot4:
		return x + dot[uint8, int8](y, z, 8)
	case ir.OpDot4S:
		return x + dot[int8, int8](y, z, 8)
	case ir.OpDotPairs:
		return addPair(x, y, z) | addPair(x>>16, y>>16, z>>16)<<16
	case ir.OpEvenBytes:
		return uint64(uint16(int8(x))) | uint64(uint16(int8(x>>16)))<<16
	}
	panic("eval: " + op.String() + " is not an integer operation")
}

func (l lane) divide(op ir.Op, x, y uint64) uint64 {
	switch {
	case y == 0:
		return 0
	case op == ir.OpSDiv:
		return uint64(l.signed(x) / l.signed(y))
	case op == ir.OpSRem:
		return uint64(l.signed(x) % l.signed(y))
	case op == ir.OpUDiv:
		return x / y
	}
	return x % y
}

func (l lane) mulHigh(x, y uint64) uint64 {
	high, low := bits.Mul64(x, y)
	return high<<(64-l.width) | low>>l.width
}

// dot sums the products of the fields of two 32-bit lanes.
func dot[X, Y uint8 | int8 | int16](x, y uint64, fieldWidth int) uint64 {
	var sum int64
	for shift := 0; shift < 32; shift += fieldWidth {
		sum += int64(X(x>>shift)) * int64(Y(y>>shift))
	}
	return uint64(sum)
}

// addPair is [ir.OpDotPairs] for the low halves.
func addPair(sum, x, y uint64) uint64 {
	pair := int64(dot[uint8, int8](x&0xffff, y, 8))
	return uint64(uint16(sum) + uint16(min(max(pair, math.MinInt16), math.MaxInt16)))
}

func (l lane) compareInts(p ir.Predicate, x, y uint64) bool {
	if !p.IsUnsigned() {
		sign := uint64(1) << (l.width - 1)
		x, y = x^sign, y^sign
	}
	switch p {
	case ir.EQ:
		return x == y
	case ir.NE:
		return x != y
	case ir.SLT, ir.ULT:
		return x < y
	case ir.SLE, ir.ULE:
		return x <= y
	case ir.SGT, ir.UGT:
		return x > y
	}
	return x >= y
}
