// Package textbook holds the textbook matrix product in each of the three ways
// into the compiler: as Go source, as builder calls and as LLVM's text.
package textbook

import (
	_ "embed"
	"strings"

	"github.com/quern/quern/ir"
)

//go:generate go run ../../../tool/quern gen

// Name is the function's name in [Module] and [Text].
const Name = "matmul"

// Module builds the product for elements of type t.
func Module(t *ir.Type) *ir.Module {
	module := ir.NewModule()
	f := module.NewFunc(Name, ir.Void, ir.I64, ir.I64, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	m, n, k, left, right, product := f.Params[0], f.Params[1], f.Params[2], f.Params[3], f.Params[4], f.Params[5]
	b := ir.NewBuilder(f.NewBlock("entry"))
	zero, one := ir.ConstInt(ir.I64, 0), ir.ConstInt(ir.I64, 1)
	at := func(matrix, row, stride, col *ir.Value) *ir.Value {
		return b.GEP(t, matrix, b.Add(b.Mul(row, stride), col))
	}
	b.For(zero, m, func(i *ir.Value) {
		b.For(zero, n, func(j *ir.Value) {
			sum := b.Loop(zero, k, one, []*ir.Value{ir.ConstFloat(t, 0)}, func(p *ir.Value, sum []*ir.Value) []*ir.Value {
				term := b.FMul(b.Load(t, at(left, i, k, p)), b.Load(t, at(right, p, n, j)))
				next := b.FAdd(sum[0], term)
				term.Flags, next.Flags = ir.Contract, ir.Contract
				return []*ir.Value{next}
			})
			b.Store(sum[0], at(product, i, n, j))
		})
	})
	b.Ret()
	return module
}

//go:embed matmul.ll
var text string

// Text returns the product for elements of type t in LLVM's text.
func Text(t *ir.Type) string { return strings.ReplaceAll(text, "float", t.String()) }
