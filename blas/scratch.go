package blas

import (
	"sync"

	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/memory"
)

// A scratch is memory that a call borrows. Its contents are left over from other calls.
type scratch[T float] struct{ data []T }

// byType holds a pool for float32 and one for float64.
type byType [2]sync.Pool

func poolFor[T float](pools *byType) *sync.Pool {
	if isFloat32[T]() {
		return &pools[0]
	}
	return &pools[1]
}

var scratchPools byType

func borrow[T float](n int) *scratch[T] {
	s := memory.Take[scratch[T]](poolFor[T](&scratchPools))
	if cap(s.data) < n {
		s.data = make([]T, n, n+n/4)
	}
	s.data = s.data[:n]
	return s
}

// release takes nil too.
func (s *scratch[T]) release() {
	if s != nil {
		poolFor[T](&scratchPools).Put(s)
	}
}

// A vector is a BLAS vector without gaps: the caller's own elements if their
// increment is 1, and otherwise a copy.
type vector[T float] struct {
	data []T
	copy *scratch[T]
}

func gather[T float](n int, x []T, inc int) vector[T] {
	if inc == 1 {
		return vector[T]{data: x[:n]}
	}
	s := borrow[T](n)
	data, first := s.data, firstIndex(n, inc)
	for i := range data {
		data[i] = x[first+i*inc]
	}
	return vector[T]{data, s}
}

func (v vector[T]) scale(beta T) {
	if beta != 1 {
		kernel.Scale(beta, v.data)
	}
}

// scatter puts the elements back where they were gathered from, and releases v.
func (v vector[T]) scatter(x []T, inc int) {
	if v.copy == nil {
		return
	}
	first := firstIndex(len(v.data), inc)
	for i, value := range v.data {
		x[first+i*inc] = value
	}
	v.release()
}

func (v vector[T]) release() { v.copy.release() }

// firstIndex is where a vector starts: at the far end, if its increment is negative.
func firstIndex(n, inc int) int { return max(0, (1-n)*inc) }
