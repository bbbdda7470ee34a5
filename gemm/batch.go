package gemm

import (
	"fmt"
	"slices"

	"github.com/quern/quern/internal/library/operand"
)

// A Batch is matrices of one shape in one slice. Matrix is the first of them.
type Batch[T Float] struct {
	Matrix[T]
	// Step is how many elements after a matrix the next one starts. An operand whose
	// step is 0 is the same for all products.
	Step int
}

// NewBatch returns the batch whose matrices lie in data without gaps.
func NewBatch[T Float](rows, cols int, data []T) Batch[T] {
	return Batch[T]{Matrix[T]{rows, cols, cols, data}, rows * cols}
}

// MultiplyBatch sets each of count matrices of c to the product of its a and its b.
// The matrices of c must not overlap each other. If c lies among an operand's
// elements, that operand is copied first, which allocates.
func MultiplyBatch[T Float](count int, c, a, b Batch[T]) {
	if x, y, z, ok := batchOperands(count, &c, &a, &b, b.Rows, b.Cols); ok {
		products(count, c.Rows, c.Cols, a.Cols, x, y, z)
	}
}

// MultiplyBatchTransposed is [MultiplyBatch] with each a times the transpose of its b.
func MultiplyBatchTransposed[T Float](count int, c, a, b Batch[T]) {
	if x, y, z, ok := batchOperands(count, &c, &a, &b, b.Cols, b.Rows); ok {
		transposedProducts(count, c.Rows, c.Cols, a.Cols, x, y, z)
	}
}

// batchOperands checks the operands, where b stands for k×n matrices. It returns a, b
// and c for a kernel, and reports whether there is any sum to compute.
func batchOperands[T Float](count int, c, a, b *Batch[T], k, n int) (x, y, z strided[T], ok bool) {
	x, y, z = a.operand("a", count), b.operand("b", count), c.operand("c", count)
	if a.Cols != k || c.Cols != n || c.Rows != a.Rows {
		panic(misfit(c.Rows, c.Cols, a.Rows, a.Cols, k, n))
	}
	if len(z.Data) == 0 {
		return x, y, z, false
	}
	if c.overlapsItself(count) {
		panic(fmt.Errorf("gemm: the %d×%d matrices of c overlap, with a stride of %d and a step of %d", c.Rows, c.Cols, c.Stride, c.Step))
	}
	if k == 0 {
		c.clear(count)
		return x, y, z, false
	}
	if operand.Overlap(z.Data, x.Data) {
		x.Data = slices.Clone(x.Data)
	}
	if operand.Overlap(z.Data, y.Data) {
		y.Data = slices.Clone(y.Data)
	}
	return x, y, z, true
}

// operand panics unless b holds count matrices, and cuts it down to those.
func (b *Batch[T]) operand(name string, count int) strided[T] {
	if count == 0 {
		return strided[T]{}
	}
	span, ok := operand.Extent(count, len(b.mustCheck(name)), b.Step)
	if !ok || span > len(b.Data) {
		panic(fmt.Errorf("gemm: the %d elements of %s do not hold %d matrices of %d×%d with a step of %d", len(b.Data), name, count, b.Rows, b.Cols, b.Step))
	}
	if count == 1 {
		b.Step = span // any would do, and the kernel's guard asks for a sound one
	}
	return strided[T]{Data: b.Data[:span], Stride: b.Stride, Step: b.Step}
}

func (b *Batch[T]) clear(count int) {
	for item := range count {
		for i := range b.Rows {
			clear(b.Data[item*b.Step+i*b.Stride:][:b.Cols])
		}
	}
}

// overlapsItself reports whether two of count matrices, none empty, share an element.
// They may interleave, as the heads of an attention layer do.
func (b *Batch[T]) overlapsItself(count int) bool {
	span := (b.Rows-1)*b.Stride + b.Cols
	for item := 1; item < count && item*b.Step < span; item++ {
		if column := item * b.Step % b.Stride; column < b.Cols || b.Stride-column < b.Cols {
			return true
		}
	}
	return false
}
