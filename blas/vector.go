package blas

import (
	"github.com/quern/quern/blas/internal/kernel"
	"github.com/quern/quern/internal/runtime/exec"
)

// A vector is a BLAS vector without gaps: the caller's own elements if their
// increment is 1, and otherwise a copy.
type vector[T float] struct {
	data []T
	copy exec.Scratch[T]
}

func gather[T float](n int, x []T, inc int) vector[T] {
	if inc == 1 {
		return vector[T]{data: x[:n]}
	}
	s := exec.Borrow[T](n)
	data, first := s.Data, firstIndex(n, inc)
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
	if v.copy.Data == nil {
		return
	}
	first := firstIndex(len(v.data), inc)
	for i, value := range v.data {
		x[first+i*inc] = value
	}
	v.release()
}

func (v vector[T]) release() { v.copy.Release() }

// firstIndex is where a vector starts: at the far end, if its increment is negative.
func firstIndex(n, inc int) int { return max(0, (1-n)*inc) }
