package opt

import "github.com/quern/quern/ir"

// keepFieldsInWords rewrites the widening of narrow integers that were cut out of a
// register of 32-bit words. Shifts and masks do that in place, where packing the lanes
// and spreading them again takes several shuffles. It reports whether there were any.
func keepFieldsInWords(f *ir.Function, registerBytes int) (changed bool) {
	widens := func(v *ir.Value) bool {
		return (isExtension(v) && width(v) >= 32 || v.Op == ir.OpSIToFP || v.Op == ir.OpUIToFP) && isField(v.Args[0], registerBytes, maxFieldSteps)
	}
	if !f.Has(widens) {
		return false
	}
	f.Expand(func(b *ir.Builder, v *ir.Value) *ir.Value {
		if !widens(v) {
			return v
		}
		words, spare := inWords(b, v.Args[0]), 32-width(v.Args[0])
		if v.Op == ir.OpZExt || v.Op == ir.OpUIToFP {
			words = b.And(words, ir.ConstBits(words.Type, 1<<(32-spare)-1))
		} else if x, down, ok := constOperand(words, ir.OpLShr); ok && down >= 0 && int(down) <= spare {
			words = shiftBy(b, ir.OpAShr, shiftBy(b, ir.OpShl, x, spare-int(down)), spare)
		} else {
			words = shiftBy(b, ir.OpAShr, shiftBy(b, ir.OpShl, words, spare), spare)
		}
		if isExtension(v) {
			return resize(b, words, v.Type, v.Op)
		}
		return b.Convert(ir.OpSIToFP, words, v.Type)
	})
	return true
}

const maxFieldSteps = 3

// isField reports whether v is the low part of words, but for a few masks and shifts by constants.
func isField(v *ir.Value, registerBytes, steps int) bool {
	switch v.Op {
	case ir.OpTrunc:
		words := v.Args[0]
		return words.Type.IsVector() && width(words) == 32 && width(v) >= 8 && words.Type.StoreSize() <= registerBytes
	case ir.OpAnd, ir.OpLShr:
		return steps > 0 && v.Args[1].IsConst() && isField(v.Args[0], registerBytes, steps-1)
	}
	return false
}

// inWords returns words that have a field in their low bits, and anything in the others.
func inWords(b *ir.Builder, field *ir.Value) *ir.Value {
	if field.Op == ir.OpTrunc {
		return field.Args[0]
	}
	words, c := inWords(b, field.Args[0]), field.Args[1].Bits
	if field.Op == ir.OpLShr {
		words, c = b.LShr(words, ir.ConstBits(words.Type, c)), (1<<width(field)-1)>>c
	}
	return b.And(words, ir.ConstBits(words.Type, c))
}
