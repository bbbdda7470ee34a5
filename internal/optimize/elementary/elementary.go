// Package elementary builds Exp, Log, Sin and their kind from ordinary IR
// operations. Each function is written once, for scalars and vectors alike, and
// the interpreter runs the same instructions, so every CPU gives the same bits.
//
// Results are within 1 ULP of the true value, with the special cases of Go's
// package math. There are no table look-ups, and branches only for rare arguments.
package elementary

import "github.com/quern/quern/ir"

//go:generate go run ./fit

var recipes = [ir.NumOps]func(x, y num) num{
	ir.OpExp:   unary(exp),
	ir.OpExp2:  unary(exp2),
	ir.OpLog:   unary(log),
	ir.OpLog2:  unary(log2),
	ir.OpPow:   pow,
	ir.OpTanh:  unary(tanh),
	ir.OpErf:   unary(erf),
	ir.OpSin:   func(x, _ num) num { return sine(x, 0) },
	ir.OpCos:   func(x, _ num) num { return sine(x, 1) },
	ir.OpRound: unary(roundAway),
	ir.OpFRem:  remainder,
}

func unary(f func(num) num) func(x, y num) num { return func(x, _ num) num { return f(x) } }

// Has reports whether [Build] knows op.
func Has(op ir.Op) bool { return recipes[op] != nil }

// Build adds the instructions that compute op, and may move b on to new blocks.
// Half and bfloat are computed as float.
func Build(b *ir.Builder, op ir.Op, args ...*ir.Value) *ir.Value {
	x, y := num{b, args[0]}, num{b, args[len(args)-1]}
	scalar := x.v.Type.Scalar()
	if scalar.Bits > 16 {
		return recipes[op](x, y).v
	}
	x = x.extend(ir.Float)
	if len(args) > 1 {
		y = y.extend(ir.Float)
	}
	return recipes[op](x, y).narrow(scalar).v
}
