package llvmtext

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/quern/quern/ir"
)

// opaqueConstants are the words that start a constant which is kept as text.
var opaqueConstants = wordSet("none blockaddress dso_local_equivalent no_cfi ptrauth ptrtoaddr asm inf qnan nan snan")

var simpleConstants = wordSet("true false null undef poison zeroinitializer splat c")

var spelledOut = &ir.Text{SpelledOut: true}

// atValue tells a value from the attributes that may stand before it.
func (p *parser) atValue() bool {
	if p.tok.kind != word {
		return p.tok.kind != quoted
	}
	text := p.tok.text
	return simpleConstants[text] || opaqueConstants[text] || opcodes[text] != ir.OpInvalid || strings.HasPrefix(text[1:], "0x")
}

// typedValue reads a type and a value of it.
func (p *parser) typedValue() *ir.Value { return p.value(p.typ()) }

// value reads an operand of type t.
func (p *parser) value(t *ir.Type) *ir.Value {
	if t == ir.Void || t.Kind == ir.FuncKind {
		p.fail("no value has the type %v", t)
	}
	switch p.tok.kind {
	case local:
		if p.depth > 0 || p.f == nil {
			p.fail("a constant cannot use %s", p.tok.text)
		}
		return p.use(p.next(), t)
	case global:
		v := &ir.Value{Op: ir.OpGlobal, Type: t}
		p.references = append(p.references, reference{v, p.next()})
		return v
	case number:
		return p.number(t)
	}
	p.enter()
	v := p.compoundConstant(t)
	p.depth--
	return v
}

func (p *parser) compoundConstant(t *ir.Type) *ir.Value {
	start := p.tok.offset
	switch {
	case p.accept("zeroinitializer") || t.IsPointer() && p.accept("null") || t == ir.I1 && p.accept("false"):
		return ir.Zero(t)
	case t == ir.I1 && p.accept("true"):
		return ir.ConstBool(true)
	case p.accept("undef"):
		return &ir.Value{Op: ir.OpUndef, Type: t}
	case p.accept("poison"):
		return &ir.Value{Op: ir.OpPoison, Type: t}
	case t.Kind == ir.ForeignKind || opaqueConstants[p.tok.text] && !t.IsFloat():
		return p.opaqueConstant(t)
	case t.Kind == ir.ArrayKind && p.accept("c"):
		return p.stringConstant(t)
	case t.IsVector() && p.accept("splat"):
		p.expect("(")
		lane := p.value(p.typeLike(t.Elem))
		p.expect(")")
		if lane.IsConst() {
			return ir.ConstBits(t, lane.Bits)
		}
		return keepAsText(t, p.since(start))
	case p.tok.nesting() > 0:
		return p.aggregate(t)
	case p.tok.kind == word && opcodes[p.tok.text] != ir.OpInvalid:
		return p.expression(t)
	case p.tok.kind == word:
		return p.number(t)
	}
	p.expected("a value of type " + t.String())
	return nil
}

// typeLike reads a type that may stand for t.
func (p *parser) typeLike(t *ir.Type) *ir.Type {
	written := p.typ()
	if !t.Accepts(written) {
		p.fail("expected a value of type %v, not of %v", t, written)
	}
	return written
}

func keepAsText(t *ir.Type, text string) *ir.Value {
	return &ir.Value{Op: ir.OpOpaque, Type: t, Text: &ir.Text{Form: []string{text}}}
}

// opaqueConstant reads words up to a name or a pair of brackets.
func (p *parser) opaqueConstant(t *ir.Type) *ir.Value {
	start := p.tok.offset
	if !p.accept("none") {
		for p.tok.kind == word {
			if p.next().text == "inrange" {
				p.skip()
			}
		}
		p.skip()
	}
	return keepAsText(t, p.since(start))
}

func (p *parser) stringConstant(t *ir.Type) *ir.Value {
	text := p.expectKind(quoted, "a string").name()
	if t.Elem != ir.I8 || t.Len != len(text) {
		p.fail("a string of %d bytes is not a %v", len(text), t)
	}
	if p.bytes == nil {
		p.bytes = new([256]*ir.Value)
		for c := range p.bytes {
			p.bytes[c] = ir.ConstInt(ir.I8, int64(c))
		}
	}
	parts := make([]*ir.Value, len(text))
	for i := range parts {
		parts[i] = p.bytes[text[i]]
	}
	return ir.ConstAggregate(t, parts...)
}

func (p *parser) aggregate(t *ir.Type) *ir.Value {
	var parts []*ir.Value
	part := func() {
		if len(parts) == t.NumParts() {
			p.fail("%v has only %d parts", t, len(parts))
		}
		parts = append(parts, p.element(t.Part(len(parts))))
	}
	switch {
	case t.IsVector():
		p.expect("<")
		p.list(">", part)
	case t.Kind == ir.ArrayKind:
		p.expect("[")
		p.list("]", part)
	case t.Packed:
		p.expect("<")
		p.expect("{")
		p.list("}", part)
		p.expect(">")
	case t.IsAggregate():
		p.expect("{")
		p.list("}", part)
	default:
		p.expected("a value of type " + t.String())
	}
	if len(parts) != t.NumParts() {
		p.fail("%v has %d parts, not %d", t, t.NumParts(), len(parts))
	}
	if t.IsVector() && !slices.ContainsFunc(parts, func(lane *ir.Value) bool { return !lane.IsConst() || lane.Bits != parts[0].Bits }) {
		uniform := ir.ConstBits(t, parts[0].Bits)
		uniform.Text = spelledOut
		return uniform
	}
	return ir.ConstAggregate(t, parts...)
}

// element reads a part of an aggregate. Those that are spelled in a few bytes are
// shared, as a text can hold millions of them.
func (p *parser) element(t *ir.Type) *ir.Value {
	const short = 4
	if t = p.typeLike(t); p.tok.kind != number || len(p.tok.text) > short {
		return p.value(t)
	}
	key := spelling{t, p.tok.text}
	if v := p.elements[key]; v != nil {
		p.next()
		return v
	}
	p.elements[key] = p.number(t)
	return p.elements[key]
}

type spelling struct {
	t    *ir.Type
	text string
}

// expression reads a constant expression, such as bitcast (ptr @g to ptr).
func (p *parser) expression(t *ir.Type) *ir.Value {
	saved := p.lexer
	v := &ir.Value{Op: opcodes[p.next().text], Type: t}
	v.Flags = p.flags()
	if v.Op == ir.OpICmp || v.Op == ir.OpFCmp {
		v.Pred = p.predicate(v.Op)
	}
	if !v.Op.IsLanewise() && v.Op != ir.OpGEP || !p.accept("(") {
		p.lexer = saved
		return p.opaqueConstant(t)
	}
	if v.Op == ir.OpGEP {
		v.Elem = p.typ()
		p.expect(",")
	}
	for more := true; more; more = p.accept(",") {
		p.accept("inrange")
		v.Args = append(v.Args, p.typedValue())
	}
	if v.Op.IsConversion() {
		p.expect("to")
		if to := p.typ(); !t.Accepts(to) {
			p.fail("expected a value of type %v, not of %v", t, to)
		}
	}
	p.expect(")")
	if hasForeignType(v) {
		return keepAsText(t, p.since(saved.tok.offset))
	}
	return v
}

func (p *parser) number(t *ir.Type) *ir.Value {
	var v *ir.Value
	switch text := p.tok.text; {
	case t.IsInt():
		v = integer(t, text)
	case t.IsFloat():
		v = float(t, text)
	case t.Kind == ir.ForeignKind:
		v = keepAsText(t, text)
	}
	if v == nil {
		p.expected("a value of type " + t.String())
	}
	p.next()
	return v
}

// integer returns the constant that text spells, or nil. As in LLVM, a number
// too large for its type wraps round.
func integer(t *ir.Type, text string) *ir.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return ir.ConstInt(t, n)
	}
	low, _, ok := IntWords(text)
	switch {
	case !ok:
		return nil
	case t.Bits > 64:
		return keepAsText(t, text)
	}
	return ir.ConstBits(t, low)
}

// IntWords returns the lowest 128 bits of an integer as LLVM spells it. Constants
// that do not fit in 64 bits are kept as such text.
func IntWords(text string) (low, high uint64, ok bool) {
	base := uint64(10)
	digits, negative := strings.CutPrefix(text, "-")
	if hex, isHex := strings.CutPrefix(text, "u0x"); isHex {
		digits, base = hex, 16
	}
	for i := range len(digits) {
		digit, err := strconv.ParseUint(digits[i:i+1], int(base), 64)
		if err != nil {
			return 0, 0, false
		}
		over, product := bits.Mul64(low, base)
		sum, carry := bits.Add64(product, digit, 0)
		low, high = sum, high*base+over+carry
	}
	if negative {
		_, borrow := bits.Sub64(0, low, 0)
		low, high = -low, -high-borrow
	}
	return low, high, digits != ""
}

// float returns the constant that text spells, or nil. A decimal is rounded.
func float(t *ir.Type, text string) *ir.Value {
	for _, form := range [...]struct {
		prefix string
		t      *ir.Type
	}{{"0xH", ir.Half}, {"0xR", ir.BFloat}, {"f0x", t}} {
		if digits, ok := strings.CutPrefix(text, form.prefix); ok {
			bits, err := strconv.ParseUint(digits, 16, t.Bits)
			if err != nil || t != form.t {
				return nil
			}
			return ir.ConstBits(t, bits)
		}
	}
	if digits, ok := strings.CutPrefix(text, "0x"); ok {
		bits, err := strconv.ParseUint(digits, 16, 64)
		if err != nil {
			return nil
		}
		return fromDouble(t, bits)
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil && !math.IsInf(x, 0) {
		return nil
	}
	return ir.ConstFloat(t, x)
}

// fromDouble narrows a double's bits, and leaves a signalling NaN as it is.
func fromDouble(t *ir.Type, bits uint64) *ir.Value {
	x, format := math.Float64frombits(bits), t.FloatFormat()
	if payload := bits << 12 >> (64 - format.Fraction()); math.IsNaN(x) && payload != 0 {
		return ir.ConstBits(t, bits>>63*format.Sign()|format.Inf()|payload)
	}
	return ir.ConstFloat(t, x)
}
