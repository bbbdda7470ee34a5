package sparse

import (
	"fmt"
	"math/bits"
	"reflect"

	"github.com/quern/quern/gemm"
	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
)

const lineBytes = 64

// checkProduct panics unless c and b fit a product with a sparse matrix of that size.
// It reports whether writing c might change b.
func checkProduct[C, B any](c *gemm.Matrix[C], b *gemm.Matrix[B], rows, cols int) (overlap bool) {
	cSpan, cOK := operand.Extent(c.Rows, c.Cols, c.Stride)
	bSpan, bOK := operand.Extent(b.Rows, b.Cols, b.Stride)
	if b.Rows != cols || c.Rows != rows || c.Cols != b.Cols ||
		!cOK || !bOK || min(c.Stride, b.Stride) < c.Cols || cSpan > len(c.Data) || bSpan > len(b.Data) {
		panic(misfit(c, b, rows, cols))
	}
	return operand.Overlap(c.Data[:cSpan], b.Data[:bSpan])
}

// misfit says why checkProduct refuses the matrices.
func misfit[C, B any](c *gemm.Matrix[C], b *gemm.Matrix[B], rows, cols int) error {
	if b.Rows != cols || c.Rows != rows || c.Cols != b.Cols {
		return fmt.Errorf("sparse: cannot set a %d×%d matrix to the product of %d×%d and %d×%d", c.Rows, c.Cols, rows, cols, b.Rows, b.Cols)
	}
	_, err := operand.Span("sparse", "c", c.Rows, c.Cols, c.Stride, len(c.Data))
	if err == nil {
		_, err = operand.Span("sparse", "b", b.Rows, b.Cols, b.Stride, len(b.Data))
	}
	return err
}

func rowsOf[T any](m *gemm.Matrix[T]) operand.Rows[T] {
	return operand.Rows[T]{Data: m.Data, Stride: m.Stride}
}

// copyOf returns a copy of m, and the memory that it is in.
func copyOf[T Float | gemm.Byte](m gemm.Matrix[T]) (exec.Scratch[T], gemm.Matrix[T]) {
	own := exec.Borrow[T](m.Rows * m.Cols)
	copyRows(m.Rows, m.Cols, rowsOf(&m), operand.Rows[T]{Data: own.Data, Stride: m.Cols})
	return own, gemm.NewMatrix(m.Rows, m.Cols, own.Data)
}

// padded rounds up the length of a row, which is not empty, so that no vector of it crosses a cache line.
func padded(n, elemBytes int) int {
	step := min(1<<bits.Len(uint(min(n, lineBytes)-1)), lineBytes/elemBytes)
	return (n + step - 1) &^ (step - 1)
}

func sizeOf[T any]() int { return int(reflect.TypeFor[T]().Size()) }
