package interp

import (
	"github.com/quern/quern/internal/optimize/eval"
	"github.com/quern/quern/ir"
)

// inside returns the type that an index selects in an array, vector or matrix.
// A matrix holds one array of rows, which have no padding.
func inside(t *ir.Type) *ir.Type {
	if t.IsMatrix() {
		return ir.Array(ir.Array(t.Elem, t.Cols), t.Rows)
	}
	return t.Elem
}

// multiply rounds every product, and starts each sum from its first.
func multiply(t *ir.Type, result, x, y []Word) {
	laneOp := func(integer, float ir.Op) eval.Op {
		v := &ir.Value{Op: integer, Type: t.Elem, Args: []*ir.Value{ir.Zero(t.Elem)}}
		if t.Elem.IsFloat() {
			v.Op = float
		}
		return eval.Of(v)
	}
	mul, add := laneOp(ir.OpMul, ir.OpFMul), laneOp(ir.OpAdd, ir.OpFAdd)
	depth := len(x) / t.Rows
	for i := range result {
		row, col := i/t.Cols, i%t.Cols
		for k := range depth {
			term := mul.Apply(x[row*depth+k].Bits, y[k*t.Cols+col].Bits, 0)
			if k > 0 {
				term = add.Apply(result[i].Bits, term, 0)
			}
			result[i].Bits = term
		}
	}
}

func transpose(t *ir.Type, result, x []Word) {
	for i := range result {
		result[i] = x[i%t.Cols*t.Rows+i/t.Cols]
	}
}
