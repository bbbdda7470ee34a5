package quern_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/quern/quern"
	"github.com/quern/quern/ir"
)

// batchModule builds batch(count, a, b, c), which multiplies pairs of matrices.
func batchModule(rows, cols, depth int) *ir.Module {
	m := ir.NewModule()
	f := m.NewFunc("batch", ir.Void, ir.I64, ir.Ptr, ir.Ptr, ir.Ptr)
	b := ir.NewBuilder(f.NewBlock("entry"))
	b.For(ir.Zero(ir.I64), f.Params[0], func(item *ir.Value) {
		load := func(matrices *ir.Value, t *ir.Type) *ir.Value {
			return b.LoadMatrix(t, b.GEP(t, matrices, item), ir.RowMajor)
		}
		product := b.MatrixMul(load(f.Params[1], ir.Matrix(ir.Float, rows, depth)), load(f.Params[2], ir.Matrix(ir.Float, depth, cols)))
		b.StoreMatrix(product, b.GEP(product.Type, f.Params[3], item), ir.RowMajor)
	})
	b.Ret()
	return m
}

func TestBatchesOfSmallMatrices(t *testing.T) {
	const count = 7
	ramp := func(n int) []float32 {
		s := make([]float32, count*n)
		for i := range s {
			s[i] = float32(i*i%23 - 9)
		}
		return s
	}
	for _, shape := range [][3]int{{3, 3, 3}, {4, 3, 3}, {4, 4, 4}, {2, 3, 5}, {3, 4, 2}, {5, 3, 1}, {2, 8, 2}} {
		rows, cols, depth := shape[0], shape[1], shape[2]
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			program, err := quern.Compile(batchModule(rows, cols, depth))
			if err != nil {
				t.Fatal(err)
			}
			batch, err := quern.Func[func(int, []float32, []float32, []float32)](program, "batch")
			if err != nil {
				t.Fatal(err)
			}
			a, b, got, want := ramp(rows*depth), ramp(depth*cols), ramp(rows*cols+1), ramp(rows*cols+1)
			for i := range count * rows * cols {
				item, row := i/(rows*cols), i/cols
				want[i] = 0
				for k := range depth {
					want[i] += a[row*depth+k] * b[(item*depth+k)*cols+i%cols]
				}
			}
			if batch(count, a, b, got); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
