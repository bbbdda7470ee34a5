// Package operand checks the dense matrices that callers give to the libraries, and hands them to kernels.
package operand

import (
	"fmt"
	"math/bits"

	"github.com/quern/quern/internal/runtime/exec"
)

// Extent returns how far count pieces of a size reach, if each starts a step after
// the one before. It reports false for a negative number, and on overflow.
func Extent(count, size, step int) (_ int, ok bool) {
	if count|size|step < 0 {
		return 0, false
	}
	if count == 0 || size == 0 {
		return 0, true
	}
	high, last := bits.Mul(uint(count-1), uint(step))
	return int(last) + size, high == 0 && int(last)|(int(last)+size) >= 0
}

// Span returns how many of its data's elements a row-major matrix spans. An error
// begins with the package's name.
func Span(pkg, name string, rows, cols, stride, elements int) (int, error) {
	span, ok := Extent(rows, cols, stride)
	switch {
	case rows < 0 || cols < 0:
		return 0, fmt.Errorf("%s: %s cannot be %d×%d", pkg, name, rows, cols)
	case stride < cols:
		return 0, fmt.Errorf("%s: %s has %d columns, but a stride of %d", pkg, name, cols, stride)
	case !ok || span > elements:
		return 0, fmt.Errorf("%s: %s is %d×%d with a stride of %d, but its data has only %d elements", pkg, name, rows, cols, stride, elements)
	}
	return span, nil
}

// Overlap reports whether two slices share memory.
func Overlap[X, Y any](x []X, y []Y) bool {
	xBytes, yBytes := exec.AsBytes(x), exec.AsBytes(y)
	distance := exec.AddressOf(xBytes) - exec.AddressOf(yBytes)
	return len(x) > 0 && len(y) > 0 && (distance < exec.Address(len(yBytes)) || -distance < exec.Address(len(xBytes)))
}

// Rows is a row-major matrix whose sizes are known from elsewhere.
type Rows[T any] struct {
	Data   []T
	Stride int
}

// From returns the columns from the first one on.
func (r Rows[T]) From(first int) Rows[T] { return Rows[T]{r.Data[first:], r.Stride} }
