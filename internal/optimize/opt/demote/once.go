package demote

import "github.com/quern/quern/ir"

// This file holds the operations that float cannot compute closely enough. They
// round to odd on the way: an inexact result takes the neighbour whose last bit is
// set. With two bits to spare, that never changes the final rounding.

// fromDouble rounds x to odd with so few bits that float holds it exactly.
func (d demoter) fromDouble(x *ir.Value, to *ir.Type) *ir.Value {
	dropped := 52 - (to.FloatFormat().Fraction() + 2)
	odd := d.Convert(ir.OpBitcast, d.dropToOdd(bitsOf(d.Builder, x), dropped), x.Type)
	return d.truncate(d.truncate(odd, to.WithScalar(ir.Float)), to)
}

// dropToOdd clears the low bits of an integer, and sets the next if any was set.
func (d demoter) dropToOdd(x *ir.Value, bits int) *ir.Value {
	low := ir.ConstBits(x.Type, 1<<bits-1)
	return d.And(d.Or(x, d.Add(d.And(x, low), low)), ir.ConstBits(x.Type, ^low.Bits))
}

func (d demoter) fromInteger(v *ir.Value) *ir.Value {
	x := v.Args[0]
	width := x.Type.Scalar().Bits
	if width <= 24 || v.Type.Scalar() == ir.Half { // what float would round overflows half
		return d.truncate(d.Convert(v.Op, x, v.Type.WithScalar(ir.Float)), v.Type)
	}
	if width > 53 {
		magnitude := x
		if v.Op == ir.OpSIToFP {
			magnitude = d.Select(d.ICmp(ir.SLT, x, ir.Zero(x.Type)), d.Sub(ir.Zero(x.Type), x), x)
		}
		x = d.Select(d.ICmp(ir.ULT, magnitude, ir.ConstBits(x.Type, 1<<53)), x, d.dropToOdd(x, 11))
	}
	return d.fromDouble(d.Convert(v.Op, x, v.Type.WithScalar(ir.Double)), v.Type)
}

// fma works in the narrowest type that holds every product exactly.
func (d demoter) fma(v *ir.Value) *ir.Value {
	var args [3]*ir.Value
	for i, arg := range v.Args {
		args[i] = d.extend(arg)
		if v.Type.Scalar() == ir.BFloat {
			d.Extensions++
			args[i] = d.Convert(ir.OpFPExt, args[i], v.Type.WithScalar(ir.Double))
		}
	}
	sum := d.addToOdd(d.FMul(args[0], args[1]), args[2])
	if v.Type.Scalar() == ir.BFloat {
		return d.fromDouble(sum, v.Type)
	}
	return d.truncate(sum, v.Type)
}

// addToOdd finds what x + y lost, and steps towards zero if the sum overshot.
func (d demoter) addToOdd(x, y *ir.Value) *ir.Value {
	sum := d.FAdd(x, y)
	partOfY := d.FSub(sum, x)
	lost := d.FAdd(d.FSub(x, d.FSub(sum, partOfY)), d.FSub(y, partOfY))

	bits := bitsOf(d.Builder, sum)
	signBit := ir.ConstInt(bits.Type, int64(bits.Type.Scalar().Bits-1))
	overshot := d.LShr(d.Xor(bits, bitsOf(d.Builder, lost)), signBit)
	odd := d.Convert(ir.OpBitcast, d.Or(d.Sub(bits, overshot), ir.ConstInt(bits.Type, 1)), sum.Type)
	return d.Select(d.FCmp(ir.FONE, lost, ir.Zero(lost.Type)), odd, sum)
}
