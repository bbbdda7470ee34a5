package blockdot

import (
	"math/bits"
	"slices"

	"github.com/quern/quern/internal/optimize/loop/nest"
	"github.com/quern/quern/ir"
)

// A bit is a constant, or one bit of a source, perhaps inverted.
type bit struct {
	source   int32 // from 1; 0 for a constant
	at       int32
	inverted bool
}

var (
	zero = bit{}
	one  = bit{inverted: true}
	// spare asks for a bit whose value does not matter.
	spare = bit{at: 1}
)

func (b bit) not() bit { return bit{b.source, b.at, !b.inverted} }

// A source is a span of memory, or an integer that is not traced any further.
type source struct {
	span *span
	expr *nest.Expr
}

// A number is its bits, least first and unsigned, plus an offset. None of them is the
// constant one. It stands for an expression if the two agree in the expression's width.
type number struct {
	bits   []bit
	offset int64
	lo, hi int64
}

// unbounded stands for a bound that is too large to compute with.
const unbounded = 1 << 40

func newNumber(digits []bit, offset int64) number {
	for len(digits) > 0 && digits[len(digits)-1] == zero {
		digits = digits[:len(digits)-1]
	}
	v := number{digits, offset, -unbounded, unbounded}
	if len(digits) < 40 && -unbounded < offset && offset < unbounded {
		v.lo, v.hi = offset, offset+int64(v.mask())
	}
	return v
}

// mask has a one for each bit that may be set.
func (v number) mask() (mask uint64) {
	for i, b := range v.bits {
		if b != zero {
			mask |= 1 << i
		}
	}
	return mask
}

// lowest returns the first bit that may be set.
func (v number) lowest() (b bit) {
	if len(v.bits) > 0 {
		b = v.bits[bits.TrailingZeros64(v.mask())]
	}
	return b
}

// fits reports whether v is within the range of a signed integer of that width.
func (v number) fits(width int) bool { return inRange(v.lo, v.hi, width) }

func inRange(lo, hi int64, width int) bool {
	top := int64(1) << (min(width, 40) - 1)
	return -top <= lo && hi < top
}

// isSigned reports whether v's bits, with the last one inverted, are v in two's complement.
func (v number) isSigned() bool { return len(v.bits) > 0 && v.offset == -1<<(len(v.bits)-1) }

// twosComplement returns so many bits of v, if they follow from its own without a carry.
func (v number) twosComplement(width int) ([]bit, bool) {
	digits := make([]bit, width)
	copy(digits, v.bits)
	switch {
	case uint64(v.offset)&v.mask() == 0:
		for i := range digits {
			if v.offset>>i&1 != 0 {
				digits[i] = one
			}
		}
	case v.isSigned():
		for i := len(v.bits) - 1; i < width; i++ {
			digits[i] = v.bits[len(v.bits)-1].not()
		}
	default:
		return nil, false
	}
	return digits, true
}

// fromBits returns the number with those bits. If signed, the last one is its sign.
func fromBits(digits []bit, signed bool) number {
	digits = slices.Clone(digits)
	var offset int64
	if top := len(digits) - 1; signed && digits[top] != zero {
		for top > 0 && digits[top-1] == digits[top] {
			top--
		}
		digits, offset = append(digits[:top], digits[top].not()), -1<<top
	}
	for i, b := range digits {
		if b == one {
			digits[i], offset = zero, offset+1<<i
		}
	}
	return newNumber(digits, offset)
}

func (v number) negated() number {
	digits := slices.Clone(v.bits)
	for i, b := range digits {
		if b != zero {
			digits[i] = b.not()
		}
	}
	return newNumber(digits, -v.offset-int64(v.mask()))
}

// plus returns v + w, unless their bits could carry.
func (v number) plus(w number) (number, bool) {
	if v.mask()&w.mask() != 0 {
		return number{}, false
	}
	digits := make([]bit, max(len(v.bits), len(w.bits)))
	copy(digits, v.bits)
	for i, b := range w.bits {
		if b != zero {
			digits[i] = b
		}
	}
	return newNumber(digits, v.offset+w.offset), true
}

// shifted returns v times two to that power, for an integer of that width.
func (v number) shifted(by, width int) number {
	digits := append(make([]bit, by, by+len(v.bits)), v.bits...)
	return newNumber(digits[:min(len(digits), width)], v.offset<<by)
}

// A tracer finds the bits that integer expressions are made of.
type tracer struct {
	*nest.Nest
	spans   spans
	sources []source
	ids     map[source]int32
	numbers map[*nest.Expr]number
	// opaque holds the expressions that are their own source.
	opaque map[*nest.Expr]bool
}

func newTracer(n *nest.Nest, all spans) *tracer {
	return &tracer{n, all, []source{{}}, map[source]int32{}, map[*nest.Expr]number{}, map[*nest.Expr]bool{}}
}

// run returns neighbouring bits of a source.
func (t *tracer) run(of source, first, count int) []bit {
	if t.ids[of] == 0 {
		t.ids[of], t.sources = int32(len(t.sources)), append(t.sources, of)
	}
	digits, id := make([]bit, count), t.ids[of]
	for i := range digits {
		digits[i] = bit{source: id, at: int32(first + i)}
	}
	return digits
}

// loaded returns the bits of a load, if they can be had from whole words.
func (t *tracer) loaded(a *nest.Access) ([]bit, bool) {
	s, at := t.spans.find(a)
	if s == nil || s.hi-s.lo < wordBytes || a.Type.Bits%8 != 0 {
		return nil, false
	}
	return t.run(source{span: s}, 8*int(at-s.lo), a.Type.Bits), true
}

// untraced returns e as its own source. Its signed value is from lo to hi, if those fit it.
func (t *tracer) untraced(e *nest.Expr, lo, hi int64) number {
	if !inRange(lo, hi, e.Type.Bits) {
		return newNumber(t.run(source{expr: e}, 0, e.Type.Bits), 0)
	}
	width := bits.Len64(uint64(max(hi, -lo-1, 0)))
	if lo < 0 {
		width++
	}
	v := fromBits(t.run(source{expr: e}, 0, width), lo < 0)
	v.lo, v.hi = lo, hi
	return v
}

// bitsOf returns all of e's bits.
func (t *tracer) bitsOf(e *nest.Expr) []bit {
	v := t.number(e)
	digits, ok := v.twosComplement(e.Type.Bits)
	if !ok {
		digits, _ = t.untraced(e, v.lo, v.hi).twosComplement(e.Type.Bits)
	}
	return digits
}

// signed returns the number that equals e as a signed integer.
func (t *tracer) signed(e *nest.Expr) number {
	if v := t.number(e); v.fits(e.Type.Bits) {
		return v
	}
	return fromBits(t.bitsOf(e), true)
}

func (t *tracer) unsigned(e *nest.Expr) number {
	if v := t.number(e); v.lo >= 0 && v.fits(e.Type.Bits+1) {
		return v
	}
	return fromBits(t.bitsOf(e), false)
}

// number returns a number that stands for the integer e.
func (t *tracer) number(e *nest.Expr) number {
	v, ok := t.numbers[e]
	if !ok {
		if v, ok = t.trace(e); !ok {
			lo, hi := t.bounds(e)
			v, t.opaque[e] = t.untraced(e, lo, hi), true
		}
		t.numbers[e] = v
	}
	return v
}

func (t *tracer) trace(e *nest.Expr) (number, bool) {
	if c, ok := e.Int(); ok {
		return newNumber(nil, c), true
	}
	if e.Kind == nest.KindLoad {
		digits, ok := t.loaded(e.Access)
		return newNumber(digits, 0), ok
	}
	if len(e.Args) == 0 || !e.Args[0].Type.IsInt() {
		return number{}, false
	}
	x, y, width := e.Args[0], e.Args[len(e.Args)-1], e.Type.Bits
	c, byConst := y.Int()
	switch e.Op {
	case ir.OpSExt:
		return t.signed(x), true
	case ir.OpZExt:
		return t.unsigned(x), true
	case ir.OpTrunc:
		if v := t.number(x); len(v.bits) > width {
			return v.shifted(0, width), true
		}
		return t.number(x), true
	case ir.OpAdd:
		return t.number(x).plus(t.number(y))
	case ir.OpSub:
		return t.number(x).plus(t.number(y).negated())
	case ir.OpMul:
		if byConst && c > 0 && c&(c-1) == 0 {
			return t.number(x).shifted(bits.TrailingZeros64(uint64(c)), width), true
		}
	case ir.OpUDiv, ir.OpURem, ir.OpSDiv, ir.OpSRem:
		if !byConst || c <= 0 || c&(c-1) != 0 || (e.Is(ir.OpSDiv) || e.Is(ir.OpSRem)) && t.signed(x).lo < 0 {
			break
		}
		digits, low := t.bitsOf(x), bits.TrailingZeros64(uint64(c))
		if e.Is(ir.OpURem) || e.Is(ir.OpSRem) {
			return fromBits(digits[:low], false), true
		}
		return fromBits(digits[low:], false), true
	case ir.OpShl, ir.OpLShr, ir.OpAShr:
		if byConst && c >= 0 && c < int64(width) {
			return t.shift(e.Op, x, int(c)), true
		}
	case ir.OpAnd, ir.OpOr, ir.OpXor:
		return t.logic(e.Op, t.bitsOf(x), t.bitsOf(y))
	case ir.OpICmp:
		return t.test(e.Pred, x, y)
	case ir.OpSelect:
		return t.choice(t.bitsOf(x)[0], t.number(e.Args[1]), t.number(y), width)
	}
	return number{}, false
}

func (t *tracer) shift(op ir.Op, x *nest.Expr, by int) number {
	if op == ir.OpShl {
		return t.number(x).shifted(by, x.Type.Bits)
	}
	return fromBits(t.bitsOf(x)[by:], op == ir.OpAShr)
}

func (t *tracer) logic(op ir.Op, x, y []bit) (number, bool) {
	for i, a := range x {
		b := y[i]
		if a.source == 0 {
			a, b = b, a
		}
		switch {
		case b.source != 0:
			return number{}, false
		case op == ir.OpXor && b == one:
			x[i] = a.not()
		case op == ir.OpAnd && b == zero, op == ir.OpOr && b == one:
			x[i] = b
		default:
			x[i] = a
		}
	}
	top := len(x) - 1
	return fromBits(x, top > 0 && x[top] == x[top-1]), true
}

// test traces a comparison with a constant that one bit decides.
func (t *tracer) test(p ir.Predicate, x, y *nest.Expr) (number, bool) {
	c, isConst := y.Int()
	if !isConst {
		return number{}, false
	}
	var decides bit
	switch digits, v := t.bitsOf(x), t.signed(x); {
	case p == ir.SLT && c == 0:
		decides = digits[len(digits)-1]
	case p == ir.SGT && c == -1:
		decides = digits[len(digits)-1].not()
	case p != ir.EQ && p != ir.NE || bits.OnesCount64(v.mask()) != 1 || !v.fits(32) || c != v.lo && c != v.hi || v.lo == v.hi:
		return number{}, false
	case (c == v.offset) == (p == ir.NE):
		decides = v.bits[len(v.bits)-1]
	default:
		decides = v.bits[len(v.bits)-1].not()
	}
	return fromBits([]bit{decides}, false), true
}

// choice traces a pick between numbers that differ by a power of two.
func (t *tracer) choice(cond bit, x, y number, width int) (number, bool) {
	if x.offset < y.offset {
		cond, x, y = cond.not(), y, x
	}
	step := uint64(x.offset - y.offset)
	if !slices.Equal(x.bits, y.bits) || bits.OnesCount64(step) != 1 {
		return number{}, false
	}
	return y.plus(fromBits([]bit{cond}, false).shifted(bits.TrailingZeros64(step), width))
}

// bounds returns what is known of the signed value of an e that cannot be traced.
func (t *tracer) bounds(e *nest.Expr) (lo, hi int64) {
	if len(e.Args) < 2 || !e.Args[0].Type.IsInt() || !e.Args[1].Type.IsInt() {
		return -unbounded, unbounded
	}
	x, y := t.signed(e.Args[len(e.Args)-2]), t.signed(e.Args[len(e.Args)-1])
	switch {
	case e.Is(ir.OpAnd) && y.lo >= 0:
		return 0, y.hi
	case e.Is(ir.OpURem) && y.lo >= 0:
		return 0, y.hi
	case !x.fits(32) || !y.fits(32):
	case e.Is(ir.OpAdd):
		return x.lo + y.lo, x.hi + y.hi
	case e.Is(ir.OpSub):
		return x.lo - y.hi, x.hi - y.lo
	case e.Is(ir.OpMul):
		return productBounds(x, y)
	case e.Is(ir.OpSelect), e.Is(ir.OpSMin), e.Is(ir.OpSMax):
		return min(x.lo, y.lo), max(x.hi, y.hi)
	case x.lo < 0 || y.lo < 0:
	case e.Is(ir.OpOr), e.Is(ir.OpXor):
		return 0, 1<<bits.Len64(uint64(x.hi|y.hi)) - 1
	case e.Is(ir.OpLShr), e.Is(ir.OpUDiv), e.Is(ir.OpSDiv):
		return 0, x.hi
	case e.Is(ir.OpSRem):
		return 0, y.hi
	}
	return -unbounded, unbounded
}

// productBounds takes numbers that fit 32 bits.
func productBounds(x, y number) (lo, hi int64) {
	a, b, c, d := x.lo*y.lo, x.lo*y.hi, x.hi*y.lo, x.hi*y.hi
	return min(a, b, c, d), max(a, b, c, d)
}
