package gemm

import (
	"github.com/quern/quern/internal/library/layer"
	"github.com/quern/quern/internal/runtime/memory"
)

// reuse returns so many elements of a buffer, which grows if it must. They are left
// over from earlier uses.
func reuse[T any](buffer *[]T, size int) []T {
	if size > len(*buffer) {
		*buffer = memory.Aligned[T](max(size, len(*buffer)+len(*buffer)/4))
	}
	return (*buffer)[:size]
}

// copied returns a copy of m in a buffer, with another stride.
func copied[T any](buffer *[]T, m *Matrix[T], stride int) layer.Rows[T] {
	own := reuse(buffer, m.Rows*stride)
	for i := range m.Rows {
		copy(own[i*stride:], m.Data[i*m.Stride:][:m.Cols])
	}
	return layer.Rows[T]{Data: own, Stride: stride}
}
