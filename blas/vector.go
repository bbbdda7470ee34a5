package blas

import "github.com/quern/quern/internal/runtime/exec"

// gather returns a BLAS vector without gaps, to be released: the caller's own elements if
// their increment is 1, and otherwise a copy.
func gather[T float](n int, x []T, inc int) exec.Scratch[T] {
	if inc == 1 {
		return exec.Scratch[T]{Data: x[:n]}
	}
	s, first := exec.Borrow[T](n), firstIndex(n, inc)
	for i := range s.Data {
		s.Data[i] = x[first+i*inc]
	}
	return s
}

// scatter puts the elements back where they were gathered from, and releases them.
func scatter[T float](v exec.Scratch[T], x []T, inc int) {
	if inc == 1 {
		return
	}
	first := firstIndex(len(v.Data), inc)
	for i, value := range v.Data {
		x[first+i*inc] = value
	}
	v.Release()
}

// firstIndex is where a vector starts: at the far end, if its increment is negative.
func firstIndex(n, inc int) int { return max(0, (1-n)*inc) }
