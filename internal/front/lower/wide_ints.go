package lower

import (
	"github.com/quern/quern/internal/front/llvmtext"
	"github.com/quern/quern/ir"
)

// splitWideInts replaces each i128 by its low and high word, and each vector of
// them by two vectors.
func splitWideInts(f *ir.Function) error {
	s := &splitter{
		splits:    func(t *ir.Type) bool { return t.Scalar() == i128 },
		partTypes: func(t *ir.Type) []*ir.Type { return []*ir.Type{t.WithScalar(ir.I64), t.WithScalar(ir.I64)} },
		constant:  constantWords,
		rewrite:   rewriteWideInt,
	}
	return s.run(f)
}

// wideValue returns the two words of a scalar or splat integer constant.
func wideValue(c *ir.Value) (low, high uint64, ok bool) {
	switch {
	case c.IsConst():
		return uint64(c.Int()), uint64(c.Int() >> 63), true
	case c.Op == ir.OpOpaque && c.Type.IsInt() && c.Text != nil && len(c.Text.Form) == 1:
		return llvmtext.IntWords(c.Text.Form[0])
	}
	return 0, 0, false
}

func constantWords(s *splitter, c *ir.Value) ([]*ir.Value, bool) {
	t := c.Type.WithScalar(ir.I64)
	if c.Op == ir.OpAggregate {
		all := words{ir.ConstAggregate(t), ir.ConstAggregate(t)}
		for _, lane := range c.Args {
			x := s.words(lane)
			all.low.Args, all.high.Args = append(all.low.Args, x.low), append(all.high.Args, x.high)
		}
		return all.parts()
	}
	low, high, ok := wideValue(c)
	if !ok {
		return nil, false
	}
	return []*ir.Value{ir.ConstBits(t, low), ir.ConstBits(t, high)}, true
}

// words is a 128-bit integer.
type words struct{ low, high *ir.Value }

func (w words) parts() ([]*ir.Value, bool) { return []*ir.Value{w.low, w.high}, true }

func (s *splitter) words(v *ir.Value) words {
	parts := s.of(v)
	return words{parts[0], parts[1]}
}

func rewriteWideInt(s *splitter, v *ir.Value) ([]*ir.Value, bool) {
	b, word := s.Builder, v.Type.WithScalar(ir.I64)
	switch v.Op {
	case ir.OpZExt, ir.OpSExt:
		if !s.splits(v.Type) {
			return nil, false
		}
		x := words{resize(b, v.Op, v.Args[0], word), ir.Zero(word)}
		if v.Op == ir.OpSExt {
			x.high = b.AShr(x.low, like(x.low, 63))
		}
		return x.parts()
	case ir.OpTrunc:
		if v.Type.Scalar().Bits > 64 {
			return nil, false
		}
		return one(resize(b, ir.OpZExt, s.words(v.Args[0]).low, v.Type))
	case ir.OpLoad:
		return words{b.Load(ir.I64, v.Args[0]), b.Load(ir.I64, byteOffset(b, v.Args[0], 8))}.parts()
	case ir.OpStore:
		x := s.words(v.Args[0])
		b.Store(x.low, v.Args[1])
		b.Store(x.high, byteOffset(b, v.Args[1], 8))
		return nil, true
	case ir.OpICmp:
		return one(compareWords(b, v.Pred, s.words(v.Args[0]), s.words(v.Args[1])))
	case ir.OpSelect:
		x, y := s.words(v.Args[1]), s.words(v.Args[2])
		return words{b.Select(v.Args[0], x.low, y.low), b.Select(v.Args[0], x.high, y.high)}.parts()
	case ir.OpAnd, ir.OpOr, ir.OpXor, ir.OpAdd, ir.OpSub, ir.OpMul:
		return combineWords(b, v.Op, s.words(v.Args[0]), s.words(v.Args[1])).parts()
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		count := s.words(v.Args[1])
		n := b.Select(b.ICmp(ir.EQ, count.high, ir.Zero(word)), count.low, ir.ConstInt(word, widestInt))
		return shiftWords(b, v.Op, s.words(v.Args[0]), n).parts()
	case ir.OpCtPop, ir.OpCtlz, ir.OpCttz:
		return words{countBits(b, v.Op, s.words(v.Args[0])), ir.Zero(word)}.parts()
	case ir.OpBSwap, ir.OpBitReverse:
		x := s.words(v.Args[0])
		return words{b.Op(v.Op, x.high), b.Op(v.Op, x.low)}.parts()
	case ir.OpSIToFP, ir.OpUIToFP:
		return one(wordsToFloat(b, v.Op, s.words(v.Args[0]), v.Type))
	case ir.OpFPToSI, ir.OpFPToUI:
		return floatToWords(b, v.Args[0]).parts()
	case ir.OpSplat, ir.OpExtractElement, ir.OpInsertElement, ir.OpShuffle:
		if s.splits(v.Type) {
			return words{s.moveLanes(v, 0), s.moveLanes(v, 1)}.parts()
		}
	}
	return nil, false
}

// moveLanes does to one word of each lane what v does to whole lanes.
func (s *splitter) moveLanes(v *ir.Value, word int) *ir.Value {
	moved := s.Block().Func.CopyValue(v)
	moved.Type = v.Type.WithScalar(ir.I64)
	for i, arg := range v.Args {
		if isIndex := i > 0 && i == len(v.Args)-1 && v.Op != ir.OpShuffle; isIndex {
			moved.Args[i] = s.of(arg)[0]
		} else {
			moved.Args[i] = s.of(arg)[word]
		}
	}
	return s.Insert(moved)
}

func countBits(b *ir.Builder, op ir.Op, x words) *ir.Value {
	first, second := x.low, x.high
	if op == ir.OpCtlz {
		first, second = second, first
	}
	n := b.Op(op, first)
	both := b.Add(n, b.Op(op, second))
	if op == ir.OpCtPop {
		return both
	}
	return b.Select(b.ICmp(ir.EQ, first, like(first, 0)), both, n)
}

// negateWords returns -x where sign is all ones, and x where it is zero.
func negateWords(b *ir.Builder, x words, sign *ir.Value) words {
	signs := words{sign, sign}
	return combineWords(b, ir.OpSub, combineWords(b, ir.OpXor, x, signs), signs)
}

// wordsToFloat converts the first 64 significant bits, with the last one set if any
// after it is, so that the result is rounded once.
func wordsToFloat(b *ir.Builder, op ir.Op, x words, t *ir.Type) *ir.Value {
	zero, sign := like(x.low, 0), like(x.low, 0)
	if op == ir.OpSIToFP {
		sign = b.AShr(x.high, like(zero, 63))
	}
	x = negateWords(b, x, sign)
	spare := b.Op(ir.OpCtlz, x.high)
	top := shiftWords(b, ir.OpShl, x, spare)
	y := b.Convert(ir.OpUIToFP, b.Or(top.high, b.Convert(ir.OpZExt, b.ICmp(ir.NE, top.low, zero), zero.Type)), t)
	// The scale may be 2^64, so it is applied in two steps.
	n := b.Sub(like(zero, 64), spare)
	half := b.LShr(n, like(n, 1))
	for _, step := range []*ir.Value{half, b.Sub(n, half)} {
		y = b.FMul(y, b.Convert(ir.OpUIToFP, b.Shl(like(n, 1), step), t))
	}
	return b.Select(isNegative(b, sign), b.FNeg(y), y)
}

func floatToWords(b *ir.Builder, x *ir.Value) words {
	d, word := doubles{b, x.Type.WithScalar(ir.Double)}, x.Type.WithScalar(ir.I64)
	x = d.widen(x)
	high := d.Op(ir.OpFTrunc, d.FMul(d.abs(x), d.of(0x1p-64)))
	low := d.FMA(high, d.of(-0x1p64), d.abs(x))
	size := words{b.Convert(ir.OpFPToUI, low, word), b.Convert(ir.OpFPToUI, high, word)}
	return negateWords(b, size, b.Convert(ir.OpSExt, d.is(x, ir.FOLT, 0), word))
}

func combineWords(b *ir.Builder, op ir.Op, x, y words) words {
	z := words{low: b.Op(op, x.low, y.low)}
	switch op {
	case ir.OpAdd:
		z.high = b.Add(b.Add(x.high, y.high), b.Convert(ir.OpZExt, b.ICmp(ir.ULT, z.low, x.low), z.low.Type))
	case ir.OpSub:
		z.high = b.Sub(b.Sub(x.high, y.high), b.Convert(ir.OpZExt, b.ICmp(ir.ULT, x.low, y.low), z.low.Type))
	case ir.OpMul:
		z.high = b.Add(b.Op(ir.OpUMulHigh, x.low, y.low), b.Add(b.Mul(x.low, y.high), b.Mul(x.high, y.low)))
	default:
		z.high = b.Op(op, x.high, y.high)
	}
	return z
}

func compareWords(b *ir.Builder, pred ir.Predicate, x, y words) *ir.Value {
	unsigned := pred
	if pred >= ir.SLT && pred <= ir.SLE {
		unsigned += ir.ULT - ir.SLT
	}
	return b.Select(b.ICmp(ir.EQ, x.high, y.high), b.ICmp(unsigned, x.low, y.low), b.ICmp(pred, x.high, y.high))
}

// shiftWords relies on shifts by 64 or more, and so by negative counts, giving zero.
func shiftWords(b *ir.Builder, op ir.Op, x words, n *ir.Value) words {
	back, beyond := b.Sub(like(n, 64), n), b.Sub(n, like(n, 64))
	switch op {
	case ir.OpShl:
		return words{b.Shl(x.low, n), b.Or(b.Shl(x.high, n), b.Or(b.LShr(x.low, back), b.Shl(x.low, beyond)))}
	case ir.OpLShr:
		return words{b.Or(b.LShr(x.low, n), b.Or(b.Shl(x.high, back), b.LShr(x.high, beyond))), b.LShr(x.high, n)}
	}
	sign := b.AShr(x.high, like(n, 63))
	flip := func(w words) words { return combineWords(b, ir.OpXor, w, words{sign, sign}) }
	return flip(shiftWords(b, ir.OpLShr, flip(x), n))
}

// divide gives a quotient or remainder. Past 64 bits it shifts and subtracts, one
// bit in each turn of a loop.
func divide(b *ir.Builder, op ir.Op, x, y *ir.Value) *ir.Value {
	if x.Type.Scalar().Bits <= 64 {
		return b.Op(op, x, y)
	}
	if x.Type.IsVector() {
		return assemble(b, x.Type, func(i int) *ir.Value { return divide(b, op, element(b, x, i), element(b, y, i)) })
	}
	xNegative, yNegative := ir.ConstBool(false), ir.ConstBool(false)
	if op == ir.OpSDiv || op == ir.OpSRem {
		xNegative, yNegative = isNegative(b, x), isNegative(b, y)
		x, y = negateIf(b, xNegative, x), negateIf(b, yNegative, y)
	}
	// This division panics just when the wide one must.
	turns := b.UDiv(i64(x.Type.Bits), b.Convert(ir.OpZExt, b.ICmp(ir.NE, y, like(y, 0)), ir.I64))
	shiftIn := func(x, bit *ir.Value) *ir.Value { return b.Or(b.Add(x, x), b.Convert(ir.OpZExt, bit, x.Type)) }
	results := b.Loop(i64(0), turns, i64(1), []*ir.Value{x, like(x, 0)}, func(_ *ir.Value, carried []*ir.Value) []*ir.Value {
		quotient, rest := carried[0], shiftIn(carried[1], isNegative(b, carried[0]))
		fits := b.Or(isNegative(b, carried[1]), b.ICmp(ir.UGE, rest, y))
		return []*ir.Value{shiftIn(quotient, fits), b.Select(fits, b.Sub(rest, y), rest)}
	})
	if op == ir.OpUDiv || op == ir.OpSDiv {
		return negateIf(b, b.Xor(xNegative, yNegative), results[0])
	}
	return negateIf(b, xNegative, results[1])
}
