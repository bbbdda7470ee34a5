package blockdot

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A word is what one lane holds.
const (
	wordBytes = 4
	wordBits  = 8 * wordBytes
)

// A move brings some bits of one word to their places in another, by one shift.
type move struct {
	from *nest.Expr
	left int
	mask uint32
}

// word returns the word that has those bits, and zeros above them.
func (r *regrouper) word(digits []bit) *nest.Expr {
	var moves []move
	var inverted, spared uint32
	for i, b := range digits[:min(len(digits), wordBits)] {
		if b.inverted {
			inverted |= 1 << i
		} else if b == spare {
			spared |= 1 << i
		}
		if b.source == 0 {
			continue
		}
		from, at := r.wordWith(b)
		k := slices.IndexFunc(moves, func(m move) bool { return m.from == from && m.left == i-at })
		if k < 0 {
			k, moves = len(moves), append(moves, move{from: from, left: i - at})
		}
		moves[k].mask |= 1 << i
	}
	word := r.constant(0)
	for len(moves) > 0 {
		m := moves[0]
		others := slices.DeleteFunc(slices.Clone(moves), func(other move) bool { return other.from == m.from })
		if spread := r.spread(slices.DeleteFunc(slices.Clone(moves), func(other move) bool { return other.from != m.from })); spread != nil {
			word, moves = r.op(ir.OpOr, word, spread), others
			continue
		}
		moves = moves[1:]
		part, filled := m.from, ^uint32(0)
		if m.left > 0 {
			part, filled = r.op(ir.OpShl, part, r.constant(int64(m.left))), filled<<m.left
		} else if m.left < 0 {
			part, filled = r.op(ir.OpLShr, part, r.constant(int64(-m.left))), filled>>-m.left
		}
		if filled&^spared != m.mask {
			part = r.op(ir.OpAnd, part, r.constant(int64(m.mask)))
		}
		word = r.op(ir.OpOr, word, part)
	}
	return r.op(ir.OpXor, word, r.constant(int64(inverted)))
}

// spread makes several moves from one word by a multiplication, which adds shifted copies of
// their bits. It returns nil if the moves are few, or the copies would overlap.
func (r *regrouper) spread(moves []move) *nest.Expr {
	if len(moves) < 3 {
		return nil
	}
	var taken, wanted, factor, covered uint32
	for _, m := range moves {
		taken, wanted = taken|bits.RotateLeft32(m.mask, -m.left), wanted|m.mask
	}
	low := bits.TrailingZeros32(taken)
	for _, m := range moves {
		by := m.left + low
		if by < 0 || covered&(taken>>low<<by) != 0 {
			return nil
		}
		factor, covered = factor|1<<by, covered|taken>>low<<by
	}
	field := r.op(ir.OpAnd, r.op(ir.OpLShr, moves[0].from, r.constant(int64(low))), r.constant(int64(taken>>low)))
	return r.op(ir.OpAnd, r.op(ir.OpMul, field, r.constant(int64(factor))), r.constant(int64(wanted)))
}

// wordWith returns a word of b's source, and where b is in it. The words of a span keep to
// the grid of the first one that is asked for, so that the lanes can load them in runs.
func (r *regrouper) wordWith(b bit) (word *nest.Expr, at int) {
	from := r.sources[b.source]
	key := bit{source: b.source, at: b.at / 8}
	known, ok := r.words[key]
	switch s := from.span; {
	case ok:
	case s == nil:
		known.first = int(b.at) / wordBits * wordBits
		whole := r.unpackOperands(from.expr)
		if known.first > 0 {
			whole = r.Op(ir.OpLShr, whole.Type, whole, r.Const(whole.Type, int64(known.first)))
		}
		known.word = r.resize(whole, ir.OpZExt, ir.I32)
	default:
		start := s.lo + int64(key.at)
		if !s.gridded {
			s.grid, s.gridded = start, true
		}
		start = min(max(start-(start-s.grid)&(wordBytes-1), s.lo), s.hi-wordBytes)
		known.first = 8 * int(start-s.lo)
		known.word = r.Load(r.Derive(s.origin, s.origin.Row, s.origin.Offset.Plus(start), ir.I32))
	}
	r.words[key] = known
	return known.word, int(b.at) - known.first
}

// A sourceWord holds the bits of a source from the first one on.
type sourceWord struct {
	word  *nest.Expr
	first int
}

// sideBySide returns the bits of a word with equal room for each of so many fields.
func sideBySide(count int, fields ...[]bit) []bit {
	digits := make([]bit, wordBits)
	for i, field := range fields {
		copy(digits[i*wordBits/count:], field)
	}
	return digits
}

// lowBits returns so many bits of v.
func (r *regrouper) lowBits(v number, count int) []bit {
	digits, ok := v.twosComplement(count)
	if !ok || v.isSigned() && len(v.bits) < count-1 { // each copy of a sign would take a shift
		return r.run(source{expr: r.whole(v)}, 0, count)
	}
	return digits
}

// halves returns a word with a number that fits 16 bits in each half.
func (r *regrouper) halves(low, high number) *nest.Expr {
	if low.lo >= 0 && high.lo >= 0 || !low.fits(8) || !high.fits(8) {
		return r.word(sideBySide(2, r.lowBits(low, 16), r.lowBits(high, 16)))
	}
	above := slices.Repeat([]bit{spare}, 8)
	return r.Op(ir.OpEvenBytes, ir.I32, r.word(slices.Concat(r.lowBits(low, 8), above, r.lowBits(high, 8), above)))
}

// whole returns v in a word of its own.
func (r *regrouper) whole(v number) *nest.Expr {
	room := wordBits - len(v.bits)
	if !v.isSigned() || room < 0 || !v.bits[len(v.bits)-1].inverted {
		return r.op(ir.OpAdd, r.word(v.bits), r.constant(v.offset))
	}
	digits, _ := v.twosComplement(len(v.bits))
	return r.op(ir.OpAShr, r.word(append(slices.Repeat([]bit{spare}, room), digits...)), r.constant(int64(room)))
}

// unpack returns e, which the weights alone decide, so that it loads whole words and
// computes its narrow integers inside them.
func (r *regrouper) unpack(e *nest.Expr) *nest.Expr {
	if e.Type.IsInt() && e.Type != ir.I1 {
		if v := r.number(e); !r.opaque[e] && (e.Type.Bits <= wordBits || v.fits(wordBits)) {
			return r.resize(r.whole(v), ir.OpSExt, e.Type)
		}
	} else if e.Kind == nest.KindLoad && e.Type.IsFloat() && e.Type.Bits <= wordBits {
		if digits, ok := r.loaded(e.Access); ok {
			word := r.word(append(digits, slices.Repeat([]bit{spare}, wordBits-len(digits))...))
			return r.Op(ir.OpBitcast, e.Type, r.resize(word, ir.OpZExt, ir.Int(e.Type.Bits)))
		}
	}
	return r.unpackOperands(e)
}

// unpackOperands returns e's own operation on what [regrouper.rewrite] makes of its operands.
func (r *regrouper) unpackOperands(e *nest.Expr) *nest.Expr {
	if r.side(e) == inputs {
		return e
	}
	replacer := r.NewReplacer()
	r.Operands(e, func(operand *nest.Expr) { replacer.Exprs[operand] = r.rewrite(operand) })
	if e = replacer.Expr(e); e.Kind == nest.KindChoose {
		return r.Op(ir.OpSelect, e.Type, e.Args...)
	}
	return e
}

func (r *regrouper) constant(c int64) *nest.Expr { return r.Const(ir.I32, int64(int32(c))) }

// op returns an operation on two words, unless one of them makes it needless.
func (r *regrouper) op(op ir.Op, x, y *nest.Expr) *nest.Expr {
	neutral := r.constant(0)
	if op == ir.OpMul {
		neutral = r.constant(1)
	}
	switch {
	case op == ir.OpAnd:
	case y == neutral:
		return x
	case x == neutral && op.IsCommutative():
		return y
	}
	return r.Op(op, ir.I32, x, y)
}

// resize truncates e to t, or extends it in that way.
func (r *regrouper) resize(e *nest.Expr, extension ir.Op, t *ir.Type) *nest.Expr {
	switch {
	case e.Type == t:
		return e
	case e.Type.Bits > t.Bits:
		return r.Op(ir.OpTrunc, t, e)
	}
	return r.Op(extension, t, e)
}
