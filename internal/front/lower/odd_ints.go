package lower

import (
	"math/bits"

	"github.com/quern/quern/ir"
)

// Optimizers make integers of any width: i33 and i65 for the closed forms of sums,
// i4 for a mask of four lanes, i24 for three bytes that are copied. Three stages
// remove them. The first rewrites hard ops as easy ones on the same types; the
// second rounds the widths up; the third splits i128 in two.

const widestInt = 128

var i128 = ir.Int(widestInt)

// isOddInt reports whether t holds integers of a width that no register has.
func isOddInt(t *ir.Type) bool {
	scalar := t.Scalar()
	return scalar.IsInt() && scalar != ir.I1 && (scalar.Bits < 8 || scalar.Bits > 64 || bits.OnesCount(uint(scalar.Bits)) > 1)
}

// packsBits reports whether t's lanes need not start at a byte.
func packsBits(t *ir.Type) bool { return isOddInt(t) || t.Scalar() == ir.I1 }

func hasOddByteLanes(t *ir.Type) bool { return t.IsVector() && isOddInt(t) && t.Elem.Bits%8 == 0 }

func isOddOp(v *ir.Value) bool {
	return isOddInt(v.Type) || (v.Op == ir.OpBitcast || v.Op == ir.OpLoad || v.Op == ir.OpStore) && touches(v, packsBits)
}

func expandOddOps(f *ir.Function) error {
	if !f.Has(isOddOp) {
		return nil
	}
	f.Expand(expandOddOp)
	f.SortBlocks()
	return nil
}

func expandOddOp(b *ir.Builder, v *ir.Value) *ir.Value {
	isPackedVector := func(t *ir.Type) bool { return t.IsVector() && packsBits(t) }
	width := v.Type.Scalar().Bits
	switch {
	case v.Op == ir.OpBitcast && touches(v, packsBits):
		return unpackBits(b, packBits(b, v.Args[0]), v.Type)
	case v.Op == ir.OpLoad && hasOddByteLanes(v.Type):
		return assemble(b, v.Type, func(i int) *ir.Value { return b.Load(v.Type.Elem, byteOffset(b, v.Args[0], i*width/8)) })
	case v.Op == ir.OpStore && hasOddByteLanes(v.Args[0].Type):
		for i := range v.Args[0].Type.Len {
			lane := element(b, v.Args[0], i)
			b.Store(lane, byteOffset(b, v.Args[1], i*lane.Type.Bits/8))
		}
		return nil
	case v.Op == ir.OpLoad && (v.Type == ir.I1 || isPackedVector(v.Type)):
		return unpackBits(b, b.Load(ir.Int(8*v.Type.StoreSize()), v.Args[0]), v.Type)
	case v.Op == ir.OpStore && (v.Args[0].Type == ir.I1 || isPackedVector(v.Args[0].Type)):
		b.Store(resize(b, ir.OpZExt, packBits(b, v.Args[0]), ir.Int(8*v.Args[0].Type.StoreSize())), v.Args[1])
		return nil
	case !isOddInt(v.Type):
		return v
	}
	switch v.Op {
	case ir.OpSMin, ir.OpSMax, ir.OpUMin, ir.OpUMax:
		pred := map[ir.Op]ir.Predicate{ir.OpSMin: ir.SLT, ir.OpSMax: ir.SGT, ir.OpUMin: ir.ULT, ir.OpUMax: ir.UGT}[v.Op]
		return b.Select(b.ICmp(pred, v.Args[0], v.Args[1]), v.Args[0], v.Args[1])
	case ir.OpAbs:
		return negateIf(b, isNegative(b, v.Args[0]), v.Args[0])
	case ir.OpSMulHigh, ir.OpUMulHigh:
		return mulHigh(b, v)
	case ir.OpFShl, ir.OpFShr:
		n := divide(b, ir.OpURem, v.Args[2], like(v, width))
		left, right := n, b.Sub(like(v, width), n)
		if v.Op == ir.OpFShr {
			left, right = right, left
		}
		return b.Or(b.Shl(v.Args[0], left), b.LShr(v.Args[1], right))
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		return divide(b, v.Op, v.Args[0], v.Args[1])
	}
	return v
}

func isNegative(b *ir.Builder, x *ir.Value) *ir.Value { return b.ICmp(ir.SLT, x, like(x, 0)) }

func negateIf(b *ir.Builder, cond, x *ir.Value) *ir.Value {
	return b.Select(cond, b.Sub(like(x, 0), x), x)
}

// mulHigh computes the upper half of a product in a type of twice the width.
func mulHigh(b *ir.Builder, v *ir.Value) *ir.Value {
	width, extend := v.Type.Scalar().Bits, ir.OpZExt
	if v.Op == ir.OpSMulHigh {
		extend = ir.OpSExt
	}
	wide := v.Type.WithScalar(ir.Int(2 * width))
	product := b.Mul(b.Convert(extend, v.Args[0], wide), b.Convert(extend, v.Args[1], wide))
	return b.Convert(ir.OpTrunc, b.LShr(product, like(product, width)), v.Type)
}

// packBits returns the bits of a number or vector as one integer.
func packBits(b *ir.Builder, x *ir.Value) *ir.Value {
	width := x.Type.Scalar().Bits
	all := ir.Int(width * x.Type.Lanes())
	if !x.Type.IsVector() {
		return bitcast(b, x, all)
	}
	packed := ir.Zero(all)
	for i := range x.Type.Len {
		lane := resize(b, ir.OpZExt, bitcast(b, element(b, x, i), ir.Int(width)), all)
		packed = b.Or(packed, b.Shl(lane, like(lane, i*width)))
	}
	return packed
}

// unpackBits undoes packBits, and ignores further bits.
func unpackBits(b *ir.Builder, packed *ir.Value, t *ir.Type) *ir.Value {
	width := t.Scalar().Bits
	lane := func(i int) *ir.Value {
		return bitcast(b, resize(b, ir.OpZExt, b.LShr(packed, like(packed, i*width)), ir.Int(width)), t.Scalar())
	}
	if !t.IsVector() {
		return lane(0)
	}
	return assemble(b, t, lane)
}

// widenOddInts holds each integer in the next width that is a power of two, with
// the bits above its own clear.
func widenOddInts(f *ir.Function) error {
	s := &splitter{
		splits:    func(t *ir.Type) bool { return widened(t) != t },
		partTypes: func(t *ir.Type) []*ir.Type { return []*ir.Type{widened(t)} },
		constant:  widenConstant,
		rewrite:   rewriteOddInt,
	}
	return s.run(f)
}

func widened(t *ir.Type) *ir.Type {
	width := t.Scalar().Bits
	if !isOddInt(t) || width >= widestInt {
		return t
	}
	return t.WithScalar(ir.Int(max(8, 1<<bits.Len(uint(width-1)))))
}

func widenConstant(s *splitter, c *ir.Value) ([]*ir.Value, bool) {
	wide := new(*c)
	wide.Type, wide.Args = widened(c.Type), nil
	switch {
	case c.Op == ir.OpAggregate:
		wide.Args, _ = constantLeaves(s, c)
		return []*ir.Value{wide}, c.Type.Scalar().Bits <= 64
	case c.Op != ir.OpConst && c.Op != ir.OpOpaque:
		return nil, false
	case c.Type.Scalar().Bits > 64:
		return one(clearAbove(s.entry, wide, c.Type))
	}
	return one(wide)
}

// spareBits returns how many bits x has beyond those of the type t that it holds.
func spareBits(x *ir.Value, t *ir.Type) *ir.Value {
	return like(x, x.Type.Scalar().Bits-t.Scalar().Bits)
}

func clearAbove(b *ir.Builder, x *ir.Value, t *ir.Type) *ir.Value {
	if x.Type == t {
		return x
	}
	return b.And(x, b.LShr(like(x, -1), spareBits(x, t)))
}

func (s *splitter) signExtended(operand *ir.Value) *ir.Value {
	if !s.splits(operand.Type) {
		return operand
	}
	x := s.of(operand)[0]
	return s.AShr(s.Shl(x, spareBits(x, operand.Type)), spareBits(x, operand.Type))
}

// readsSign reports whether v takes its operand i as a signed number.
func readsSign(v *ir.Value, i int) bool {
	switch v.Op {
	case ir.OpSDiv, ir.OpSRem, ir.OpSExt, ir.OpSIToFP, ir.OpGEP:
		return true
	case ir.OpICmp:
		return v.Pred >= ir.SLT && v.Pred <= ir.SLE
	}
	return v.Op == ir.OpAShr && i == 0
}

func rewriteOddInt(s *splitter, v *ir.Value) ([]*ir.Value, bool) {
	switch v.Op {
	case ir.OpPhi, ir.OpRet, ir.OpMaskedLoad, ir.OpMaskedStore, ir.OpGather:
		return nil, false
	case ir.OpLoad:
		return one(clearAbove(s.Builder, s.loadBytes(v.Type, v.Args[0]), v.Type))
	case ir.OpStore:
		s.storeBytes(v.Args[0], v.Args[1])
		return nil, true
	}
	wide := s.Block().Func.CopyValue(v)
	wide.Type, wide.Flags = widened(v.Type), 0
	for i, arg := range v.Args {
		if readsSign(v, i) {
			wide.Args[i] = s.signExtended(arg)
		} else {
			wide.Args[i] = s.of(arg)[0]
		}
	}
	switch v.Op {
	case ir.OpTrunc, ir.OpZExt, ir.OpSExt:
		wide = resize(s.Builder, v.Op, wide.Args[0], wide.Type)
	default:
		s.Insert(wide)
	}
	switch v.Op {
	case ir.OpCtlz:
		wide = s.Sub(wide, spareBits(wide, v.Type))
	case ir.OpCttz:
		width := like(wide, v.Type.Scalar().Bits)
		wide = s.Select(s.ICmp(ir.ULT, wide, width), wide, width)
	case ir.OpBSwap, ir.OpBitReverse:
		wide = s.LShr(wide, spareBits(wide, v.Type))
	case ir.OpZExt, ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpLShr, ir.OpSelect:
	default:
		wide = clearAbove(s.Builder, wide, v.Type)
	}
	return one(wide)
}

// eachPiece cuts t's bytes into accesses that the machine has.
func eachPiece(t *ir.Type, visit func(piece *ir.Type, offset int)) {
	offset := 0
	for _, size := range []int{8, 8, 4, 2, 1} {
		if offset+size <= t.StoreSize() {
			visit(ir.Int(8*size), offset)
			offset += size
		}
	}
}

func (s *splitter) loadBytes(t *ir.Type, from *ir.Value) *ir.Value {
	all := ir.Zero(widened(t))
	eachPiece(t, func(piece *ir.Type, offset int) {
		x := resize(s.Builder, ir.OpZExt, s.Load(piece, byteOffset(s.Builder, from, offset)), all.Type)
		all = s.Or(all, s.Shl(x, like(x, 8*offset)))
	})
	return all
}

func (s *splitter) storeBytes(value, to *ir.Value) {
	all := s.of(value)[0]
	eachPiece(value.Type, func(piece *ir.Type, offset int) {
		s.Store(resize(s.Builder, ir.OpZExt, s.LShr(all, like(all, 8*offset)), piece), byteOffset(s.Builder, to, offset))
	})
}
