package gemm

import (
	"fmt"

	"github.com/quern/quern/internal/library/operand"
	"github.com/quern/quern/internal/runtime/exec"
)

// A Matrix is a row-major view of a slice: its element i, j is Data[i*Stride+j].
type Matrix[T any] struct {
	Rows, Cols int
	Stride     int // at least Cols
	Data       []T
}

// NewMatrix returns the matrix whose rows lie in data without gaps. If data is nil,
// the matrix gets zeros of its own.
func NewMatrix[T any](rows, cols int, data []T) Matrix[T] {
	if data == nil {
		size, ok := operand.Extent(rows, cols, cols)
		if !ok {
			panic(fmt.Errorf("gemm: a matrix cannot be %d×%d", rows, cols))
		}
		data = make([]T, size)
	}
	return Matrix[T]{rows, cols, cols, data}
}

// check returns how many elements of Data the matrix spans.
func (m *Matrix[T]) check(name string) (span int, err error) {
	return operand.Span("gemm", name, m.Rows, m.Cols, m.Stride, len(m.Data))
}

// mustCheck panics unless m is sound, and returns the elements that it spans.
func (m *Matrix[T]) mustCheck(name string) []T {
	span, err := m.check(name)
	if err != nil {
		panic(err)
	}
	return m.Data[:span]
}

// rows returns m as a kernel takes it.
func (m *Matrix[T]) rows() operand.Rows[T] { return operand.Rows[T]{Data: m.Data, Stride: m.Stride} }

// copied returns a copy of m with another stride, in borrowed memory.
func copied[T any](m *Matrix[T], stride int) exec.Scratch[T] {
	own := exec.Borrow[T](m.Rows * stride)
	for i := range m.Rows {
		copy(own.Data[i*stride:], m.Data[i*m.Stride:][:m.Cols])
	}
	return own
}

// checkProduct panics unless c = a·w fits weights w of k×n. It reports whether
// writing c might change a.
func checkProduct[C, A any](c *Matrix[C], a *Matrix[A], k, n int) (overlap bool) {
	written, read := c.mustCheck("c"), a.mustCheck("a")
	if a.Cols != k || c.Cols != n || c.Rows != a.Rows {
		panic(misfit(c.Rows, c.Cols, a.Rows, a.Cols, k, n))
	}
	return operand.Overlap(written, read)
}

func misfit(cRows, cCols, aRows, aCols, k, n int) error {
	return fmt.Errorf("gemm: cannot set a %d×%d matrix to the product of %d×%d and %d×%d", cRows, cCols, aRows, aCols, k, n)
}
