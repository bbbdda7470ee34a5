package opt

import (
	"math/bits"

	"github.com/quern/quern/ir"
)

// The method is that of Granlund and Montgomery, "Division by invariant integers
// using multiplication" (1994).

func isDivisionByConst(v *ir.Value) bool {
	return isDivision(v) && isPure(v) && width(v) >= 8 && width(v) <= 64
}

// divideByConst expands v, whose dividend lies in r.
func divideByConst(b *ir.Builder, v *ir.Value, r interval) *ir.Value {
	x, by := v.Args[0], v.Args[1]
	remainder := v.Op == ir.OpSRem || v.Op == ir.OpURem
	var quotient *ir.Value
	switch {
	case (v.Op == ir.OpSDiv || v.Op == ir.OpSRem) && (r.lo < 0 || by.Int() < 0):
		quotient = signedQuotient(b, x, by.Int())
	case remainder && bits.OnesCount64(by.Bits) == 1:
		return b.And(x, ir.ConstBits(v.Type, by.Bits-1))
	case r.lo >= 0:
		quotient = unsignedQuotient(b, x, by.Bits, bits.Len64(uint64(r.hi)))
	default:
		quotient = unsignedQuotient(b, x, by.Bits, width(x))
	}
	if remainder {
		return b.Sub(x, b.Mul(quotient, by))
	}
	return quotient
}

// reciprocal returns the low 64 bits of 2^exponent / d, rounded up, and whether
// multiplying by it divides exactly all numbers of that many digits.
func reciprocal(d uint64, exponent, digits int) (m uint64, exact bool) {
	// One less than the power fits in two words. As d is no power of two, it has the same quotient.
	high, low := uint64(1)<<max(exponent-64, 0)-1, uint64(1)<<exponent-1
	quotient, rest := bits.Div64(high%d, low, d)
	excess := d - (rest + 1)
	return quotient + 1, bits.Len64(excess-1) <= exponent-digits
}

func shiftBy(b *ir.Builder, op ir.Op, x *ir.Value, count int) *ir.Value {
	return b.Op(op, x, ir.ConstInt(x.Type, int64(count)))
}

// unsignedQuotient divides an x that has at most that many digits.
func unsignedQuotient(b *ir.Builder, x *ir.Value, d uint64, digits int) *ir.Value {
	w, log := width(x), bits.Len64(d-1)
	if bits.OnesCount64(d) == 1 {
		return shiftBy(b, ir.OpLShr, x, log)
	}
	for _, shift := range [...]int{0, log - 1} {
		if m, exact := reciprocal(d, w+shift, digits); exact {
			return shiftBy(b, ir.OpLShr, b.Op(ir.OpUMulHigh, x, ir.ConstBits(x.Type, m)), shift)
		}
	}
	// The factor has one digit too many. That digit adds x, in a way that cannot overflow.
	m, _ := reciprocal(d, w+log, digits)
	high := b.Op(ir.OpUMulHigh, x, ir.ConstBits(x.Type, m))
	return shiftBy(b, ir.OpLShr, b.Add(high, shiftBy(b, ir.OpLShr, b.Sub(x, high), 1)), log-1)
}

func signedQuotient(b *ir.Builder, x *ir.Value, divisor int64) *ir.Value {
	d := uint64(divisor * sign(divisor))
	w, log := width(x), bits.Len64(d-1)
	negative := shiftBy(b, ir.OpAShr, x, w-1)
	var q *ir.Value
	if bits.OnesCount64(d) == 1 {
		if log == 1 {
			negative = x // only its top bit is taken
		}
		q = shiftBy(b, ir.OpAShr, b.Add(x, shiftBy(b, ir.OpLShr, negative, w-log)), log)
	} else if m, exact := reciprocal(d, w+log-2, w-1); exact {
		q = b.Sub(shiftBy(b, ir.OpAShr, b.Op(ir.OpSMulHigh, x, ir.ConstBits(x.Type, m)), log-2), negative)
	} else {
		m, _ = reciprocal(d, w+log-1, w-1) // reads as negative, for which adding x makes up
		q = b.Sub(shiftBy(b, ir.OpAShr, b.Add(b.Op(ir.OpSMulHigh, x, ir.ConstBits(x.Type, m)), x), log-1), negative)
	}
	if divisor < 0 {
		return b.Sub(ir.Zero(x.Type), q)
	}
	return q
}

// shareDivisions computes x % y from x / y where f has both, and reports whether it had any.
func shareDivisions(f *ir.Function) (shared bool) {
	type division struct {
		op   ir.Op
		x, y *ir.Value
	}
	quotients := map[division]bool{}
	for v := range f.Instructions {
		if (v.Op == ir.OpSDiv || v.Op == ir.OpUDiv) && !isPure(v) {
			quotients[division{v.Op, v.Args[0], v.Args[1]}] = true
		}
	}
	if len(quotients) == 0 {
		return false
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if v.Op != ir.OpSRem && v.Op != ir.OpURem {
			return v
		}
		d := division{ir.OpSDiv, v.Args[0], v.Args[1]}
		if v.Op == ir.OpURem {
			d.op = ir.OpUDiv
		}
		if !quotients[d] {
			return v
		}
		shared = true
		return b.Sub(d.x, b.Mul(b.Op(d.op, d.x, d.y), d.y))
	})
	return shared
}
