package lower

import "github.com/quern/quern/ir"

var integerBuiltins = map[string]builtin{
	"abs":   {"i:i", direct(ir.OpAbs)},
	"labs":  {"i:i", direct(ir.OpAbs)},
	"llabs": {"i:i", direct(ir.OpAbs)},

	"llvm.sadd.with.overflow": {"2:ii", withOverflow(signedAdd)},
	"llvm.uadd.with.overflow": {"2:ii", withOverflow(unsignedAdd)},
	"llvm.ssub.with.overflow": {"2:ii", withOverflow(signedSub)},
	"llvm.usub.with.overflow": {"2:ii", withOverflow(unsignedSub)},
	"llvm.smul.with.overflow": {"2:ii", withOverflow(signedMul)},
	"llvm.umul.with.overflow": {"2:ii", withOverflow(unsignedMul)},

	"llvm.sadd.sat": {"i:ii", saturating(signedAdd, signedLimit)},
	"llvm.ssub.sat": {"i:ii", saturating(signedSub, signedLimit)},
	"llvm.sshl.sat": {"i:ii", saturating(shiftLeft(ir.OpAShr), signedLimit)},
	"llvm.ushl.sat": {"i:ii", saturating(shiftLeft(ir.OpLShr), func(_ *ir.Builder, x *ir.Value) *ir.Value { return like(x, -1) })},
	"llvm.uadd.sat": {"i:ii", func(c call) *ir.Value { return c.Add(c.Op(ir.OpUMin, c.args[0], c.Not(c.args[1])), c.args[1]) }},
	"llvm.usub.sat": {"i:ii", func(c call) *ir.Value { return c.Sub(c.Op(ir.OpUMax, c.args[0], c.args[1]), c.args[1]) }},

	"llvm.scmp": {"i:??", threeWay(ir.SGT)},
	"llvm.ucmp": {"i:??", threeWay(ir.UGT)},
	// The size is unknown: the least possible if argument 2 asks for that, else the most.
	"llvm.objectsize": {"n:pn*", func(c call) *ir.Value { return c.Not(resize(c.Builder, ir.OpSExt, c.args[1], c.result)) }},
}

// direct is for a function that is one op.
func direct(op ir.Op) func(call) *ir.Value {
	return func(c call) *ir.Value { return c.Op(op, c.args[0], c.args[1:]...).With(c.flags) }
}

// A checkedOp gives a wrapped result, and whether that is not the true one.
type checkedOp func(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value)

func signedAdd(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	z = b.Add(x, y)
	return z, isNegative(b, b.And(b.Xor(z, x), b.Xor(z, y)))
}

func signedSub(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	z = b.Sub(x, y)
	return z, isNegative(b, b.And(b.Xor(z, x), b.Xor(x, y)))
}

func signedMul(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	z = b.Mul(x, y)
	return z, b.ICmp(ir.NE, b.Op(ir.OpSMulHigh, x, y), b.AShr(z, like(z, z.Type.Scalar().Bits-1)))
}

func unsignedAdd(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	z = b.Add(x, y)
	return z, b.ICmp(ir.ULT, z, x)
}

func unsignedSub(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	return b.Sub(x, y), b.ICmp(ir.ULT, x, y)
}

func unsignedMul(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
	return b.Mul(x, y), b.ICmp(ir.NE, b.Op(ir.OpUMulHigh, x, y), like(x, 0))
}

func shiftLeft(back ir.Op) checkedOp {
	return func(b *ir.Builder, x, y *ir.Value) (z, overflow *ir.Value) {
		z = b.Shl(x, y)
		return z, b.ICmp(ir.NE, b.Op(back, z, y), x)
	}
}

func withOverflow(op checkedOp) func(call) *ir.Value {
	return func(c call) *ir.Value {
		z, overflow := op(c.Builder, c.args[0], c.args[1])
		return pair(c.Builder, c.result, z, overflow)
	}
}

func saturating(op checkedOp, limit func(b *ir.Builder, x *ir.Value) *ir.Value) func(call) *ir.Value {
	return func(c call) *ir.Value {
		z, overflow := op(c.Builder, c.args[0], c.args[1])
		return c.Select(overflow, limit(c.Builder, c.args[0]), z)
	}
}

// signedLimit returns the end of the signed range on x's side of zero.
func signedLimit(b *ir.Builder, x *ir.Value) *ir.Value {
	largest := b.LShr(like(x, -1), like(x, 1))
	return b.Xor(largest, b.AShr(x, like(x, x.Type.Scalar().Bits-1)))
}

func threeWay(greater ir.Predicate) func(call) *ir.Value {
	return func(c call) *ir.Value {
		is := func(x, y *ir.Value) *ir.Value { return resize(c.Builder, ir.OpZExt, c.ICmp(greater, x, y), c.result) }
		return c.Sub(is(c.args[0], c.args[1]), is(c.args[1], c.args[0]))
	}
}
