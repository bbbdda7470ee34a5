package gofront

import (
	"go/token"
	"math"

	"github.com/quern/quern/ir"
)

// complexOp applies an operator to pairs of real and imaginary parts. Like Go, it
// multiplies and divides in float64 whatever the type.
func (l *lowerer) complexOp(op token.Token, x, y []*ir.Value) []*ir.Value {
	if op == token.ADD || op == token.SUB {
		return []*ir.Value{l.floatOp(operators[op].float, x[0], y[0]), l.floatOp(operators[op].float, x[1], y[1])}
	}
	wide := func(v *ir.Value) *ir.Value { return l.resizeFloat(v, ir.Double) }
	a, b, c, d := wide(x[0]), wide(x[1]), wide(y[0]), wide(y[1])
	var re, im *ir.Value
	if op == token.MUL {
		re = l.floatOp(ir.OpFSub, l.floatOp(ir.OpFMul, a, c), l.floatOp(ir.OpFMul, b, d))
		im = l.floatOp(ir.OpFAdd, l.floatOp(ir.OpFMul, a, d), l.floatOp(ir.OpFMul, b, c))
	} else {
		re, im = l.complexQuotient(a, b, c, d)
	}
	return []*ir.Value{l.resizeFloat(re, x[0].Type), l.resizeFloat(im, x[0].Type)}
}

// complexQuotient returns (a+bi) / (c+di) by Smith's method, with the special cases
// of C99's Annex G, which is how Go divides. It uses no branches.
func (l *lowerer) complexQuotient(a, b, c, d *ir.Value) (re, im *ir.Value) {
	build := l.b
	zero, one, inf := ir.Zero(ir.Double), ir.ConstFloat(ir.Double, 1), ir.ConstFloat(ir.Double, math.Inf(1))
	abs := func(v *ir.Value) *ir.Value { return build.Op(ir.OpFAbs, v) }
	isInf := func(v *ir.Value) *ir.Value { return build.FCmp(ir.FOEQ, abs(v), inf) }
	finite := func(p, q *ir.Value) *ir.Value {
		return build.And(build.FCmp(ir.FOLT, abs(p), inf), build.FCmp(ir.FOLT, abs(q), inf))
	}
	// direction is ±1 for an infinity and ±0 for anything else.
	direction := func(v *ir.Value) *ir.Value { return build.Op(ir.OpCopySign, build.Select(isInf(v), one, zero), v) }

	realLeads := build.FCmp(ir.FOGE, abs(c), abs(d))
	large, small := build.Select(realLeads, c, d), build.Select(realLeads, d, c)
	ratio := build.FDiv(small, large)
	scale := build.FAdd(large, build.FMul(ratio, small))
	ar, br := build.FMul(a, ratio), build.FMul(b, ratio)
	re = build.FDiv(build.Select(realLeads, build.FAdd(a, br), build.FAdd(ar, b)), scale)
	im = build.FDiv(build.Select(realLeads, build.FSub(b, ar), build.FSub(br, a)), scale)

	lost := build.And(build.FCmp(ir.FUNO, re, re), build.FCmp(ir.FUNO, im, im))
	recoverIf := func(special, factor, newRe, newIm *ir.Value) {
		special = build.And(lost, special)
		re, im = build.Select(special, build.FMul(factor, newRe), re), build.Select(special, build.FMul(factor, newIm), im)
	}
	timesConjugate := func(special, factor, a, b, c, d *ir.Value) {
		recoverIf(special, factor, build.FAdd(build.FMul(a, c), build.FMul(b, d)), build.FSub(build.FMul(b, c), build.FMul(a, d)))
	}
	// A later case takes precedence.
	timesConjugate(build.And(build.Or(isInf(c), isInf(d)), finite(a, b)), zero, a, b, direction(c), direction(d))
	timesConjugate(build.And(build.Or(isInf(a), isInf(b)), finite(c, d)), inf, direction(a), direction(b), c, d)
	byZero := build.And(build.FCmp(ir.FOEQ, c, zero), build.FCmp(ir.FOEQ, d, zero))
	recoverIf(build.And(byZero, build.Or(build.FCmp(ir.FORD, a, a), build.FCmp(ir.FORD, b, b))), build.Op(ir.OpCopySign, inf, c), a, b)
	return re, im
}
